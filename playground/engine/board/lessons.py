"""The lessons that a class may be in."""

from __future__ import annotations

from playground.engine.running import Answer
from playground.engine.visitor import Visitor
from playground.teaching.lessons.pack import Lesson, courses
from playground.teaching.lessons.view import pack_view


def lessons_of(visitor: Visitor) -> dict[str, Lesson]:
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
