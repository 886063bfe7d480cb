"""ReAct and its relatives. Each is a few runs of the one loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from react_core.agent import Agent
from react_core.strategies import compositions
from react_core.strategies.series import Halt, Series, Task
from react_core.trace import Trace


@dataclass(frozen=True, slots=True)
class Strategy:
    label: str
    summary: str
    compose: Callable[[Series, Agent, Task], Trace]
    # The settings that it reads.
    settings: tuple[Literal["samples", "attempts", "follow_ups"], ...] = ()

    def play(self, agent: Agent, task: Task) -> Trace:
        try:
            return self.compose(Series(), agent, task)
        except Halt as halt:
            return halt.trace


STRATEGIES: Mapping[str, Strategy] = {
    "react": Strategy(
        "ReAct",
        "The model thinks, acts and reads the result, until it answers.",
        compositions.react,
    ),
    "act-only": Strategy(
        "Act only",
        "The model uses tools, and is asked to write no thoughts.",
        compositions.act_only,
    ),
    "chain-of-thought": Strategy(
        "Chain of thought",
        "The model reasons its way to an answer in one reply, with no tools.",
        compositions.chain_of_thought,
    ),
    "self-consistency": Strategy(
        "Self-consistency",
        "Several chains of thought are written apart, and the commonest answer wins.",
        compositions.self_consistency,
        ("samples",),
    ),
    "react-then-vote": Strategy(
        "ReAct, then a vote",
        "If ReAct runs out of steps, chains of thought vote on the answer.",
        compositions.react_then_vote,
        ("samples",),
    ),
    "vote-then-react": Strategy(
        "A vote, then ReAct",
        "If no answer has the votes of half of the chains, ReAct looks it up.",
        compositions.vote_then_react,
        ("samples",),
    ),
    "self-ask": Strategy(
        "Self-ask",
        "The model asks simpler follow-up questions, and one tool answers them.",
        compositions.self_ask,
    ),
    "plan-and-execute": Strategy(
        "Plan and execute",
        "A planner lists the steps first, and each one gets a ReAct run of its own.",
        compositions.plan_and_execute,
    ),
    "reflexion": Strategy(
        "Reflexion",
        "A checker judges each attempt, and a written reflection guides the next.",
        compositions.reflexion,
        ("attempts",),
    ),
    "conversation": Strategy(
        "Conversation",
        "Each follow-up is a new run that remembers the earlier questions and answers.",
        compositions.conversation,
        ("follow_ups",),
    ),
}
