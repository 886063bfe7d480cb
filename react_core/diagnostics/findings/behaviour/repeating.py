"""Loop explosion: the model does again what it has done, and learns nothing new."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.conversation import earlier_observations
from react_core.diagnostics.findings.behaviour.quoting import input_of, quote, quote_call
from react_core.diagnostics.findings.behaviour.results import outcome
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Observation, Run

_ACTION_LABEL = re.compile(r"Action ?\d{0,4}:")
_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Repeat:
    """An action, what came of it, and the number of each step in which both were the same."""

    seen: Observation
    attempt: str
    steps: list[int]

    @property
    def action(self) -> str:
        return quote_call(self.seen.call) if self.seen.call else quote(self.attempt, 60)


def repeats(run: Run) -> list[Repeat]:
    groups: dict[tuple[str, str, str], Repeat] = {}
    for number, step in enumerate(run.steps, 1):
        for seen in step.observations:
            if seen.status == "skipped":
                continue
            if seen.call:
                key = (seen.call.tool, input_of(seen.call), seen.text)
            elif label := _ACTION_LABEL.search(step.reply):
                # An action that was refused is no call, but writing it again is the same loop.
                key = ("", step.reply[label.end() :].strip(), seen.text)
            else:
                continue
            if key in groups:
                groups[key].steps.append(number)
            else:
                groups[key] = Repeat(seen, key[1], [number])
    return [group for group in groups.values() if len(group.steps) > 1]


def repeated_action(agent: Agent, run: Run) -> Iterator[Finding]:
    for cycle in _cycles(repeats(run)):
        first, second = cycle[0].steps[:2]
        rounds = min(len(repeat.steps) for repeat in cycle)
        times = f"{rounds:,} times" if rounds > 2 else "twice"
        step = first + run.earlier_calls
        if first == second:
            title = f"The same action got the same result {times}"
            message = f"One reply has {cycle[0].action} more than once, and once was enough."
        elif len(cycle) == 1:
            title = f"The same action got the same result {times}"
            message = (
                f"The model already had this observation from step {step}, "
                f"so repeating {cycle[0].action} used a step and told it nothing new."
            )
        else:
            title = f"The same {len(cycle):,} actions got the same results {times}"
            message = (
                f"The model began these actions in step {step}, so going round again "
                f"from {cycle[0].action} told it nothing new."
            )
        if any(repeat.seen.status == "ok" for repeat in cycle):
            advice = "Tell the model to change its input or its tool when a result doesn't help"
        else:
            advice = "Make the error's text say what to do instead"
        shown = [f"{repeat.action} → {quote(repeat.seen.text)}" for repeat in cycle[:_SHOWN]]
        yield Finding(
            "repeated-action",
            second,
            title,
            message,
            evidence="\n".join(shown),
            advice=f"{advice}, or stop the run with max_repeats.",
        )


def failed_in_an_earlier_turn(agent: Agent, run: Run) -> Iterator[Finding]:
    """A new question may rightly need an old result again, so only a failure counts here."""
    earlier = {
        (seen.call.tool, input_of(seen.call), seen.text)
        for seen in earlier_observations(agent)
        if seen.call
    }
    for number, step in enumerate(run.steps if earlier else (), 1):
        for seen in step.observations:
            if not seen.call or outcome(seen) != "failed":
                continue
            if (key := (seen.call.tool, input_of(seen.call), seen.text)) in earlier:
                earlier.remove(key)
                yield Finding(
                    "repeated-action",
                    number,
                    "The same action failed in an earlier turn",
                    f"The model had already seen {quote_call(seen.call)} fail in this way, "
                    "and made it again unchanged.",
                    evidence=f"{quote_call(seen.call)} → {quote(seen.text)}",
                    advice="Make the error's text say what to do instead.",
                )


def _cycles(found: list[Repeat]) -> list[list[Repeat]]:
    """Repeats that came round again together, in the same order, are one fault."""
    cycles: list[list[Repeat]] = []
    for repeat in found:
        if cycles and _follows(repeat, cycles[-1][-1]):
            cycles[-1].append(repeat)
        else:
            cycles.append([repeat])
    return cycles


def _follows(repeat: Repeat, other: Repeat) -> bool:
    # Calls made at once share a step.
    return repeat.steps[0] - other.steps[0] == repeat.steps[1] - other.steps[1] <= 1


CHECKS = (repeated_action, failed_in_an_earlier_turn)
