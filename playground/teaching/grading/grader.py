"""Try each rule on a solution, and find the smallest script that shows each mistake."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Literal

from playground.teaching.grading import harness
from playground.teaching.grading.differences import Difference, Line, first_difference, side_by_side
from playground.teaching.grading.rules import FRESH_START, RULES, Rule
from playground.teaching.grading.scripts import Outcome, Script, expected, smaller
from playground.teaching.grading.solution import CannotGrade, Solution
from react_core.agent import Toolbox
from react_core.tools.source import TOO_DEEP, SourceError

# Half of what the sandbox takes, which leaves room for the harness.
SOURCE_CHARACTERS = 50_000

_TOOL_NOTES = {"int": "is the built-in, which raises ValueError for a word"} | {
    name: tool.__doc__ for name, tool in harness.TOOLS.items()
}
_LEFT_BEHIND = (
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
    comparison: tuple[Line, ...]
    # Whether the solution returned anything to compare.
    returned: bool
    printed: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """`ungraded` is no judgement on the solution. `line` is where `detail` points, if anywhere."""

    status: Literal["right", "wrong", "ungraded"]
    headline: str
    detail: str
    line: int | None = None
    mistakes: tuple[Mistake, ...] = ()
    held: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class _Example:
    rule: Rule
    script: Script
    outcome: Outcome
    difference: Difference


def grade(source: str, open_tools: Callable[[str], Toolbox]) -> Verdict:
    """Never raises for anything that the source holds or does."""
    try:
        if len(source) > SOURCE_CHARACTERS:
            raise CannotGrade(f"the code is over the limit of {SOURCE_CHARACTERS:,} characters")
        with closing(Solution(source, open_tools)) as solution:
            return _verdict(solution)
    except CannotGrade as reason:
        detail = f"{reason.message} {reason.advice}".strip()
        return Verdict("ungraded", "Not graded", detail, reason.line)
    except SourceError as error:
        if error.message == TOO_DEEP:
            return Verdict("ungraded", "Not graded", TOO_DEEP)
        return Verdict("wrong", "Not right yet: it cannot be run", error.message, error.line)


def _verdict(solution: Solution) -> Verdict:
    held: set[str] = set()
    examples: list[_Example] = []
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
        elif stale := _left_behind(solution, example):
            held, examples = set(), [stale]
            break
        elif not any(example.difference == other.difference for other in examples):
            examples.append(_shrunk(solution, example))

    kept = tuple(rule.text for rule in RULES if rule.code in held)
    if not examples:
        scripts = len(set(RULES[-1].scripts))
        detail = f"It does what the real run_react does on all {scripts} scripts."
        return Verdict("right", "Right", detail, held=kept)
    one = len(examples) == 1
    headline = f"Not right yet: {len(examples)} {'rule' if one else 'rules'} broken"
    detail = f"Holding so far: {len(held)} of {len(RULES)} rules."
    if len(held) + len(examples) < len(RULES):
        detail += f" The rest are tried once {'this is' if one else 'these are'} mended."
    return Verdict("wrong", headline, detail, mistakes=tuple(map(_mistake, examples)), held=kept)


def _try(solution: Solution, rule: Rule, script: Script) -> _Example | None:
    return _compared(rule, script, solution.play(script))


def _compared(rule: Rule, script: Script, outcome: Outcome) -> _Example | None:
    difference = first_difference(expected(script), outcome, rule.parts)
    return _Example(rule, script, outcome, difference) if difference else None


def _left_behind(solution: Solution, example: _Example) -> _Example | None:
    """An example for FRESH_START, if this one depends on the runs before it."""
    solution.forget()
    alone = solution.play(example.script)
    if alone == example.outcome:
        return None
    # A second run of the same script is the plainest way to show it.
    again = _try(solution, FRESH_START, example.script)
    if again and again.outcome != alone:
        return again
    return _Example(FRESH_START, example.script, example.outcome, example.difference)


def _shrunk(solution: Solution, example: _Example) -> _Example:
    for script in smaller(example.script):
        found = _try(solution, example.rule, script)
        if found and found.outcome.exhausted:
            break
        if found and _same_mistake(found, example):
            return _shrunk(solution, found)
    return example


def _same_mistake(found: _Example, example: _Example) -> bool:
    # With fewer steps to spare, a wrong step limit could join in and cloud the example.
    clouded = _miscounted(found) and not _miscounted(example)
    return found.difference.same_kind(example.difference) and not clouded


def _miscounted(example: _Example) -> bool:
    return len(example.outcome.prompts) != len(example.script.replies)


def _mistake(example: _Example) -> Mistake:
    rule, script, outcome = example.rule, example.script, example.outcome
    named = set(re.findall(r"(\w+)\[", "\n".join(script.replies)))
    return Mistake(
        rule.code,
        rule.text,
        _LEFT_BEHIND if rule is FRESH_START else example.difference.sentence(),
        outcome.line,
        script,
        tuple(f"{name} {note}" for name, note in _TOOL_NOTES.items() if name in named),
        side_by_side(expected(script), outcome, example.difference),
        not outcome.fault,
        outcome.printed,
    )
