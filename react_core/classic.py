"""The textbook function, as a few lines over the one loop."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from react_core.agent import Agent
from react_core.formats.classic import CLASSIC
from react_core.models.scripted import FunctionModel
from react_core.policy import Policy
from react_core.stopping import start
from react_core.tools.functions import Functions
from react_core.trace import finish


def run_react(
    llm: Callable[[str], object],
    tools: Mapping[str, Callable[[str], object]],
    question: str,
    max_steps: int = 10,
) -> tuple[str | None, list[str]]:
    """Call `llm` until it answers or `max_steps` calls are made. Return (answer, transcript)."""
    agent = Agent(FunctionModel(llm), CLASSIC, Functions(tools), Policy(max_steps))
    run = finish(agent, start(agent, question))
    return run.answer, run.transcript
