"""The Course page: a lesson beside the real editor and player, checked on every edit."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from typing import Any

import streamlit as st

from playground.components import bench, text
from playground.components.running import Played
from playground.engine import host
from playground.engine.lessons.checks import Missing, still_missing
from playground.engine.lessons.pack import Lesson, Pack, bundled_pack
from playground.views.bench_page import bench_page
from react_core.errors import InputError
from react_core.scenario.build import play

_SANDBOX_ONLY = (
    "A lesson's tools run only in the sandbox, and this server runs tools in full Python. "
    "Start it again without --trusted to take the course."
)


class CourseMessage(bench.BenchMessage):
    lesson: str
    choice: str | None = None


@st.fragment
def page() -> None:
    if host.current().trusted:
        text.note("course-trusted", _SANDBOX_ONLY)
        return
    pack = host.current().course or bundled_pack()

    def judge(message: CourseMessage, played: Played | None) -> dict[str, Any]:
        missing = played and [asdict(each) for each in _missing(pack, message, played)]
        return {"lesson": message.lesson, "missing": missing}

    bench_page("course", CourseMessage, lambda: _setup(pack), judge)


def _missing(pack: Pack, message: CourseMessage, played: Played) -> list[Missing]:
    if message.lesson not in pack.lessons:
        return [Missing("The server no longer has this lesson. Reload the page.")]
    try:
        return still_missing(pack.lessons[message.lesson], played.scenario, message.choice, play)
    except InputError as error:
        return [Missing("The check could not be run.", str(error))]


def _setup(pack: Pack) -> dict[str, Any]:
    lessons = [_lesson_view(pack, lesson) for lesson in pack.lessons.values()]
    return {**bench.setup(), "pack": {"id": pack.id, "title": pack.title, "lessons": lessons}}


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
