"""A class's state, and the file in which it outlives a restart."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import time
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field, ValidationError

from react_core.errors import InputError

KEY_VARIABLE = "REACT_PLAYGROUND_TEACHER_KEY"
FOLDER_VARIABLE = "REACT_PLAYGROUND_BOARD_DIR"
MOST_LEARNERS = 1_000
_FULL = f"The board is full, at {MOST_LEARNERS:,} learners. Start a new class."
# How often one connection may do each of these in a minute.
_PER_MINUTE = {"report": 240, "send a run": 6, "try a key": 10}
# A browser wakes a tab that is out of sight only once a minute.
_AWAY_AFTER = 150.0

Name = Annotated[str, Field(max_length=200)]
Choice = Annotated[str, Field(max_length=5_000)]


class LessonState(BaseModel):
    choice: Choice | None = None
    # What they predicted before they started the lesson over, and so before they knew the answer.
    first: Choice | None = None
    hints: Annotated[int, Field(ge=0, le=100)] = 0
    done: bool = False
    solution: bool = False

    def counting(self, before: LessonState, now: LessonState) -> LessonState:
        """This result, with what a browser has done between two reports. Nothing is taken back."""
        vote = now.choice if before.first or before.choice else now.first or now.choice
        return LessonState(
            choice=self.choice or (vote if vote != before.choice else None),
            hints=max(self.hints, now.hints if now.hints != before.hints else 0),
            done=self.done or (now.done and not before.done),
            solution=self.solution or (now.solution and not before.solution),
        )


BLANK = LessonState()


class Report(BaseModel):
    """All that the teacher sees of a learner. A lesson is named `pack/lesson`."""

    name: Annotated[str, Field(min_length=1, max_length=40)]
    page: Annotated[str, Field(max_length=40)] = ""
    lesson: Name | None = None
    seconds: Annotated[float, Field(ge=0, le=1e9)] = 0
    failing: Annotated[str, Field(max_length=300)] | None = None
    lessons: Annotated[dict[Name, LessonState], Field(max_length=500)] = {}


@dataclass(frozen=True)
class SentRun:
    question: str
    # A share link's fragment.
    address: str
    sent: float


@dataclass
class Learner:
    report: Report
    # What counts in this class, by lesson. The report is only what the browser holds now.
    results: dict[str, LessonState]
    began_lesson: float
    last_heard: float
    run: SentRun | None = None
    # Whether the report is from a tab that was out of sight, or from before a restart.
    hidden: Annotated[bool, Field(exclude=True)] = True

    @property
    def is_away(self) -> bool:
        return time() - self.last_heard > _AWAY_AFTER


class Record(BaseModel):
    """The stored format. Browsers are known by their random ids."""

    version: Literal[1] = 1
    key: str = Field(default_factory=lambda: secrets.token_hex(8))
    learners: dict[str, Learner] = {}
    # The browsers that have given the key.
    teachers: set[str] = set()
    # What browsers held when their class ended, which must not count in the next.
    earlier: dict[str, dict[str, LessonState]] = {}
    invitation: dict[str, str] | None = None
    invited: float = 0
    began: float = 0


@dataclass
class _Connection:
    learner: str = ""
    # When it last did each of the things that are limited.
    recent: dict[str, list[float]] = field(default_factory=dict)


class Classroom:
    """`in_session` is whether there is a teacher. It is false for somebody working alone."""

    def __init__(self, key: str = "", in_session: bool = True, file: Path | None = None) -> None:
        self.in_session, self._file = in_session, file
        try:
            stored = file.read_bytes() if file and file.exists() else "{}"
            self.record = Record.model_validate_json(stored)
        except ValidationError as error:
            raise InputError("it is damaged, or from a newer version. Move it away") from error
        self.key = key or self.record.key
        self._unsaved: str | None = None
        self._connections: WeakKeyDictionary[object, _Connection] = WeakKeyDictionary()
        self._lock = threading.RLock()

    @property
    def learners(self) -> dict[str, Learner]:
        with self._lock:
            record = self.record
            return {id: one for id, one in record.learners.items() if id not in record.teachers}

    @property
    def problem(self) -> str | None:
        return _FULL if len(self.record.learners) >= MOST_LEARNERS else self._unsaved

    @contextmanager
    def changing(self) -> Iterator[Record]:
        with self._lock:
            yield self.record
            self._save()

    def admits(self, connection: object, key: str) -> bool:
        self.check_rate(connection, "try a key")
        if not secrets.compare_digest(*(k.encode(errors="replace") for k in (key, self.key))):
            return False
        # Only wrong keys count.
        self._connection(connection).recent["try a key"].pop()
        self.in_session = True
        return True

    def check_rate(self, connection: object, action: str) -> None:
        recent = self._connection(connection).recent
        times = [then for then in recent.get(action, ()) if then > time() - 60]
        if len(times) >= _PER_MINUTE[action]:
            raise InputError(f"You may {action} only {_PER_MINUTE[action]} times a minute.")
        recent[action] = [*times, time()]

    def check_in(self, connection: object, id: str, report: Report | None, hidden: bool) -> bool:
        """False if the page must send its report. A hidden tab never replaces a report."""
        with self._lock:
            learners, held, now = self.record.learners, self._connection(connection), time()
            known = learners.get(id)
            if known and (hidden or not report):
                known.last_heard = now
                return hidden or not known.hidden
            if not report:
                return False
            # A connection is one learner, so a page that keeps changing its id has one vote.
            if held.learner != id:
                learners.pop(held.learner, None)
            held.learner = id
            if not known and len(learners) >= MOST_LEARNERS:
                raise InputError(_FULL)
            before = known.report.lessons if known else self.record.earlier.pop(id, {})
            results, run = (dict(known.results), known.run) if known else ({}, None)
            for name, state in report.lessons.items():
                if state != (old := before.get(name, BLANK)):
                    results[name] = results.get(name, BLANK).counting(old, state)
            arrived = max(now - report.seconds, self.record.began)
            learners[id] = Learner(report, results, arrived, now, run, hidden)
            if not known or (known.report.name, before) != (report.name, report.lessons):
                self._save()
            return True

    def _save(self) -> None:
        """Whole or not at all. A full disk must not stop the class, so the board only says so."""
        if not (self._file and self.in_session):
            return
        unfinished = self._file.with_suffix(".partial")
        try:
            unfinished.parent.mkdir(parents=True, exist_ok=True)
            unfinished.touch(0o600)
            unfinished.write_text(self.record.model_dump_json(), "utf-8")
            unfinished.replace(self._file)
            self._unsaved = None
        except OSError as error:
            self._unsaved = f"A restart would lose these results: {error.strerror}."

    def _connection(self, connection: object) -> _Connection:
        with self._lock:
            return self._connections.setdefault(connection, _Connection())
