"""`<tool>` and `<tool_input>` tags, read as LangChain's XML parser reads them."""

import re

from react_core.agent import Tools
from react_core.formats.base import EXTRA_LABEL_FAULTS, StrictFormat
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

# Inside a tag, [[tool]] stands for <tool>, so that text can mention the tags.
_TAG = re.compile(r"<(/?(?:tool|tool_input|observation))>")
_ESCAPED_TAG = re.compile(r"\[\[(/?(?:tool|tool_input|observation))\]\]")


def escape(text: str) -> str:
    return _TAG.sub(r"[[\1]]", text)


def unescape(text: str) -> str:
    return _ESCAPED_TAG.sub(r"<\1>", text)


class XmlTags(StrictFormat):
    name = "xml"
    sample = "<tool>…</tool>"
    usage = "<tool>tool</tool><tool_input>input</tool_input> or <final_answer>...</final_answer>"
    how_to_act = (
        "To use a tool, write these two lines, then stop and wait for the <observation>:\n"
        "Thought: your reasoning\n"
        "<tool>tool</tool><tool_input>input</tool_input>"
    )
    how_to_finish = "When you know the answer, write:\n<final_answer>your answer</final_answer>"
    observation_name = "an <observation>"
    encloses = True
    refuses = (*EXTRA_LABEL_FAULTS, "several-actions", "repeated-answer")
    tolerates = ("fence",)
    labels_anywhere = re.compile(r"</?(?:tool|tool_input|final_answer)>")

    def read(self, reply: str, tools: Tools) -> Decision:
        if names := _inside("tool", reply):
            inputs = _inside("tool_input", reply) or [""]
            if len(names) > 1 or len(inputs) > 1:
                return Malformed("several-tags")
            return Act((Call(names[0], inputs[0]),))
        answers = _inside("final_answer", reply)
        if len(answers) == 1:
            return Finish(answers[0])
        return Malformed("several-tags" if answers else "missing-tags")

    def stop_sequence(self, number: int) -> str | None:
        return "<observation>"

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f"<tool>{escape(tool)}</tool><tool_input>{escape(text)}</tool_input>"

    def spell_answer(self, answer: str, number: int) -> str:
        return f"<final_answer>{escape(answer)}</final_answer>"

    def spell_observation(self, text: str, number: int) -> str:
        return f"<observation>{escape(text)}</observation>"


def _inside(tag: str, reply: str) -> list[str]:
    """The text of each such element. A lazy pattern would be quadratic in unclosed tags."""
    *closed, _ = reply.split(f"</{tag}>")
    parts = [text.partition(f"<{tag}>") for text in closed]
    return [unescape(text) for _, opened, text in parts if opened]


XML = XmlTags()
