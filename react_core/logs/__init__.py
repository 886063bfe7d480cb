"""Turn the log of a real agent into scenarios that replay it. Nothing in a log is executed."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from react_core import limits
from react_core.errors import InputError
from react_core.logs import chats, notebook
from react_core.logs.conversations import as_wholes, remember
from react_core.logs.logged import LoggedRun, check_room, named
from react_core.logs.margins import COLOUR, with_ordinary_spaces, without_margins
from react_core.logs.reading import TEXT_FORMATS
from react_core.logs.replay import to_scenario
from react_core.scenario.schema import Scenario
from react_core.scenario.text import decode

# Each module has a LABEL for menus, a NAME for sentences, what it EXPECTED, `recognises` and
# `read`. They are tried in this order.
_FORMATS = {
    kind: import_module(f"{__name__}.{module}")
    for kind, module in (
        ("export", "exported"),
        ("pretty-print", "pretty_print"),
        ("messages", "chats"),
        ("langchain", "langchain_log"),
        ("transcript", "transcript"),
    )
}
KINDS: dict[str, str] = {
    "auto": "Detect the format",
    **{kind: module.LABEL for kind, module in reversed(_FORMATS.items())},
    "notebook": "Jupyter notebook",
    **{name: f"Plain transcript, {name} format" for name in TEXT_FORMATS},
}
_MOST_NOTES = 10
_MOST_LINES = 2_000_000


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True, slots=True)
class ImportedRun:
    scenario: Scenario
    # Where the run starts, counted from 1.
    line: int
    # Guesses and caveats. The scenario's description has them too.
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Imported:
    # A key of KINDS: the one that was asked for, or the one that was detected.
    kind: str
    runs: list[ImportedRun]
    # Every line that has text on it and is no part of a run.
    set_aside: list[Line]
    notes: list[str]


def import_bytes(data: bytes, kind: str = "auto", *, whole: bool = False) -> Imported:
    """`import_runs` for a file's content, which may be cut off inside a character."""
    try:
        text = decode(data, limits.IMPORT_BYTES)
    except InputError as error:
        text = _without_last_character(data, error)
    return import_runs(text, kind, whole=whole)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Nearly all that an import makes is kept, and the collector would walk it again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting()
def import_runs(text: str, kind: str = "auto", *, whole: bool = False) -> Imported:
    """A conversation is a run for each question or, `whole`, a single run.

    Raises InputError, saying what was expected, if the text holds no run.
    """
    if kind not in KINDS:
        raise InputError(f"the format must be one of {', '.join(KINDS)}, not {kind!r:.60}")
    # Pasted text gets the checks and the line ends that a file's does.
    lines = _lines(decode(text.encode(errors="replace"), limits.IMPORT_BYTES))
    notes: list[str] = []
    text = "\n".join(lines)
    in_notebook = kind == "notebook" or notebook.recognises(text)
    logs = list(map(_lines, notebook.outputs(text, notes))) if in_notebook else [lines]

    format = kind if kind in TEXT_FORMATS else None
    runs: list[ImportedRun] = []
    set_aside: list[Line] = []
    stepless: dict[int, LoggedRun] = {}
    first, detected = 1, kind
    for log in logs:
        claimed: set[int] = set()
        detected, found = _read(log, "auto" if kind == "notebook" else kind)
        remember(found)
        for logged in as_wholes(found) if whole else found:
            scenario = to_scenario(logged, _FORMATS[detected].NAME, format)
            if scenario is None:
                stepless[logged.lines[0] + first] = logged
                continue
            check_room(runs)
            claimed.update(logged.claimed_lines())
            runs.append(ImportedRun(scenario, logged.lines[0] + first, tuple(logged.notes)))
        unclaimed = [Line(n, line) for n, line in enumerate(log, first) if n - first not in claimed]
        shown = [Line(number, COLOUR.sub("", line)) for number, line in unclaimed if line]
        set_aside += [line for line in shown if line.text.strip()]
        first += len(log)
    if not runs:
        raise InputError(_no_run(kind, stepless))
    if in_notebook:
        notes.append("Lines are counted through the notebook's outputs.")
    notes += _run_notes(runs, stepless)
    if kind == "auto":
        kind = "notebook" if in_notebook else detected
    return Imported(kind, runs, set_aside, notes)


def _without_last_character(data: bytes, error: InputError) -> str:
    for lost in (1, 2, 3) if len(data) <= limits.IMPORT_BYTES else ():
        with suppress(InputError):
            return decode(data[:-lost], limits.IMPORT_BYTES)
    raise error


def _lines(text: str) -> list[str]:
    # Files that were joined end to end have a byte-order mark at each joint.
    text = re.sub(r"\r\n?", "\n", text).replace("\n\ufeff", "\n").removeprefix("\ufeff")
    if text.count("\n") > _MOST_LINES:
        raise InputError(f"the log has more than the limit of {_MOST_LINES:,} lines")
    return without_margins(with_ordinary_spaces(text).removesuffix("\n").split("\n"))


def _read(lines: list[str], kind: str) -> tuple[str, list[LoggedRun]]:
    """The first kind of log whose reader finds a step, or else the last, and its runs."""
    if kind in _FORMATS:
        candidates = [kind]
    else:
        text = "\n".join(lines)
        candidates = [name for name, source in _FORMATS.items() if source.recognises(text)]
        # Messages that a program printed among other lines.
        candidates += [] if "messages" in candidates or not chats.may_hold(text) else ["messages"]
    for name in candidates:
        logged = _FORMATS[name].read(lines)
        if any(run.turns or (run.crash and run.question) for run in logged):
            break
    return name, logged


def _no_run(kind: str, stepless: dict[int, LoggedRun]) -> str:
    asked = _FORMATS.get("transcript" if kind in TEXT_FORMATS else kind)
    names = ", ".join(module.NAME for module in reversed(_FORMATS.values()))
    expected = asked.EXPECTED if asked else f"{names}, or a notebook that printed one of them"
    for line, run in stepless.items():
        if run.crash:
            return f"line {line}: this run has no reply of the model's; it ends with {run.crash}"
        return f"line {line}: this run is cut off before a whole step; expected {expected}"
    return f"found no run; expected {expected}"


def _run_notes(runs: list[ImportedRun], stepless: dict[int, LoggedRun]) -> list[str]:
    """Each different note once, with the runs that it is about."""
    about: dict[str, list[int]] = {}
    for number, run in enumerate(runs, 1):
        for note in run.notes:
            about.setdefault(note, []).append(number)
    notes = [
        note if len(runs) == 1 else f"{named('run', numbers).capitalize()}: {note}"
        for note, numbers in about.items()
    ]
    if len(notes) > _MOST_NOTES:
        rest = len(notes) - _MOST_NOTES
        notes[_MOST_NOTES:] = [f"{rest:,} more notes are in the scenarios' descriptions."]
    for follows, what in (
        (False, "A run is cut off before a whole step"),
        (True, "A conversation's last message has no reply, and is set aside"),
    ):
        if lines := [line for line, run in stepless.items() if run.follows == follows]:
            notes.append(f"{what}, at {named('line', lines)}.")
    crashes = dict.fromkeys(str(run.crash) for run in stepless.values() if run.crash)
    notes += [f"A run with no reply ends with {crash}" for crash in list(crashes)[:_MOST_NOTES]]
    return notes
