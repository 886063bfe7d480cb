"""Messages, requests and responses in the shapes of `providers/`, as JSON or as Python's `repr`.

They may stand among other lines, and in the wrappings that `_inside` knows.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from react_core.errors import InputError
from react_core.logs.chat import Chat, logged, runs_in
from react_core.logs.literals import PrintedObject, object_in
from react_core.logs.log import Log
from react_core.logs.logged import LoggedMessage, LoggedRun
from react_core.logs.providers import langchain, read_item
from react_core.logs.providers.common import Item, as_dict, dicts_in, text_of
from react_core.messages import Message

# The keys under which requests, responses, states and data sets keep their messages.
_WRAPPERS = frozenset(
    {"messages", "contents", "input", "inputs", "output", "outputs", "message", "values"}
    | {"request", "response", "body", "traj", "history", "chat_history", "conversation"}
)
_USAGE_KEYS = ("usage", "usage_metadata", "usageMetadata")
_CALL_WORDS = re.compile(
    r"(?:tool|function)[-_]?(?:call|use|invocation|request)s?|tool(?:-.*)?", re.IGNORECASE
)
_SUMMARY = re.compile(r"^Run(?:Result|ErrorDetails):$|\bAgentRunResult\(", re.MULTILINE)


def read(log: Log) -> list[LoggedRun] | None:
    collector = _ChatCollector(log)
    chats = collector.chats
    for start, end, value in log.literals.values:
        before, collector.start = len(chats), start
        collector.visit(value, {})
        if len(chats) > before:
            chats[before].lines += log.lines_between(start, end)
    if not chats and _SUMMARY.search(log.plain):
        raise InputError(
            "this summary of a run has none of its messages; print result.to_input_list() in the "
            "Agents SDK, or result.all_messages() in pydantic-ai"
        )
    return runs_in(chats, log) if chats else None


def _inside(wrapper: Item) -> list[Any]:
    """What stands under a known key, in a graph's node, or in its only list of messages."""
    if known := [value for key, value in wrapper.items() if key in _WRAPPERS and _is_nested(value)]:
        return known
    if nodes := [value for value in wrapper.values() if not _WRAPPERS.isdisjoint(as_dict(value))]:
        return nodes
    lists = [value for value in wrapper.values() if any(map(read_item, dicts_in(value)[:1]))]
    return lists if len(lists) == 1 else []


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _agents_result(result: PrintedObject, log: Log) -> Chat | None:
    """The Agents SDK's result, `run_data` or saved state, each of which has an item many times."""
    asked = result.get("input", result.get("original_input"))
    items = result.get("new_items", result.get("generated_items"))
    if not (asked and isinstance(items, list)):
        return None
    agents = [as_dict(item.get("agent")) for item in dicts_in(items)]
    tools = {
        text_of(tool.get("name")): {**tool, "parameters": tool["params_json_schema"]}
        for agent in agents
        for tool in dicts_in(agent.get("tools"))
        if "params_json_schema" in tool
    }
    instructions = agents[0].get("instructions") if agents else None
    chat = Chat.of_request({"tools": list(tools.values()), "instructions": instructions})
    if isinstance(asked, str):
        chat.messages = [LoggedMessage("user", asked, lines=[log.line_at(result.start)])]
    for item in dicts_in(asked) + items:
        if isinstance(item, PrintedObject):
            found = _read_message(item, log)
            chat.messages += _placeholder(item, log) if found is None else found
    return chat


class _ChatCollector:
    """Makes a chat of each list of messages, and of each message that stands alone."""

    def __init__(self, log: Log) -> None:
        self.chats: list[Chat] = []
        self._log = log
        # One request may hold many lists of messages, and its tools are read only once.
        self._request: Item = {}
        self._of_request = Chat()
        self._chunk_id = ""
        # Where the outermost value starts.
        self.start = 0

    def visit(self, value: Any, parent: Item) -> None:
        if isinstance(value, list):
            self._visit_list(value, parent)
        elif not isinstance(value, PrintedObject):
            pass
        elif chat := _agents_result(value, self._log):
            self.chats += [chat] if chat.messages else []
        elif (messages := self._read(value)) is not None:
            # A whole response repeats the request's tools and instructions.
            self._add(messages, value if "output" in value else {}, is_list=False)
        elif value.class_name == "StateSnapshot":
            before = len(self.chats)
            self.visit(value.get("values"), {})
            for chat in self.chats[before:]:
                chat.is_snapshot = True
        else:
            question = value.get("input") or value.get("contents")
            if "model" in value and isinstance(question, str):
                lines = [self._log.line_at(value.start)]
                self._add([LoggedMessage("user", question, lines=lines)], value)
            for inner in _inside(value):
                self.visit(inner, value)

    def _visit_list(self, values: list[Any], parent: Item) -> None:
        start = next((each.start for each in values if isinstance(each, PrintedObject)), self.start)
        values = [(isinstance(each, str) and object_in(each, start)) or each for each in values]
        read = [self._read(each) if isinstance(each, PrintedObject) else None for each in values]
        has_messages = any(read)
        messages: list[LoggedMessage] = []
        for value, own in zip(values, read, strict=True):
            if own is not None:
                messages += own
                continue
            before = len(self.chats)
            self.visit(value, {})
            if inside := self.chats[before:]:
                # Such as a request, in a list of requests and responses.
                del self.chats[before:]
                self._add(messages, parent, is_list=False)
                self.chats += inside
                messages = []
            elif has_messages and isinstance(value, PrintedObject):
                messages += _placeholder(value, self._log)
            elif messages and isinstance(value, str):
                messages.append(LoggedMessage(value or "null", lines=messages[-1].lines[-1:]))
        self._add(messages, parent)

    def _read(self, value: PrintedObject) -> list[LoggedMessage] | None:
        messages = _read_message(value, self._log)
        if messages is not None:
            # Each token would pass for a reply. A chunk that stands alone is the sum of them.
            before, self._chunk_id = self._chunk_id, langchain.chunk_id(value)
            if before and before == self._chunk_id:
                raise InputError(
                    f"line {self._log.line_at(value.start) + 1}: these are the chunks of a "
                    'streamed reply; print the final state, or stream with stream_mode="values"'
                )
        return messages

    def _add(self, messages: list[LoggedMessage], request: Item, is_list: bool = True) -> None:
        if not messages:
            return
        if request is not self._request:
            self._request, self._of_request = request, Chat.of_request(request)
        chat = replace(self._of_request, messages=messages, is_list=is_list, lines=[])
        self.chats.append(chat)


def _read_message(value: PrintedObject, log: Log) -> list[LoggedMessage] | None:
    """None if it is no message. Empty for one that the end of the log cuts off."""
    messages = read_item(value)
    if messages is None:
        return None
    # A message that is never closed, and has later ones inside it, is broken and not cut off.
    if value.end or _contains(value, _has_value_without_key):
        _check_syntax(value, log)
    if value.end and (word := _unknown_call_shape(value, messages)):
        raise InputError(
            f"line {log.line_at(value.start) + 1}: this message has a call as “{word[:40]}”, "
            "a shape that is not known here; convert the log to OpenAI's chat messages"
        )
    lines = log.lines_between(value.start, value.end)
    holder = {**as_dict(value.get("metadata")), **value}
    usage = next(filter(None, map(holder.get, _USAGE_KEYS)), None)
    return logged(messages, lines, usage) if lines else []


def _placeholder(value: PrintedObject, log: Log) -> list[LoggedMessage]:
    """For an object among the messages that is not one. Its type is its role, which gets a note."""
    if not value.end:
        return []
    _check_syntax(value, log)
    role = text_of(value.get("type")) or text_of(value)
    return [LoggedMessage(role, lines=[log.line_at(value.start)])]


def _check_syntax(value: PrintedObject, log: Log) -> None:
    if _contains(value, lambda inner: inner.broken):
        raise InputError(
            f"line {log.line_at(value.start) + 1}: expected a chat message in JSON, but this one "
            "is not valid; look for a missing comma or quote, or for long lines that were "
            "wrapped, as rich.print wraps them"
        )


def _unknown_call_shape(item: Item, messages: list[Message]) -> str | None:
    """The key or type of a call that was not read. Its reply would pass for an answer."""
    if any(message.calls or message.role != "assistant" for message in messages):
        return None
    words = [
        word
        for part in (item, *dicts_in(item.get("content")), *dicts_in(item.get("parts")))
        for word in (part.get("type"), *filter(part.get, part))
    ]
    return next((w for w in words if isinstance(w, str) and _CALL_WORDS.fullmatch(w)), None)


def _contains(value: Any, test: Callable[[PrintedObject], bool]) -> bool:
    if isinstance(value, PrintedObject):
        return test(value) or _contains(list(value.values()), test)
    return isinstance(value, list) and any(_contains(inner, test) for inner in value)


def _has_value_without_key(value: PrintedObject) -> bool:
    return value.broken and any(key.startswith("#") for key in value)
