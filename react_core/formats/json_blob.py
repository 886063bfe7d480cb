"""`{"action": …, "action_input": …}`, read as LangChain's JSON parser reads it."""

import re
from collections.abc import Mapping
from json import JSONDecodeError
from typing import Any

from react_core.agent import Tools
from react_core.formats.base import StrictFormat
from react_core.formats.partial_json import load_partial
from react_core.json_text import dump
from react_core.messages import Call
from react_core.run import Act, Decision, Finish, Malformed

_FINAL_ANSWER = "Final Answer"
_INPUT_STRING = re.compile(r'("action_input":\s*+")([^"]*+)(?=")')
_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t"})


class JsonBlob(StrictFormat):
    name = "json"
    sample = '{"action": …}'
    usage = '{"action": "tool", "action_input": "input"}, or the action "Final Answer"'
    how_to_act = (
        "To use a tool, write a thought and one JSON object, "
        "then stop and wait for the Observation. For several arguments, give an object as input.\n"
        "Thought: your reasoning\n"
        '```json\n{"action": "tool", "action_input": "input"}\n```'
    )
    how_to_finish = (
        "When you know the answer, write:\n"
        '```json\n{"action": "Final Answer", "action_input": "your answer"}\n```'
    )
    keywords = json_in_text = encloses = True
    refuses = ("json-nested", "json-keys", "json-input-type")

    def read(self, reply: str, tools: Tools) -> Decision:
        try:
            blob = _find_json(reply)
        except ValueError:
            return Malformed("bad-json")
        match blob[0] if isinstance(blob, list) and blob else blob:
            case {"action": "Final Answer", "action_input": answer}:
                return Finish(answer if isinstance(answer, str) else dump(answer))
            case {"action": str(tool), **rest} if tool != _FINAL_ANSWER:
                given = rest.get("action_input")
                if isinstance(given, str | dict | None):
                    return Act((Call(tool, {} if given is None else given),))
        return Malformed("bad-json")

    def spell(self, decision: Act | Finish, thought: str, number: int) -> str | None:
        if isinstance(decision, Act) and len(decision.calls) == 1:
            call = decision.calls[0]
            return self.after_thought(thought, self.spell_call(call.tool, call.input, number), 1)
        return super().spell(decision, thought, number)

    def spell_call(self, tool: str, text: str | Mapping[str, Any], number: int) -> str:
        given = text if isinstance(text, str) else dict(text)
        return f"```json\n{dump({'action': tool, 'action_input': given})}\n```"

    def spell_answer(self, answer: str, number: int) -> str:
        return self.spell_call(_FINAL_ANSWER, answer, number)


def _find_json(reply: str) -> Any:
    """The whole reply as JSON or, failing that, all that follows its first fence."""
    try:
        return _load(reply)
    except JSONDecodeError:
        return _load(reply.partition("```")[2].removeprefix("json"))


def _load(text: str) -> Any:
    text = text.strip(" \n\r\t`")
    return load_partial(_INPUT_STRING.sub(lambda m: m[1] + m[2].translate(_ESCAPES), text))


JSON = JsonBlob()
