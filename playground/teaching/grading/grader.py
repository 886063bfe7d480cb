"""Test each rule on a solution, and find the smallest script that shows each mistake."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib.resources import files
from time import monotonic
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from playground.engine.host import Visitor
from playground.engine.summary import shared_start
from playground.teaching.grading import harness, rules
from playground.teaching.grading.rules import COUNT, FRESH_START, RULES, LoopRule, Script, expected
from react_core import limits
from react_core.agent import Toolbox
from react_core.messages import Call
from react_core.tools.guest import FILENAME
from react_core.tools.source import TOO_DEEP, SourceError, checked

SOURCE_CHARACTERS = 50_000
TOTAL_SECONDS = 20.0
_CONTEXT = 120
# Kinds of failure that say nothing of whether the solution is right.
_NO_JUDGEMENT = ("sandbox", "unavailable")
_read_values = TypeAdapter(dict[str, str]).validate_json
_STATE_LEAK = (
    "This script gave another result after earlier runs than alone. "
    "Is something kept in a global variable, or in a default argument?"
)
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
class Cell:
    """A value, split around the characters that are marked."""

    before: str
    marked: str = ""
    after: str = ""


@dataclass(frozen=True, slots=True)
class ComparisonRow:
    label: str
    expected: Cell | None
    actual: Cell | None
    first_difference: bool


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
class _Outcome:
    """Python literals, by label. After a `fault`, such as an exception, there are none."""

    values: dict[str, str] = field(default_factory=dict)
    fault: str = ""
    line: int | None = None
    # Stopped by the time or memory limit. Grading ends there, as another try would be slow.
    exhausted: bool = False
    printed: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class _Counterexample:
    rule: LoopRule
    script: Script
    outcome: _Outcome
    # The label of the first value that differs. Empty for a fault.
    label: str

    @property
    def difference(self) -> tuple[object, object]:
        """What was expected and what came, or else the fault and its line."""
        if self.outcome.fault:
            return self.outcome.fault, self.outcome.line
        return expected(self.script).get(self.label), self.outcome.values.get(self.label)


def setup(visitor: Visitor) -> dict[str, object]:
    return {"starter": rules.STARTER, "task": rules.TASK}


def grade_solution(visitor: Visitor, source: str) -> dict[str, object]:
    # Never trusted, so that everybody gets the same verdict.
    return {"verdict": asdict(grade(source, visitor.host.tools.isolated))}


def grade(source: str, open_tools: Callable[[str], Toolbox]) -> Grade:
    """Never raises for anything that the source holds or does."""
    try:
        if len(source) > SOURCE_CHARACTERS:
            too_long = f"the code is over the limit of {SOURCE_CHARACTERS:,} characters"
            raise SourceError(too_long, kind="sandbox")
        with closing(Solution(source, open_tools)) as solution:
            return _verdict(solution)
    except SourceError as error:
        message, line = error.message, error.line
        if error.kind not in _NO_JUDGEMENT:
            return Grade("wrong", "Not right yet: it cannot be run", message, line)
        advice = "Grade it again." if error.kind == "unavailable" else error.advice
        detail = f"{message[:1].upper()}{message[1:].rstrip('.')}. {advice}".strip()
        return Grade("ungraded", "Not graded", detail, line)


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
        elif not any(
            (example.label, example.difference) == (e.label, e.difference) for e in examples
        ):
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


def _compared(rule: LoopRule, script: Script, outcome: _Outcome) -> _Counterexample | None:
    wanted, got = expected(script), outcome.values
    labels = _labels(rule.parts, wanted | got)
    labels = [label for label in labels if wanted.get(label) != got.get(label)]
    if outcome.fault or labels:
        return _Counterexample(rule, script, outcome, "" if outcome.fault else labels[0])
    return None


def _labels(parts: tuple[str, ...], values: dict[str, str]) -> list[str]:
    return [label for part in parts for label in values if label.startswith(part)]


def _state_leak(solution: Solution, example: _Counterexample) -> _Counterexample | None:
    """An example for FRESH_START, if this one depends on the runs before it."""
    solution.state = None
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
        if found and _kind(found) == _kind(example):
            return _shrunk(solution, found)
    return example


def _kind(example: _Counterexample) -> object:
    """What a smaller script must keep, to show this mistake and not some other."""
    # With fewer steps to spare, a wrong step limit could show too, and confuse the example.
    counted = example.outcome.values.get(COUNT) == expected(example.script)[COUNT]
    if example.label.startswith(("transcript[1]", COUNT, rules.PROMPTS)):
        # These values change with the script.
        return counted, example.label.rstrip("0123456789"), example.difference[1] is None
    return counted, example.difference


def smaller(script: Script) -> Iterator[Script]:
    """Scripts with one thing less, each of whose replies the real function asks for.

    Lines stay whole, since part of one may be something that right solutions differ on.
    """
    replies, cuts = script.replies, []
    for index in range(len(replies) if len(replies) > 1 else 0):
        rest = replies[:index] + replies[index + 1 :]
        cuts += [Script(rest, most, script.question) for most in (script.max_steps - 1, len(rest))]
    for index, reply in enumerate(replies):
        lines = reply.split("\n")
        for dropped in range(len(lines) if len(lines) > 1 else 0):
            shorter = "\n".join(lines[:dropped] + lines[dropped + 1 :])
            cuts.append(replace(script, replies=(*replies[:index], shorter, *replies[index + 1 :])))
    if script.question != rules.QUESTION:
        cuts.append(replace(script, question=rules.QUESTION))
    return (cut for cut in cuts if int(expected(cut)[COUNT]) == len(cut.replies))


def _mistake(example: _Counterexample) -> Mistake:
    rule, script, outcome, first = example.rule, example.script, example.outcome, example.label
    named = set(re.findall(r"(\w+)\[", "\n".join(script.replies)))
    wanted, got = expected(script), outcome.values
    # The transcripts and answers, led by whatever else differs.
    parts = (*filter(first.startswith, (rules.CALLS, COUNT)), rules.STEPS, "answer")
    labels = _labels((rules.PROMPTS,) if first.startswith(rules.PROMPTS) else parts, wanted | got)
    return Mistake(
        rule.code,
        rule.text,
        _STATE_LEAK if rule is FRESH_START else outcome.fault or _sentence(example),
        outcome.line,
        script,
        tuple(f"{name} {note}" for name, (_, note) in harness.TOOLS.items() if name in named),
        tuple(_row(label, wanted.get(label), got.get(label), label == first) for label in labels),
        not outcome.fault,
        outcome.printed,
    )


def _sentence(example: _Counterexample) -> str:
    wanted, got = example.difference
    if example.label == COUNT:
        return f"It called llm {'once' if got == '1' else f'{got} times'}, not {wanted}."
    subject = "The answer" if example.label == "answer" else f"Your {example.label}"
    if wanted is None or got is None:
        return f"{subject} {'is missing' if got is None else 'should not be there'}."
    if str(got).replace("\N{NO-BREAK SPACE}", " ") == wanted:
        return f"{subject} has a no-break space, as text copied from a web page may. Retype it."
    return f"{subject} differs."


def _row(label: str, wanted: str | None, got: str | None, marked: bool) -> ComparisonRow:
    left, right = wanted or "", got or ""
    start = shared_start(left, right)
    end = shared_start(left[start:][::-1], right[start:][::-1])

    def cell(text: str) -> Cell:
        stop = len(text) - end
        pieces = [text[:start], text[start:stop], text[stop:]] if marked else [text]
        return Cell(*map(_clipped, pieces))

    return ComparisonRow(
        label, cell(wanted) if wanted else None, cell(got) if got else None, marked
    )


def _clipped(text: str) -> str:
    if len(text) <= 3 * _CONTEXT:
        return text
    return f"{text[:_CONTEXT]} [{len(text) - 2 * _CONTEXT:,} more characters] {text[-_CONTEXT:]}"


class Solution:
    """A learner's `run_react`, loaded wherever the host runs tools.

    Raises SourceError if it cannot be loaded, or cannot be graded.
    """

    def __init__(self, source: str, open_tools: Callable[[str], Toolbox]) -> None:
        source = re.sub("\r\n?", "\n", checked(source))
        self._lines = source.count("\n") + 1
        # What the scripts so far have left behind. None is a fresh start.
        self.state: object = None
        text = (files(__package__) / "harness.py").read_text(encoding="utf-8")
        # The solution takes the tool source's file name, so that a failure reports its line.
        # Blank lines put the launcher below it, so that no line number could mean either.
        launcher = _LAUNCHER.format(harness=text, source=source, filename=FILENAME)
        try:
            self._box = open_tools("\n" * (self._lines - 1) + launcher)
        except SourceError as error:
            line = self._own(error.line)
            if (kind := error.kind or "sandbox") in _NO_JUDGEMENT:
                raise SourceError(error.message, line, error.advice, kind) from None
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

    def play(self, script: Script) -> _Outcome:
        if monotonic() > self._deadline:
            advice = "Take out any sleep or other slow work, and grade it again."
            raise SourceError(f"grading took over {TOTAL_SECONDS:g} s", None, advice, "sandbox")
        result, self.state = self._box.call(self.state, Call("play", script.request()))
        if (failure := result.failure) is None:
            try:
                return _Outcome(_read_values(result.text), printed=result.printed)
            except ValidationError:  # It was cut at the limit on a result.
                return _Outcome(fault="Its prompts or its transcript are far too long.")
        line = self._own(failure.line)
        if failure.kind in _NO_JUDGEMENT:
            raise SourceError(result.text, line, failure.advice, failure.kind)
        exhausted = failure.kind == "limit"
        raised = result.text if exhausted else f"{failure.type}: {result.text}"
        fault, line = _explained(raised, line)
        return _Outcome(fault=fault, line=line, exhausted=exhausted, printed=result.printed)

    def _own(self, line: int | None) -> int | None:
        return line if line and line <= self._lines else None


def _explained(error: str, line: int | None) -> tuple[str, int | None]:
    """Word an exception, or a limit, for someone who wrote a loop and not a tool."""
    error = limits.cut(error, 500).removesuffix(": ")
    if stopped := _STOPPED.match(error):
        return stopped[2], int(stopped[1]) or line
    if timeout := re.match(r"time limit .* after (\S+ s)", error):
        return f"It was stopped after {timeout[1]}. Is there an endless loop, or a sleep?", line
    return _LIMITS.get(error.partition(" exceeded")[0], f"It raised {error}"), line
