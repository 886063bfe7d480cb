"""OpenAI's Responses API, whose items are also what the Agents SDK keeps."""

from __future__ import annotations

from dataclasses import replace

from react_core.logs.providers.common import (
    Item,
    as_dict,
    content_text,
    dicts_in,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message

_FINISH_REASONS = {"max_output_tokens": "length"}
_METADATA_KEYS = ("type", "id", "call_id", "status", "name", "provider_data", "server_label")
# Where a tool that OpenAI runs itself leaves what it found.
_RESULT_KEYS = ("error", "output", "outputs", "results", "result")


def read(item: Item) -> list[Message] | None:
    if "raw_item" in item:  # the Agents SDK wraps each item of a run
        return read(as_dict(item["raw_item"]))
    if item.get("object") == "response":
        return _read_response(item)
    kind, id = text_of(item.get("type")), item.get("call_id") or item.get("id")
    if kind.endswith("_call_output") or kind == "tool_search_output":
        failed = item.get("status") == "failed"
        return [tool_result(item.get("output", item.get("tools")), id, item.get("name"), failed)]
    if kind == "reasoning":
        parts = dicts_in(item.get("summary")) + dicts_in(item.get("content"))
        reasoning = "\n".join([text_of(part.get("text")) for part in parts])
        return [_reply_part(Message("assistant", reasoning=reasoning), item)]
    if kind == "message" and role_of(item) == "assistant" and "stop_reason" not in item:
        return [_reply_part(Message("assistant", content_text(item.get("content"))), item)]
    if kind.endswith("_call") and kind not in ("tool_call", "invalid_tool_call"):
        return _call(kind, id, item)
    return None


def _call(kind: str, id: object, item: Item) -> list[Message]:
    given = {
        k: v for k, v in item.items() if k not in _METADATA_KEYS + _RESULT_KEYS and v is not None
    }
    name = item.get("name") or kind.removesuffix("_call")
    call = _reply_part(tool_call(name, item.get("arguments", given), id), item)
    if item.get("call_id") or kind == "function_call":
        return [call]
    outcome = next((item[key] for key in _RESULT_KEYS if item.get(key)), f"[{item.get('status')}]")
    failed = bool(item.get("error")) or item.get("status") == "failed"
    return [
        call,
        tool_result(
            "[image]" if kind == "image_generation_call" and not failed else outcome,
            id,
            name,
            failed,
        ),
    ]


def _reply_part(message: Message, item: Item) -> Message:
    return replace(
        message,
        partial=True,
        finish_reason="length" if item.get("status") == "incomplete" else "",
        model=text_of(as_dict(item.get("provider_data")).get("model")),
    )


def _read_response(response: Item) -> list[Message]:
    items = dicts_in(response.get("output"))
    messages = [m for item in items for m in read(item) or [Message(text_of(item.get("type")))]]
    why = text_of(as_dict(response.get("incomplete_details")).get("reason"))
    ending = Message(
        "assistant",
        finish_reason=_FINISH_REASONS.get(why, why),
        model=text_of(response.get("model")),
        partial=True,
    )
    return messages if messages and messages[-1].role == "tool" else [*messages, ending]
