"""A scripted reply on its way to an agent, before any provider's shape is put on it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias

from react_core.formats.native import envelope
from react_core.formats.partial_json import dump
from react_core.trace import CHARACTERS_PER_TOKEN

Json: TypeAlias = dict[str, Any]

_FRAGMENT = re.compile(r".{1,24}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class OutgoingCall:
    id: str
    name: str
    # Never parsed, so that it arrives exactly as broken as it was written.
    arguments: str
    extra_content: Any = None


@dataclass(frozen=True, slots=True)
class Outgoing:
    content: str
    calls: tuple[OutgoingCall, ...] = ()
    # As Chat Completions spells it. Empty for the usual ending.
    finish_reason: str = ""
    reasoning: str = ""
    extra_content: Any = None
    stop_sequence: str | None = None

    @classmethod
    def of(cls, reply: str, number: int) -> Outgoing:
        """Whatever is not an assistant message, a broken one included, is content."""
        if not (message := envelope(reply)):
            return cls(reply)
        try:
            listed = enumerate(message.get("tool_calls") or (), 1)
            return cls(
                _text(message.get("content") or ""),
                tuple(_call(entry, f"call_{number}_{place}") for place, entry in listed),
                _text(message.get("finish_reason") or ""),
                _text(message.get("reasoning_content") or ""),
                message.get("extra_content"),
            )
        except (TypeError, AttributeError):
            return cls(reply)

    def up_to(self, stops: object) -> Outgoing:
        """What a server would send that had been given this stop sequence, or list of them."""
        listed = stops if isinstance(stops, list) else [stops]
        found = [s for s in listed if s and isinstance(s, str) and s in self.content]
        if not found:
            return self
        first = min(found, key=self.content.index)
        content = self.content.partition(first)[0]
        return replace(self, content=content, calls=(), finish_reason="", stop_sequence=first)

    @property
    def tokens(self) -> int:
        return estimate_tokens(len(self.content) + sum(len(c.arguments) for c in self.calls))


@dataclass(frozen=True, slots=True)
class Envelope:
    """What a response says besides the reply."""

    number: int
    input_tokens: int
    request: Mapping[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> str:
        return str(self.request.get("model") or "stand-in")


class Writer(Protocol):
    """Each provider's `writing` module is one."""

    def check(self, request: Json) -> None:
        """Raises ValueError, with the reason, for a request that the provider would refuse."""

    def whole(self, reply: Outgoing, envelope: Envelope) -> Json: ...

    def streamed(self, reply: Outgoing, envelope: Envelope) -> Iterator[str]:
        """Server-sent events."""

    def error(self, status: int, message: str) -> Json: ...


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARACTERS_PER_TOKEN)


def fragments(text: str) -> list[str]:
    return _FRAGMENT.findall(text)


def named_event(data: Json) -> str:
    return f"event: {data['type']}\ndata: {dump(data)}\n\n"


def check_messages(request: Json) -> None:
    messages = request.get("messages")
    if not (isinstance(messages, list) and messages):
        raise ValueError("`messages` must be a list that is not empty.")
    for place, message in enumerate(messages):
        if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
            raise ValueError(f"`messages[{place}]` must be an object with a `role`.")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    if not isinstance(content, str):
        raise TypeError("not text")
    return content


def _call(entry: Any, spare_id: str) -> OutgoingCall:
    function = entry.get("function")
    arguments = function.get("arguments", "{}")
    return OutgoingCall(
        str(entry.get("id") or spare_id),
        _text(function.get("name", "")),
        arguments if isinstance(arguments, str) else dump(arguments),
        entry.get("extra_content"),
    )
