"""pydantic-ai's requests and responses, from `all_messages_json()` or `repr`."""

import re

from react_core.logs.providers.common import (
    Item,
    as_dict,
    class_of,
    dicts_in,
    merge_parts,
    text_of,
    tool_call,
    tool_result,
)
from react_core.logs.providers.parts import finish_reason
from react_core.messages import Message

# The result that pydantic-ai gives a call of its structured-output tool.
OUTPUT_ACCEPTED = "Final result processed."

_KINDS = {"ModelRequest": "request", "ModelResponse": "response"}
_WORD = re.compile("[A-Z][a-z]+")


def read(item: Item) -> list[Message] | None:
    kind = _KINDS.get(class_of(item)) or item.get("kind")
    if kind not in _KINDS.values() or "parts" not in item:
        return None
    if kind == "request":
        instructions = text_of(item.get("instructions"))
        parts = [_part(part, "user") for part in dicts_in(item["parts"])]
        return [Message("system", instructions), *parts] if instructions or not parts else parts
    return merge_parts(
        [_part(part, "assistant") for part in dicts_in(item["parts"])],
        "assistant",
        finish_reason=finish_reason(item.get("finish_reason")),
        model=text_of(item.get("model_name")),
    )


def _part(part: Item, role: str) -> Message:
    words = _WORD.findall(class_of(part).removesuffix("Part"))
    kind = text_of(part.get("part_kind")) or "-".join(words).lower()
    content, name, id = part.get("content"), part.get("tool_name"), part.get("tool_call_id")
    if kind.endswith("tool-call"):
        return tool_call(name, part.get("args"), id)
    if kind.endswith("tool-return") or (kind == "retry-prompt" and name):
        failed = kind == "retry-prompt" or part.get("outcome", "success") != "success"
        return tool_result(text_of(content), id, name, failed)
    if kind == "thinking":
        return Message(role, reasoning=text_of(content))
    if kind == "system-prompt":
        return Message("system", text_of(content))
    if kind == "user-prompt" and isinstance(content, list):
        numbered = [
            c if isinstance(c, str) else f"[{as_dict(c).get('kind', 'file')}]" for c in content
        ]
        return Message(role, "\n".join(numbered))
    if kind in ("user-prompt", "text", "retry-prompt", "retry-feedback"):
        return Message(role, text_of(content))
    return Message(role, f"[{kind}]") if role == "assistant" else Message(kind or "?")
