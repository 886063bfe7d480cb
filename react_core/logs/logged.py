"""A run as a log shows it. Each reader makes these, and `replay` turns them into scenarios."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Sized
from dataclasses import dataclass, field
from typing import Any, Literal

from react_core.errors import InputError
from react_core.formats import get_strict
from react_core.formats.partial_json import load
from react_core.limits import cut
from react_core.scenario.schema import Earlier, ToolSchema

# A string as JSON or Python prints it.
QUOTED = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
# Python's parser needs hundreds of bytes of memory for each character.
_LONGEST_LITERAL = 500_000
MOST_RUNS = 50_000


@dataclass(slots=True)
class Seen:
    """What came back for a call or a reply, without its label."""

    text: str
    # Whether the loop wrote it and not a tool. None where the log does not show which.
    refused: bool | None = None
    # The type of the exception that ended the run here.
    raised: str | None = None
    lines: list[int] = field(default_factory=list)
    # Whether the log flags it as an error.
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Crash:
    """The exception that ended the program."""

    type: str
    message: str
    traceback: str = ""

    def __str__(self) -> str:
        return cut(f"{self.type}: {self.message}".rstrip(": "), 300)


@dataclass(slots=True)
class Turn:
    """A reply, and what came back for each of its calls: None for one with no result."""

    reply: str
    seen: list[Seen | None] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    # Whether `seen` is known to be the calls' results, and not words about the whole reply.
    paired: bool = False


@dataclass(slots=True)
class LoggedRun:
    """Every `lines` counts from 0. A line that nothing claims is reported as set aside."""

    lines: list[int] = field(default_factory=list)
    question: str | None = None
    label: str = "Question"
    # The log's own number for the run, such as a claim's.
    number: str = ""
    turns: list[Turn] = field(default_factory=list)
    # The formats that the run may be in, likeliest first. Empty for any text format.
    formats: tuple[str, ...] = ()
    # How the log ends, if the last reply turns out not to be an answer.
    ending: Literal["cut-off", "over", "crashed"] = "cut-off"
    # The answer that the log says the run gave, and the one that it says is right.
    answer: str | None = None
    right_answer: str | None = None
    # Keys of the scenario, and of its policy, that the log states.
    settings: dict[str, Any] = field(default_factory=dict)
    policy: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    tools: list[ToolSchema] = field(default_factory=list)
    crash: Crash | None = None
    # Whether the log shows where each reply ends, so that a broken last one is the model's own.
    whole_replies: bool = False
    # Whether it is the next turn of the conversation that the run before it is in.
    follows: bool = False
    earlier: list[Earlier] = field(default_factory=list)
    # In a whole conversation, each later question, by the number of steps before it.
    follow_ups: dict[int, str] = field(default_factory=dict)

    @property
    def is_chat(self) -> bool:
        """Whether its replies can only be messages."""
        return bool(self.formats) and all(get_strict(name).chat for name in self.formats)

    def claimed_lines(self) -> list[int]:
        claimed = list(self.lines)
        for turn in self.turns:
            claimed += turn.lines
            claimed += [line for seen in turn.seen if seen for line in seen.lines]
        return claimed


def check_room(runs: Sized) -> None:
    """Called before a run is added: a run costs far more memory than its shortest text."""
    if len(runs) >= MOST_RUNS:
        raise InputError(f"the log has more than the limit of {MOST_RUNS:,} runs; split it")


def literal(text: str) -> Any:
    """A value as JSON or as Python prints it, or None. Nothing in it is run."""
    try:
        return load(text, strict=False)
    except ValueError:
        if len(text) > _LONGEST_LITERAL:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text.strip())
        # Through JSON, which leaves only the values that a scenario can hold.
        return load(json.dumps(value))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return None


def value_of(key: str, line: str) -> str | None:
    """The value of a key in a printed dict, as text."""
    found = re.search(rf"""["']{key}["']\s*+:\s*+({QUOTED}|-?\d[\d.]*+)""", line)
    value = literal(found[1]) if found else None
    return None if value is None else str(value)


def named(noun: str, numbers: list[int]) -> str:
    """For a note: "step 2", or "steps 2, 3 and 5", cut short if there are many."""
    *first, last = map(str, numbers)
    if len(first) > 8:
        first, last = first[:8], f"{len(numbers) - 8:,} more"
    return f"{noun}s {', '.join(first)} and {last}" if first else f"{noun} {last}"
