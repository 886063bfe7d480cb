"""The Chat Completions wire format: a request's body, and a reply put together from its chunks."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from react_core import limits
from react_core.agent import Agent, Request, Tool
from react_core.arguments import schema_of
from react_core.formats.native import NATIVE

# Leaves room, under the limit on a reply, for the reply itself.
_MOST_REASONING = limits.TEXT_CHARACTERS // 2


def request_body(request: Request) -> dict[str, Any]:
    """Only what every server takes. Temperature and length stay at the server's defaults."""
    agent = request.agent
    messages = [{"role": "system", "content": agent.instructions}] if agent.instructions else []
    body: dict[str, Any] = {"messages": messages}
    if agent.format.chat:
        messages += [entry.message.to_openai() for entry in request.entries if entry.message]
        if schemas := tool_schemas(agent):
            body["tools"] = schemas
    else:
        messages.append(
            {"role": "user", "content": "\n".join(entry.sent for entry in request.entries)}
        )
    if request.stop_sequence:
        body["stop"] = [request.stop_sequence]
    return body


def tool_schemas(agent: Agent) -> list[dict[str, Any]]:
    """A text format sends none: its instructions list the tools."""
    return [*map(tool_schema, agent.toolbox.tools.values())] if agent.format.chat else []


def tool_schema(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": schema_of(tool)}
    return {"type": "function", "function": function}


class ServerError(Exception):
    """An error that arrived in place of a chunk. Its one argument is what the server wrote."""


@dataclass(slots=True)
class _ToolCall:
    id: str
    name: str = ""
    arguments: str = ""
    extra_content: object = None

    def as_written(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": self.arguments}
        extra = {"extra_content": self.extra_content} if self.extra_content else {}
        return {"id": self.id, "type": "function", "function": function, **extra}


class Assembly:
    """A reply so far. Raises AttributeError, LookupError or TypeError on a misshapen chunk."""

    def __init__(self) -> None:
        self.content = ""
        self.finish_reason: str | None = None
        # Characters of the reply, and of the reasoning that some servers send apart from it.
        self.size = 0
        self.reasoning_size = 0
        # What the server wants back with this turn. Reasoning under any other name is not kept,
        # since the servers that send it so refuse a message that has it.
        self._handed_back: dict[str, Any] = {}
        self._calls: list[_ToolCall] = []
        self._open_calls: dict[int | None, _ToolCall] = {}

    def add(self, chunk: Any) -> str:
        """Take in a chunk, and return the text in it that a person would want to watch."""
        choice = (chunk.get("choices") or [{}])[0]  # A count of tokens has none.
        if error := chunk.get("error") or choice.get("error"):
            raise ServerError(error)
        if chunk.get("object") == "error":
            raise ServerError(chunk)
        if ending := choice.get("finish_reason"):
            self.finish_reason = str(ending)
        # A server that cannot stream sends the whole message at once.
        delta = choice.get("delta") or choice.get("message") or {}
        self._add_reasoning(delta)
        text = self._text_in(delta.get("content") or delta.get("refusal") or "")
        self.content += text
        text += "".join(map(self._add_to_call, delta.get("tool_calls") or []))
        self.size += len(text)
        return text

    def _add_reasoning(self, delta: Any) -> None:
        reasoning, kept = delta.get("reasoning_content"), self._handed_back
        self.reasoning_size += len(reasoning or delta.get("reasoning") or "")
        if reasoning is not None:
            so_far = kept.get("reasoning_content", "")
            kept["reasoning_content"] = (so_far + reasoning)[:_MOST_REASONING]
        if extra := delta.get("extra_content"):
            kept["extra_content"] = extra

    def _text_in(self, content: Any) -> str:
        """Mistral's reasoning models send a list of parts."""
        parts = content if isinstance(content, list) else [{"text": content}]
        self.reasoning_size += sum(len(str(part.get("thinking", ""))) for part in parts)
        return "".join(part.get("text", "") for part in parts)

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
        call.extra_content = part.get("extra_content") or call.extra_content
        return heading + arguments

    def reply(self, chat: bool) -> str:
        """As a script would hold it. Arguments stay as they came, for the reader to judge."""
        if self._calls:
            keys = {"tool_calls": [call.as_written() for call in self._calls]}
        elif not (chat and self.content.strip()):
            return self.content
        elif any(self._handed_back.values()):
            keys = {}
        else:
            return NATIVE.spell_answer(self.content, 1)
        message = {"role": "assistant", "content": self.content or None, **keys}
        return json.dumps(message | self._handed_back, ensure_ascii=False, indent=1)
