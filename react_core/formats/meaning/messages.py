"""The meaning of a `native` reply, where plain text is an answer and several calls are normal."""

from __future__ import annotations

import re
from dataclasses import replace
from json import JSONDecodeError

from react_core.agent import Tools
from react_core.formats.meaning.faults import FAULTS
from react_core.formats.meaning.marks import find_marks, hide_thinking
from react_core.formats.meaning.moves import Fault, Move, Reading, trimmed
from react_core.formats.meaning.text import settle, understand_text
from react_core.formats.meaning.values import as_keywords, is_placeholder
from react_core.formats.partial_json import dump, load
from react_core.formats.readers.native import NATIVE, is_message, unpack
from react_core.run import Act, Call, Finish, Span

_OBSERVATION = re.compile(r"^Observation(?: \d+)?:[ \t]*\S.*", re.MULTILINE)
_OPENS_WITH_A_LABEL = re.compile(r"[\s*#`]*+(?:Thought|Action)(?: \d+)?\**:")


def understand_message(reply: str, tools: Tools) -> Reading:
    try:
        content, calls = unpack(reply)
    except ValueError:
        return _broken_message(reply, tools)
    if calls:
        return _calls(reply, content, calls, tools)
    reading = _content(content, tools)
    if content == reply:
        return reading
    faults = [
        replace(fault, spans=tuple(_place(reply, content[slice(*s)]) for s in fault.spans[:9]))
        for fault in reading.faults[:20]
    ]
    whole = _place(reply, content)
    moves = [replace(move, span=whole, name_span=None, value_span=None) for move in reading.moves]
    return Reading(reading.meant, reading.thought, tuple(faults), tuple(moves))


def _place(reply: str, text: str) -> Span:
    """Where some of a message's content is in its JSON; failing that, the whole reply."""
    escaped = dump(text)[1:-1]
    start = reply.find(escaped) if escaped else -1
    return (start, start + len(escaped)) if start >= 0 else trimmed(reply, 0, len(reply))


def _calls(reply: str, content: str, calls: tuple[Call, ...], tools: Tools) -> Reading:
    moves, at = [], max(0, reply.find('"tool_calls"'))
    for call in calls:
        start = reply.find(f'"{call.tool}"', at)
        at = start + len(call.tool) + 2 if start >= 0 else len(reply)
        span = (start + 1, at - 1) if start >= 0 else (0, len(reply))
        moves.append(Move("call", span, "native", call.tool, span, dict(call.input)))  # type: ignore[arg-type]
        settle(moves[-1], tools)
    faults = [fault for move in moves for fault in move.faults]
    if invented := _OBSERVATION.search(content):
        faults.append(Fault("invented-observation", (_place(reply, invented[0]),)))
        content = content[: invented.start()]
    if len(moves) > 1 and any(move.kind == "answer" for move in moves):
        faults.append(Fault("action-and-answer", tuple(move.span for move in moves)))
    return _with_every_call(Reading(None, content.strip(), tuple(faults), tuple(moves)), tools)


def _with_every_call(reading: Reading, tools: Tools) -> Reading:
    turn = []
    for move in reading.moves:
        if move.kind in ("observation", "stop"):
            break
        turn.append(move)
    faults = tuple(dict.fromkeys([*reading.faults, *(f for move in turn for f in move.faults)]))
    calls = [move for move in turn if move.kind == "call"]
    meant = reading.meant
    if any(FAULTS[fault.kind].unclear for fault in faults if calls or not meant):
        meant = None
    elif calls:
        meant = Act(tuple(Call(m.name, as_keywords(m.name, m.value or "", tools)) for m in calls))
    elif turn and not meant:
        meant = Finish(str(turn[0].value))
    return replace(reading, meant=meant, faults=faults)


def _broken_message(reply: str, tools: Tools) -> Reading:
    reading = _with_every_call(understand_text(reply, NATIVE, tools), tools)
    if reading.fault("cut-off", "bad-json", "json-syntax", "arguments-not-object"):
        return reading
    fault = Fault("message-shape", (trimmed(reply, 0, len(reply)),))
    try:
        load(reply)
    except JSONDecodeError as error:
        at = min(error.pos, len(reply) - 1)
        kind = "json-syntax" if reading.meant else "bad-json"
        detail = "text that JSON does not allow" if reading.meant else "the message"
        fault = Fault(kind, ((at, min(len(reply), at + 12)),), detail)
    except ValueError:
        pass
    if not reading.moves:
        return Reading(None, "", (replace(fault, kind="bad-json", detail="the message"),))
    return replace(reading, faults=(fault, *reading.faults))


def _content(content: str, tools: Tools) -> Reading:
    """Plain content is the answer, unless it is plainly a step written in a text format."""
    reading = understand_text(content, NATIVE, tools)
    text, blocks = hide_thinking(content)
    if _OPENS_WITH_A_LABEL.match(text) or any(_is_a_step(m, tools) for m in reading.moves[:2]):
        reading = _with_every_call(reading, tools)
        if reading.chosen and reading.chosen.kind == "call" and not is_message(content):
            return replace(
                reading, faults=(Fault("call-as-content", (reading.chosen.span,)), *reading.faults)
            )
        return reading
    faults = [Fault("think-block", tuple(blocks))] if blocks else []
    stop = next((mark for mark in find_marks(text) if mark.kind == "stop"), None)
    if stop and text.startswith(("<", "["), stop.start):
        faults.append(Fault("stop-remnant", ((stop.start, stop.end),), text[stop.start : stop.end]))
        text = text[: stop.start]
    span = trimmed(text, 0, len(text))
    move = Move("answer", span, "native", value=text.strip(), value_span=span)
    if not text.strip():
        faults.append(Fault("only-thinking" if blocks else "empty", tuple(blocks)))
    elif is_placeholder(text.strip()):
        faults.append(Fault("placeholder", (span,), text.strip()))
    else:
        return Reading(Finish(text.strip()), "", tuple(faults), (move,), move)
    return Reading(None, "", tuple(faults))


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
