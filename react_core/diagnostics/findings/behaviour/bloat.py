"""One huge observation, which every later prompt pays for again."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.quoting import counted, quote, quote_call
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Run

HUGE = 4_000


def context_bloat(agent: Agent, run: Run) -> Iterator[Finding]:
    """Only the observation that cost the most is reported, since one remedy fits them all."""
    # The last step's observations are in no prompt, unless the loop then asked for another.
    asked_again = run.stop in (None, "script-ended")
    sent = run.steps if asked_again else run.steps[:-1]
    huge = [
        (number, seen.call, seen.text)
        for number, step in enumerate(sent, 1)
        for seen in step.observations
        if len(seen.text) > HUGE and seen.call
    ]
    if not huge:
        return
    sizes = [sum(len(entry.text) for entry in step.entries) for step in sent]
    for number, _, text in huge:
        sizes[number - 1] -= len(text)
    ordinary = [0, *accumulate(sizes)]
    opening = len(agent.instructions) + sum(len(entry.text) for entry in run.opening)
    window = agent.policy.window or len(sent)

    def prompts(number: int) -> int:
        return min(window, len(sent) - number + 1)

    def rest_of_last_prompt(number: int) -> int:
        last = number + prompts(number) - 1
        return opening + ordinary[last] - ordinary[max(0, last - window)]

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
        advice="Have the tool return only what is needed, or cap it with max_observation.",
    )


CHECKS = (context_bloat,)
