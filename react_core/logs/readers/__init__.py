"""The kinds of log that can be imported. To add one, write a module and add it to READERS.

A module has `recognises(log)` and `read(log)`. For a log in JSON, `log.find` gives its objects,
and `chat.runs_in` turns their messages into runs: see `openai_agents.py`.
"""

from __future__ import annotations

import re
from typing import NamedTuple, Protocol

from react_core.errors import InputError
from react_core.logs import labels
from react_core.logs.literals import TOO_DEEP
from react_core.logs.log import Log
from react_core.logs.logged import LoggedRun
from react_core.logs.readers import (
    agent_executor,
    message_list,
    openai_agents,
    opentelemetry,
    pretty_print,
    text_export,
    transcript,
)

_STARTS_WITH_VALUE = re.compile(
    r"""\s*+(?:```\w*+\s*+)?(?:\w++ ?= ?)?(?:b?')?(?:\[\s*+)*+(?:\{|[A-Z]\w++\(\s*+\w++=)"""
)
_TRANSCRIPT_LABEL = re.compile(
    rf"^(?:{labels.OBSERVATION.pattern}|Question:|Claim:|Thought|Action|Final Answer:|Invoking: )"
    r"|> Entering new ",
    re.MULTILINE,
)


class LogReader(Protocol):
    def recognises(self, log: Log) -> bool: ...

    def read(self, log: Log) -> list[LoggedRun]:
        """Raises InputError for a log of its kind that cannot be read rightly."""


class LogKind(NamedTuple):
    # For a menu; for "Imported from …"; and for "found no run; expected …".
    label: str
    name: str
    expected: str
    readers: tuple[LogReader, ...]


# By their names in `--format`. They are tried in this order, so the most specific comes first.
READERS = {
    "export": LogKind(
        "ReAct Playground text export",
        "a text export",
        "lines that start with You, Model and Tool, as `export` writes them",
        (text_export,),
    ),
    "pretty-print": LogKind(
        "LangGraph pretty_print() output",
        "what pretty_print() prints",
        "headings such as “=== Human Message ===” and “=== Ai Message ===”",
        (pretty_print,),
    ),
    "messages": LogKind(
        "Chat messages or spans, as JSON or as Python prints them",
        "chat messages",
        'a JSON list of messages, each with a "role", and at least one from the assistant',
        (opentelemetry, openai_agents, message_list),
    ),
    "langchain": LogKind(
        "LangChain verbose=True output",
        "LangChain's console output",
        "“> Entering new AgentExecutor chain...” and the steps after it",
        (agent_executor,),
    ),
    "transcript": LogKind(
        "Plain transcript",
        "a transcript",
        "lines that start with labels such as Thought:, Action:, Observation: and Final Answer:",
        (transcript,),
    ),
}


def read_runs(log: Log, kind: str) -> tuple[str, list[LoggedRun]]:
    """The kind and the runs, from the first reader that recognises the log and finds a step in it.

    If `kind` is one of READERS, its last reader reads the log even without recognising it.
    """
    found: tuple[str, list[LoggedRun]] = kind, []
    for name in [kind] if kind in READERS else _kinds_to_try(log):
        readers = READERS[name].readers
        for reader in readers:
            if (name == kind and reader is readers[-1]) or reader.recognises(log):
                try:
                    found = name, reader.read(log)
                except RecursionError:
                    raise InputError(TOO_DEEP) from None
                if any(run.steps or (run.crash and run.question) for run in found[1]):
                    return found
    return found


def _kinds_to_try(log: Log) -> list[str]:
    """An observation may quote messages, so labelled lines are tried as a transcript first."""
    is_labelled = not _STARTS_WITH_VALUE.match(log.text) and _TRANSCRIPT_LABEL.search(log.text)
    return sorted(READERS, key=lambda name: bool(is_labelled) and name == "messages")
