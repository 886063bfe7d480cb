"""What LangChain's and LangGraph's messages print with `pretty_print()`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from react_core.logs import labels
from react_core.logs.chat import Chat, merge_repeats
from react_core.logs.literals import parse_literal
from react_core.logs.log import Log
from react_core.logs.logged import Crash, LoggedMessage, LoggedRun
from react_core.logs.providers import langchain
from react_core.logs.providers.common import dicts_in
from react_core.messages import Message

_HEADING = re.compile(r"^ *+={3,}+ (\w{1,20}) ?Message(?:Chunk)? ={3,}+ *+$", re.MULTILINE | re.I)
_NAME = re.compile(r"Name: (.*)\n?")
_CALLS = re.compile(r"^(?:Invalid )?Tool Calls:\n(?=  .*\n Call ID: )", re.MULTILINE)
_CALL = re.compile(r"^  (.*) \([^()\n]*+\)\n Call ID: (.*)\n", re.MULTILINE)
_ARGUMENTS = re.compile(r"^  Args:$\n?", re.MULTILINE)
_ARGUMENT = re.compile(r"^    ([\w.-]++):(?: |$)", re.MULTILINE)
_CRASH = re.compile(labels.CRASH_START, re.MULTILINE)
_NOT_RUN = re.compile(r"Tool call \S++ with id (\S++) could not be executed")
_NOTE = "pretty_print() shows no error flags, finish reasons or types: 2 and “2” print alike."


def recognises(log: Log) -> bool:
    return "Message" in log.text and bool(_HEADING.search(log.plain))


def read(log: Log) -> list[LoggedRun]:
    before, *blocks = _HEADING.split(log.plain)
    chats: list[Chat] = []
    line = before.count("\n")
    for place in range(0, len(blocks), 2):
        kind, body = blocks[place].lower(), blocks[place + 1]
        first, line = line, line + body.count("\n")
        is_last = place + 2 == len(blocks)
        claimed = list(range(first, line + is_last))
        crash = None
        # Elsewhere, an exception is what a tool or the model said.
        if is_last or blocks[place + 2].lower() in ("human", "system"):
            body, crash = _without_crash(body)
        for each in _messages(kind, body.removeprefix("\n")):
            message = LoggedMessage.at(claimed or [first], each)
            # A program that prints the whole state at each step starts again from the top.
            if not chats or chats[-1].crash or message == chats[-1].messages[0]:
                chats.append(Chat(notes=[_NOTE]))
            chats[-1].messages.append(message)
        chats[-1].crash = crash
    return [run for chat in merge_repeats(chats) for run in chat.runs()]


def _without_crash(body: str) -> tuple[str, Crash | None]:
    content = re.match(r"\s*+(?:Name: .*\s*+)?(?!(?:Invalid )?Tool Calls:).?", body)
    for found in _CRASH.finditer(body, content.end() if content else 0):
        # After a message's own words, only a traceback is surely not more of them.
        if labels.TRACEBACK in found[0] or _CALLS.search(body, 0, found.start()):
            return body[: found.start()], labels.crash_in(body[found.start() :])
        break
    return body, None


def _messages(kind: str, body: str) -> list[Message]:
    name = _NAME.match(body)
    body = body[name.end() :] if name else body
    content, *lists = _CALLS.split(body) if kind == "ai" else [body]
    content = content.removeprefix("\n").rstrip("\n")
    blocks = parse_literal(content) if content.startswith("[{'") else None
    fields = {
        "type": kind,
        "content": blocks
        if kind != "tool" and any("type" in b for b in dicts_in(blocks))
        else content,
        "name": name and name[1],
        "tool_calls": [call for listed in lists for call in _calls(listed)],
    }
    messages = langchain.read(fields) or [Message(kind)]
    # A result has no id here, but that of an invalid call comes first and names one.
    if kind == "tool" and (not_run := _NOT_RUN.match(content)):
        return [replace(messages[0], call_id=not_run[1], failed=True)]
    return messages


def _calls(text: str) -> list[dict[str, Any]]:
    found = _CALL.split(text)[1:]
    return [
        {"name": name, "id": None if id == "None" else id, "args": _arguments(rest)}
        for name, id, rest in zip(found[::3], found[1::3], found[2::3], strict=True)
    ]


def _arguments(text: str) -> object:
    error, *rest = _ARGUMENTS.split(text, maxsplit=1)
    listed = "".join(rest).rstrip("\n")
    start, *pairs = _ARGUMENT.split(listed)
    if error.strip() or start.strip():
        return listed.removeprefix("    ")
    values = [value.removesuffix("\n") for value in pairs[1::2]]
    return dict(zip(pairs[::2], map(_value, values), strict=True))


def _value(printed: str) -> object:
    """Python printed it, so `true` is a string and `True` is not."""
    if printed == "None":
        return None
    value = parse_literal(printed)
    return (
        value
        if not isinstance(value, str) and value is not None and str(value) == printed
        else printed
    )
