"""`Action: tool — "input"`, where an input or an answer may run over several lines."""

import re

from react_core.agent import Tools
from react_core.formats.base import LINE_FAULTS, StrictFormat
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

_ANSWER = re.compile(r"^Final Answer:", re.MULTILINE)
_ACTION = re.compile(r"^Action:[ \t]*([\w.-]+)[ \t]*—", re.MULTILINE)
_NEXT_LABEL = re.compile(r"^(?:Thought|Action|Observation):", re.MULTILINE)


class EmDash(StrictFormat):
    name = "em-dash"
    sample = 'Action: tool — "input"'
    usage = 'Action: tool — "input" or Final Answer: ...'
    how_to_act = (
        "To use a tool, write these two lines, then stop and wait for the Observation:\n"
        "Thought: your reasoning\n"
        'Action: tool — "input"'
    )
    how_to_finish = "When you know the answer, end with it:\nFinal Answer: your answer"
    refuses = (*LINE_FAULTS, "below-label")
    tolerates = ("quoted-label",)
    reads_input_to = "the next label"

    def read(self, reply: str, tools: Tools) -> Decision:
        if answer := _ANSWER.search(reply):
            return Finish(reply[answer.end() :].strip())
        action = _ACTION.search(reply)
        if not action:
            return Malformed("bad-action" if "Action:" in reply else "missing-action")
        label = _NEXT_LABEL.search(reply, action.end())
        text = reply[action.end() : label.start() if label else None].strip()
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1]
        return Act((Call(action[1], text),))

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f'Action: {tool} — "{text}"'


EM_DASH = EmDash()
