"""What the providers' modules share: helpers to read untrusted JSON, and to write responses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeAlias

from react_core.json_text import dump
from react_core.logs.literals import PrintedObject
from react_core.messages import Call, Message

Json: TypeAlias = dict[str, Any]
Item: TypeAlias = Mapping[str, Any]
"""A message, or a part of one, in its provider's shape. Any value may be of the wrong type."""

_ROLES = {
    "developer": "system",
    "human": "user",
    "model": "assistant",
    "ai": "assistant",
    "function": "tool",
}
_TOKEN_KEYS = (
    ("input_tokens", "output_tokens"),
    ("prompt_tokens", "completion_tokens"),
    ("inputTokens", "outputTokens"),
    ("promptTokenCount", "candidatesTokenCount"),
    ("input", "output"),
)
# Anthropic leaves these out of its count of input.
_CACHE_KEYS = ("cache_read_input_tokens", "cache_creation_input_tokens")
_MEDIA_KEYS = {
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


def tool_call(name: object, arguments: object, id: object = "", extra: object = None) -> Message:
    call = Call(
        text_of(name), "{}" if arguments is None else text_of(arguments), text_of(id), extra
    )
    return Message("assistant", calls=(call,))


def tool_result(
    content: object, call_id: object, tool: object = "", failed: bool = False
) -> Message:
    text = "[]" if content == [] else content_text(content)
    return Message("tool", text, call_id=text_of(call_id), tool=text_of(tool), failed=failed)


def merge_parts(parts: Iterable[Message], role: str, **reply_fields: Any) -> list[Message]:
    """Join neighbouring parts that have one role, and set `reply_fields` on a final reply.

    This can give several messages, since a tool that the provider runs returns inside the reply.
    """
    messages: list[Message] = []
    for own_role, group in groupby(parts, lambda part: part.role):
        neighbours = list(group)
        messages += neighbours if own_role == "tool" else [join_messages(neighbours)]
    *first, last = messages or [Message(role)]
    return [*first, replace(last, **reply_fields) if last.role == "assistant" else last]


def join_messages(parts: Sequence[Message], separator: str = "") -> Message:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[-1],
        text=separator.join([part.text for part in parts if part.text]),
        calls=tuple([call for part in parts for call in part.calls]),
        reasoning="\n".join([part.reasoning for part in parts if part.reasoning]),
        finish_reason=next((p.finish_reason for p in reversed(parts) if p.finish_reason), ""),
    )


def class_of(item: Item) -> str:
    """The name of its class, if the log printed it as `Class(key=value)`."""
    return item.class_name if isinstance(item, PrintedObject) else ""


def role_of(item: Item) -> str:
    role = text_of(item.get("role")).strip().lower()
    return _ROLES.get(role, role)


def text_of(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else dump(value)


def content_text(content: object) -> str:
    """A part that is not text, such as an image, is shown as its type in brackets."""
    parts = dicts_in(content)
    if parts == content and all(_is_content_part(part) for part in parts):
        return "".join([part_text(part) for part in parts])
    return text_of(content)


def part_text(part: Item) -> str:
    return text_of(
        part.get("text") or part.get("refusal") or part.get("text", f"[{part.get('type')}]")
    )


def _is_content_part(part: Item) -> bool:
    """Having a `type` is not enough, since a tool may return a list of such objects."""
    kind = text_of(part.get("type")).removeprefix("input_").removeprefix("output_")
    if kind.endswith("text"):
        return "text" in part
    media = kind in ("image", "image_url", "audio", "video", "file", "document", "refusal")
    return media and not part.keys().isdisjoint(_MEDIA_KEYS)


def tokens_in(usage: object) -> tuple[int, ...]:
    """The input and output tokens in any provider's `usage`, or nothing."""
    counts = {key: n for key, n in as_dict(usage).items() if type(n) is int and n >= 0}
    for read, written in _TOKEN_KEYS:
        if read in counts and written in counts:
            return counts[read] + sum(counts.get(key, 0) for key in _CACHE_KEYS), counts[written]
    return ()


def as_dict(value: object) -> Item:
    return value if isinstance(value, dict) else {}


def dicts_in(value: object) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
