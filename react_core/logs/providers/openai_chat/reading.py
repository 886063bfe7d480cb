"""Read Chat Completions messages and tools. Other providers' plain text has this shape too."""

from __future__ import annotations

from react_core.agent import Tool
from react_core.logs.providers.message import (
    Item,
    Message,
    calling,
    content_text,
    described,
    gathered,
    mapping,
    result,
    role_of,
    text_of,
)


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
        content = item.get("error") if content is None else content
        name = item.get("name") or item.get("tool_name")
        return [result(content, item.get("tool_call_id"), name, failed)]
    text = content_text(item.get("refusal") if content is None else content)
    if role != "assistant":
        return [Message(role, text)]
    reasoning = item.get("reasoning_content") or item.get("reasoning") or item.get("thinking")
    return gathered(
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
            return calling(name, {"input": text}, mapping(entry).get("id"))
        case dict():
            function = mapping(entry.get("function")) or entry
            arguments = function.get("arguments", function.get("args"))
            return calling(
                function.get("name"), arguments, entry.get("id"), entry.get("extra_content")
            )
    return calling("", entry)


def tools(entry: Item) -> list[Tool]:
    function = mapping(entry.get("function") or entry.get("custom")) or entry
    if "name" not in function:
        return []
    return [described(function["name"], function.get("description"), function.get("parameters"))]
