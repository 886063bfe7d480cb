"""From a reply's moves to the one thing that they plainly mean, or why there is none."""

import re
from dataclasses import replace

from react_core.agent import Tools
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.marks import find_marks, half_a_label, hide_thinking
from react_core.diagnostics.forgiving.moves import Interpretation, Move, ReplyFault, trimmed
from react_core.diagnostics.forgiving.normalise import _normalise_name, _normalise_value, as_text
from react_core.diagnostics.forgiving.scanner import Scanner
from react_core.formats.base import StrictFormat
from react_core.json_text import Span
from react_core.messages import Call
from react_core.run import Act, Finish

_SAYS_EXAMPLE = re.compile(
    r"(?:example|e\.g\.|looks? like|format|template|earlier|last time|previous)"
    r"[^\n]*+\s*+(?:```\w*\s*+)?\Z",
    re.IGNORECASE,
)
_INTRODUCED = re.compile(r":\s*+(?:```\w*\s*+)?\Z")
_PROSE_AFTER_FENCE = re.compile(r"```\s++(?!Thought)[A-Za-z]")
# What is left between a thought and the move that follows it.
_LEAD_IN = re.compile(
    r"(?:\s|```\w*|\[|`|\**Action(?: \d+)?\**:\**|<\|[\w]+\|>(?:assistant)?"
    r"|<｜[^｜]+｜>(?:function)?|<tool_call>|<function_calls>|TOOL_CALLS\])*+\Z"
)
_OPENING = re.compile(r"\s*+(?:```\w*+\s*+)?")
_THINK_TAG = re.compile(r"</?\w+>|\[/?THINK\]|<\|channel\|>\w+|<\|\w+\|>")
_NOTHING_WRITTEN = re.compile(r"(?:\s|```\w*+|\{\}|\[\])*+")


def understand_text(reply: str, format: StrictFormat, tools: Tools) -> Interpretation:
    text, blocks = hide_thinking(reply)
    layout = Layout(text, find_marks(text), format, tools)
    moves, faults = _own_moves(layout)
    if blocks:
        faults.append(ReplyFault("think-block", tuple(blocks)))
    if observations := [move.span for move in moves if move.kind == "observation"]:
        faults.append(ReplyFault("invented-observation", tuple(observations)))

    # Whatever follows an observation, or the end of the turn, rests on made-up text.
    turn: list[Move] = []
    for move in moves:
        if move.kind in ("observation", "stop"):
            faults += move.faults if move.kind == "stop" else ()
            break
        turn.append(move)
    chosen = _choose(turn, format, faults)
    if chosen:
        faults += [*chosen.faults, *_foreign(chosen, layout), *_labels_inside(chosen, layout)]
    elif not turn:
        faults.append(_why_no_move(layout, blocks, observations))
    if half := half_a_label(text):  # then that is why the rest is missing
        cut_off = ReplyFault("cut-off", (half,), "a label")
        faults = [cut_off if f.kind in ("missing-input", "only-thought") else f for f in faults]

    start = moves[0].span[0] if moves else len(text)
    thought = _thought(layout, start, faults) or (chosen.thought if chosen else "")
    thought = thought or " ".join(_THINK_TAG.sub("", reply[slice(*b)]).strip() for b in blocks)
    meant = None
    if chosen and not any(FAULTS[fault.kind].unclear for fault in faults):
        meant = decision_of(chosen, tools)
    return Interpretation(meant, thought.strip(), tuple(faults), tuple(moves), chosen)


def decision_of(move: Move, tools: Tools) -> Act | Finish:
    if move.kind == "answer":
        return Finish(str(move.value))
    return Act((Call(move.name, as_text(move.name, move.value or "", tools)),))


def normalise(move: Move, tools: Tools) -> None:
    if any(fault.kind in ("cut-off", "bad-json") for fault in move.faults):
        return
    if move.kind == "call":
        _normalise_name(move, tools)
    if move.kind in ("call", "answer"):
        _normalise_value(move, tools)


def _own_moves(layout: Layout) -> tuple[list[Move], list[ReplyFault]]:
    """The moves that the model makes, without those that it only quotes."""
    moves = Scanner(layout, lenient=False).scan()
    if not moves or moves[0].kind == "observation" or moves[0].style == "lone-input":
        moves = Scanner(layout, lenient=True).scan()
    for move in moves:
        normalise(move, layout.tools)
    quoted = _quoted_moves(layout, moves) if len(moves) > 1 else 0
    faults = [ReplyFault("example", tuple(move.span for move in moves[:quoted]))] if quoted else []
    return moves[quoted:], faults


def _quoted_moves(layout: Layout, moves: list[Move]) -> int:
    """How many moves at the start are only an example, set off from the real one that follows."""
    first = moves[0]
    lead_in = layout.before(first.span[0])
    if not first.set_off:
        return 0
    if first.style in ("json", "native"):  # real objects are fenced too, so it takes a cue
        return int(moves[1].kind in ("call", "answer") and bool(_SAYS_EXAMPLE.search(lead_in)))
    count = next((place for place, move in enumerate(moves) if not move.set_off), 0)
    introduced = _INTRODUCED.search(lead_in) or _SAYS_EXAMPLE.search(lead_in)
    between = layout.text[moves[count - 1].span[1] : moves[count].span[0]]
    introduced = introduced or _PROSE_AFTER_FENCE.search(between)
    return count if introduced and moves[count].kind in ("call", "answer") else 0


def _choose(turn: list[Move], format: StrictFormat, faults: list[ReplyFault]) -> Move | None:
    calls = [move for move in turn if move.kind == "call"]
    answers = [move for move in turn if move.kind == "answer"]
    idle = [move for move in turn if move.kind == "nothing"]
    if calls and answers:
        faults.append(ReplyFault("action-and-answer", (calls[0].span, answers[0].span)))
    elif len({str(answer.value) for answer in answers}) > 1:
        faults.append(ReplyFault("several-answers", tuple(answer.span for answer in answers)))
    elif len(answers) > 1:
        faults.append(ReplyFault("repeated-answer", tuple(answer.span for answer in answers[1:])))
    elif len(calls) > 1 and not format.chat:
        faults.append(ReplyFault("several-actions", tuple(call.span for call in calls[1:])))
    if idle and (answers or calls):
        faults.append(ReplyFault("idle-action", tuple(move.span for move in idle)))
    return next(iter(calls or answers or idle), None)


def _foreign(move: Move, layout: Layout) -> list[ReplyFault]:
    """The faults that depend on which format the model was asked for."""
    asked, style = layout.format.name, move.style
    start, end = move.span
    same_label = layout.format.spell_answer("", 1) == "Final Answer: "
    if move.kind == "answer" and not move.name and style == "classic" and same_label:
        style = asked
    if style not in (asked, "", "lone-input"):
        return [ReplyFault("other-format", (move.span,), style)]
    fenced = layout.is_fenced(start)
    if layout.format.json_in_text and style == asked:
        before = trimmed(layout.text, 0, start)
        prose = layout.text[slice(*before)].strip("`[ \r\n") not in ("", "json")
        return [ReplyFault("json-surroundings", (before,))] if prose and not fenced else []
    following = layout.mark_after(end)
    if following and following.kind == "fence" and not layout.text[end : following.start].strip():
        return [ReplyFault("fence", ((following.start, following.end),))]
    return []


def _labels_inside(move: Move, layout: Layout) -> list[ReplyFault]:
    """The labels in an input or an answer that the strict reader will take for real ones."""
    labels = layout.format.labels_anywhere
    found = (
        list(labels.finditer(layout.text, *move.value_span)) if labels and move.value_span else []
    )
    return (
        [ReplyFault("label-in-text", tuple(m.span() for m in found), found[0][0])] if found else []
    )


def _why_no_move(layout: Layout, blocks: list[Span], observations: list[Span]) -> ReplyFault:
    span = trimmed(layout.text, 0, len(layout.text))
    marks = [mark for mark in layout.marks if mark.kind != "fence"]
    if observations:
        return ReplyFault("observation-first", (observations[0],))
    if all(mark.kind == "stop" for mark in marks) and (
        span[0] == span[1] or (marks and marks[0].start <= span[0])
    ):
        return ReplyFault("only-thinking", tuple(blocks)) if blocks else ReplyFault("empty", ())
    if _NOTHING_WRITTEN.fullmatch(layout.text):
        return ReplyFault("empty", (span,))
    for mark in marks:
        names_a_tool = mark.kind == "action" and layout.is_real_call(mark)
        if mark.form == "inline" and (mark.kind == "answer" or names_a_tool):
            return ReplyFault("label-in-sentence", ((mark.start, mark.end),), mark.word)
        if mark.kind == "object" and layout.starts_line(mark.start):
            return ReplyFault("json-without-action", (span,))
    if marks and marks[0].kind == "thought":
        is_blank = not layout.text[marks[0].end :].strip()
        return ReplyFault("empty" if is_blank else "only-thought", (span,))
    return ReplyFault("prose", (span,))


def _thought(layout: Layout, end: int, faults: list[ReplyFault]) -> str:
    """The words before the first move, without their label. Notes the labels that they quote."""
    text, start = layout.text, 0
    opening = _OPENING.match(text)
    for mark in layout.marks:
        if mark.start >= end:
            break
        if mark.kind == "thought" and opening and mark.start <= opening.end():
            start = mark.end
            faults += [replace(fault, kind="thought-label") for fault in mark.faults[:1]]
        elif mark.form in ("inline", "tag") and mark.kind in ("action", "answer", "input"):
            faults.append(ReplyFault("quoted-label", ((mark.start, mark.end),), mark.word))
    thought = text[start:end].rstrip()
    if thought.endswith((":", "`", "[", "*", ">", "]", "json", "function", "xml", "text", "code")):
        lead_in = _LEAD_IN.search(thought, max(0, len(thought) - 80))
        if lead_in and ("\n" in lead_in[0] or lead_in.start() == 0):
            thought = thought[: lead_in.start()]
    return thought.strip()
