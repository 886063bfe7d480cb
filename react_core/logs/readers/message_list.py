"""Messages, requests and responses in the shapes of `providers/`, as JSON or as Python's `repr`.

They may stand among other lines, and inside any object, such as a LangGraph state.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from react_core.errors import InputError
from react_core.logs.chat import Chat, runs_in
from react_core.logs.literals import PrintedObject, StringifiedObject
from react_core.logs.log import Log
from react_core.logs.logged import LoggedMessage, LoggedRun
from react_core.logs.providers import langchain, read_item
from react_core.logs.providers.common import Item, dicts_in, text_of
from react_core.messages import Message

_KEYS = ("role", "part_kind", "call_id", "tool_calls", "candidates")
# Each starts with fixed text, which is found many times faster than one pattern for them all.
_SIGNS_OF_MESSAGES = [
    re.compile(sign)
    for sign in (
        *(rf"""{key}(?<!\w{key})(?:\\?["']\s*+:|=)""" for key in _KEYS),
        *(f"{quote}{role}{quote}" for role in ("human", "ai") for quote in "\"'"),
        *("HumanMessage", "AIMessage", r"ModelRequest\(", "additional_kwargs="),
        *(r"RunResult(?::\n|\()", "RunErrorDetails:\n"),
    )
]
_CALL_WORDS = re.compile(r"(?:tool|function)[-_]?(?:call|use|invocation)s?|tool-.*", re.IGNORECASE)
_SUMMARY = re.compile(r"^Run(?:Result|ErrorDetails):$|\bAgentRunResult\(", re.MULTILINE)
# A line that has only the brackets and keys around the messages.
_WRAPPER_LINE = re.compile(
    r"""[][{}\s,]*+(?:["'](?:messages|contents|input|tools)["']\s*+:[][{}\s,]*+"""
    r"""|["'](?:model|system|instructions|gt_answer)["']\s*+:.*)?"""
)


def recognises(log: Log) -> bool:
    return any(sign.search(log.text) for sign in _SIGNS_OF_MESSAGES)


def read(log: Log) -> list[LoggedRun]:
    collector = _ChatCollector(log)
    for value in log.literals.values:
        collector.visit(value, {})
    if chats := collector.chats:
        lines = enumerate(log.plain.split("\n"))
        chats[0].lines += [number for number, line in lines if _WRAPPER_LINE.fullmatch(line)]
    elif _SUMMARY.search(log.plain):
        raise InputError(
            "this summary of a run has none of its messages; print result.to_input_list() in the "
            "Agents SDK, or result.all_messages() in pydantic-ai"
        )
    return runs_in(chats, log)


def messages_in(items: list[Any], log: Log) -> list[LoggedMessage]:
    """For a reader that knows where its log lists the messages. `items` come from `log.find`."""
    messages: list[LoggedMessage] = []
    for item in items:
        if isinstance(item, PrintedObject):
            found = _read_message(item, log)
            messages += _placeholder(item, log) if found is None else found
    return messages


class _ChatCollector:
    """Makes a chat of each list of messages, and of each message that stands alone."""

    def __init__(self, log: Log) -> None:
        self.chats: list[Chat] = []
        self._log = log
        # One request may hold many lists of messages, and its tools are read only once.
        self._request: Item = {}
        self._of_request = Chat()
        self._chunk_id = ""

    def visit(self, value: Any, parent: Item) -> None:
        if isinstance(value, list):
            self._visit_list(value, parent)
        elif not isinstance(value, PrintedObject):
            pass
        elif (messages := self._read(value)) is not None:
            # A whole response repeats the request's tools and instructions.
            self._add(messages, value if "output" in value else {}, is_list=False)
        elif value.class_name == "StateSnapshot":
            before = len(self.chats)
            self.visit(value.get("values"), {})
            for chat in self.chats[before:]:
                chat.is_snapshot = True
                chat.lines += self._log.lines_between(value.start, value.end)
        else:
            question = value.get("input") or value.get("contents")
            if "model" in value and isinstance(question, str):
                lines = [self._log.line_at(value.start)]
                self._add([LoggedMessage("user", question, lines=lines)], value)
            for inner in value.values():
                self.visit(inner, value)

    def _visit_list(self, values: list[Any], parent: Item) -> None:
        values = [each.value if isinstance(each, StringifiedObject) else each for each in values]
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
        lines: list[int] = []
        if request is not self._request:
            self._request, self._of_request = request, Chat.of_request(request)
            for tool in dicts_in(request.get("tools") or request.get("functions")):
                if self._of_request.tools and isinstance(tool, PrintedObject):
                    lines += self._log.lines_between(tool.start, tool.end)
        chat = replace(self._of_request, messages=messages, is_list=is_list, lines=lines)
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
    return [LoggedMessage.at(lines[:1] if n else lines, m) for n, m in enumerate(messages) if lines]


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
