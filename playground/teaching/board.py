"""The board's messages.

A learner's need no key, and their answers say nothing of other learners. A teacher's carry the key.
"""

import csv
import io
import re
from collections import Counter, defaultdict
from time import time
from typing import Annotated, Any

from pydantic import Field

from playground.engine.host import Visitor
from playground.engine.running import Answer
from playground.teaching.classroom import (
    BLANK,
    KEY_VARIABLE,
    MOST_LEARNERS,
    Classroom,
    Learner,
    LessonState,
    Name,
    Record,
    Report,
    SentRun,
)
from playground.teaching.lessons.pack import Lesson, courses
from playground.teaching.lessons.page import pack_view
from react_core.errors import InputError
from react_core.limits import cut
from react_core.scenario.link import load_link

LONGEST_LINK = 50_000
LONGEST_INVITATION = 200_000
_STUCK_MINUTES = 3
# Idle browsers check in at a pace that keeps the whole class to about this many messages a second.
_CHECK_INS_A_SECOND = 20
_SHORTEST_PAUSE = 2.0
# Tomorrow's lesson must not be offered what this one was.
_INVITATION_LASTS = 3_600.0
_COLUMNS = ("done", "prediction", "hints", "opened the solution")
# What begins with a letter, and is still read as a truth value or a date.
_A_VALUE = re.compile(
    r"(?i)true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\d\W]*"
)
# Where the semicolon is the list separator, a new cell starts after one, even inside quotes.
_A_FORMULA_INSIDE = re.compile(r'(?<=;)(?=[\s"]*[-+=@])')
Id = Annotated[str, Field(min_length=1, max_length=40)]
Fragment = Annotated[str, Field(pattern=r"^#s=[A-Za-z0-9_-]+$")]
# A lesson or a share link's fragment, so that an invitation cannot lead out of this app.
Address = Annotated[str, Field(pattern=r"^(course#[^#]+|#s=[A-Za-z0-9_-]+)$")]


def check_in(
    visitor: Visitor,
    learner: Id,
    report: Report | None = None,
    invitation: Id | None = None,
    hidden: bool = False,
) -> Answer:
    """`report` comes only when it has changed. `invitation` is the last that the page was given."""
    classroom = _classroom_of(visitor)
    classroom.check_rate(visitor, "report")
    report = report and _within_the_course(visitor, report)
    latest = classroom.record.invitation
    is_open = time() - classroom.record.invited < _INVITATION_LASTS
    return {
        "known": classroom.check_in(visitor, learner, report, hidden),
        "inSession": classroom.in_session,
        "began": classroom.record.began,
        "pause": _pause(classroom),
        "invitation": latest if is_open and latest and latest["id"] != invitation else None,
    }


def _pause(classroom: Classroom) -> float:
    """How long an idle browser waits before it checks in again."""
    here = sum(not one.is_away for one in classroom.learners.values())
    return max(_SHORTEST_PAUSE, here / _CHECK_INS_A_SECOND)


def send_run(visitor: Visitor, learner: Id, fragment: Fragment) -> None:
    classroom = _classroom_of(visitor)
    classroom.check_rate(visitor, "send a run")
    _check_size(fragment, LONGEST_LINK)
    question = cut(load_link(fragment).question, 120)
    with classroom.changing() as record:
        if learner not in record.learners:
            raise InputError("The board has not heard from you yet. Try again in a moment.")
        record.learners[learner].run = SentRun(question, fragment, time())


def _check_size(link: str, longest: int) -> None:
    if len(link) > longest:
        raise InputError(
            f"It is too large: its link has {len(link):,} characters, and the limit is "
            f"{longest:,}. Save it and pass the file on."
        )


def _classroom_of(visitor: Visitor) -> Classroom:
    if visitor.host.classroom is None:
        raise InputError(f"There is no board here. Use react-playground serve, or {KEY_VARIABLE}.")
    return visitor.host.classroom


def _within_the_course(visitor: Visitor, report: Report) -> Report:
    """Only this server's lessons and their own choices are kept, which bounds a report's size."""
    lessons = _lessons_of(visitor)
    report.name = " ".join(report.name.split()) or "No name"
    report.lesson = report.lesson if report.lesson in lessons else None
    report.lessons = {name: state for name, state in report.lessons.items() if name in lessons}
    for name, state in report.lessons.items():
        choices = lessons[name].text.prediction.choices
        state.choice = state.choice if state.choice in choices else None
        state.first = state.first if state.first in choices else None
    return report


def _lessons_of(visitor: Visitor) -> dict[str, Lesson]:
    """By `pack/lesson`, in the order in which they are taught."""
    packs = courses(visitor.host.course)
    return {f"{pack.id}/{name}": one for pack in packs for name, one in pack.lessons.items()}


def predictions(visitor: Visitor) -> Answer:
    """It needs no key: a learner's page has all of this too."""
    return {
        "lessons": [
            {
                "name": f"{pack.id}/{lesson['id']}",
                "id": lesson["id"],
                "title": lesson["title"],
                "label": f"{number}. {lesson['title']}",
                "course": pack.title,
                **lesson["prediction"],
            }
            for pack in courses(visitor.host.course)
            for number, lesson in enumerate(pack_view(pack)["lessons"], 1)
        ]
    }


def board(visitor: Visitor, key: str, browser: Id | None = None) -> Answer:
    """`browser` is the id under which the teacher's own pages may have reported as a learner."""
    classroom, host = _for_the_teacher(visitor, key), visitor.host
    if browser and browser not in classroom.record.teachers:
        with classroom.changing() as record:
            record.teachers.add(browser)
    learners = classroom.learners
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for learner in learners.values():
        for lesson, state in learner.results.items():
            if state.choice is not None:
                votes[lesson][state.choice] += 1
    rows = [_row(learner) for learner in learners.values()]
    failing = Counter((row["lesson"], row["failing"]) for row in rows if row["failing"])
    rank = {check: place for place, (check, _) in enumerate(failing.most_common())}

    def urgency(row: dict[str, Any]) -> tuple[Any, ...]:
        place = rank.get((row["lesson"], row["failing"]), len(rank))
        return row["away"], place, not row["stuck"], -row["minutes"], row["name"]

    sent = [(one.run, id, one.report.name) for id, one in learners.items() if one.run]
    return {
        "began": classroom.record.began,
        "votes": votes,
        "failing": [[*check, count] for check, count in failing.most_common()],
        "learners": sorted(rows, key=urgency),
        "runs": [
            {"learner": id, "name": name, "question": run.question}
            for run, id, name in sorted(sent, key=lambda entry: entry[0].sent)
        ],
        "problem": classroom.problem,
        # Only a server that is reached directly knows that it has no replicas.
        "partial": host.proxied or not (visitor.local or host.room),
    }


def invite(visitor: Visitor, key: str, id: Id, title: Name, address: Address) -> Answer:
    classroom = _for_the_teacher(visitor, key)
    _check_size(address, LONGEST_INVITATION)
    with classroom.changing() as record:
        record.invitation, record.invited = {"id": id, "title": title, "address": address}, time()
    return {"pause": _pause(classroom)}


def new_class(visitor: Visitor, key: str) -> None:
    classroom = _for_the_teacher(visitor, key)
    with classroom.changing() as old:
        held = old.earlier | {id: one.report.lessons for id, one in old.learners.items()}
        earlier = dict([*held.items()][-MOST_LEARNERS:])
        classroom.record = Record(key=old.key, earlier=earlier, began=time())


def sent_run(visitor: Visitor, key: str, learner: Id) -> Answer:
    sender = _for_the_teacher(visitor, key).learners.get(learner)
    if not (sender and sender.run):
        raise InputError("That run is not on this server. Ask for it again.")
    return {"address": sender.run.address}


def progress(visitor: Visitor, key: str) -> Answer:
    """A CSV with four columns for each lesson that anybody has begun."""
    learners, lessons = _for_the_teacher(visitor, key).learners.values(), _lessons_of(visitor)
    begun = [name for name in lessons if any(name in one.results for one in learners)]
    titles = [_as_text(lessons[name].text.title) for name in begun]
    writer = csv.writer(file := io.StringIO())
    writer.writerow(["name", "lessons done", *(f"{t}: {c}" for t in titles for c in _COLUMNS)])
    for one in sorted(learners, key=lambda one: one.report.name.casefold()):
        done = sum(state.done for state in one.results.values())
        cells = [cell for name in begun for cell in _cells(one.results.get(name))]
        writer.writerow([_as_text(one.report.name), done, *cells])
    # Without the byte order mark, Excel reads the file in the machine's own code page.
    return {"name": "progress.csv", "text": "\ufeff" + file.getvalue()}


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


def _for_the_teacher(visitor: Visitor, key: str) -> Classroom:
    classroom = _classroom_of(visitor)
    if not classroom.admits(visitor, key):
        raise InputError("That is not this server's key. The server prints it as it starts.")
    return classroom


def _row(learner: Learner) -> dict[str, Any]:
    report, away = learner.report, learner.is_away
    state = report.lessons.get(report.lesson or "", BLANK)
    result = learner.results.get(report.lesson or "", BLANK)
    # An earlier class's work may still be in the report, and is never in the results.
    predicted = state.choice is not None and result.choice is not None
    hints, done = min(state.hints, result.hints), state.done and result.done
    failing = report.failing if predicted and not (state.done or away) else None
    minutes = int((time() - learner.began_lesson) // 60)
    return {
        "name": report.name,
        "page": report.page,
        "lesson": report.lesson,
        "minutes": minutes,
        "failing": failing,
        "stuck": bool(failing) and (minutes >= _STUCK_MINUTES or hints > 0),
        "predicted": predicted,
        "voted": result.choice is not None,
        "deciding": not (state.choice or result.choice),
        "solution": result.solution,
        "hints": hints,
        "done": done,
        "lessonsDone": sum(one.done for one in learner.results.values()),
        "away": away,
    }
