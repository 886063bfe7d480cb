"""Findings about cost: a limit that ended the run, and an observation that fills the prompt."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from react_core import context
from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.repetition import repeats
from react_core.diagnostics.findings.transcript import (
    calls_in,
    counted,
    input_of,
    quote,
    quote_call,
    quote_exchange,
)
from react_core.run import Finish, Malformed, Run, Step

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


def no_answer(agent: Agent, run: Run) -> Iterator[Finding]:
    """The limit is rarely the cause, so the finding says what the steps were spent on."""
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
    if any(observation.fatal for observation in run.steps[-1].observations):
        return None  # a failure that the rules make fatal, which has its own finding
    policy = agent.policy
    if policy.max_transcript is not None and run.size > policy.max_transcript:
        return "transcript"
    if policy.max_repeats:
        made = Counter((call.tool, input_of(call)) for _, call, _ in calls_in(run.steps))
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
HUGE = 20_000
# A shorter result is not the cause of an overflow, but only the last straw.
_LARGE = 4_000
_BLOAT_ADVICE = "Have the tool return only what is needed, or cap it with max_observation."
_OVERFLOW = re.compile(
    r"context.?(?:window|length)|exit_context|(?:prompt|input) is too long|input token count", re.I
)


def _overflow(run: Run) -> Finding | None:
    """The provider took every prompt until the last step's results, and then refused one."""
    results = [seen for step in run.steps[-1:] for seen in step.observations if seen.call]
    seen = max(results, key=lambda each: len(each.text), default=None)
    is_refused = run.stop == "aborted" and _OVERFLOW.search(run.reason)
    if not (is_refused and seen and seen.call and len(seen.text) > _LARGE):
        return None
    return Finding(
        "context-bloat",
        len(run.steps),
        f"An observation of {len(seen.text):,} characters overflowed the context",
        f"The request with the result of {quote_call(seen.call)} was refused. {run.reason}",
        evidence=quote(seen.text),
        advice=_BLOAT_ADVICE,
    )


def context_bloat(agent: Agent, run: Run) -> Iterator[Finding]:
    """Only the observation that cost the most is reported, since one remedy fits them all."""
    if overflow := _overflow(run):
        yield overflow
        return
    # The last step's observations are in no prompt, unless the loop then asked for another.
    # A run that is aborted for none of the loop's own reasons ended at that request.
    fatal = any(seen.fatal for step in run.steps[-1:] for seen in step.observations)
    refused = run.stop == "aborted" and not fatal and not _limit_reached(agent, run)
    refused = refused and agent.log.ending not in ("interrupted", "limit")
    asked_again = refused or run.stop in (None, "script-ended")
    sent = run.steps if asked_again else run.steps[:-1]
    huge = [
        (n, call, observation.text)
        for n, call, observation in calls_in(sent, read=True)
        if len(observation.text) > HUGE
    ]
    if not huge:
        return
    sizes = [sum(len(entry.text) for entry in step.entries) for step in sent]
    for number, _, text in huge:
        sizes[number - 1] -= len(text)
    ordinary = [0, *accumulate(sizes)]
    opening = len(agent.instructions) + sum(len(entry.text) for entry in run.opening)
    held = context.prompts(agent, run)[: len(sent) + 1]
    summaries = [(index, prompt.end) for index, prompt in enumerate(held) if prompt.demand]

    def last_prompt(number: int) -> int:
        return bisect_left(held, number, key=lambda prompt: prompt.start) - 1

    def prompts(number: int) -> int:
        left_out = sum(end < number <= index for index, end in summaries)
        return last_prompt(number) - number + 1 - left_out

    def rest_of_last_prompt(number: int) -> int:
        last = held[last_prompt(number)]
        return opening + ordinary[last.end] - ordinary[last.start]

    dominant = [found for found in huge if len(found[2]) > rest_of_last_prompt(found[0])]
    if not dominant:
        return
    number, call, text = max(dominant, key=lambda found: len(found[2]) * prompts(found[0]))
    others = f", and {counted(len(huge) - 1, 'other')} passed {HUGE:,}" if len(huge) > 1 else ""
    yield Finding(
        "context-bloat",
        number,
        f"One observation is {len(text):,} characters long",
        f"The result of {quote_call(call)} was sent in {counted(prompts(number), 'later prompt')}, "
        f"which cost {len(text) * prompts(number):,} characters in all{others}.",
        evidence=quote(text),
        advice=_BLOAT_ADVICE,
    )
