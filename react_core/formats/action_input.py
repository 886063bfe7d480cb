"""`Action: tool`, then `Action Input: input`, read as LangChain's ReAct parser reads them."""

import re

from react_core.agent import Tools
from react_core.formats.base import EXTRA_LABEL_FAULTS, StrictFormat
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

_ANSWER = "Final Answer:"
# Two searches that never step back. As one pattern, they take quadratic time or worse.
_ACTION = re.compile(r"Action\s*+\d*+\s*+:")
_INPUT = re.compile(r"Action\s*+\d*+\s*+Input\s*+\d*+\s*+:\s*+")


class ActionInput(StrictFormat):
    name = "action-input"
    sample = "Action, Action Input"
    usage = "Action: tool and then Action Input: input, or Final Answer: ..."
    how_to_act = (
        "To use a tool, write these three lines, then stop and wait for the Observation:\n"
        "Thought: your reasoning\n"
        "Action: tool\n"
        "Action Input: input"
    )
    how_to_finish = "When you know the answer, write it with no action:\nFinal Answer: your answer"
    refuses = (*EXTRA_LABEL_FAULTS, "input-first")
    tolerates = ("below-label",)
    reads_input_to = "the end of the reply"
    labels_anywhere = re.compile(r"Action Input:|Final Answer:")

    def read(self, reply: str, tools: Tools) -> Decision:
        action = _ACTION.search(reply)
        if action and (given := _INPUT.search(reply, action.end())):
            if _ANSWER in reply:
                return Malformed("action-and-answer")
            tool = reply[action.end() : given.start()].strip()
            return Act((Call(tool, reply[given.end() :].strip(" ").strip('"')),))
        if _ANSWER in reply:
            return Finish(reply.rpartition(_ANSWER)[2].strip())
        if not action:
            return Malformed("missing-action")
        return Malformed("input-before-action" if _INPUT.search(reply) else "missing-action-input")

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f"Action: {tool}\nAction Input: {text}"


ACTION_INPUT = ActionInput()
