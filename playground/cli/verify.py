"""`react-playground verify`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playground.cli.common import FAILED_CHECK, UNUSABLE, complain, using
from react_core.errors import InputError

if TYPE_CHECKING:
    from playground.engine.lessons.pack import Lesson


def verify(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="A lesson pack; by default, the bundled courses.", readable=False
        ),
    ] = None,
) -> None:
    """Check a lesson pack: each start fails, each solution passes, and each lazy one fails.

    Exits 0 when all is well, 1 when a lesson is faulty, 2 when a file could not be used.
    """
    from playground.engine.lessons.pack import BUNDLED_COURSES

    raise typer.Exit(max(map(_verify_pack, [folder] if folder else BUNDLED_COURSES)))


def _verify_pack(folder: Path) -> int:
    from playground.engine.lessons.pack import BUNDLED_COURSES, courses, load_pack

    with using(folder):
        pack = load_pack(folder)
    # The bundled courses are shown together, so one may link to the other.
    shown = courses(None if folder.resolve() in BUNDLED_COURSES else pack)
    names = {name for course in shown for name in course.lessons}
    codes = [_verify_lesson(folder, lesson, names) for lesson in pack.lessons.values()]
    typer.echo(f"{codes.count(0)} of {len(codes)} lessons verified")
    return max(codes)


def _verify_lesson(folder: Path, lesson: Lesson, names: set[str]) -> int:
    from playground.engine.lessons.verification import dead_links, faults
    from react_core.scenario.build import play

    if dead := dead_links(lesson, names):
        complain(folder, "\n".join(dead))
    try:
        found = faults(lesson, play)
    except InputError as error:
        complain(folder, error)
        return UNUSABLE
    if found:
        complain(folder, "\n".join(found))
        return FAILED_CHECK
    lazy = f", {len(lesson.lazy)} lazy rejected" if lesson.lazy else ""
    typer.echo(f"{lesson.id}: start fails, solution passes{lazy}")
    return 0
