"""`Follow up: question`, put to the one tool, and `So the final answer is: text`."""

import re

from react_core.agent import Tools
from react_core.formats.base import LINE_FAULTS, StrictFormat
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

_ANSWER = re.compile(r"^So the final answer is:(.*)$", re.MULTILINE)
_FOLLOW_UP = re.compile(r"^Follow ?up:(.*)$", re.MULTILINE)


def the_one_tool(tools: Tools) -> str:
    """A follow-up names no tool. It goes to `search` if there is one, or else to the first."""
    return "search" if "search" in tools else next(iter(tools), "search")


class SelfAsk(StrictFormat):
    name = "self-ask"
    sample = "Follow up: question"
    usage = "Follow up: question or So the final answer is: ..."
    how_to_act = (
        "Break the question into simpler ones. Ask one at a time, "
        "then stop and wait for its Intermediate answer:\n"
        "Follow up: your question"
    )
    how_to_finish = (
        "When you know the answer, write it on one line:\nSo the final answer is: your answer"
    )
    thought_label = ""
    observation_label = "Intermediate answer: "
    observation_name = "an Intermediate answer"
    refuses = LINE_FAULTS
    names_tools = False

    def read(self, reply: str, tools: Tools) -> Decision:
        if answer := _ANSWER.search(reply):
            return Finish(answer[1].strip())
        if question := _FOLLOW_UP.search(reply):
            return Act((Call(the_one_tool(tools), question[1].strip()),))
        return Malformed("missing-follow-up")

    def offered(self, tools: Tools) -> Tools:
        return {name: tool for name, tool in tools.items() if name == the_one_tool(tools)}

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f"Follow up: {text}"

    def spell_answer(self, answer: str, number: int) -> str:
        return f"So the final answer is: {answer}"


SELF_ASK = SelfAsk()
