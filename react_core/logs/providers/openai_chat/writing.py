"""Answer as OpenAI's Chat Completions does."""

from __future__ import annotations

from collections.abc import Iterator
from time import time

from react_core.formats.partial_json import dump
from react_core.logs.providers.outgoing import (
    Envelope,
    Json,
    Outgoing,
    OutgoingCall,
    check_messages,
    fragments,
)


def check(request: Json) -> None:
    check_messages(request)


def whole(reply: Outgoing, envelope: Envelope) -> Json:
    choice = {"index": 0, "message": message(reply), "logprobs": None}
    return {
        **_head("chat.completion", envelope),
        "choices": [{**choice, "finish_reason": _finish_reason(reply)}],
        "usage": _usage(reply, envelope),
    }


def streamed(reply: Outgoing, envelope: Envelope) -> Iterator[str]:
    head = _head("chat.completion.chunk", envelope)

    def event(delta: Json, finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {dump({**head, 'choices': [choice]})}\n\n"

    yield from map(event, _deltas(reply))
    yield event({}, _finish_reason(reply))
    options = envelope.request.get("stream_options")
    if isinstance(options, dict) and options.get("include_usage"):
        yield f"data: {dump({**head, 'choices': [], 'usage': _usage(reply, envelope)})}\n\n"
    yield "data: [DONE]\n\n"


def error(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def message(reply: Outgoing) -> Json:
    written = _opening(reply, reply.content)
    if reply.reasoning:
        written["reasoning_content"] = reply.reasoning
    if reply.calls:
        written["tool_calls"] = [_call(call, call.arguments) for call in reply.calls]
    return written


def _deltas(reply: Outgoing) -> Iterator[Json]:
    yield _opening(reply, "")
    yield from ({"reasoning_content": text} for text in fragments(reply.reasoning))
    yield from ({"content": text} for text in fragments(reply.content))
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [{"index": index, **_call(call, "")}]}
        for text in fragments(call.arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": text}}]}


def _opening(reply: Outgoing, content: str) -> Json:
    only_calls = reply.calls and not reply.content
    return {"role": "assistant", "content": None if only_calls else content, **_extra(reply)}


def _call(call: OutgoingCall, arguments: str) -> Json:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function, **_extra(call)}


def _extra(owner: Outgoing | OutgoingCall) -> Json:
    return {} if owner.extra_content is None else {"extra_content": owner.extra_content}


def _finish_reason(reply: Outgoing) -> str:
    return reply.finish_reason or ("tool_calls" if reply.calls else "stop")


def _head(kind: str, envelope: Envelope) -> Json:
    name = f"chatcmpl-{envelope.number}"
    return {"id": name, "object": kind, "created": int(time()), "model": envelope.model}


def _usage(reply: Outgoing, envelope: Envelope) -> Json:
    read, written = envelope.input_tokens, reply.tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
