"""Find where two outcomes first differ, and lay them side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, TypeAlias

from playground.teaching.grading.scripts import ScriptOutcome

OutcomePart: TypeAlias = Literal[
    "question", "first reply", "first observation", "steps", "calls", "count", "answer", "prompts"
]
# A cause comes before its effects: a wrong call makes a wrong transcript, and that a wrong prompt.
EVERYTHING: tuple[OutcomePart, ...] = ("question", "calls", "steps", "count", "answer", "prompts")

_CONTEXT = 120


@dataclass(frozen=True, slots=True)
class ValuePair:
    """One value on both sides. None is a value that is missing."""

    label: str
    expected: str | None
    actual: str | None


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
class Difference:
    """`part` is None for a fault, such as an exception, which leaves nothing to compare."""

    part: OutcomePart | None
    row: ValuePair

    def same_kind(self, other: Difference) -> bool:
        """Whether a smaller script still shows this mistake, and not some other."""
        ours, theirs = self.row, other.row
        if self.part != other.part:
            return False
        if self.part in ("first reply", "count", "prompts"):
            # These change with the script.
            return (ours.actual is None) == (theirs.actual is None)
        return (ours.expected, ours.actual) == (theirs.expected, theirs.actual)

    def sentence(self) -> str:
        row = self.row
        if self.part is None:
            return row.actual or ""
        if self.part == "count":
            times = "once" if row.actual == "1" else f"{row.actual} times"
            return f"It called llm {times}, not {row.expected}."
        subject = "The answer" if self.part == "answer" else f"Your {row.label}"
        if row.expected is None:
            return f"{subject} should not be there."
        if row.actual is None:
            return f"{subject} is missing."
        if row.actual.replace("\N{NO-BREAK SPACE}", " ") == row.expected:
            return f"{subject} has a no-break space, as text copied from a web page may. Retype it."
        return f"{subject} differs."


def first_difference(
    wanted: ScriptOutcome, got: ScriptOutcome, parts: Iterable[OutcomePart]
) -> Difference | None:
    if got.fault:
        return Difference(None, ValuePair(f"line {got.line}", None, got.fault))
    for part in parts:
        for row in _rows(part, wanted, got):
            if row.expected != row.actual:
                return Difference(part, row)
    return None


def side_by_side(
    wanted: ScriptOutcome, got: ScriptOutcome, difference: Difference
) -> tuple[ComparisonRow, ...]:
    """The transcripts and answers, led by whatever else differs."""
    parts: list[OutcomePart] = ["question", "steps", "answer"]
    if difference.part == "prompts":
        parts = ["prompts"]
    elif difference.part in ("calls", "count"):
        parts.insert(0, difference.part)
    rows = [row for part in parts for row in _rows(part, wanted, got)]
    if got.fault:
        rows = [replace(row, actual=None) for row in rows]
    return tuple(_line(row, row == difference.row) for row in rows)


def _rows(part: OutcomePart, wanted: ScriptOutcome, got: ScriptOutcome) -> Iterator[ValuePair]:
    label, first, values = _PARTS[part]
    for number, pair in enumerate(zip_longest(values(wanted), values(got)), first):
        yield ValuePair(label.format(number), *pair)


_PARTS: dict[OutcomePart, tuple[str, int, Callable[[ScriptOutcome], Iterable[str]]]] = {
    "question": ("transcript[{}]", 0, lambda outcome: outcome.transcript[:1]),
    "first reply": ("transcript[{}]", 1, lambda outcome: outcome.transcript[1:2]),
    "first observation": ("transcript[{}]", 2, lambda outcome: outcome.transcript[2:3]),
    "steps": ("transcript[{}]", 1, lambda outcome: outcome.transcript[1:]),
    "calls": ("tool call {}", 1, lambda outcome: outcome.calls),
    "prompts": ("prompt {}", 1, lambda outcome: outcome.prompts),
    "count": ("calls of llm", 0, lambda outcome: [str(len(outcome.prompts))]),
    "answer": ("answer", 0, lambda outcome: [outcome.answer]),
}


def _line(row: ValuePair, marked: bool) -> ComparisonRow:
    left, right = row.expected or "", row.actual or ""
    start = _shared_start(left, right)
    end = _shared_start(left[start:][::-1], right[start:][::-1])

    def cell(text: str | None) -> Cell | None:
        if text is None or not marked:
            return None if text is None else Cell(_clipped(text))
        stop = len(text) - end
        return Cell(_clipped(text[:start]), _clipped(text[start:stop]), _clipped(text[stop:]))

    return ComparisonRow(row.label, cell(row.expected), cell(row.actual), marked)


def _shared_start(left: str, right: str) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))


def _clipped(text: str) -> str:
    if len(text) <= 3 * _CONTEXT:
        return text
    return f"{text[:_CONTEXT]} [{len(text) - 2 * _CONTEXT:,} more characters] {text[-_CONTEXT:]}"
