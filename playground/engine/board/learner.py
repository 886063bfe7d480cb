"""A learner's messages. None needs the key, and no answer tells of another learner."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from playground.engine.board.lessons import lessons_of
from playground.engine.classroom import KEY_VARIABLE, Classroom, LessonState, Report, SentRun
from playground.engine.running import Answer
from playground.engine.visitor import Visitor
from react_core.errors import InputError
from react_core.limits import cut
from react_core.scenario.link import load_link

LONGEST_LINK = 50_000
Id = Annotated[str, Field(min_length=1, max_length=40)]
Fragment = Annotated[str, Field(pattern=r"^#s=[A-Za-z0-9_-]+$")]


def check_in(
    visitor: Visitor,
    learner: Id,
    report: Report | None = None,
    invitation: Id | None = None,
    hidden: bool = False,
) -> Answer:
    """`report` comes only when it has changed. `invitation` is the last that the page was given."""
    classroom = classroom_of(visitor)
    classroom.spend(visitor, "report")
    heard = classroom.hear(
        visitor, learner, _within_the_course(visitor, report) if report else None, hidden
    )
    latest = classroom.open_invitation
    return {
        "known": heard is not None,
        "inSession": classroom.in_session,
        "pause": classroom.pause,
        "hasRun": bool(heard and heard.run),
        "invitation": latest if latest and latest["id"] != invitation else None,
    }


def send_run(visitor: Visitor, learner: Id, fragment: Fragment) -> Answer:
    classroom = classroom_of(visitor)
    classroom.spend(visitor, "send a run")
    check_size(fragment, LONGEST_LINK)
    question = cut(load_link(fragment).question, 120)
    classroom.keep_run(learner, SentRun(question, fragment, classroom.clock()))
    return {}


def check_size(link: str, longest: int) -> None:
    if len(link) > longest:
        raise InputError(
            f"It is too large: its link has {len(link):,} characters, and the limit is "
            f"{longest:,}. Save it and pass the file on."
        )


def classroom_of(visitor: Visitor) -> Classroom:
    if visitor.host.classroom is None:
        raise InputError(
            "There is no board here. "
            f"Start the app with react-playground serve, or set {KEY_VARIABLE}."
        )
    return visitor.host.classroom


def _within_the_course(visitor: Visitor, report: Report) -> Report:
    """Only this server's lessons and their own choices are kept, which bounds a report's size."""
    lessons = lessons_of(visitor)
    states = {
        name: _among(lessons[name].text.prediction.choices, state)
        for name, state in report.lessons.items()
        if name in lessons
    }
    lesson = report.lesson if report.lesson in lessons else None
    name = " ".join(report.name.split()) or "No name"
    return report.model_copy(update={"name": name, "lessons": states, "lesson": lesson})


def _among(choices: list[str], state: LessonState) -> LessonState:
    choice, first = (one if one in choices else None for one in (state.choice, state.first))
    return LessonState(choice=choice, first=first, hints=state.hints, done=state.done)
