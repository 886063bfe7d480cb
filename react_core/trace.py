"""What a scenario yields: one run or several, a single outcome, and the size of each prompt."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Literal

from react_core.agent import Agent
from react_core.context import length, prompts
from react_core.loop import stream
from react_core.run import Result, Run, Step, Stop

CHARACTERS_PER_TOKEN = 4
"""A common rule of thumb for English. Every count of tokens that we show is an estimate."""


@dataclass(frozen=True, slots=True)
class Part:
    """A run and the agent that made it. The only run of a trace needs no label."""

    label: str
    agent: Agent
    run: Run


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether the task was done. Only the first two statuses say."""

    status: Literal["done", "not-done", "cannot-tell", "broken", "other-task"]
    why: str

    @property
    def done(self) -> bool | None:
        return {"done": True, "not-done": False}.get(self.status)

    @property
    def label(self) -> str:
        return {True: "Task done", False: "Task not done", None: "Task not judged"}[self.done]


@dataclass(frozen=True, slots=True)
class Trace:
    """`stop` is None while the last part waits for a reply."""

    parts: tuple[Part, ...]
    answer: str | None
    stop: Stop | None
    reason: str = ""
    # None without a goal, and until the run is over.
    verdict: Verdict | None = None

    @classmethod
    def ending_with(cls, *parts: Part) -> Trace:
        """A trace whose outcome is that of its last run."""
        last = parts[-1].run
        return cls(parts, last.answer, last.stop, last.reason)

    @property
    def steps(self) -> list[Step]:
        return [step for part in self.parts for step in part.run.steps]

    @property
    def transcript(self) -> list[str]:
        return [line for part in self.parts for line in part.run.transcript]

    @property
    def clock(self) -> datetime | None:
        """The time at which the tools' clock started, if any of them read it."""
        results = (seen.result for step in self.steps for seen in step.all_observations)
        return next((result.clock for result in results if result and result.clock), None)

    @property
    def characters_sent(self) -> int:
        # The last size of each run is that of a prompt which was never sent.
        sizes = (size for part in self.parts for size in prompt_sizes(part.agent, part.run)[:-1])
        return sum(size.characters for size in sizes)

    def first_failure(self, *kinds: str) -> tuple[int, Result] | None:
        """The first call that failed in one of these ways: its step's number, and its result."""
        for number, step in enumerate(self.steps, 1):
            for result in filter(None, (seen.result for seen in step.all_observations)):
                if result.failure and result.failure.kind in kinds:
                    return number, result
        return None


def watched(agent: Agent, run: Run, label: str = "") -> Iterator[Run]:
    """`stream`, for an agent that someone may be watching."""
    show = agent.on_run or (lambda label, run: None)
    show(label, run)
    for longer in stream(agent, run):
        show(label, longer)
        yield longer


def finish(agent: Agent, run: Run) -> Run:
    """Step until the run stops, or the model has no reply yet."""
    latest = run
    for longer in watched(agent, run):
        latest = longer
    return latest


@dataclass(frozen=True, slots=True)
class PromptSize:
    characters: int
    # What it would have been with no cap on observations, and no step left out.
    unlimited: int
    # How many of the run's earliest steps it leaves out.
    steps_hidden: int


def prompt_sizes(agent: Agent, run: Run) -> list[PromptSize]:
    """One for each step, and one more for the prompt that would come next."""
    sent = prompts(agent, run)
    added = (length(step.sent) + _cut_away(step) for step in run.steps)
    whole = accumulate(added, initial=sent[0].characters)
    return [PromptSize(c.characters, size, c.start) for c, size in zip(sent, whole, strict=True)]


def _cut_away(step: Step) -> int:
    shown = [seen for seen in step.observations if seen.appended]
    return sum([max(0, len(seen.result.text) - len(seen.text)) for seen in shown if seen.result])
