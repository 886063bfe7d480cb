"""The strategies that are one run of the loop."""

from __future__ import annotations

from dataclasses import replace

from react_core.agent import Agent
from react_core.diagnostics.wrappers import get_format
from react_core.stopping import start
from react_core.strategies.roles import actor, own_or, reasoner
from react_core.strategies.series import Series, Task
from react_core.trace import Part, Trace, finish


def react(series: Series, agent: Agent, task: Task) -> Trace:
    return Trace.ending_with(Part("", agent, finish(agent, start(agent, task.question))))


def act_only(series: Series, agent: Agent, task: Task) -> Trace:
    return react(series, actor(agent, task.reader), task)


def chain_of_thought(series: Series, agent: Agent, task: Task) -> Trace:
    return react(series, reasoner(agent, alone=True), task)


def self_ask(series: Series, agent: Agent, task: Task) -> Trace:
    form = get_format("self-ask", task.reader)
    instructions = own_or(agent, form.instructions(agent.toolbox.tools))
    return react(series, replace(agent, format=form, instructions=instructions), task)
