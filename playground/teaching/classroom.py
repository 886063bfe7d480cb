"""A class's state, and its CSV. It is only in memory: after a restart, browsers report again."""

from __future__ import annotations

import csv
import io
import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field

from playground.teaching.lessons.pack import Lesson
from react_core.errors import InputError

KEY_VARIABLE = "REACT_PLAYGROUND_TEACHER_KEY"
MOST_LEARNERS = 1_000
# How often one connection may do each of these in a minute.
_PER_MINUTE = {"report": 240, "send a run": 6, "try a key": 10}
# Idle browsers check in at a pace that keeps the whole class to about this many messages a second.
_CHECK_INS_A_SECOND = 20
_SHORTEST_PAUSE = 2.0
# A browser wakes a tab that is out of sight only once a minute.
_AWAY_AFTER = 150.0
# The next class must not be offered what this one was.
_INVITATION_LASTS = 3_600.0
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

    @property
    def vote(self) -> str | None:
        return self.first or self.choice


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
    began_lesson: float
    last_heard: float
    run: SentRun | None = None
    # Whether the report is from a tab that was out of sight.
    hidden: bool = False


@dataclass
class _Connection:
    learner: str | None = None
    recent: dict[str, deque[float]] = field(default_factory=dict)


class Classroom:
    """`in_session` is whether there is a teacher. It is false for somebody working alone."""

    def __init__(
        self, key: str, in_session: bool = True, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.in_session, self.clock = in_session, clock
        self.invitation: dict[str, Any] | None = None
        self._invited = 0.0
        self._key = key.encode(errors="replace")
        self._learners: dict[str, Learner] = {}
        self._connections: WeakKeyDictionary[object, _Connection] = WeakKeyDictionary()
        self._lock = threading.RLock()

    @property
    def learners(self) -> dict[str, Learner]:
        with self._lock:
            return dict(self._learners)

    @property
    def pause(self) -> float:
        """How long an idle browser waits before it checks in again."""
        return max(_SHORTEST_PAUSE, len(self._learners) / _CHECK_INS_A_SECOND)

    @property
    def open_invitation(self) -> dict[str, Any] | None:
        return self.invitation if self.clock() - self._invited < _INVITATION_LASTS else None

    def invite(self, invitation: dict[str, Any]) -> None:
        self.invitation, self._invited = invitation, self.clock()

    def minutes_in_lesson(self, learner: Learner) -> int:
        return int((self.clock() - learner.began_lesson) // 60)

    def is_away(self, learner: Learner) -> bool:
        return self.clock() - learner.last_heard > _AWAY_AFTER

    def admits(self, connection: object, key: str) -> bool:
        self.check_rate(connection, "try a key")
        if not secrets.compare_digest(key.encode(errors="replace"), self._key):
            return False
        # Only wrong keys count.
        self._connection(connection).recent["try a key"].pop()
        self.in_session = True
        return True

    def check_rate(self, connection: object, action: str) -> None:
        recent = self._connection(connection).recent.setdefault(action, deque())
        while recent and recent[0] <= self.clock() - 60:
            recent.popleft()
        if len(recent) >= _PER_MINUTE[action]:
            raise InputError(f"You may {action} only {_PER_MINUTE[action]} times a minute.")
        recent.append(self.clock())

    def check_in(
        self, connection: object, id: str, report: Report | None, hidden: bool
    ) -> Learner | None:
        """None if the page must send its report. A hidden tab never replaces a report."""
        now = self.clock()
        with self._lock:
            known = self._learners.get(id)
            if report and not (hidden and known):
                self._register(connection, id)
                run = known.run if known else None
                learner = Learner(report, now - report.seconds, now, run, hidden)
            elif known:
                learner = replace(known, last_heard=now)
            else:
                return None
            self._learners[id] = learner
            return None if learner.hidden and not hidden else learner

    def keep_run(self, id: str, run: SentRun) -> None:
        with self._lock:
            if id not in self._learners:
                raise InputError("The board has not heard from you yet. Try again in a moment.")
            self._learners[id] = replace(self._learners[id], run=run)

    def _register(self, connection: object, id: str) -> None:
        """A connection is one learner, so a page that keeps changing its id has one vote."""
        held = self._connection(connection)
        if held.learner and held.learner != id:
            self._learners.pop(held.learner, None)
        held.learner = id
        if id not in self._learners and len(self._learners) >= MOST_LEARNERS:
            quietest = min(self._learners, key=lambda other: self._learners[other].last_heard)
            if not self.is_away(self._learners[quietest]):
                raise InputError(f"The board is full: it holds {MOST_LEARNERS:,} learners.")
            del self._learners[quietest]

    def _connection(self, connection: object) -> _Connection:
        with self._lock:
            return self._connections.setdefault(connection, _Connection())


def progress_csv(reports: Sequence[Report], lessons: Mapping[str, Lesson]) -> str:
    """There are three columns for each lesson that anybody has begun."""
    begun = [name for name in lessons if any(name in report.lessons for report in reports)]
    titles = [_as_text(lessons[name].text.title) for name in begun]
    parts = [f"{title}: {part}" for title in titles for part in ("done", "prediction", "hints")]
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["name", "lessons done", *parts])
    for report in sorted(reports, key=lambda report: report.name.casefold()):
        done = sum(state.done for state in report.lessons.values())
        cells = [cell for name in begun for cell in _cells(report.lessons.get(name))]
        writer.writerow([_as_text(report.name), done, *cells])
    # Without the byte order mark, Excel reads the file in the machine's own code page.
    return "\ufeff" + file.getvalue()


def _cells(state: LessonState | None) -> tuple[object, ...]:
    if state is None:
        return "", "", ""
    return "yes" if state.done else "no", _as_text(state.vote or ""), state.hints


def _as_text(cell: str) -> str:
    """A spreadsheet takes `=…` for a formula and `1/2` for a date, but not after an apostrophe."""
    cell = _A_FORMULA_INSIDE.sub("'", cell)
    is_plain = not cell or (cell[0].isalpha() and not _A_VALUE.fullmatch(cell))
    return cell if is_plain else f"'{cell}"
