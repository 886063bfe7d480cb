"""Findings about parsing: a refused reply, or a reader that did not do what the model meant."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from react_core.agent import Agent, Format, Tools
from react_core.diagnostics.diagnosis import (
    cause,
    correct,
    describe_fault,
    equivalent,
    fill,
    shorten,
    tidy_spans,
)
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import per_step
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.moves import Interpretation, ReplyFault, trimmed
from react_core.diagnostics.forgiving.normalise import as_text
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import Wrapper, is_forgiving, strict_of
from react_core.formats.base import StrictFormat
from react_core.json_text import Span, dump
from react_core.memo import remembered_with_tools
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed, Run, Step, Think

_EVIDENCE = 200
# By the kind of fault, or else by the code.
_ADVICE = {
    "call-as-content": "Start the server with this model's tool-call parser and chat template.",
    "invented-observation": "Turn on the stop sequence, and tell the model to wait for the result.",
    "action-ignored": "Ask for one action or one answer in each reply.",
    "text-dropped": "Use a format that can carry this text, or the forgiving reader.",
    "stray-text": "Show the model a plain example, or use the forgiving reader.",
    "repaired": "Correct the prompt too: a strict reader would not have read this as it was meant.",
}
# Faults that make a strict reader act on the wrong part of a reply.
_MISDIRECTS = (
    *("call-as-content", "think-block", "example", "quoted-label", "label-in-text"),
    *("idle-action", "runs-on"),
)
# Faults that leave a reply unclear: those that lose text, and those that another finding shows.
_LOSES_TEXT = ("empty", "several-answers", "cut-off", "bad-json", "empty-answer", "missing-input")
_SHOWN_ANYWAY = (
    *("action-and-answer", "action-none", "empty-action", "unclear-name"),
    *("missing-input", "observation-first"),
)
# Faults that add text to an input or an answer.
_ADDS_TEXT = ("quotes", "markup", "named-input", "stop-remnant", "fence", "think-block", "runs-on")


def refused_in_log(agent: Agent, run: Run) -> Iterator[Finding]:
    """Such a reply is a mark and no step, since in `native` its text would be an answer."""
    for mark in agent.log.marks:
        step = mark.after - run.earlier_calls
        if mark.kind == "refused-reply" and bool(run.earlier_calls) <= step <= len(run.steps):
            title = f"The loop refused the {'next' if step else 'first'} reply"
            message = "The log's loop found no call in it that it could run."
            yield Finding("malformed", step or None, title, message, shorten(mark.text, _EVIDENCE))


@per_step
def parse_problems(agent: Agent, run: Run, number: int) -> Iterator[Finding]:
    format, step = agent.format, run.steps[number - 1]
    # A fix depends on the step only in a numbered format, or for the id of a leaked call.
    may_leak = format.chat and not step.observations
    label = number if may_leak or "{n}" in strict_of(format).thought_label else 1
    for found in review(step.reply, agent.toolbox.tools, format, label):
        yield replace(found, step=number)
    if len(step.raw_reply.text) != len(step.reply):
        yield from _cut_by_stop_sequence(agent, step, number)


@dataclass(frozen=True, slots=True)
class _ParsedReply:
    """One reply, what the loop made of it, and what the model meant by it."""

    format: StrictFormat
    tools: Tools
    reply: str
    decision: Decision
    reading: Interpretation

    def finding(
        self, code: str, title: str, message: str, spans: Iterable[Span], kind: str = ""
    ) -> Finding:
        """`kind` is that of the fault behind it, if there is one."""
        spans = tidy_spans(spans)
        quoted = self.reply[spans[0][0] : spans[-1][1]] if spans else self.reply
        evidence, advice = shorten(quoted, _EVIDENCE), _ADVICE.get(kind) or _ADVICE[code]
        return Finding(code, None, title, message, evidence, advice, spans)

    def about(self, code: str, fault: ReplyFault) -> Finding:
        title, sentence = describe_fault(fault, self.format)
        return self.finding(code, title, f"{sentence} {self.effect}", fault.spans, fault.kind)

    @property
    def effect(self) -> str:
        """What came of the reading."""
        if isinstance(self.decision, Finish) and self.reading.fault("call-as-content"):
            calls = self.reading.meant.calls if isinstance(self.reading.meant, Act) else ()
            never = " and ".join(_spelled(call) for call in calls[:3]) or "The call"
            return f"{never} never ran, and the run ended with this text as its answer."
        if isinstance(self.decision, Finish):
            return f"The run ended with the answer “{_shown(self.decision.answer)}”."
        call = self.decision.calls[0] if isinstance(self.decision, Act) else None
        if call and call.tool not in self.tools:
            return "No tool ran."
        given = _text(self.decision, self.tools)
        return f"The loop called {_shown(call.tool)} with “{_shown(given)}”." if call else ""


@remembered_with_tools
def review(reply: str, tools: Tools, format: Format, number: int) -> list[Finding]:
    """The findings about how one reply is parsed, with no step. The list must not be changed."""
    findings, decision = [], format.parse(reply, tools)
    if isinstance(decision, Malformed):
        title, evidence, advice = decision.title, shorten(reply, _EVIDENCE), f"Use {format.usage}"
        found = Finding("malformed", None, title, decision.hint, evidence, advice, decision.spans)
        is_cut_off = title == FAULTS["cut-off"].title
        findings.append(replace(found, superseded_by="cut-off") if is_cut_off else found)
    if not isinstance(format, Wrapper):
        return findings  # a strategy's plain prose has no syntax to misread
    strict = strict_of(format)
    case = _ParsedReply(strict, tools, reply, decision, understand(reply, strict, tools))
    findings += _invented_observation(case)
    if not isinstance(decision, Malformed | Think):
        if is_forgiving(format) or not _passed_over_a_call(case):
            findings += _ignored_moves(case)
        findings += _repairs(case) if is_forgiving(format) else _wrong_reading(case, bool(findings))
    if not findings:
        return findings
    # Written again here because a reader is not told the step's number, which a fix may need.
    fix = correct(strict, reply, case.reading, tools, number)
    meant = case.reading.meant
    was_misread = not (isinstance(decision, Malformed) or equivalent(decision, meant, tools))
    if fix is None and was_misread and isinstance(meant, Finish):
        # Where a format has room for one line of an answer, the words at least can all be kept.
        joined = replace(case.reading, meant=Finish(" ".join(meant.answer.split())))
        fix = correct(strict, reply, joined, tools, number)
    return [replace(found, fix=fix) for found in findings]


def _invented_observation(case: _ParsedReply) -> Iterator[Finding]:
    if fault := case.reading.fault("invented-observation"):
        effect = (
            "the answer rests on a guess"
            if isinstance(case.decision, Finish)
            else "it stays in the transcript, where the model will take it for a fact"
        )
        message = f"No tool produced this text: the model made it up, and {effect}."
        title = FAULTS[fault.kind].title
        yield case.finding("invented-observation", title, message, fault.spans)


def _passed_over_a_call(case: _ParsedReply) -> bool:
    """Whether the strict reader could not read the first action, and so ran a later one."""
    moves = case.reading.moves
    if case.format.chat or not isinstance(case.decision, Act) or not case.reading.meant:
        return False
    if len(moves) < 2 or any(move.kind != "call" for move in moves[:2]):
        return False
    return isinstance(case.format.read(case.reply[: moves[1].span[0]], case.tools), Malformed)


def _ignored_moves(case: _ParsedReply) -> Iterator[Finding]:
    reading = case.reading
    calls = [move.span for move in reading.moves if move.kind == "call"]
    if isinstance(case.decision, Finish):
        answers = any(move.kind == "answer" for move in reading.moves)
        if calls and answers and not isinstance(reading.meant, Finish):
            message = "The reply also has a final answer, which wins, so the tool was never called."
            yield case.finding("action-ignored", "The action never ran", message, calls)
        return
    others = calls[len(case.decision.calls) :] if isinstance(case.decision, Act) else []
    if not others and (several := reading.fault("several-actions")):
        others = list(several.spans)
    if others:
        message = "The loop runs one action in a step, and the model is not told about the rest."
        yield case.finding("action-ignored", "Only one action ran", message, others)
    if both := reading.fault("action-and-answer"):
        message = "The reply also has an action, which wins, so the answer was thrown away."
        yield case.finding("text-dropped", "The answer was ignored", message, [both.spans[-1]])


def _repairs(case: _ParsedReply) -> Iterator[Finding]:
    reading, format = case.reading, case.format
    unchanged = equivalent(format.read(case.reply, case.tools), case.decision, case.tools)
    if unchanged and not reading.fault("invented-observation", "several-actions"):
        return
    faults = [f for f in reading.faults if f.kind not in format.tolerates]
    first_of_each = {fault.kind: fault for fault in reversed(faults)}
    done = [fill(FAULTS[kind].repair, fault, format) for kind, fault in first_of_each.items()]
    text = _text(case.decision, case.tools)
    done = done[::-1] or ["kept every line" if "\n" in text else "found where the text ends"]
    listed = " and ".join(filter(None, [", ".join(done[:-1]), done[-1]]))
    spans = [span for fault in faults for span in fault.spans] or [_whole_move(case)]
    yield case.finding(
        "repaired", "The reply was repaired", f"The forgiving reader {listed}.", spans
    )


def _wrong_reading(case: _ParsedReply, explained: bool) -> Iterator[Finding]:
    reading, decision, tools = case.reading, case.decision, case.tools
    meant, called = reading.meant, decision.calls if isinstance(decision, Act) else ()
    # An unknown tool has a finding of its own.
    is_unknown = any(call.tool not in tools for call in called)
    if meant is None:
        shown: tuple[str, ...] = _SHOWN_ANYWAY if explained or is_unknown else ()
        # A native call's arguments arrive whole. `bad-arguments` reports one that is left out.
        shown += ("missing-input",) if case.format.chat else ()
        unclear = (f for f in reading.faults if FAULTS[f.kind].unclear and f.kind not in shown)
        if fault := next(unclear, None):
            yield case.about("text-dropped" if fault.kind in _LOSES_TEXT else "stray-text", fault)
        return
    if equivalent(decision, meant, tools):
        return
    only_the_name = is_unknown and isinstance(meant, Act) and not reading.fault(*_MISDIRECTS)
    if _passed_over_a_call(case):
        yield _wrong_part(case)
    elif type(decision) is type(meant) and (difference := _text_difference(case)):
        yield difference
    elif not (only_the_name or (explained and isinstance(decision, Finish))):
        yield _wrong_part(case)


def _wrong_part(case: _ParsedReply) -> Finding:
    reading = case.reading
    lost = "action-ignored" if isinstance(reading.meant, Act) else "text-dropped"
    fault = reading.fault(*_MISDIRECTS, "answer-as-action", "other-format", "named-input")
    if fault := fault or cause(reading, case.format):  # or it passed over what it could not read
        return case.about(lost, fault)
    message = f"The loop took another part of the reply for the model's decision. {case.effect}"
    return case.finding(lost, "The wrong part was read", message, [_whole_move(case)])


def _text_difference(case: _ParsedReply) -> Finding | None:
    """The text that the tool or the answer gained or lost, if that is all that went wrong."""
    got, meant = _text(case.decision, case.tools).strip(), _text(case.reading.meant, case.tools)
    what = "answer" if isinstance(case.decision, Finish) else "input"
    wrapped = case.reading.fault("named-input", "quotes", "markup")
    if got == meant or not (wrapped or got in meant or meant in got or got in ("", "{}")):
        return None
    lost = got in meant or got == "{}"
    spans = _outside(case, *((got, meant) if lost else (meant, got)))
    if lost:
        kept_first_line = "\n" in meant and got in ("", meant.partition("\n")[0].strip())
        why = (
            "reads only the line that the label is on"
            if kept_first_line and not case.format.encloses
            else "strips quotes from the ends of an input, even one that belongs to it"
            if meant.strip('"') == got
            else f"did not take all of the {what} for part of it"
        )
        message = f"This loop {why}. {case.effect}"
        return case.finding("text-dropped", f"Part of the {what} was lost", message, spans)
    for fault in case.reading.faults:
        overlaps = any(a < d and c < b for a, b in fault.spans[:9] for c, d in spans)
        # A closing quote also comes along with whatever follows it, and is then not the cause.
        is_incidental = fault.kind == "quotes" and any(end - start > 3 for start, end in spans)
        if overlaps and fault.kind in _ADDS_TEXT and not is_incidental:
            return case.about("stray-text", replace(fault, spans=tuple(spans)))
    if case.reading.fault("markdown") and got.strip("*_` \n") == meant:
        message = f"The Markdown around the label runs on into the {what}. {case.effect}"
        return case.finding("stray-text", "The label's Markdown came along", message, spans)
    why = f"The loop took the text next to the {what} for part of it"
    if what == "input" and case.format.reads_input_to:
        why = f"This loop reads an input to {case.format.reads_input_to}, whatever is there"
    message = f"{why}. {case.effect}"
    return case.finding("stray-text", f"The {what} has stray text in it", message, spans)


def _outside(case: _ParsedReply, part: str, whole: str) -> list[Span]:
    """The places in the reply of what `whole` has beyond `part`."""
    move = _whole_move(case)
    start, offset = case.reply.find(whole, move[0]), whole.find(part)
    if start < 0:  # it begins before the move, in a <think> block
        start, offset = case.reply.find(whole), whole.rfind(part)
    if start < 0 or offset < 0:
        return [move]
    ends = ((start, start + offset), (start + offset + len(part), start + len(whole)))
    return [trimmed(case.reply, *span) for span in ends]


def _whole_move(case: _ParsedReply) -> Span:
    chosen = case.reading.chosen
    return chosen.span if chosen else trimmed(case.reply, 0, len(case.reply))


def _text(decision: Decision | None, tools: Tools) -> str:
    if not isinstance(decision, Act):
        return decision.answer if isinstance(decision, Finish) else ""
    given = as_text(decision.calls[0].tool, decision.calls[0].input, tools)
    return given if isinstance(given, str) else dump(given)


def _spelled(call: Call) -> str:
    given = {} if isinstance(call.input, str) else call.input
    listed = ", ".join(f"{name}={dump(value)}" for name, value in given.items())
    return f"{_shown(call.tool)}({_shown(listed)})"


def _shown(text: str) -> str:
    return shorten(text, 60).replace("\n", "⏎")


def _cut_by_stop_sequence(agent: Agent, step: Step, number: int) -> Iterator[Finding]:
    """A stop sequence is meant to cut off an invented Observation, but it can cut real text."""
    strict, tools, written = strict_of(agent.format), agent.toolbox.tools, step.raw_reply.text
    meant = understand(written, strict, tools).meant
    if meant and not equivalent(meant, understand(step.reply, strict, tools).meant, tools):
        start, end = trimmed(written, len(step.reply), len(written))
        yield Finding(
            "text-dropped",
            number,
            "The stop sequence cut the reply short",
            "The reply's own text has the stop sequence in it, so the loop never saw the rest.",
            shorten(written[start:end], _EVIDENCE),
            "Reword that line, or turn the stop sequence off.",
            ((start, end),),
        )
