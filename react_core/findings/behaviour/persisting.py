"""An error that the model has already been given, and walks into again."""

from __future__ import annotations

from collections.abc import Iterator

from react_core.agent import Agent
from react_core.findings.behaviour.conversation import earlier_observations
from react_core.findings.behaviour.quoting import input_of, quote, quote_call
from react_core.findings.behaviour.results import outcome
from react_core.findings.finding import Finding
from react_core.run import Run


def repeated_error(agent: Agent, run: Run) -> Iterator[Finding]:
    """The same call twice in one run is left to `repeated-action`."""
    # Where each tool first gave each error, and the inputs that have met it in this run.
    first = {
        (seen.call.tool, seen.text): "an earlier turn"
        for seen in earlier_observations(agent, run)
        if seen.call
    }
    inputs: dict[tuple[str, str], set[str]] = {}
    reported = set()
    for number, step in enumerate(run.steps, 1):
        here = f"step {number + run.earlier_calls}"
        for seen in step.observations:
            if not (seen.call and seen.result) or outcome(seen) != "failed":
                continue
            if seen.result.failure and seen.result.failure.kind == "unrecorded":
                continue
            error, given = (seen.call.tool, seen.text), input_of(seen.call)
            where, tried = first.setdefault(error, here), inputs.setdefault(error, set())
            if where != here and given not in tried and error not in reported:
                reported.add(error)
                yield Finding(
                    "repeated-error",
                    number,
                    f"{quote(seen.call.tool, 40)} failed in the same way again",
                    f"The model was given this error in {where}, and {quote_call(seen.call)} "
                    "did not get past it.",
                    evidence=quote(seen.text),
                    advice="Make the error's text say what to change, or that it is time to stop.",
                )
            tried.add(given)


CHECKS = (repeated_error,)
