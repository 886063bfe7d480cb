"""Run a command, and leave nothing of it running."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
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


@contextmanager
def _ending_orphans() -> Iterator[None]:
    """On Linux even a daemon can be found, since its orphans become this process's children."""
    if sys.platform != "linux":
        yield
        return
    prctl, me = ctypes.CDLL(None).prctl, psutil.Process()
    before = set(me.children())
    prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        # The children of each one that is killed are adopted in their turn.
        while orphans := set(me.children()) - before:
            for orphan in orphans:
                try:
                    orphan.kill()
                    orphan.wait()
                except psutil.Error:
                    before.add(orphan)
        prctl(_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


@_ending_orphans()
def run_command(
    command: Sequence[str], environment: Mapping[str, str], seconds: float, over: Event
) -> Finished:
    """Wait until it exits, its time is up, or someone sets `over`."""
    try:
        process = Popen(
            # Windows finds a bare name such as `npm` only with its suffix.
            [shutil.which(command[0]) or command[0], *command[1:]],
            bufsize=0,
            env=environment,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise InputError(f"{command[0]} cannot be run: {error.strerror}") from error
    # Collected as it runs, because a child that leaves the group cannot be traced once orphaned.
    family: set[psutil.Process] = set()
    try:
        tails = _Tail(process.stdout), _Tail(process.stderr)
        Thread(target=_set_on_exit, args=(process, over), daemon=True).start()
        deadline = monotonic() + seconds
        while not over.wait(_POLL_SECONDS) and monotonic() < deadline:
            family |= _descendants(process)
        exit_code = process.returncode
    finally:
        _kill(process, family | _descendants(process))
    return Finished(exit_code, tails[0].text(), tails[1].text())


def _set_on_exit(process: Popen[bytes], over: Event) -> None:
    process.wait()
    over.set()


def _descendants(process: Popen[bytes]) -> set[psutil.Process]:
    with suppress(psutil.Error):
        if process.returncode is None:
            return set(psutil.Process(process.pid).children(recursive=True))
    return set()


def _kill(process: Popen[bytes], family: set[psutil.Process]) -> None:
    for member in list(family):
        with suppress(psutil.Error):
            family.update(member.children(recursive=True))
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


class _Tail:
    """Reads a pipe as it fills, so that the writer never waits."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        self._kept = b""
        self._reader = Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := pipe.read(_KEPT_BYTES):
                self._kept = (self._kept + data)[-_KEPT_BYTES:]

    def text(self) -> str:
        self._reader.join(1)
        return self._kept.decode(errors="replace")
