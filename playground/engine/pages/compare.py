"""Two runs side by side: one script under two sets of rules, or a pinned run and its fork."""

from __future__ import annotations

from playground.engine import bundled
from playground.engine.display.differences import differences
from playground.engine.running import Answer, Draft, NotRun, run_draft, view_of
from playground.engine.visitor import Visitor
from react_core.fork import written_before

_OPENING_EXAMPLE = "divide-by-zero"


def setup(visitor: Visitor) -> Answer:
    return {"example": bundled.examples()[_OPENING_EXAMPLE].scenario.as_data()}


def compare(
    visitor: Visitor, drafts: tuple[Draft, Draft], fork: bool = False, go: bool = False
) -> Answer:
    sides: list[Answer] = []
    runs = []
    for place, draft in zip(("left", "right"), drafts, strict=True):
        try:
            runs.append(run_draft(visitor, place, draft, go))
        except NotRun as reason:
            sides.append({"problem": reason.view})
        else:
            sides.append({"view": view_of(runs[-1])})
    if len(runs) < 2:
        return {"sides": sides}
    left, right = runs
    old_replies = written_before(left.trace, right.trace) if fork else []
    return {"sides": sides, **differences(left, right), "writtenBefore": old_replies}
