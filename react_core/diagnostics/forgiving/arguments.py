"""What is wrong inside the arguments of a message that is otherwise whole, and just where."""

from __future__ import annotations

import re
from dataclasses import replace
from json import JSONDecodeError
from typing import Any

from react_core.diagnostics.fields import Field
from react_core.diagnostics.forgiving.loose_json import Unreadable, read_json
from react_core.diagnostics.forgiving.moves import Fault, trimmed
from react_core.formats.partial_json import load

_NEXT_OBJECT = re.compile(r"\s*+,?\s*+(?=\{)")


def read_arguments(field: Field) -> tuple[list[dict[str, Any]], list[Fault]]:
    """The objects that the text holds, if that is plain, and its faults, placed in the reply."""
    objects, faults = _read(field.text)
    return objects, [replace(f, spans=tuple(map(field.to_reply, f.spans))) for f in faults]


def _read(text: str) -> tuple[list[dict[str, Any]], list[Fault]]:
    whole = start, end = trimmed(text, 0, len(text))
    if not text:
        return [{}], []
    if not text.startswith("{", start):
        return [], [Fault("arguments-not-object", (whole,))]
    objects: list[dict[str, Any]] = []
    faults, at = [], start
    try:
        while following := _NEXT_OBJECT.match(text, at):
            value, at, slips = read_json(text, following.end())
            if objects:
                faults.append(Fault("run-together", ((following.end(), at),)))
            objects.append(value)
            faults += slips
    except Unreadable as error:
        near = max(start, error.at - 12), min(end, error.at + 1)
        return [], [Fault("cut-off" if error.cut_off else "bad-json", (near,), "its arguments")]
    if text[at:].strip(" \n}"):
        return [], [Fault("bad-json", (trimmed(text, at, end),), "its arguments")]
    if at < end:
        faults.append(Fault("json-syntax", (trimmed(text, at, end),), "a brace too many"))
    try:
        load(text)
    except JSONDecodeError as error:
        raw = (error.pos, error.pos + 1)
        faults = faults or [Fault("json-syntax", (raw,), "a line break or a tab inside a string")]
    except ValueError:
        return [], [Fault("bad-json", (whole,), "its arguments")]
    return objects, faults
