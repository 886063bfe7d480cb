"""A learner's `run_react`, running wherever the host runs tools."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from playground.teaching.grading import harness
from playground.teaching.grading.scripts import Outcome, Script, read_outcome
from playground.teaching.grading.source import ENTRY, PREFIX, Program
from react_core import limits
from react_core.agent import Toolbox
from react_core.run import Call
from react_core.tools.source import SourceError

TOTAL_SECONDS = 20.0

_TOOL_ERRORS = (KeyError.__name__, harness.Outage.__name__)
_ENDLESS = re.compile(rf"{PREFIX}{harness.Endless.__name__}: (\d+)")


class CannotGrade(Exception):
    """The solution could not be run, which says nothing of whether it is right."""

    def __init__(
        self, message: str, line: int | None = None, advice: str = "", kind: str | None = None
    ) -> None:
        super().__init__(message)
        self.message, self.line = message[:1].upper() + message[1:].rstrip(".") + ".", line
        self.advice = "Grade it again." if kind == "unavailable" else advice
        self.kind = kind


class Solution:
    """Raises SourceError for a mistake that shows before any script is played, or CannotGrade."""

    def __init__(self, source: str, open_tools: Callable[[str], Toolbox]) -> None:
        self._program = Program(source)
        self._state: object = None
        try:
            self._box = open_tools(self._program.text)
        except SourceError as error:
            line = self._program.own_line(error.line)
            if error.kind in ("sandbox", "unavailable"):
                raise CannotGrade(error.message, line, error.advice, error.kind) from None
            fault, line = _explained(error.message, line)
            raise SourceError(f"The code outside run_react failed. {fault}", line) from None
        self._deadline = monotonic() + TOTAL_SECONDS

    def close(self) -> None:
        if close := getattr(self._box, "close", None):
            close()

    def forget(self) -> None:
        """Go back to how things were before any script was played."""
        self._state = None

    def play(self, script: Script) -> Outcome:
        if monotonic() > self._deadline:
            advice = "Take out any sleep or other slow work, and grade it again."
            raise CannotGrade(f"grading was stopped after {TOTAL_SECONDS:g} s", advice=advice)
        result, self._state = self._box.call(self._state, Call(ENTRY, script.request()))
        if (failure := result.failure) is None:
            return replace(_read(result.text), printed=result.printed)
        line = self._program.own_line(failure.line)
        if failure.kind not in ("exception", "limit"):
            raise CannotGrade(result.text, line, failure.advice, failure.kind)
        raised = f"{failure.type}: {result.text}" if failure.kind == "exception" else result.text
        fault, line = _explained(raised, line)
        exhausted = failure.kind == "limit"
        return Outcome(fault=fault, line=line, exhausted=exhausted, printed=result.printed)


def _read(report: str) -> Outcome:
    try:
        return read_outcome(report)
    except ValueError:
        # The report was cut at the limit on a result.
        return Outcome(fault="Its prompts or its transcript are far too long.")


def _explained(error: str, line: int | None) -> tuple[str, int | None]:
    """Word an exception, or a limit, for someone who wrote a loop and not a tool."""
    if endless := _ENDLESS.fullmatch(error):
        if line := int(endless[1]):
            return "This loop never ends.", line
        return "It never stops calling llm.", None
    if error.startswith("time limit"):
        seconds = limits.CALL_SECONDS
        return f"It was stopped after {seconds:g} s. Is there an endless loop, or a sleep?", line
    if error.startswith("memory limit"):
        return "It ran out of memory. Is there an endless loop?", line
    if error.startswith("recursion limit"):
        return "The recursion never ends.", line
    error = limits.cut(error.replace(PREFIX, ""), 500).removesuffix(": ")
    if line is None and error.startswith(_TOOL_ERRORS):
        return f"It did not catch the tool's {error}", None
    return f"It raised {error}", line
