"""How a trace ended, in the words that the page and the terminal both use."""

from __future__ import annotations

from collections.abc import Sequence

from react_core.findings.finding import Finding
from react_core.trace import Trace

_FAILURES = ("malformed", "unknown-tool", "tool-error")
_LOUD = (*_FAILURES, "no-answer")
_LONGEST_ANSWER = 60
_STOPS = {
    "step-limit": "Step limit",
    "time-limit": "Time limit",
    "script-ended": "Script ran out",
    "aborted": "Aborted",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(trace: Trace) -> str:
    steps = len(trace.steps)
    if trace.stop is None:
        return f"Waiting for reply {steps + 1}"
    if trace.stop != "answered":
        answer = "no answer" if trace.answer is None else f"answers {_brief(trace.answer)}"
        return f"{_STOPS[trace.stop]}: {answer}"
    return f"Answers {_brief(trace.answer or '')} at step {steps}"


def detail(trace: Trace, findings: Sequence[Finding], expected: str | None) -> str:
    lost = sum(any(seen.status in _FAILURES for seen in step.observations) for step in trace.steps)
    others = sum(finding.code not in _LOUD for finding in findings)
    remarks = [
        f"Expected {_brief(expected or '')}" if _is_wrong(trace, expected) else "",
        trace.reason or (f"{count(lost, 'step')} lost to failures" if lost else ""),
        f"{count(others, 'finding')} that raised no error" if others else "",
    ]
    return " · ".join(filter(None, remarks))


def tone(trace: Trace, findings: Sequence[Finding], expected: str | None) -> str:
    """An answer looks like success only if nothing casts doubt on it."""
    if trace.stop != "answered":
        return "none" if trace.stop is None else "bad"
    doubted = any(finding.code not in (*_LOUD, "repaired") for finding in findings)
    return "warn" if doubted or _is_wrong(trace, expected) else "good"


def _is_wrong(trace: Trace, expected: str | None) -> bool:
    return trace.stop == "answered" and expected is not None and trace.answer != expected


def _brief(answer: str) -> str:
    line = " ".join(answer.split())
    if not line:
        return "with nothing"
    line = line if len(line) <= _LONGEST_ANSWER else line[: _LONGEST_ANSWER - 1] + "…"
    # A sentence needs quotes to stand inside another.
    return f"“{line}”" if " " in line or line[-1] in ".:!?" else line
