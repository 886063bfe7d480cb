"""Gemini's `contents`, with keys as the REST API spells them or as the Python SDK does."""

import re
from typing import Any

from react_core.agent import Tool
from react_core.logs.providers.common import (
    Item,
    as_dict,
    dicts_in,
    merge_parts,
    role_of,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message
from react_core.tools.recorded import tool_from_schema

_FINISH_REASONS = {"max_tokens": "length", "safety": "content_filter"}
_CAPITAL = re.compile("[A-Z]")


def read(item: Item) -> list[Message] | None:
    match item:
        case {"candidates": [dict(candidate), *_]}:
            why = text_of(_snake_case(candidate).get("finish_reason")).lower()
            return merge_parts(
                _parts(as_dict(candidate.get("content")), "assistant"),
                "assistant",
                finish_reason=_FINISH_REASONS.get(why, why),
                model=text_of(_snake_case(item).get("model_version")),
            )
        case {"parts": list()} if "role" in item or len(item) == 1:
            role = role_of(item) or "user"
            return merge_parts(_parts(item, role), role)
    return None


def _parts(content: Item, role: str) -> list[Message]:
    parts = content.get("parts")
    listed = parts if isinstance(parts, list) else []
    return [_part(_snake_case(p) if isinstance(p, dict) else {"text": p}, role) for p in listed]


def _part(part: Item, role: str) -> Message:
    if call := as_dict(part.get("function_call")):
        signature = part.get("thought_signature")
        extra = {"google": {"thought_signature": signature}} if signature else None
        return tool_call(call.get("name"), call.get("args"), call.get("id"), extra)
    if given := as_dict(part.get("function_response")):
        return tool_result(given.get("response"), given.get("id"), given.get("name"))
    if code := as_dict(part.get("executable_code")):
        return tool_call("code_execution", {"code": code.get("code")})
    if ran := as_dict(part.get("code_execution_result")):
        return tool_result(
            ran.get("output"), "", "code_execution", ran.get("outcome") != "OUTCOME_OK"
        )
    if call := _snake_case(part.get("tool_call")):
        return tool_call(call.get("tool_type"), call.get("args"), call.get("id"))
    if given := _snake_case(part.get("tool_response")):
        return tool_result(given.get("response"), given.get("id"), given.get("tool_type"))
    if part.get("thought"):
        return Message(role, reasoning=text_of(part.get("text")))
    others = [f"[{key}]" for key in part if key not in ("thought", "thought_signature")]
    return Message(role, text_of(part.get("text", "".join(others))))


def read_tools(entry: Item) -> list[Tool]:
    declared = map(_snake_case, dicts_in(_snake_case(entry).get("function_declarations")))
    return [
        tool_from_schema(
            each.get("name"),
            each.get("description"),
            each.get("parameters_json_schema") or _json_schema(each.get("parameters")),
        )
        for each in declared
    ]


def _json_schema(schema: Any) -> Any:
    """Gemini writes a type in capitals, and has `nullable` in place of a second type."""
    if not isinstance(schema, dict):
        return list(map(_json_schema, schema)) if isinstance(schema, list) else schema
    plain = {key: _json_schema(value) for key, value in schema.items() if value is not None}
    if isinstance(kind := plain.get("type"), str):
        plain["type"] = [kind.lower(), "null"] if plain.pop("nullable", False) else kind.lower()
    return plain


def _snake_case(value: object) -> Item:
    """Keys in snake case, less those that the SDK leaves as None."""
    return {
        _CAPITAL.sub(lambda capital: f"_{capital[0].lower()}", key): inner
        for key, inner in as_dict(value).items()
        if inner is not None
    }
