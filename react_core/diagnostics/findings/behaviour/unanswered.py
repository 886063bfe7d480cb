"""A limit ended the run. The limit is rarely the cause, so say where the steps went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.quoting import counted, input_of, quote, quote_call
from react_core.diagnostics.findings.behaviour.repeating import repeats
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Finish, Malformed, Observation, Run, Step

# What a step can be spent on, in the singular and the plural, and what to try about it.
_USES = {
    "malformed": ("refused reply", "refused replies", "Fix the first refused reply"),
    "unknown-tool": ("unknown tool", "unknown tools", "Tell the model the tools' exact names"),
    "tool-error": ("tool error", "tool errors", "Make the error's text say what to do instead"),
    "bad-arguments": ("misfit call", "misfit calls", "Tell the model what each parameter takes"),
    "refused": ("refused call", "refused calls", "Give each call an id of its own"),
    "blocked": ("blocked call", "blocked calls", "Tell the model what it may use instead"),
    "repeat": ("repeated call", "repeated calls", "Tell the model when to stop or change course"),
    "thought": ("lone thought", "lone thoughts", "Ask for an action after each thought"),
    "skipped": ("call not run", "calls not run", "Ask for the answer more plainly"),
    "ok": ("call with a new result", "calls with new results", ""),
}


def no_answer(agent: Agent, run: Run) -> Iterator[Finding]:
    limit = _limit_reached(agent, run)
    # A model that is given one last call may still answer.
    if limit is None or (run.steps and isinstance(run.steps[-1].decision, Finish)):
        return
    cause, evidence, advice = _cause(agent, run, limit)
    title = f"The {limit} limit ended the run with no answer"
    yield Finding("no-answer", None, title, cause, evidence, advice)


def _limit_reached(agent: Agent, run: Run) -> str | None:
    if run.stop in ("step-limit", "time-limit"):
        return run.stop.removesuffix("-limit")
    if run.stop != "aborted" or not run.steps:
        return None
    if any(not seen.appended and seen.status != "skipped" for seen in run.steps[-1].observations):
        return None  # a failure that the rules make fatal, which has its own finding
    policy = agent.policy
    if policy.max_transcript is not None and run.size > policy.max_transcript:
        return "transcript"
    if policy.max_repeats:
        made = Counter((seen.call.tool, input_of(seen.call)) for seen in _seen(run) if seen.call)
        if max(made.values(), default=0) >= policy.max_repeats:
            return "repeat"
    return None


def _cause(agent: Agent, run: Run, limit: str) -> tuple[str, str, str]:
    """A sentence on what used up the limit, the evidence, and what to try."""
    if not run.steps:
        return "The model was never called.", run.reason, "Raise max_steps."
    if refused := _refused_answers(agent, run):
        step, refusal = refused[0]
        times = "once" if len(refused) == 1 else f"{len(refused):,} times"
        when = "it" if len(refused) == 1 else "it each time"
        cause = f"The model gave its answer {times}, and the loop refused {when}. {refusal.hint}"
        advice = "Fix the first refused reply, or try the forgiving reader."
        return cause.rstrip(), step.reply[-200:], advice

    uses = _uses(run)
    tally = Counter(uses)
    listed = ", ".join(counted(n, *_USES[use][:2]) for use, n in tally.most_common())
    cause = f"The run spent {counted(len(uses), 'step')} on {listed}"
    if limit == "time":
        slowest = max(run.steps, key=lambda step: step.written.seconds + step.tool_seconds)
        waited_for = "the tools" if run.tool_seconds > run.seconds / 2 else "the model"
        cause += f", and most of its {run.seconds:.1f} s waiting for {waited_for}."
        return cause, _evidence(slowest), "Look at the slowest step, which is quoted here."
    if limit == "transcript":
        longest = max(run.steps, key=lambda step: sum(len(entry.text) for entry in step.entries))
        cause += f", which came to {run.size:,} characters."
        return cause, _evidence(longest), "Cap each observation with max_observation."

    wasted = [use for use, _ in tally.most_common() if use != "ok"]
    if not wasted:
        advice = f"Raise max_{limit}s, or tell the model when it has enough to answer."
        return f"{cause}.", _evidence(run.steps[-1]), advice
    example = run.steps[uses.index(wasted[0])]
    if example.observations and (call := example.observations[0].call):
        cause += f"; the first {_USES[wasted[0]][0]} was {quote_call(call)}"
    return f"{cause}.", _evidence(example), f"{_USES[wasted[0]][2]} before raising the limit."


def _refused_answers(agent: Agent, run: Run) -> list[tuple[Step, Malformed]]:
    """The refused replies that would have ended the run, had they been written correctly."""
    return [
        (step, refusal)
        for step in run.steps
        if isinstance(refusal := step.decision, Malformed)
        and refusal.fix
        and isinstance(agent.format.parse(refusal.fix, agent.toolbox.tools), Finish)
    ]


def _uses(run: Run) -> list[str]:
    """What each step was spent on."""
    repeated = {number for repeat in repeats(run) for number in repeat.steps[1:]}
    uses = []
    for number, step in enumerate(run.steps, 1):
        statuses = [seen.status for seen in step.observations]
        if "ok" in statuses:
            uses.append("repeat" if number in repeated else "ok")
        else:
            uses.append(statuses[0] if statuses else "thought")
    return uses


def _seen(run: Run) -> Iterator[Observation]:
    return (seen for step in run.steps for seen in step.observations)


def _evidence(step: Step) -> str:
    for seen in step.observations:
        if seen.call:
            return f"{quote_call(seen.call)} → {quote(seen.text)}"
    return quote(step.reply)


CHECKS = (no_answer,)
