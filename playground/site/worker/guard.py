"""The limits on code that shares its process with the engine.

Python is interrupted by a signal. What no signal ends, the page ends by replacing the worker, and
the next worker is told how that attempt went so that it does not make it again.
"""

from __future__ import annotations

import signal
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from types import FrameType
from typing import Protocol, TypeVar

from react_core import limits
from react_core.run import Result
from react_core.tools import outcomes
from react_core.tools.outcomes import Unavailable

Value = TypeVar("Value")


class Machine(Protocol):
    """What only the JavaScript around Python can do."""

    def begin(self, key: str, seconds: float, megabytes: int) -> str:
        """Start the limits, and return "". Or return how this ended a worker before:
        `time`, `recursion` or `crash`.
        """

    def set_alarm(self, seconds: float) -> None:
        """Send SIGALRM again and again after this long, until `end`."""

    def end(self) -> None: ...

    def clean(self) -> None:
        """Remove the files that tool code has left."""


class OutOfTime(BaseException):
    """Raised again for as long as the code goes on, so catching it gains nothing."""


class Guard:
    def __init__(self, machine: Machine, seconds: float = limits.CALL_SECONDS) -> None:
        self.machine, self.seconds = machine, seconds
        self._started = self._slept = 0.0
        signal.signal(signal.SIGALRM, _interrupt)

    @property
    def elapsed(self) -> float:
        return perf_counter() - self._started + self._slept

    @property
    def expired(self) -> bool:
        return self.elapsed >= self.seconds

    def run(self, key: bytes, attempt: Callable[[], Result]) -> Result:
        """`attempt` passes the user's code to `interruptibly`. Raises Unavailable."""
        match self.machine.begin(key.hex(), self.seconds, limits.CALL_MEGABYTES):
            case "time":
                return outcomes.out_of_time(self.seconds)
            case "recursion":
                return outcomes.too_deep()
            case "crash":
                raise Unavailable("the tool's process ended in the middle of the call")
        self._started, self._slept = perf_counter(), 0.0
        self.machine.set_alarm(self.seconds)
        try:
            result = attempt()
        finally:
            self.machine.end()
        if self.expired:
            # The line that a signal strikes differs from run to run, but a long sleep's does not.
            line = result.failure.line if result.failure and self._slept >= self.seconds else None
            return replace(outcomes.out_of_time(self.seconds, line), printed=result.printed)
        return replace(result, seconds=self.elapsed)

    def sleep(self, seconds: float) -> None:
        """Counted but not waited for, as in the sandbox."""
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self._slept += min(seconds, self.seconds)
        self.machine.set_alarm(self.seconds - self.elapsed)
        if self.expired:
            raise OutOfTime


def interruptibly(function: Callable[[], Value]) -> Value:
    return function()


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Only under `interruptibly`, or the signal could break the code that tidies up after it."""
    while frame:
        if frame.f_code is interruptibly.__code__:
            raise OutOfTime
        frame = frame.f_back
