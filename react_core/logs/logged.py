"""A run as a log shows it. Each reader makes these, and `replay` turns them into scenarios."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass, field, fields
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

from react_core import limits
from react_core.errors import InputError
from react_core.formats import NAMES, get_strict
from react_core.messages import Call, Message
from react_core.run import Act, Decision, LogEnding, Mark, MarkKind, Stop
from react_core.scenario.schema import Earlier, ToolSchema
from react_core.tools.recorded import reads_as_error

# Not `code`, whose replay would run the replies. Nothing in a log is executed.
TEXT_FORMATS = tuple(f.name for f in map(get_strict, NAMES) if not (f.chat or f.runs_code))
MOST_RUNS = 50_000
# Exceptions and exit statuses that mean that the model's server refused the request.
_SERVER_ERROR = re.compile(
    r"API|exit_api|exit_context|ContextWindow|BadRequest|RateLimit|ModelHTTP|^ClientError"
    r"|InvalidArgument|InvalidRequest|InternalServer|AgentGeneration"
)


class End(NamedTuple):
    """How a log says that a run ended, where its last reply is no answer."""

    how: LogEnding
    reason: str = ""
    answer: str | None = None

    @classmethod
    def at(cls, error: str, reason: str) -> End:
        """The end at an exception of this type, or at this exit status."""
        how: LogEnding = "refused" if _SERVER_ERROR.search(error) else "crashed"
        return cls("interrupted" if error == "KeyboardInterrupt" else how, reason)

    @property
    def stop(self) -> Stop:
        stops: dict[LogEnding, Stop] = {"submitted": "answered", "cut-off": "script-ended"}
        return "step-limit" if self == STEP_LIMIT else stops.get(self.how, "aborted")


CUT_SHORT = End("cut-off")
STEP_LIMIT = End("limit")
NEXT_QUESTION = End("interrupted", "The user's next message came before an answer.")
INTERRUPTED = End("interrupted", "The user interrupted the run.")


@dataclass(frozen=True)
class LoggedMessage(Message):
    """A message, with what only a log can say about it. Its role may also be `mark` or `end`."""

    lines: Sequence[int] = field(default=(), compare=False)
    # Of a result: whether the loop wrote it and not a tool. None if the log does not show which.
    refused: bool | None = None
    # Of a result: the type of the exception that ended the run here.
    raised: str | None = None
    # Of a mark, its kind. Of a result, `unknown` or `guess` if its text is not surely its own.
    mark: MarkKind | None = None
    end: End | None = None
    # Of a reply: its input and output tokens, if the log counts them.
    tokens: tuple[int, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, message: Message, **more: Any) -> LoggedMessage:
        return cls(**{each.name: getattr(message, each.name) for each in fields(message)} | more)

    @property
    def is_error(self) -> bool:
        return self.failed or reads_as_error(self.text)


Messages: TypeAlias = list[LoggedMessage]


@dataclass(frozen=True, slots=True)
class Crash:
    """The exception that ended the program."""

    type: str
    message: str
    traceback: str = ""

    def __str__(self) -> str:
        return limits.cut(f"{self.type}: {self.message}".rstrip(": "), 300)


@dataclass(slots=True)
class LoggedStep:
    # As the scenario's script will hold it.
    reply: str
    # One for each call, or None for a call that has no result.
    results: list[LoggedMessage | None] = field(default_factory=list)
    lines: Sequence[int] = ()
    # Whether `results` are known to answer the calls, and not to be about the whole reply.
    paired: bool = False
    tokens: tuple[int, ...] = ()
    # What the replay's loop makes of the reply, once its parser is chosen.
    decision: Decision | None = None

    @property
    def result(self) -> LoggedMessage | None:
        return next(filter(None, self.results), None)

    @property
    def calls(self) -> list[tuple[Call, LoggedMessage | None]]:
        made = self.decision.calls if isinstance(self.decision, Act) else ()
        return list(zip_longest(made, self.results[: len(made)]))


@dataclass(slots=True)
class LoggedRun:
    """One question and its steps. Its first line is the one that it starts on."""

    lines: list[int] = field(default_factory=list)
    question: str | None = None
    label: str = "Question"
    # The log's own number for the run, such as a claim's.
    number: str = ""
    steps: list[LoggedStep] = field(default_factory=list)
    # The formats that the run may be in, likeliest first. Empty for any text format.
    formats: tuple[str, ...] = ()
    # How the log ends, if the last reply turns out not to be an answer.
    ending: End = CUT_SHORT
    marks: list[Mark] = field(default_factory=list)
    # The answer that the log says the run gave, and the one that it says is right.
    answer: str | None = None
    expected_answer: str | None = None
    # Keys of the scenario, and of its policy, that the log states.
    settings: dict[str, Any] = field(default_factory=dict)
    policy: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    tools: list[ToolSchema] = field(default_factory=list)
    crash: Crash | None = None
    # Whether the log shows where each reply ends, so that a broken last one is the model's own.
    replies_are_whole: bool = False
    # Whether it continues the conversation of the run before it.
    is_follow_up: bool = False
    earlier: list[Earlier] = field(default_factory=list)
    # In a whole conversation, each later question, by the number of steps before it.
    follow_ups: dict[int, str] = field(default_factory=dict)

    @property
    def is_chat(self) -> bool:
        """Whether its replies can only be messages."""
        return bool(self.formats) and all(get_strict(name).chat for name in self.formats)

    @property
    def calls(self) -> list[tuple[Call, LoggedMessage | None]]:
        return [each for step in self.steps for each in step.calls]

    def claimed_lines(self) -> Iterator[int]:
        yield from self.lines
        for step in self.steps:
            yield from step.lines
            yield from (line for result in step.results if result for line in result.lines)


def check_run_count(runs: Sized) -> None:
    """Called before a run is added: a run costs far more memory than its shortest text."""
    if len(runs) >= MOST_RUNS:
        raise InputError(f"the log has more than the limit of {MOST_RUNS:,} runs; split it")


def numbered(noun: str, numbers: list[int]) -> str:
    """For a note: "step 2", or "steps 2, 3 and 5", cut short if there are many."""
    *first, last = map(str, numbers)
    if len(first) > 8:
        first, last = first[:8], f"{len(numbers) - 8:,} more"
    return f"{noun}s {', '.join(first)} and {last}" if first else f"{noun} {last}"
