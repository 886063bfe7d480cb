"""OpenAI's Responses API, whose items are also what the Agents SDK keeps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from time import time

from react_core.logs.providers.common import (
    Completion,
    Item,
    Json,
    as_dict,
    content_text,
    dicts_in,
    fragments,
    named_event,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.logs.providers.openai_chat import error as error
from react_core.messages import Message

_FINISH_REASONS = {"max_output_tokens": "length"}
_METADATA_KEYS = ("type", "id", "call_id", "status", "name", "provider_data", "server_label")
# Where a tool that OpenAI runs itself leaves what it found.
_RESULT_KEYS = ("error", "output", "outputs", "results", "result")
_WHY_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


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


def check_request(request: Json) -> None:
    given = request.get("input")
    if not isinstance(given, str | list):
        raise ValueError("`input` must be a string or a list.")
    if isinstance(given, list) and not all(isinstance(item, dict) for item in given):
        raise ValueError("Each item of `input` must be an object.")


def response(completion: Completion) -> Json:
    reply = completion.reply
    why, request = _WHY_INCOMPLETE.get(reply.finish_reason), completion.request
    read, written = completion.input_tokens, completion.output_tokens
    return {
        "id": f"resp_{completion.number}",
        "object": "response",
        "created_at": int(time()),
        "model": completion.model,
        "status": "incomplete" if why else "completed",
        "error": None,
        "incomplete_details": {"reason": why} if why else None,
        "output": _items(reply, completion.number),
        "parallel_tool_calls": request.get("parallel_tool_calls") is not False,
        "tool_choice": request.get("tool_choice") or "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        },
    }


def stream(completion: Completion) -> Iterator[str]:
    for number, (kind, data) in enumerate(_events(response(completion))):
        yield named_event({"type": f"response.{kind}", "sequence_number": number, **data})


def _items(reply: Message, number: int) -> list[Json]:
    items: list[Json] = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary})
    if reply.text or not reply.calls:
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
        items.append({**message, "content": [text], "status": "completed"})
    for place, call in enumerate(reply.calls, 1):
        head = {"type": "function_call", "id": f"fc_{number}_{place}", "call_id": call.id}
        items.append(
            {**head, "name": call.tool, "arguments": call.arguments, "status": "completed"}
        )
    if reply.finish_reason in _WHY_INCOMPLETE:
        items[-1]["status"] = "incomplete"
    return items


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    unknown = {"usage": None, "incomplete_details": None}
    begun: Json = {"response": {**response, "status": "in_progress", "output": [], **unknown}}
    yield "created", begun
    yield "in_progress", begun
    for index, item in enumerate(response["output"]):
        key, empty, fill = _STREAMED_FIELDS[item["type"]]
        opened = {**item, key: empty, "status": "in_progress"}
        yield "output_item.added", {"output_index": index, "item": opened}
        for kind, data in fill(item):
            yield kind, {"item_id": item["id"], "output_index": index, **data}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _reasoning_events(item: Json) -> Iterator[tuple[str, Json]]:
    part, place = item["summary"][0], {"summary_index": 0}
    yield "reasoning_summary_part.added", {**place, "part": {**part, "text": ""}}
    for text in fragments(part["text"]):
        yield "reasoning_summary_text.delta", {**place, "delta": text}
    yield "reasoning_summary_text.done", {**place, "text": part["text"]}
    yield "reasoning_summary_part.done", {**place, "part": part}


def _message_events(item: Json) -> Iterator[tuple[str, Json]]:
    part, place = item["content"][0], {"content_index": 0}
    yield "content_part.added", {**place, "part": {**part, "text": ""}}
    for text in fragments(part["text"]):
        yield "output_text.delta", {**place, "delta": text, "logprobs": []}
    yield "output_text.done", {**place, "text": part["text"], "logprobs": []}
    yield "content_part.done", {**place, "part": part}


def _call_events(item: Json) -> Iterator[tuple[str, Json]]:
    for text in fragments(item["arguments"]):
        yield "function_call_arguments.delta", {"delta": text}
    yield "function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}


# For each kind of item: the key that streams, its value at first, and the events that fill it.
_STREAMED_FIELDS = {
    "reasoning": ("summary", (), _reasoning_events),
    "message": ("content", (), _message_events),
    "function_call": ("arguments", "", _call_events),
}
