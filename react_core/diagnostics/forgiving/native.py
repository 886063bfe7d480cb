"""The meaning of a `native` reply, where plain text is an answer and several calls are normal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from json import JSONDecodeError
from typing import Any

from react_core.agent import Tools
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.loose_json import JsonError, read_json
from react_core.diagnostics.forgiving.marks import find_marks, hide_thinking
from react_core.diagnostics.forgiving.moves import Interpretation, Move, ReplyFault, Value, trimmed
from react_core.diagnostics.forgiving.normalise import as_keywords, is_placeholder
from react_core.diagnostics.forgiving.text import normalise, understand_text
from react_core.diagnostics.forgiving.tokens import leaked_calls
from react_core.formats.native import NATIVE
from react_core.json_text import Field, load
from react_core.messages import Call, Message, parse_reply
from react_core.run import Act, Finish

_OBSERVATION = re.compile(r"^Observation(?: \d+)?:[ \t]*\S.*", re.MULTILINE)
_OPENS_WITH_A_LABEL = re.compile(r"[\s*#`]*+(?:Thought|Action)(?: \d+)?\**:")


def understand_message(reply: str, tools: Tools) -> Interpretation:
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
            objects, found = _read_arguments(call.arguments)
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
    reading = _with_every_call(understand_text(reply, NATIVE, tools), tools)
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
    reading = understand_text(content, NATIVE, tools)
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


_NEXT_OBJECT = re.compile(r"\s*+,?\s*+(?=\{)")


def _read_arguments(text: str) -> tuple[list[dict[str, Any]], list[ReplyFault]]:
    """The objects in arguments that are not valid JSON, if they can be told, and the faults."""
    whole = start, end = trimmed(text, 0, len(text))
    if not text.startswith("{", start):
        return [], [ReplyFault("arguments-not-object", (whole,))]
    objects: list[dict[str, Any]] = []
    faults, at = [], start
    try:
        while following := _NEXT_OBJECT.match(text, at):
            value, at, slips = read_json(text, following.end())
            if objects:
                faults.append(ReplyFault("run-together", ((following.end(), at),)))
            objects.append(value)
            faults += slips
    except JsonError as error:
        near = max(start, error.at - 12), min(end, error.at + 1)
        return [], [ReplyFault(error.kind, (near,), "its arguments")]
    if text[at:].strip(" \n}"):
        return [], [ReplyFault("bad-json", (trimmed(text, at, end),), "its arguments")]
    if at < end:
        faults.append(ReplyFault("json-syntax", (trimmed(text, at, end),), "a brace too many"))
    try:
        load(text)
    except JSONDecodeError as error:
        raw = (error.pos, error.pos + 1)
        faults = faults or [
            ReplyFault("json-syntax", (raw,), "a line break or a tab inside a string")
        ]
    except ValueError:
        return [], [ReplyFault("bad-json", (whole,), "its arguments")]
    return objects, faults
