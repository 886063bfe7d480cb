"""From a reply's moves to the one thing that they plainly mean, or why there is none."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from react_core.agent import Tools
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.leaks import leaked_calls
from react_core.diagnostics.forgiving.loose_json import read_arguments
from react_core.diagnostics.forgiving.markers import find_markers, hide_thinking
from react_core.diagnostics.forgiving.moves import Interpretation, Move, ReplyFault, Value, trimmed
from react_core.diagnostics.forgiving.normalise import (
    as_keywords,
    as_text,
    is_placeholder,
    normalise,
)
from react_core.diagnostics.forgiving.scanner import Scanner
from react_core.formats.base import StrictFormat
from react_core.formats.code import CODE, as_code, blocks_in, code_at
from react_core.formats.native import NATIVE
from react_core.json_text import Span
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
_SYNTAX = re.compile(r"[<{]|\w[\[(]")
_NOTHING_WRITTEN = re.compile(r"(?:\s|```\w*+|\{\}|\[\])*+")

_OBSERVATION = re.compile(r"^Observation(?: \d+)?:[ \t]*\S.*", re.MULTILINE)
_BLOCK_OPENING = re.compile(r"(?:```\w*+\s*+|<code>)\Z")
_BARE_CODE = re.compile(r"\s*+(?:Thought: ?(.*+)\s++)?(?=(?:print|final_answer)\(.*\)\s*+\Z)")
_OPENS_WITH_A_LABEL = re.compile(r"[\s*#`]*+(?:Thought|Action)(?: \d+)?\**:")


# The formats whose syntax the scanner knows. A move's `style` is one of these.
_KNOWN = ("classic", "numbered", "action-input", "em-dash", "json", "xml", "native", "self-ask")


def understand(reply: str, format: StrictFormat, tools: Tools) -> Interpretation:
    """The reading is shared between callers, and must not be changed."""
    return _understand(reply, tools, format)


@remembered_with_tools
def _understand(reply: str, tools: Tools, format: StrictFormat) -> Interpretation:
    if format.chat:
        return _understand_message(reply, tools)
    if format is CODE:
        return _understand_code(reply, tools)
    if format.name in _KNOWN:
        return _understand_text(reply, format, tools)
    # Any other syntax means what its own reader says. Of what that refuses, little is certain.
    if isinstance(read := format.read(reply, tools), Act | Finish):
        before = reply.partition(format.spell(read, "", 1) or reply)[0].strip()
        return Interpretation(read, before.removeprefix(format.thought_label), ())
    reading = _understand_text(reply, format, tools)
    if reading.meant and (fault := reading.fault("other-format", "markdown")):
        return replace(reading, faults=(fault,))
    fault = None if "\n" in reply.strip() else reading.fault("only-thought", "empty")
    return Interpretation(None, reading.thought, (fault,) if fault else ())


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
    layout = Layout(text, find_markers(text), format, tools)
    moves = Scanner(layout).scan(lenient=False)
    if not moves or moves[0].kind == "observation" or moves[0].has("input-without-action"):
        moves = Scanner(layout).scan(lenient=True)
    for move in moves:
        normalise(move, tools)
    quoted = _quoted_moves(layout, moves) if len(moves) > 1 else 0
    examples, moves = [move.span for move in moves[:quoted]], moves[quoted:]
    observations = [move.span for move in moves if move.kind == "observation"]
    places = {"example": examples, "think-block": blocks, "invented-observation": observations}
    faults = [ReplyFault(kind, tuple(spans)) for kind, spans in places.items() if spans]
    if chosen := _choose(moves, format, faults):
        faults += _faults_in_format(chosen, layout)
    else:
        faults.append(_why_no_move(layout, blocks, observations))
    thought = _thought(layout, moves[0].span[0] if moves else len(text), faults)
    thought = thought or (chosen.thought if chosen else "")
    thought = thought or " ".join(_THINK_TAG.sub("", reply[slice(*b)]).strip() for b in blocks)
    return _interpretation(moves, chosen, faults, thought, format, tools)


def _turn(moves: list[Move]) -> list[Move]:
    """Whatever follows an observation, or the end of the turn, rests on made-up text."""
    return list(takewhile(lambda move: move.kind not in ("observation", "stop"), moves))


def _interpretation(
    moves: list[Move],
    chosen: Move | None,
    faults: list[ReplyFault],
    thought: str,
    format: StrictFormat,
    tools: Tools,
) -> Interpretation:
    meant: Act | Finish | None = None
    if chosen and not any(FAULTS[fault.kind].unclear for fault in faults):
        if chosen.kind == "answer":
            meant = Finish(str(chosen.value))
        elif format.chat:
            meant = Act(tuple(_call_of(m, tools) for m in _turn(moves) if m.kind == "call"))
        else:
            meant = Act((Call(chosen.name, as_text(chosen.name, chosen.value or "", tools)),))
    return Interpretation(meant, thought.strip(), tuple(faults), tuple(moves), chosen)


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


def _choose(moves: list[Move], format: StrictFormat, faults: list[ReplyFault]) -> Move | None:
    """The move that counts. Notes its faults, and those of making several."""
    turn = _turn(moves)
    calls, answers, idle = ([m for m in turn if m.kind == k] for k in ("call", "answer", "nothing"))
    faults += [f for m in moves[len(turn) :][:1] if m.kind == "stop" for f in m.faults]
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
    counted = calls if format.chat and calls else (calls or answers or idle)[:1]
    faults += [fault for move in counted for fault in move.faults]
    return counted[0] if counted else None


def _faults_in_format(move: Move, layout: Layout) -> Iterator[ReplyFault]:
    """The faults that depend on which format the model was asked for."""
    format, text, style, (start, end) = layout.format, layout.text, move.style, move.span
    same_label = format.spell_answer("", 1) == "Final Answer: "
    if move.kind == "answer" and not move.name and style == "classic" and same_label:
        style = format.name
    following = layout.marker_after(end)
    if style not in (format.name, ""):
        yield ReplyFault("other-format", (move.span,), style)
    elif format.json_in_text and style:
        if text[:start].strip("`[ \t\r\n") not in ("", "json") and not layout.is_fenced(start):
            yield ReplyFault("json-surroundings", (trimmed(text, 0, start),))
    elif following and following.kind == "fence" and not text[end : following.start].strip():
        yield ReplyFault("fence", ((following.start, following.end),))
    labels, inside = format.labels_anywhere, move.value_span
    if labels and inside and (found := list(labels.finditer(text, *inside))):
        yield ReplyFault("label-in-text", tuple(label.span() for label in found), found[0][0])


def _why_no_move(layout: Layout, blocks: list[Span], observations: list[Span]) -> ReplyFault:
    span = trimmed(layout.text, 0, len(layout.text))
    markers = [marker for marker in layout.markers if marker.kind != "fence"]
    if observations:
        return ReplyFault("observation-first", (observations[0],))
    stops = all(marker.kind == "stop" for marker in markers)
    if _NOTHING_WRITTEN.fullmatch(
        layout.text, 0, markers[0].start if markers and stops else span[1]
    ):
        return ReplyFault("only-thinking" if blocks else "empty", tuple(blocks) or (span,))
    for marker in markers:
        names_a_tool = marker.kind == "action" and layout.is_real_call(marker)
        if marker.form == "inline" and (marker.kind == "answer" or names_a_tool):
            return ReplyFault("label-in-sentence", ((marker.start, marker.end),), marker.word)
        if marker.kind == "object" and layout.starts_line(marker.start):
            return ReplyFault("json-without-action", (span,))
    if markers and markers[0].kind == "thought":
        is_blank = not layout.text[markers[0].end :].strip()
        return ReplyFault("empty" if is_blank else "only-thought", (span,))
    return ReplyFault("no-match" if _SYNTAX.search(layout.text) else "prose", (span,))


def _thought(layout: Layout, end: int, faults: list[ReplyFault]) -> str:
    """The words before the first move, without their label. Notes the labels that they quote."""
    text, start = layout.text, 0
    opening = _OPENING.match(text)
    for marker in layout.markers:
        if marker.start >= end:
            break
        if marker.kind == "thought" and opening and marker.start <= opening.end():
            start = marker.end
        elif marker.form in ("inline", "tag") and marker.kind in ("action", "answer", "input"):
            faults.append(ReplyFault("quoted-label", ((marker.start, marker.end),), marker.word))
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
    field = message.text_field
    if message.text.strip() or not message.reasoning.strip():
        reading = _content(message.text, tools)
    elif moves := leaked_calls((field := message.reasoning_field).text, tools):
        reading = _leak(moves, "call-in-reasoning", "", [], tools)
    else:
        return Interpretation(None, "", (ReplyFault("only-reasoning", (field.span,)),))
    if message.text == reply:
        return reading
    # The spans are places in one field, and have to be places in the whole reply.
    place = field.to_reply
    faults = [replace(f, spans=tuple(map(place, f.spans[:9]))) for f in reading.faults[:20]]
    moves = [Move(move.kind, place(move.span)) for move in reading.moves[:50]]
    return Interpretation(reading.meant, reading.thought, tuple(faults), tuple(moves))


def _of_message(
    moves: list[Move], faults: list[ReplyFault], text: str, tools: Tools
) -> Interpretation:
    return _interpretation(moves, _choose(moves, NATIVE, faults), faults, text, NATIVE, tools)


def _leak(
    moves: list[Move], kind: str, text: str, others: list[ReplyFault], tools: Tools
) -> Interpretation:
    for move in moves:
        normalise(move, tools)
    fault = ReplyFault(kind, tuple(move.span for move in moves))
    return _of_message(moves, [fault, *others], text, tools)


def _calls(message: Message, tools: Tools) -> Interpretation | None:
    """None if the message's shape is at fault, as when a call's arguments are a list."""
    moves, faults, text = [], [], message.text
    for call, fields in zip(message.calls, message.call_fields, strict=True):
        objects, found = read_arguments(call.arguments or "{}")
        if found and fields.arguments.written.startswith("["):
            return None
        faults += [replace(f, spans=tuple(map(fields.arguments.to_reply, f.spans))) for f in found]
        # One object sent twice over is one call.
        values: list[Value] = [each for each, _ in groupby(objects)]
        for place, given in enumerate(values or [call.arguments]):
            span, origin = fields.name.span, None if place else call
            moves.append(Move("call", span, "native", call.tool, span, given, call=origin))
            if not any(FAULTS[fault.kind].unclear for fault in found):
                normalise(moves[-1], tools)
    if not faults and (invented := _OBSERVATION.search(text)):
        span = message.text_field.to_reply(invented.span())
        faults.append(ReplyFault("invented-observation", (span,)))
        text = text[: invented.start()]
    return _of_message(moves, faults, text, tools) if moves else None


def _call_of(move: Move, tools: Tools) -> Call:
    given = as_keywords(move.name, "" if move.value is None else move.value, tools)
    return replace(move.call, tool=move.name, input=given) if move.call else Call(move.name, given)


def _broken_message(reply: str, tools: Tools) -> Interpretation:
    reading = _understand_text(reply, NATIVE, tools)
    if reading.fault("cut-off", "bad-json", "json-syntax", "arguments-not-object"):
        return reading
    # Arguments are JSON too, and reading the reply as such finds what JSON does not allow.
    faults = read_arguments(reply)[1] if reply.lstrip().startswith("{") else []
    fault = ReplyFault("message-shape", (trimmed(reply, 0, len(reply)),))
    if not reading.moves or (faults and faults[0].kind != "json-syntax"):
        fault = replace(faults[0] if faults else fault, kind="bad-json", detail="the message")
        return Interpretation(None, "", (fault,))
    return replace(reading, faults=(*faults, fault, *reading.faults))


def _content(content: str, tools: Tools) -> Interpretation:
    """Plain content is the answer, unless it is plainly a step written in a text format."""
    reading = _understand_text(content, NATIVE, tools)
    text, blocks = hide_thinking(content)
    invented = reading.fault("invented-observation")
    if moves := leaked_calls(text[: invented.spans[0][0]] if invented else text, tools):
        others = [f for f in reading.faults if f.kind in ("think-block", "invented-observation")]
        return _leak(moves, "call-as-content", text[: moves[0].span[0]], others, tools)
    if _OPENS_WITH_A_LABEL.match(text) or any(_is_a_step(m, tools) for m in reading.moves[:2]):
        inner, chosen = parse_reply(content), reading.chosen
        if not chosen or chosen.kind != "call" or inner.broken or inner.text != content:
            return reading
        leak = ReplyFault("call-as-content", (chosen.span,))
        return replace(reading, faults=(leak, *reading.faults))
    faults = [ReplyFault("think-block", tuple(blocks))] if blocks else []
    stop = next((marker for marker in find_markers(text) if marker.kind == "stop"), None)
    if stop and (token := text[stop.start : stop.end]).startswith(("<", "[")):
        faults.append(ReplyFault("stop-remnant", ((stop.start, stop.end),), token))
        text = text[: stop.start]
    span, answer = trimmed(text, 0, len(text)), text.strip()
    if not answer:
        faults.append(ReplyFault("only-thinking" if blocks else "empty", tuple(blocks)))
    elif is_placeholder(answer):
        faults.append(ReplyFault("placeholder", (span,), answer))
    return _of_message([Move("answer", span, value=answer, value_span=span)], faults, "", tools)


def _is_a_step(move: Move, tools: Tools) -> bool:
    if move.kind == "answer":
        return bool(move.name) or not move.has("label-spelling", "json-keys", "mid-line")
    if move.kind != "call" or (move.style == "self-ask" and move.span[0] > 0):
        return False
    return move.name in tools or move.style == "native" or move.has("call-tokens")
