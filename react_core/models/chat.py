"""The Chat Completions wire format: a request's body, and a reply put together from its chunks."""

import json
from dataclasses import replace
from typing import Any

from react_core import limits
from react_core.agent import Agent, Request, Tool
from react_core.arguments import schema_of
from react_core.messages import Call, Message, write_reply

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


class StreamedReply:
    """A reply so far. Raises AttributeError, LookupError or TypeError on a misshapen chunk."""

    def __init__(self) -> None:
        self.content = ""
        self.finish_reason: str | None = None
        # Characters of the reply, and of the reasoning that some servers send apart from it.
        self.size = 0
        self.reasoning_size = 0
        # The server wants these back with this turn. Reasoning under any other name is not kept,
        # since the servers that send it so refuse a message that has it.
        self._reasoning_content: str | None = None
        self._extra_content: object = None
        self._calls: list[Call] = []
        # For each index that the server has used, the position of its latest call.
        self._positions: dict[int | None, int] = {}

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
        reasoning = delta.get("reasoning_content")
        self.reasoning_size += len(reasoning or delta.get("reasoning") or "")
        if reasoning is not None:
            so_far = self._reasoning_content or ""
            self._reasoning_content = (so_far + reasoning)[:_MOST_REASONING]
        self._extra_content = delta.get("extra_content") or self._extra_content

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
        call = self._calls[self._positions[index]] if index in self._positions else None
        # Some versions of Ollama give every call the index 0, or none, so a new id counts too.
        if call is None or (name and call.tool and (not call_id or call_id != call.id)):
            self._positions[index] = len(self._calls)
            self._calls.append(call := Call("", "", call_id))
        self._calls[self._positions[index]] = replace(
            call,
            tool=call.tool or name,
            input=call.arguments + arguments,
            extra_content=part.get("extra_content") or call.extra_content,
        )
        return (f"\n{name} " if name and not call.tool else "") + arguments

    def reply(self, chat: bool) -> str:
        """As a script would hold it. Arguments stay as they came, for the reader to judge."""
        cut_off = self.finish_reason == "length"
        if not (self._calls or (chat and (cut_off or self.content.strip()))):
            return self.content
        keeps_empty_key = self._reasoning_content == "" and self._calls
        return write_reply(
            Message(
                "assistant",
                self.content,
                tuple(self._calls),
                self._reasoning_content or "",
                "length" if cut_off else "",
                self._extra_content,
                other={"reasoning_content": ""} if keeps_empty_key else {},
            )
        )
