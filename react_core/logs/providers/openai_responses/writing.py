"""Answer as OpenAI's Responses does."""

from __future__ import annotations

from collections.abc import Iterator
from time import time

from react_core.logs.providers.openai_chat.writing import error as error
from react_core.logs.providers.outgoing import Envelope, Json, Outgoing, fragments, named_event

_WHY_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def check(request: Json) -> None:
    given = request.get("input")
    if not isinstance(given, str | list):
        raise ValueError("`input` must be a string or a list.")
    if isinstance(given, list) and not all(isinstance(item, dict) for item in given):
        raise ValueError("Each item of `input` must be an object.")


def whole(reply: Outgoing, envelope: Envelope) -> Json:
    why, request = _WHY_INCOMPLETE.get(reply.finish_reason), envelope.request
    read, written = envelope.input_tokens, reply.tokens
    return {
        "id": f"resp_{envelope.number}",
        "object": "response",
        "created_at": int(time()),
        "model": envelope.model,
        "status": "incomplete" if why else "completed",
        "error": None,
        "incomplete_details": {"reason": why} if why else None,
        "output": _items(reply, envelope.number),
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


def streamed(reply: Outgoing, envelope: Envelope) -> Iterator[str]:
    for number, (kind, data) in enumerate(_events(whole(reply, envelope))):
        yield named_event({"type": f"response.{kind}", "sequence_number": number, **data})


def _items(reply: Outgoing, number: int) -> list[Json]:
    items: list[Json] = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary})
    if reply.content or not reply.calls:
        text = {"type": "output_text", "text": reply.content, "annotations": []}
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
        items.append({**message, "content": [text], "status": "completed"})
    for place, call in enumerate(reply.calls, 1):
        head = {"type": "function_call", "id": f"fc_{number}_{place}", "call_id": call.id}
        items.append(
            {**head, "name": call.name, "arguments": call.arguments, "status": "completed"}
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
        key, empty, fill = _FILLING[item["type"]]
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
_FILLING = {
    "reasoning": ("summary", (), _reasoning_events),
    "message": ("content", (), _message_events),
    "function_call": ("arguments", "", _call_events),
}
