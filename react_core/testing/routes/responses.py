"""OpenAI's Responses API."""

from collections.abc import Iterator, Mapping, Sequence
from time import time

from react_core.logs.providers.common import Json, as_dict
from react_core.testing.routes import (
    Completion,
    HttpError,
    Rejected,
    chat,
    fragments,
    named_event,
    unsupported,
)

_WHY_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
# For each kind of item, the key that streams, and its value at first.
_STREAMED_FIELDS = {
    "reasoning": ("summary", ()),
    "message": ("content", ()),
    "function_call": ("arguments", ""),
}
_TOO_LONG = (
    "Your input exceeds the context window of this model. Please adjust your input and try again."
)


def check(request: Json, stored: Mapping[str, Sequence[str]]) -> None:
    if request.get("background"):
        raise unsupported("`background`")
    given, previous = request.get("input"), request.get("previous_response_id")
    items = [] if isinstance(given, str) else given
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise Rejected("`input` must be a string or a list of objects.", param="input")
    if previous and str(previous) not in stored:
        said = f"Previous response with id '{previous}' not found."
        raise Rejected(said, param="previous_response_id", code="previous_response_not_found")
    called = list(stored.get(str(previous or conversation_of(request)), ()))
    answered: list[str] = []
    # A reference stands for an item that the provider has kept, which may be a call.
    has_references = any(item.get("type") == "item_reference" for item in items)
    for place, item in enumerate(items):
        id = str(item.get("call_id"))
        if "role" in item and not isinstance(item.get("content"), str | list):
            said = f"Invalid type for 'input[{place}].content': expected a string or an array."
            raise Rejected(said, param=f"input[{place}].content", code="invalid_type")
        if item.get("type") == "function_call":
            called.append(id)
        elif item.get("type") == "function_call_output":
            if id in answered:
                raise Rejected(f"Duplicate function_call_output for call_id {id}.", param="input")
            if id not in called and not has_references:
                said = f"No tool call found for function call output with call_id {id}."
                raise Rejected(said, param="input")
            answered.append(id)
    if waiting := [id for id in called if id not in answered]:
        raise Rejected(f"No tool output found for function call {waiting[0]}.", param="input")


def conversation_of(request: Json) -> str:
    given = request.get("conversation")
    return str(as_dict(given).get("id") or given or "")


def error(error: HttpError) -> Json:
    return chat.error(error, _TOO_LONG, "input")


def response(completion: Completion) -> Json:
    reply = completion.reply
    why, request = _WHY_INCOMPLETE.get(reply.finish_reason), completion.request
    read, written = completion.tokens
    return {
        "id": f"resp_{completion.number}",
        "object": "response",
        "created_at": int(time()),
        "model": completion.model,
        "status": "incomplete" if why else "completed",
        "error": None,
        "incomplete_details": {"reason": why} if why else None,
        "output": _items(completion),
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


def _items(completion: Completion) -> list[Json]:
    reply, number = completion.reply, completion.number
    items: list[Json] = []
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary})
    if reply.text or not reply.calls:
        text = {"type": "output_text", "text": reply.text, "annotations": []}
        if completion.declines:
            text = {"type": "refusal", "refusal": reply.text}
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
        key, empty = _STREAMED_FIELDS[item["type"]]
        opened = {**item, key: empty, "status": "in_progress"}
        yield "output_item.added", {"output_index": index, "item": opened}
        for kind, data in _call_events(item) if key == "arguments" else _part_events(item, key):
            yield kind, {"item_id": item["id"], "output_index": index, **data}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _part_events(item: Json, holder: str) -> Iterator[tuple[str, Json]]:
    """Of a message's `content`, or of the `summary` of some reasoning."""
    part, place = item[holder][0], {f"{holder}_index": 0}
    prefix, extra = ("reasoning_", {}) if holder == "summary" else ("", {"logprobs": ()})
    kind, key = prefix + part["type"], "refusal" if "refusal" in part else "text"
    yield f"{prefix}{holder}_part.added", {**place, "part": {**part, key: ""}}
    for text in fragments(part[key]):
        yield f"{kind}.delta", {**place, "delta": text, **extra}
    yield f"{kind}.done", {**place, key: part[key], **extra}
    yield f"{prefix}{holder}_part.done", {**place, "part": part}


def _call_events(item: Json) -> Iterator[tuple[str, Json]]:
    for text in fragments(item["arguments"]):
        yield "function_call_arguments.delta", {"delta": text}
    yield "function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}
