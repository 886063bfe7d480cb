"""The scenarios that a drill saved, as its table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from pydantic import Base64Bytes, BaseModel, ValidationError

from playground.engine.host import Visitor
from playground.engine.running import Draft
from react_core import limits
from react_core.errors import InputError
from react_core.scenario.drilled import FAULTS, Drilled
from react_core.scenario.load import load_file, load_text
from react_core.scenario.schema import Scenario
from react_core.scenario.text import decode

_MOST_FILES = 100
_LONGEST_CELL = 400


class DrillRow(TypedDict):
    file: str
    fault: str
    what: str
    outcome: str
    tone: str
    did: str
    told: str | None
    advice: str
    draft: Draft


class DrillTable(TypedDict):
    rows: list[DrillRow]
    # Each file that is no run of a drill, and why.
    leftOut: list[str]
    name: NotRequired[str]


class _Bundle(BaseModel):
    """Several files as one, which the page sends, and keeps in My work."""

    drill: Literal[1]
    files: dict[str, Base64Bytes]


def uploaded(visitor: Visitor, file: str) -> DrillTable:
    try:
        files = _Bundle.model_validate_json(visitor.uploaded(file)).files
    except ValidationError as error:
        raise InputError("this copy of the drill is damaged; open its folder again") from error
    return _table({name: partial(_load, data) for name, data in files.items()})


def served(visitor: Visitor) -> DrillTable:
    if visitor.host.drill is None:
        raise InputError("this playground was not started on a drill's folder")
    # Read afresh, since the agent may have been fixed and drilled again.
    return of_folder(visitor.host.drill)


def of_folder(folder: Path) -> DrillTable:
    files = [file for file in folder.glob("*") if file.suffix.lower() == ".toml"]
    table = _table({file.name: partial(load_file, file) for file in files})
    return {**table, "name": folder.resolve().name}


def _load(data: bytes) -> Scenario:
    return load_text(decode(data, limits.SCENARIO_BYTES))


def _table(files: Mapping[str, Callable[[], Scenario]]) -> DrillTable:
    # A Mac leaves a hidden twin beside each file that it copies to a stick.
    names = sorted(name for name in files if not name.startswith("."))
    if len(names) > _MOST_FILES:
        raise InputError(f"a drill has {len(FAULTS)} .toml files, and here are {len(names):,}")
    rows, left_out = [], []
    for name in names:
        try:
            scenario = files[name]()
            if scenario.drill is None:
                raise InputError("it has no [drill] table")
            rows.append(_row(name, scenario, scenario.drill))
        except InputError as error:
            left_out.append(f"{name}: {error}")
    if not rows:
        why = left_out[0] if left_out else "there is no .toml file"
        raise InputError(f"no run of a drill is here ({why}). Open anything else a file at a time")
    rows.sort(key=lambda row: list(FAULTS).index(row["fault"]))
    return {"rows": rows, "leftOut": left_out}


def _row(file: str, scenario: Scenario, drilled: Drilled) -> DrillRow:
    return {
        "file": file,
        "fault": drilled.fault,
        "what": FAULTS[drilled.fault].what,
        "outcome": drilled.outcome,
        "tone": drilled.tone,
        "did": drilled.did,
        "told": drilled.told and limits.cut(drilled.told, _LONGEST_CELL),
        "advice": drilled.advice,
        "draft": scenario.as_data(),
    }
