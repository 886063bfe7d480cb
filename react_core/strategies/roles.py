"""The same model in other roles. Only its instructions, its format and its tools differ."""

import re
from dataclasses import dataclass, replace

from react_core.agent import Agent, Format, Tools
from react_core.diagnostics.wrappers import get_format, strict_of
from react_core.formats.classic import CLASSIC, Classic
from react_core.formats.code import CODE, plain_move
from react_core.messages import Call
from react_core.run import Act, Decision, Entry, Finish, Malformed
from react_core.tools.functions import Functions

_REASON = (
    "You have no tools. Reason step by step, then write the answer alone on the last line:\n"
    "Final Answer: your answer"
)
_PLAN = (
    "Write a short plan for answering the question, as a numbered list with one task to a line. "
    "Do not carry it out. The last task must give the answer."
)
_CHECK = (
    "You are checking an attempt at a question. Begin with PASS if its answer is right and its "
    "observations support it, or else with FAIL. Then say why, in one sentence."
)
_REFLECT = (
    "Your attempt at a question failed. In two sentences, say what went wrong and plan what to "
    "do differently. The next attempt will see only the question and your reflections."
)
_LABEL = re.compile(r"final answer\**+:", re.IGNORECASE)
_ACTION = re.compile(r"\W*+Action(?: \d+| Input)?\**+:")
_PHRASE = re.compile(r"\banswer(?: is\b:?|\**+:)", re.IGNORECASE)


def actor(agent: Agent, reader: str) -> Agent:
    """Under sparse thoughts an action with no thought is normal."""
    form = get_format(agent.format.name, reader, "sparse")
    if form.chat:
        how = "Call one tool at a time. When you know the answer, reply with it alone."
    else:
        how = (
            "To use a tool, write only this, then stop and wait for its result:\n"
            f"{form.write(Act((Call('tool', 'input'),)))}\n\n"
            f"When you know the answer, write only:\n{form.write(Finish('your answer'), number=2)}"
        )
    instructions = f"{_tool_list(agent)}\n\nWrite no thoughts or explanations. {how}"
    return replace(agent, format=form, instructions=own_or(agent, instructions))


def reasoner(agent: Agent, *, alone: bool = False) -> Agent:
    """When a chain is the only role, `alone`, the user's own instructions are meant for it."""
    instructions = own_or(agent, _REASON) if alone else _REASON
    return _writer(agent, Chain(agent.format), instructions, agent.question_label)


def planner(agent: Agent) -> Agent:
    instructions = f"{_PLAN}\n\nWhoever carries it out is told:\n{_tool_list(agent)}"
    return _writer(agent, Prose(), instructions, agent.question_label)


def checker(agent: Agent) -> Agent:
    return _writer(agent, Prose(), _CHECK, "Task")


def reflector(agent: Agent) -> Agent:
    instructions = f"{_REFLECT}\n\nEach attempt is told:\n{_tool_list(agent)}"
    return _writer(agent, Prose(), instructions, "Task")


def own_or(agent: Agent, fitting: str) -> str:
    """The user's own instructions, or lack of any. Automatic ones give way to `fitting`."""
    automatic = agent.instructions == agent.format.instructions(agent.toolbox.tools)
    return fitting if automatic else agent.instructions


def _tool_list(agent: Agent) -> str:
    """The paragraph with which every text format's instructions begin."""
    return CLASSIC.instructions(agent.toolbox.tools).partition("\n\n")[0]


def _writer(agent: Agent, form: Format, instructions: str, question_label: str) -> Agent:
    """One reply and no tools. A second try would take a reply that belongs to the next role."""
    return replace(
        agent,
        format=form,
        toolbox=Functions({}),
        policy=replace(agent.policy, max_steps=1, on_malformed="abort"),
        instructions=instructions,
        question_label=question_label,
    )


@dataclass(frozen=True)
class Prose(Classic):
    """The format of a role with no tools, such as a planner. The whole reply is the answer."""

    name = "prose"
    usage = "plain sentences"

    def instructions(self, tools: Tools) -> str:
        return ""

    def stop_sequence(self, number: int) -> str | None:
        return None

    def render_text(self, entry: Entry) -> Entry:
        # An entry from a chat is read here as text, not sent as a message.
        return Entry(entry.author, entry.text)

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
        if isinstance(decision, Act) and strict_of(self.acting) is CODE:
            decision = plain_move(decision.calls[0].arguments, tools) or decision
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
