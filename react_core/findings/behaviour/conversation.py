"""The turns of a conversation that came before a run, read back from its opening pieces."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from react_core.agent import Agent
from react_core.run import Act, Call, Finish, Observation, Run

_LABEL = re.compile(r"\A(?:Observation[^:\n]{0,80}: ?|<observation>)|</observation>\Z")
# Every turn looks back, so a long conversation would otherwise cost its length squared.
_LATEST_PIECES = 200


@dataclass(slots=True)
class Turn:
    question: str
    observations: list[Observation] = field(default_factory=list)
    answer: str = ""


def earlier_turns(agent: Agent, run: Run) -> list[Turn]:
    turns: list[Turn] = []
    waiting: list[Call] = []
    for piece in run.opening[:-1][-_LATEST_PIECES:]:
        if piece.author == "you":
            turns.append(Turn(piece.text.removeprefix(f"{agent.question_label}: ")))
        elif turns and piece.author == "model":
            decision = agent.format.parse(piece.text, agent.toolbox.tools)
            waiting = list(decision.calls) if isinstance(decision, Act) else []
            if isinstance(decision, Finish):
                turns[-1].answer = decision.answer
        elif turns and waiting:
            turns[-1].observations.append(
                Observation(_LABEL.sub("", piece.text), "ok", waiting.pop(0))
            )
    return turns


def earlier_observations(agent: Agent, run: Run) -> list[Observation]:
    return [seen for turn in earlier_turns(agent, run) for seen in turn.observations]
