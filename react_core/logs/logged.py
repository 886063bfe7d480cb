"""A run as a log shows it. Each reader makes these, and `replay` turns them into scenarios."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sized
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from react_core import limits
from react_core.errors import InputError
from react_core.formats import NAMES, get_strict
from react_core.messages import Message
from react_core.run import LogEnding, Mark, MarkKind, Stop
from react_core.scenario.schema import MOST_FOLLOW_UPS, Earlier, ToolSchema
from react_core.tools.recorded import reads_as_error

TEXT_FORMATS = tuple(name for name in NAMES if not get_strict(name).chat)
MOST_RUNS = 50_000
_MESSAGE_FIELDS = [each.name for each in fields(Message)]

# Without these limits, the files of a conversation would grow as the square of its length.
_MOST_TURNS = 50
_MOST_CHARACTERS = 200_000
_NO_RESULT = Earlier(author="loop", text="[The log has no result for this call.]")


class End(NamedTuple):
    """How a log says that a run ended, where its last reply is no answer."""

    how: LogEnding
    reason: str = ""
    answer: str | None = None

    @property
    def stop(self) -> Stop:
        stops: dict[LogEnding, Stop] = {"submitted": "answered", "cut-off": "script-ended"}
        return "step-limit" if self == STEP_LIMIT else stops.get(self.how, "aborted")


CUT_SHORT = End("cut-off")
STEP_LIMIT = End("limit")
CRASHED = End("crashed")
NEXT_QUESTION = End("interrupted", "The user's next message came before an answer.")
INTERRUPTED = End("interrupted", "The user interrupted the run.")


def submitted(answer: str) -> End:
    return End("submitted", "The agent submitted its work with its last call.", answer)


@dataclass(frozen=True)
class LoggedMessage(Message):
    """A message, with what only a log can say about it. Its role may also be `mark` or `end`."""

    lines: list[int] = field(default_factory=list, compare=False)
    # Of a result: whether the loop wrote it and not a tool. None if the log does not show which.
    refused: bool | None = None
    # Of a result: the type of the exception that ended the run here.
    raised: str | None = None
    # Of a mark, its kind. Of a result, `unknown` if the text only says what the log leaves out.
    mark: MarkKind | None = None
    end: End | None = None
    # Of a reply: its input and output tokens, if the log counts them.
    tokens: tuple[int, ...] = field(default=(), compare=False)

    @classmethod
    def at(cls, lines: list[int], message: Message, **more: Any) -> LoggedMessage:
        own = {name: getattr(message, name) for name in _MESSAGE_FIELDS}
        return cls(**own | more, lines=lines)


def mark(kind: MarkKind, text: str, lines: list[int]) -> LoggedMessage:
    return LoggedMessage("mark", text, lines=lines, mark=kind)


def ended(end: End, lines: list[int]) -> LoggedMessage:
    return LoggedMessage("end", lines=lines, end=end)


def unknown_result(call_id: str, texts: list[str], lines: list[int]) -> LoggedMessage:
    """For a call whose result the log leaves out, or has among `texts` with no sign of where."""
    which = "which of this output is this call's" if texts else "this call's result"
    text = "\n".join([f"[The log does not show {which}.]", *texts])
    return LoggedMessage("tool", text, call_id=call_id, lines=lines, refused=False, mark="unknown")


def sub_agent(messages: list[LoggedMessage]) -> LoggedMessage:
    """One mark for all that a sub-agent was told, called and got back."""
    said = [
        text
        for message in messages
        for text in (
            message.text and f"{message.mark or message.role}: {message.text}",
            *(f"call: {call.tool} {call.arguments}" for call in message.calls),
        )
    ]
    lines = [line for message in messages for line in message.lines]
    return mark("sub-agent", "\n".join(filter(None, said)), lines)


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
    lines: list[int] = field(default_factory=list)
    # Whether `results` are known to answer the calls, and not to be about the whole reply.
    paired: bool = False
    tokens: tuple[int, ...] = ()


@dataclass(slots=True)
class LoggedRun:
    """One question and its steps. A line that is in no `lines` is reported as set aside."""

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

    def claimed_lines(self) -> list[int]:
        claimed = list(self.lines)
        for step in self.steps:
            claimed += step.lines
            claimed += [line for result in step.results if result for line in result.lines]
        return claimed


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


def add_earlier_turns(runs: list[LoggedRun]) -> None:
    """Give each run the turns before it."""
    kept: deque[tuple[list[Earlier], int]] = deque()
    size = forgotten = 0
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        if not run.is_follow_up:
            kept, size, forgotten = deque(), 0, 0
        run.earlier = [entry for entries, _ in kept for entry in entries]
        if forgotten:
            run.notes.append("The conversation is long, so its first turns are left out here.")
        if following and following.is_follow_up:
            entries = list(_entries(run))
            kept.append((entries, sum([len(entry.text) for entry in entries])))
            size += kept[-1][1]
            while len(kept) > _MOST_TURNS or size > _MOST_CHARACTERS:
                size, forgotten = size - kept.popleft()[1], forgotten + 1


def join_conversations(runs: list[LoggedRun]) -> list[LoggedRun]:
    """One run for each conversation, or for each stretch of one that is too long to replay."""
    wholes: list[LoggedRun] = []
    size = shown = 0
    for run in runs:
        own = sum([len(entry.text) for entry in _entries(run)])
        whole = wholes[-1] if wholes and run.is_follow_up else None
        if whole and run.steps and _has_room(whole, run, size + own, shown + size + own):
            whole.follow_ups[len(whole.steps)] = run.question or ""
            whole.notes += [
                f"Turn {len(whole.follow_ups) + 1}: {note}"
                for note in run.notes
                if note not in whole.notes
            ]
            whole.marks += [replace(m, after=m.after + len(whole.steps)) for m in run.marks]
            whole.steps += run.steps
            whole.lines += run.lines
            whole.formats = run.formats if whole.is_chat else whole.formats
            whole.ending, whole.crash, whole.expected_answer = (
                run.ending,
                run.crash,
                run.expected_answer,
            )
        else:
            wholes.append(replace(run, steps=list(run.steps)))
            size = shown = sum([len(entry.text) for entry in run.earlier])
        size += own
        # Each turn's transcript has all the turns before it.
        shown += size
    return wholes


def _has_room(whole: LoggedRun, run: LoggedRun, size: int, shown: int) -> bool:
    return (
        whole.ending.how in ("cut-off", "interrupted")
        and len(whole.follow_ups) < MOST_FOLLOW_UPS
        and len(whole.steps) + len(run.steps) < limits.STEPS
        and size < limits.SCENARIO_BYTES / 2
        and shown < limits.TRANSCRIPT_CHARACTERS / 2
    )


def _entries(run: LoggedRun) -> Iterator[Earlier]:
    if run.question is not None:
        yield Earlier(author="you", text=run.question)
    for step in run.steps:
        yield Earlier(author="model", text=step.reply)
        for result in step.results:
            if result is None:
                yield _NO_RESULT
            else:
                failed = result.failed or reads_as_error(result.text)
                yield Earlier(author="tool", text=result.text, failed=failed)
