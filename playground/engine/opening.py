"""Open: an example, a share link, a scenario file, or a log with its list of runs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypedDict

from pydantic import Base64Bytes, NonNegativeInt

from playground.engine import bundled, summary
from playground.engine.host import Host, UploadNeeded, Visitor
from playground.engine.running import Draft
from playground.engine.saving import DRAFT_MARK, load_draft
from react_core import limits
from react_core.errors import InputError
from react_core.logs import KINDS, Imported, import_bytes
from react_core.scenario.export import as_chat_line
from react_core.scenario.link import PREFIX, load_link
from react_core.scenario.schema import Scenario
from react_core.scenario.text import decode

_SCENARIO_KEY = re.compile(r"^[ \t]*(?:question|replies)[ \t]*=", re.MULTILINE)
SCRIPT_KEY = re.compile(r"^[ \t]*(?:repl\w*+[ \t]*=[ \t]*\[|\[\[replies)", re.MULTILINE | re.I)
_LINK = re.compile(rf"(?:{PREFIX}|%23s(?:=|%3D))")
# Each run is replayed to find its outcome, while the rest of a room waits its turn.
_STEPS_AT_ONCE = 500
_MOST_SET_ASIDE = 200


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


def example(visitor: Visitor, name: str) -> Opened:
    if own := visitor.host.own_examples.get(name):
        return {"draft": own.as_data()}
    if name not in bundled.examples():
        raise InputError(f"there is no example called {name}")
    return {"draft": bundled.examples()[name].scenario.as_data()}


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
    opened: Opened = {"log": _listing(log, visitor.host)}
    if len(log.runs) == 1:
        opened["draft"] = log.runs[0].scenario.as_data()
    return opened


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


def _listing(log: Imported, host: Host) -> LogListing:
    # The page is about to run it, so a long run is not replayed for a row as well.
    opens_at_once = len(log.runs) == 1 and len(log.runs[0].scenario.replies) > _STEPS_AT_ONCE
    return {
        "runs": len(log.runs),
        "readAs": KINDS[log.kind],
        "notes": log.notes,
        "setAside": [f"{n}: {line[:200]}" for n, line in log.set_aside[:_MOST_SET_ASIDE]],
        "setAsideCount": len(log.set_aside),
        "rows": [] if opens_at_once else _rows_after(log, 0, host),
    }


def _rows_after(log: Imported, known: int, host: Host) -> list[RunRow]:
    rows: list[RunRow] = []
    steps = 0
    while steps < _STEPS_AT_ONCE and (number := known + len(rows) + 1) <= len(log.runs):
        scenario = _numbered(log, number)
        rows.append(_row(number, scenario, host))
        steps += len(scenario.replies)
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
