"""The keys of a scenario file, and the values that each may take."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    field_validator,
    model_validator,
)

from react_core import limits
from react_core.diagnostics.findings.finding import FindingCode
from react_core.formats import NAMES
from react_core.json_text import dump
from react_core.messages import Call
from react_core.policy import CheckArguments, OnCutOff, OnFailure, OnLimit, OnMalformed, OnOverflow
from react_core.run import Author, LogEnding, MarkKind, Stop
from react_core.scenario.drilled import Drilled

VERSION = 2
# What the tools' clock always showed in version 1.
_VERSION_1_CLOCK = datetime(2025, 1, 1, 12, tzinfo=UTC)
MOST_FOLLOW_UPS = 50

FormatName: TypeAlias = Literal[NAMES]  # type: ignore[valid-type]
PresetName: TypeAlias = Literal["classic", "langchain", "langgraph", "openai-agents", "pydantic-ai"]
StrategyName: TypeAlias = Literal[
    "react",
    "act-only",
    "chain-of-thought",
    "self-consistency",
    "react-then-vote",
    "vote-then-react",
    "self-ask",
    "plan-and-execute",
    "reflexion",
    "conversation",
]
Text: TypeAlias = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]
Wording: TypeAlias = Annotated[str, Field(max_length=2_000)]
TableName: TypeAlias = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,62}$")]
Count: TypeAlias = Annotated[int, Field(ge=1, le=1_000_000_000)]
# Fixed, not read from the schema: a later key must not make an older file's table an error.
_NOT_TABLE_NAMES = frozenset(
    {"version", "title", "description", "recorded_from", "question", "question_label", "max_steps"}
    | {"format", "reader", "thoughts", "instructions", "replies", "tools", "builtins"}
)


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Rule(Table):
    """Give `reply` when the last observation, the previous reply or the prompt passes the test."""

    when: Literal["observation", "reply", "prompt"] = "observation"
    contains: Wording | None = None
    matches: Wording | None = None
    reply: Text

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if (self.contains is None) == (self.matches is None):
            raise ValueError("needs either `contains` or `matches`, and not both")
        return self


class ReactiveReply(Table):
    rules: Annotated[list[Rule], Field(max_length=20)]
    default: Text


ScriptEntry: TypeAlias = Annotated[
    Annotated[Text, Tag("text")] | Annotated[ReactiveReply, Tag("table")],
    Discriminator(lambda entry: "table" if isinstance(entry, dict | ReactiveReply) else "text"),
]


class PolicyTable(Table):
    """A preset, and the settings that differ from it."""

    preset: PresetName = "classic"
    on_malformed: OnMalformed | None = None
    on_unknown_tool: OnFailure | None = None
    on_tool_error: OnFailure | None = None
    on_cut_off: OnCutOff | None = None
    on_limit: OnLimit | None = None
    on_overflow: OnOverflow | None = None
    check_arguments: CheckArguments | None = None
    malformed_text: Wording | None = None
    bad_json_text: Wording | None = None
    bad_arguments_text: Wording | None = None
    unknown_tool_text: Wording | None = None
    tool_error_text: Wording | None = None
    cut_off_text: Wording | None = None
    blocked_text: Wording | None = None
    limit_answer: Wording | None = None
    last_call_text: Wording | None = None
    summary_text: Wording | None = None
    stop_sequence: bool | None = None
    time_limit: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    max_retries: Annotated[int, Field(ge=0, le=limits.STEPS)] | None = None
    max_repeats: Annotated[int, Field(ge=2, le=limits.STEPS)] | None = None
    max_observation: Count | None = None
    window: Count | None = None
    context_limit: Count | None = None
    answer_tools: list[str] | None = None
    blocked_tools: list[str] | None = None
    ask_before: list[str] | None = None


class StrategyTable(Table):
    name: StrategyName = "react"
    samples: Annotated[int, Field(ge=1, le=50)] = 3
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    follow_ups: Annotated[list[Text], Field(max_length=MOST_FOLLOW_UPS)] = []
    # What a conversation's turn is shown of those before it.
    memory: Literal["answers", "everything"] = "answers"
    # The replies after which the next question comes, answer or no answer.
    interruptions: Annotated[list[Count], Field(max_length=MOST_FOLLOW_UPS)] = []


class Goal(Table):
    """What counts as doing the task. See goal.py."""

    # Wordings of the right answer, and of the likely wrong ones.
    answer: Annotated[list[Wording], Field(max_length=50)] = []
    wrong: Annotated[list[Wording], Field(max_length=50)] = []
    # Words that an answer may add without changing what it says.
    ignoring: Annotated[list[Wording], Field(max_length=50)] = []
    check: Text = ""
    written_for: Wording = ""

    @field_validator("answer", "wrong", "ignoring", mode="before")
    @classmethod
    def _one_wording_needs_no_list(cls, given: object) -> object:
        listed = given if isinstance(given, list) else [given]
        return [str(entry) if type(entry) in (int, float) else entry for entry in listed]


class Expect(Table):
    answer: str | None = None
    stop: Stop | None = None
    findings: list[FindingCode] | None = None
    no_findings: list[FindingCode] = []


def _json_object(text: str) -> str:
    with suppress(TypeError, ValueError, RecursionError):
        if isinstance(json.loads(text), dict):
            return text
    raise ValueError("must be a JSON object")


# As text, because TOML has no null.
JsonObject: TypeAlias = Annotated[str, AfterValidator(_json_object)]


def _decision(text: str) -> str:
    if text != "yes" and text.partition(":")[0] != "no":
        raise ValueError('must be "yes", "no" or "no: a reason"')
    return text


Approval: TypeAlias = Annotated[Wording, AfterValidator(_decision)]


class RecordedCall(Table):
    """One call in an imported log. `error` is the type of the exception, if it raised."""

    tool: str
    input: str = ""
    arguments: JsonObject | None = None
    # Absent when the log is cut off before the result.
    observation: str | None = None
    error: str | None = None
    # Whether the observation is an error that the model was sent. `auto` goes by its text.
    status: Literal["ok", "error", "auto"] = "ok"

    @property
    def call(self) -> Call:
        return Call(self.tool, self.input if self.arguments is None else json.loads(self.arguments))

    @staticmethod
    def keys_of(call: Call) -> dict[str, Any]:
        if isinstance(call.input, str):
            return {"tool": call.tool, "input": call.input}
        return {"tool": call.tool, "arguments": dump(dict(call.input))}


class Refusal(Table):
    """The words with which an imported log refused a reply."""

    reply: Text
    observation: str
    # The id of the one call that these words are for, if the reply's calls got different ones.
    call: str = ""


class ToolSchema(Table):
    """A tool as an imported log describes it."""

    name: str
    description: str = ""
    parameters: JsonObject | None = None


class Earlier(Table):
    """A question, a reply or a result from the turns of a conversation before this one."""

    author: Author
    text: str
    failed: bool = False


class Ending(Table):
    """How an imported log ended after this many replies, where the last is no answer."""

    after: Count
    stop: Stop
    reason: Wording = ""
    how: LogEnding | None = None
    # What the agent submitted.
    answer: Text | None = None


class MarkTable(Table):
    """What an imported log shows after this many replies, such as a compaction."""

    after: Annotated[int, Field(ge=0)]
    kind: MarkKind
    text: str = ""


class Scenario(Table):
    version: Literal[2] = 2
    title: Wording = ""
    description: Wording = ""
    # The real model whose replies these are. Empty for a script that someone wrote.
    recorded_from: Wording = ""
    question: Text
    question_label: Wording = "Question"
    max_steps: Annotated[int, Field(ge=0, le=limits.STEPS)] | None = None
    format: FormatName = "classic"
    reader: Literal["strict", "forgiving"] = "strict"
    thoughts: Literal["dense", "sparse"] = "dense"
    instructions: Text = "auto"
    replies: Annotated[list[ScriptEntry], Field(max_length=limits.STEPS)]
    # A person's decisions on the calls of `policy.ask_before`, in order.
    approvals: Annotated[list[Approval], Field(max_length=limits.STEPS)] = []
    tools: Text = ""
    # What the tools' clock shows. Without it, the real time at which the run starts.
    now: datetime | None = None
    builtins: list[Literal["sql", "wikipedia"]] = []
    # CSV text for each table that the built-in `sql` tool can query.
    tables: dict[TableName, str] = {}
    policy: PolicyTable = PolicyTable()
    strategy: StrategyTable = StrategyTable()
    goal: Goal = Goal()
    expect: Expect = Expect()
    ending: Ending | None = None
    tool_schemas: list[ToolSchema] = []
    earlier: list[Earlier] = []
    recorded: list[RecordedCall] = []
    refusals: list[Refusal] = []
    marks: list[MarkTable] = []
    # For each reply, the input and output tokens that the log counts, or [] if it has none.
    tokens: list[Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=2)]] = []
    drill: Drilled | None = None

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("version") == 1:
            return {"now": _VERSION_1_CLOCK, **data, "version": VERSION}
        return data

    @field_validator("now", mode="before")
    @classmethod
    def _in_utc(cls, given: object) -> datetime | None:
        """The page sends it as text. With no offset it is in UTC, the tools' own time zone."""
        if given is None:
            return None
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(str(given))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            if "-" in str(given) and 1970 <= moment.year < 2200:
                return moment
        raise ValueError("must be a date and time from 1970 to 2199, as in 2026-03-14T09:30:00Z")

    @field_validator("tables", mode="before")
    @classmethod
    def _no_key_has_slipped(cls, tables: object) -> object:
        for name in tables if isinstance(tables, dict) else ():
            if name in _NOT_TABLE_NAMES:
                raise ValueError(
                    f"has `{name}`, a top-level key. If it has slipped under [tables], move it up; "
                    "if it is a table, give it another name"
                )
        return tables

    def as_data(self) -> dict[str, Any]:
        """Plain values, without the keys that are at their defaults."""
        return {"version": VERSION, **self.model_dump(mode="json", exclude_defaults=True)}

    def identity(self) -> dict[str, Any]:
        """What stored work is filed under. A migration must not change it, or the work is lost."""
        data = self.as_data() | {"version": 1}
        return {k: v for k, v in data.items() if k != "now" or self.now != _VERSION_1_CLOCK}
