"""The shapes that providers and frameworks give a message, each mapped to the one message."""

from react_core.agent import Tool
from react_core.logs.logged import Messages
from react_core.logs.providers import apis, frameworks
from react_core.logs.providers.common import Item, as_dict, content_text, dicts_in
from react_core.tools.recorded import tool_from_schema

# Each gives None for an item that is not in its shape. The last takes any item that has a role.
_SHAPES = (
    frameworks.read_langchain,
    frameworks.read_pydantic_ai,
    frameworks.read_vercel,
    apis.read_bedrock,
    frameworks.read_genai,
    apis.read_gemini,
    apis.read_anthropic,
    apis.read_responses,
    apis.read_chat,
)
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")


def read_item(item: Item) -> Messages | None:
    """The messages in a message, an item or a whole response. None if it is in no known shape."""
    return next((found for read in _SHAPES if (found := read(item)) is not None), None)


def history_of(request: Item) -> list[object]:
    history = request.get("messages") or request.get("input") or request.get("contents") or []
    return history if isinstance(history, list) else [{"role": "user", "content": history}]


def tools_of(request: Item) -> list[Tool]:
    settings, tools = {**as_dict(request.get("config")), **request}, []
    for entry in dicts_in(settings.get("tools") or settings.get("functions")):
        function = as_dict(entry.get("function") or entry.get("custom")) or entry
        for tool in apis.gemini_tools(entry) or [function] * ("name" in function):
            schema = tool.get("input_schema") or tool.get("parameters")
            tools.append(tool_from_schema(tool.get("name"), tool.get("description"), schema))
    return tools


def instructions_of(request: Item) -> str:
    settings = {**as_dict(request.get("config")), **request}
    given = next(filter(None, map(settings.get, _SYSTEM_KEYS)), None)
    content = apis.read_gemini(as_dict(given))
    return "".join([message.text for message in content]) if content else content_text(given)
