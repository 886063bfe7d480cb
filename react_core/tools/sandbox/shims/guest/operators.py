"""The common part of the `operator` module. This file runs in the sandbox, under that name."""

# ruff: noqa: E731
from typing import Any

add = lambda a, b: a + b
sub = lambda a, b: a - b
mul = lambda a, b: a * b
truediv = lambda a, b: a / b
floordiv = lambda a, b: a // b
mod = lambda a, b: a % b
pow = lambda a, b: a**b
eq = lambda a, b: a == b
ne = lambda a, b: a != b
lt = lambda a, b: a < b
le = lambda a, b: a <= b
gt = lambda a, b: a > b
ge = lambda a, b: a >= b
neg = lambda a: -a


def itemgetter(*keys: Any) -> Any:
    if len(keys) == 1:
        return lambda items: items[keys[0]]
    return lambda items: tuple([items[key] for key in keys])
