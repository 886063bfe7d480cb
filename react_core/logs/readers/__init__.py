"""The kinds of log that can be imported. To add one, write a module and add it to READERS.

A module has `recognises(log)` and `read(log)`. For a log in JSON, `log.find` gives its objects,
and `chat.runs_in` turns their messages into runs: see `openai_agents.py`.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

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
