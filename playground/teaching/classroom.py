"""A class's state, the file in which it outlives a restart, and its CSV."""

from __future__ import annotations

import csv
import io
import re
import secrets
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import time
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field, ValidationError

from playground.teaching.lessons.pack import Lesson
from react_core.errors import InputError

KEY_VARIABLE = "REACT_PLAYGROUND_TEACHER_KEY"
FOLDER_VARIABLE = "REACT_PLAYGROUND_BOARD_DIR"
MOST_LEARNERS = 1_000
# How often one connection may do each of these in a minute.
_PER_MINUTE = {"report": 240, "send a run": 6, "try a key": 10}
# Idle browsers check in at a pace that keeps the whole class to about this many messages a second.
_CHECK_INS_A_SECOND = 20
_SHORTEST_PAUSE = 2.0
# A browser wakes a tab that is out of sight only once a minute.
_AWAY_AFTER = 150.0
# Tomorrow's lesson must not be offered what this one was.
_INVITATION_LASTS = 3_600.0
_COLUMNS = ("done", "prediction", "hints", "opened the solution")
# What begins with a letter, and is still read as a truth value or a date.
_A_VALUE = re.compile(
    r"(?i)true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\d\W]*"
)
# Where the semicolon is the list separator, a new cell starts after one, even inside quotes.
_A_FORMULA_INSIDE = re.compile(r'(?<=;)(?=[\s"]*[-+=@])')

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


@dataclass(frozen=True)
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


@dataclass
class _Connection:
    learner: str | None = None
    recent: dict[str, deque[float]] = field(default_factory=dict)


class Classroom:
    """`in_session` is whether there is a teacher. It is false for somebody working alone."""

    def __init__(self, key: str = "", in_session: bool = True, file: Path | None = None) -> None:
        self.in_session, self._file = in_session, file
        try:
            stored = file.read_bytes() if file and file.exists() else "{}"
            self._record = Record.model_validate_json(stored)
        except ValidationError as error:
            raise InputError("it is damaged, or from a newer version. Move it away") from error
        self.key = key or self._record.key
        self.problem: str | None = None
        self._connections: WeakKeyDictionary[object, _Connection] = WeakKeyDictionary()
        self._lock = threading.RLock()

    @property
    def learners(self) -> dict[str, Learner]:
        with self._lock:
            record = self._record
            return {id: one for id, one in record.learners.items() if id not in record.teachers}

    @property
    def pause(self) -> float:
        """How long an idle browser waits before it checks in again."""
        here = sum(not one.is_away for one in self.learners.values())
        return max(_SHORTEST_PAUSE, here / _CHECK_INS_A_SECOND)

    @property
    def invitation(self) -> dict[str, str] | None:
        is_open = time() - self._record.invited < _INVITATION_LASTS
        return self._record.invitation if is_open else None

    def invite(self, invitation: dict[str, str]) -> None:
        self._record.invitation, self._record.invited = invitation, time()
        self._save()

    def add_teacher(self, id: str) -> None:
        with self._lock:
            if id not in self._record.teachers:
                self._record.teachers.add(id)
                self._save()

    def start_new_class(self) -> None:
        with self._lock:
            held = {id: one.report.lessons for id, one in self._record.learners.items()}
            earlier = dict(list((self._record.earlier | held).items())[-MOST_LEARNERS:])
            self._record = Record(key=self._record.key, earlier=earlier)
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
        recent = self._connection(connection).recent.setdefault(action, deque())
        while recent and recent[0] <= time() - 60:
            recent.popleft()
        if len(recent) >= _PER_MINUTE[action]:
            raise InputError(f"You may {action} only {_PER_MINUTE[action]} times a minute.")
        recent.append(time())

    def check_in(
        self, connection: object, id: str, report: Report | None, hidden: bool
    ) -> Learner | None:
        """None if the page must send its report. A hidden tab never replaces a report."""
        now = time()
        with self._lock:
            known = self._record.learners.get(id)
            if report and not (hidden and known):
                self._register(connection, id)
                before = known.report.lessons if known else self._record.earlier.pop(id, {})
                results, run = (dict(known.results), known.run) if known else ({}, None)
                for name, state in report.lessons.items():
                    if state != (old := before.get(name, BLANK)):
                        results[name] = results.get(name, BLANK).counting(old, state)
                learner = Learner(report, results, now - report.seconds, now, run, hidden)
            elif known:
                learner = replace(known, last_heard=now)
            else:
                return None
            self._record.learners[id] = learner
            was = known and (known.report.name, known.report.lessons)
            if was != (learner.report.name, learner.report.lessons):
                self._save()
            return None if learner.hidden and not hidden else learner

    def keep_run(self, id: str, run: SentRun) -> None:
        with self._lock:
            if id not in self._record.learners:
                raise InputError("The board has not heard from you yet. Try again in a moment.")
            self._record.learners[id] = replace(self._record.learners[id], run=run)
            self._save()

    def _save(self) -> None:
        """Whole or not at all. A full disk must not stop the class, so the board only says so."""
        if not (self._file and self.in_session):
            return
        with self._lock:
            unfinished = self._file.with_suffix(".partial")
            try:
                unfinished.parent.mkdir(parents=True, exist_ok=True)
                unfinished.touch(0o600)
                unfinished.write_text(self._record.model_dump_json(), "utf-8")
                unfinished.replace(self._file)
                self.problem = None
            except OSError as error:
                self.problem = f"A restart would lose these results: {error.strerror}."

    def _register(self, connection: object, id: str) -> None:
        """A connection is one learner, so a page that keeps changing its id has one vote."""
        held, learners = self._connection(connection), self._record.learners
        if held.learner and held.learner != id:
            learners.pop(held.learner, None)
        held.learner = id
        if id not in learners and len(learners) >= MOST_LEARNERS:
            self.problem = f"The board is full, at {MOST_LEARNERS:,} learners. Start a new class."
            raise InputError(self.problem)

    def _connection(self, connection: object) -> _Connection:
        with self._lock:
            return self._connections.setdefault(connection, _Connection())


def progress_csv(learners: Iterable[Learner], lessons: Mapping[str, Lesson]) -> str:
    """There are four columns for each lesson that anybody has begun."""
    rows = sorted(learners, key=lambda learner: learner.report.name.casefold())
    begun = [name for name in lessons if any(name in row.results for row in rows)]
    titles = [_as_text(lessons[name].text.title) for name in begun]
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["name", "lessons done", *(f"{t}: {c}" for t in titles for c in _COLUMNS)])
    for row in rows:
        done = sum(state.done for state in row.results.values())
        cells = [cell for name in begun for cell in _cells(row.results.get(name))]
        writer.writerow([_as_text(row.report.name), done, *cells])
    # Without the byte order mark, Excel reads the file in the machine's own code page.
    return "\ufeff" + file.getvalue()


def _cells(state: LessonState | None) -> tuple[object, ...]:
    if state is None:
        return "", "", "", ""
    done, solution = ("yes" if flag else "no" for flag in (state.done, state.solution))
    return done, _as_text(state.choice or ""), state.hints, solution


def _as_text(cell: str) -> str:
    """A spreadsheet takes `=…` for a formula and `1/2` for a date, but not after an apostrophe."""
    cell = _A_FORMULA_INSIDE.sub("'", cell)
    is_plain = not cell or (cell[0].isalpha() and not _A_VALUE.fullmatch(cell))
    return cell if is_plain else f"'{cell}"
