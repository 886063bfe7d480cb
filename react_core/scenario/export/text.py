"""A trace as plain text. The margin names each entry's author, so that it reads back exactly."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import starmap
from typing import Any

from react_core.diagnostics.wrappers import Sparse, is_forgiving
from react_core.formats.partial_json import dump
from react_core.policy import Policy
from react_core.run import Observation, Run
from react_core.strategies.roles import Prose
from react_core.trace import Part, Trace

MARGIN = 7
# The entries that follow the last run.
OUTCOME_NAMES = ("Result", "Answer", "Task")
RAISED = " was raised: "
# The rules that can end a run. The others only choose words, which the entries already have.
ENDING_RULES = (
    "on_malformed",
    "on_unknown_tool",
    "on_tool_error",
    "on_limit",
    "limit_answer",
    "last_call_text",
    "max_repeats",
    "answer_tools",
)


def as_text(trace: Trace) -> str:
    blocks = [*map(_entries, trace.parts), _outcome(trace)]
    return "\n".join(filter(None, ("".join(starmap(_entry, block)) for block in blocks)))


def _outcome(trace: Trace) -> Iterator[tuple[str, str]]:
    """What no single run's End says: how a strategy's runs came out together, and the verdict."""
    if len(trace.parts) > 1 or trace.reason != trace.parts[0].run.reason:
        yield "Result", _ending(trace)
        yield "Answer", "(none)" if trace.answer is None else trace.answer
    if verdict := trace.verdict:
        yield "Task", f"{verdict.label.removeprefix('Task ')}. {verdict.why}"


def _ending(ended: Run | Trace) -> str:
    return f"{ended.stop or 'waiting for a reply'}. {ended.reason}".rstrip(" .")


def _entry(name: str, text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return name.ljust(MARGIN) + ("\n" + " " * MARGIN).join(lines) + "\n"


def _entries(part: Part) -> Iterator[tuple[str, str]]:
    run = part.run
    if part.label:
        yield "Run", part.label
    *preface, question = run.opening
    yield from (("Before", entry.text) for entry in preface)
    yield "You", question.text
    for step in run.steps:
        yield from ((entry.author.capitalize(), entry.text) for entry in step.entries)
        fatal = [s for s in step.observations if not s.appended and s.status != "skipped"]
        yield from (("Unseen", _failure(seen)) for seen in fatal)
    yield "End", _ending(run)
    yield "Rules", dump(_rules(part))


def _failure(seen: Observation) -> str:
    if seen.result and seen.result.failure:
        return f"{seen.result.failure.type}{RAISED}{seen.result.text}"
    return seen.text


def _rules(part: Part) -> dict[str, Any]:
    format, policy, usual = part.agent.format, part.agent.policy, Policy()
    # A planner or a checker writes prose, in no format that a scenario could name.
    rules: dict[str, Any] = {} if isinstance(format, Prose) else {"format": format.name}
    if is_forgiving(format):
        rules["reader"] = "forgiving"
    if isinstance(format, Sparse):
        rules["thoughts"] = "sparse"
    rules["max_steps"] = policy.max_steps
    changed = [key for key in ENDING_RULES if getattr(policy, key) != getattr(usual, key)]
    return rules | {key: getattr(policy, key) for key in changed}
