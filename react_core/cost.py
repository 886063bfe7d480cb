"""How large each step's prompt is, worked out without building the prompts."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

from react_core.agent import Agent
from react_core.run import Entry, Run, Step

CHARACTERS_PER_TOKEN = 4
"""A common rule of thumb for English. Every count of tokens that we show is an estimate."""


@dataclass(frozen=True, slots=True)
class PromptSize:
    characters: int
    # What it would have been with no cap on observations and no window.
    unlimited: int
    # How many of the run's earliest steps the window left out.
    steps_hidden: int


def prompt_sizes(agent: Agent, run: Run) -> list[PromptSize]:
    """One for each step, and one more for the prompt that would come next."""
    instructions = len(agent.instructions) + 2 if agent.instructions else 0
    opening = instructions + _length(run.opening) - 1
    sent = [0, *accumulate(_length(step.entries) for step in run.steps)]
    capped = [0, *accumulate(map(_cut_away, run.steps))]
    sizes = []
    for done, total in enumerate(sent):
        hidden = max(0, done - agent.policy.window) if agent.policy.window else 0
        sizes.append(
            PromptSize(opening + total - sent[hidden], opening + total + capped[done], hidden)
        )
    return sizes


def _length(entries: tuple[Entry, ...]) -> int:
    return sum([len(entry.sent) + 1 for entry in entries])


def _cut_away(step: Step) -> int:
    shown = [seen for seen in step.observations if seen.appended]
    return sum([max(0, len(seen.result.text) - len(seen.text)) for seen in shown if seen.result])
