"""The one model of a chat message, to which each provider's and framework's shape is mapped."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeAlias

from react_core.agent import Parameter, Tool
from react_core.formats.partial_json import dump

Item: TypeAlias = Mapping[str, Any]
"""A message, or a part of one, in its provider's shape. Any value may be of the wrong type."""

_ROLES = {
    "developer": "system",
    "human": "user",
    "model": "assistant",
    "ai": "assistant",
    "function": "tool",
}
_PAYLOADS = {
    "source",
    "image_url",
    "data",
    "base64",
    "file",
    "file_id",
    "file_data",
    "file_url",
    "input_audio",
    "refusal",
}


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    # As the model sent them, so they need not be JSON.
    arguments: str
    id: str = ""
    extra_content: Any = None


@dataclass(frozen=True, slots=True)
class Message:
    # system, user, assistant or tool; or else the word for something that is none of them.
    role: str
    text: str = ""

    # Of an assistant's message. The finish reason is in OpenAI's words, such as `length`.
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    finish_reason: str = ""
    extra_content: Any = None
    model: str = ""
    # Whether it is one of several items that make up a reply.
    partial: bool = False

    # Of a tool's result.
    call_id: str = ""
    tool: str = ""
    failed: bool = False


def calling(name: object, arguments: object, id: object = "", extra: object = None) -> Message:
    call = ToolCall(
        text_of(name), "{}" if arguments is None else text_of(arguments), text_of(id), extra
    )
    return Message("assistant", calls=(call,))


def result(content: object, call_id: object, tool: object = "", failed: bool = False) -> Message:
    text = "[]" if content == [] else content_text(content)
    return Message("tool", text, call_id=text_of(call_id), tool=text_of(tool), failed=failed)


def gathered(parts: Iterable[Message], role: str, **of_reply: Any) -> list[Message]:
    """A message's parts, with neighbours of one role joined. `of_reply` sets the last's fields.

    One message can hold several roles: a tool that the provider runs returns inside the reply.
    """
    messages: list[Message] = []
    for own_role, group in groupby(parts, lambda part: part.role):
        neighbours = list(group)
        messages += neighbours if own_role == "tool" else [joined(neighbours)]
    *first, last = messages or [Message(role)]
    return [*first, replace(last, **of_reply) if last.role == "assistant" else last]


def joined(parts: list[Message], separator: str = "") -> Message:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[-1],
        text=separator.join([part.text for part in parts if part.text]),
        calls=tuple([call for part in parts for call in part.calls]),
        reasoning="\n".join([part.reasoning for part in parts if part.reasoning]),
        finish_reason=next((p.finish_reason for p in reversed(parts) if p.finish_reason), ""),
    )


def described(name: object, description: object, schema: object) -> Tool:
    """The tool whose parameters this JSON Schema gives."""
    schema = mapping(schema)
    required = schema.get("required")
    names = set(map(str, required)) if isinstance(required, list) else set()
    parameters = tuple(Parameter(key, key in names) for key in mapping(schema.get("properties")))
    return Tool(text_of(name), text_of(description), parameters, dict(schema) or None)


def role_of(item: Item) -> str:
    role = text_of(item.get("role")).strip().lower()
    return _ROLES.get(role, role)


def text_of(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else dump(value)


def content_text(content: object) -> str:
    """A part that is not text, such as an image, is named so that it is not lost unseen."""
    parts = objects(content)
    if parts == content and all(_is_content_part(part) for part in parts):
        return "".join([part_text(part) for part in parts])
    return text_of(content)


def part_text(part: Item) -> str:
    return text_of(
        part.get("text") or part.get("refusal") or part.get("text", f"[{part.get('type')}]")
    )


def _is_content_part(part: Item) -> bool:
    """A tool may return a list of its own objects, each with a `type`."""
    kind = text_of(part.get("type")).removeprefix("input_").removeprefix("output_")
    if kind.endswith("text"):
        return "text" in part
    media = kind in ("image", "image_url", "audio", "video", "file", "document", "refusal")
    return media and not part.keys().isdisjoint(_PAYLOADS)


def mapping(value: object) -> Item:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
