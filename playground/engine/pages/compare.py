"""Two runs side by side: one script under two sets of rules, or a pinned run and its fork."""

from __future__ import annotations

from dataclasses import asdict

from playground.engine import bundled
from playground.engine.running import Answer, Draft, NotRun, run_draft, view_of
from playground.engine.visitor import Visitor
from react_core.fork import first_difference, written_before

_OPENING_EXAMPLE = "divide-by-zero"


def setup(visitor: Visitor) -> Answer:
    return {"example": bundled.examples()[_OPENING_EXAMPLE].scenario.as_data()}


def compare(
    visitor: Visitor, drafts: tuple[Draft, Draft], fork: bool = False, go: bool = False
) -> Answer:
    sides: list[Answer] = []
    traces = []
    for place, draft in zip(("left", "right"), drafts, strict=True):
        try:
            played = run_draft(visitor, place, draft, go)
        except NotRun as reason:
            sides.append({"problem": reason.view})
        else:
            sides.append({"view": view_of(played)})
            traces.append(played.trace)
    if len(traces) < 2:
        return {"sides": sides}
    parting = first_difference(*traces)
    return {
        "sides": sides,
        "parting": parting and asdict(parting),
        "writtenBefore": written_before(*traces) if fork else [],
    }
