"""The `react-playground` program. A command's module is imported only when it is needed."""

import io
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from playground.cli.common import UNUSABLE, say
from react_core.errors import InputError

COMMANDS = {
    "serve": "serve:serve",
    "publish": "publish:publish",
    "run": "run:run",
    "examples": "scenarios:examples",
    "import": "scenarios:import_",
    "export": "export:export",
    "stand-in": "own_agent:stand_in",
    "drill": "own_agent:drill",
    "lint": "lint:lint",
    "grade": "teaching:grade",
    "verify": "teaching:verify",
}
# What a shell reports for a program that was ended by SIGPIPE.
_CLOSED_PIPE = 141


class _LazyGroup(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: object, cmd_name: str) -> Any:
        # An unknown name loads them all, so that Typer can suggest the nearest.
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:
            single = typer.Typer(add_completion=False, rich_markup_mode=None)
            single.command(name)(_function(name))
            self.add_command(typer.main.get_command(single))
        return self.commands.get(cmd_name)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            say(str(error), err=True)
            raise typer.Exit(UNUSABLE) from error


def _function(command: str) -> Any:
    return pkgutil.resolve_name(f"playground.cli.{COMMANDS[command]}")


app = typer.Typer(
    cls=_LazyGroup, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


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
        _function("serve")()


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
