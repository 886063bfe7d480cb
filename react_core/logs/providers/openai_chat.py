"""OpenAI's Chat Completions. A plain text message of any provider has this shape too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from time import time

from react_core.agent import Tool
from react_core.json_text import dump
from react_core.logs.providers.common import (
    Completion,
    Item,
    Json,
    as_dict,
    check_messages,
    content_text,
    fragments,
    merge_parts,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message
from react_core.tools.recorded import tool_from_schema


def read(item: Item) -> list[Message] | None:
    match item:
        case {"choices": [{"message": {"role": _} as message} as choice, *_]}:
            facts = {"finish_reason": choice.get("finish_reason"), "model": item.get("model")}
            return read({**message, **facts})
    if "role" not in item:
        return None
    role, content = role_of(item), item.get("content")
    if role == "tool":
        failed = item.get("status") == "error" or any(
            map(item.get, ("is_error", "isError", "error"))
        )
        # Inspect keeps the error's text apart.
        content = as_dict(item.get("error")).get("message") or content
        content = item.get("error") if content is None else content
        name = item.get("name") or item.get("tool_name")
        return [tool_result(content, item.get("tool_call_id"), name, failed)]
    text = content_text(item.get("refusal") if content is None else content)
    if role != "assistant":
        return [Message(role, text)]
    reasoning = item.get("reasoning_content") or item.get("reasoning") or item.get("thinking")
    return merge_parts(
        [Message(role, text, reasoning=text_of(reasoning)), *calls_in(item)],
        role,
        finish_reason=text_of(item.get("finish_reason")),
        extra_content=item.get("extra_content"),
        model=text_of(item.get("model")),
    )


def calls_in(message: Item) -> list[Message]:
    listed = message.get("tool_calls") or message.get("function_call") or []
    return [_call(entry) for entry in (listed if isinstance(listed, list) else [listed])]


def _call(entry: object) -> Message:
    match entry:
        case {"custom": {"name": name, "input": text}}:
            return tool_call(name, {"input": text}, as_dict(entry).get("id"))
        case dict():
            function = as_dict(entry.get("function")) or entry
            arguments = function.get("arguments", function.get("args"))
            name = function.get("name", function.get("function"))
            return tool_call(name, arguments, entry.get("id"), entry.get("extra_content"))
    return tool_call("", entry)


def read_tools(entry: Item) -> list[Tool]:
    function = as_dict(entry.get("function") or entry.get("custom")) or entry
    if "name" not in function:
        return []
    return [
        tool_from_schema(function["name"], function.get("description"), function.get("parameters"))
    ]


def check_request(request: Json) -> None:
    check_messages(request)


def response(completion: Completion) -> Json:
    reply = completion.reply
    choice = {"index": 0, "message": reply.to_openai(), "logprobs": None}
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

    yield from map(event, _deltas(completion.reply))
    yield event({}, _finish_reason(completion.reply))
    options = completion.request.get("stream_options")
    if isinstance(options, dict) and options.get("include_usage"):
        yield f"data: {dump({**head, 'choices': [], 'usage': _usage(completion)})}\n\n"
    yield "data: [DONE]\n\n"


def error(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def _deltas(reply: Message) -> Iterator[Json]:
    opening = replace(reply, text="", reasoning="", calls=()).to_openai()
    yield {**opening, "content": None} if reply.calls and not reply.text else opening
    yield from ({"reasoning_content": text} for text in fragments(reply.reasoning))
    yield from ({"content": text} for text in fragments(reply.text))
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
    read, written = completion.input_tokens, completion.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
