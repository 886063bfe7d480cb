"""Run a command, and leave nothing of it running."""

import ctypes
import os
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE, Popen
from threading import Event, Thread
from time import monotonic
from typing import IO

import psutil

from react_core.errors import InputError

_POLL_SECONDS = 0.1
_KEPT_BYTES = 16_384
_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True, slots=True)
class Finished:
    # None if it had to be ended.
    exit_code: int | None
    # Only the end of each.
    stdout: str
    stderr: str


def run_command(
    command: Sequence[str], environment: Mapping[str, str], seconds: float, over: Event
) -> Finished:
    """Wait until it exits, its time is up, or someone sets `over`."""
    others = set(psutil.Process().children())
    _adopt_orphans(True)
    # Windows finds a bare name such as `npm` only with its suffix.
    found = [shutil.which(command[0]) or command[0], *command[1:]]
    try:
        process = Popen(
            found, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
    except OSError as error:
        _adopt_orphans(False)
        raise InputError(f"{command[0]} cannot be run: {error.strerror}") from error
    # Collected as it runs, where an orphan that has left the group cannot be traced later.
    family: set[psutil.Process] = set()
    try:
        tails = _Tail(process.stdout), _Tail(process.stderr)
        Thread(target=_set_on_exit, args=(process, over), daemon=True).start()
        deadline = monotonic() + seconds
        while not over.wait(_POLL_SECONDS) and monotonic() < deadline:
            family |= set() if sys.platform == "linux" else _descendants(others)
        exit_code = process.returncode
    finally:
        _kill(process, family | _descendants(others), others)
    return Finished(exit_code, tails[0].text(), tails[1].text())


def _adopt_orphans(adopts: bool) -> None:
    """On Linux even a daemon can be found, since its orphans become this process's children."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, int(adopts), 0, 0, 0)


def _set_on_exit(process: Popen[bytes], over: Event) -> None:
    process.wait()
    over.set()


def _descendants(others: set[psutil.Process]) -> set[psutil.Process]:
    """This process's, less the families of those children."""
    family = set(psutil.Process().children()) - others
    for child in list(family):
        with suppress(psutil.Error):
            family.update(child.children(recursive=True))
    return family


def _kill(process: Popen[bytes], family: set[psutil.Process], others: set[psutil.Process]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    # Any of them may start another before it is killed.
    while family:
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        psutil.wait_procs(family, timeout=1)
        others = others | family
        family = _descendants(others)
    _adopt_orphans(False)


class _Tail:
    """Reads a pipe as it fills, so that the writer never waits."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        self._kept = b""
        self._reader = Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), _KEPT_BYTES):
                self._kept = (self._kept + data)[-_KEPT_BYTES:]

    def text(self) -> str:
        self._reader.join(1)
        return self._kept.decode(errors="replace")
