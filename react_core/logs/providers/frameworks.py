"""Messages as frameworks keep them: LangChain, pydantic-ai, Vercel's AI SDK and OpenTelemetry."""

import re

from react_core.logs import make
from react_core.logs.literals import FIELDS_ONLY, class_of
from react_core.logs.logged import LoggedMessage, Messages
from react_core.logs.providers import apis
from react_core.logs.providers.common import (
    Item,
    as_dict,
    as_list,
    content_text,
    dicts_in,
    role_of,
    text_of,
)

# How pydantic-ai and LangChain begin the result for a call of their structured-output tool.
STRUCTURED_OUTPUT = ("Final result processed.", "Returning structured response: ")

# In LangChain's content, these repeat what `tool_calls` has.
_CALL_BLOCKS = ("tool_use", "tool_call", "function_call", "invalid_tool_call", "tool_call_chunk")
_PYDANTIC_KINDS = {"ModelRequest": "request", "ModelResponse": "response"}
_VERCEL_PARTS = ("tool-", "dynamic-tool", "step-start")
_DENIED = "[The user denied this call.]"


def read_langchain(item: Item) -> Messages | None:
    """From `messages_to_dict`, `model_dump`, `dumps`, `repr` or `str`."""
    match item:
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)}:
            return read_langchain({**fields, "type": kind})
        case {"type": str(kind), "data": {"content": _} as fields}:
            return read_langchain({**fields, "type": kind})
    if "content" not in item or "role" in item:
        return None
    name = _class_by_fields(item) if class_of(item) == FIELDS_ONLY else class_of(item)
    match (name or text_of(item.get("type"))).removesuffix("Chunk").removesuffix("Message").lower():
        case "tool" | "function":
            id, failed = item.get("tool_call_id"), item.get("status") == "error"
            return [make.result(item["content"], id, item.get("name"), failed)]
        case "human" | "system" as kind:
            return [make.words(kind.replace("human", "user"), content_text(item["content"]))]
        case "ai":
            return _langchain_reply(item)
    return None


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


def _langchain_reply(item: Item) -> Messages:
    extra, facts = as_dict(item.get("additional_kwargs")), as_dict(item.get("response_metadata"))
    parts = [make.thought(extra.get("reasoning_content"))]
    # Blocks are LangChain's own, or the provider's as they came.
    for each in as_list(item["content"] or extra.get("refusal")):
        block = as_dict(each)
        if (kind := block.get("type")) == "reasoning" and "reasoning" in block:
            parts.append(make.thought(block["reasoning"]))
        elif kind == "server_tool_call":
            parts.append(make.call(block.get("name"), block.get("args"), block.get("id")))
        elif kind == "server_tool_result":
            failed = block.get("status") == "error"
            parts.append(make.result(block.get("output"), block.get("tool_call_id"), "", failed))
        elif kind not in _CALL_BLOCKS:
            parts += apis.read_responses(block) or [apis.anthropic_block(each, "assistant")]
    listed = dicts_in(item.get("tool_calls")) + dicts_in(item.get("invalid_tool_calls"))
    parts += apis.chat_calls({"tool_calls": listed} if listed else extra)
    why = facts.get("finish_reason") or facts.get("stop_reason") or facts.get("done_reason")
    why = why or as_dict(facts.get("incomplete_details")).get("reason")
    return make.merged(parts, "assistant", why, facts.get("model_name") or facts.get("model"))


def read_pydantic_ai(item: Item) -> Messages | None:
    """From `all_messages_json()` or `repr`."""
    kind = _PYDANTIC_KINDS.get(class_of(item)) or item.get("kind")
    if kind not in _PYDANTIC_KINDS.values() or "parts" not in item:
        return None
    role = "user" if kind == "request" else "assistant"
    parts = [_pydantic_part(part, role) for part in dicts_in(item["parts"])]
    if kind == "response":
        return make.merged(parts, role, item.get("finish_reason"), item.get("model_name"))
    system = make.words("system", item.get("instructions"))
    return [system, *parts] if system.text or not parts else parts


def _pydantic_part(part: Item, role: str) -> LoggedMessage:
    spelled = "-".join(re.findall("[A-Z][a-z]+", class_of(part).removesuffix("Part"))).lower()
    kind = text_of(part.get("part_kind")) or spelled
    content, name, id = part.get("content"), part.get("tool_name"), part.get("tool_call_id")
    if kind.endswith("tool-call"):
        return make.call(name, part.get("args"), id)
    if kind.endswith("tool-return") or (kind == "retry-prompt" and name):
        failed = kind == "retry-prompt" or part.get("outcome", "success") != "success"
        return make.result(text_of(content), id, name, failed)
    if kind == "thinking":
        return make.thought(content)
    if kind == "user-prompt" and isinstance(content, list):
        shown = (
            c if isinstance(c, str) else f"[{as_dict(c).get('kind', 'file')}]" for c in content
        )
        content = "\n".join(shown)
    if kind in ("system-prompt", "user-prompt", "text", "retry-prompt", "retry-feedback"):
        return make.words("system" if kind == "system-prompt" else role, content)
    return make.words(role, f"[{kind}]") if role == "assistant" else make.words(kind or "?")


def read_genai(item: Item) -> Messages | None:
    """OpenTelemetry's convention for generative AI."""
    if "role" not in item or not any("type" in part for part in dicts_in(item.get("parts"))):
        return None
    parts = [_genai_part(part, role_of(item)) for part in dicts_in(item["parts"])]
    return make.merged(parts, role_of(item), item.get("finish_reason"))


def _genai_part(part: Item, role: str) -> LoggedMessage:
    kind = text_of(part.get("type"))
    if kind.endswith("tool_call"):
        return make.call(part.get("name"), part.get("arguments", part.get(kind)), part.get("id"))
    if kind.endswith("tool_call_response"):
        given = part.get("response", part.get("result", part.get(kind)))
        return make.result(given, part.get("id"), part.get("name"))
    if kind in ("reasoning", "thinking"):
        return make.thought(part.get("content"))
    return make.words(
        role, part.get("content", part.get("text")) if kind == "text" else f"[{kind}]"
    )


def read_vercel(item: Item) -> Messages | None:
    """Model messages have `content`. A UI message has `parts`, with all the steps of a turn."""
    parts, role = dicts_in(item.get("parts") or item.get("content")), role_of(item)
    kinds = [text_of(part.get("type")) for part in parts]
    reasons = any(part.get("type") == "reasoning" and "text" in part for part in parts)
    if not role or not (reasons or any(kind.startswith(_VERCEL_PARTS) for kind in kinds)):
        return None
    steps: list[Messages] = [[]]
    for kind, part in zip(kinds, parts, strict=True):
        if kind == "step-start":
            steps.append([])
        elif (own := _vercel_part(kind, part, role)) is None:
            return None
        else:
            steps[-1] += own
    # A UI message has each result beside its call, though the calls of a step came together.
    ordered = (sorted(step, key=lambda part: part.role == "tool") for step in steps if step)
    return [message for step in ordered for message in make.merged(step, role)]


def _vercel_part(kind: str, part: Item, role: str) -> Messages | None:
    """Version 4 has `args` and `result` for `input` and `output`."""
    if kind in ("text", "reasoning"):
        text = part.get("text", part.get("reasoning"))
        return [make.words(role, text) if kind == "text" else make.thought(text)]
    if kind.startswith("tool-approval") or not kind.startswith(_VERCEL_PARTS):
        return [make.words(role, f"[{kind}]")] if kind in ("file", "image") else []
    part = as_dict(part.get("toolInvocation")) or part
    if "toolCallId" not in part:
        return None
    id, name = part["toolCallId"], part.get("toolName") or kind.removeprefix("tool-")
    output, state = part.get("output", part.get("result")), part.get("state")
    if kind == "tool-result":
        match output:
            case {"type": "execution-denied"}:
                return [make.result(output.get("reason") or _DENIED, id, name, True)]
            case {"type": str(form), "value": value}:
                return [make.result(value, id, name, form.startswith("error"))]
        return [make.result(output, id, name, part.get("isError"))]
    call = make.call(name, part.get("input", part.get("rawInput", part.get("args"))), id)
    if state in ("output-error", "output-denied"):
        return [call, make.result(part.get("errorText") or _DENIED, id, name, True)]
    return [call] + [make.result(output, id, name)] * (state in ("output-available", "result"))
