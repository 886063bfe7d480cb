"""Runs made one after another, with one script and one set of limits between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from react_core import limits
from react_core.agent import Agent, Toolbox, Tools
from react_core.messages import Call
from react_core.policy import Policy
from react_core.run import Author, Entry, Finish, Result, Run, Stop
from react_core.stopping import start
from react_core.trace import Part, Trace, watched


@dataclass(frozen=True, slots=True)
class Task:
    """The question, and what a strategy needs to know that the agent does not say."""

    question: str
    reader: str
    samples: int
    attempts: int
    follow_ups: Sequence[str]
    memory: str = "answers"
    interruptions: Sequence[int] = ()


class Halt(Exception):
    """No further run can be made: the model has no reply, or a shared limit is used up."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace


class Series:
    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._state: object = None

    def run(
        self,
        label: str,
        agent: Agent,
        question: str,
        preface: Sequence[Entry] = (),
        *,
        asked_by: Author = "you",
        same_world: bool = False,
        interrupted_after: int | None = None,
    ) -> Run:
        """Make one more run, or raise Halt. In the `same_world`, tools keep their state."""
        before = self._parts[-1].run if self._parts else Run("", ())
        self._halt_at_a_limit(agent.policy, before)
        agent = replace(agent, policy=_within(agent.policy, limits.STEPS - _calls(before)))
        if same_world and self._state is not None:
            agent = replace(agent, toolbox=_Resumed(agent.toolbox, self._state))
        else:
            self._state = None

        run = start(agent, question, preface=preface, earlier_calls=_calls(before))
        run = replace(
            run,
            opening=(*run.opening[:-1], replace(run.opening[-1], author=asked_by)),
            # The totals go on from the run before, so the loop's own checks cover the series.
            approvals_used=before.approvals_used,
            seconds=before.seconds,
            tool_seconds=before.tool_seconds,
            size=before.size + sum(len(entry.text) + 1 for entry in run.opening),
        )
        self._halt_if_too_large(agent.policy, run)
        model_gave_up = False
        for later in watched(agent, run, label):
            # A run that stops without a new step was stopped by the model, not by the rules.
            model_gave_up, run = len(later.steps) == len(run.steps), later

        if run.stop == "step-limit" and len(run.steps) == interrupted_after:
            run = run.stopped("aborted", "The user's next message came before an answer.")

        self._parts.append(Part(label, agent, run))
        self._state = self._state if run.state is None else run.state
        if model_gave_up or run.stop in (None, "time-limit", "waiting"):
            raise Halt(self.as_last_run())
        if run.stop != "answered":
            self._halt_at_a_limit(agent.policy, run)
        return run

    def outcome(self, stop: Stop | None, reason: str, answer: str | None = None) -> Trace:
        return Trace(tuple(self._parts), answer, stop, reason)

    def as_last_run(self, reason: str = "") -> Trace:
        """The outcome of the last run, with `reason` ahead of its own."""
        last = self._parts[-1].run
        return self.outcome(last.stop, f"{reason} {last.reason}".strip(), last.answer)

    def _halt_at_a_limit(self, policy: Policy, run: Run) -> None:
        self._halt_if_too_large(policy, run)
        if _calls(run) >= limits.STEPS:
            reason = f"The runs used up the {limits.STEPS:,} model calls that they share."
            raise Halt(self.outcome("step-limit", reason))
        for spent, limit, what in (
            (run.tool_seconds, policy.max_tool_seconds, "tool time"),
            (run.seconds, policy.time_limit, "time"),
        ):
            if limit is not None and spent >= limit:
                reason = f"The runs used up the {limit:g} s of {what} that they share."
                raise Halt(self.outcome("time-limit", reason))

    def _halt_if_too_large(self, policy: Policy, run: Run) -> None:
        if (limit := policy.max_transcript) is not None and run.size > limit:
            reason = f"The transcripts passed the limit of {limit / 1e6:g} MB that they share."
            raise Halt(self.outcome("aborted", reason))


def author_of_answer(run: Run) -> Author:
    """The rules can also make a tool's result the answer, or a sentence of their own."""
    if run.steps and isinstance(run.steps[-1].decision, Finish):
        return "model"
    return "tool" if run.stop == "answered" else "loop"


def _calls(run: Run) -> int:
    return run.earlier_calls + len(run.steps)


def _within(policy: Policy, calls_left: int) -> Policy:
    if calls_left > policy.max_steps:
        return policy
    # Asking for a last answer would take one call more than there is.
    on_limit = "stop" if policy.on_limit == "ask" else policy.on_limit
    return replace(policy, max_steps=calls_left, on_limit=on_limit)


@dataclass(frozen=True, slots=True)
class _Resumed:
    """Tools that begin as an earlier run left them."""

    real: Toolbox
    first_state: object
    concurrent = False

    @property
    def tools(self) -> Tools:
        return self.real.tools

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        return self.real.call(self.first_state if state is None else state, call)
