"""Findings about cost: a limit that ended the run, and an observation that fills the prompt."""

import re
from collections import Counter
from collections.abc import Iterator

from react_core import context
from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.repetition import repeats
from react_core.diagnostics.findings.transcript import (
    calls_in,
    counted,
    quote,
    quote_call,
    quote_exchange,
)
from react_core.run import Context, Finish, Malformed, Run, Step

# What a step can be spent on, in the singular and the plural, and what to try about it.
_USES = {
    "malformed": ("refused reply", "refused replies", "Fix the first refused reply"),
    "unknown-tool": ("unknown tool", "unknown tools", "Tell the model the tools' exact names"),
    "tool-error": ("tool error", "tool errors", "Make the error's text say what to do instead"),
    "bad-arguments": ("invalid call", "invalid calls", "Tell the model what each parameter takes"),
    "refused": ("refused call", "refused calls", "Give each call an id of its own"),
    "blocked": ("blocked call", "blocked calls", "Tell the model what it may use instead"),
    "denied": ("denied call", "denied calls", "Tell the model to stop at a denial"),
    "summary": ("summary", "summaries", "Have the tools return less"),
    "repeat": ("repeated call", "repeated calls", "Tell the model when to stop or change course"),
    "thought": ("lone thought", "lone thoughts", "Ask for an action after each thought"),
    "skipped": ("call not run", "calls not run", "Ask for the answer more plainly"),
    "ok": ("call with a new result", "calls with new results", ""),
}
# The limits that abort a run, by how stopping.py begins its reason.
_ABORTS = {"The transcript passed": "transcript", "The same call was made": "repeat"}


def no_answer(agent: Agent, run: Run) -> Iterator[Finding]:
    """The limit is rarely the cause, so the finding says what the steps were spent on."""
    limit = _limit_reached(run)
    # A model that is given one last call may still answer.
    if limit is None or (run.steps and isinstance(run.steps[-1].decision, Finish)):
        return
    cause, evidence, advice = _cause(agent, run, limit)
    title = f"The {limit} limit ended the run with no answer"
    yield Finding("no-answer", None, title, cause, evidence, advice)


def _limit_reached(run: Run) -> str | None:
    if run.stop in ("step-limit", "time-limit"):
        return run.stop.removesuffix("-limit")
    return next((name for said, name in _ABORTS.items() if run.reason.startswith(said)), None)


def _cause(agent: Agent, run: Run, limit: str) -> tuple[str, str, str]:
    """A sentence on what used up the limit, the evidence, and what to try."""
    if not run.steps:
        return "The model was never called.", run.reason, "Raise max_steps."
    # The refused replies that would have ended the run, had they been written correctly.
    if refused := [
        (step, refusal)
        for step in run.steps
        if isinstance(refusal := step.decision, Malformed) and refusal.fix
        if isinstance(agent.format.parse(refusal.fix, agent.toolbox.tools), Finish)
    ]:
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
        slowest = max(run.steps, key=lambda step: step.raw_reply.seconds + step.tool_seconds)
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


def _uses(run: Run) -> list[str]:
    """What each step was spent on."""
    repeated = {number for repeat in repeats(run) for number in repeat.steps[1:]}
    uses = []
    for number, step in enumerate(run.steps, 1):
        statuses = [observation.status for observation in step.observations]
        if "ok" in statuses:
            uses.append("repeat" if number in repeated else "ok")
        elif step.context.demand:
            uses.append("summary")
        else:
            uses.append(statuses[0] if statuses else "thought")
    return uses


def _evidence(step: Step) -> str:
    for observation in step.observations:
        if observation.call:
            return quote_exchange(observation.call, observation.text)
    return quote(step.reply)


# About 5,000 tokens. An ordinary source file or page is shorter, and reading one is no fault.
_HUGE = 20_000
# A shorter result is not the cause of an overflow, but only the last straw.
_LARGE = 4_000
_OVERFLOW = re.compile(
    r"context.?(?:window|length)|exit_context|(?:prompt|input) is too long|input token count", re.I
)


def context_bloat(agent: Agent, run: Run) -> Iterator[Finding]:
    """Only the longest observation is reported, since one remedy fits them all."""
    was_refused = run.stop == "aborted" and _OVERFLOW.search(run.reason)
    large = [found for found in calls_in(run.steps, read=True) if len(found[2].text) > _LARGE]
    last_straws = [found for found in large if was_refused and found[0] == len(run.steps)]
    huge = [found for found in large if len(found[2].text) > _HUGE and found[2].appended]
    if not (last_straws or huge):
        return
    number, call, seen = max(last_straws or huge, key=lambda found: len(found[2].text))
    size = len(seen.text)
    if last_straws:
        title = f"The prompt was too long after an observation of {size:,} characters"
        message = f"The request with the result of {quote_call(call)} was refused. {run.reason}"
    else:
        holding = [p for p in _prompts(agent, run, number) if p.start < number <= p.end]
        if not holding:
            return
        last = holding[-1]
        bloat = sum(len(each.text) for n, _, each in huge if last.start < n <= last.end)
        if size <= last.characters - bloat:
            return
        title = f"One observation is {size:,} characters long"
        message = (
            f"The result of {quote_call(call)} is in {counted(len(holding), 'later prompt')}, "
            f"and takes up {size * len(holding):,} characters there in all."
        )
    advice = "Have the tool return only what is needed, or cap it with max_observation."
    yield Finding("context-bloat", number, title, message, quote(seen.text), advice)


def _prompts(agent: Agent, run: Run, number: int) -> list[Context]:
    """Those that the loop asked for, short of any that follow a log's compaction of that step."""
    # A run that is aborted for none of the loop's own reasons ended at a request.
    fatal = any(seen.fatal for seen in run.steps[-1].observations)
    refused = run.stop == "aborted" and not (fatal or _limit_reached(run))
    refused = refused and agent.log.ending not in ("interrupted", "limit")
    asked = len(run.steps) + (refused or run.stop in (None, "script-ended"))
    compacted = [m.after - run.earlier_calls for m in agent.log.marks if m.kind == "compaction"]
    return context.prompts(agent, run)[: min([asked, *(n for n in compacted if n >= number)])]
