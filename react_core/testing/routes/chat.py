"""OpenAI's Chat Completions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from time import time

from react_core.json_text import dump
from react_core.logs.providers.common import Json, dicts_in
from react_core.messages import Message
from react_core.testing.routes import (
    OVERFLOW,
    Completion,
    HttpError,
    Rejected,
    fragments,
    messages_in,
    unsupported,
)

_TOO_LONG = (
    "This model's maximum context length is 128000 tokens. However, your messages resulted in "
    "128001 tokens. Please reduce the length of the messages."
)
# A message needs content unless it has one of these.
_IN_PLACE_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio")


def check(request: Json, stored: Mapping[str, Sequence[str]]) -> None:
    if request.get("n") not in (None, 1):
        raise unsupported("`n` other than 1")
    for key in filter(request.get, ("functions", "logprobs", "audio")):
        raise unsupported(f"`{key}`")
    called: list[str] = []
    answered: list[str] = []
    # The extra message closes the last reply's results.
    for place, message in enumerate([*messages_in(request), {"role": "user", "content": ""}]):
        at, id = f"messages.[{place}]", str(message.get("tool_call_id"))
        if message.get("tool_calls") == []:
            raise Rejected(f"Invalid 'messages[{place}].tool_calls': empty array.", param=at)
        has_content = isinstance(message.get("content"), str | list)
        if not (has_content or any(map(message.get, _IN_PLACE_OF_CONTENT))):
            raise Rejected("Invalid value for 'content': expected a string.", param=f"{at}.content")
        if message["role"] != "tool":
            if waiting := [each for each in called if each not in answered]:
                raise Rejected(
                    "An assistant message with 'tool_calls' must be followed by tool messages "
                    "responding to each 'tool_call_id'. The following tool_call_ids did not have "
                    f"response messages: {', '.join(waiting)}",
                    param="messages",
                )
            called, answered = [str(c.get("id")) for c in dicts_in(message.get("tool_calls"))], []
        elif id not in called:
            raise Rejected(
                "Invalid parameter: messages with role 'tool' must be a response to a preceeding "
                "message with 'tool_calls'.",
                param=f"{at}.role",
            )
        elif id in answered:
            said = f"Invalid parameter: Duplicate value for 'tool_call_id' of '{id}'."
            raise Rejected(said, param=f"{at}.tool_call_id")
        else:
            answered.append(id)


def response(completion: Completion) -> Json:
    reply = completion.reply
    declined = {"content": None, "refusal": reply.text} if completion.declines else {}
    choice = {"index": 0, "message": reply.to_openai() | declined, "logprobs": None}
    return {
        **_head("chat.completion", completion),
        "choices": [{**choice, "finish_reason": _finish_reason(reply)}],
        "usage": _usage(completion),
    }


def stream(completion: Completion) -> Iterator[str]:
    head = _head("chat.completion.chunk", completion)

    def event(delta: Json, finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return f"data: {dump({**head, 'choices': [choice]})}\n\n"

    yield from map(event, _deltas(completion.reply, completion.declines))
    yield event({}, _finish_reason(completion.reply))
    options = completion.request.get("stream_options")
    if isinstance(options, dict) and options.get("include_usage"):
        yield f"data: {dump({**head, 'choices': [], 'usage': _usage(completion)})}\n\n"
    yield "data: [DONE]\n\n"


def error(error: HttpError, too_long: str = _TOO_LONG, prompt: str = "messages") -> Json:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"message": error.message, "type": kind, "param": error.param, "code": error.code}
    if error.code == OVERFLOW:
        body |= {"message": too_long, "param": prompt}
    elif error.status == 429:
        body |= {"type": "requests", "code": error.code or "rate_limit_exceeded"}
    return {"error": body}


def _deltas(reply: Message, declines: bool) -> Iterator[Json]:
    opening = replace(reply, text="", reasoning="", calls=()).to_openai()
    yield {**opening, "content": None} if declines or (reply.calls and not reply.text) else opening
    yield from ({"reasoning_content": text} for text in fragments(reply.reasoning))
    yield from ({"refusal" if declines else "content": text} for text in fragments(reply.text))
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [{"index": index, **replace(call, input="").to_openai()}]}
        for text in fragments(call.arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": text}}]}


def _finish_reason(reply: Message) -> str:
    return reply.finish_reason or ("tool_calls" if reply.calls else "stop")


def _head(kind: str, completion: Completion) -> Json:
    name = f"chatcmpl-{completion.number}"
    return {"id": name, "object": kind, "created": int(time()), "model": completion.model}


def _usage(completion: Completion) -> Json:
    read, written = completion.tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
