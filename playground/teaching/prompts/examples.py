"""Rewrite a run as a worked example, in whichever format the prompt asks for."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from react_core.agent import Format, Tools
from react_core.diagnostics.forgiving.understand import understand
from react_core.errors import InputError
from react_core.formats.classic import CLASSIC
from react_core.formats.native import NATIVE
from react_core.limits import cut
from react_core.run import Act, Call, Finish, Observation, Run, Step, Think

_OBSERVATION_CHARACTERS = 2_000


def write_example(run: Run, format: Format, tools: Tools, sparse: bool) -> str:
    """Refused replies and unknown tools are left out, because a model copies what it is shown."""
    lines = [run.opening[-1].text]
    number, surprised = 0, True
    for thought, move in _moves(run, tools):
        number += 1
        thought = thought if surprised or not sparse else ""
        if isinstance(move, Finish):
            lines.append(_write_answer(move, thought, number, format))
        else:
            lines += _write_call(move, thought, number, format, tools)
            surprised = move.status != "ok"
    if not number:
        raise InputError("has no step that worked")
    return "\n".join(lines)


def _moves(run: Run, tools: Tools) -> Iterator[tuple[str, Observation | Finish]]:
    """Each call that ran, and the answer, with the thoughts that led to it."""
    thoughts: list[str] = []
    for step in run.steps:
        moves: list[Observation | Finish] = [seen for seen in step.observations if seen.result]
        if isinstance(step.decision, Finish):
            moves = [step.decision]
        if moves or isinstance(step.decision, Think):
            thoughts += _thought(step, tools).split()
        for move in moves:
            yield " ".join(thoughts), move
            thoughts = []


def _thought(step: Step, tools: Tools) -> str:
    # A run does not name its format, but any text format's reading finds the thought.
    return understand(step.reply, NATIVE if step.entries[0].message else CLASSIC, tools).thought


def _write_answer(finish: Finish, thought: str, number: int, format: Format) -> str:
    # In a chat the answer is the whole message, which leaves no place for a thought.
    thought = "" if format.chat else thought
    for answer in (finish, Finish(" ".join(finish.answer.split()))):
        if reply := format.write(answer, thought, number) or format.write(answer, "", number):
            return reply
    raise InputError(f"has an answer that the {format.name} format cannot write")


def _write_call(
    seen: Observation, thought: str, number: int, format: Format, tools: Tools
) -> list[str]:
    assert seen.call
    if seen.call.tool not in tools:
        raise InputError(f"calls {seen.call.tool}, which is not one of this prompt's tools")
    for call in _spellings(seen.call, tools, number):
        act = Act((call,))
        if reply := format.write(act, thought, number) or format.write(act, "", number):
            text = cut(seen.text, _OBSERVATION_CHARACTERS)
            shown = replace(seen, text=text, call=call, appended=True)
            return [piece.text for piece in format.render(number, reply, [shown])]
    raise InputError(f"has a call of {seen.call.tool} that the {format.name} format cannot write")


def _spellings(call: Call, tools: Tools, number: int) -> Iterator[Call]:
    """The same call as it stands, then as keywords or as text, for formats that need those."""
    call = replace(call, id=f"call_{number}")
    yield call
    if isinstance(call.input, str):
        text = call.input
        yield replace(call, input={p.name: text for p in tools[call.tool].parameters[:1]})
    elif len(call.input) < 2:
        value = next(iter(call.input.values()), "")
        text = value if isinstance(value, str) else json.dumps(value)
        yield replace(call, input=text)
    else:
        return
    yield replace(call, input=" ".join(text.split()))
