"""`grade` and `verify`, which check a learner's loop and a teacher's lessons."""

from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from playground.cli import options
from playground.cli.common import FAILED_CHECK, UNUSABLE, argument, complain, using
from playground.teaching.grading import grader
from playground.teaching.grading.grader import Cell, Mistake
from playground.teaching.grading.harness import literal
from playground.teaching.lessons.pack import BUNDLED_COURSES, Lesson, load_pack
from playground.teaching.lessons.verification import dead_links, faults
from react_core import limits
from react_core.errors import InputError
from react_core.scenario.evaluation import evaluate
from react_core.scenario.text import read_file
from react_core.terminal import printable
from react_core.tools.sandbox import Sandbox
from react_core.tools.trusted import Trusted


def grade(
    file: Annotated[Path, argument("A Python file.")],
    trusted: options.TrustedFlag = False,
) -> None:
    """Test the run_react that a file defines, and print the verdict.

    Exits 0 when it is right, 1 when it is wrong, 2 when the file could not be used
    or the sandbox cannot run it.
    """
    with using(file):
        source = read_file(file, limits.FILE_BYTES)
    verdict = grader.grade(source, Trusted if trusted else Sandbox)
    detail = _at(verdict.line, verdict.detail)
    if verdict.status == "ungraded":
        complain(file, f"{verdict.headline}. {detail}")
        raise typer.Exit(UNUSABLE)

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(verdict.headline, style="bold green" if verdict.status == "right" else "bold red")
    console.print(detail, soft_wrap=True)
    for mistake in verdict.mistakes:
        _print_mistake(console, mistake)
    raise typer.Exit(0 if verdict.status == "right" else FAILED_CHECK)


def _at(line: int | None, message: str) -> str:
    return printable(f"Line {line}: {message}" if line else message)


def _print_mistake(console: Console, mistake: Mistake) -> None:

    def shown(cell: Cell | None) -> Text:
        if cell is None:
            return Text("(nothing)", "dim")
        before, marked, after = map(printable, (cell.before, cell.marked, cell.after))
        return Text.assemble(before, (marked, "reverse"), after)

    script = mistake.script
    given = [f"question = {literal(script.question)}, max_steps = {script.max_steps}"]
    given += [f"reply {number}: {literal(text)}" for number, text in enumerate(script.replies, 1)]
    given += [f"tool: {note}" for note in mistake.tools]
    console.print(f"\n{mistake.rule}", style="bold", soft_wrap=True)
    console.print(_at(mistake.line, mistake.message), style="red", soft_wrap=True)
    console.print("\n  ".join(["The smallest script that shows it:", *given]), soft_wrap=True)

    sides = ["Expected", "Yours"] if mistake.returned else ["Expected"]
    columns = [Column(side, overflow="fold") for side in sides]
    table = Table(Column(no_wrap=True), *columns, box=box.SIMPLE_HEAD, show_edge=False)
    for line in mistake.comparison:
        label = Text(f"> {line.label}", "bold red") if line.first_difference else f"  {line.label}"
        table.add_row(label, *map(shown, (line.expected, line.actual)[: len(sides)]))
    console.print(table)
    if mistake.printed:
        console.print(f"It printed:\n{printable(mistake.printed.rstrip())}", soft_wrap=True)


def verify(
    folder: Annotated[
        Path | None, argument("A lesson pack; by default, the bundled courses.", metavar="[DIR]")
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
    worst = 0
    for path in asked:
        codes = [_verify_lesson(path, lesson, names) for lesson in packs[path].lessons.values()]
        typer.echo(f"{codes.count(0)} of {len(codes)} lessons verified")
        worst = max(worst, *codes)
    return worst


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
