"""An error that the model has already been given, and walks into again."""

from __future__ import annotations

from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.conversation import earlier_observations
from react_core.diagnostics.findings.behaviour.quoting import input_of, quote, quote_call
from react_core.diagnostics.findings.behaviour.results import outcome
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Run


def repeated_error(agent: Agent, run: Run) -> Iterator[Finding]:
    """The very same call again is left to `repeated-action`."""
    earlier = [(seen.call, seen.text) for seen in earlier_observations(agent) if seen.call]
    first = {(call.tool, text): "an earlier turn" for call, text in earlier}
    tried = {(call.tool, text, input_of(call)) for call, text in earlier}
    reported = set()
    for number, step in enumerate(run.steps, 1):
        here = f"step {number + run.earlier_calls}"
        for seen in step.observations:
            if not (seen.call and seen.result) or outcome(seen) != "failed":
                continue
            if seen.result.failure and seen.result.failure.kind not in ("exception", "arguments"):
                continue  # our own words for a limit or a gap in a log, and not the tool's
            error = (seen.call.tool, seen.text)
            where, attempt = first.setdefault(error, here), (*error, input_of(seen.call))
            if where != here and attempt not in tried and error not in reported:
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
            tried.add(attempt)


CHECKS = (repeated_error,)
