"""Compile a stranger's regular expressions at a bounded cost.

A search can be given a time-out, but compiling cannot. The engine writes out every repeat that
has a minimum, so `((a{999}){999}){999}` would fill the memory. Each pattern is weighed first.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import regex

Pattern: TypeAlias = "regex.Pattern[str] | re.Pattern[str]"

MAX_WEIGHT = 5_000
MAX_SCRIPT_WEIGHT = 50_000
_MAX_DEPTH = 20
# Before its first search the engine studies a pattern's plain text, in cubic time and untimed.
_MAX_LENGTH = 500

# Recursion, comments, verbose mode and named sets are left out: they would hide weight.
_TOKEN = re.compile(
    r"""
      (?P<flags> \(\?[aimsu]+\) )
    | (?P<open> \( (?: \?(?: [=!>] | <[=!] | P?<(?=\w) | P= | [aimsu]*(?:-[ims]+)?: ) | (?![?*]) ) )
    | (?P<close> \) )
    | (?P<repeat> (?: [*+?] | \{(?=[0-9,])(?P<least>[0-9]*)(?:,[0-9]*)?\} ) [?+]? )
    | (?P<set> \[ \^?+ \]?+ (?: \\. | (?!\[:)[^\]\\] )*+ (?:\]|\\?\Z) )
    | (?P<unsupported> \(\S{,2} | \[.*?\[: )
    | \\?.
    """,
    re.VERBOSE | re.DOTALL,
)


class Patterns:
    """Compiles the patterns of one script, which share one allowance."""

    def __init__(self) -> None:
        self._compiled: dict[str, Pattern] = {}
        self._weight = 0

    def compile(self, pattern: str) -> Pattern:
        """Raises ValueError, with words that can follow "the pattern"."""
        if pattern not in self._compiled:
            self._weight += weigh(pattern)
            if self._weight > MAX_SCRIPT_WEIGHT:
                raise ValueError(
                    f"takes the script's patterns past their limit of {MAX_SCRIPT_WEIGHT:,} "
                    "characters in all, with repeats written out"
                )
            try:
                self._compiled[pattern] = _compile(pattern)
            except Exception as error:
                # Besides its own error, the package raises several built-in ones for bad syntax.
                raise ValueError(f"is not a valid regular expression: {error}") from error
        return self._compiled[pattern]


def _compile(pattern: str) -> Pattern:
    try:
        import regex
    except ImportError:  # In the browser, where the page ends a worker that is stuck.
        return re.compile(pattern)
    return regex.compile(pattern, cache_pattern=False)


def is_found(pattern: Pattern, text: str, seconds: float) -> bool:
    """Raises TimeoutError."""
    if seconds <= 0:
        raise TimeoutError
    if isinstance(pattern, re.Pattern):
        return pattern.search(text) is not None
    # `concurrent` lets the server's other threads run meanwhile.
    return pattern.search(text, timeout=seconds, concurrent=True) is not None


def weigh(pattern: str) -> int:
    """About how long the pattern is with its repeats written out. ValueError if it is too much."""
    if len(pattern) > _MAX_LENGTH:
        raise ValueError(f"is longer than the limit of {_MAX_LENGTH} characters")
    groups = [0]  # The weight so far of each group that is open.
    latest = 0  # The weight of what a repeat here would apply to.
    for token in _TOKEN.finditer(pattern):
        match token.lastgroup:
            case "unsupported":
                raise ValueError(
                    f"has {token[0]} at position {token.start()}, which a rule cannot use"
                )
            case "flags":
                groups[-1] += len(token[0])
            case "open":
                groups.append(len(token[0]))
            case "close" if len(groups) > 1:
                latest = groups.pop()
                groups[-1] += latest
            case "repeat":
                copies = 1 if token[0].startswith("+") else int(token["least"] or 0)
                groups[-1] += latest * copies + len(token[0])
            case _:
                latest = len(token[0])
                groups[-1] += latest
        if len(groups) - 1 > _MAX_DEPTH:
            raise ValueError(f"nests groups more than {_MAX_DEPTH} deep")
        if sum(groups) > MAX_WEIGHT:
            raise ValueError(f"is over {MAX_WEIGHT:,} characters long with its repeats written out")
    return sum(groups)
