"""LangChain's messages, from `messages_to_dict`, `model_dump`, `dumps`, `repr` or `str`."""

from react_core.logs.literals import FIELDS_ONLY
from react_core.logs.providers import anthropic, openai_chat, openai_responses
from react_core.logs.providers.common import (
    Item,
    as_dict,
    class_of,
    content_text,
    dicts_in,
    merge_parts,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message

# The start of the result that LangChain gives a call of its structured-output tool.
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


def read(item: Item) -> list[Message] | None:
    match item:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            return read({**fields, "type": name})
        case {"type": str(kind), "data": {"content": _} as fields}:
            return read({**fields, "type": kind})
    class_name = _class_by_fields(item) if class_of(item) == FIELDS_ONLY else class_of(item)
    kind = (class_name or text_of(item.get("type"))).removesuffix("Chunk").removesuffix("Message")
    role = _ROLES.get(kind.lower())
    if role is None or "content" not in item or "role" in item:
        return None
    if role == "tool":
        failed = item.get("status") == "error"
        return [tool_result(item["content"], item.get("tool_call_id"), item.get("name"), failed)]
    return _reply(item) if role == "assistant" else [Message(role, content_text(item["content"]))]


def chunk_id(item: Item) -> str:
    """The id of the reply that this is a streamed piece of, if it is one."""
    is_chunk = "AIMessageChunk" in (class_of(item), item.get("type")) or "tool_call_chunks" in item
    return text_of(item.get("id")) if is_chunk else ""


def _class_by_fields(fields: Item) -> str:
    if "tool_call_id" in fields:
        return "Tool"
    if "tool_calls" in fields or any(map(fields.get, ("response_metadata", "usage_metadata"))):
        return "AI"
    return "Human" if "additional_kwargs" in fields else ""


def _reply(item: Item) -> list[Message]:
    extra, metadata = as_dict(item.get("additional_kwargs")), as_dict(item.get("response_metadata"))
    listed = dicts_in(item.get("tool_calls")) + dicts_in(item.get("invalid_tool_calls"))
    calls = [tool_call(call.get("name"), call.get("args"), call.get("id")) for call in listed]
    why = (
        metadata.get("finish_reason") or metadata.get("stop_reason") or metadata.get("done_reason")
    )
    why = why or as_dict(metadata.get("incomplete_details")).get("reason")
    why = anthropic.finish_reason(text_of(why).lower().replace("max_output_", "max_"))
    return merge_parts(
        [
            Message("assistant", reasoning=text_of(extra.get("reasoning_content"))),
            *_content(item["content"] or extra.get("refusal")),
            *(calls or openai_chat.calls_in(extra)),
        ],
        "assistant",
        finish_reason=why,
        model=text_of(metadata.get("model_name") or metadata.get("model")),
    )


def _content(content: object) -> list[Message]:
    """Blocks are LangChain's own, or the provider's as they came."""
    parts: list[Message] = []
    for each in content if isinstance(content, list) else [content]:
        match block := as_dict(each):
            case {"type": kind} if kind in _CALL_BLOCKS:
                pass
            case {"type": "reasoning", "reasoning": text}:
                parts.append(Message("assistant", reasoning=text_of(text)))
            case {"type": "server_tool_call"}:
                parts.append(tool_call(block.get("name"), block.get("args"), block.get("id")))
            case {"type": "server_tool_result"}:
                failed = block.get("status") == "error"
                parts.append(
                    tool_result(block.get("output"), block.get("tool_call_id"), "", failed)
                )
            case _:
                parts += openai_responses.read(block) or anthropic.read_content([each], "assistant")
    return parts
