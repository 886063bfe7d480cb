"""A scripted reply that depends on what the model has just read."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from react_core.agent import Ended, Request
from react_core.models.patterns import Pattern, is_found
from react_core.run import Author, Reply

# The browser's Python has one thread, and no clock for it.
thread_time = getattr(time, "thread_time", time.perf_counter)

PATTERN_SECONDS = 1.0
_SUBJECTS = {"observation": "the observation", "reply": "the previous reply"}


@dataclass(frozen=True, slots=True)
class Branch:
    """Give `reply` when the subject contains a text, or matches a pattern."""

    subject: Literal["observation", "reply"]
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
        return self.given(request.index, _last_observations(request), _previous_reply(request))

    def given(
        self, index: int, observations: Sequence[str], previous_reply: Sequence[str]
    ) -> Reply | Ended:
        read, started = {"observation": observations, "reply": previous_reply}, thread_time()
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
    for step in reversed(request.shown_steps):
        if texts := [seen.text for seen in step.observations if seen.appended]:
            return texts
    return _last_in_opening(request, "tool")


def _previous_reply(request: Request) -> list[str]:
    steps = request.run.steps
    return [steps[-1].reply] if steps else _last_in_opening(request, "model")


def _last_in_opening(request: Request, author: Author) -> list[str]:
    """A strategy may put earlier work, such as a reflection, ahead of the question."""
    return [entry.text for entry in request.run.opening if entry.author == author][-1:]
