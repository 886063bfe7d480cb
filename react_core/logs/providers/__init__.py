"""The shapes that providers and frameworks give a message. Each module maps one to `Message`."""

from react_core.agent import Tool
from react_core.logs.providers import (
    anthropic,
    gemini,
    langchain,
    openai_chat,
    openai_responses,
    parts,
    pydantic_ai,
)
from react_core.logs.providers.common import Item, as_dict, content_text, dicts_in
from react_core.messages import Message

# Each `read` gives None for an item that is not in its shape. Chat Completions is last, since it
# takes any item that has a role, and any tool that has a name.
_SHAPES = (
    langchain.read,
    pydantic_ai.read,
    parts.read_vercel,
    parts.read_bedrock,
    parts.read_genai,
    gemini.read,
    anthropic.read,
    openai_responses.read,
    openai_chat.read,
)
_TOOL_SHAPES = (gemini.read_tools, anthropic.read_tools, openai_chat.read_tools)
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")


def read_item(item: Item) -> list[Message] | None:
    """The messages in a message, an item or a whole response. None if it is in no known shape."""
    return next((found for read in _SHAPES if (found := read(item)) is not None), None)


def history_of(request: Item) -> list[object]:
    history = request.get("messages") or request.get("input") or request.get("contents") or []
    return history if isinstance(history, list) else [{"role": "user", "content": history}]


def tools_of(request: Item) -> list[Tool]:
    settings = {**as_dict(request.get("config")), **request}
    return [
        tool
        for entry in dicts_in(settings.get("tools") or settings.get("functions"))
        for tool in next(filter(None, (read(entry) for read in _TOOL_SHAPES)), [])
    ]


def instructions_of(request: Item) -> str:
    settings = {**as_dict(request.get("config")), **request}
    given = next(filter(None, map(settings.get, _SYSTEM_KEYS)), None)
    content = gemini.read(as_dict(given))
    return "".join([message.text for message in content]) if content else content_text(given)
