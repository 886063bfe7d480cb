"""Read what LangChain's and LangGraph's messages print with `pretty_print()`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from react_core.logs import labels
from react_core.logs.chats.chat import Chat, Entry, without_repeats
from react_core.logs.chats.frameworks import langchain
from react_core.logs.chats.runs import runs_of
from react_core.logs.logged import Crash, LoggedRun, literal
from react_core.logs.margins import COLOUR
from react_core.logs.providers.message import Message, objects

LABEL = "LangGraph pretty_print() output"
NAME = "what pretty_print() prints"
EXPECTED = "headings such as “=== Human Message ===” and “=== Ai Message ===”"

_HEADING = re.compile(r"^ *+={3,}+ (\w{1,20}) ?Message(?:Chunk)? ={3,}+ *+$", re.MULTILINE | re.I)
_NAME = re.compile(r"Name: (.*)\n?")
_CALLS = re.compile(r"^(?:Invalid )?Tool Calls:\n(?=  .*\n Call ID: )", re.MULTILINE)
_CALL = re.compile(r"^  (.*) \([^()\n]*+\)\n Call ID: (.*)\n", re.MULTILINE)
_ARGUMENTS = re.compile(r"^  Args:$\n?", re.MULTILINE)
_ARGUMENT = re.compile(r"^    ([\w.-]++):(?: |$)", re.MULTILINE)
_CRASH = re.compile(labels.CRASH_START, re.MULTILINE)
_NOT_RUN = re.compile(r"Tool call \S++ with id (\S++) could not be executed")
_NOTE = "pretty_print() shows no error flags, finish reasons or types: 2 and “2” print alike."


def recognises(text: str) -> bool:
    return "Message" in text and bool(_HEADING.search(COLOUR.sub("", text)))


def read(lines: list[str]) -> list[LoggedRun]:
    before, *blocks = _HEADING.split(COLOUR.sub("", "\n".join(lines)))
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
        for message in _messages(kind, body.removeprefix("\n")):
            # A program that prints the whole state at each step starts again from the top.
            if not chats or chats[-1].crash or message == chats[-1].entries[0].message:
                chats.append(Chat(notes=[_NOTE]))
            chats[-1].entries.append(Entry(message, claimed or [first]))
        chats[-1].crash = crash
    return [run for chat in without_repeats(chats) for run in runs_of(chat)]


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
    blocks = literal(content) if content.startswith("[{'") else None
    fields = {
        "type": kind,
        "content": blocks
        if kind != "tool" and any("type" in b for b in objects(blocks))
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
    value = literal(printed)
    return (
        value
        if not isinstance(value, str) and value is not None and str(value) == printed
        else printed
    )
