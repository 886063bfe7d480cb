"""Complete a cut-off JSON value as LangChain does, but in linear time."""

import json
import re
from typing import Any

from react_core.json_text import MAX_DEPTH, STRING_OR_BRACKET, load

_CLOSER = {"{": "}", "[": "]"}
_TOKEN = re.compile(
    r"""[ \t\n\r]*+(?:
        (?P<string>"(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")
      | (?P<scalar>-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?
                   |true|false|null|NaN|-?Infinity)
      | (?P<mark>[][{}:,]))""",
    re.VERBOSE,
)


def load_partial(text: str) -> Any:
    """Close what the text leaves open, and drop from its end until it is JSON.

    None if a bracket closes the wrong thing; a JSONDecodeError if no part of it will do.
    """
    try:
        return load(text, strict=False)
    except json.JSONDecodeError:
        pass
    closers: list[str] = []
    for token in STRING_OR_BRACKET.finditer(text):
        if token[0] in _CLOSER:
            closers.append(_CLOSER[token[0]])
        elif token[0] in ("]", "}"):
            if not closers or closers.pop() != token[0]:
                return None
        elif not token["closed"]:
            text = text[: token.end()] + '"'
    end = end_of_valid_start(text, closers)
    return load(text[:end] + "".join(reversed(closers)), strict=False)


def end_of_valid_start(text: str, closers: list[str], start: int = 0) -> int:
    """The end of the longest valid start of the text that leaves exactly `closers` open."""
    stack: list[str] = []
    expected, may_close, at, best = "value", False, start, start
    while len(stack) <= MAX_DEPTH and (token := _TOKEN.match(text, at)):
        mark, at = token["mark"], token.end()
        if expected == "value" and mark in _CLOSER:
            stack.append(_CLOSER[mark])
            expected, may_close = "key" if mark == "{" else "value", True
        elif may_close and stack and mark == stack[-1]:
            stack.pop()
            expected = ","
        elif expected == "value" and not mark:
            expected, may_close = ",", True
        elif expected == "key" and token["string"]:
            expected, may_close = ":", False
        elif mark == expected and stack:
            expected, may_close = "key" if (mark, stack[-1]) == (",", "}") else "value", False
        else:
            break
        if may_close and stack == closers:
            best = at
    return best
