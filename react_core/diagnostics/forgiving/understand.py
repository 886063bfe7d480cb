"""From a reply's moves to the one thing that they plainly mean, or why there is none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile
from json import JSONDecodeError

from react_core.agent import Tools
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.loose_json import read_arguments
from react_core.diagnostics.forgiving.marks import find_marks, half_a_label, hide_thinking
from react_core.diagnostics.forgiving.moves import (
    STYLES,
    Interpretation,
    Move,
    ReplyFault,
    Value,
    trimmed,
)
from react_core.diagnostics.forgiving.normalise import (
    as_keywords,
    as_text,
    is_placeholder,
    normalise,
)
from react_core.diagnostics.forgiving.scanner import Scanner
from react_core.diagnostics.forgiving.tokens import leaked_calls
from react_core.formats.base import StrictFormat
from react_core.formats.code import CODE, as_code, blocks_in, code_at
from react_core.formats.native import NATIVE
from react_core.json_text import Field, Span, load
from react_core.memo import remembered_with_tools
from react_core.messages import Call, Message, parse_reply
from react_core.run import Act, Finish
from react_core.tools.source import SourceError, parse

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

_OBSERVATION = re.compile(r"^Observation(?: \d+)?:[ \t]*\S.*", re.MULTILINE)
_BLOCK_OPENING = re.compile(r"(?:```\w*+\s*+|<code>)\Z")
_BARE_CODE = re.compile(r"\s*+(?:Thought: ?(.*+)\s++)?(?=(?:print|final_answer)\(.*\)\s*+\Z)")
_OPENS_WITH_A_LABEL = re.compile(r"[\s*#`]*+(?:Thought|Action)(?: \d+)?\**:")


def understand(reply: str, format: StrictFormat, tools: Tools) -> Interpretation:
    """The reading is shared between callers, and must not be changed."""
    return _understand(reply, tools, format)


@remembered_with_tools
def _understand(reply: str, tools: Tools, format: StrictFormat) -> Interpretation:
    if format.chat:
        return _understand_message(reply, tools)
    if format is CODE:
        return _understand_code(reply, tools)
    if format.name not in STYLES and isinstance(read := format.read(reply, tools), Act | Finish):
        # A syntax that the scanner does not know means what its own reader says.
        before = reply.partition(format.spell(read, "", 1) or reply)[0].strip()
        return Interpretation(read, before.removeprefix(format.thought_label), ())
    return _understand_text(reply, format, tools)


def _understand_code(reply: str, tools: Tools) -> Interpretation:
    text, drafts = hide_thinking(reply)
    blocks, closed = blocks_in(text)
    if not blocks:
        other = _understand_text(reply, CODE, tools)
        if bare := _BARE_CODE.match(text):
            fault = ReplyFault("no-block", (span := trimmed(text, bare.end(), len(text)),))
            return Interpretation(code_at(text, [span]), bare[1] or "", (fault,))
        return replace(other, meant=other.meant and as_code(other.meant))
    faults = [ReplyFault("think-block", tuple(drafts))] if drafts else []
    if not closed:
        faults.append(ReplyFault("unclosed-block", (trimmed(text, *blocks[-1]),)))
    for (_, end), (start, _) in pairwise([*blocks, (len(text), 0)]):
        if made_up := _OBSERVATION.search(text, end, start):
            faults.append(ReplyFault("invented-observation", (made_up.span(),)))
            blocks = [block for block in blocks if block[1] <= end]
            break
    code = code_at(text, blocks)
    thought = _BLOCK_OPENING.sub("", text[: blocks[0][0]]).strip().removeprefix("Thought:")
    if not closed:
        try:
            parse(code.calls[0].arguments)
        except SourceError:
            cut_off = ReplyFault("cut-off", (trimmed(text, *blocks[-1]),), "its code")
            return Interpretation(None, thought.strip(), (cut_off,))
    return Interpretation(code, thought.strip(), tuple(faults))


def _understand_text(reply: str, format: StrictFormat, tools: Tools) -> Interpretation:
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


def _understand_message(reply: str, tools: Tools) -> Interpretation:
    """In a `native` reply, plain text is an answer and several calls are normal."""
    message = parse_reply(reply)
    if message.broken or message.calls:
        return _calls(message, tools) or _broken_message(reply, tools)
    if not message.text.strip() and message.reasoning.strip():
        return _reasoning(message.reasoning_field, tools)
    reading = _content(message.text, tools)
    return reading if message.text == reply else _in_reply(reading, message.text_field)


def _in_reply(reading: Interpretation, field: Field) -> Interpretation:
    """An interpretation of one field, with its spans moved to their places in the whole reply."""
    place = field.to_reply
    faults = [replace(f, spans=tuple(map(place, f.spans[:9]))) for f in reading.faults[:20]]
    moves = [
        replace(move, span=place(move.span), name_span=None, value_span=None)
        for move in reading.moves[:50]
    ]
    return Interpretation(reading.meant, reading.thought, tuple(faults), tuple(moves))


def _reasoning(reasoning: Field, tools: Tools) -> Interpretation:
    moves = leaked_calls(reasoning.text, tools)
    if not moves:
        return Interpretation(None, "", (ReplyFault("only-reasoning", (reasoning.span,)),))
    reading = _leak(moves, "call-in-reasoning", "", (), tools)
    return _in_reply(reading, reasoning)


def _leak(
    moves: list[Move], kind: str, thought: str, others: Sequence[ReplyFault], tools: Tools
) -> Interpretation:
    for move in moves:
        normalise(move, tools)
    faults = (ReplyFault(kind, tuple(move.span for move in moves)), *others)
    return _with_every_call(Interpretation(None, thought, faults, tuple(moves), moves[0]), tools)


def _calls(message: Message, tools: Tools) -> Interpretation | None:
    """None if the message's shape is at fault, as when a call's arguments are a list."""
    moves, faults, text = [], [], message.text
    for call, fields in zip(message.calls, message.call_fields, strict=True):
        decoded = call.decoded()
        values: Sequence[Value] = [call.arguments]
        found: list[ReplyFault] = []
        if not isinstance(decoded.input, str):
            values = [dict(decoded.input)]
        else:
            objects, found = read_arguments(call.arguments)
            if not found or fields.arguments.written.startswith("["):
                return None
            # One object sent twice over is one call.
            values = [each for each, _ in groupby(objects)] or values
        faults += [replace(f, spans=tuple(map(fields.arguments.to_reply, f.spans))) for f in found]
        for place, given in enumerate(values):
            span, origin = fields.name.span, None if place else call
            moves.append(Move("call", span, "native", call.tool, span, given, call=origin))
            if not any(FAULTS[fault.kind].unclear for fault in found):
                normalise(moves[-1], tools)
    if not faults:
        faults = [fault for move in moves for fault in move.faults]
        if invented := _OBSERVATION.search(text):
            span = message.text_field.to_reply(invented.span())
            faults.append(ReplyFault("invented-observation", (span,)))
            text = text[: invented.start()]
    if len(moves) > 1 and any(move.kind == "answer" for move in moves):
        faults.append(ReplyFault("action-and-answer", tuple(move.span for move in moves)))
    reading = Interpretation(None, text.strip(), tuple(faults), tuple(moves))
    return _with_every_call(reading, tools) if moves else None


def _call_of(move: Move, tools: Tools) -> Call:
    given = as_keywords(move.name, "" if move.value is None else move.value, tools)
    return replace(move.call, tool=move.name, input=given) if move.call else Call(move.name, given)


def _with_every_call(reading: Interpretation, tools: Tools) -> Interpretation:
    turn = list(takewhile(lambda move: move.kind not in ("observation", "stop"), reading.moves))
    faults = tuple(dict.fromkeys([*reading.faults, *(f for move in turn for f in move.faults)]))
    calls = [move for move in turn if move.kind == "call"]
    meant = reading.meant
    if any(FAULTS[fault.kind].unclear for fault in faults if calls or not meant):
        meant = None
    elif calls:
        meant = Act(tuple(_call_of(move, tools) for move in calls))
    elif turn and not meant:
        meant = Finish(str(turn[0].value))
    return replace(reading, meant=meant, faults=faults)


def _broken_message(reply: str, tools: Tools) -> Interpretation:
    reading = _with_every_call(_understand_text(reply, NATIVE, tools), tools)
    if reading.fault("cut-off", "bad-json", "json-syntax", "arguments-not-object"):
        return reading
    fault = ReplyFault("message-shape", (trimmed(reply, 0, len(reply)),))
    try:
        load(reply)
    except JSONDecodeError as error:
        at = min(error.pos, len(reply) - 1)
        kind = "json-syntax" if reading.meant else "bad-json"
        detail = "text that JSON does not allow" if reading.meant else "the message"
        fault = ReplyFault(kind, ((at, min(len(reply), at + 12)),), detail)
    except ValueError:
        pass
    if not reading.moves:
        return Interpretation(None, "", (replace(fault, kind="bad-json", detail="the message"),))
    return replace(reading, faults=(fault, *reading.faults))


def _content(content: str, tools: Tools) -> Interpretation:
    """Plain content is the answer, unless it is plainly a step written in a text format."""
    reading = _understand_text(content, NATIVE, tools)
    text, blocks = hide_thinking(content)
    invented = reading.fault("invented-observation")
    turn = text[: invented.spans[0][0]] if invented else text
    if moves := leaked_calls(turn, tools):
        others = [f for f in reading.faults if f.kind in ("think-block", "invented-observation")]
        return _leak(moves, "call-as-content", text[: moves[0].span[0]].strip(), others, tools)
    if _OPENS_WITH_A_LABEL.match(text) or any(_is_a_step(m, tools) for m in reading.moves[:2]):
        reading = _with_every_call(reading, tools)
        inner = parse_reply(content)
        is_message = inner.broken or inner.text != content
        if reading.chosen and reading.chosen.kind == "call" and not is_message:
            return replace(
                reading,
                faults=(ReplyFault("call-as-content", (reading.chosen.span,)), *reading.faults),
            )
        return reading
    faults = [ReplyFault("think-block", tuple(blocks))] if blocks else []
    stop = next((mark for mark in find_marks(text) if mark.kind == "stop"), None)
    if stop and text.startswith(("<", "["), stop.start):
        faults.append(
            ReplyFault("stop-remnant", ((stop.start, stop.end),), text[stop.start : stop.end])
        )
        text = text[: stop.start]
    span = trimmed(text, 0, len(text))
    move = Move("answer", span, "native", value=text.strip(), value_span=span)
    if not text.strip():
        faults.append(ReplyFault("only-thinking" if blocks else "empty", tuple(blocks)))
    elif is_placeholder(text.strip()):
        faults.append(ReplyFault("placeholder", (span,), text.strip()))
    else:
        return Interpretation(Finish(text.strip()), "", tuple(faults), (move,), move)
    return Interpretation(None, "", tuple(faults))


def _is_a_step(move: Move, tools: Tools) -> bool:
    kinds = {fault.kind for fault in move.faults}
    if move.kind == "answer":
        return bool(move.name) or not kinds & {
            "label-spelling",
            "tag-spelling",
            "json-keys",
            "mid-line",
        }
    if move.kind != "call" or (move.style == "self-ask" and move.span[0] > 0):
        return False
    return move.name in tools or move.style == "native" or "call-tokens" in kinds
