"""Messages that are lists of parts: OpenTelemetry's GenAI, Bedrock's and the Vercel AI SDK's."""

from react_core.logs.providers import anthropic
from react_core.logs.providers.common import (
    Item,
    as_dict,
    content_text,
    dicts_in,
    merge_parts,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message

_VERCEL_PARTS = ("tool-", "dynamic-tool", "step-start")
_HAS_OUTPUT = ("output-available", "result")
_DENIED = "[The user denied this call.]"


def read_genai(item: Item) -> list[Message] | None:
    if "role" not in item or not any("type" in part for part in dicts_in(item.get("parts"))):
        return None
    role, why = role_of(item), finish_reason(item.get("finish_reason"))
    return merge_parts(read_parts(item["parts"], role), role, finish_reason=why)


def read_parts(parts: object, role: str) -> list[Message]:
    return (
        [Message(role, parts)]
        if isinstance(parts, str)
        else [_part(p, role) for p in dicts_in(parts)]
    )


def _part(part: Item, role: str) -> Message:
    kind = text_of(part.get("type"))
    if kind.endswith("tool_call"):
        return tool_call(part.get("name"), part.get("arguments", part.get(kind)), part.get("id"))
    if kind.endswith("tool_call_response"):
        given = part.get("response", part.get("result", part.get(kind)))
        return tool_result(given, part.get("id"), part.get("name"))
    if kind == "reasoning" or kind == "thinking":
        return Message(role, reasoning=text_of(part.get("content")))
    return Message(
        role, text_of(part.get("content", part.get("text"))) if kind == "text" else f"[{kind}]"
    )


def finish_reason(word: object) -> str:
    """In OpenAI's words."""
    return "tool_calls" if word == "tool_call" else anthropic.finish_reason(word)


def read_bedrock(item: Item) -> list[Message] | None:
    """The Converse API, whose messages Strands keeps. A block's one key says what it is."""
    match item:
        case {"output": {"message": dict(message)}, "stopReason": why}:
            return read_bedrock({**message, "stopReason": why})
    blocks, role = dicts_in(item.get("content")), role_of(item)
    keys = {key for block in blocks for key in block}
    if not role or "type" in keys or not keys & {"text", "toolUse", "toolResult"}:
        return None
    parts = [_bedrock_block(block, role) for block in blocks if "cachePoint" not in block]
    return merge_parts(parts, role, finish_reason=finish_reason(item.get("stopReason")))


def _bedrock_block(block: Item, role: str) -> Message:
    match block:
        case {"toolUse": dict(call)}:
            return tool_call(call.get("name"), call.get("input"), call.get("toolUseId"))
        case {"toolResult": dict(result)}:
            texts = [_bedrock_block(each, role).text for each in dicts_in(result.get("content"))]
            failed = result.get("status") == "error"
            return tool_result("\n".join(texts), result.get("toolUseId"), failed=failed)
        case {"reasoningContent": dict(thought)}:
            text = as_dict(thought.get("reasoningText")).get("text")
            return Message(role, reasoning=text_of(text))
        case {"text": value} | {"json": value}:
            return Message(role, text_of(value))
    return Message(role, f"[{next(iter(block), '')}]")


def read_vercel(item: Item) -> list[Message] | None:
    """Model messages have `content`. A UI message has `parts`, with all the steps of a turn."""
    parts, role = dicts_in(item.get("parts") or item.get("content")), role_of(item)
    kinds = [text_of(part.get("type")) for part in parts]
    reasons = any(part.get("type") == "reasoning" and "text" in part for part in parts)
    if not role or not (reasons or any(kind.startswith(_VERCEL_PARTS) for kind in kinds)):
        return None
    steps: list[list[Message]] = [[]]
    for kind, part in zip(kinds, parts, strict=True):
        if kind == "step-start":
            steps.append([])
        elif (own := _vercel_part(kind, part, role)) is None:
            return None
        else:
            steps[-1] += own
    # A UI message has each result beside its call, though the calls of a step came together.
    ordered = (sorted(step, key=lambda part: part.role == "tool") for step in steps if step)
    return [message for step in ordered for message in merge_parts(step, role)]


def _vercel_part(kind: str, part: Item, role: str) -> list[Message] | None:
    """Version 4 has `args` and `result` for `input` and `output`."""
    if kind in ("text", "reasoning"):
        text = text_of(part.get("text", part.get("reasoning")))
        return [Message(role, text) if kind == "text" else Message(role, reasoning=text)]
    if kind.startswith("tool-approval") or not kind.startswith(_VERCEL_PARTS):
        return [Message(role, f"[{kind}]")] if kind in ("file", "image") else []
    part = as_dict(part.get("toolInvocation")) or part
    if "toolCallId" not in part:
        return None
    id, name = part["toolCallId"], part.get("toolName") or kind.removeprefix("tool-")
    output, state = part.get("output", part.get("result")), part.get("state")
    if kind == "tool-result":
        match output:
            case {"type": "execution-denied"}:
                return [tool_result(output.get("reason") or _DENIED, id, name, True)]
            case {"type": str(form), "value": value}:
                return [tool_result(content_text(value), id, name, form.startswith("error"))]
        return [tool_result(output, id, name, bool(part.get("isError")))]
    call = tool_call(name, part.get("input", part.get("rawInput", part.get("args"))), id)
    if state in ("output-error", "output-denied"):
        return [call, tool_result(part.get("errorText") or _DENIED, id, name, True)]
    return [call, tool_result(output, id, name)] if state in _HAS_OUTPUT else [call]
