"""The kinds of log that can be imported. To add one, write a reader and add it to READERS.

A reader gives the runs in a log, or None if the log is not of its kind. It raises InputError for
one of its kind that it cannot read rightly. `trajectories.read_atif` is a short example.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from react_core.errors import InputError
from react_core.logs import labels
from react_core.logs.literals import TOO_DEEP
from react_core.logs.log import Log
from react_core.logs.logged import LoggedRun
from react_core.logs.readers import (
    agent_executor,
    message_list,
    pretty_print,
    sessions,
    smolagents,
    spans,
    swe_agent,
    text_export,
    trajectories,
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


class LogKind(NamedTuple):
    label: str
    # What such a log looks like, or where to get one.
    expected: str
    read: Callable[[Log], list[LoggedRun] | None]
    # For a kind in plain text, whose reader takes whatever it is given. The others are JSON.
    recognises: Callable[[Log], bool] | None = None


def _spans_or_messages(log: Log) -> list[LoggedRun] | None:
    return spans.read(log) or message_list.read(log)


# By their names in `--format`. They are tried in this order, so the most specific comes first.
READERS = {
    "export": LogKind(
        "ReAct Playground text export",
        "lines that start with You, Model and Tool, as `export` writes them",
        text_export.read,
        text_export.recognises,
    ),
    "pretty-print": LogKind(
        "LangGraph pretty_print() output",
        "headings such as “=== Human Message ===” and “=== Ai Message ===”",
        pretty_print.read,
        pretty_print.recognises,
    ),
    "claude-code": LogKind(
        "Claude Code", "a session from ~/.claude/projects", sessions.read_claude_code
    ),
    "codex": LogKind("Codex", "a rollout from ~/.codex/sessions", sessions.read_codex),
    "atif": LogKind("ATIF", "a trajectory.json", trajectories.read_atif),
    "inspect": LogKind("Inspect", "what `inspect log dump` prints", trajectories.read_inspect),
    "swe-agent": LogKind("SWE-agent", "a .traj file", swe_agent.read),
    "mini-swe-agent": LogKind("mini-swe-agent", "a .traj.json file", swe_agent.read_mini),
    "smolagents": LogKind("smolagents", "agent.memory.get_full_steps() as JSON", smolagents.read),
    "messages": LogKind(
        "Chat messages, spans or Langfuse observations",
        'a JSON list of messages, each with a "role", and at least one from the assistant',
        _spans_or_messages,
    ),
    "langchain": LogKind(
        "LangChain verbose=True output",
        "“> Entering new AgentExecutor chain...” and the steps after it",
        agent_executor.read,
        agent_executor.recognises,
    ),
    "transcript": LogKind(
        "Plain transcript",
        "lines that start with labels such as Thought:, Action:, Observation: and Final Answer:",
        transcript.read,
        lambda log: True,
    ),
}


def read_runs(log: Log, kind: str) -> tuple[str, list[LoggedRun]]:
    """The kind and the runs, from the first reader that recognises the log and finds a step."""
    found: tuple[str, list[LoggedRun]] = kind, []
    for name in [kind] if kind in READERS else _kinds_to_try(log):
        reader = READERS[name]
        if name != kind and reader.recognises and not reader.recognises(log):
            continue
        try:
            runs = reader.read(log)
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        found = (name, runs) if runs else found
        if any(run.steps or (run.crash and run.question) for run in found[1]):
            break
    return found


def _kinds_to_try(log: Log) -> list[str]:
    """An observation may quote JSON, so labelled lines are tried as a transcript first."""
    is_labelled = not _STARTS_WITH_VALUE.match(log.text) and _TRANSCRIPT_LABEL.search(log.text)
    return sorted(READERS, key=lambda name: bool(is_labelled) and not READERS[name].recognises)
