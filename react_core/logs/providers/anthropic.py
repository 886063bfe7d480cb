"""Anthropic's Messages API, in which calls and results are blocks of the content."""

from __future__ import annotations

from collections.abc import Iterator

from react_core.agent import Tool
from react_core.json_text import load
from react_core.logs.providers.common import (
    Completion,
    Item,
    Json,
    as_dict,
    check_messages,
    dicts_in,
    fragments,
    merge_parts,
    named_event,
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
_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
_ERROR_TYPES = {404: "not_found_error", 413: "request_too_large", 500: "api_error"}
_SIGNATURE = "stand-in"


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


def check_request(request: Json) -> None:
    check_messages(request)


def response(completion: Completion) -> Json:
    reply = completion.reply
    blocks: list[Json] = []
    if reply.reasoning:
        blocks.append({"type": "thinking", "thinking": reply.reasoning, "signature": _SIGNATURE})
    if reply.text:
        blocks.append({"type": "text", "text": reply.text})
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.tool, "input": _input(call.arguments)}
        for call in reply.calls
    ]
    usual = (
        "tool_use" if reply.calls else "stop_sequence" if completion.stop_sequence else "end_turn"
    )
    return {
        "id": f"msg_{completion.number}",
        "type": "message",
        "role": "assistant",
        "model": completion.model,
        "content": blocks,
        "stop_reason": _STOP_REASONS.get(reply.finish_reason, usual),
        "stop_sequence": completion.stop_sequence,
        "usage": {
            "input_tokens": completion.input_tokens,
            "output_tokens": completion.output_tokens,
        },
    }


def stream(completion: Completion) -> Iterator[str]:
    message = response(completion)
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence")}
    begun = {**message, "content": [], **dict.fromkeys(ending)}
    yield named_event({"type": "message_start", "message": begun})
    for index, (block, deltas) in enumerate(_streamed_blocks(completion.reply)):
        yield named_event({"type": "content_block_start", "index": index, "content_block": block})
        for delta in deltas:
            yield named_event({"type": "content_block_delta", "index": index, "delta": delta})
        yield named_event({"type": "content_block_stop", "index": index})
    yield named_event({"type": "message_delta", "delta": ending, "usage": message["usage"]})
    yield named_event({"type": "message_stop"})


def error(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


def _input(arguments: str) -> object:
    """This shape has no place for broken JSON, so that is sent as a string."""
    try:
        return load(arguments or "{}")
    except ValueError:
        return arguments


def _streamed_blocks(reply: Message) -> Iterator[tuple[Json, list[Json]]]:
    """Each block as it starts, and the deltas that fill it."""

    def deltas(kind: str, key: str, text: str) -> list[Json]:
        return [{"type": f"{kind}_delta", key: fragment} for fragment in fragments(text)]

    if reply.reasoning:
        thinking = deltas("thinking", "thinking", reply.reasoning)
        signed = thinking + deltas("signature", "signature", _SIGNATURE)
        yield {"type": "thinking", "thinking": "", "signature": ""}, signed
    if reply.text:
        yield {"type": "text", "text": ""}, deltas("text", "text", reply.text)
    for call in reply.calls:
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        yield block, deltas("input_json", "partial_json", call.arguments)
