"""`drill` and `stand-in`, which play the model to an agent of your own."""

import json
import os
import shlex
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from time import sleep
from typing import Annotated

import psutil
import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from playground.cli.common import (
    FAILED_CHECK,
    UNUSABLE,
    argument,
    check_record,
    complain,
    flag,
    option,
    say,
    set_aside,
    stopped_like_ctrl_c,
    using,
    write_keeping_old,
)
from react_core import limits
from react_core.errors import InputError
from react_core.scenario.build import build_script
from react_core.scenario.drilled import FAULTS, Drilled
from react_core.scenario.load import load_file
from react_core.scenario.save import to_toml
from react_core.terminal import command_line, printable
from react_core.testing.drill import Drill
from react_core.testing.isolation import AgentEnvironment, dotenv_entries
from react_core.testing.recording import recorded
from react_core.testing.standin import StandIn

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}
_LONGEST_CELL = 200
# A recording is made from all the requests so far, so it is made at most this often.
_PAUSE_SECONDS = 0.2


def drill(
    file: Annotated[Path, argument("A scenario whose replies your agent gets right.")],
    command: Annotated[list[str], argument("After --, the command that runs it.")],
    as_json: Annotated[bool, flag("--json", "Print a line of JSON a fault.")] = False,
    out: Annotated[
        Path | None, option("DIR", "Save each run here. By default, FILE's name with -drill.")
    ] = None,
    timeout: Annotated[float, option("N", "Seconds that each run may take.", min=0.1)] = 60,
    pass_env: Annotated[
        list[str] | None, option("NAME", "Pass on this secret variable, which a tool needs.")
    ] = None,
    fault: Annotated[
        list[str] | None, option("NAME", "Drill only this fault. May be repeated.")
    ] = None,
) -> None:
    """Run your own agent once healthy and once for each fault. Its real tools will run.

    Exits 0 when no run was silent, was rejected or never stopped, 1 when one was, 2 when the
    agent failed with nothing broken.
    """
    out, faults = out or Path(f"{file.stem}-drill"), {"healthy", *(fault or FAULTS)}
    if unknown := sorted(faults - FAULTS.keys()):
        raise InputError(f"--fault must be one of {', '.join(FAULTS)}, not {unknown[0]}")
    environment = AgentEnvironment(os.environ, dotenv_entries(command), pass_env or [])
    with using(file):
        runs = Drill(load_file(file), command, environment, timeout)
    targets = {fault: out / f"{fault}.toml" for fault in FAULTS}
    with using(out):
        out.mkdir(parents=True, exist_ok=True)
        if any(target.exists() and target.samefile(file) for target in targets.values()):
            raise InputError(f"a run saved here would replace {file.name}; choose another --out")
    with using(out), _alone_in(out):
        _warn(command, len(faults), environment.withheld)
        table = _run(runs, faults, file, targets, as_json)
    if not as_json:
        Console().print(_table(table))
        say(f"Step through each run: {command_line('serve', out)}")
    raise typer.Exit(FAILED_CHECK if any(drilled.failed for drilled in table) else 0)


def _run(
    runs: Drill, faults: set[str], file: Path, unwritten: dict[str, Path], as_json: bool
) -> list[Drilled]:
    table: list[Drilled] = []
    try:
        with using(file), stopped_like_ctrl_c():
            for row in runs.rows(
                lambda name, why: say(f"{name}: left out: {why}", err=True), faults
            ):
                saved = None
                if row.scenario:
                    with using(saved := unwritten.pop(row.drilled.fault)):
                        write_keeping_old(saved, to_toml(row.scenario).encode())
                table.append(row.drilled)
                _report(row.drilled, saved, as_json)
    finally:
        # An earlier drill's runs must not be shown as part of this one.
        for stale in filter(Path.exists, unwritten.values() if table else ()):
            with using(stale):
                complain(stale, f"an earlier drill's run is now {set_aside(stale).name}")
    return table


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    """Two drills at once would mix their runs."""
    lock = out / ".running"
    with suppress(FileNotFoundError, ValueError):
        if not psutil.pid_exists(int(lock.read_text("utf-8"))):
            lock.unlink()
    try:
        with lock.open("x", encoding="utf-8") as file:
            file.write(str(os.getpid()))
    except FileExistsError:
        raise InputError(f"another drill is saving here. If none is, delete {lock}") from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _warn(command: Sequence[str], runs: int, withheld: Sequence[str]) -> None:
    say(
        f"This runs `{shlex.join(command)}` up to {runs} times, and its real tools will "
        "run: with the script's calls, with broken copies of the first, and with that call up to "
        "100 times.",
        err=True,
    )
    if withheld:
        names = ", ".join(withheld)
        say(f"Not passed on: {names}. For one that a tool needs, use --pass-env.", err=True)


def _report(drilled: Drilled, saved: Path | None, as_json: bool) -> None:
    if as_json:
        keys = drilled.model_dump(exclude={"output", "flagged", "rejection", "hurried"})
        if warning := drilled.rejection or drilled.warning:
            keys["warning"] = warning
        typer.echo(json.dumps({**keys, "scenario": saved and str(saved)}))
    else:
        say(f"{drilled.fault}: {drilled.outcome}. {drilled.warning}".removesuffix(". "), err=True)


def _table(rows: Sequence[Drilled]) -> Table:
    table = Table(show_lines=True)
    table.add_column("Fault", no_wrap=True)
    for heading in ("What the agent did", "What it told the model", "Advice"):
        table.add_column(heading, overflow="fold")
    for row in rows:
        did = Text.assemble((f"{row.outcome}\n", f"bold {_COLOURS[row.tone]}"), _cell(row.did))
        table.add_row(row.fault, did, _cell(row.told or "—"), row.advice)
    return table


def _cell(text: str) -> Text:
    return Text(printable(limits.cut(" ".join(text.split()), _LONGEST_CELL)))


def stand_in(
    file: Annotated[Path, argument("A scenario.")],
    port: Annotated[int | None, option("N", "By default, any free one.", min=0, max=65535)] = None,
    record: Annotated[
        Path | None, option("OUT", "Save what your agent does, as a scenario.")
    ] = None,
) -> None:
    """Serve a scenario's replies as a model, on this machine, until Ctrl-C. Prints its base URL.

    It speaks OpenAI's Chat Completions and Responses, and Anthropic's Messages.
    """
    with using(file):
        scenario = load_file(file)
        script = build_script(scenario.replies)
    if record:
        check_record(record, file)
    asked = Event()
    # The last two, since Ctrl-C may come in the middle of a write.
    written: deque[bytes] = deque(maxlen=2)

    def save(target: Path) -> bool:
        """A failure is reported and not raised, so that the agent is still served."""
        try:
            if recording := recorded(list(model.exchanges), scenario):
                own = list(written)
                written.append(to_toml(recording).encode())
                write_keeping_old(target, written[-1], *own)
        except (InputError, OSError) as error:
            complain(target, error)
            return False
        return True

    try:
        model = StandIn(script, port or 0, scenario.format, on_request=lambda _: asked.set())
    except OSError as error:
        raise InputError(f"port {port} cannot be used: {error.strerror}") from error
    with suppress(KeyboardInterrupt), stopped_like_ctrl_c(), model:
        typer.echo(model.url)
        typer.echo("Use that as OPENAI_BASE_URL or ANTHROPIC_BASE_URL, with any key.", err=True)
        while True:
            if asked.wait(_PAUSE_SECONDS) and record:
                asked.clear()
                save(record)
            sleep(_PAUSE_SECONDS * asked.is_set())
    if record and not save(record):
        raise typer.Exit(UNUSABLE)
    if written:
        say(f"Step through the run: {command_line('serve', record)}", err=True)
    elif record:
        complain(record, "not written, because no agent asked for a reply")
