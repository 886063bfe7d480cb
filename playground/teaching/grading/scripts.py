"""A script of replies, what a `run_react` did with it, and ways to make scripts."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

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
