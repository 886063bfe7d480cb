"""`react-playground stand-in`"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from time import sleep
from typing import Annotated

import typer

from playground.cli.common import (
    UNUSABLE,
    check_record,
    complain,
    say,
    stopped_like_ctrl_c,
    using,
    write_keeping_old,
)
from react_core.errors import InputError
from react_core.scenario.build import build_script
from react_core.scenario.load import load_file
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Scenario
from react_core.terminal import command_line
from react_core.testing.recording import ModelCall, recorded
from react_core.testing.standin import StandIn

# A recording is made from all the requests so far, so it is made at most this often.
_PAUSE_SECONDS = 0.2


def stand_in(
    file: Annotated[Path, typer.Argument(help="A scenario.", readable=False)],
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default, any free one.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT", help="Save what your agent does, as a scenario.", readable=False
        ),
    ] = None,
) -> None:
    """Serve a scenario's replies as a model, on this machine, until Ctrl-C. Prints its base URL.

    It speaks OpenAI's Chat Completions and Responses, and Anthropic's Messages.
    """

    with using(file):
        scenario = load_file(file)
        script = build_script(scenario.replies)
    recorder = _Recorder(record, scenario) if record else None
    if record:
        check_record(record, file)
    asked = Event()
    try:
        model = StandIn(script, port or 0, scenario.format, on_request=lambda _: asked.set())
    except OSError as error:
        raise InputError(f"port {port} cannot be used: {error.strerror}") from error
    with suppress(KeyboardInterrupt), stopped_like_ctrl_c(), model:
        typer.echo(model.url)
        typer.echo("Use that as OPENAI_BASE_URL or ANTHROPIC_BASE_URL, with any key.", err=True)
        while True:
            if asked.wait(_PAUSE_SECONDS) and recorder:
                asked.clear()
                recorder.save(list(model.exchanges))
            sleep(_PAUSE_SECONDS * asked.is_set())
    if recorder:
        recorder.conclude(list(model.exchanges))


class _Recorder:
    def __init__(self, target: Path, script: Scenario) -> None:
        self._target, self._script = target, script
        self._written: bytes | None = None

    def save(self, exchanges: Sequence[ModelCall]) -> bool:
        """A failure is reported and not raised, so that the agent is still served."""

        try:
            if scenario := recorded(exchanges, self._script):
                content = to_toml(scenario).encode()
                write_keeping_old(self._target, content, own=self._written)
                self._written = content
        except (InputError, OSError) as error:
            complain(self._target, error)
            return False
        return True

    def conclude(self, exchanges: Sequence[ModelCall]) -> None:
        if not self.save(exchanges):
            raise typer.Exit(UNUSABLE)
        if self._written is None:
            complain(self._target, "not written, because no agent asked for a reply")
        else:
            opening = command_line("serve", self._target)
            say(f"Step through the run: {opening}", err=True)
