"""The teacher's messages. Each carries the key."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Annotated, Any

from pydantic import Field

from playground.engine.board.learner import Id, check_size, classroom_of
from playground.engine.board.lessons import lessons_of
from playground.engine.board.spreadsheet import progress_csv
from playground.engine.classroom import KEY_VARIABLE, Classroom, Learner, LessonState, Name
from playground.engine.running import Answer
from playground.engine.visitor import Visitor
from react_core.errors import InputError

# A lesson, or a share link's fragment. Either way it leads nowhere but to this same app.
Address = Annotated[str, Field(pattern=r"^(course#[^#]+|#s=[A-Za-z0-9_-]+)$")]
LONGEST_INVITATION = 200_000
_NOT_BEGUN = LessonState()
_STUCK_MINUTES = 3


def board(visitor: Visitor, key: str) -> Answer:
    classroom, host = _for_the_teacher(visitor, key), visitor.host
    learners = classroom.learners
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for learner in learners.values():
        for lesson, state in learner.report.lessons.items():
            if state.vote is not None:
                votes[lesson][state.vote] += 1
    rows = [_row(classroom, learner) for learner in learners.values()]
    failing = Counter((row["lesson"], row["failing"]) for row in rows if row["failing"])
    rank = {check: place for place, (check, _) in enumerate(failing.most_common())}

    def urgency(row: dict[str, Any]) -> tuple[Any, ...]:
        place = rank.get((row["lesson"], row["failing"]), len(rank))
        return row["away"], place, not row["stuck"], -row["minutes"], row["name"]

    sent = [(one.run, id, one.report.name) for id, one in learners.items() if one.run]
    return {
        "votes": {lesson: dict(counts) for lesson, counts in votes.items()},
        "failing": [[*check, count] for check, count in failing.most_common()],
        "learners": sorted(rows, key=urgency),
        "runs": [
            {"learner": id, "name": name, "question": run.question}
            for run, id, name in sorted(sent, key=lambda entry: entry[0].sent)
        ],
        "invitation": classroom.invitation and classroom.invitation["id"],
        # Only a server that is reached directly knows that it has no replicas.
        "partial": host.proxied or not (visitor.local or host.room),
    }


def invite(visitor: Visitor, key: str, id: Id, title: Name, address: Address) -> Answer:
    classroom = _for_the_teacher(visitor, key)
    check_size(address, LONGEST_INVITATION)
    classroom.invite({"id": id, "title": title, "address": address})
    return {"pause": classroom.pause}


def sent_run(visitor: Visitor, key: str, learner: Id) -> Answer:
    sender = _for_the_teacher(visitor, key).learners.get(learner)
    if not (sender and sender.run):
        raise InputError("That run is not on this server. Ask for it again.")
    return {"address": sender.run.address}


def progress(visitor: Visitor, key: str) -> Answer:
    reports = [one.report for one in _for_the_teacher(visitor, key).learners.values()]
    return {"name": "progress.csv", "text": progress_csv(reports, lessons_of(visitor))}


def _for_the_teacher(visitor: Visitor, key: str) -> Classroom:
    classroom = classroom_of(visitor)
    if not classroom.admits(visitor, key):
        raise InputError(
            f"That is not this server's key. Unless {KEY_VARIABLE} is set, "
            "the server prints a new one each time that it starts."
        )
    return classroom


def _row(classroom: Classroom, learner: Learner) -> dict[str, Any]:
    report, away = learner.report, classroom.is_away(learner)
    state = report.lessons.get(report.lesson or "", _NOT_BEGUN)
    is_at_the_task = state.choice is not None and not (state.done or away)
    failing = report.failing if is_at_the_task else None
    minutes = classroom.minutes_in_lesson(learner)
    return {
        "name": report.name,
        "page": report.page,
        "lesson": report.lesson,
        "minutes": minutes,
        "failing": failing,
        "stuck": bool(failing) and (minutes >= _STUCK_MINUTES or state.hints > 0),
        "predicted": state.choice is not None,
        "hints": state.hints,
        "done": state.done,
        "lessonsDone": sum(one.done for one in report.lessons.values()),
        "away": away,
    }
