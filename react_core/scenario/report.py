"""A trace as plain data, and how it measures up to the scenario's [expect]."""

import json
from collections.abc import Sequence
from typing import Any

from react_core.diagnostics.findings.finding import Finding
from react_core.messages import Call
from react_core.run import Observation, Step
from react_core.scenario.schema import Expect
from react_core.trace import Trace


def report(trace: Trace, findings: Sequence[Finding]) -> dict[str, Any]:
    """These keys are public: `run --json` prints them."""
    return {
        "answer": trace.answer,
        "stop": trace.stop,
        **task_report(trace),
        "transcript": trace.transcript,
        "steps": [_step(step) for step in trace.steps],
        "findings": [finding_data(finding) for finding in findings],
    }


def task_report(trace: Trace) -> dict[str, Any]:
    verdict = trace.verdict
    if verdict is None:
        return {"task": None}
    if verdict.done is None:
        return {"task": None, "not_judged": verdict.why}
    return {"task": {"done": verdict.done, "why": verdict.why}}


def unmet(expect: Expect, trace: Trace, findings: Sequence[Finding]) -> list[str]:
    """One sentence for each expectation that the run did not meet."""
    wanted_codes = None if expect.findings is None else sorted(set(expect.findings))
    codes = {finding.code for finding in findings}
    comparisons = (
        ("answer", expect.answer, trace.answer),
        ("stop", expect.stop, trace.stop),
        ("findings", wanted_codes, sorted(codes)),
    )
    return [
        f"expected {key} {wanted!r}, got {'none' if got is None else repr(got)}"
        for key, wanted, got in comparisons
        if wanted is not None and wanted != got
    ] + [f"expected no finding {code!r}" for code in expect.no_findings if code in codes]


def _step(step: Step) -> dict[str, Any]:
    return {"reply": step.reply, "calls": calls_data(step.observations)}


def calls_data(observations: Sequence[Observation]) -> list[dict[str, Any]]:
    return [
        {
            "tool": seen.call.tool,
            "input": _input(seen.call),
            "observation": seen.text,
            "failed": _failed(seen),
            **({} if seen.variables is None else {"calls": calls_data(seen.calls)}),
        }
        for seen in observations
        if seen.call
    ]


def _failed(seen: Observation) -> bool:
    """A call that was skipped, waits, or has no result in a log is not known to have failed."""
    failure = seen.result and seen.result.failure
    unknown = seen.status in ("skipped", "waiting") or (failure and failure.kind == "unanswered")
    return seen.status != "ok" and not unknown


def _input(call: Call) -> object:
    """An argument such as 1e999 is infinite to Python, and JSON has no way to write that."""
    if isinstance(call.input, str):
        return call.input
    return json.loads(json.dumps(call.input), parse_constant=str)


def finding_data(finding: Finding) -> dict[str, Any]:
    data = {
        "code": finding.code,
        "step": finding.step,
        "message": finding.message,
        "evidence": finding.evidence,
        "advice": finding.advice,
    }
    return data if finding.fix is None else {**data, "fix": finding.fix}
