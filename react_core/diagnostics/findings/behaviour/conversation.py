"""What came before a run, in the earlier turns of its conversation."""

from __future__ import annotations

from react_core.agent import Agent
from react_core.run import Observation, Run

# Every turn looks back, so a long conversation would otherwise cost its length squared.
LATEST_TURNS = 50


def earlier_observations(agent: Agent) -> list[Observation]:
    turns = agent.earlier[-LATEST_TURNS:]
    return [seen for turn in turns for step in turn.steps for seen in step.observations]


def users_words(run: Run) -> str:
    earlier = [entry.text for entry in run.opening[:-1] if entry.author == "you"]
    return "\n".join([*earlier[-LATEST_TURNS:], run.question])


def answers_given(agent: Agent, run: Run) -> str:
    if agent.earlier:
        return "\n".join([turn.answer or "" for turn in agent.earlier[-LATEST_TURNS:]])
    # A conversation that keeps no steps remembers only these.
    return "\n".join([entry.text for entry in run.opening if entry.author == "model"])
