"""Open: an example, a share link, a scenario file, a log's list of runs, or a drill's table."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypedDict

from pydantic import Base64Bytes, BaseModel, NonNegativeInt, ValidationError

from playground.engine import bundled, summary
from playground.engine.host import Host, UploadNeeded, Visitor
from playground.engine.running import Draft
from playground.engine.saving import DRAFT_MARK, load_draft
from react_core import limits
from react_core.errors import InputError
from react_core.logs import KINDS, Imported, import_bytes
from react_core.scenario.drilled import FAULTS
from react_core.scenario.export import as_chat_line
from react_core.scenario.link import PREFIX, load_link
from react_core.scenario.load import load_file, load_text
from react_core.scenario.schema import Scenario
from react_core.scenario.text import decode

_SCENARIO_KEY = re.compile(r"^[ \t]*(?:question|replies)[ \t]*=", re.MULTILINE)
SCRIPT_KEY = re.compile(r"^[ \t]*(?:repl\w*+[ \t]*=[ \t]*\[|\[\[replies)", re.MULTILINE | re.I)
_LINK = re.compile(rf"(?:{PREFIX}|%23s(?:=|%3D))")
# Each run is replayed to find its outcome, while the rest of a room waits its turn.
_STEPS_AT_ONCE = 500
_MOST_SET_ASIDE = 200
_MOST_DRILL_FILES = 100
_LONGEST_CELL = 400


class RunRow(TypedDict):
    number: int
    title: str
    question: str
    turns: int
    steps: int
    outcome: str
    tone: summary.Tone
    verdict: str | None
    findings: list[str]


class LogListing(TypedDict):
    """Has the first `rows`. The page asks for the others until it has `runs` of them."""

    runs: int
    rows: list[RunRow]
    readAs: str
    notes: Sequence[str]
    # The first of the lines that could not be read, and how many there are.
    setAside: list[str]
    setAsideCount: int


class Opened(TypedDict, total=False):
    """A log has a `draft` too if it has only one run."""

    draft: Draft
    log: LogListing


class LogKinds(TypedDict):
    kinds: list[tuple[str, str]]
    mostBytes: int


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
    name: str


class _Bundle(BaseModel):
    """Several files as one, which the page sends, and keeps in My work."""

    drill: Literal[1]
    files: dict[str, Base64Bytes]


def example(visitor: Visitor, name: str) -> Opened:
    known = {key: each.scenario for key, each in bundled.examples().items()}
    if not (scenario := (known | visitor.host.own_examples).get(name)):
        raise InputError(f"there is no example called {name}")
    return {"draft": scenario.as_data()}


def link(visitor: Visitor, text: str) -> Opened:
    return {"draft": load_link(text).as_data()}


def log_kinds(visitor: Visitor) -> LogKinds:
    return {"kinds": list(KINDS.items()), "mostBytes": limits.IMPORT_BYTES}


def upload(visitor: Visitor, file: str, size: int, offset: int, data: Base64Bytes) -> None:
    """One part of a file. It is kept under its name once it is whole."""
    if max(size, offset + len(data)) > limits.IMPORT_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.IMPORT_BYTES / 1e6:g} MB")
    received = visitor.uploads.get(f"part of {file}", bytearray()) if offset else bytearray()
    if len(received) != offset:
        raise UploadNeeded
    received += data
    visitor.uploads = {file if len(received) >= size else f"part of {file}": received}
    visitor.logs = {}


def open_file(visitor: Visitor, file: str, name: str = "", read_as: str = "auto") -> Opened:
    data, text = visitor.uploaded(file), ""
    with suppress(InputError):  # whatever is wrong, the reader below will say it better
        text = decode(data, limits.IMPORT_BYTES)
    # A scenario's replies look like a transcript, so it must be told apart first.
    is_named = name.lower().endswith(".toml")
    mistake = None
    try:
        if is_named or (read_as == "auto" and _SCENARIO_KEY.search(text, 0, 20_000)):
            limit = limits.IMPORT_BYTES if text.startswith(DRAFT_MARK) else limits.SCENARIO_BYTES
            return {"draft": load_draft(decode(data, limit))}
        if _LINK.search("".join(text[:500].split())):
            return link(visitor, text)
    except InputError as error:
        if is_named or SCRIPT_KEY.search(text):
            raise
        mistake = error  # unless it is a log that mentions a link, or was copied with its code
    try:
        log = _log(visitor, file, read_as)
    except InputError as error:
        raise mistake or error from None
    only = log.runs[0].scenario if len(log.runs) == 1 else None
    # The page is about to run it, so a long run is not replayed for a row as well.
    opens_at_once = only and len(only.replies) > _STEPS_AT_ONCE
    listing: LogListing = {
        "runs": len(log.runs),
        "readAs": KINDS[log.kind],
        "notes": log.notes,
        "setAside": [f"{n}: {line[:200]}" for n, line in log.set_aside[:_MOST_SET_ASIDE]],
        "setAsideCount": len(log.set_aside),
        "rows": [] if opens_at_once else _rows_after(log, 0, visitor.host),
    }
    return {"log": listing, "draft": only.as_data()} if only else {"log": listing}


def log_rows(
    visitor: Visitor, file: str, read_as: str, known: NonNegativeInt
) -> dict[str, list[RunRow]]:
    return {"rows": _rows_after(_log(visitor, file, read_as), known, visitor.host)}


def log_run(visitor: Visitor, file: str, read_as: str, number: int) -> Opened:
    return {"draft": _numbered(_log(visitor, file, read_as), number).as_data()}


def log_export(visitor: Visitor, file: str, read_as: str, numbers: list[int]) -> dict[str, str]:
    log = _log(visitor, file, read_as)
    traces = (visitor.host.evaluate_isolated(_numbered(log, number)).trace for number in numbers)
    # A conversation's last turn has all the others in it.
    lines = (as_chat_line(replace(trace, parts=trace.parts[-1:])) + "\n" for trace in traces)
    return {"text": "".join(lines)}


def _log(visitor: Visitor, file: str, read_as: str) -> Imported:
    if (file, read_as) not in visitor.logs:
        visitor.logs = {}  # two large logs need not be held at once
        visitor.logs[file, read_as] = import_bytes(visitor.uploaded(file), read_as, whole=True)
    return visitor.logs[file, read_as]


def _rows_after(log: Imported, known: int, host: Host) -> list[RunRow]:
    rows, steps = [], 0
    for number, run in enumerate(log.runs[known:], known + 1):
        rows.append(_row(number, run.scenario, host))
        if (steps := steps + len(run.scenario.replies)) >= _STEPS_AT_ONCE:
            break
    return rows


def _numbered(log: Imported, number: int) -> Scenario:
    if not 1 <= number <= len(log.runs):
        raise InputError(f"the log has no run {number}")
    return log.runs[number - 1].scenario


def _row(number: int, scenario: Scenario, host: Host) -> RunRow:
    run = host.evaluate_isolated(scenario)
    trace, findings, done = run.trace, run.findings, run.verdict and run.verdict.done
    return {
        "number": number,
        "title": scenario.title,
        "question": scenario.question[:200],
        "turns": len(trace.parts),
        "steps": len(trace.steps),
        "outcome": summary.headline(trace),
        "tone": summary.tone(trace, findings),
        "verdict": None if done is None else "right answer" if done else "wrong answer",
        "findings": list(dict.fromkeys(finding.code for finding in findings)),
    }


def uploaded_drill(visitor: Visitor, file: str) -> DrillTable:
    try:
        return _drill_table(_Bundle.model_validate_json(visitor.uploaded(file)).files)
    except ValidationError as error:
        raise InputError("this copy of the drill is damaged; open its folder again") from error


def served_drill(visitor: Visitor) -> DrillTable:
    if visitor.host.drill is None:
        raise InputError("this playground was not started on a drill's folder")
    # Read afresh, since the agent may have been fixed and drilled again.
    return drill_in(visitor.host.drill)


def drill_in(folder: Path) -> DrillTable:
    files = {file.name: file for file in folder.glob("*") if file.suffix.lower() == ".toml"}
    return _drill_table(files, folder.resolve().name)


def _drill_table(files: Mapping[str, Path | bytes], folder: str = "") -> DrillTable:
    # A Mac leaves a hidden twin beside each file that it copies to a stick.
    names = sorted(name for name in files if not name.startswith("."))
    if len(names) > _MOST_DRILL_FILES:
        raise InputError(f"a drill has {len(FAULTS)} .toml files, and here are {len(names):,}")
    rows, left_out = [], []
    for name in names:
        try:
            rows.append(_drill_row(name, files[name]))
        except InputError as error:
            left_out.append(f"{name}: {error}")
    if not rows:
        why = left_out[0] if left_out else "there is no .toml file"
        raise InputError(f"no run of a drill is here ({why}). Open anything else a file at a time")
    rows.sort(key=lambda row: list(FAULTS).index(row["fault"]))
    return {"rows": rows, "leftOut": left_out, "name": folder}


def _drill_row(name: str, file: Path | bytes) -> DrillRow:
    limit = limits.SCENARIO_BYTES
    scenario = load_file(file) if isinstance(file, Path) else load_text(decode(file, limit))
    if (drilled := scenario.drill) is None:
        raise InputError("it has no [drill] table")
    return {
        "file": name,
        "fault": drilled.fault,
        "what": FAULTS[drilled.fault].what,
        "outcome": drilled.outcome,
        "tone": drilled.tone,
        "did": drilled.did,
        "told": drilled.told and limits.cut(drilled.told, _LONGEST_CELL),
        "advice": drilled.advice,
        "draft": scenario.as_data(),
    }
