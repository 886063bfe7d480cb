"""Test each rule on a solution, and find the smallest script that shows each mistake."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from time import monotonic
from typing import Literal

from playground.teaching.grading import harness
from playground.teaching.grading.rules import FRESH_START, RULES, LoopRule
from playground.teaching.grading.scripts import (
    ComparisonRow,
    Difference,
    Script,
    ScriptOutcome,
    expected,
    first_difference,
    read_outcome,
    side_by_side,
    smaller,
)
from react_core import limits
from react_core.agent import Toolbox
from react_core.messages import Call
from react_core.tools.guest import FILENAME
from react_core.tools.source import TOO_DEEP, SourceError, checked

SOURCE_CHARACTERS = 50_000

_TOOL_NOTES = {"int": "is the built-in, which raises ValueError for a word"} | {
    name: tool.__doc__ for name, tool in harness.TOOLS.items()
}
_STATE_LEAK = (
    "This script gave another result after earlier runs than alone. "
    "Is something kept in a global variable, or in a default argument?"
)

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
    "memory limit": "It ran out of memory. Is there an endless loop?",
    "recursion limit": "The recursion never ends.",
}


@dataclass(frozen=True, slots=True)
class Mistake:
    code: str
    rule: str
    message: str
    line: int | None
    script: Script
    # What the tools that the script names do.
    tools: tuple[str, ...]
    comparison: tuple[ComparisonRow, ...]
    # Whether the solution returned anything to compare.
    returned: bool
    printed: str


@dataclass(frozen=True, slots=True)
class Grade:
    """`ungraded` is no judgement on the solution. `line` is where `detail` points, if anywhere."""

    status: Literal["right", "wrong", "ungraded"]
    headline: str
    detail: str
    line: int | None = None
    mistakes: tuple[Mistake, ...] = ()
    held: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Counterexample:
    rule: LoopRule
    script: Script
    outcome: ScriptOutcome
    difference: Difference


def grade(source: str, open_tools: Callable[[str], Toolbox]) -> Grade:
    """Never raises for anything that the source holds or does."""
    try:
        if len(source) > SOURCE_CHARACTERS:
            raise _CannotGrade(f"the code is over the limit of {SOURCE_CHARACTERS:,} characters")
        with closing(Solution(source, open_tools)) as solution:
            return _verdict(solution)
    except _CannotGrade as reason:
        return Grade("ungraded", "Not graded", str(reason), reason.line)
    except SourceError as error:
        return Grade("wrong", "Not right yet: it cannot be run", error.message, error.line)


def _verdict(solution: Solution) -> Grade:
    held: set[str] = set()
    examples: list[_Counterexample] = []
    # A script that several rules share is played once, and each compares its own parts.
    play = cache(solution.play)
    for rule in RULES:
        if not held.issuperset(rule.needs):
            continue
        tried = (_compared(rule, script, play(script)) for script in rule.scripts)
        if (example := next(filter(None, tried), None)) is None:
            held.add(rule.code)
        elif example.outcome.exhausted:
            examples.append(example)
            break
        elif stale := _state_leak(solution, example):
            held, examples = set(), [stale]
            break
        elif not any(example.difference == other.difference for other in examples):
            examples.append(_shrunk(solution, example))

    kept = tuple(rule.text for rule in RULES if rule.code in held)
    if not examples:
        scripts = len(set(RULES[-1].scripts))
        detail = f"It does what the real run_react does on all {scripts} scripts."
        return Grade("right", "Right", detail, held=kept)
    one = len(examples) == 1
    headline = f"Not right yet: {len(examples)} {'rule' if one else 'rules'} broken"
    detail = f"Holding so far: {len(held)} of {len(RULES)} rules."
    if len(held) + len(examples) < len(RULES):
        detail += f" The rest are tried once {'this is' if one else 'these are'} mended."
    return Grade("wrong", headline, detail, mistakes=tuple(map(_mistake, examples)), held=kept)


def _compared(rule: LoopRule, script: Script, outcome: ScriptOutcome) -> _Counterexample | None:
    difference = first_difference(expected(script), outcome, rule.parts)
    return _Counterexample(rule, script, outcome, difference) if difference else None


def _state_leak(solution: Solution, example: _Counterexample) -> _Counterexample | None:
    """An example for FRESH_START, if this one depends on the runs before it."""
    solution.reset()
    alone = solution.play(example.script)
    if alone == example.outcome:
        return None
    # A second run of the same script is the plainest way to show it.
    again = _compared(FRESH_START, example.script, solution.play(example.script))
    if again and again.outcome != alone:
        return again
    return replace(example, rule=FRESH_START)


def _shrunk(solution: Solution, example: _Counterexample) -> _Counterexample:
    for script in smaller(example.script):
        found = _compared(example.rule, script, solution.play(script))
        if found and found.outcome.exhausted:
            break
        if found and _same_mistake(found, example):
            return _shrunk(solution, found)
    return example


def _same_mistake(found: _Counterexample, example: _Counterexample) -> bool:
    # With fewer steps to spare, a wrong step limit could show too, and confuse the example.
    confused = _miscounted(found) and not _miscounted(example)
    return found.difference.same_kind(example.difference) and not confused


def _miscounted(example: _Counterexample) -> bool:
    return len(example.outcome.prompts) != len(example.script.replies)


def _mistake(example: _Counterexample) -> Mistake:
    rule, script, outcome = example.rule, example.script, example.outcome
    named = set(re.findall(r"(\w+)\[", "\n".join(script.replies)))
    return Mistake(
        rule.code,
        rule.text,
        _STATE_LEAK if rule is FRESH_START else example.difference.sentence(),
        outcome.line,
        script,
        tuple(f"{name} {note}" for name, note in _TOOL_NOTES.items() if name in named),
        side_by_side(expected(script), outcome, example.difference),
        not outcome.fault,
        outcome.printed,
    )


class _CannotGrade(Exception):
    """The solution could not be run, which says nothing of whether it is right."""

    def __init__(
        self, message: str, line: int | None = None, advice: str = "", kind: str | None = None
    ) -> None:
        advice = "Grade it again." if kind == "unavailable" else advice
        super().__init__(f"{message[:1].upper()}{message[1:].rstrip('.')}. {advice}".strip())
        self.line = line


class Solution:
    """A learner's `run_react`, loaded wherever the host runs tools.

    Raises SourceError for a mistake that shows before any script is played.
    """

    def __init__(self, source: str, open_tools: Callable[[str], Toolbox]) -> None:
        source = re.sub("\r\n?", "\n", checked(source))
        self._lines = source.count("\n") + 1
        self._state: object = None
        text = (files(__package__) / "harness.py").read_text(encoding="utf-8")
        # The solution takes the tool source's file name, so that a failure reports its line.
        # Blank lines put the launcher below it, so that no line number could mean either.
        launcher = _LAUNCHER.format(harness=text, source=source, filename=FILENAME)
        try:
            self._box = open_tools("\n" * (self._lines - 1) + launcher)
        except SourceError as error:
            line = self._own(error.line)
            if error.kind in (None, "sandbox", "unavailable"):
                raise _CannotGrade(error.message, line, error.advice, error.kind) from None
            if error.message == TOO_DEEP:
                raise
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

    def play(self, script: Script) -> ScriptOutcome:
        if monotonic() > self._deadline:
            advice = "Take out any sleep or other slow work, and grade it again."
            raise _CannotGrade(f"grading was stopped after {TOTAL_SECONDS:g} s", advice=advice)
        result, self._state = self._box.call(self._state, Call("play", script.request()))
        if (failure := result.failure) is None:
            return replace(_read(result.text), printed=result.printed)
        line = self._own(failure.line)
        if failure.kind not in ("exception", "limit"):
            raise _CannotGrade(result.text, line, failure.advice, failure.kind)
        exhausted = failure.kind == "limit"
        raised = result.text if exhausted else f"{failure.type}: {result.text}"
        fault, line = _explained(raised, line)
        return ScriptOutcome(fault=fault, line=line, exhausted=exhausted, printed=result.printed)

    def _own(self, line: int | None) -> int | None:
        return line if line and line <= self._lines else None


def _read(report: str) -> ScriptOutcome:
    try:
        return read_outcome(report)
    except ValueError:
        # The report was cut at the limit on a result.
        return ScriptOutcome(fault="Its prompts or its transcript are far too long.")


def _explained(error: str, line: int | None) -> tuple[str, int | None]:
    """Word an exception, or a limit, for someone who wrote a loop and not a tool."""
    error = limits.cut(error, 500).removesuffix(": ")
    if stopped := _STOPPED.match(error):
        return stopped[2], int(stopped[1]) or line
    if timeout := re.match(r"time limit .* after (\S+ s)", error):
        return f"It was stopped after {timeout[1]}. Is there an endless loop, or a sleep?", line
    return _LIMITS.get(error.partition(" exceeded")[0], f"It raised {error}"), line
