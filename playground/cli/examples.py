"""`react-playground examples`"""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import using, write_keeping_old
from playground.engine import bundled


def examples(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write them to this folder.")
    ] = None,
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
