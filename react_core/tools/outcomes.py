"""The results that the sandbox and trusted mode word alike."""

from __future__ import annotations

from dataclasses import replace

from react_core import limits
from react_core.run import Failure, Result
from react_core.tools.source import SourceError, encodable

PRINTED_CHARACTERS = 10_000
TRY_AGAIN = "The tool could not be run to its end. Run it again."


class Unavailable(Exception):
    """Tool code could not be run this time. Trying again may work, so this is never cached."""

    def __init__(self, message: str, seconds: float = 0.0) -> None:
        super().__init__(message)
        self.seconds = seconds

    def result(self) -> Result:
        failure = Failure("unavailable", "RuntimeError", advice=TRY_AGAIN)
        return Result(str(self), failure, seconds=self.seconds)

    def source_error(self) -> SourceError:
        return SourceError(str(self), advice=TRY_AGAIN, kind="unavailable")


def text(start: str, length: int | None = None) -> str:
    """A result or message, given its first characters and its full length."""
    return limits.cut(encodable(start), limits.OBSERVATION_CHARACTERS, length)


def finished(result: Result, printed: str, printed_length: int, seconds: float) -> Result:
    printed = limits.cut(encodable(printed), PRINTED_CHARACTERS, printed_length)
    return replace(result, printed=printed, seconds=seconds)


def wrong_arguments(error: TypeError) -> Result:
    return Result(text(str(error)), Failure("arguments", "TypeError"))


def out_of_time(seconds: float, line: int | None = None) -> Result:
    message = f"time limit exceeded: the tool was stopped after {seconds:g} s"
    return Result(message, Failure("limit", "TimeoutError", line), seconds=seconds)


def out_of_memory(megabytes: int, line: int | None = None) -> Result:
    message = f"memory limit exceeded: the tool needed more than {megabytes} MB"
    return Result(message, Failure("limit", "MemoryError", line))


def too_deep(line: int | None = None) -> Result:
    message = "recursion limit exceeded: maximum recursion depth reached"
    return Result(message, Failure("limit", "RecursionError", line))


def source_error(message: str, failure: Failure) -> SourceError:
    """The error for a failure that came while the source was being defined."""
    if failure.kind == "exception":
        message = f"{failure.type}: {message}" if message else failure.type
    return SourceError(message, failure.line, failure.advice, failure.kind)
