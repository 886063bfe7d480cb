"""A reply's thought, in any format."""

from __future__ import annotations

import re

from react_core.agent import Agent
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import strict_of

# Nearly every reply is like this, and reading one in full costs more than all the checks do.
_ONE_LINE = re.compile(
    r"Thought(?: \d+)?: (\w[^\n<{]*)\n(?:Action(?: \d+)?: |Final Answer: |<tool>|```json\n\{)"
)


def thought_of(agent: Agent, reply: str) -> str:
    if line := _ONE_LINE.match(reply):
        return line[1].strip()
    return understand(reply, strict_of(agent.format), agent.toolbox.tools).thought
