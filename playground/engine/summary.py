"""How a run ended and what its policy did, in the words that the page and the terminal use."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal, TypeAlias

from react_core.diagnostics.findings.finding import Finding
from react_core.limits import cut
from react_core.run import Malformed, Observation
from react_core.stopping import exception_at_end
from react_core.trace import Trace, Verdict

Tone: TypeAlias = Literal["good", "warn", "bad", "none"]
"""The colour in which something is shown."""

_FAILURES = ("malformed", "unknown-tool", "tool-error")
_RAISED = (*_FAILURES, "code-error", "no-answer")
_STEP_LOST = (*_FAILURES, "bad-arguments")
_LONGEST_ANSWER = 60
_MOST_NAMES = 3
_LONGEST_NAME = 40
_STOPS = {
    "step-limit": "Step limit",
    "time-limit": "Time limit",
    "script-ended": "Script ran out",
    "aborted": "Aborted",
}
_LOG_ENDINGS = {
    "submitted": "Submitted",
    "interrupted": "Interrupted",
    "refused": "Refused by the provider",
    "crashed": "Crashed",
    "limit": "Stopped by its own limit",
    "cut-off": "The log is cut off",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shared_start(left: Sequence[object], right: Sequence[object]) -> int:
    """How many items the two begin with alike."""
    pairs = enumerate(zip(left, right, strict=False))
    return next((n for n, (a, b) in pairs if a is not b and a != b), min(len(left), len(right)))


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.lstrip()[: 50 * limit].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def headline(trace: Trace) -> str:
    steps = len(trace.steps)
    if trace.stop is None:
        return f"Waiting for reply {steps + 1}"
    if trace.stop == "waiting":
        return f"Waiting for approval at step {steps}"
    if (raised := exception_raised(trace)) and trace.parts[-1].agent.policy.framework:
        return f"Raises {raised} at step {steps}"
    log = trace.parts[-1].agent.log
    if log.ending and log.reason in trace.reason:
        return f"{_LOG_ENDINGS[log.ending]} after {count(steps, 'step')}"
    if trace.stop != "answered":
        answer = "no answer" if trace.answer is None else f"answers {_brief(trace.answer)}"
        return f"{_STOPS[trace.stop]}: {answer}"
    return f"Answers {_brief(trace.answer or '')} at step {steps}"


def detail(trace: Trace, findings: Sequence[Finding]) -> str:
    lost = sum(any(seen.status in _STEP_LOST for seen in step.observations) for step in trace.steps)
    failed = {finding.step for finding in findings if finding.code in _FAILURES}
    # Beside an exception, a finding on the arguments is its cause and not a second, silent fault.
    causes = sum(finding.code == "bad-arguments" and finding.step in failed for finding in findings)
    others = sum(finding.code not in _RAISED for finding in findings) - causes
    remarks = [
        trace.reason or (f"{count(lost, 'step')} lost to failures" if lost else ""),
        f"{count(others, 'finding')} that raised no error" if others else "",
        *unmatched_names(trace).values(),
    ]
    return " · ".join(filter(None, remarks))


def tone(trace: Trace, findings: Sequence[Finding]) -> Tone:
    """An answer looks like success only if nothing casts doubt on it."""
    done = trace.verdict and trace.verdict.done
    if done is False or (ends_silently(trace) and not done):
        return "bad"
    if done and trace.stop != "answered":
        return "warn"
    if trace.stop != "answered":
        return "none" if trace.stop in (None, "waiting") else "bad"
    if any(finding.code not in (*_RAISED, "repaired") for finding in findings):
        return "warn"
    return "none" if trace.verdict and trace.verdict.status == "cannot-tell" else "good"


def task_headline(trace: Trace, verdict: Verdict) -> str:
    """The verdict, set against how the run ended."""
    if verdict.status == "cannot-tell":
        return "Can't tell if the task is done"
    if verdict.done is False and trace.stop == "answered":
        return "It answered, but the task is not done"
    if verdict.done and trace.stop != "answered":
        return "Task done, but the model never said so"
    return verdict.label


def task_tone(verdict: Verdict) -> Tone:
    if verdict.done is None:
        return "warn" if verdict.status in ("broken", "cannot-tell") else "none"
    return "good" if verdict.done else "bad"


def lacks_result(seen: Observation) -> bool:
    """Whether this is a call for which an imported log has no result."""
    failure = seen.result.failure if seen.result else None
    return failure is not None and failure.kind in ("unrecorded", "unanswered")


def _brief(answer: str) -> str:
    if not (line := one_line(answer, _LONGEST_ANSWER)):
        return "with nothing"
    # A sentence needs quotes to stand inside another.
    return f"“{line}”" if " " in line or line[-1] in ".:!?" else line


def exception_raised(trace: Trace) -> str:
    """What a real program would have raised at the end of the trace, if anything."""
    last = trace.parts[-1]
    return exception_at_end(last.agent.policy, last.run) if last.run.stop == trace.stop else ""


def ends_silently(trace: Trace) -> bool:
    """Whether a reply that held no answer was returned as one."""
    steps = trace.parts[-1].run.steps
    if trace.stop != "answered" or not steps:
        return False
    last = steps[-1]
    refused = isinstance(last.decision, Malformed) or bool(last.observations)
    return refused and all(seen.merged for seen in last.observations)


def unmatched_names(trace: Trace) -> dict[str, str]:
    """For each setting that lists a name which is no tool's, a sentence that says so."""
    tools = {name for part in trace.parts for name in part.agent.toolbox.tools}
    policy = trace.parts[0].agent.policy
    notes = {}
    for key, names, role in (
        ("policy.blocked_tools", policy.blocked_tools, "is blocked"),
        ("policy.ask_before", policy.ask_before, "needs approval"),
        ("policy.answer_tools", policy.answer_tools, "should give the answer"),
    ):
        said = []
        for name in [name for name in names if tools and name not in tools][:_MOST_NAMES]:
            said.append(f"“{cut(name, _LONGEST_NAME)}” {role}, but no tool has that name.")
            nearest = get_close_matches(name[:_LONGEST_NAME].lower(), sorted(tools), n=1)
            said += [f"Did you mean {each}?" for each in nearest]
        if said:
            notes[key] = " ".join(said)
    return notes
