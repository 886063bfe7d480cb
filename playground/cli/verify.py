"""`react-playground verify`"""

from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import FAILED_CHECK, UNUSABLE, complain, using
from playground.teaching.lessons.pack import BUNDLED_COURSES, Lesson, Pack, load_pack
from playground.teaching.lessons.verification import dead_links, faults
from react_core.errors import InputError
from react_core.scenario.evaluation import evaluate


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
    raise typer.Exit(exit_code_of(folder))


def exit_code_of(folder: Path | None) -> int:
    asked = [folder] if folder else BUNDLED_COURSES
    # The bundled courses are shown together, so one may link to the other.
    beside = BUNDLED_COURSES if asked[0].resolve() in BUNDLED_COURSES else []
    packs = {}
    for path in dict.fromkeys([*asked, *beside]):
        with using(path):
            packs[path] = load_pack(path)
    names = {name for pack in packs.values() for name in pack.lessons}
    return max(_verify_pack(path, packs[path], names) for path in asked)


def _verify_pack(folder: Path, pack: Pack, names: set[str]) -> int:
    codes = [_verify_lesson(folder, lesson, names) for lesson in pack.lessons.values()]
    typer.echo(f"{codes.count(0)} of {len(codes)} lessons verified")
    return max(codes)


def _verify_lesson(folder: Path, lesson: Lesson, names: set[str]) -> int:
    if dead := dead_links(lesson, names):
        complain(folder, "\n".join(dead))
    try:
        found = faults(lesson, evaluate)
    except InputError as error:
        complain(folder, error)
        return UNUSABLE
    if found:
        complain(folder, "\n".join(found))
        return FAILED_CHECK
    lazy = f", {len(lesson.lazy)} lazy rejected" if lesson.lazy else ""
    typer.echo(f"{lesson.id}: start fails, solution passes{lazy}")
    return 0
