"""The ReAct paper's format: `Action 2: Search[input]`, and `Action 3: Finish[text]`."""

import re

from react_core.agent import Tools
from react_core.formats.base import BRACKET_FAULTS, StrictFormat
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

_ACTION = re.compile(r"^Action \d+:[ \t]*(\w+)\[(.*)\][ \t\r]*$", re.MULTILINE)


class Numbered(StrictFormat):
    name = "numbered"
    sample = "Action 1: Search[input]"
    usage = "Action N: tool[input] or Action N: Finish[answer]"
    how_to_act = (
        "Number your steps from 1. To use a tool, write these two lines, "
        "then stop and wait for the Observation:\n"
        "Thought 1: your reasoning\n"
        "Action 1: tool[input]"
    )
    how_to_finish = "When you know the answer, make it the action:\nAction 2: Finish[your answer]"
    thought_label = "Thought {n}: "
    observation_label = "Observation {n}: "
    refuses = (*BRACKET_FAULTS, "several-actions", "below-label")
    reads_input_to = "the last ] on its line"

    def read(self, reply: str, tools: Tools) -> Decision:
        action = _ACTION.search(reply)
        if not action:
            return Malformed("bad-action" if "Action" in reply else "missing-action")
        name, text = action.groups()
        if name.lower() == "finish":
            return Finish(text)
        if name not in tools:
            name = next((tool for tool in tools if tool.lower() == name.lower()), name)
        return Act((Call(name, text),))

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f"Action {number}: {tool}[{text}]"

    def spell_answer(self, answer: str, number: int) -> str:
        return self.spell_call("Finish", answer, number)


NUMBERED = Numbered()
