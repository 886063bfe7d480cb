"""Wrappers around a strict format that add a diagnosis, forgiving parsing or sparse thoughts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from react_core.agent import Format, Tools
from react_core.diagnostics.diagnosis import diagnose, equivalent
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.understand import understand
from react_core.formats import NAMES, get_strict
from react_core.formats.base import StrictFormat, same, tools_called
from react_core.formats.classic import CLASSIC
from react_core.messages import parse_reply
from react_core.run import Act, Decision, Entry, Finish, Malformed, Observation, Think


class Wrapper:
    """A format that behaves as the one inside it."""

    name: str
    usage: str
    chat: bool

    def __init__(self, inner: "StrictFormat | Wrapper") -> None:
        self.inner = inner
        self.strict: StrictFormat = inner.strict if isinstance(inner, Wrapper) else inner
        self.name, self.usage, self.chat = inner.name, inner.usage, inner.chat

    def instructions(self, tools: Tools) -> str:
        return self.inner.instructions(tools)

    def stop_sequence(self, number: int) -> str | None:
        return self.inner.stop_sequence(number)

    def say(self, entry: Entry) -> Entry:
        return self.inner.say(entry)

    def question(self, label: str, question: str) -> Entry:
        return self.inner.question(label, question)

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        return self.inner.render(number, reply, observations)

    def parse(self, reply: str, tools: Tools) -> Decision:
        return self.inner.parse(reply, tools)

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        return self.inner.write(decision, thought, number)


class Diagnosed(Wrapper):
    """The strict reading, with the cause of a refusal."""

    def parse(self, reply: str, tools: Tools) -> Decision:
        decision = self.strict.read(reply, tools)
        if isinstance(decision, Malformed):
            return diagnose(self.strict, reply, tools, decision.code)
        return decision


class Forgiving(Wrapper):
    """Reads what the model plainly meant, and refuses where that would be a guess."""

    def parse(self, reply: str, tools: Tools) -> Decision:
        strict = self.strict
        literal = strict.read(reply, tools)
        reading = understand(reply, self.strict, tools)
        meant = reading.meant
        if meant is None or any(FAULTS[fault.kind].likely for fault in reading.faults):
            code = literal.code if isinstance(literal, Malformed) else "unclear"
            return diagnose(strict, reply, tools, code, reading)
        if isinstance(meant, Act) and strict.keywords and equivalent(literal, meant, tools):
            return literal
        if isinstance(meant, Act) and self.chat:
            return Act(replace(parse_reply(reply), calls=meant.calls).decoded_calls())
        return meant

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        """Only what this reader reads back too: it would trim an input's quotes, for one."""
        reply = self.inner.write(decision, thought, number)
        if reply is None or not same(self.parse(reply, tools_called(decision)), decision):
            return None
        return reply


class Sparse(Wrapper):
    """Lets a step be a thought and nothing else."""

    def instructions(self, tools: Tools) -> str:
        note = "Write a thought only when it helps. A thought alone is a valid step."
        return self.inner.instructions(tools) + ("" if self.chat else f"\n\n{note}")

    def parse(self, reply: str, tools: Tools) -> Decision:
        decision = self.inner.parse(reply, tools)
        # In a chat format, any text that calls no tool is read as the answer.
        is_open = isinstance(decision, Malformed) or (self.chat and isinstance(decision, Finish))
        if is_open and understand(reply, self.strict, tools).fault("only-thought"):
            return Think()
        return decision

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        if not isinstance(decision, Think):
            return self.inner.write(decision, thought, number)
        label = self.strict.thought_label or "Thought: "
        reply = label.format(n=number) + thought
        return reply if self.parse(reply, {}) == decision else None


def strict_of(format: Format) -> StrictFormat:
    """A strategy's plain prose has no reader of its own, and counts as `classic`."""
    return format.strict if isinstance(format, Wrapper) else CLASSIC


def is_forgiving(format: Format) -> bool:
    return isinstance(format.inner if isinstance(format, Sparse) else format, Forgiving)


@cache
def get_format(name: str, reader: str = "strict", thoughts: str = "dense") -> Format:
    for value, allowed in (
        (name, NAMES),
        (reader, ("strict", "forgiving")),
        (thoughts, ("dense", "sparse")),
    ):
        if value not in allowed:
            raise ValueError(f"{value!r} is not one of {', '.join(allowed)}")
    format = (Forgiving if reader == "forgiving" else Diagnosed)(get_strict(name))
    return Sparse(format) if thoughts == "sparse" else format
