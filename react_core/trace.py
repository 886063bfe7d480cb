"""What a scenario yields: one run, or the several of a strategy, and a single outcome."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from react_core.agent import Agent
from react_core.loop import stream
from react_core.run import Result, Run, Step, Stop


@dataclass(frozen=True, slots=True)
class Part:
    """A run and the agent that made it. The only run of a trace needs no label."""

    label: str
    agent: Agent
    run: Run


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether the task was done. A goal that is broken, or is for another task, cannot say."""

    status: Literal["done", "not-done", "broken", "other-task"]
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

    def first_failure(self, *kinds: str) -> tuple[int, Result] | None:
        """The first call that failed in one of these ways: its step's number, and its result."""
        for number, step in enumerate(self.steps, 1):
            for result in filter(None, (seen.result for seen in step.observations)):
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
