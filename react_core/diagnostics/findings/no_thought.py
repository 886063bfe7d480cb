"""Action bias: one action after another, with no reasoning between them."""

from collections.abc import Iterator
from itertools import groupby

from react_core.agent import Agent
from react_core.diagnostics.findings.effects import is_a_thought
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    calls_in,
    quote_call,
    thought_of,
)
from react_core.diagnostics.wrappers import Sparse, strict_of
from react_core.run import Act, Run, Step

SEVERAL = 3


def no_thought(agent: Agent, run: Run) -> Iterator[Finding]:
    if isinstance(agent.format, Sparse) or not strict_of(agent.format).thought_label:
        return
    # A model that thinks by calling a tool spends a step on it, so its thoughts are sparse.
    if any(is_a_thought(call) for _, call, _ in calls_in(run.steps)):
        return

    def is_bare(step: Step) -> bool:
        return isinstance(step.decision, Act) and not thought_of(agent, step.reply)

    number = 1
    for bare, group in groupby(run.steps, is_bare):
        steps = list(group)
        if bare and len(steps) >= SEVERAL:
            yield Finding(
                "no-thought",
                number,
                f"{len(steps):,} actions in a row have no thought",
                "The model acted without saying what it had learned, so nothing in the "
                "transcript keeps track of the goal or shows why it chose each action.",
                evidence=", ".join(quote_call(call) for _, call, _ in calls_in(steps[:SEVERAL])),
                advice='Ask for a thought before each action, or set thoughts = "sparse".',
            )
        number += len(steps)
