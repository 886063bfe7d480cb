"""Try each rule on a solution, and find the smallest script that shows each mistake."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Literal

from playground.teaching.grading import harness
from playground.teaching.grading.differences import (
    ComparisonRow,
    Difference,
    first_difference,
    side_by_side,
)
from playground.teaching.grading.rules import FRESH_START, RULES, LoopRule
from playground.teaching.grading.scripts import Outcome, Script, expected, smaller
from playground.teaching.grading.solution import CannotGrade, Solution
from react_core.agent import Toolbox
from react_core.tools.source import SourceError

SOURCE_CHARACTERS = 50_000

_TOOL_NOTES = {"int": "is the built-in, which raises ValueError for a word"} | {
    name: tool.__doc__ for name, tool in harness.TOOLS.items()
}
_STATE_LEAK = (
    "This script gave another result after earlier runs than alone. "
    "Is something kept in a global variable, or in a default argument?"
)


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
    outcome: Outcome
    difference: Difference


def grade(source: str, open_tools: Callable[[str], Toolbox]) -> Grade:
    """Never raises for anything that the source holds or does."""
    try:
        if len(source) > SOURCE_CHARACTERS:
            raise CannotGrade(f"the code is over the limit of {SOURCE_CHARACTERS:,} characters")
        with closing(Solution(source, open_tools)) as solution:
            return _verdict(solution)
    except CannotGrade as reason:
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


def _try(solution: Solution, rule: LoopRule, script: Script) -> _Counterexample | None:
    return _compared(rule, script, solution.play(script))


def _compared(rule: LoopRule, script: Script, outcome: Outcome) -> _Counterexample | None:
    difference = first_difference(expected(script), outcome, rule.parts)
    return _Counterexample(rule, script, outcome, difference) if difference else None


def _state_leak(solution: Solution, example: _Counterexample) -> _Counterexample | None:
    """An example for FRESH_START, if this one depends on the runs before it."""
    solution.reset()
    alone = solution.play(example.script)
    if alone == example.outcome:
        return None
    # A second run of the same script is the plainest way to show it.
    again = _try(solution, FRESH_START, example.script)
    if again and again.outcome != alone:
        return again
    return _Counterexample(FRESH_START, example.script, example.outcome, example.difference)


def _shrunk(solution: Solution, example: _Counterexample) -> _Counterexample:
    for script in smaller(example.script):
        found = _try(solution, example.rule, script)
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
