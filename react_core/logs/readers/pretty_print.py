"""What LangChain's and LangGraph's messages print with `pretty_print()`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from react_core.logs import labels
from react_core.logs.chat import Chat, merge_repeats, runs_of
from react_core.logs.literals import parse_literal
from react_core.logs.log import Log
from react_core.logs.logged import Crash, LoggedMessage, LoggedRun, unknown_result
from react_core.logs.providers import langchain
from react_core.logs.providers.common import dicts_in
from react_core.messages import Call, Message

_HEADING = re.compile(r"^ *+={3,}+ (\w{1,20}) ?Message(?:Chunk)? ={3,}+ *+$", re.MULTILINE | re.I)
_NAME = re.compile(r"Name: (.*)\n?")
_CALLS = re.compile(r"^(?:Invalid )?Tool Calls:\n(?=  .*\n Call ID: )", re.MULTILINE)
_CALL = re.compile(r"^  (.*) \([^()\n]*+\)\n Call ID: (.*)\n", re.MULTILINE)
_ARGUMENTS = re.compile(r"^  Args:$\n?", re.MULTILINE)
_ARGUMENT = re.compile(r"^    ([\w.-]++):(?= |$)", re.MULTILINE)
_CRASH = re.compile(labels.CRASH_START, re.MULTILINE)
_NOT_RUN = re.compile(r"Tool call \S++ with id (\S++) could not be executed")
_NOTE = "pretty_print() shows no error flags, finish reasons or types: 2 and “2” print alike."


def recognises(log: Log) -> bool:
    return "Message" in log.text and bool(_HEADING.search(log.plain))


def read(log: Log) -> list[LoggedRun]:
    before, *blocks = _HEADING.split(log.plain)
    chats: list[Chat] = []
    own_lines = _programs_lines(before, blocks[1::2])
    line = before.count("\n")
    for place in range(0, len(blocks), 2):
        kind, body = blocks[place].lower(), blocks[place + 1]
        first, line = line, line + body.count("\n")
        is_last = place + 2 == len(blocks)
        claimed = list(range(first, line + is_last))
        crash = None
        body = own_lines.sub("", body) if own_lines else body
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
    chats = merge_repeats(chats)
    for chat in chats:
        are_updates = bool(own_lines) or chat.messages[0].role == "assistant"
        chat.messages = list(_with_known_pairing(chat.messages, are_updates))
    return runs_of(chats)


def _programs_lines(before: str, bodies: list[str]) -> re.Pattern[str] | None:
    """A line that the program prints ahead of its messages, such as a node's name."""
    stem = before.rstrip().rpartition("\n")[2].rsplit(" ", 1)[0]
    for start in filter(None, ["Update from ", stem]):
        pattern = re.compile(rf"^{re.escape(start)}.*+\s*+\Z", re.MULTILINE)
        if any(map(pattern.search, bodies)):
            return pattern
    return None


def _with_known_pairing(
    messages: list[LoggedMessage], are_updates: bool
) -> Iterator[LoggedMessage]:
    """A result is printed with no id. Updates come as the calls finish, not in the calls' order."""
    calls: tuple[Call, ...] = ()
    for is_result, group in groupby(messages, lambda message: message.role == "tool"):
        given = list(group)
        lines = [line for message in given for line in message.lines]
        if not is_result:
            calls = given[-1].calls
        elif len(calls) < 2 or any(message.call_id for message in given):
            pass
        elif len(given) == 1 and given[0].tool == calls[-1].tool and not are_updates:
            # The usual loop over a stream of states prints only the last message of each.
            unprinted = [unknown_result(call.id, [], lines) for call in calls[:-1]]
            given = [*unprinted, replace(given[0], call_id=calls[-1].id)]
        elif are_updates:
            for tool, count in Counter(call.tool for call in calls).items():
                if count > 1 and (texts := [m.text for m in given if m.tool == tool]):
                    unknown = replace(unknown_result("", texts, lines), tool=tool)
                    given = [m for m in given if m.tool != tool] + [unknown] * count
        yield from given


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
    values: dict[str, str] = {}
    name, in_block = "", False
    for key, value in zip(pairs[::2], pairs[1::2], strict=True):
        # An indented `key: value` after a line that ends in a colon is part of that block of text.
        if in_block or key in values:
            values[name] += f"    {key}:{value}"
        else:
            name, values[key], in_block = key, value.removeprefix(" "), False
        *first, last = value.rstrip().split("\n")
        in_block = last.endswith(":") or (last.startswith(" ") if first else in_block)
    return {key: _value(value.removesuffix("\n")) for key, value in values.items()}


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
