"""The kinds of log that can be imported. To add one, write a reader and give it an entry here.

A reader takes a `Log` and gives its runs, or none if the log is not of its kind. It raises
InputError for one of its kind that it cannot read rightly. `harnesses.read_atif` is an example.
"""

import re
from pkgutil import resolve_name
from typing import NamedTuple

from react_core.errors import InputError
from react_core.logs import labels
from react_core.logs.literals import TOO_DEEP
from react_core.logs.log import Log
from react_core.logs.logged import LoggedRun

_STARTS_WITH_VALUE = re.compile(
    r"""\s*+(?:```\w*+\s*+)?(?:\w++ ?= ?)?(?:b?')?(?:\[\s*+)*+(?:\{|[A-Z]\w++\(\s*+\w++=)"""
)
_TRANSCRIPT_LABEL = re.compile(
    rf"^(?:{labels.OBSERVATION.pattern}|Question:|Claim:|Thought|Action|Final Answer:|Invoking: )"
    r"|> Entering new ",
    re.MULTILINE,
)


class LogKind(NamedTuple):
    # As `module.function` in this package.
    reader: str
    label: str
    # What such a log looks like, or where to get one.
    expected: str
    # False for JSON and for Python's `repr`.
    is_text: bool = False


# By their names in `--format`. They are tried in this order, so the most specific comes first.
READERS = {
    "export": LogKind(
        "text_export.read",
        "ReAct Playground text export",
        "lines that start with You, Model and Tool, as `export` writes them",
        is_text=True,
    ),
    "pretty-print": LogKind(
        "pretty_print.read",
        "LangGraph pretty_print() output",
        "headings such as “=== Human Message ===” and “=== Ai Message ===”",
        is_text=True,
    ),
    "claude-code": LogKind(
        "sessions.read_claude", "Claude Code", "a session from ~/.claude/projects"
    ),
    "codex": LogKind("sessions.read_codex", "Codex", "a rollout from ~/.codex/sessions"),
    "atif": LogKind("harnesses.read_atif", "ATIF", "a trajectory.json"),
    "inspect": LogKind("harnesses.read_inspect", "Inspect", "what `inspect log dump` prints"),
    "swe-agent": LogKind("swe_agent.read", "SWE-agent", "a .traj file"),
    "mini-swe-agent": LogKind("swe_agent.read_mini", "mini-swe-agent", "a .traj.json file"),
    "smolagents": LogKind("smolagents.read", "smolagents", "agent.memory.get_full_steps() as JSON"),
    "messages": LogKind(
        "message_list.read",
        "Chat messages, spans or Langfuse observations",
        'a JSON list of messages, each with a "role", and at least one from the assistant',
    ),
    "langchain": LogKind(
        "agent_executor.read",
        "LangChain verbose=True output",
        "“> Entering new AgentExecutor chain...” and the steps after it",
        is_text=True,
    ),
    "transcript": LogKind(
        "transcript.read",
        "Plain transcript",
        "lines that start with labels such as Thought:, Action:, Observation: and Final Answer:",
        is_text=True,
    ),
}


def read_runs(log: Log) -> tuple[str, list[LoggedRun]]:
    """The kind and the runs, from the first reader that recognises the log and finds a step."""
    # An observation may quote JSON, so labelled lines are tried as a transcript first.
    is_labelled = not _STARTS_WITH_VALUE.match(log.text) and _TRANSCRIPT_LABEL.search(log.text)
    names = sorted(READERS, key=lambda name: bool(is_labelled) and not READERS[name].is_text)
    found: tuple[str, list[LoggedRun]] = log.kind, []
    for name in [log.kind] if log.kind in READERS else names:
        try:
            runs = resolve_name(f"{__name__}.{READERS[name].reader}")(log)
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        found = (name, runs) if runs else found
        if any(run.steps or (run.crash and run.question) for run in runs):
            break
        log.claimed.clear()
    return found
