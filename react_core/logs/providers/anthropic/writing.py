"""Answer as Anthropic's Messages does."""

from __future__ import annotations

from collections.abc import Iterator

from react_core.formats.partial_json import load
from react_core.logs.providers.outgoing import (
    Envelope,
    Json,
    Outgoing,
    check_messages,
    fragments,
    named_event,
)

_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
_ERROR_TYPES = {404: "not_found_error", 413: "request_too_large", 500: "api_error"}
_SIGNATURE = "stand-in"


def check(request: Json) -> None:
    check_messages(request)


def whole(reply: Outgoing, envelope: Envelope) -> Json:
    blocks: list[Json] = []
    if reply.reasoning:
        blocks.append({"type": "thinking", "thinking": reply.reasoning, "signature": _SIGNATURE})
    if reply.content:
        blocks.append({"type": "text", "text": reply.content})
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call.arguments)}
        for call in reply.calls
    ]
    usual = "tool_use" if reply.calls else "stop_sequence" if reply.stop_sequence else "end_turn"
    return {
        "id": f"msg_{envelope.number}",
        "type": "message",
        "role": "assistant",
        "model": envelope.model,
        "content": blocks,
        "stop_reason": _STOP_REASONS.get(reply.finish_reason, usual),
        "stop_sequence": reply.stop_sequence,
        "usage": {"input_tokens": envelope.input_tokens, "output_tokens": reply.tokens},
    }


def streamed(reply: Outgoing, envelope: Envelope) -> Iterator[str]:
    message = whole(reply, envelope)
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence")}
    begun = {**message, "content": [], **dict.fromkeys(ending)}
    yield named_event({"type": "message_start", "message": begun})
    for index, (block, deltas) in enumerate(_blocks(reply)):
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
    """This shape has no place for broken JSON, so that is sent as the string that it is."""
    try:
        return load(arguments or "{}")
    except ValueError:
        return arguments


def _blocks(reply: Outgoing) -> Iterator[tuple[Json, list[Json]]]:
    """Each block as it starts, and the deltas that fill it."""

    def deltas(kind: str, key: str, text: str) -> list[Json]:
        return [{"type": f"{kind}_delta", key: fragment} for fragment in fragments(text)]

    if reply.reasoning:
        thinking = deltas("thinking", "thinking", reply.reasoning)
        signed = thinking + deltas("signature", "signature", _SIGNATURE)
        yield {"type": "thinking", "thinking": "", "signature": ""}, signed
    if reply.content:
        yield {"type": "text", "text": ""}, deltas("text", "text", reply.content)
    for call in reply.calls:
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
        yield block, deltas("input_json", "partial_json", call.arguments)
