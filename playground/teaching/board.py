"""The board's messages.

A learner's need no key, and their answers say nothing of other learners. A teacher's carry the key.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from time import time
from typing import Annotated, Any

from pydantic import Field

from playground.engine.host import Visitor
from playground.engine.running import Answer
from playground.teaching.classroom import (
    BLANK,
    KEY_VARIABLE,
    Classroom,
    Learner,
    LessonState,
    Name,
    Report,
    SentRun,
    progress_csv,
)
from playground.teaching.lessons.pack import Lesson, courses
from playground.teaching.lessons.view import pack_view
from react_core.errors import InputError
from react_core.limits import cut
from react_core.scenario.link import load_link

LONGEST_LINK = 50_000
LONGEST_INVITATION = 200_000
_STUCK_MINUTES = 3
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
    heard = classroom.check_in(visitor, learner, report, hidden)
    latest = classroom.invitation
    return {
        "known": heard is not None,
        "inSession": classroom.in_session,
        "pause": classroom.pause,
        "invitation": latest if latest and latest["id"] != invitation else None,
    }


def send_run(visitor: Visitor, learner: Id, fragment: Fragment) -> Answer:
    classroom = _classroom_of(visitor)
    classroom.check_rate(visitor, "send a run")
    _check_size(fragment, LONGEST_LINK)
    question = cut(load_link(fragment).question, 120)
    classroom.keep_run(learner, SentRun(question, fragment, time()))
    return {}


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
    states = {n: _among(lessons[n], state) for n, state in report.lessons.items() if n in lessons}
    lesson = report.lesson if report.lesson in lessons else None
    name = " ".join(report.name.split()) or "No name"
    return report.model_copy(update={"name": name, "lessons": states, "lesson": lesson})


def _among(lesson: Lesson, state: LessonState) -> LessonState:
    choices = lesson.text.prediction.choices
    choice, first = (one if one in choices else None for one in (state.choice, state.first))
    return state.model_copy(update={"choice": choice, "first": first})


def _lessons_of(visitor: Visitor) -> dict[str, Lesson]:
    """By `pack/lesson`, in the order in which they are taught."""
    packs = courses(visitor.host.course)
    return {f"{pack.id}/{name}": one for pack in packs for name, one in pack.lessons.items()}


def predictions(visitor: Visitor) -> Answer:
    """It needs no key: a learner's page has all of this too."""
    packs = courses(visitor.host.course)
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
            for pack in packs
            for number, lesson in enumerate(pack_view(pack)["lessons"], 1)
        ]
    }


def board(visitor: Visitor, key: str, browser: Id | None = None) -> Answer:
    """`browser` is the id under which the teacher's own pages may have reported as a learner."""
    classroom, host = _for_the_teacher(visitor, key), visitor.host
    if browser:
        classroom.add_teacher(browser)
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
    classroom.invite({"id": id, "title": title, "address": address})
    return {"pause": classroom.pause}


def new_class(visitor: Visitor, key: str) -> None:
    _for_the_teacher(visitor, key).start_new_class()


def sent_run(visitor: Visitor, key: str, learner: Id) -> Answer:
    sender = _for_the_teacher(visitor, key).learners.get(learner)
    if not (sender and sender.run):
        raise InputError("That run is not on this server. Ask for it again.")
    return {"address": sender.run.address}


def progress(visitor: Visitor, key: str) -> Answer:
    learners = _for_the_teacher(visitor, key).learners.values()
    return {"name": "progress.csv", "text": progress_csv(learners, _lessons_of(visitor))}


def _for_the_teacher(visitor: Visitor, key: str) -> Classroom:
    classroom = _classroom_of(visitor)
    if not classroom.admits(visitor, key):
        raise InputError("That is not this server's key. The server prints it as it starts.")
    return classroom


def _row(learner: Learner) -> dict[str, Any]:
    report, away = learner.report, learner.is_away
    state = report.lessons.get(report.lesson or "", BLANK)
    result = learner.results.get(report.lesson or "", BLANK)
    is_at_the_task = state.choice is not None and not (state.done or away)
    failing = report.failing if is_at_the_task else None
    minutes = int((time() - learner.began_lesson) // 60)
    return {
        "name": report.name,
        "page": report.page,
        "lesson": report.lesson,
        "minutes": minutes,
        "failing": failing,
        "stuck": bool(failing) and (minutes >= _STUCK_MINUTES or state.hints > 0),
        "predicted": state.choice is not None,
        "deciding": not (state.choice or result.choice),
        "solution": result.solution,
        "hints": state.hints,
        "done": state.done,
        "lessonsDone": sum(one.done for one in learner.results.values()),
        "away": away,
    }
