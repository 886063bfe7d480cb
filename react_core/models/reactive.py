"""A scripted reply that depends on what the model has just read, and its regular expressions."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from react_core.agent import Ended, Request
from react_core.run import Author, Reply

if TYPE_CHECKING:
    import regex

Pattern: TypeAlias = "regex.Pattern[str] | re.Pattern[str]"

# The browser's Python has one thread, and no clock for it.
thread_time = getattr(time, "thread_time", time.perf_counter)

PATTERN_SECONDS = 1.0
_SUBJECTS = {
    "observation": "the observation",
    "reply": "the previous reply",
    "prompt": "the prompt",
}

MAX_WEIGHT = 5_000
MAX_SCRIPT_WEIGHT = 50_000
_MAX_DEPTH = 20
# Before its first search the engine studies a pattern's plain text, in cubic time and untimed.
_MAX_LENGTH = 500

# Recursion, comments, verbose mode and named sets are left out: they would hide weight.
_TOKEN = re.compile(
    r"""
      (?P<flags> \(\?[aimsu]+\) )
    | (?P<open> \( (?: \?(?: [=!>] | <[=!] | P?<(?=\w) | P= | [aimsu]*(?:-[ims]+)?: ) | (?![?*]) ) )
    | (?P<close> \) )
    | (?P<repeat> (?: [*+?] | \{(?=[0-9,])(?P<least>[0-9]*)(?:,[0-9]*)?\} ) [?+]? )
    | (?P<set> \[ \^?+ \]?+ (?: \\. | (?!\[:)[^\]\\] )*+ (?:\]|\\?\Z) )
    | (?P<unsupported> \(\S{,2} | \[.*?\[: )
    | \\?.
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Branch:
    """Give `reply` when the subject contains a text, or matches a pattern."""

    subject: Literal["observation", "reply", "prompt"]
    test: str | Pattern
    reply: str

    @property
    def condition(self) -> str:
        if isinstance(self.test, str):
            return f'{_SUBJECTS[self.subject]} contains "{self.test}"'
        return f'{_SUBJECTS[self.subject]} matches "{self.test.pattern}"'

    def holds(self, text: str, deadline: float) -> bool:
        if isinstance(self.test, str):
            return self.test in text
        return is_found(self.test, text, deadline - thread_time())


@dataclass(frozen=True, slots=True)
class Reactive:
    """The reply of the first branch that holds, or else the default."""

    branches: Sequence[Branch]
    default: str
    # Shared by a whole script. Kept by the call's index, so that a replay is not charged twice.
    seconds_by_call: dict[int, float] = field(default_factory=dict, compare=False)

    def __call__(self, request: Request) -> Reply | Ended:
        observations, reply = _last_observations(request), _previous_reply(request)
        wanted = any(branch.subject == "prompt" for branch in self.branches)
        return self.given(request.index, observations, reply, request.prompt if wanted else "")

    def given(
        self, index: int, observations: Sequence[str], previous_reply: Sequence[str], prompt: str
    ) -> Reply | Ended:
        read = {"observation": observations, "reply": previous_reply, "prompt": [prompt]}
        started = thread_time()
        spent = sum(seconds for call, seconds in list(self.seconds_by_call.items()) if call < index)
        chosen = self._choose(index, read, deadline=started + PATTERN_SECONDS - spent)
        self.seconds_by_call[index] = thread_time() - started
        return chosen

    def _choose(
        self, index: int, read: Mapping[str, Sequence[str]], deadline: float
    ) -> Reply | Ended:
        for number, branch in enumerate(self.branches, 1):
            try:
                if any(branch.holds(text, deadline) for text in read[branch.subject]):
                    return Reply(branch.reply, note=f"Rule {number}: {branch.condition}")
            except (TimeoutError, MemoryError):
                return Ended(
                    "aborted",
                    f"The pattern in rule {number} of reply {index + 1} is too slow: "
                    f"a run's patterns have {PATTERN_SECONDS:g} s in all.",
                )
        return Reply(self.default, note="Default: no rule of this reply applies")


def _last_observations(request: Request) -> list[str]:
    """The newest in the prompt. There are several when one reply made several calls."""
    sent = request.context
    for step in reversed(request.run.steps[sent.start : sent.end]):
        if texts := [seen.text for seen in step.observations if seen.appended]:
            return texts
    return _last_in_opening(request, "tool")


def _previous_reply(request: Request) -> list[str]:
    steps = request.run.steps
    return [steps[-1].reply] if steps else _last_in_opening(request, "model")


def _last_in_opening(request: Request, author: Author) -> list[str]:
    """A strategy may put earlier work, such as a reflection, ahead of the question."""
    return [entry.text for entry in request.run.opening if entry.author == author][-1:]


class Patterns:
    """Compiles the patterns of one script at a bounded cost, which they share.

    A search can be given a time-out, but compiling cannot. The engine writes out every repeat that
    has a minimum, so `((a{999}){999}){999}` would fill the memory. Each pattern is weighed first.
    """

    def __init__(self) -> None:
        self._compiled: dict[str, Pattern] = {}
        self._weight = 0

    def compile(self, pattern: str) -> Pattern:
        """Raises ValueError, with words that can follow "the pattern"."""
        if pattern not in self._compiled:
            self._weight += weigh(pattern)
            if self._weight > MAX_SCRIPT_WEIGHT:
                raise ValueError(
                    f"takes the script's patterns past their limit of {MAX_SCRIPT_WEIGHT:,} "
                    "characters in all, with repeats written out"
                )
            try:
                self._compiled[pattern] = _compile(pattern)
            except Exception as error:
                # Besides its own error, the package raises several built-in ones for bad syntax.
                raise ValueError(f"is not a valid regular expression: {error}") from error
        return self._compiled[pattern]


def _compile(pattern: str) -> Pattern:
    try:
        import regex
    except ImportError:  # In the browser, where the page ends a worker that is stuck.
        return re.compile(pattern)
    return regex.compile(pattern, cache_pattern=False)


def is_found(pattern: Pattern, text: str, seconds: float) -> bool:
    """Raises TimeoutError."""
    if seconds <= 0:
        raise TimeoutError
    if isinstance(pattern, re.Pattern):
        return pattern.search(text) is not None
    # `concurrent` lets the server's other threads run meanwhile.
    return pattern.search(text, timeout=seconds, concurrent=True) is not None


def weigh(pattern: str) -> int:
    """About how long the pattern is with its repeats written out. ValueError if it is too much."""
    if len(pattern) > _MAX_LENGTH:
        raise ValueError(f"is longer than the limit of {_MAX_LENGTH} characters")
    groups = [0]  # The weight so far of each group that is open.
    latest = 0  # The weight of what a repeat here would apply to.
    for token in _TOKEN.finditer(pattern):
        match token.lastgroup:
            case "unsupported":
                raise ValueError(
                    f"has {token[0]} at position {token.start()}, which a rule cannot use"
                )
            case "flags":
                groups[-1] += len(token[0])
            case "open":
                groups.append(len(token[0]))
            case "close" if len(groups) > 1:
                latest = groups.pop()
                groups[-1] += latest
            case "repeat":
                copies = 1 if token[0].startswith("+") else int(token["least"] or 0)
                groups[-1] += latest * copies + len(token[0])
            case _:
                latest = len(token[0])
                groups[-1] += latest
        if len(groups) - 1 > _MAX_DEPTH:
            raise ValueError(f"nests groups more than {_MAX_DEPTH} deep")
        if sum(groups) > MAX_WEIGHT:
            raise ValueError(f"is over {MAX_WEIGHT:,} characters long with its repeats written out")
    return sum(groups)
