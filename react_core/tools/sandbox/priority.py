"""Keep one learner's endless loop from slowing the room: a long call gives way to newer ones."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

LONG_SECONDS = 0.1

_lock = threading.Lock()
_running: dict[Worker, float] = {}


class Worker:
    """The process behind one interpreter."""

    def __init__(self, pid: int | None) -> None:
        self._pid = pid
        self._lowered: psutil.Process | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Only a newer call lowers an older one, so a person alone always has full speed."""
        now = time.monotonic()
        with _lock:
            for other, started in _running.items():
                if now - started > LONG_SECONDS:
                    other._lower()
            _running[self] = now
        try:
            yield
        finally:
            with _lock:
                del _running[self]

    def retire_if_lowered(self) -> None:
        """Only an administrator may raise a priority again, so let the pool start a new one."""
        if self._lowered:
            with suppress(psutil.Error):
                self._lowered.kill()

    def _lower(self) -> None:
        if self._pid is None or self._lowered:
            return
        with suppress(psutil.Error, OSError):
            self._lowered = psutil.Process(self._pid)
            if sys.platform == "win32":
                self._lowered.nice(psutil.IDLE_PRIORITY_CLASS)
            elif sys.platform == "linux":
                # Linux keeps a priority for each thread, and a nice one still finishes its turn.
                for thread in self._lowered.threads():
                    os.sched_setscheduler(thread.id, os.SCHED_IDLE, os.sched_param(0))
            else:
                self._lowered.nice(19)
