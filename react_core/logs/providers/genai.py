"""Messages in OpenTelemetry's GenAI convention, from a span or pasted on their own."""

from __future__ import annotations

from react_core.logs.providers.common import (
    Item,
    dicts_in,
    merge_parts,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message


def read(item: Item) -> list[Message] | None:
    if "role" not in item or not any("type" in part for part in dicts_in(item.get("parts"))):
        return None
    role, why = role_of(item), finish_reason(item.get("finish_reason"))
    return merge_parts(read_parts(item["parts"], role), role, finish_reason=why)


def read_parts(parts: object, role: str) -> list[Message]:
    return (
        [Message(role, parts)]
        if isinstance(parts, str)
        else [_part(p, role) for p in dicts_in(parts)]
    )


def _part(part: Item, role: str) -> Message:
    kind = text_of(part.get("type"))
    if kind.endswith("tool_call"):
        return tool_call(part.get("name"), part.get("arguments", part.get(kind)), part.get("id"))
    if kind.endswith("tool_call_response"):
        given = part.get("response", part.get("result", part.get(kind)))
        return tool_result(given, part.get("id"), part.get("name"))
    if kind == "reasoning" or kind == "thinking":
        return Message(role, reasoning=text_of(part.get("content")))
    return Message(role, text_of(part.get("content")) if kind == "text" else f"[{kind}]")


def finish_reason(word: object) -> str:
    """In OpenAI's words."""
    return "tool_calls" if word == "tool_call" else text_of(word)
