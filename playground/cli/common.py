"""What the commands share: exit codes, messages about files, and the flags about tools."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from playground.engine.host import ToolRunner
from react_core import limits
from react_core.errors import InputError
from react_core.tools.sandbox import Sandbox

if TYPE_CHECKING:
    from react_core.tools.builtin.wikipedia import Wikipedia

FAILED_CHECK = 1
UNUSABLE = 2

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")

TrustedFlag = Annotated[
    bool,
    typer.Option("--trusted", help="Run tools in full CPython, with your files and network."),
]
ToolSeconds = Annotated[
    float | None,
    typer.Option(metavar="N", min=0.01, help="With --trusted: the time limit of one call."),
]
ToolMegabytes = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="With --trusted: the memory limit of one call."),
]
RuntimeFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A local copy of the browser's Python, to fetch nothing."),
]
WikipediaFlag = Annotated[
    bool, typer.Option("--wikipedia", help="Let the built-in search and lookup call Wikipedia.")
]
WikipediaUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The api.php of another MediaWiki site to call.")
]


def choose_wikipedia(allowed: bool, api_url: str | None) -> Wikipedia | None:
    if not (allowed or api_url):
        return None
    from react_core.tools.builtin.wikipedia import ENGLISH_WIKIPEDIA, Wikipedia

    try:
        contact = os.environ.get("WIKIPEDIA_CONTACT", "")
        wikipedia = Wikipedia(api_url or ENGLISH_WIKIPEDIA, contact=contact)
    except InputError as error:
        give_up(str(error))
    if wikipedia.advice_on_rate:
        typer.echo(wikipedia.advice_on_rate, err=True)
    return wikipedia


def choose_tools(trusted: bool, seconds: float | None, megabytes: int | None) -> ToolRunner:
    if not trusted:
        if seconds or megabytes:
            give_up("--tool-seconds and --tool-megabytes need --trusted")
        return ToolRunner(Sandbox)
    from react_core.tools.trusted import Trusted

    seconds, megabytes = seconds or limits.CALL_SECONDS, megabytes or limits.CALL_MEGABYTES
    # A longer call would otherwise use up the whole run's time at once.
    seconds_a_run = limits.RUN_TOOL_SECONDS * max(1, seconds / limits.CALL_SECONDS)
    return ToolRunner(
        Sandbox, partial(Trusted, seconds=seconds, megabytes=megabytes), seconds_a_run
    )


def printable(text: str) -> str:
    """Spell out control characters, so that a file's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def complain(file: Path, problem: object) -> None:
    for line in str(problem).split("\n"):
        typer.echo(printable(f"{file}: {line}"), err=True)


def write_keeping_old(target: Path, content: bytes, own: bytes | None = None) -> None:
    """Write a file whole or not at all. Raises OSError.

    One that is there and differs may hold someone's edits, so it is kept as NAME.old, unless
    it is still the `own` content that this command wrote earlier.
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
        if there is not None and there == own:
            unfinished.replace(real)
        else:
            replace_keeping_old(real, unfinished)
    finally:
        unfinished.unlink(missing_ok=True)


def replace_keeping_old(target: Path, new: Path) -> None:
    """Move a finished file or folder into place, and what was there to NAME.old."""
    if not target.exists():
        new.rename(target)
        return
    aside = set_aside(target)
    try:
        new.rename(target)
    except BaseException:
        aside.rename(target)
        raise
    complain(target, f"what was there is now {aside.name}")


def set_aside(target: Path) -> Path:
    names = (target.with_name(f"{target.name}.old{number or ''}") for number in count())
    return target.rename(next(name for name in names if not name.exists()))


def command_line(*arguments: object) -> str:
    """One of our commands, ready to paste into this system's shell."""
    words = ["react-playground", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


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


def give_up(message: str) -> NoReturn:
    typer.echo(printable(message), err=True)
    raise typer.Exit(UNUSABLE)


@contextmanager
def using(file: Path) -> Iterator[None]:
    """End the command with a message, not a traceback, if this file cannot be read or written."""
    try:
        yield
    except (InputError, OSError) as error:
        complain(file, getattr(error, "strerror", None) or error)
        raise typer.Exit(UNUSABLE) from error
