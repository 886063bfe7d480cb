"""Read the items of OpenAI's Responses, which are also the Agents SDK's `to_input_list()`."""

from __future__ import annotations

from dataclasses import replace

from react_core.logs.providers.message import (
    Item,
    Message,
    calling,
    content_text,
    mapping,
    objects,
    result,
    role_of,
    text_of,
)

_FINISH_REASONS = {"max_output_tokens": "length"}
_BOOKKEEPING = ("type", "id", "call_id", "status", "name", "provider_data", "server_label")
# Where a tool that OpenAI runs itself leaves what it found.
_OUTCOMES = ("error", "output", "outputs", "results", "result")


def read(item: Item) -> list[Message] | None:
    if item.get("object") == "response":
        return _response(item)
    kind, id = text_of(item.get("type")), item.get("call_id") or item.get("id")
    if kind.endswith("_call_output") or kind == "tool_search_output":
        failed = item.get("status") == "failed"
        return [result(item.get("output", item.get("tools")), id, item.get("name"), failed)]
    if kind == "reasoning":
        parts = objects(item.get("summary")) + objects(item.get("content"))
        reasoning = "\n".join([text_of(part.get("text")) for part in parts])
        return [_in_reply(Message("assistant", reasoning=reasoning), item)]
    if kind == "message" and role_of(item) == "assistant" and "stop_reason" not in item:
        return [_in_reply(Message("assistant", content_text(item.get("content"))), item)]
    if kind.endswith("_call") and kind not in ("tool_call", "invalid_tool_call"):
        return _call(kind, id, item)
    return None


def _call(kind: str, id: object, item: Item) -> list[Message]:
    given = {k: v for k, v in item.items() if k not in _BOOKKEEPING + _OUTCOMES and v is not None}
    name = item.get("name") or kind.removesuffix("_call")
    call = _in_reply(calling(name, item.get("arguments", given), id), item)
    if item.get("call_id") or kind == "function_call":
        return [call]
    outcome = next((item[key] for key in _OUTCOMES if item.get(key)), f"[{item.get('status')}]")
    failed = bool(item.get("error")) or item.get("status") == "failed"
    return [
        call,
        result(
            "[image]" if kind == "image_generation_call" and not failed else outcome,
            id,
            name,
            failed,
        ),
    ]


def _in_reply(message: Message, item: Item) -> Message:
    return replace(
        message,
        partial=True,
        finish_reason="length" if item.get("status") == "incomplete" else "",
        model=text_of(mapping(item.get("provider_data")).get("model")),
    )


def _response(response: Item) -> list[Message]:
    items = objects(response.get("output"))
    messages = [m for item in items for m in read(item) or [Message(text_of(item.get("type")))]]
    why = text_of(mapping(response.get("incomplete_details")).get("reason"))
    ending = Message(
        "assistant",
        finish_reason=_FINISH_REASONS.get(why, why),
        model=text_of(response.get("model")),
        partial=True,
    )
    return messages if messages and messages[-1].role == "tool" else [*messages, ending]
