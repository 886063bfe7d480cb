"""What LangChain's and LangGraph's messages print with `pretty_print()`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from react_core.json_text import parse_literal
from react_core.logs import labels, make
from react_core.logs.log import Log
from react_core.logs.logged import Crash, LoggedMessage, LoggedRun, Messages
from react_core.logs.merging import Chat, merge_repeats
from react_core.logs.providers.common import Json, dicts_in
from react_core.logs.providers.frameworks import read_langchain
from react_core.logs.splitting import runs_of
from react_core.messages import Call

_HEADING = re.compile(r"^ *+={3,}+ (\w{1,20}) ?Message(?:Chunk)? ={3,}+ *+$", re.MULTILINE | re.I)
_NAME = re.compile(r"Name: (.*)\n?")
_CALLS = re.compile(r"^(?:Invalid )?Tool Calls:\n(?=  .*\n Call ID: )", re.MULTILINE)
_CALL = re.compile(r"^  (.*) \([^()\n]*+\)\n Call ID: (.*)\n", re.MULTILINE)
_ARGUMENTS = re.compile(r"^  Args:$\n?", re.MULTILINE)
_ARGUMENT = re.compile(r"^    ([\w.-]++):(?= |$)", re.MULTILINE)
_CRASH = re.compile(labels.CRASH_START, re.MULTILINE)
_NOT_RUN = re.compile(r"Tool call \S++ with id (\S++) could not be executed")
_NOTE = "pretty_print() shows no error flags, finish reasons or types: 2 and “2” print alike."


def read(log: Log) -> list[LoggedRun]:
    may_fit = "Message" in log.text and re.search(r"\n *+===", f"\n{log.plain}")
    before, *blocks = _HEADING.split(log.plain) if may_fit else [""]
    kinds, bodies, line = [kind.lower() for kind in blocks[::2]], blocks[1::2], before.count("\n")
    log.claimed.update(range(line, len(log.lines)) if blocks else ())
    own_lines = _programs_lines(before, bodies)
    chats: list[Chat] = []
    for kind, whole, following in zip(kinds, bodies, [*kinds[1:], "human"], strict=False):
        body, crash = own_lines.sub("", whole) if own_lines else whole, None
        # Elsewhere, an exception is what a tool or the model said.
        if following in ("human", "system"):
            body, crash = _without_crash(body)
        for message in make.logged(_messages(kind, body.removeprefix("\n")), lines=[line]):
            # A program that prints the whole state at each step starts again from the top.
            if not chats or chats[-1].crash or message == chats[-1].messages[0]:
                chats.append(Chat(line=line, notes=[_NOTE]))
            chats[-1].messages.append(message)
        chats[-1].crash, line = crash, line + whole.count("\n")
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


def _with_known_pairing(messages: Messages, are_updates: bool) -> Iterator[LoggedMessage]:
    """A result is printed with no id. Updates come as the calls finish, not in the calls' order."""
    calls: tuple[Call, ...] = ()
    for is_result, group in groupby(messages, lambda message: message.role == "tool"):
        given = list(group)
        if not is_result:
            calls = given[-1].calls
        elif len(calls) < 2 or any(message.call_id for message in given):
            pass
        elif len(given) == 1 and given[0].tool == calls[-1].tool and not are_updates:
            # The usual loop over a stream of states prints only the last message of each.
            unprinted = [make.unknown_result(call.id, []) for call in calls[:-1]]
            given = [*unprinted, replace(given[0], call_id=calls[-1].id)]
        elif are_updates:
            for tool, count in Counter(call.tool for call in calls).items():
                if count > 1 and (texts := [m.text for m in given if m.tool == tool]):
                    unknown = replace(make.unknown_result("", texts), tool=tool)
                    given = [m for m in given if m.tool != tool] + [unknown] * count
        yield from given


def _without_crash(body: str) -> tuple[str, Crash | None]:
    content = re.match(r"\s*+(?:Name: .*\s*+)?(?!(?:Invalid )?Tool Calls:).?", body)
    found = _CRASH.search(body, content.end() if content else 0)
    # After a message's own words, only a traceback is surely not more of them.
    if found and (labels.TRACEBACK in found[0] or _CALLS.search(body, 0, found.start())):
        return body[: found.start()], labels.crash_in(body[found.start() :])
    return body, None


def _messages(kind: str, body: str) -> Messages:
    name = _NAME.match(body)
    body = body[name.end() :] if name else body
    content, *lists = _CALLS.split(body) if kind == "ai" else [body]
    content = content[: labels.line_end(content, len(content.rstrip()))].removeprefix("\n")
    blocks = parse_literal(content) if content.startswith("[{'") and kind != "tool" else None
    given = blocks if any("type" in block for block in dicts_in(blocks)) else content
    calls = [call for listed in lists for call in _calls(listed)]
    fields = {"type": kind, "content": given, "name": name and name[1], "tool_calls": calls}
    messages = read_langchain(fields) or [LoggedMessage(kind)]
    # A result has no id here, but that of an invalid call comes first and names one.
    if kind == "tool" and (not_run := _NOT_RUN.match(content)):
        return [replace(messages[0], call_id=not_run[1], failed=True)]
    return messages


def _calls(text: str) -> list[Json]:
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
    value = parse_literal(printed)
    return value if not isinstance(value, str) and str(value) == printed else printed
