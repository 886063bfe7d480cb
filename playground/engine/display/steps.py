"""One step, in the words that the player shows at each of its phases."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from playground.engine.display.messages import message_view
from react_core.diagnostics.findings.finding import Finding
from react_core.limits import cut
from react_core.run import Act, Call, Entry, Finish, Malformed, Observation, Step, Unreadable

_FAILURE_BADGES = {
    "malformed": ("malformed", "bad"),
    "unknown-tool": ("unknown tool", "warn"),
    "tool-error": ("tool raised", "warn"),
    "bad-arguments": ("bad arguments", "warn"),
    "refused": ("refused", "bad"),
    "blocked": ("blocked", "warn"),
    "skipped": ("not run", "warn"),
}
_NOT_RUN = {
    "unknown-tool": "there is no such tool",
    "blocked": "the rules block it",
    "malformed": "its arguments are no JSON object",
    "bad-arguments": "the arguments do not fit the tool",
    "refused": "its id is taken",
}
_CAUSES = ("bad-arguments", "duplicate-id")
_LONGEST_NAME = 40
# More than the picture of the loop has room for.
_LONGEST_GLIMPSE = 160
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def step_view(step: Step, findings: Sequence[Finding]) -> dict[str, Any]:
    # Only the first is open, and a cause explains more than the exception that it led to.
    codes = {finding.code for finding in findings}
    findings = [finding for finding in findings if finding.superseded_by not in codes]
    findings = sorted(findings, key=lambda finding: finding.code not in _CAUSES)
    label, tone = _badge(step, findings)
    view: dict[str, Any] = {
        "pieces": [piece_view(entry) for entry in step.entries],
        "badge": label,
        "tone": tone,
        "parse": _parse_caption(step),
        "calls": [_call_view(seen, seen.call) for seen in step.observations if seen.call],
        "statuses": [seen.status for seen in step.observations],
        "findings": [finding_view(finding) for finding in findings],
        "cut": step.written.text[len(step.reply) :],
        "note": step.written.note,
    }
    if step.entries and step.entries[0].message:
        _add_fields(view["pieces"][0], step.entries[0].text, findings)
        for shown, finding in zip(view["findings"], findings, strict=True):
            _add_fields(shown, finding.fix or "")
    if isinstance(step.decision, Finish):
        view["answer"] = step.decision.answer[:_LONGEST_GLIMPSE] or "(nothing)"
    # A long run is mostly empty keys otherwise.
    return {key: value for key, value in view.items() if value}


def _add_fields(view: dict[str, Any], reply: str, findings: Sequence[Finding] = ()) -> None:
    if fields := message_view(reply, findings):
        view["fields"] = fields


def piece_view(entry: Entry) -> dict[str, str]:
    view = {"author": entry.author, "text": entry.text}
    return {**view, "message": entry.message} if entry.message else view


def finding_view(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "title": finding.title,
        "message": finding.message,
        # Underlined characters are their own evidence.
        "evidence": "" if finding.spans else cut(finding.evidence, 400),
        "advice": finding.advice,
        "spans": finding.spans,
        "fix": finding.fix,
        "line": finding.line,
        "format": finding.format,
    }


def spelled_out(call: Call) -> str:
    """The call as Python would write it, so that the exact input is never in doubt."""
    if isinstance(call, Unreadable):
        return f"{call.tool}({call.input})"
    if isinstance(call.input, str):
        return f"{call.tool}({_as_json(call.input)})"
    pairs = (f"{key}={_as_json(value)}" for key, value in call.input.items())
    return f"{call.tool}({', '.join(pairs)})"


def _call_view(seen: Observation, call: Call) -> dict[str, Any]:
    view: dict[str, Any] = {"call": spelled_out(call)}
    if call.id:
        view["id"] = call.id
    if (result := seen.result) is None:
        why = _NOT_RUN.get(seen.status, seen.why)
        return {**view, "verb": "did not run", "outcome": f": {why}"}
    view["verb"] = "replayed" if result.recorded else "ran"
    raised = f"{result.failure.type}: " if result.failure else ""
    view["result"] = raised + result.text[:_LONGEST_GLIMPSE]
    if result.printed:
        view["printed"] = result.printed
    if failure := result.failure:
        place = f" on line {failure.line}" if failure.line else ""
        view.update(failed=True, line=failure.line)
        view["outcome"] = f", which raised {failure.type}{place}"
        if failure.kind in ("unrecorded", "unanswered"):
            view.update(verb="did not run", outcome=": the log has no result for it")
        elif result.recorded and failure.type == "Error":
            view["outcome"] = " from the log, where it failed"
        elif failure.kind == "arguments":
            view.update(verb="did not run", outcome=": the arguments do not fit the tool")
        elif failure.kind == "limit":
            view["outcome"] = f", which was stopped at a limit{place}"
    elif result.recorded:
        view["outcome"] = " from the log"
    if seen.converted is not None:
        view["call"] = spelled_out(Call(call.tool, seen.converted))
        view["outcome"] = view.get("outcome", "") + f" (converted from {spelled_out(call)})"
    return view


def _badge(step: Step, findings: Sequence[Finding]) -> tuple[str, str]:
    for seen in step.observations:
        failure = seen.result.failure if seen.result else None
        if failure and failure.kind in ("unrecorded", "unanswered"):
            return "no result", "warn"
        if failure and failure.kind == "arguments":
            return _FAILURE_BADGES["bad-arguments"]
        if seen.status != "ok":
            return _FAILURE_BADGES[seen.status]
    if isinstance(step.decision, Malformed) and not step.observations:
        return "ends silently", "bad"
    if findings:
        return findings[0].code.replace("-", " "), "warn"
    match step.decision:
        case Act(calls):
            return f"calls {_names(calls)}", "good"
        case Finish():
            return "answers", "good"
        case _:
            return "thinks", "good"


def _parse_caption(step: Step) -> str:
    match step.decision:
        case Act(calls):
            return f"The loop finds a call of {_names(calls)}."
        case Finish():
            return "The loop finds an answer and stops. It does not check it."
        case Malformed() if not step.observations:
            return "The loop finds no call that it can read, so it takes the text as the answer."
        case Malformed() if named := [seen.call for seen in step.observations if seen.call]:
            return f"The loop finds a call of {_names(named)}, and reads each one's arguments."
        case Malformed():
            return "The loop finds nothing that it can act on."
        case _:
            return "The loop finds only a thought, and goes on."


def _names(calls: Sequence[Call]) -> str:
    names = " ".join(", ".join(dict.fromkeys(call.tool for call in calls)).split())
    return names if len(names) <= _LONGEST_NAME else names[:_LONGEST_NAME] + "…"
