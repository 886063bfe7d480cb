"""The four parts that the loop is given, and what it may ask of each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from react_core.context import fit
from react_core.messages import Call
from react_core.policy import Policy
from react_core.run import Context, Decision, Entry, LogFacts, Observation, Reply, Result, Run, Stop


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    required: bool = True
    annotation: str = ""


@dataclass(frozen=True, slots=True)
class Tool:
    """What a model may be told about a tool."""

    name: str
    description: str = ""
    parameters: tuple[Parameter, ...] = ()
    # The parameters' JSON schema, if a log gave one. `arguments.schema_of` has one for any tool.
    schema: Mapping[str, Any] | None = field(default=None, hash=False)
    # Whether it may take names beyond `parameters`, as with **kwargs.
    takes_more: bool = False
    # Whether `parameters` are only what one call showed, so that no call can be held to them.
    guessed: bool = False


Tools: TypeAlias = Mapping[str, Tool]


class Toolbox(Protocol):
    @property
    def tools(self) -> Tools: ...

    @property
    def concurrent(self) -> bool:
        """Whether calls can run side by side, because they pass no state along."""

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        """Run a known tool from `state` (None at first). A tool's failure is a Result too."""


class Format(Protocol):
    """How the model is asked to write, how a reply is read, and how the run is shown to it."""

    @property
    def name(self) -> str: ...

    @property
    def usage(self) -> str:
        """How to act and how to finish, in the few words that a refusal quotes."""

    @property
    def chat(self) -> bool:
        """Whether the prompt is a list of messages, one in each Entry."""

    def instructions(self, tools: Tools) -> str: ...

    def stop_sequence(self, number: int) -> str | None:
        """The text that would start an observation in this step."""

    def render_text(self, entry: Entry) -> Entry:
        """Render words that are neither a reply nor an observation, such as the question."""

    def question(self, label: str, question: str) -> Entry: ...

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        """The reply unchanged, then one entry for each observation that is appended."""

    def parse(self, reply: str, tools: Tools) -> Decision:
        """Never raises: a reply that cannot be read is Malformed."""

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        """A reply that reads back as `decision`, or None if this format cannot say it."""


@dataclass(frozen=True, slots=True)
class Waiting:
    """The model has no reply yet. The run stays as it is."""


@dataclass(frozen=True, slots=True)
class Ended:
    """The model will give no more replies."""

    stop: Stop
    reason: str = ""
    # What a replayed agent handed in with its last call.
    answer: str | None = None


Model: TypeAlias = Callable[["Request"], Reply | Waiting | Ended]


@dataclass(frozen=True, slots=True)
class Agent:
    model: Model
    format: Format
    toolbox: Toolbox
    policy: Policy
    instructions: str = ""
    question_label: str = "Question"
    # Told each part of a reply as it arrives, by a model that streams.
    on_text: Callable[[str], None] | None = None
    # The turns of the conversation so far, each opened by its own question alone.
    earlier: tuple[Run, ...] = field(default=(), repr=False)
    # Told each run of a trace, with its label, when it starts and whenever it changes.
    on_run: Callable[[str, Run], None] | None = None
    # In the `code` format: code_actions.run_code, with the sandbox that it is to use.
    run_code: Callable[..., tuple[Decision, tuple[Observation, ...], object]] | None = None
    log: LogFacts = field(default=LogFacts(), repr=False)
    # A person's decisions on the calls that need one, in order: "yes", "no" or "no: a reason".
    approvals: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Request:
    """One call of the model. The prompt is put together only if the model reads it."""

    agent: Agent
    run: Run
    context: Context = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "context", fit(self.agent, self.run))

    @property
    def index(self) -> int:
        """This call's place in the whole trace, from 0."""
        return self.run.earlier_calls + len(self.run.steps)

    @property
    def number(self) -> int:
        """This step's place in its own run, from 1."""
        return len(self.run.steps) + 1

    @property
    def entries(self) -> list[Entry]:
        """What follows the instructions."""
        sent = self.context
        steps = [entry for step in self.run.steps[sent.start : sent.end] for entry in step.sent]
        return list(filter(None, [*self.run.opening, sent.summary, *steps, sent.demand]))

    @property
    def prompt(self) -> str:
        transcript = "\n".join([entry.sent for entry in self.entries])
        instructions = self.agent.instructions
        return f"{instructions}\n\n{transcript}" if instructions else transcript

    @property
    def stop_sequence(self) -> str | None:
        agent = self.agent
        return agent.format.stop_sequence(self.number) if agent.policy.stop_sequence else None

    def up_to_stop_sequence(self, text: str) -> str:
        sequence = self.stop_sequence
        return text.partition(sequence)[0] if sequence else text
