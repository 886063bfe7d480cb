"""`Action: tool[input]` and `Final Answer: text`."""

import re

from react_core.agent import Tools
from react_core.formats.base import BRACKET_FAULTS, StrictFormat
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

_ANSWER = re.compile(r"^Final Answer:(.*)$", re.MULTILINE)
_ACTION = re.compile(r"^Action:\s*(\w+)\[(.*)\]\s*$", re.MULTILINE)


class Classic(StrictFormat):
    name = "classic"
    sample = "Action: tool[input]"
    usage = "Action: tool[input] or Final Answer: ..."
    how_to_act = (
        "To use a tool, write these two lines, then stop and wait for the Observation:\n"
        "Thought: your reasoning\n"
        "Action: tool[input]"
    )
    how_to_finish = "When you know the answer, write it on one line:\nFinal Answer: your answer"
    refuses = (*BRACKET_FAULTS, "several-actions")
    tolerates = ("below-label", "fence", "quoted-label")
    reads_input_to = "the last ] on its line"

    def read(self, reply: str, tools: Tools) -> Decision:
        if answer := _ANSWER.search(reply):
            return Finish(answer[1].strip())
        if action := _ACTION.search(reply):
            return Act((Call(action[1], action[2]),))
        return Malformed("bad-action" if "Action:" in reply else "missing-action")

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f"Action: {tool}[{text}]"


CLASSIC = Classic()
