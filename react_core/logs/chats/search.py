"""Find the chats among the values that a program printed, however they are wrapped."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from react_core.errors import InputError
from react_core.logs import labels
from react_core.logs.chats.chat import Chat, Entry, without_repeats
from react_core.logs.chats.frameworks import (
    langchain,
    openai_agents,
    opentelemetry,
    pydantic_ai,
)
from react_core.logs.chats.values import Object, Stringified, find_values, unquoted
from react_core.logs.providers.message import Item, Message, mapping, objects, text_of
from react_core.logs.providers.reading import instructions_of, read_item, tools_of

# Each is given an object, and the name of its class if it was printed with one.
_FRAMEWORKS = (langchain.read, pydantic_ai.read, openai_agents.read, opentelemetry.read)
_CALL_WORDS = re.compile(r"(?:tool|function)[-_]?(?:call|use|invocation)s?|tool-.*", re.IGNORECASE)
_SUMMARY = re.compile(r"^Run(?:Result|ErrorDetails):$|\bAgentRunResult\(", re.MULTILINE)
_FRAME = re.compile(
    r"""[][{}\s,]*+(?:["'](?:messages|contents|input|tools)["']\s*+:[][{}\s,]*+"""
    r"""|["'](?:model|system|instructions|gt_answer)["']\s*+:.*)?"""
)


def find_chats(text: str) -> list[Chat]:
    text = unquoted(text)
    printed, finder = find_values(text), _Finder(text)
    for value in printed.values:
        finder.search(value, {})
    chats = finder.chats + opentelemetry.chats(finder.spans)
    if not chats and _SUMMARY.search(text):
        raise InputError(
            "this summary of a run has none of its messages; print result.to_input_list() in the "
            "Agents SDK, or result.all_messages() in pydantic-ai"
        )
    firsts = list(map(_first_line, chats))
    # A program prints a traceback after the messages or, in its `except`, ahead of them.
    ahead = bool(chats and printed.crashes) and finder.line(printed.crashes[0][0]) < firsts[0]
    if ahead:
        chats = without_repeats(chats)
        firsts = list(map(_first_line, chats))
    for start, end, crash in printed.crashes if chats else ():
        place = bisect_right(firsts, finder.line(start)) - (not ahead)
        chat = chats[min(place, len(chats) - 1)]
        chat.crash = crash
        chat.lines += finder.lines(start, end)
    chats = without_repeats(chats)
    if chats:
        chats[0].lines += [n for n, line in enumerate(text.split("\n")) if _FRAME.fullmatch(line)]
    return chats


def _read_message(item: Item, class_name: str = "") -> list[Message] | None:
    found = (read(item, class_name) for read in _FRAMEWORKS)
    return next((each for each in found if each is not None), None) or read_item(item)


def no_message(item: object) -> Message:
    """Stands for something among the messages that is not one, so that it gets a note."""
    return Message(text_of(mapping(item).get("type")) or text_of(item) or "null")


def described_by(request: Item) -> Chat:
    """A chat with what stands beside its messages."""
    chat = Chat(tools=tools_of(request), instructions=instructions_of(request))
    chat.model = model if isinstance(model := request.get("model"), str) else ""
    chat.right_answer = text_of(request.get("gt_answer")) or None
    error = request.get("traceback") or request.get("exception") or request.get("error")
    chat.crash = labels.crash_in(error) if isinstance(error, str) else None
    return chat


class _Finder:
    def __init__(self, text: str) -> None:
        self.chats: list[Chat] = []
        self.spans: list[tuple[Item, list[int]]] = []
        self._holder: Item = {}
        self._described = Chat()
        self._line_ends = [found.start() for found in re.finditer("\n", text)]
        self._chunk_id = ""

    def line(self, at: int) -> int:
        return bisect_left(self._line_ends, at)

    def lines(self, start: int, end: int | None) -> list[int]:
        return list(range(self.line(start), self.line(end - 1) + 1)) if end else []

    def search(self, value: Any, holder: Item) -> None:
        if isinstance(value, list):
            self._search_list(value, holder)
        elif not isinstance(value, Object):
            pass
        elif opentelemetry.is_span(value):
            self.spans += [(value, self.lines(value.start, value.end))] if value.end else []
        elif (entries := self._entries(value)) is not None:
            # A whole response repeats the request's tools and instructions.
            self._add(entries, value if "output" in value else {}, listed=False)
        elif request := openai_agents.request_in(value):
            self._add_question(request["question"], value.start, request)
            self._search_list(request["input"], request)
            if self.chats:
                self.chats[-1].lines += self.lines(value.start, value.end)
        elif value.name == "StateSnapshot":
            before = len(self.chats)
            self.search(value.get("values"), {})
            for chat in self.chats[before:]:
                chat.is_snapshot = True
                chat.lines += self.lines(value.start, value.end)
        else:
            if "model" in value:
                self._add_question(value.get("input") or value.get("contents"), value.start, value)
            for inner in value.values():
                self.search(inner, value)

    def _add_question(self, question: object, start: int, request: Item) -> None:
        if isinstance(question, str):
            self._add([Entry(Message("user", question), [self.line(start)])], request)

    def _search_list(self, values: list[Any], holder: Item) -> None:
        values = [value.value if isinstance(value, Stringified) else value for value in values]
        read = [self._entries(value) if isinstance(value, Object) else None for value in values]
        has_messages = any(read)
        entries: list[Entry] = []
        for value, own in zip(values, read, strict=True):
            if own is not None:
                entries += own
                continue
            before = len(self.chats)
            self.search(value, {})
            if inside := self.chats[before:]:
                # Such as a request, in a list of requests and responses.
                del self.chats[before:]
                self._add(entries, holder, listed=False)
                self.chats += inside
                entries = []
            elif has_messages and isinstance(value, Object) and value.end:
                self._refuse_if_broken(value)
                entries.append(Entry(no_message(value), [self.line(value.start)]))
            elif entries and isinstance(value, str):
                entries.append(Entry(no_message(value), entries[-1].lines[-1:]))
        self._add(entries, holder)

    def _entries(self, value: Object) -> list[Entry] | None:
        """None if it is no message. One that the log's end cuts off has no entries."""
        messages = _read_message(value, value.name)
        if messages is None:
            return None
        self._refuse_if_a_token(value)
        # Only the log's end may cut a message off. One that swallows later ones is broken.
        if value.end or _holds(value, _is_misplaced):
            self._refuse_if_broken(value)
        if value.end and (word := _unread_call(value, messages)):
            raise InputError(
                f"line {self.line(value.start) + 1}: this message has a call as “{word[:40]}”, "
                "a shape that is not known here; convert the log to OpenAI's chat messages"
            )
        lines = self.lines(value.start, value.end)
        return [Entry(m, lines[:1] if n else lines) for n, m in enumerate(messages) if lines]

    def _refuse_if_a_token(self, value: Object) -> None:
        """Each would pass for a reply of its own. A chunk that stands alone is their sum."""
        before, self._chunk_id = self._chunk_id, langchain.chunk_id(value, value.name)
        if before and before == self._chunk_id:
            raise InputError(
                f"line {self.line(value.start) + 1}: these are the entries in which a reply was "
                'streamed; print the final state, or stream with stream_mode="values"'
            )

    def _refuse_if_broken(self, value: Object) -> None:
        if _holds(value, lambda inner: inner.broken):
            raise InputError(
                f"line {self.line(value.start) + 1}: expected a chat message in JSON, but this one "
                "is not valid; look for a missing comma or quote, or for long lines that were "
                "wrapped, as rich.print wraps them"
            )

    def _add(self, entries: list[Entry], holder: Item, listed: bool = True) -> None:
        if not entries:
            return
        lines: list[int] = []
        # One object may hold many lists of messages.
        if holder is not self._holder:
            self._holder, self._described = holder, described_by(holder)
            tools = objects(holder.get("tools") or holder.get("functions"))
            for tool in tools if self._described.tools else ():
                lines += self.lines(tool.start, tool.end) if isinstance(tool, Object) else []
        self.chats.append(replace(self._described, entries=entries, listed=listed, lines=lines))


def _unread_call(item: Item, messages: list[Message]) -> str | None:
    """Read as plain text, a reply that calls a tool would pass for an answer."""
    if any(message.calls or message.role != "assistant" for message in messages):
        return None
    words = [
        word
        for part in (item, *objects(item.get("content")), *objects(item.get("parts")))
        for word in (part.get("type"), *filter(part.get, part))
    ]
    return next((w for w in words if isinstance(w, str) and _CALL_WORDS.fullmatch(w)), None)


def _holds(value: Any, test: Callable[[Object], bool]) -> bool:
    if isinstance(value, Object):
        return test(value) or _holds(list(value.values()), test)
    return isinstance(value, list) and any(_holds(inner, test) for inner in value)


def _is_misplaced(value: Object) -> bool:
    return value.broken and any(key.startswith("#") for key in value)


def _first_line(chat: Chat) -> int:
    return chat.entries[0].lines[0]
