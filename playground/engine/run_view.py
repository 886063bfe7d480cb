"""A whole run as the player shows it. Each entry is sent once; a prompt is a range of steps."""

import marshal
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from hashlib import blake2b
from typing import Any, TypedDict

from playground.engine import summary
from playground.engine.step_view import (
    LONG_RUN,
    EntryView,
    FindingView,
    StepView,
    entry_view,
    finding_view,
    message_view,
    step_view,
)
from playground.engine.summary import Tone
from react_core.context import prompts
from react_core.diagnostics.findings.finding import Finding
from react_core.messages import Message
from react_core.models.chat import tool_schemas
from react_core.run import Entry, Stop
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.schema import RecordedCall, Scenario
from react_core.stopping import OVERFLOW
from react_core.trace import CHARACTERS_PER_TOKEN, Part, Trace, prompt_sizes

_STEPS_A_DIGEST = 25


class PartView(TypedDict):
    """One run of a strategy's several, and what its every prompt starts with."""

    label: str
    instructions: str
    # Whether a person wrote them, and so would look for them.
    ownInstructions: bool
    chat: bool
    # In a chat format, the message that carries the instructions, if there are any.
    system: list[EntryView]
    tools: list[str]
    schemas: Sequence[object]
    # The tools whose schemas are guessed from a log's calls.
    guessed: list[str]
    # A later turn of a conversation is sent `repeats` entries of the turn before it, then
    # `remembered`, then its `opening`. The transcript has shown all but the last already.
    repeats: int
    remembered: list[EntryView]
    opening: list[EntryView]
    # The index of its first step.
    first: int


class OutcomeView(TypedDict):
    headline: str
    detail: str
    tone: Tone
    stop: Stop | None
    used: str


class VerdictView(TypedDict):
    status: str
    headline: str
    why: str
    tone: Tone


class RunView(TypedDict):
    parts: list[PartView]
    steps: list[StepView]
    # Those that belong to no one step.
    findings: list[FindingView]
    waiting: bool
    # The call that waits for a person's approval.
    pending: str | None
    contextLimit: int | None
    # The size of the prompt that ended the run by passing that limit.
    overflow: int | None
    charactersPerToken: int
    outcome: OutcomeView
    task: VerdictView | None
    # By the key of the setting.
    ruleWarnings: dict[str, str]
    # Whether each step has a line of the outline, and whether the run comes from a log.
    long: bool
    logged: bool
    # The fields of each Mark.
    marks: list[dict[str, Any]]


class MissingResult(TypedDict):
    """A call that got no result from the log. `index` is its entry in `recorded`, if it has one."""

    step: int
    entry: dict[str, Any]
    index: int | None


def run_view(evaluation: Evaluation) -> RunView:
    scenario, trace, findings = evaluation.scenario, evaluation.trace, evaluation.findings
    by_step: dict[int | None, list[Finding]] = defaultdict(list)
    # A strategy may have a format of its own, which no setting changes.
    can_switch = any(part.agent.format.name == scenario.format for part in trace.parts)
    for finding in findings:
        by_step[finding.step].append(finding if can_switch else replace(finding, format=None))

    is_logged = bool(scenario.recorded or scenario.marks or scenario.tokens or scenario.earlier)
    is_logged |= scenario.description.startswith("Imported from ")  # a run with no calls
    parts: list[PartView] = []
    steps: list[StepView] = []
    log, is_long = evaluation.agent.log, len(trace.steps) > LONG_RUN
    for index, part in enumerate(trace.parts):
        is_turn = index > 0 and scenario.strategy.name == "conversation"
        before = trace.parts[index - 1].run.entries if is_turn else []
        parts.append(_part_view(part, len(steps), scenario, before))
        numbered = enumerate(part.run.steps, len(steps) + 1)
        views = [step_view(step, by_step.get(number, ()), is_long) for number, step in numbered]
        if part is trace.parts[-1] and (trace.stop is None or not views):
            # A prompt that has no reply, so that there is always something to show.
            views.append({"pieces": [], "tone": "none"})
        sizes = prompt_sizes(part.agent, part.run)
        for view, size, sent in zip(views, sizes, prompts(part.agent, part.run), strict=False):
            if sent.summary:
                view["summary"] = entry_view(sent.summary)
            if sent.demand:
                view["demand"], view["end"] = entry_view(sent.demand), sent.end
            view["part"] = index
            view["size"] = (size.characters, size.unlimited, size.steps_hidden)
        steps += views
    for number, tokens in log.tokens.items():
        if number <= len(trace.steps):
            steps[number - 1]["tokens"] = tokens
    failed = trace.verdict and trace.verdict.done is False
    if failed and len(parts) == 1 and "answer" in steps[-1]:
        steps[-1].update({"badge": "task not done", "tone": "bad"})

    return {
        "parts": parts,
        "steps": steps,
        "findings": [finding_view(finding) for finding in by_step[None]],
        "waiting": trace.stop is None,
        "pending": _pending(trace),
        "contextLimit": evaluation.agent.policy.context_limit,
        "overflow": sizes[-1].characters if part.run.reason.startswith(OVERFLOW) else None,
        "charactersPerToken": CHARACTERS_PER_TOKEN,
        "outcome": {
            "headline": summary.headline(trace),
            "detail": summary.detail(trace, findings),
            "tone": summary.tone(trace, findings),
            "stop": trace.stop,
            "used": _steps_used(trace, is_logged),
        },
        "task": _verdict_view(trace),
        "ruleWarnings": summary.unmatched_names(trace),
        "long": is_long,
        "logged": is_logged,
        "marks": [asdict(mark) for mark in log.marks],
    }


def without_known_steps(
    steps: Sequence[StepView], known: Sequence[str]
) -> tuple[list[StepView], list[str]]:
    """The steps to send, and a digest of each full block of them.

    Of a block whose digest the page already has in that place, only the sizes are sent.
    Those are left out of the digest, since an edit changes the size of every later prompt.
    """
    sent, digests = list(steps), []
    for place in range(len(steps) // _STEPS_A_DIGEST):
        block = slice(place * _STEPS_A_DIGEST, (place + 1) * _STEPS_A_DIGEST)
        # Version 2 of marshal writes equal values alike, several times faster than JSON.
        content = marshal.dumps([{**step, "size": None} for step in steps[block]], 2)
        digests.append(blake2b(content, digest_size=12).hexdigest())
        if place < len(known) and known[place] == digests[place]:
            sent[block] = [{"size": step["size"]} for step in steps[block]]
    return sent, digests


def missing_result(scenario: Scenario, trace: Trace) -> MissingResult | None:
    """The first such call."""
    for number, step in enumerate(trace.steps, 1):
        for seen in step.tool_calls:
            if not (seen.call and summary.lacks_result(seen)):
                continue
            made = (seen.call.tool, seen.call.input)
            empty = (
                index
                for index, entry in enumerate(scenario.recorded)
                if entry.observation is None and (entry.tool, entry.call.input) == made
            )
            keys = RecordedCall.keys_of(seen.call)
            return {"step": number, "entry": keys, "index": next(empty, None)}
    return None


def _pending(trace: Trace) -> str | None:
    made = trace.steps[-1].tool_calls if trace.stop == "waiting" else ()
    return next((s.call.spelled_out for s in made if s.call and s.status == "waiting"), None)


def _part_view(part: Part, first: int, scenario: Scenario, before: Sequence[Entry]) -> PartView:
    """`before` is the entries of the turn before it, in a conversation."""
    agent, opening = part.agent, part.run.opening
    old = opening[:-1] if before else ()
    repeats, new = summary.shared_start(old, before), []
    for entry in opening[len(old) :]:
        # It may be a reply of an earlier turn.
        fields = entry.author == "model" and entry.message and message_view(entry.text)
        new.append(entry_view(entry) | {"fields": fields} if fields else entry_view(entry))
    system = Entry("you", "", Message("system", agent.instructions))
    return {
        "label": part.label,
        "instructions": agent.instructions,
        "ownInstructions": agent.instructions == scenario.instructions,
        "chat": agent.format.chat,
        "system": [entry_view(system)] if agent.format.chat and agent.instructions else [],
        "tools": list(agent.toolbox.tools),
        "schemas": tool_schemas(agent),
        "guessed": [tool.name for tool in agent.toolbox.tools.values() if tool.guessed],
        "repeats": repeats,
        "remembered": [entry_view(entry) for entry in old[repeats:]],
        "opening": new,
        "first": first,
    }


def _verdict_view(trace: Trace) -> VerdictView | None:
    if (verdict := trace.verdict) is None:
        return None
    return {
        "status": verdict.status,
        "headline": summary.task_headline(trace, verdict),
        "why": verdict.why,
        "tone": summary.task_tone(verdict),
    }


def _steps_used(trace: Trace, logged: bool) -> str:
    if len(trace.parts) > 1:
        return f"{summary.count(len(trace.steps), 'model call')} in {len(trace.parts)} runs"
    if logged and trace.stop != "step-limit":
        return summary.count(len(trace.steps), "step")  # the agent's own limit is unknown
    allowed = summary.count(trace.parts[0].agent.policy.max_steps, "step")
    return f"{len(trace.steps):,} of {allowed} used"
