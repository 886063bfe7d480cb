"""Anthropic's Messages API, in which calls and results are blocks of the content."""

from __future__ import annotations

from react_core.agent import Tool
from react_core.logs.providers.common import (
    Item,
    as_dict,
    dicts_in,
    merge_parts,
    part_text,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message
from react_core.tools.recorded import tool_from_schema

_OWN_BLOCKS = ("tool_use", "tool_result", "thinking")
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def read(item: Item) -> list[Message] | None:
    content = item.get("content")
    blocks = dicts_in(content)
    has_own = any(text_of(block.get("type")).endswith(_OWN_BLOCKS) for block in blocks)
    if "role" not in item or item.get("tool_calls") or not (has_own or "stop_reason" in item):
        return None
    role = role_of(item)
    return merge_parts(
        read_content(content, role),
        role,
        finish_reason=finish_reason(item.get("stop_reason")),
        model=text_of(item.get("model")),
        # A program may log each block of one reply as a message of its own.
        partial="stop_reason" in item,
    )


def finish_reason(stop_reason: object) -> str:
    return _FINISH_REASONS.get(text_of(stop_reason), text_of(stop_reason))


def read_content(content: object, role: str) -> list[Message]:
    listed = content if isinstance(content, list) else [content]
    return [_block(b, role) if isinstance(b, dict) else Message(role, text_of(b)) for b in listed]


def _block(block: Item, role: str) -> Message:
    kind = text_of(block.get("type"))
    if kind.endswith("tool_use"):
        return tool_call(block.get("name"), block.get("input"), block.get("id"))
    if kind.endswith("tool_result"):
        content = block.get("content")
        failed = bool(block.get("is_error")) or "error_code" in as_dict(content)
        return tool_result(content, block.get("tool_use_id"), failed=failed)
    if kind.endswith("thinking"):
        return Message(role, reasoning=text_of(block.get("thinking", "[redacted]")))
    return Message(role, part_text(block))


def read_tools(entry: Item) -> list[Tool]:
    if "input_schema" not in entry:
        return []
    return [tool_from_schema(entry.get("name"), entry.get("description"), entry["input_schema"])]
