"""Where the text, names and arguments of a `native` reply are, to underline or change them."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from json import JSONDecoder

from react_core.formats.native import envelope, is_message, rewritten
from react_core.json_text import load
from react_core.run import Call, Span

_DECODER = JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*+")
_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Field:
    """A value as its reader gets it (`text`), and as it stands in the reply (`written`)."""

    text: str
    written: str
    start: int

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.written)

    @cached_property
    def _places(self) -> Sequence[int]:
        start, end = self.span
        if self.text == self.written:
            return range(start, end + 1)
        return [*(start + match.start() for match in _CHARACTER.finditer(self.written)), end]

    def to_reply(self, span: Span) -> Span:
        return self._places[span[0]], self._places[min(span[1], len(self.text))]

    def from_reply(self, span: Span) -> Span:
        """The part of the text that a span of the reply covers, which may be empty."""
        start, end = (min(bisect_left(self._places, at), len(self.text)) for at in span)
        return start, end


@dataclass(frozen=True)
class CallFields:
    id: Field
    name: Field
    arguments: Field

    @property
    def as_written(self) -> Call:
        return Call(self.name.text, self.arguments.text, self.id.text)


@dataclass(frozen=True)
class Fields:
    content: Field
    reasoning: Field
    calls: tuple[CallFields, ...] = ()


_ABSENT = Field("", "", 0)


def fields_of(reply: str) -> Fields | None:
    """None if the message around the fields is broken. The arguments may be any text."""
    message = envelope(reply)
    if not message:
        return None if is_message(reply) else Fields(Field(reply, reply, 0), _ABSENT)
    listed = message.get("tool_calls") or []
    if not isinstance(listed, list) or not isinstance(message.get("content"), str | None):
        return None
    top, calls = _parts(reply, reply.index("{")), []
    places = _parts(reply, top["tool_calls"][0]).values() if listed else ()
    for entry, (start, _) in zip(listed, places, strict=True):
        match entry:
            case {"function": {"name": str()}}:
                call = _parts(reply, start)
                function = _parts(reply, call["function"][0])
                spans = call.get("id"), function["name"], function.get("arguments")
                calls.append(CallFields(*(_field(reply, span) for span in spans)))
            case _:
                return None
    texts = (_field(reply, top.get(key)) for key in ("content", "reasoning_content"))
    return Fields(next(texts), next(texts), tuple(calls))


def with_calls(reply: str, content: str, calls: Sequence[Call], number: int) -> str:
    """The message making these calls, with its own ids as far as they go and none used twice."""
    fields = fields_of(reply)
    own = list(dict.fromkeys(c.id.text for c in fields.calls if c.id.text)) if fields else []
    new = (id for place in count(1) if (id := f"call_{number}_{place}") not in own)
    named = [replace(call, id=id) for call, id in zip(calls, chain(own, new), strict=False)]
    return rewritten(reply, content, named)


def value_span(arguments: str, path: Sequence[str | int]) -> Span:
    """In valid JSON, the value at a path; or, where that is missing, what should hold it."""
    span = len(arguments) - len(arguments.lstrip()), len(arguments.rstrip())
    for key in path:
        parts = _parts(arguments, span[0]) if arguments.startswith(("{", "["), span[0]) else {}
        if key not in parts:
            break
        span = parts[key]
    return span


def _parts(text: str, start: int) -> dict[str | int, Span]:
    """The values in the valid JSON object or list at `start`, by key or by place."""
    parts: dict[str | int, Span] = {}
    at = start + 1
    while text[at := _skip(text, at)] not in "]}":
        key: str | int = len(parts)
        if text[start] == "{":
            key, at = _DECODER.raw_decode(text, at)
            at = _skip(text, at)
        parts[key] = at, _DECODER.raw_decode(text, at)[1]
        at = parts[key][1]
    return parts


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def _field(reply: str, span: Span | None) -> Field:
    if span is None or (written := reply[slice(*span)]) == "null":
        return _ABSENT
    if written.startswith('"'):
        return Field(load(written), written[1:-1], span[0] + 1)
    return Field(written, written, span[0])
