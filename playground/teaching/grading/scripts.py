"""Scripts of replies, what a `run_react` did with one, and where two such outcomes differ."""

from __future__ import annotations

import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import zip_longest
from typing import Literal, TypeAlias

from pydantic import TypeAdapter

from playground.teaching.grading import harness
from react_core.api import run_react

QUESTION = "Why?"
ANSWER = "Final Answer: done"
_SPARE_STEPS = 3

# All right solutions agree on any reply that is made of these lines.
_ANSWERS = ("Final Answer: 4", "Final Answer:  a: b ", "Final Answer:", "Final Answer: None")
_OTHER_LINES = (
    *("", "Thought: hmm", "Thought: see [1]", "Thought: no Final Answer: yet", "Observation: 9"),
    *("Action: upper[a]", "Action: upper[ é, ü ]", "Action: upper[]", "Action: upper[a[0]]"),
    *("Action: count[abc]", "Action: count[]", "Action: forget[a]", "Action: note_v2[a|b|]"),
    *("Action: int[ten]", "Action: lookup[a]", "Action: fetch[down]", "Action: search[a]"),
    *("Action: upper", "Action: upper(a)", "So Action: upper[b]", "Action: fetch[]"),
)

OutcomePart: TypeAlias = Literal[
    "question", "first reply", "first observation", "steps", "calls", "count", "answer", "prompts"
]
# A cause comes before its effects: a wrong call makes a wrong transcript, and that a wrong prompt.
EVERYTHING: tuple[OutcomePart, ...] = ("question", "calls", "steps", "count", "answer", "prompts")

_CONTEXT = 120


@dataclass(frozen=True, slots=True)
class Script:
    replies: tuple[str, ...]
    max_steps: int
    question: str = QUESTION

    def request(self) -> str:
        return json.dumps([self.question, self.replies, self.max_steps])


@dataclass(frozen=True, slots=True)
class ScriptOutcome:
    """Values are Python literals. After a `fault`, such as an exception, there are none."""

    answer: str = ""
    transcript: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    fault: str = ""
    line: int | None = None
    # Stopped by the time or memory limit. Grading ends there, as another try would be slow.
    exhausted: bool = False
    printed: str = field(default="", compare=False)


read_outcome = TypeAdapter(ScriptOutcome).validate_json


@lru_cache(maxsize=2_000)
def expected(script: Script) -> ScriptOutcome:
    """What the real `run_react` does. The grader has no other copy of the rules."""
    return read_outcome(harness.play(run_react, script.request()))


def answered(*replies: str, question: str = QUESTION) -> Script:
    """A script that ends in an answer, with steps to spare."""
    script = Script((*replies, ANSWER), len(replies) + _SPARE_STEPS, question)
    return replace(script, replies=script.replies[: len(expected(script).prompts)])


def at_limit(*replies: str) -> Script:
    return Script(replies, len(replies))


def random_scripts(count: int, seed: int = 0) -> Iterator[Script]:
    chance = random.Random(seed)

    def reply(*lines: str) -> str:
        mixed = [*lines, *chance.choices(_OTHER_LINES, k=chance.randint(1, 3) - len(lines))]
        return "\n".join(chance.sample(mixed, len(mixed)))

    for _ in range(count):
        replies = [reply() for _ in range(chance.randint(1, 6))]
        if chance.random() < 0.6:
            replies[-1] = reply(chance.choice(_ANSWERS))
            yield Script(tuple(replies), len(replies) + chance.randint(0, 2))
        else:
            yield at_limit(*replies)


def smaller(script: Script) -> Iterator[Script]:
    """Scripts with one thing less, each of whose replies the real function asks for.

    Lines stay whole, since part of one may be something that right solutions differ on.
    """
    for candidate in _cuts(script):
        if len(expected(candidate).prompts) == len(candidate.replies):
            yield candidate


def _cuts(script: Script) -> Iterator[Script]:
    replies = script.replies
    for index in range(len(replies) if len(replies) > 1 else 0):
        rest = replies[:index] + replies[index + 1 :]
        yield replace(script, replies=rest, max_steps=script.max_steps - 1)
        yield replace(script, replies=rest, max_steps=len(rest))
    for index, reply in enumerate(replies):
        lines = reply.split("\n")
        for dropped in range(len(lines) if len(lines) > 1 else 0):
            shorter = "\n".join(lines[:dropped] + lines[dropped + 1 :])
            yield replace(script, replies=(*replies[:index], shorter, *replies[index + 1 :]))
    if script.question != QUESTION:
        yield replace(script, question=QUESTION)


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
