"""OpenAI's Chat Completions. A plain text message of any provider has this shape too."""

from __future__ import annotations

from react_core.agent import Tool
from react_core.logs.providers.common import (
    Item,
    as_dict,
    content_text,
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
