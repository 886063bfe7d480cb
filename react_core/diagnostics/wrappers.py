"""Wrappers around a strict format that add a diagnosis, forgiving parsing or sparse thoughts."""

from dataclasses import replace
from functools import cache

from react_core.agent import Format, Tools
from react_core.diagnostics.diagnosis import diagnose, equivalent
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.understand import understand
from react_core.formats import NAMES, get_strict
from react_core.formats.base import StrictFormat, same, tools_called
from react_core.formats.classic import CLASSIC
from react_core.formats.code import CODE
from react_core.messages import parse_reply
from react_core.run import Act, Decision, Finish, Malformed, Think


class Wrapper:
    """A strict format that says why it refuses a reply or, if `forgiving`, repairs it."""

    def __init__(self, strict: StrictFormat, forgiving: bool = False) -> None:
        self.strict, self.forgiving = strict, forgiving
        # How a run is shown to the model does not depend on how its replies are read.
        self.name, self.usage, self.chat = strict.name, strict.usage, strict.chat
        self.render, self.render_text = strict.render, strict.render_text
        self.question, self.stop_sequence = strict.question, strict.stop_sequence

    def instructions(self, tools: Tools) -> str:
        return self.strict.instructions(tools)

    def parse(self, reply: str, tools: Tools) -> Decision:
        strict, literal = self.strict, self.strict.read(reply, tools)
        if not (self.forgiving or isinstance(literal, Malformed)):
            return literal
        reading = understand(reply, strict, tools)
        is_guess = any(FAULTS[fault.kind].likely for fault in reading.faults)
        if not self.forgiving or is_guess or (meant := reading.meant) is None:
            refusal = literal if isinstance(literal, Malformed) else Malformed("unclear")
            return diagnose(strict, reply, tools, refusal, reading)
        if isinstance(meant, Act) and strict.keywords and equivalent(literal, meant, tools):
            return literal
        if isinstance(meant, Act) and self.chat:
            return Act(replace(parse_reply(reply), calls=meant.calls).decoded_calls())
        return meant

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        """Only what this reader reads back too: a forgiving one trims an input's quotes."""
        reply = self.strict.write(decision, thought, number)
        if not reply or self.strict is CODE:
            return reply
        return reply if same(self.parse(reply, tools_called(decision)), decision) else None


class Sparse(Wrapper):
    """Lets a step be a thought and nothing else."""

    def instructions(self, tools: Tools) -> str:
        note = "Write a thought only when it helps. A thought alone is a valid step."
        return super().instructions(tools) + ("" if self.chat else f"\n\n{note}")

    def parse(self, reply: str, tools: Tools) -> Decision:
        decision = super().parse(reply, tools)
        # In a chat format, any text that calls no tool is read as the answer.
        is_open = isinstance(decision, Malformed) or (self.chat and isinstance(decision, Finish))
        if is_open and understand(reply, self.strict, tools).fault("only-thought"):
            return Think()
        return decision

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        if not isinstance(decision, Think):
            return super().write(decision, thought, number)
        reply = (self.strict.thought_label or "Thought: ").format(n=number) + thought
        return reply if self.parse(reply, {}) == decision else None


def strict_of(format: Format) -> StrictFormat:
    """A strategy's plain prose has no syntax of its own, and counts as `classic`."""
    return format.strict if isinstance(format, Wrapper) else CLASSIC


def is_forgiving(format: Format) -> bool:
    return isinstance(format, Wrapper) and format.forgiving


@cache
def get_format(name: str, reader: str = "strict", thoughts: str = "dense") -> Format:
    for value, allowed in (
        (name, NAMES),
        (reader, ("strict", "forgiving")),
        (thoughts, ("dense", "sparse")),
    ):
        if value not in allowed:
            raise ValueError(f"{value!r} is not one of {', '.join(allowed)}")
    return (Sparse if thoughts == "sparse" else Wrapper)(get_strict(name), reader == "forgiving")
