"""The `react-playground` program. Each command imports what it needs only when it runs."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from playground.cli.common import UNUSABLE
from playground.cli.drill import drill
from playground.cli.examples import examples
from playground.cli.export import export
from playground.cli.grade import grade
from playground.cli.import_ import import_
from playground.cli.lint import lint
from playground.cli.publish import publish
from playground.cli.run import run
from playground.cli.serve import serve
from playground.cli.stand_in import stand_in
from playground.cli.verify import verify

# What a shell reports for a program that was ended by SIGPIPE.
_CLOSED_PIPE = 141

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(serve)
app.command()(publish)
app.command()(run)
app.command()(examples)
app.command("import")(import_)
app.command()(export)
app.command("stand-in")(stand_in)
app.command()(drill)
app.command()(lint)
app.command()(grade)
app.command()(verify)


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Step through a ReAct agent loop, break it, and see why it failed.

    With no command, starts the page.
    """
    if version:
        from importlib import metadata

        typer.echo(f"react-playground {metadata.version('react-playground')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve()


class _StandardOutput(io.TextIOWrapper):
    """Ends the command when it cannot be written, with a code that no failed check has."""

    def write(self, text: str) -> int:
        with self._ending_on_failure():
            return super().write(text)

    def flush(self) -> None:
        with self._ending_on_failure():
            super().flush()

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if isinstance(error, BrokenPipeError):
                raise SystemExit(_CLOSED_PIPE) from None
            typer.echo(f"standard output: {error.strerror}", err=True)
            raise SystemExit(UNUSABLE) from None


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe cannot encode every character that a reply may hold.
        sys.stdout = _StandardOutput(
            sys.stdout.buffer, sys.stdout.encoding, "backslashreplace", line_buffering=True
        )
    app(prog_name="react-playground")
