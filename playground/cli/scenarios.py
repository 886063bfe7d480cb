"""`examples` and `import`, which fill a folder with scenarios."""

import re
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import (
    UNUSABLE,
    argument,
    complain,
    flag,
    option,
    say,
    using,
    write_keeping_old,
)
from playground.engine import bundled
from playground.engine.summary import count
from react_core import limits
from react_core.errors import InputError
from react_core.logs import KINDS, Imported, import_bytes
from react_core.scenario.save import to_toml


def examples(
    out: Annotated[Path | None, option("DIR", "Write them to this folder.")] = None,
) -> None:
    """List the bundled scenarios, or write them to a folder as .toml files."""
    scenarios = bundled.examples()
    if out is None:
        width = max(map(len, scenarios))
        for group, members in groupby(scenarios.items(), key=lambda item: item[1].group):
            typer.secho(group, bold=True)
            for name, example in members:
                typer.echo(f"  {name:{width}}  {example.scenario.title}")
        typer.echo("\nTo run or edit them, write them out: react-playground examples --out DIR")
        return

    with using(out):
        out.mkdir(parents=True, exist_ok=True)
        for name, example in scenarios.items():
            write_keeping_old(out / f"{name}.toml", example.path.read_bytes())
    typer.echo(f"Wrote {len(scenarios)} scenarios to {out}")


def import_(
    files: Annotated[list[Path], argument("Logs of agents' runs.")],
    out: Annotated[Path, option("DIR", "The folder for the scenarios.")],
    kind: Annotated[str, option("NAME", "Overrule the detected format.", "--format")] = "auto",
    show_set_aside: Annotated[
        bool, flag("--show-set-aside", "Print the lines that are no part of a run.")
    ] = False,
) -> None:
    """Write a scenario for each run in each log. Nothing in a log is executed.

    The files are named STEM.toml, or STEM-001.toml onward for a log that holds several runs.
    """
    if kind not in KINDS:
        raise InputError(f"--format must be one of {', '.join(KINDS)}, not {kind!r}")
    all_used = True
    # The log that each scenario came from, by its name in lower case, as Windows compares them.
    written: dict[str, Path] = {}
    stems: list[str] = []
    for file in files:
        try:
            with file.open("rb") as log:
                imported = import_bytes(log.read(limits.IMPORT_BYTES + 1), kind)
        except (InputError, OSError) as error:
            complain(file, error)
            all_used = False
            continue
        with using(out):
            out.mkdir(parents=True, exist_ok=True)
            saved = _save(file, imported, out, written)
        all_used &= saved == len(imported.runs)
        _summarise(file, imported, f"{count(saved, 'scenario')} in {out}", show_set_aside)
        stems.append(file.stem)
    if stems:
        with using(out):
            _mention_stale(stems, out, written)
    raise typer.Exit(0 if all_used else UNUSABLE)


def _save(file: Path, imported: Imported, out: Path, written: dict[str, Path]) -> int:
    runs, saved = imported.runs, 0
    # Wide enough for the names to sort in the log's order.
    digits = max(3, len(str(len(runs))))
    for number, run in enumerate(runs, 1):
        name = f"{file.stem}-{number:0{digits}}.toml" if len(runs) > 1 else f"{file.stem}.toml"
        target = out / name
        if earlier := written.get(name.lower()):
            complain(file, f"{target} was just written from {earlier}; rename one of the two logs")
            break
        try:
            content = to_toml(run.scenario).encode()
        except InputError as error:
            complain(
                file, f"line {run.line}: {error}; take some of that run's calls out of the log"
            )
            continue
        if target.exists() and target.samefile(file):
            complain(file, "the scenario would replace the log itself; choose another --out")
            break
        write_keeping_old(target, content)
        written[name.lower()] = file
        saved += 1
    return saved


def _mention_stale(stems: list[str], out: Path, written: dict[str, Path]) -> None:
    """They may have been edited since, so they are not deleted."""
    ours = re.compile(rf"(?:{'|'.join(map(re.escape, stems))})(?:-\d{{3,}})?\.toml", re.IGNORECASE)
    names = sorted(path.name for path in out.iterdir() if ours.fullmatch(path.name))
    if stale := [name for name in names if name.lower() not in written]:
        listed = ", ".join(stale) if len(stale) <= 5 else f"{stale[0]} to {stale[-1]}"
        said = (
            f"{out} also has {count(len(stale), 'file')} that this import did not write: {listed}."
        )
        say(f"{said} If they are left from an earlier import, delete them.")


def _summarise(file: Path, imported: Imported, result: str, show_set_aside: bool) -> None:
    lines = [f"{file}: read as {imported.kind}; wrote {result}", *imported.notes]
    if aside := imported.set_aside:
        lines.append(f"Set aside as no part of a run: {count(len(aside), 'line')}.")
        if show_set_aside:
            lines += [f"{number}: {text}" for number, text in aside]
        else:
            lines[-1] += " --show-set-aside prints them."
    say("\n  ".join(lines))
