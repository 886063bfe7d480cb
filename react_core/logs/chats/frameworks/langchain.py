"""LangChain's messages, from `messages_to_dict`, `model_dump`, `dumps`, `repr` or `str`."""

from __future__ import annotations

from react_core.logs.chats.values import FIELDS_ONLY
from react_core.logs.providers.anthropic import reading as anthropic
from react_core.logs.providers.message import (
    Item,
    Message,
    calling,
    content_text,
    gathered,
    mapping,
    objects,
    result,
    text_of,
)
from react_core.logs.providers.openai_chat import reading as openai_chat
from react_core.logs.providers.openai_responses import reading as openai_responses

# How it begins its result for a call of the tool that carries a structured answer.
OUTPUT_RETURNED = "Returning structured response: "

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "tool",
}
# In the content, these repeat what `tool_calls` has.
_CALL_BLOCKS = ("tool_use", "tool_call", "function_call", "invalid_tool_call", "tool_call_chunk")


def read(item: Item, class_name: str = "") -> list[Message] | None:
    match item:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            return read(fields, name)
        case {"type": str(kind), "data": {"content": _} as fields}:
            return read({**fields, "type": kind})
    if class_name == FIELDS_ONLY:
        class_name = _class_of(item)
    kind = (class_name or text_of(item.get("type"))).removesuffix("Chunk").removesuffix("Message")
    role = _ROLES.get(kind.lower())
    if role is None or "content" not in item or "role" in item:
        return None
    if role == "tool":
        failed = item.get("status") == "error"
        return [result(item["content"], item.get("tool_call_id"), item.get("name"), failed)]
    return _reply(item) if role == "assistant" else [Message(role, content_text(item["content"]))]


def chunk_id(item: Item, class_name: str) -> str:
    """The id of the reply that this is a streamed piece of, if it is one."""
    is_chunk = "AIMessageChunk" in (class_name, item.get("type")) or "tool_call_chunks" in item
    return text_of(item.get("id")) if is_chunk else ""


def _class_of(fields: Item) -> str:
    if "tool_call_id" in fields:
        return "Tool"
    if "tool_calls" in fields or any(map(fields.get, ("response_metadata", "usage_metadata"))):
        return "AI"
    return "Human" if "additional_kwargs" in fields else ""


def _reply(item: Item) -> list[Message]:
    extra, facts = mapping(item.get("additional_kwargs")), mapping(item.get("response_metadata"))
    listed = objects(item.get("tool_calls")) + objects(item.get("invalid_tool_calls"))
    calls = [calling(call.get("name"), call.get("args"), call.get("id")) for call in listed]
    why = facts.get("finish_reason") or facts.get("stop_reason") or facts.get("done_reason")
    why = why or mapping(facts.get("incomplete_details")).get("reason")
    why = anthropic.finish_reason(text_of(why).lower().replace("max_output_", "max_"))
    return gathered(
        [
            Message("assistant", reasoning=text_of(extra.get("reasoning_content"))),
            *_content(item["content"] or extra.get("refusal")),
            *(calls or openai_chat.calls_in(extra)),
        ],
        "assistant",
        finish_reason=why,
        model=text_of(facts.get("model_name") or facts.get("model")),
    )


def _content(content: object) -> list[Message]:
    """Blocks are LangChain's own, or the provider's as they came."""
    parts: list[Message] = []
    for each in content if isinstance(content, list) else [content]:
        match block := mapping(each):
            case {"type": kind} if kind in _CALL_BLOCKS:
                pass
            case {"type": "reasoning", "reasoning": text}:
                parts.append(Message("assistant", reasoning=text_of(text)))
            case {"type": "server_tool_call"}:
                parts.append(calling(block.get("name"), block.get("args"), block.get("id")))
            case {"type": "server_tool_result"}:
                failed = block.get("status") == "error"
                parts.append(result(block.get("output"), block.get("tool_call_id"), "", failed))
            case _:
                parts += openai_responses.read(block) or anthropic.read_content([each], "assistant")
    return parts
