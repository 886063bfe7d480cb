"""Load and write JSON safely, and find where a value stands in its text."""

from __future__ import annotations

import ast
import json
import re
import warnings
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

Span: TypeAlias = tuple[int, int]
"""The start and end of some characters in a reply."""

# Deeper values would overflow the stack of whatever copies or prints them later.
MAX_DEPTH = 100
STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+(?P<closed>")?|[][{}]', re.DOTALL)

# `json.dumps` would make one for each call.
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_DECODER = json.JSONDecoder()
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SEPARATORS = re.compile(r"[\s,:]*+")
_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL | re.IGNORECASE)


def load(text: str, *, strict: bool = True) -> Any:
    """`json.loads`, except that whatever is wrong with the text, the error is a ValueError."""
    if text.count("{") + text.count("[") > MAX_DEPTH:
        depth = 0
        for token in STRING_OR_BRACKET.finditer(text):
            depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
            if depth > MAX_DEPTH:
                raise ValueError(f"The JSON is nested more than {MAX_DEPTH} deep")
    value = json.loads(text, strict=strict)
    return json.loads(valid_unicode(dump(value))) if _SURROGATE_ESCAPE.search(text) else value


def parse_literal(text: str, longest: int = 500_000) -> Any:
    """One whole value, as JSON or as Python prints it, or else None."""
    try:
        return load(text, strict=False)
    except ValueError:
        if len(text) > longest:  # Python's parser needs hundreds of bytes for each character
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text.strip())
        # Through JSON, which leaves only the values that a scenario can hold.
        return load(json.dumps(value))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return None


def is_json(text: str) -> bool:
    try:
        load(text)
    except ValueError:
        return False
    return True


def dump(value: object, indent: int | None = None) -> str:
    if indent is None:
        return _ENCODER.encode(value)
    return json.dumps(value, ensure_ascii=False, indent=indent)


def valid_unicode(text: str) -> str:
    """Half of a surrogate pair is valid JSON, but could never be printed or saved."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@dataclass(frozen=True)
class Field:
    """A JSON value as its reader gets it (`text`), and as it stands in the reply (`written`)."""

    text: str = ""
    written: str = ""
    start: int = 0

    @classmethod
    def at(cls, reply: str, span: Span | None) -> Field:
        if span is None or (written := reply[slice(*span)]) == "null":
            return cls()
        if written.startswith('"'):
            return cls(load(written), written[1:-1], span[0] + 1)
        return cls(written, written, span[0])

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.written)

    @cached_property
    def _offsets(self) -> Sequence[int]:
        start, end = self.span
        if self.text == self.written:
            return range(start, end + 1)
        return [*(start + match.start() for match in _CHARACTER.finditer(self.written)), end]

    def to_reply(self, span: Span) -> Span:
        """Where a span of the text stands in the reply."""
        start, end = (self._offsets[min(at, len(self._offsets) - 1)] for at in span)
        return start, end

    def from_reply(self, span: Span) -> Span:
        """The part of the text that a span of the reply covers, which may be empty."""
        start, end = (min(bisect_left(self._offsets, at), len(self.text)) for at in span)
        return start, end


def value_span(text: str, path: Sequence[str | int]) -> Span:
    """In valid JSON, the value at a path; or, where that is missing, what should hold it."""
    span = len(text) - len(text.lstrip()), len(text.rstrip())
    for key in path:
        members = member_spans(text, span[0])
        if key not in members:
            break
        span = members[key]
    return span


def member_spans(text: str, start: int) -> dict[str | int, Span]:
    """The values in the valid JSON object or list at `start`, by key or by index."""
    members: dict[str | int, Span] = {}
    at = start + 1
    while text.startswith(("{", "["), start) and text[at := _skip(text, at)] not in "]}":
        key: str | int = len(members)
        if text[start] == "{":
            key, at = _DECODER.raw_decode(text, at)
            at = _skip(text, at)
        members[key] = at, _DECODER.raw_decode(text, at)[1]
        at = members[key][1]
    return members


def _skip(text: str, at: int) -> int:
    separators = _SEPARATORS.match(text, at)
    return separators.end() if separators else at
