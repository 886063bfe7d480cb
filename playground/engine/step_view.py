"""One step, in the words that the player shows at each of its phases, and in an outline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from playground.engine.summary import Tone, lacks_result, one_line
from react_core.diagnostics.findings.finding import Finding
from react_core.json_text import Field, Span, dump
from react_core.limits import cut
from react_core.messages import Call, parse_reply
from react_core.run import Act, Author, Entry, Finish, Malformed, Observation, Status, Step

LONG_RUN = 30
"""A run of more steps than this gets an outline."""

# Each status's badge and tone, and why its call was not run.
_FAILURES: dict[Status, tuple[str, Tone, str]] = {
    "malformed": ("malformed", "bad", "its arguments are no JSON object"),
    "unknown-tool": ("unknown tool", "warn", "there is no such tool"),
    "tool-error": ("tool raised", "warn", ""),
    "bad-arguments": ("bad arguments", "warn", "the arguments do not fit the tool"),
    "refused": ("refused", "bad", "its id is taken"),
    "blocked": ("blocked", "warn", "the rules block it"),
    "denied": ("denied", "warn", "the user denied it"),
    "waiting": ("needs approval", "warn", "it is waiting for approval"),
    "skipped": ("not run", "warn", ""),
}
_CAUSES = ("bad-arguments", "duplicate-id")
_LONGEST_NAME = 40
# More than the picture of the loop has room for.
_LONGEST_GLIMPSE = 160
_LONG_TEXT = 1500
# A message with more is shown as it was written.
_MOST_CALLS = 50


class Underline(TypedDict):
    code: str
    spans: list[Span]


class FieldView(TypedDict):
    """One string of a native message, unescaped."""

    text: str
    faults: NotRequired[list[Underline]]


class MessageView(TypedDict):
    reasoning: FieldView
    content: FieldView
    # Each has an id, a name and arguments.
    calls: list[dict[str, FieldView]]
    cutOff: bool


class EntryView(TypedDict):
    author: Author
    text: str
    # In a chat format: the JSON that the model is sent, and a reply taken apart.
    message: NotRequired[str]
    # So that a long text is sent once, `message` is the first of these, then `text` less the
    # second as a JSON string, then the third.
    around: NotRequired[tuple[str, str, str]]
    fields: NotRequired[MessageView]


class FindingView(TypedDict):
    code: str
    title: str
    message: str
    evidence: str
    advice: str
    spans: Sequence[Span]
    line: int | None
    # The ways to mend it: another reply, taken apart if it is a message, or another format.
    fix: str | None
    fields: NotRequired[MessageView]
    format: str | None


class CallView(TypedDict, total=False):
    """Reads as a sentence: the loop `verb` `call` `outcome`."""

    verb: str
    call: str
    outcome: str
    id: str
    result: str
    printed: str
    failed: bool
    line: int | None
    # Those that a reply's code made.
    calls: list["CallView"]


class Line(TypedDict):
    tools: list[str]
    gist: str
    outcome: str


class StepView(TypedDict, total=False):
    """Keys with nothing in them are left out, since a long run would be mostly those."""

    # Its entries in the transcript: the reply, then the observations.
    pieces: list[EntryView]
    badge: str
    tone: Tone
    parse: str
    calls: list[CallView]
    statuses: list[Status]
    findings: list[FindingView]
    # What the stop sequence cut off, and how a script chose the reply.
    cut: str
    note: str
    answer: str
    # How many of the person's decisions it used.
    decisions: int
    # Its prompt has `summary` in place of the steps left out. One that asks for a summary stops
    # short of its run's step with the index `end`, and closes with `demand`.
    summary: EntryView
    demand: EntryView
    end: int
    # The index of its part, and the fields of its PromptSize.
    part: int
    size: tuple[int, int, int]
    # Only in a long run.
    line: Line
    # The input and output tokens that a log counts.
    tokens: tuple[int, int]


def step_view(step: Step, findings: Sequence[Finding], outlined: bool = False) -> StepView:
    if findings:
        # Only the first is open, and a cause explains more than the exception that it led to.
        codes = {finding.code for finding in findings}
        findings = [finding for finding in findings if finding.superseded_by not in codes]
        findings = sorted(findings, key=lambda finding: finding.code not in _CAUSES)
    badge, tone = _badge(step, findings)
    entries = [entry_view(entry) for entry in step.entries]
    view: StepView = {"pieces": entries, "badge": badge, "tone": tone, "parse": _caption(step)}
    if calls := [_call_view(seen, seen.call) for seen in step.observations if seen.call]:
        view["calls"] = calls
    if step.observations:
        view["statuses"] = [seen.status for seen in step.observations]
    is_chat = step.entries[0].message is not None
    if is_chat and (fields := message_view(entries[0]["text"], findings)):
        entries[0]["fields"] = fields
    if findings:
        view["findings"] = [finding_view(finding, is_chat) for finding in findings]
    if cut_off := step.raw_reply.text[len(step.reply) :]:
        view["cut"] = cut_off
    if step.raw_reply.note:
        view["note"] = step.raw_reply.note
    if step.approvals:
        view["decisions"] = len(step.approvals)
    if isinstance(step.decision, Finish):
        view["answer"] = step.decision.answer[:_LONGEST_GLIMPSE] or "(nothing)"
    if outlined:
        view["line"] = _outline_line(step, findings, None if tone == "good" else badge)
    return view


def entry_view(entry: Entry) -> EntryView:
    view: EntryView = {"author": entry.author, "text": entry.text}
    if (message := entry.message) and len(message.text) > _LONG_TEXT:
        sides = dump(replace(message, text="\0").to_openai()).split(dump("\0"))
        if len(sides) == 2 and entry.text.endswith(message.text):
            return {**view, "around": (sides[0], entry.text.removesuffix(message.text), sides[1])}
    return {**view, "message": entry.sent} if message else view


def finding_view(finding: Finding, is_chat: bool = False) -> FindingView:
    view: FindingView = {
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
    if is_chat and finding.fix and (fields := message_view(finding.fix)):
        view["fields"] = fields
    return view


def _code_view(seen: Observation, call: Call) -> CallView:
    """The reply shows the code, and the observation what it printed. An error's line is its own."""
    view = _call_view(replace(seen, variables=None), call) | {"call": call.tool, "line": None}
    if not seen.result:
        view |= {"verb": "ran", "outcome": ", as far as its last call"}
    if seen.final:
        view["outcome"] = ", which gave the answer"
    else:
        view["printed"], view["result"] = "", seen.text[:_LONGEST_GLIMPSE]
    view["calls"] = [_call_view(made, made.call) for made in seen.calls if made.call]
    return view


def _call_view(seen: Observation, call: Call) -> CallView:
    if seen.variables:
        return _code_view(seen, call)
    view: CallView = {"call": cut(call.spelled_out, _LONG_TEXT)}
    if call.id:
        view["id"] = call.id
    if (result := seen.result) is None:
        why = (seen.status != "ok" and _FAILURES[seen.status][2]) or seen.why
        return {**view, "verb": "did not run", "outcome": f": {why}"}
    view["verb"] = "replayed" if result.recorded else "ran"
    raised = f"{result.failure.type}: " if result.failure else ""
    view["result"] = raised + result.text[:_LONGEST_GLIMPSE]
    if result.printed:
        view["printed"] = result.printed
    if failure := result.failure:
        place = f" on line {failure.line}" if failure.line else ""
        view["failed"], view["line"] = True, failure.line
        view["outcome"] = f", which raised {failure.type}{place}"
        if lacks_result(seen):
            view["verb"], view["outcome"] = "did not run", ": the log has no result for it"
        elif result.recorded and failure.type == "Error":
            view["outcome"] = " from the log, where it failed"
        elif failure.kind == "arguments":
            view["verb"], view["outcome"] = "did not run", ": the arguments do not fit the tool"
        elif failure.kind == "limit":
            view["outcome"] = f", which was stopped at a limit{place}"
    elif result.recorded:
        view["outcome"] = " from the log"
    if seen.approval:
        view["outcome"] = " with the user's approval" + view.get("outcome", "")
    if seen.converted is not None:
        view["call"] = Call(call.tool, seen.converted).spelled_out
        view["outcome"] = view.get("outcome", "") + f" (converted from {call.spelled_out})"
    return view


def _badge(step: Step, findings: Sequence[Finding]) -> tuple[str, Tone]:
    for seen in step.all_observations:
        failure = seen.result.failure if seen.result else None
        if lacks_result(seen):
            return "no result", "warn"
        if failure and failure.kind == "arguments":
            return _FAILURES["bad-arguments"][:2]
        if failure and seen.variables:
            return "code failed", "warn"
        if failure and failure.verbatim:
            # The log does not say whether the tool or the framework wrote the error.
            return "error in the log", "warn"
        if seen.status != "ok":
            return _FAILURES[seen.status][:2]
    if isinstance(step.decision, Malformed) and not step.observations:
        return "ends silently", "bad"
    if findings:
        return findings[0].code.replace("-", " "), "warn"
    match step.decision:
        case Act(calls):
            made = [seen.call for seen in step.tool_calls if seen.call]
            return f"calls {_names(made or calls)}", "good"
        case Finish():
            return "answers", "good"
        case _:
            return "summarises" if step.context.demand else "thinks", "good"


def _caption(step: Step) -> str:
    match step.decision:
        case _ if any(seen.variables for seen in step.observations):
            return "The loop finds a block of code, to run in a sandbox."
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
        case _ if step.context.demand:
            return "The loop looks for no action. It sends this summary in place of those steps."
        case _:
            return "The loop finds only a thought, and goes on."


def _names(calls: Sequence[Call]) -> str:
    return one_line(", ".join(dict.fromkeys(call.tool for call in calls)), _LONGEST_NAME)


def message_view(reply: str, findings: Sequence[Finding] = ()) -> MessageView | None:
    """A native reply taken apart, with each underline moved into its field.

    None for plain text, and for a message that is too broken to take apart.
    """
    message = parse_reply(reply)
    if message.broken or message.text == reply or len(message.calls) > _MOST_CALLS:
        return None

    def view(field: Field) -> FieldView:
        faults: list[Underline] = []
        for finding in findings:
            if spans := [(a, b) for a, b in map(field.from_reply, finding.spans) if a < b]:
                faults.append({"code": finding.code, "spans": spans})
        return {"text": field.text, "faults": faults} if faults else {"text": field.text}

    return {
        "reasoning": view(message.reasoning_field),
        "content": view(message.text_field),
        "calls": [
            {"id": view(call.id), "name": view(call.name), "arguments": view(call.arguments)}
            for call in message.call_fields
        ],
        "cutOff": message.cut_off,
    }


def _outline_line(step: Step, findings: Sequence[Finding], badge: str | None) -> Line:
    """`badge` names the step's problem, if it has one."""
    calls = [seen.call for seen in step.tool_calls or step.observations if seen.call]
    said = step.decision.answer if isinstance(step.decision, Finish) else step.reply
    # A failing command is everyday work, so whatever else was found says more.
    codes = [found.code.replace("-", " ") for found in findings if found.code != "tool-error"]
    errors = [s.result.text for s in step.observations if s.result and s.result.failure]
    error = errors[0].strip().rpartition("\n")[2] if errors else ""
    text = "\n".join((s.result and s.result.text) or s.text for s in step.observations).strip()
    lines, last = text.count("\n") + 1, text.rpartition("\n")[2]
    result = f"{lines:,} lines" if lines > 3 else f"… {last}" if lines > 1 else text or "no output"
    if not step.observations:
        result = "answers" if isinstance(step.decision, Finish) else "thinks"
    return {
        "tools": list(dict.fromkeys(call.tool for call in calls)),
        "gist": one_line(" · ".join(map(_values, calls)) if calls else said, _LONGEST_GLIMPSE),
        "outcome": codes[0] if codes else one_line(error or badge or result, _LONGEST_GLIMPSE),
    }


def _values(call: Call) -> str:
    values = [call.input] if isinstance(call.input, str) else call.input.values()
    texts = (v if isinstance(v, str) else dump(v) for v in values)
    # Those of one line come first, since they say where: a path, a command, a pattern.
    ordered = sorted(texts, key=lambda text: "\n" in text)
    return " ".join(text[:_LONGEST_GLIMPSE] for text in ordered)
