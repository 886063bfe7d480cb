"""The `react-playground` program. Each command imports what it needs only when it runs."""

from __future__ import annotations

import io
import sys

import typer

from playground.cli.examples import examples
from playground.cli.export import export
from playground.cli.grade import grade
from playground.cli.import_ import import_
from playground.cli.lint import lint
from playground.cli.run import run
from playground.cli.serve import serve
from playground.cli.verify import verify

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(serve)
app.command()(run)
app.command()(examples)
app.command("import")(import_)
app.command()(export)
app.command()(lint)
app.command()(grade)
app.command()(verify)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """Step through a ReAct agent loop, break it, and see why it failed.

    With no command, starts the page.
    """
    if context.invoked_subcommand is None:
        serve()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe cannot encode every character that a reply may hold.
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="react-playground")
