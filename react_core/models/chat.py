"""The Chat Completions wire format: a request's body, and a reply put together from its chunks."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from react_core.agent import Parameter, Request, Tool
from react_core.formats.readers.native import NATIVE

_JSON_TYPES = {
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "tuple": "array",
    "sequence": "array",
    "dict": "object",
    "mapping": "object",
}


def request_body(request: Request) -> dict[str, Any]:
    """Only what every server takes. Temperature and length stay at the server's defaults."""
    agent = request.agent
    messages = [{"role": "system", "content": agent.instructions}] if agent.instructions else []
    body: dict[str, Any] = {"messages": messages}
    if agent.format.chat:
        messages += map(json.loads, request.parts)
        if agent.toolbox.tools:
            body["tools"] = [tool_schema(tool) for tool in agent.toolbox.tools.values()]
    else:
        messages.append({"role": "user", "content": "\n".join(request.parts)})
    if request.stop_sequence:
        body["stop"] = [request.stop_sequence]
    return body


def tool_schema(tool: Tool) -> dict[str, Any]:
    parameters = {
        "type": "object",
        "properties": {parameter.name: _value_schema(parameter) for parameter in tool.parameters},
        "required": [parameter.name for parameter in tool.parameters if parameter.required],
    }
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _value_schema(parameter: Parameter) -> dict[str, Any]:
    names = re.findall(r"\w+", parameter.annotation.lower())
    types = (
        _JSON_TYPES.get(name, "string")
        for name in names
        if name not in ("typing", "optional", "none")
    )
    schema = innermost = dict[str, Any](type=next(types, "string"))
    # OpenAI refuses an array that does not say what its items are.
    while innermost["type"] == "array":
        innermost = innermost.setdefault("items", {"type": next(types, "string")})
    return schema


@dataclass(slots=True)
class _ToolCall:
    id: str
    name: str = ""
    arguments: str = ""


class Assembly:
    """A reply so far. Raises AttributeError, LookupError or TypeError on a misshapen chunk."""

    def __init__(self) -> None:
        self.content = ""
        self.finish_reason: str | None = None
        # Characters of the reply, and of the reasoning that some servers send apart from it.
        self.size = 0
        self.reasoning_size = 0
        self._calls: list[_ToolCall] = []
        self._open_calls: dict[int | None, _ToolCall] = {}

    def add(self, chunk: Any) -> str:
        """Take in a chunk, and return the text in it that a person would want to watch."""
        if not chunk.get("choices"):  # such as a count of tokens
            return ""
        choice = chunk["choices"][0]
        if ending := choice.get("finish_reason"):
            self.finish_reason = str(ending)
        # A server that cannot stream sends the whole message at once.
        delta = choice.get("delta") or choice.get("message") or {}
        self.reasoning_size += len(delta.get("reasoning_content") or delta.get("reasoning") or "")
        text: str = delta.get("content") or delta.get("refusal") or ""
        self.content += text
        text += "".join(map(self._add_to_call, delta.get("tool_calls") or []))
        self.size += len(text)
        return text

    def _add_to_call(self, part: Any) -> str:
        function = part.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        index, call_id = part.get("index"), part.get("id") or ""
        call = self._open_calls.get(index)
        # Some versions of Ollama give every call the index 0, or none, so a new id counts too.
        if call is None or (name and call.name and (not call_id or call_id != call.id)):
            call = self._open_calls[index] = _ToolCall(call_id)
            self._calls.append(call)
        heading = f"\n{name} " if name and not call.name else ""
        call.name = call.name or name
        call.arguments += arguments
        return heading + arguments

    def reply(self, chat: bool) -> str:
        """As a script would hold it. Arguments stay as they came, for the reader to judge."""
        if not self._calls:
            return NATIVE.spell_answer(self.content, 1) if chat else self.content
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in self._calls
        ]
        message = {"role": "assistant", "content": self.content or None, "tool_calls": calls}
        return json.dumps(message, ensure_ascii=False, indent=1)
