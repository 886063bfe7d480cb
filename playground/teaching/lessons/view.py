"""A course and a verdict as the page shows them. The checks themselves are not sent."""

from __future__ import annotations

import hashlib
import json
from functools import lru_cache
from typing import Any

from playground.teaching.lessons.bounds import reply_number
from playground.teaching.lessons.checks import Missing
from playground.teaching.lessons.markup import blocks, inline
from playground.teaching.lessons.pack import Lesson, Pack
from playground.teaching.lessons.schema import Blank, MultipleChoice


@lru_cache(maxsize=4)
def pack_view(pack: Pack) -> dict[str, Any]:
    lessons = [_lesson_view(pack, lesson) for lesson in pack.lessons.values()]
    return {"id": pack.id, "title": pack.title, "lessons": lessons}


def missing_view(missing: Missing) -> dict[str, Any]:
    return {
        "sentence": missing.sentence,
        "text": blocks(missing.sentence),
        "detail": missing.detail,
        "number": missing.number,
    }


def _lesson_view(pack: Pack, lesson: Lesson) -> dict[str, Any]:
    text, start = lesson.text, lesson.start.as_data()
    # Edits to an old starting scenario must not hide one that the teacher has since changed.
    digest = hashlib.sha256(json.dumps(start, sort_keys=True).encode()).hexdigest()[:16]
    return {
        "id": lesson.id,
        "key": f"course/{pack.id}/{lesson.id}/{digest}",
        "title": text.title,
        "text": blocks(text.text),
        "task": blocks(text.task),
        "hints": [blocks(hint) for hint in text.hints],
        "takeaway": blocks(text.takeaway or ""),
        "prediction": {**_question_view(text.prediction), "why": blocks(text.prediction.why)},
        "questions": [_question_view(question) for question in text.question],
        "blanks": [_blank_view(blank) for blank in text.blank],
        "start": start,
        "solution": lesson.solution.as_data(),
        "mayChange": text.may_change,
        "beTheModel": text.be_the_model,
        "checksPrediction": any(check.predicted for check in text.check),
    }


def _question_view(asked: MultipleChoice) -> dict[str, Any]:
    """A choice is stored and sent as the pack wrote it, and shown as its label."""
    return {
        "question": blocks(asked.question),
        "choices": asked.choices,
        "labels": [inline(choice) for choice in asked.choices],
        "answer": asked.answer,
    }


def _blank_view(blank: Blank) -> dict[str, Any]:
    return {
        "question": blocks(blank.question),
        "choices": blank.choices,
        # They go into the scenario as they are, so they are not Markdown.
        "labels": [[choice] for choice in blank.choices],
        "key": blank.fills if blank.rule else f"replies.{reply_number(blank.fills) - 1}",
    }
