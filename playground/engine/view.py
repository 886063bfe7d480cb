"""A run as the player shows it. Each entry is sent once; a prompt is a range over the steps."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from playground.engine import summary
from react_core.diagnostics.fields import Field, fields_of
from react_core.diagnostics.findings.finding import Finding
from react_core.formats.native import is_cut_off, is_message
from react_core.limits import cut
from react_core.models.chat import tool_schemas
from react_core.run import Act, Call, Entry, Finish, Malformed, Observation, Step, Unreadable
from react_core.scenario.schema import RecordedCall, Scenario
from react_core.trace import CHARACTERS_PER_TOKEN, Trace, prompt_sizes


def trace_view(scenario: Scenario, trace: Trace, findings: Sequence[Finding]) -> dict[str, Any]:
    by_step: dict[int | None, list[Finding]] = defaultdict(list)
    # A strategy may have a format of its own, which no setting changes.
    can_switch = any(part.agent.format.name == scenario.format for part in trace.parts)
    for finding in findings:
        by_step[finding.step].append(finding if can_switch else replace(finding, format=None))

    parts: list[dict[str, Any]] = []
    steps: list[dict[str, Any]] = []
    for index, part in enumerate(trace.parts):
        parts.append(
            {
                "label": part.label,
                "instructions": part.agent.instructions,
                "chat": part.agent.format.chat,
                "tools": list(part.agent.toolbox.tools),
                "schemas": tool_schemas(part.agent),
                "guessed": [t.name for t in part.agent.toolbox.tools.values() if t.guessed],
                "opening": [piece_view(entry) for entry in part.run.opening],
                "first": len(steps),
            }
        )
        numbered = enumerate(part.run.steps, len(steps) + 1)
        views = [step_view(step, by_step[number]) for number, step in numbered]
        if part is trace.parts[-1] and (trace.stop is None or not views):
            # A prompt that has no reply, so that there is always something to show.
            views.append({"pieces": [], "tone": "none"})
        for view, size in zip(views, prompt_sizes(part.agent, part.run), strict=False):
            view.update(part=index, size=[size.characters, size.unlimited, size.steps_hidden])
        steps += views
    failed = trace.verdict and trace.verdict.done is False
    if failed and len(parts) == 1 and "answer" in steps[-1]:
        steps[-1].update(badge="task not done", tone="bad")

    return {
        "parts": parts,
        "steps": steps,
        "findings": [finding_view(finding) for finding in by_step[None]],
        "waiting": trace.stop is None,
        "charactersPerToken": CHARACTERS_PER_TOKEN,
        "outcome": {
            "headline": summary.headline(trace),
            "detail": summary.detail(trace, findings),
            "tone": summary.tone(trace, findings),
            "stop": trace.stop,
            "used": _steps_used(trace),
        },
        "task": _task_view(trace),
        "ruleWarnings": summary.unmatched_names(trace),
    }


def _task_view(trace: Trace) -> dict[str, Any] | None:
    if (verdict := trace.verdict) is None:
        return None
    return {
        "status": verdict.status,
        "headline": summary.task_headline(trace, verdict),
        "why": verdict.why,
        "tone": summary.task_tone(verdict),
    }


def _steps_used(trace: Trace) -> str:
    if len(trace.parts) > 1:
        return f"{summary.count(len(trace.steps), 'model call')} in {len(trace.parts)} runs"
    allowed = summary.count(trace.parts[0].agent.policy.max_steps, "step")
    return f"{len(trace.steps):,} of {allowed} used"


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
    return {**view, "message": entry.sent} if entry.message else view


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


# A longer message is shown as it was written.
_MOST_CALLS = 50


def message_view(reply: str, findings: Sequence[Finding] = ()) -> dict[str, Any] | None:
    """None for plain text, and for a message that is too broken to take apart."""
    fields = fields_of(reply) if is_message(reply) else None
    if fields is None or len(fields.calls) > _MOST_CALLS:
        return None

    def view(field: Field) -> dict[str, Any]:
        faults = []
        for finding in findings:
            spans = [(a, b) for a, b in map(field.from_reply, finding.spans) if a < b]
            faults += [{"code": finding.code, "spans": spans}] if spans else []
        return {"text": field.text, "faults": faults} if faults else {"text": field.text}

    return {
        "reasoning": view(fields.reasoning),
        "content": view(fields.content),
        "calls": [
            {"id": view(call.id), "name": view(call.name), "arguments": view(call.arguments)}
            for call in fields.calls
        ],
        "cutOff": is_cut_off(reply),
    }


def missing_result(scenario: Scenario, trace: Trace) -> dict[str, Any] | None:
    """The first call that got no result from the log, with its `index` if it has an entry."""
    for number, step in enumerate(trace.steps, 1):
        for seen in step.observations:
            failure = seen.result and seen.result.failure
            if not (seen.call and failure and failure.kind in ("unrecorded", "unanswered")):
                continue
            made = (seen.call.tool, seen.call.input)
            empty = (
                index
                for index, entry in enumerate(scenario.recorded)
                if entry.observation is None and (entry.tool, entry.call.input) == made
            )
            keys = RecordedCall.keys_of(seen.call)
            return {"step": number, "entry": keys, "index": next(empty, None)}
    return None
