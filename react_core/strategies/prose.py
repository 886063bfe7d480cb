"""The format of a model that has no tools and writes one reply, such as a plan or a verdict."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from react_core.agent import Format, Tools
from react_core.formats.classic import CLASSIC
from react_core.run import Act, Decision, Entry, Finish, Malformed, Observation

_LABEL = re.compile(r"final answer\**+:", re.IGNORECASE)
_ACTION = re.compile(r"\W*+Action(?: \d+| Input)?\**+:")
_PHRASE = re.compile(r"\banswer(?: is\b:?|\**+:)", re.IGNORECASE)


@dataclass(frozen=True)
class Prose:
    """The whole reply is the answer."""

    name = "prose"
    usage = "plain sentences"
    chat = False

    def instructions(self, tools: Tools) -> str:
        return ""

    def stop_sequence(self, number: int) -> str | None:
        return None

    def say(self, entry: Entry) -> Entry:
        # An entry from a chat is read here as text, not sent as a message.
        return Entry(entry.author, entry.text)

    def question(self, label: str, question: str) -> Entry:
        return CLASSIC.question(label, question)

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        return CLASSIC.render(number, reply, observations)

    def parse(self, reply: str, tools: Tools) -> Decision:
        # Some servers leave a reasoning model's <think> block in the text.
        if text := reply.rpartition("</think>")[2].strip():
            return Finish(text)
        return Malformed("empty-message", title="The reply is empty", hint="It has no words in it.")

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        return decision.answer if isinstance(decision, Finish) and decision.answer else None


@dataclass(frozen=True)
class Chain(Prose):
    """Reasoning, then an answer. With no label on the answer, it is the last line."""

    usage = "plain reasoning, then Final Answer: ..."

    # A script for ReAct may be played as chains, and its way to finish still counts.
    acting: Format

    def parse(self, reply: str, tools: Tools) -> Decision:
        whole = super().parse(reply, tools)
        if not isinstance(whole, Finish):
            return whole
        text = whole.answer
        decision = self.acting.parse(text, tools)
        if isinstance(decision, Act):
            return _acted(reply)
        # To a chat format all plain text is an answer, reasoning included.
        if isinstance(decision, Finish) and decision.answer not in (text, ""):
            return decision
        *before, rest = _LABEL.split(text)
        if before:
            return Finish(rest.lstrip("*").strip().partition("\n")[0].strip("* \r"))
        last_line = text.rpartition("\n")[2]
        if _ACTION.match(last_line):
            return _acted(reply)
        *before, rest = _PHRASE.split(last_line)
        return Finish(rest.strip().removesuffix(".").strip("* ") if before else rest.strip())

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        if not isinstance(decision, Finish):
            return None
        reply = f"{thought}\nFinal Answer: {decision.answer}".lstrip()
        return reply if self.parse(reply, {}) == decision else None


def _acted(reply: str) -> Malformed:
    hint = "A chain of thought has no tools, so nothing runs and there is no answer."
    return Malformed("no-tools", ((0, len(reply)),), hint, "An action in a chain of thought")
