"""Launch the guest in the browser, where it shares one Python with the engine.

A signal interrupts a call. What no signal ends, the page ends by replacing the worker, and the
next worker is told how that call went so that it does not make it again.
"""

from __future__ import annotations

import asyncio
import contextvars
import logging
import os
import re
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from types import FrameType
from typing import Any, Protocol, TypeVar

from react_core import limits
from react_core.tools import guest
from react_core.tools.guest import IsolatedGuest, Json, OutOfTime
from react_core.tools.toolbox import SourceToolbox, State, outcome_cache

Value = TypeVar("Value")

_outcomes = outcome_cache(megabytes=32)


class Machine(Protocol):
    """What only the JavaScript around Python can do."""

    def begin(self, key: str, megabytes: int, now: float) -> str:
        """Start the limits, and return "". Or return how this call ended a worker before:
        `time`, `recursion` or `crash`.
        """

    def set_alarm(self, seconds: float) -> None:
        """Send SIGALRM again and again after this much work, until `end`."""

    def set_clock(self, passed: float) -> None: ...

    def read_clock(self) -> bool:
        """Whether the clock has been read since `begin`."""

    def end(self) -> float:
        """The seconds of work since the alarm was set."""

    def clean(self, folder: str) -> None:
        """Remove the files that tool code has left, and go to this folder."""


class BrowserToolbox(SourceToolbox):
    def __init__(self, python: BrowserPython, source: str, now: datetime | None = None) -> None:
        self._python = python
        super().__init__(source, now, _outcomes)

    @contextmanager
    def lend(self, state: State | None) -> Iterator[BrowserPython]:
        yield self._python


class BrowserPython:
    """Has one guest at a time, since guests would share their files and modules."""

    def __init__(self, machine: Machine) -> None:
        self.state: State | None = None
        self._machine, self._environment = machine, dict(os.environ)
        self._guest = BrowserGuest(len, self._set_clock)
        self._context, self._passed = contextvars.Context(), 0.0
        signal.signal(signal.SIGALRM, _interrupt)

    def send(self, request: Json, key: bytes) -> Json:
        machine = self._machine
        if "source" in request:
            self._start_afresh()
        if ending := machine.begin(key.hex(), limits.CALL_MEGABYTES, request["now"]):
            return {"event": ending, "seconds": 0.0, "read_clock": False}
        machine.set_clock(self._passed)
        machine.set_alarm(request["seconds"])
        try:
            with self._guest.surroundings():
                reply = self._context.run(self._guest.answer, request)
        finally:
            seconds = machine.end()
        if seconds >= request["seconds"]:
            # With no line, since the one that a signal strikes differs from run to run.
            reply |= {"event": "time", "line": None}
        elif sum(map(guest.folder_bytes, (guest.FOLDER, "/tmp"))) > limits.FOLDER_MEGABYTES * 2**20:
            reply = {"event": "files"}
        return reply | {"seconds": seconds, "read_clock": machine.read_clock()}

    def undo(self) -> None:
        """Free what the tools hold, without waiting for the collector."""
        vars(self._guest.module).clear()
        self.state = None

    def _set_clock(self, passed: float) -> None:
        self._passed = passed
        self._machine.set_clock(passed)

    def _start_afresh(self) -> None:
        """Undo what tools commonly change outside their own module."""
        self.undo()
        self._passed = 0.0
        self._machine.clean(guest.FOLDER)
        if os.environ != self._environment:
            os.environ.clear()
            os.environ.update(self._environment)
        logging.root.handlers.clear()
        logging.root.setLevel(logging.WARNING)
        logging.root.manager.loggerDict.clear()
        self._guest = BrowserGuest(len, self._set_clock)
        self._context = contextvars.Context()


class BrowserGuest(IsolatedGuest):
    def run(self, request: Json) -> Json:
        # The browser's own event loop cannot be waited for, so tools get the guest's.
        browsers = asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        try:
            return interruptibly(partial(super().run, request))
        finally:
            asyncio._set_running_loop(browsers)

    def stand_ins(self) -> list[tuple[object, str, object]]:
        return [*super().stand_ins(), (asyncio, "run", _run_coroutine)]


def _run_coroutine(main: Any, *, debug: bool | None = None) -> Any:
    if asyncio._get_running_loop():
        raise RuntimeError("asyncio.run() cannot be called from a running event loop")
    with asyncio.Runner(loop_factory=guest.event_loop) as runner:
        return runner.run(main)


@dataclass(frozen=True)
class TimedRe:
    """Stands in for `regex`, which has no build for the browser, and for its compiled pattern."""

    machine: Machine
    pattern: str = ""

    def compile(self, pattern: str, cache_pattern: bool) -> TimedRe:
        re.compile(pattern)
        return TimedRe(self.machine, pattern)

    def search(self, text: str, timeout: float, concurrent: bool) -> re.Match[str] | None:
        self.machine.set_alarm(timeout)
        try:
            return interruptibly(lambda: re.search(self.pattern, text))
        except OutOfTime:
            raise TimeoutError from None
        finally:
            self.machine.end()


def interruptibly(function: Callable[[], Value]) -> Value:
    return function()


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Only under `interruptibly`, or the signal could break the code that tidies up after it."""
    while frame:
        if frame.f_code is interruptibly.__code__:
            raise OutOfTime
        frame = frame.f_back
