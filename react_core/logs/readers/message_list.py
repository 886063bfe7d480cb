"""Messages, requests and responses in the shapes of `providers/`, as JSON or as Python's `repr`.

They may stand among other lines, and in the wrappings that `_inside` knows.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from react_core.errors import InputError
from react_core.logs import labels, make
from react_core.logs.literals import PrintedObject, object_in
from react_core.logs.log import Log
from react_core.logs.logged import LoggedMessage, LoggedRun, Messages
from react_core.logs.merging import Chat
from react_core.logs.providers import frameworks, read_item
from react_core.logs.providers.common import Item, as_dict, dicts_in, text_of
from react_core.logs.readers import spans
from react_core.logs.splitting import runs_in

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


def read(log: Log) -> list[LoggedRun]:
    if runs := spans.read(log):
        return runs
    chats = _ChatCollector(log).chats
    if not chats and _SUMMARY.search(log.plain):
        raise InputError(
            "this summary of a run has none of its messages; print result.to_input_list() in the "
            "Agents SDK, or result.all_messages() in pydantic-ai"
        )
    return runs_in(chats, log)


def _inside(wrapper: Item) -> list[Any]:
    """What stands under a known key, in a graph's node, or in its only list of messages."""
    nested = {key: value for key, value in wrapper.items() if isinstance(value, dict | list)}
    if known := [value for key, value in nested.items() if key in _WRAPPERS]:
        return known
    if nodes := [value for value in nested.values() if not _WRAPPERS.isdisjoint(as_dict(value))]:
        return nodes
    lists = [value for value in nested.values() if any(map(read_item, dicts_in(value)[:1]))]
    return lists if len(lists) == 1 else []


class _ChatCollector:
    """Makes a chat of each list of messages, and of each message that stands alone."""

    def __init__(self, log: Log) -> None:
        self.chats: list[Chat] = []
        self._log, self._chunk_id = log, ""
        # One request may hold many lists of messages, and its tools are read only once.
        self._request: tuple[Item, Chat] = {}, Chat()
        for start, end, value in log.literals.values:
            before, self._start = len(self.chats), start
            self._visit(value, {})
            log.claim(start, end if len(self.chats) > before else None)

    def _visit(self, value: Any, parent: Item) -> None:
        if isinstance(value, list):
            self._visit_list(value, parent)
        if not isinstance(value, PrintedObject):
            return
        question, before = value.get("input") or value.get("contents"), len(self.chats)
        items = value.get("new_items", value.get("generated_items"))
        if (asked := value.get("input", value.get("original_input"))) and isinstance(items, list):
            self._agents_result(value, asked, items)
        elif (messages := self._read(value)) is not None:
            # A whole response repeats the request's tools and instructions.
            self._add(messages, value if "output" in value else {}, is_list=False)
        elif value.class_name == "StateSnapshot":
            self._visit(value.get("values"), {})
            for chat in self.chats[before:]:
                chat.is_snapshot = True
        else:
            if "model" in value and isinstance(question, str):
                self._add([self._at(value, "user", question)], value)
            for inner in _inside(value):
                self._visit(inner, value)

    def _agents_result(self, result: PrintedObject, asked: object, items: list[Any]) -> None:
        """The Agents SDK's result, `run_data` or saved state. Each has an item many times."""
        agents = [as_dict(item.get("agent")) for item in dicts_in(items)] or [{}]
        listed = (tool for agent in agents for tool in dicts_in(agent.get("tools")))
        tools = {
            text_of(tool.get("name")): {**tool, "parameters": tool["params_json_schema"]}
            for tool in listed
            if "params_json_schema" in tool
        }
        messages = [self._at(result, "user", asked)] if isinstance(asked, str) else []
        for item in dicts_in(asked) + items:
            if isinstance(item, PrintedObject):
                messages += self._stray(item) if (own := self._read(item)) is None else own
        self._add(messages, {"tools": [*tools.values()], "system": agents[0].get("instructions")})

    def _visit_list(self, values: list[Any], parent: Item) -> None:
        start = next(
            (each.start for each in values if isinstance(each, PrintedObject)), self._start
        )
        values = [(isinstance(each, str) and object_in(each, start)) or each for each in values]
        read = [self._read(each) if isinstance(each, PrintedObject) else None for each in values]
        has_messages = any(read)
        messages: Messages = []
        for value, own in zip(values, read, strict=True):
            if own is not None:
                messages += own
                continue
            before = len(self.chats)
            self._visit(value, {})
            if inside := self.chats[before:]:
                # Such as a request, in a list of requests and responses.
                del self.chats[before:]
                self._add(messages, parent, is_list=False)
                self.chats += inside
                messages = []
            elif has_messages and isinstance(value, PrintedObject):
                messages += self._stray(value)
            elif messages and isinstance(value, str):
                messages.append(LoggedMessage(value or "null"))
        self._add(messages, parent)

    def _read(self, value: PrintedObject) -> Messages | None:
        """None if it is no message. Empty for one that the end of the log cuts off."""
        if (messages := read_item(value)) is None:
            return None
        line = self._log.line_at(value.start)
        # A message that is never closed, and has later ones inside it, is broken and not cut off.
        if value.end or _contains(value, lambda v: v.broken and any(k[:1] == "#" for k in v)):
            _check_syntax(value, line)
        if value.end and (word := _unknown_call_shape(value, messages)):
            raise labels.unknown_form(line, f"this message has a call as “{word[:40]}”")
        # Each token would pass for a reply. A chunk that stands alone is the sum of them.
        before, self._chunk_id = self._chunk_id, frameworks.chunk_id(value)
        if before and before == self._chunk_id:
            raise InputError(
                f"line {line + 1}: these are the chunks of a streamed reply; print the final "
                'state, or stream with stream_mode="values"'
            )
        self._log.claim(value.start, value.end)
        holder = {**as_dict(value.get("metadata")), **value}
        usage = next(filter(None, map(holder.get, _USAGE_KEYS)), None)
        return make.logged(messages, usage, [line]) if value.end else []

    def _stray(self, value: PrintedObject) -> Messages:
        """An object among the messages that is not one. Its type is its role, which gets a note."""
        if not value.end:
            return []
        _check_syntax(value, self._log.line_at(value.start))
        return [self._at(value, text_of(value.get("type")) or text_of(value))]

    def _at(self, value: PrintedObject, role: str, text: str = "") -> LoggedMessage:
        return LoggedMessage(role, text, lines=[self._log.line_at(value.start)])

    def _add(self, messages: Messages, request: Item, is_list: bool = True) -> None:
        if not messages:
            return
        if request is not self._request[0]:
            self._request = request, Chat.of_request(request)
        line = messages[0].lines[0]
        self.chats.append(replace(self._request[1], messages=messages, line=line, is_list=is_list))


def _check_syntax(value: PrintedObject, line: int) -> None:
    if _contains(value, lambda inner: inner.broken):
        raise InputError(
            f"line {line + 1}: expected a chat message in JSON, but this one is not valid; look "
            "for a missing comma or quote, or for long lines that were wrapped, as rich.print does"
        )


def _unknown_call_shape(item: Item, messages: Messages) -> str | None:
    """The key or type of a call that was not read. Its reply would pass for an answer."""
    if any(message.calls or message.role != "assistant" for message in messages):
        return None
    parts = (item, *dicts_in(item.get("content")), *dicts_in(item.get("parts")))
    names = (name for part in parts for name in (part.get("type"), *filter(part.get, part)))
    return next(
        (name for name in names if isinstance(name, str) and _CALL_WORDS.fullmatch(name)), None
    )


def _contains(value: Any, test: Callable[[PrintedObject], bool]) -> bool:
    if isinstance(value, PrintedObject):
        return test(value) or _contains(list(value.values()), test)
    return isinstance(value, list) and any(_contains(inner, test) for inner in value)
