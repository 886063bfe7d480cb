"""Compare's table: the same script under every preset, and the run behind one cell."""

from __future__ import annotations

from dataclasses import asdict

from playground.engine.display import preset_table
from playground.engine.fault_scripts import FAULTS, fault_draft
from playground.engine.played import Played
from playground.engine.running import Answer, Draft, NotRun, run_draft, view_of
from playground.engine.visitor import Visitor
from react_core.errors import InputError
from react_core.policy import PRESETS
from react_core.scenario.load import load_data

# The settings on which presets disagree. Any other, such as a blocked tool, is the script's own.
_DECIDED = [
    key
    for key, value in asdict(PRESETS["classic"]).items()
    if any(getattr(policy, key) != value for policy in PRESETS.values())
]
# What some other loop said and did, in an imported log.
_OF_ANOTHER_LOOP = ("refusals", "ending")
# By how often each fault comes. They are the same for everyone, and a room opens them at once.
_fault_rows: dict[int, list[Answer]] = {}


def faults(visitor: Visitor, twice: bool = False, row: str = "", preset: str = "") -> Answer:
    """A row for each fault. `row` and `preset` name the cell whose run is wanted."""
    times = 1 + twice
    if times not in _fault_rows:
        _fault_rows[times] = [_fault_row(visitor, name, times) for name in FAULTS]
    answer: Answer = {"columns": preset_table.columns(), "rows": _fault_rows[times]}
    if row in FAULTS and preset in PRESETS:
        # These tools are ours, so they need nobody's leave.
        played = run_draft(visitor, "fault", _under(preset, fault_draft(row, times)), go=True)
        answer["run"] = _run_view(played)
    return answer


def script(
    visitor: Visitor, draft: Draft, own_rules: bool = False, preset: str = "", go: bool = False
) -> Answer:
    """`own_rules` keeps those of the draft's settings that would hide how the presets differ."""
    overrides = _overrides(draft)
    plain = draft if own_rules else _without(draft, overrides)
    try:
        runs = {
            name: run_draft(visitor, f"preset {name}", _under(name, plain), go) for name in PRESETS
        }
    except NotRun as reason:
        return {"problem": reason.view}
    first = runs["classic"]
    return {
        "columns": preset_table.columns(),
        "rows": preset_table.script_rows([played.trace for played in runs.values()]),
        "overrides": overrides,
        "textFormat": None if first.agent.format.chat else first.scenario.format,
        "run": _run_view(runs[preset]) if preset in runs else None,
    }


def _fault_row(visitor: Visitor, name: str, times: int) -> Answer:
    scenarios = (load_data(_under(preset, fault_draft(name, times))) for preset in PRESETS)
    traces = list(map(visitor.host.play_isolated, scenarios))
    for trace in traces:
        # The rows are kept for everyone, so a busy sandbox must not pass for a tool's error.
        if failed := trace.first_failure("unavailable", "limit"):
            raise InputError(f"The table could not be made: {failed[1].text}. Try again.")
    cells = list(map(preset_table.fault_cell, traces))
    return {"name": name, "label": FAULTS[name], "cells": cells}


def _run_view(played: Played) -> Answer:
    return {"view": view_of(played), "draft": played.scenario.as_data()}


def _policy(draft: Draft) -> Draft:
    policy = draft.get("policy")
    return policy if isinstance(policy, dict) else {}


def _overrides(draft: Draft) -> list[str]:
    given = {**draft, **_policy(draft)}
    keys = dict.fromkeys([*_DECIDED, *_OF_ANOTHER_LOOP])
    return [key for key in keys if given.get(key) not in (None, [])]


def _without(draft: Draft, keys: list[str]) -> Draft:
    policy = {key: value for key, value in _policy(draft).items() if key not in keys}
    return {key: value for key, value in draft.items() if key not in keys} | {"policy": policy}


def _under(preset: str, draft: Draft) -> Draft:
    """[expect] and [drill] each describe one loop's run."""
    policy = {**_policy(draft), "preset": preset}
    return {**draft, "policy": policy, "expect": {}, "drill": None}
