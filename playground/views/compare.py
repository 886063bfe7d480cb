"""Two runs side by side: one script under two sets of rules, or a pinned run and its fork."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import streamlit as st

from playground.components import bench
from playground.components.channel import exchange
from playground.components.running import NotRun, RunMessage, run_draft
from playground.engine import bundled
from playground.engine.display.rules import rules_form
from react_core.fork import first_difference, written_before

_OPENING_EXAMPLE = "divide-by-zero"


class CompareMessage(RunMessage):
    sides: tuple[dict[str, Any], dict[str, Any]]
    fork: bool = False


@st.fragment
def page() -> None:
    exchange("compare", "compare", CompareMessage, _setup, _respond)


def _setup() -> dict[str, Any]:
    example = bundled.examples()[_OPENING_EXAMPLE].scenario
    return {"opening": bench.opening(), "rules": rules_form(), "example": example.as_data()}


def _respond(message: CompareMessage) -> dict[str, Any]:
    sides: list[dict[str, Any]] = []
    traces = []
    for place, draft in zip(("left", "right"), message.sides, strict=True):
        try:
            played = run_draft(place, draft, message.consent)
        except NotRun as reason:
            sides.append({"problem": reason.view})
        else:
            sides.append({"view": played.view})
            traces.append(played.trace)
    if len(traces) < 2:
        return {"sides": sides}
    parting = first_difference(*traces)
    return {
        "sides": sides,
        "parting": parting and asdict(parting),
        "writtenBefore": written_before(*traces) if message.fork else [],
    }
