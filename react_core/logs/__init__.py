"""Turn the log of a real agent into scenarios that replay it. Nothing in a log is executed.

`log` cleans the text, one of `readers/` finds the runs in it, and `replay` makes each a scenario.
A reader of JSON maps it to messages with `providers/`, and `merging`, `splitting` and
`pairing` make runs of those.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from react_core import limits
from react_core.errors import InputError
from react_core.logs.conversations import add_earlier_turns, join_conversations
from react_core.logs.log import ANSI_CODE, Log, is_notebook, notebook_outputs
from react_core.logs.logged import TEXT_FORMATS, LoggedRun, check_run_count, numbered
from react_core.logs.readers import READERS, read_runs
from react_core.logs.replay import to_scenario
from react_core.scenario.schema import Scenario
from react_core.scenario.text import decode

KINDS: dict[str, str] = {
    "auto": "Detect the format",
    **{name: kind.label for name, kind in reversed(READERS.items())},
    "notebook": "Jupyter notebook",
    **{name: f"Plain transcript, {name} format" for name in TEXT_FORMATS},
}
_MOST_NOTES = 10


class LogLine(NamedTuple):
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
    set_aside: list[LogLine]
    notes: list[str]


def import_bytes(data: bytes, kind: str = "auto", *, whole: bool = False) -> Imported:
    """`import_runs` for a file's content, which may be cut off inside a character."""
    if data.startswith(b"PK\x03\x04"):
        raise InputError("this is a zip file; for Inspect's .eval, import `inspect log dump` of it")
    return import_runs(_decode_whole_characters(data), kind, whole=whole)


def _decode_whole_characters(data: bytes) -> str:
    try:
        return decode(data, limits.IMPORT_BYTES)
    except InputError:
        for lost in (1, 2, 3) if len(data) <= limits.IMPORT_BYTES else ():
            with suppress(InputError):
                return decode(data[:-lost], limits.IMPORT_BYTES)
        raise


@contextmanager
def _without_gc() -> Iterator[None]:
    """An import makes many objects and frees few, so garbage collection would only slow it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_gc()
def import_runs(text: str, kind: str = "auto", *, whole: bool = False) -> Imported:
    """A conversation becomes a run for each question, or a single run if `whole`.

    Raises InputError, saying what was expected, if the text holds no run.
    """
    if kind not in KINDS:
        raise InputError(f"the format must be one of {', '.join(KINDS)}, not {kind!r:.60}")
    # Pasted text gets the checks and the line ends that a file's does.
    pasted = Log(decode(text.encode(errors="replace"), limits.IMPORT_BYTES), kind)
    notes: list[str] = []
    in_notebook = kind == "notebook" or is_notebook(pasted.text)
    logs = map(Log, notebook_outputs(pasted.text, notes)) if in_notebook else [pasted]

    format = kind if kind in TEXT_FORMATS else None
    runs: list[ImportedRun] = []
    set_aside: list[LogLine] = []
    stepless: dict[int, LoggedRun] = {}
    first, detected = 1, kind
    for log in logs:
        detected, found = read_runs(log)
        add_earlier_turns(found)
        for logged in join_conversations(found) if whole else found:
            scenario = to_scenario(logged, READERS[detected].label, format, from_log=True)
            if scenario is None:
                stepless[logged.lines[0] + first] = logged
                continue
            check_run_count(runs)
            log.claimed.update(logged.claimed_lines())
            runs.append(ImportedRun(scenario, logged.lines[0] + first, tuple(logged.notes)))
        rest = (each for each in enumerate(log.lines, first) if each[0] - first not in log.claimed)
        set_aside += [
            LogLine(n, text) for n, line in rest if (text := ANSI_CODE.sub("", line)).strip()
        ]
        first += len(log.lines)
    if not runs:
        raise InputError(_why_no_run(kind, stepless))
    if in_notebook:
        notes.append("Lines are counted through the notebook's outputs.")
    notes += _run_notes(runs, stepless)
    if kind == "auto":
        kind = "notebook" if in_notebook else detected
    return Imported(kind, runs, set_aside, notes)


def _why_no_run(kind: str, stepless: dict[int, LoggedRun]) -> str:
    asked = READERS.get("transcript" if kind in TEXT_FORMATS else kind)
    kinds = "".join(f"\n  {each.label}: {each.expected}" for each in reversed(READERS.values()))
    expected = asked.expected if asked else f"one of these, or a notebook that printed one:{kinds}"
    for line, run in stepless.items():
        if run.crash:
            return f"line {line}: this run has no reply of the model's; it ends with {run.crash}"
        wanted = asked.expected if asked else "a reply of the model's"
        return f"line {line}: this run is cut off before a whole step; expected {wanted}"
    return f"found no run; expected {expected}"


def _run_notes(runs: list[ImportedRun], stepless: dict[int, LoggedRun]) -> list[str]:
    """Each different note once, with the runs that it is about."""
    about: dict[str, list[int]] = {}
    for number, run in enumerate(runs, 1):
        for note in run.notes:
            about.setdefault(note, []).append(number)
    notes = [
        note if len(runs) == 1 else f"{numbered('run', numbers).capitalize()}: {note}"
        for note, numbers in about.items()
    ]
    if len(notes) > _MOST_NOTES:
        rest = len(notes) - _MOST_NOTES
        notes[_MOST_NOTES:] = [f"{rest:,} more notes are in the scenarios' descriptions."]
    for follows, what in (
        (False, "A run is cut off before a whole step"),
        (True, "A conversation's last message has no reply, and is set aside"),
    ):
        if lines := [line for line, run in stepless.items() if run.is_follow_up == follows]:
            notes.append(f"{what}, at {numbered('line', lines)}.")
    crashes = dict.fromkeys(str(run.crash) for run in stepless.values() if run.crash)
    notes += [f"A run with no reply ends with {crash}" for crash in list(crashes)[:_MOST_NOTES]]
    return notes
