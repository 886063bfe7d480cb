"""The Course page: a lesson beside the real editor and player, checked on every edit."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from typing import Any

from playground.engine.lessons.checks import Missing, still_missing
from playground.engine.lessons.pack import Lesson, Pack, bundled_pack
from playground.engine.pages import playground
from playground.engine.running import Answer, Draft
from playground.engine.visitor import Visitor
from react_core.errors import InputError

_SANDBOX_ONLY = (
    "A lesson's tools run only in the sandbox, and this server runs tools in full Python. "
    "Start it again without --trusted to take the course."
)


def setup(visitor: Visitor) -> Answer:
    if visitor.host.trusted:
        raise InputError(_SANDBOX_ONLY)
    pack = _pack(visitor)
    lessons = [_lesson_view(pack, lesson) for lesson in pack.lessons.values()]
    return {"pack": {"id": pack.id, "title": pack.title, "lessons": lessons}}


def run(
    visitor: Visitor,
    lesson: str,
    draft: Draft,
    choice: str | None = None,
    pinned: Draft | None = None,
    wait: bool = False,
    go: bool = False,
) -> Answer:
    answer = playground.run(visitor, draft, pinned, wait, go)
    missing = None
    if "view" in answer:
        missing = [asdict(each) for each in _missing(visitor, lesson, choice)]
    return {**answer, "lesson": lesson, "missing": missing}


def _pack(visitor: Visitor) -> Pack:
    return visitor.host.course or bundled_pack()


def _missing(visitor: Visitor, name: str, choice: str | None) -> list[Missing]:
    if (lesson := _pack(visitor).lessons.get(name)) is None:
        return [Missing("The server no longer has this lesson. Reload the page.")]
    scenario = visitor.played["bench"].scenario
    try:
        return still_missing(lesson, scenario, choice, visitor.host.play_isolated)
    except InputError as error:
        return [Missing("The check could not be run.", str(error))]


def _lesson_view(pack: Pack, lesson: Lesson) -> dict[str, Any]:
    start = lesson.start.as_data()
    # Edits to an old starting scenario must not hide one that the teacher has since changed.
    digest = hashlib.sha256(json.dumps(start, sort_keys=True).encode()).hexdigest()[:16]
    return {
        **lesson.text.model_dump(exclude={"check", "may_change"}),
        "id": lesson.id,
        "key": f"course/{pack.id}/{lesson.id}/{digest}",
        "start": start,
        "solution": lesson.solution.as_data(),
        "checksPrediction": any(check.predicted for check in lesson.text.check),
    }
