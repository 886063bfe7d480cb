"""Each edit runs the whole script again, and nearly all of its texts are as they were."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

Others = ParamSpec("Others")
Value = TypeVar("Value", bound=Hashable)

_LONGEST = 400
_MOST = 4096


def remembered(
    function: Callable[Concatenate[str, Others], Value],
) -> Callable[Concatenate[str, Others], Value]:
    """For a pure function of a text. Long texts are not kept, so the memory stays small."""
    cached = cast(Callable[..., Value], lru_cache(_MOST)(function))

    @wraps(function)
    def recall(text: str, /, *others: Others.args, **named: Others.kwargs) -> Value:
        return (cached if len(text) <= _LONGEST else function)(text, *others, **named)

    return recall
