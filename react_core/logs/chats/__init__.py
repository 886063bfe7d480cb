"""Read chat messages in any provider's or framework's shape, as JSON or as Python prints them."""

from __future__ import annotations

import re

from react_core.errors import InputError
from react_core.logs import labels
from react_core.logs.chats.runs import runs_of
from react_core.logs.chats.search import find_chats
from react_core.logs.logged import LoggedRun
from react_core.logs.margins import COLOUR

LABEL = "Chat messages or spans, as JSON or as Python prints them"
NAME = "chat messages"
EXPECTED = 'a JSON list of messages, each with a "role", and at least one from the assistant'

_START = re.compile(
    r"""\s*+(?:```\w*+\s*+)?(?:\w++ ?= ?)?(?:b?')?(?:\[\s*+)*+(?:\{|[A-Z]\w++\(\s*+\w++=)"""
)
_LABELLED = re.compile(
    rf"^(?:{labels.OBSERVATION.pattern}|Question:|Claim:|Thought|Action|Final Answer:|Invoking: )"
    r"|> Entering new ",
    re.MULTILINE,
)
_KEYS = ("role", "part_kind", "call_id", "tool_calls", "candidates")
# Each starts with fixed text, which is found many times faster than any one of several.
_SIGNS = [
    re.compile(sign)
    for sign in (
        *(rf"""{key}(?<!\w{key})(?:\\?["']\s*+:|=)""" for key in _KEYS),
        *(f"{quote}{role}{quote}" for role in ("human", "ai") for quote in "\"'"),
        *(r"gen_ai\.", "HumanMessage", "AIMessage", r"ModelRequest\(", "additional_kwargs="),
        *(r"RunResult(?::\n|\()", "RunErrorDetails:\n"),
    )
]


def may_hold(text: str) -> bool:
    return any(sign.search(text) for sign in _SIGNS)


def recognises(text: str) -> bool:
    return may_hold(text) and bool(_START.match(text) or not _LABELLED.search(text))


def read(lines: list[str]) -> list[LoggedRun]:
    try:
        return [
            run for chat in find_chats(COLOUR.sub("", "\n".join(lines))) for run in runs_of(chat)
        ]
    except RecursionError:
        raise InputError("expected chat messages, but the JSON is nested too deeply") from None
