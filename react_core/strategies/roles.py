"""The same model in other roles. Only its instructions, its format and its tools differ."""

from __future__ import annotations

from dataclasses import replace

from react_core.agent import Agent, Format
from react_core.diagnostics.wrappers import get_format
from react_core.formats.classic import CLASSIC
from react_core.run import Act, Call, Finish
from react_core.strategies.prose import Chain, Prose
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
