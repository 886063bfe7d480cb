"""Calls and answers written as JSON objects."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from react_core.diagnostics.forgiving.loose_json import Unreadable, read_json
from react_core.diagnostics.forgiving.moves import Move, Value
from react_core.formats.partial_json import dump
from react_core.run import Span

# Keys are compared in lower case, with everything but letters taken out.
_NAME_KEYS = ("action", "tool", "toolname", "actionname", "function", "functionname", "name")
_INPUT_KEYS = ("actioninput", "toolinput", "input", "arguments", "args", "parameters", "params")
_ANSWER_KEYS = ("finalanswer", "answer")
_THOUGHT_KEYS = ("thought", "thoughts", "reasoning", "content")
_BOOKKEEPING = ("id", "type", "role", "index", "observation", *_THOUGHT_KEYS)

MOVE_KEY = re.compile(
    r"""(?:action|tool|tool_?name|tool_calls|function|final[ _]?answer|answer|name)["'”’]?\s*+:""",
    re.IGNORECASE,
)
_OBSERVATION = re.compile(r'"observation"\s*+:\s*+(?:"(?:[^"\\]++|\\.)++"|-?[\d.]++)')


def read_object(text: str, start: int, limit: int) -> tuple[list[Move], int]:
    """The moves in the object at `start`, and where it ends. `limit` ends a broken one."""
    try:
        data, end, faults = read_json(text, start)
    except Unreadable as error:
        move = Move("call", (start, max(error.at, limit)), "json")
        near = (max(start, error.at - 12), min(len(text), error.at + 1))
        move.blame("cut-off" if error.cut_off else "bad-json", near, detail="its JSON object")
        return [move], move.span[1]
    moves = list(_moves_in(data, (start, end), nested=False))
    for move in moves[:1]:
        _narrow(text, move)
        move.faults += faults
        move.thought = _thought_in(data)
    if moves and "observation" in data and (invented := _OBSERVATION.search(text, start, end)):
        moves.append(Move("observation", invented.span()))
    return moves, end


def _narrow(text: str, move: Move) -> None:
    """Point at a name, an input or a key inside the object, where it can be found as written."""

    def place(part: Value, last: bool = False) -> Span | None:
        written = dump(part)[1:-1] if isinstance(part, str) else dump(part)
        find = text.rfind if last else text.find
        for quote in ('"', "'", ""):
            if written and (at := find(quote + written + quote, *move.span)) >= 0:
                return at + len(quote), at + len(quote + written)
        return None

    move.name_span, move.value_span = place(move.name), place(move.value or "", last=True)
    for index, fault in enumerate(move.faults):
        if fault.kind == "json-keys" and (key := place(fault.detail)):
            move.faults[index] = replace(fault, spans=(key,))


def _thought_in(data: Any) -> str:
    found = [value for key, value in data.items() if _plain(key) in _THOUGHT_KEYS]
    return next((value for value in found if isinstance(value, str)), "")


def _plain(key: str) -> str:
    return re.sub(r"[^a-z]", "", key.lower())


def _moves_in(data: Any, span: Span, nested: bool) -> Iterator[Move]:
    if isinstance(data, list):
        for item in data:
            yield from _moves_in(item, span, nested)
    if not isinstance(data, dict):
        return
    keys = {_plain(key): key for key in data}
    name_key = next((keys[k] for k in _NAME_KEYS if isinstance(data.get(keys.get(k)), str)), None)
    input_key = next((keys[k] for k in _INPUT_KEYS if k in keys), None)
    if name_key and (input_key or _plain(name_key) != "name"):
        yield _call(data, name_key, input_key, span, nested)
    else:
        for value in data.values():
            yield from _moves_in(value, span, nested=True)
    for key in _ANSWER_KEYS:
        if data.get(keys.get(key)) not in (None, "") and not (name_key and not input_key):
            answer = Move("answer", span, "json", value=_value(data[keys[key]]))
            answer.blame("json-keys", detail=keys[key])
            yield answer


def _call(
    data: dict[str, Any], name_key: str, input_key: str | None, span: Span, nested: bool
) -> Move:
    move = Move("call", span, "json", data[name_key])
    if input_key:
        move.value = _value(data[input_key])
    else:  # the arguments may stand beside the name
        rest = {k: v for k, v in data.items() if k != name_key and _plain(k) not in _BOOKKEEPING}
        move.value = rest or None
    if _plain(name_key) == "name" and input_key in ("arguments", "parameters"):
        move.style = "native"
        if isinstance(move.value, str):
            _unpack_arguments(move, move.value)
    elif nested:
        move.blame("json-nested")
    elif name_key != "action" or (move.value is not None and input_key != "action_input"):
        wrong = name_key if name_key != "action" else input_key or next(iter(rest))
        move.blame("json-keys", detail=wrong)
    elif input_key and not isinstance(data[input_key], str | dict | None):
        move.blame("json-input-type")
    if input_key and isinstance(data[input_key], list) and len(data[input_key]) != 1:
        move.blame("unclear-input")
    return move


def _unpack_arguments(move: Move, arguments: str) -> None:
    """The OpenAI shape holds its arguments as JSON inside a string."""
    if not arguments.lstrip().startswith("{"):
        move.blame("arguments-not-object")
        return
    try:
        move.value, end, faults = read_json(arguments, arguments.index("{"))
    except Unreadable as error:
        move.blame("cut-off" if error.cut_off else "bad-json", detail="its arguments")
        return
    if arguments[end:].strip(" \n}"):
        move.blame("bad-json", detail="its arguments")
    elif faults or arguments[end:].strip():
        move.blame("json-syntax", detail=faults[0].detail if faults else "a brace too many")


def _value(value: Any) -> Value:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, str | dict | None) else dump(value)
