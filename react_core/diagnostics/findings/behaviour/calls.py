"""What a call is for, as far as its tool's name tells, and the values that it carries."""

from __future__ import annotations

import re
from collections.abc import Mapping

from react_core.diagnostics.findings.behaviour.quoting import input_of
from react_core.diagnostics.findings.behaviour.wording import plain
from react_core.run import Call

_ONLY_READS = re.compile(
    r"search|(?<![a-z])(?:look|find|get|fetch|read|list|query|check(?!_?out)|calc|weather|wiki"
    r"|show|view|sql|browse|grep)"
)
_WRITES = re.compile(r"\b(?:insert into|update \w+ set|delete from|(?:alter|drop|create) table)\b")
_MOST_VALUES = 100


def only_reads(call: Call) -> bool:
    return bool(_ONLY_READS.search(plain(call.tool)) and not _WRITES.search(plain(input_of(call))))


def is_a_thought(call: Call) -> bool:
    """The ReAct paper's WebShop agent writes `think[…]`, and many agents have such a tool."""
    return call.tool.lower() in ("think", "thought", "think_tool", "reason")


def values(call: Call) -> list[str]:
    """The first of its texts and numbers, however deep in lists and objects they are."""
    found: list[str] = []
    unread: list[object] = [call.input]
    while unread and len(found) < _MOST_VALUES:
        value = unread.pop()
        if isinstance(value, Mapping | list):
            unread += reversed([*(value.values() if isinstance(value, Mapping) else value)])
        elif value is not None and not isinstance(value, bool):
            found.append(str(value))
    return found
