"""What the commands share: exit codes, parameters, messages, and writing files safely."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import Any

import typer

from react_core.errors import InputError
from react_core.terminal import printable

FAILED_CHECK = 1
UNUSABLE = 2


def argument(text: str, **settings: Any) -> Any:
    """With Click's check of a path off, since `using` names the cause and lets other files run."""
    return typer.Argument(help=text, readable=False, **settings)


def option(metavar: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, readable=False, **settings)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def say(text: str, err: bool = False) -> None:
    typer.echo(printable(text), err=err)


def complain(file: Path, problem: object) -> None:
    for line in str(getattr(problem, "strerror", None) or problem).split("\n"):
        say(f"{file}: {line}", err=True)


@contextmanager
def using(file: Path) -> Iterator[None]:
    """End the command with a message, not a traceback, if this file cannot be read or written."""
    try:
        yield
    except (InputError, OSError) as error:
        complain(file, error)
        raise typer.Exit(UNUSABLE) from error


def write_keeping_old(target: Path, content: bytes, *own: bytes | None) -> None:
    """Write a file whole or not at all. Raises OSError.

    One that is there and differs may hold someone's edits, so it is kept as NAME.old, unless
    it is still one of the `own` contents that this command wrote earlier.
    """
    if target.exists() and not target.is_file():
        target.write_bytes(content)  # A pipe or a device cannot be replaced.
        return
    real = target.resolve()
    there = real.read_bytes() if real.exists() else None
    if there == content:
        return
    unfinished = real.with_name(f".{token_hex(4)}.partial")
    try:
        with unfinished.open("xb") as file:
            if real.exists():
                shutil.copymode(real, unfinished)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if there in (None, *own):
            unfinished.replace(real)
        else:
            aside = set_aside(real)
            try:
                unfinished.rename(real)
            except BaseException:
                aside.rename(real)
                raise
            complain(real, f"what was there is now {aside.name}")
    finally:
        unfinished.unlink(missing_ok=True)


def set_aside(target: Path) -> Path:
    names = (target.with_name(f"{target.name}.old{number or ''}") for number in count())
    return target.rename(next(name for name in names if not name.exists()))


def check_record(record: Path, scenario_file: Path) -> None:
    with using(record):
        if record.is_dir() or not record.parent.is_dir():
            raise InputError("--record needs a file in a folder that exists")
        if record.exists() and scenario_file.exists() and record.samefile(scenario_file):
            raise InputError("--record would overwrite this scenario's script")


@contextmanager
def stopped_like_ctrl_c() -> Iterator[None]:
    """Clean up after a `kill` or a closed terminal too."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A shell starts a background job with SIGINT ignored; nohup does that to SIGHUP, on purpose.
    numbers = [signal.SIGINT, *(n for n in numbers if signal.getsignal(n) != signal.SIG_IGN)]
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
