"""The values that a run is made of. All are frozen, so going back is keeping an old one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeAlias

from react_core.json_text import Span
from react_core.messages import Call, Message

Author: TypeAlias = Literal["you", "model", "tool", "loop"]
Stop: TypeAlias = Literal[
    "answered", "step-limit", "time-limit", "script-ended", "aborted", "waiting"
]


@dataclass(frozen=True, slots=True)
class Act:
    calls: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Finish:
    answer: str


@dataclass(frozen=True, slots=True)
class Think:
    """A lone thought, which is a valid step when thoughts are sparse."""


@dataclass(frozen=True, slots=True)
class Malformed:
    """A refusal to read a reply: the parser's reason, where the cause is, and a plain sentence."""

    code: str
    spans: tuple[Span, ...] = ()
    hint: str = ""
    title: str = ""
    fix: str | None = None


Decision: TypeAlias = Act | Finish | Think | Malformed


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a call gave no result. Only an `exception` is the doing of the tool's own code.

    `sandbox` is something that the sandbox lacks. `unavailable` is a busy or crashed worker.
    `unrecorded` is a call that a log lacks, and `unanswered` one that it has with no result.
    """

    kind: Literal[
        "exception", "arguments", "limit", "sandbox", "unavailable", "unrecorded", "unanswered"
    ]
    # The exception's class, such as `KeyError`.
    type: str
    line: int | None = None
    advice: str = ""
    # Whether a log shows the model being sent the text as it is, so that no rule applies.
    verbatim: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    """What came of calling a tool. After a failure, `text` is the error's message."""

    text: str
    failure: Failure | None = None
    printed: str = ""
    seconds: float = 0.0
    # Whether it comes from a log, and no tool ran.
    recorded: bool = False
    # The time that the run began at, if the tool read the clock.
    clock: datetime | None = None
    # Whether `text` is a Python literal, which code that made the call gets as a value.
    literal: bool = False


@dataclass(frozen=True, slots=True)
class ArgumentError:
    """An argument that does not fit its parameter. `code` and `message` are pydantic's."""

    path: tuple[str | int, ...]
    code: str
    message: str
    # For a missing value, the object that lacks it.
    value: Any

    @property
    def kind(self) -> Literal["missing", "unexpected", "value"]:
        if self.code == "extra_forbidden":
            return "unexpected"
        return "missing" if self.code == "missing" else "value"

    @property
    def place(self) -> str:
        """Such as `flights[0].date`."""
        steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path)
        return "".join(steps).removeprefix(".")


Status: TypeAlias = Literal[
    "ok",
    "tool-error",
    "unknown-tool",
    "malformed",
    "bad-arguments",
    "refused",
    "blocked",
    "denied",
    "waiting",
    "skipped",
]


@dataclass(frozen=True, slots=True)
class Observation:
    """The answer to one call, or to a reply that could not be read."""

    text: str
    status: Status
    call: Call | None = None
    result: Result | None = None
    # False when the run ends here instead, so that the model never reads this.
    appended: bool = True
    # Why the call was skipped or the run ends, and the exception that a real program would see.
    why: str = ""
    raised: str = ""
    # The arguments that the tool got, where the policy changed those of `call`.
    converted: str | Mapping[str, Any] | None = None
    # Whether the call only repeats an earlier one, and is left out of the next prompt.
    merged: bool = False
    # The person's decision, if the call needed one.
    approval: str = ""
    # Of a reply's code: the calls that it made, whether it gave the answer, and its own state.
    calls: tuple[Observation, ...] = ()
    final: bool = False
    variables: object = field(default=None, repr=False, compare=False)

    @property
    def fatal(self) -> bool:
        return not self.appended and self.status != "skipped"

    @property
    def author(self) -> Author:
        return "loop" if self.result is None else "tool"


@dataclass(frozen=True, slots=True)
class Entry:
    """One entry of a transcript. A chat format sends the model `message` in place of `text`."""

    author: Author
    text: str
    message: Message | None = None

    @property
    def sent(self) -> str:
        return self.message.json if self.message else self.text


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model wrote. `note` says how a script chose it."""

    text: str
    seconds: float = 0.0
    note: str = ""


@dataclass(frozen=True, slots=True)
class Context:
    """What one prompt holds after the opening: a summary, then `steps[start:end]` of the run."""

    start: int = 0
    end: int = 0
    # Of the whole prompt.
    characters: int = 0
    summary: Entry | None = None
    # The closing words of a prompt that asks for a summary.
    demand: Entry | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """One model call and all that followed from it."""

    raw_reply: Reply
    # What the loop read: `raw_reply`, less anything after a stop sequence.
    reply: str
    decision: Decision
    observations: tuple[Observation, ...]
    entries: tuple[Entry, ...]
    state: object = field(default=None, repr=False, compare=False)
    context: Context = Context()

    @property
    def sent(self) -> tuple[Entry, ...]:
        """What it adds to later prompts. A summary goes ahead of the steps instead."""
        return self.entries[1:] if self.context.demand else self.entries

    @property
    def approvals(self) -> list[str]:
        return [seen.approval for seen in self.tool_calls if seen.approval]

    @property
    def all_observations(self) -> tuple[Observation, ...]:
        """With those of the calls that its code made, ahead of the code's own."""
        own = self.observations
        return own[0].calls + own if own and own[0].calls else own

    @property
    def tool_calls(self) -> tuple[Observation, ...]:
        """What came of each call of a tool, whether the reply or its code made it."""
        own = self.observations
        return own[0].calls if own and own[0].variables else own

    @property
    def tool_seconds(self) -> float:
        return sum([seen.result.seconds for seen in self.all_observations if seen.result])


MarkKind: TypeAlias = Literal[
    "compaction",
    "skill",
    "sub-agent",
    "message",
    "error",
    "unmatched-result",
    "unknown",
    "guess",
    "refused-reply",
]
LogEnding: TypeAlias = Literal["submitted", "interrupted", "refused", "crashed", "limit", "cut-off"]


@dataclass(frozen=True, slots=True)
class Mark:
    """What a log shows between two steps. `unknown` says what it leaves out of the step before."""

    # How many of the trace's steps come before it.
    after: int
    kind: MarkKind
    text: str


@dataclass(frozen=True, slots=True)
class LogFacts:
    """What an imported log says beside its replies and results."""

    marks: tuple[Mark, ...] = ()
    # The input and output tokens that the log counts, by the step's number in the trace.
    tokens: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    # None if the last reply is the answer, or if the script is no longer the log's.
    ending: LogEnding | None = None
    # The `reason` of a run that gets as far as that ending.
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    """A question and the steps taken on it so far. It is over once `stop` is set."""

    question: str
    opening: tuple[Entry, ...]
    steps: tuple[Step, ...] = ()
    # How many model calls were made by the earlier runs of a strategy or a conversation.
    earlier_calls: int = 0
    # Running totals, so that checking a limit does not walk every step. `size` is in characters.
    seconds: float = 0.0
    tool_seconds: float = 0.0
    size: int = 0
    stop: Stop | None = None
    reason: str = ""
    answer: str | None = None
    # Set while `on_limit = "ask"` gives the model one last call.
    limit_reached: Stop | None = None
    # How many entries of the opening are the earlier turns of a conversation.
    earlier_entries: int = 0
    approvals_used: int = 0

    @property
    def state(self) -> object:
        """The tools' state after the latest step. Only the toolbox can read it."""
        return self.steps[-1].state if self.steps else None

    @property
    def new_opening(self) -> tuple[Entry, ...]:
        """The opening, less the turns that an earlier run of the same trace has shown."""
        return self.opening[self.earlier_entries if self.earlier_calls else 0 :]

    @property
    def entries(self) -> list[Entry]:
        return [*self.opening, *[entry for step in self.steps for entry in step.entries]]

    @property
    def transcript(self) -> list[str]:
        return [entry.text for entry in self.entries]

    def extended(self, step: Step) -> Run:
        tool_seconds = step.tool_seconds
        return Run(
            self.question,
            self.opening,
            (*self.steps, step),
            self.earlier_calls,
            self.seconds + step.raw_reply.seconds + tool_seconds,
            self.tool_seconds + tool_seconds,
            self.size + sum([len(entry.text) + 1 for entry in step.entries]),
            limit_reached=self.limit_reached,
            earlier_entries=self.earlier_entries,
            approvals_used=self.approvals_used + len(step.approvals),
        )

    def stopped(self, stop: Stop, reason: str = "", answer: str | None = None) -> Run:
        return replace(self, stop=stop, reason=reason, answer=answer)
