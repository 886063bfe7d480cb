"""Read a message, or what a request says beside its messages, whichever provider's it is."""

from __future__ import annotations

from react_core.agent import Tool
from react_core.logs.providers.anthropic import reading as anthropic
from react_core.logs.providers.gemini import reading as gemini
from react_core.logs.providers.message import Item, Message, content_text, mapping, objects
from react_core.logs.providers.openai_chat import reading as openai_chat
from react_core.logs.providers.openai_responses import reading as openai_responses

# Chat Completions is last, since it takes anything that has a role, or any tool with a name.
_READERS = (gemini.read, anthropic.read, openai_responses.read, openai_chat.read)
_TOOL_READERS = (gemini.tools, anthropic.tools, openai_chat.tools)
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")


def read_item(item: Item) -> list[Message] | None:
    """None if it is no provider's message, item or response."""
    return next((found for read in _READERS if (found := read(item)) is not None), None)


def history_of(request: Item) -> list[object]:
    history = request.get("messages") or request.get("input") or request.get("contents") or []
    return history if isinstance(history, list) else [{"role": "user", "content": history}]


def tools_of(request: Item) -> list[Tool]:
    settings = {**mapping(request.get("config")), **request}
    return [
        tool
        for entry in objects(settings.get("tools") or settings.get("functions"))
        for tool in next(filter(None, (read(entry) for read in _TOOL_READERS)), [])
    ]


def instructions_of(request: Item) -> str:
    settings = {**mapping(request.get("config")), **request}
    given = next(filter(None, map(settings.get, _SYSTEM_KEYS)), None)
    content = gemini.read(mapping(given))
    return "".join([message.text for message in content]) if content else content_text(given)
