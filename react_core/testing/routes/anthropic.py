"""Anthropic's Messages API."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, takewhile

from pydantic_core import from_json

from react_core.logs.providers.common import Item, Json, as_dict, dicts_in
from react_core.messages import Call, UnreadableCall
from react_core.testing.routes import (
    OVERFLOW,
    Completion,
    HttpError,
    Impossible,
    Rejected,
    fragments,
    messages_in,
    named_event,
)

_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_TOO_LONG = "prompt is too long: 200001 tokens > 200000 maximum"
_SIGNATURE = "stand-in"


def check(request: Json, stored: Mapping[str, Sequence[str]]) -> None:
    messages = messages_in(request)
    for place, message in enumerate(messages):
        if message["role"] == "tool":
            raise Rejected(f'messages.{place}: Unexpected role "tool".')
        is_prefill = place == len(messages) - 1 and message["role"] == "assistant"
        if not (message.get("content") or is_prefill):
            raise Rejected(
                f"messages.{place}: all messages must have non-empty content except for the "
                "optional final assistant message"
            )
        texts = [block.get("text") for block in _blocks(message) if block.get("type") == "text"]
        if not (is_prefill or all(str(text or "").strip() for text in texts)):
            raise Rejected(f"messages.{place}: text content blocks must be non-empty")
        if any(block.get("is_error") and not block.get("content") for block in _blocks(message)):
            raise Rejected(f"messages.{place}: content cannot be empty if `is_error` is true")
    used: list[str] = []
    called: list[str] = []
    # Neighbouring messages of one role are one turn. The extra message closes the last turn.
    turns = groupby(enumerate([*messages, {"role": ""}]), lambda entry: entry[1]["role"])
    for _, turn in turns:
        places, group = zip(*turn, strict=True)
        blocks = [block for message in group for block in _blocks(message)]
        _check_results(places[0], blocks, called)
        called = [str(block.get("id")) for block in blocks if block.get("type") == "tool_use"]
        used += called
        if len(set(used)) < len(used):
            raise Rejected(f"messages.{places[0]}: `tool_use` ids must be unique")


def _blocks(message: Json) -> list[Item]:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else dicts_in(content)


def _check_results(place: int, blocks: list[Item], called: list[str]) -> None:
    ids = [str(b.get("tool_use_id")) if b.get("type") == "tool_result" else "" for b in blocks]
    for id in filter(None, ids):
        if id not in called:
            raise Rejected(
                f"messages.{place}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. "
                "Each `tool_result` block must have a corresponding `tool_use` block in the "
                "previous message."
            )
        if ids.count(id) > 1:
            raise Rejected(f"messages.{place}: each tool_use must have a single result: {id}")
    # A result counts only if it comes ahead of all other content.
    if waiting := [id for id in called if id not in takewhile(bool, ids)]:
        raise Rejected(
            f"messages.{place - 1}: `tool_use` ids were found without `tool_result` blocks "
            f"immediately after: {', '.join(waiting)}. Each `tool_use` block must have a "
            "corresponding `tool_result` block in the next message."
        )


def response(completion: Completion) -> Json:
    reply = completion.reply
    blocks: list[Json] = []
    if reply.reasoning:
        blocks.append({"type": "thinking", "thinking": reply.reasoning, "signature": _SIGNATURE})
    if reply.text and not completion.declines:
        blocks.append({"type": "text", "text": reply.text})
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.tool, "input": _input(call, completion)}
        for call in reply.calls
    ]
    usual = "stop_sequence" if completion.stop_sequence else "end_turn"
    why = _STOP_REASONS.get(reply.finish_reason, "tool_use" if reply.calls else usual)
    refusal = {"type": "refusal", "category": None, "explanation": reply.text}
    return {
        "id": f"msg_{completion.number}",
        "type": "message",
        "role": "assistant",
        "model": completion.model,
        "content": blocks,
        "stop_reason": "refusal" if completion.declines else why,
        "stop_details": refusal if completion.declines else None,
        "stop_sequence": completion.stop_sequence,
        "usage": dict(zip(("input_tokens", "output_tokens"), completion.tokens, strict=True)),
    }


def stream(completion: Completion) -> Iterator[str]:
    message = response(completion)
    ending = {key: message[key] for key in ("stop_reason", "stop_details", "stop_sequence")}
    begun = {**message, "content": [], **dict.fromkeys(ending)}
    yield named_event({"type": "message_start", "message": begun})
    calls = iter(completion.reply.calls)
    for index, whole in enumerate(message["content"]):
        if (kind := whole["type"]) == "tool_use":
            block = {**whole, "input": {}}
            deltas = _deltas("input_json", "partial_json", next(calls).arguments)
        else:
            keys = [key for key in whole if key != "type"]
            block = {"type": kind, **dict.fromkeys(keys, "")}
            deltas = [delta for key in keys for delta in _deltas(key, key, whole[key])]
        yield named_event({"type": "content_block_start", "index": index, "content_block": block})
        for delta in deltas:
            yield named_event({"type": "content_block_delta", "index": index, "delta": delta})
        yield named_event({"type": "content_block_stop", "index": index})
    yield named_event({"type": "message_delta", "delta": ending, "usage": message["usage"]})
    yield named_event({"type": "message_stop"})


def error(error: HttpError) -> Json:
    usual = "api_error" if error.status >= 500 else "invalid_request_error"
    kind = _ERROR_TYPES.get(error.status, usual)
    said = _TOO_LONG if error.code == OVERFLOW else error.message
    return {"type": "error", "error": {"type": kind, "message": said}}


def _input(call: Call, completion: Completion) -> object:
    """Always an object. A call that was cut off keeps the arguments that are whole."""
    if not isinstance(decoded := call.decoded(), UnreadableCall):
        return decoded.input
    if not (completion.reply.cut_off or completion.request.get("stream")):
        raise Impossible("Anthropic's unstreamed API cannot send arguments that are not JSON.")
    with suppress(ValueError):
        return as_dict(from_json(call.arguments, allow_partial=True))
    return {}


def _deltas(kind: str, key: str, text: str) -> list[Json]:
    return [{"type": f"{kind}_delta", key: fragment} for fragment in fragments(text)]
