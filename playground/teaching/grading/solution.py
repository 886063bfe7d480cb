"""A learner's `run_react`, running wherever the host runs tools."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from time import monotonic

from playground.teaching.grading.scripts import Outcome, Script, read_outcome
from react_core import limits
from react_core.agent import Toolbox
from react_core.messages import Call
from react_core.tools.guest import FILENAME
from react_core.tools.source import SourceError, checked

TOTAL_SECONDS = 20.0

# The tool source that loads the harness and the solution, each in a namespace of its own.
_LAUNCHER = """
_harness = {{"__name__": "harness"}}
exec(compile({harness!r}, "<harness>", "exec"), _harness)
_run_react = _harness["load"]({source!r}, {filename!r})
def play(request): return _harness["play"](_run_react, request)
"""
_STOPPED = re.compile(r"Stopped: (\d{1,9}): (.*)", re.DOTALL)
_LIMITS = {
    "time limit": f"It was stopped after {limits.CALL_SECONDS:g} s. "
    "Is there an endless loop, or a sleep?",
    "memory limit": "It ran out of memory. Is there an endless loop?",
    "recursion limit": "The recursion never ends.",
}


class CannotGrade(Exception):
    """The solution could not be run, which says nothing of whether it is right."""

    def __init__(
        self, message: str, line: int | None = None, advice: str = "", kind: str | None = None
    ) -> None:
        advice = "Grade it again." if kind == "unavailable" else advice
        super().__init__(f"{message[:1].upper()}{message[1:].rstrip('.')}. {advice}".strip())
        self.line = line


class Solution:
    """Raises SourceError for a mistake that shows before any script is played, or CannotGrade."""

    def __init__(self, source: str, open_tools: Callable[[str], Toolbox]) -> None:
        source = re.sub("\r\n?", "\n", checked(source))
        self._lines = source.count("\n") + 1
        self._state: object = None
        harness = (files(__package__) / "harness.py").read_text(encoding="utf-8")
        # The solution takes the tool source's file name, so that a failure reports its line.
        # Blank lines put the launcher below it, so that no line number could mean either.
        launcher = _LAUNCHER.format(harness=harness, source=source, filename=FILENAME)
        try:
            self._box = open_tools("\n" * (self._lines - 1) + launcher)
        except SourceError as error:
            line = self._own(error.line)
            if error.kind in (None, "sandbox", "unavailable"):
                raise CannotGrade(error.message, line, error.advice, error.kind) from None
            fault, line = _explained(error.message, line)
            if not _STOPPED.match(error.message):
                fault = f"The code outside run_react failed. {fault}"
            raise SourceError(fault, line) from None
        self._deadline = monotonic() + TOTAL_SECONDS

    def close(self) -> None:
        if close := getattr(self._box, "close", None):
            close()

    def reset(self) -> None:
        """Go back to how things were before any script was played."""
        self._state = None

    def play(self, script: Script) -> Outcome:
        if monotonic() > self._deadline:
            advice = "Take out any sleep or other slow work, and grade it again."
            raise CannotGrade(f"grading was stopped after {TOTAL_SECONDS:g} s", advice=advice)
        result, self._state = self._box.call(self._state, Call("play", script.request()))
        if (failure := result.failure) is None:
            return replace(_read(result.text), printed=result.printed)
        line = self._own(failure.line)
        if failure.kind not in ("exception", "limit"):
            raise CannotGrade(result.text, line, failure.advice, failure.kind)
        exhausted = failure.kind == "limit"
        raised = result.text if exhausted else f"{failure.type}: {result.text}"
        fault, line = _explained(raised, line)
        return Outcome(fault=fault, line=line, exhausted=exhausted, printed=result.printed)

    def _own(self, line: int | None) -> int | None:
        return line if line and line <= self._lines else None


def _read(report: str) -> Outcome:
    try:
        return read_outcome(report)
    except ValueError:
        # The report was cut at the limit on a result.
        return Outcome(fault="Its prompts or its transcript are far too long.")


def _explained(error: str, line: int | None) -> tuple[str, int | None]:
    """Word an exception, or a limit, for someone who wrote a loop and not a tool."""
    error = limits.cut(error, 500).removesuffix(": ")
    if stopped := _STOPPED.match(error):
        return stopped[2], int(stopped[1]) or line
    return _LIMITS.get(error.partition(" exceeded")[0], f"It raised {error}"), line
