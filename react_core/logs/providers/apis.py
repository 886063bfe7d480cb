"""Messages as the models' own APIs have them: OpenAI's two, Anthropic, Bedrock and Gemini."""

import re
from dataclasses import replace
from typing import Any

from react_core.logs import make
from react_core.logs.logged import LoggedMessage, Messages
from react_core.logs.providers.common import (
    Item,
    as_dict,
    as_list,
    content_text,
    dicts_in,
    part_text,
    role_of,
    text_of,
)

_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking")
_METADATA_KEYS = ("type", "id", "call_id", "status", "name", "provider_data", "server_label")
# Where a tool that OpenAI runs itself leaves what it found.
_RESULT_KEYS = ("error", "output", "outputs", "results", "result")
_CAPITAL = re.compile("[A-Z]")


def read_chat(item: Item) -> Messages | None:
    """OpenAI's Chat Completions. A plain text message of any provider has this shape too."""
    match item:
        case {"choices": [{"message": {"role": _} as message} as choice, *_]}:
            facts = {"finish_reason": choice.get("finish_reason"), "model": item.get("model")}
            return read_chat({**message, **facts})
    if "role" not in item:
        return None
    role, content, error = role_of(item), item.get("content"), item.get("error")
    if role == "tool":
        failed = error or item.get("status") == "error" or item.get("is_error", item.get("isError"))
        # Inspect keeps the error's text apart.
        content = as_dict(error).get("message") or (error if content is None else content)
        name = item.get("name") or item.get("tool_name")
        return [make.result(content, item.get("tool_call_id"), name, failed)]
    text = make.words(role, content_text(item.get("refusal") if content is None else content))
    if role != "assistant":
        return [text]
    reasoning = item.get("reasoning_content") or item.get("reasoning") or item.get("thinking")
    parts, why = [text, make.thought(reasoning), *chat_calls(item)], item.get("finish_reason")
    return make.merged(parts, role, why, item.get("model"), extra_content=item.get("extra_content"))


def chat_calls(message: Item) -> Messages:
    calls = []
    for given in as_list(message.get("tool_calls") or message.get("function_call") or []):
        entry = given if isinstance(given, dict) else {"arguments": given}
        function = as_dict(entry.get("function")) or entry
        if custom := as_dict(entry.get("custom")):
            function = {"name": custom.get("name"), "arguments": {"input": custom.get("input")}}
        name = function.get("name", function.get("function"))
        arguments = function.get("arguments", function.get("args"))
        calls.append(make.call(name, arguments, entry.get("id"), entry.get("extra_content")))
    return calls


def read_responses(item: Item) -> Messages | None:
    """OpenAI's Responses API, whose items are also what the Agents SDK keeps."""
    if "raw_item" in item:  # the Agents SDK wraps each item of a run
        return read_responses(as_dict(item["raw_item"]))
    if item.get("object") == "response":
        items = dicts_in(item.get("output"))
        own = [m for each in items for m in read_responses(each) or [make.words(each.get("type"))]]
        why = as_dict(item.get("incomplete_details")).get("reason")
        ending = make.merged([], "assistant", why, item.get("model"), partial=True)
        return own if own and own[-1].role == "tool" else own + ending
    kind, id = text_of(item.get("type")), item.get("call_id") or item.get("id")
    failed, results = item.get("status") == "failed", []
    if kind.endswith("_call_output") or kind == "tool_search_output":
        return [make.result(item.get("output", item.get("tools")), id, item.get("name"), failed)]
    if kind == "reasoning":
        parts = dicts_in(item.get("summary")) + dicts_in(item.get("content"))
        reply = make.thought("\n".join([text_of(part.get("text")) for part in parts]))
    elif kind == "message" and role_of(item) == "assistant" and "stop_reason" not in item:
        reply = make.words("assistant", content_text(item.get("content")))
    elif kind.endswith("_call") and kind not in ("tool_call", "invalid_tool_call"):
        name, skipped = (
            item.get("name") or kind.removesuffix("_call"),
            _METADATA_KEYS + _RESULT_KEYS,
        )
        given = {k: v for k, v in item.items() if k not in skipped and v is not None}
        reply = make.call(name, item.get("arguments", given), id)
        if not item.get("call_id") and kind != "function_call":  # OpenAI ran it
            found = next(filter(None, map(item.get, _RESULT_KEYS)), f"[{item.get('status')}]")
            failed = failed or bool(item.get("error"))
            found = "[image]" if kind == "image_generation_call" and not failed else found
            results = [make.result(found, id, name, failed)]
    else:
        return None
    why = "length" if item.get("status") == "incomplete" else ""
    model = text_of(as_dict(item.get("provider_data")).get("model"))
    return [replace(reply, partial=True, finish_reason=why, model=model), *results]


def read_anthropic(item: Item) -> Messages | None:
    kinds = (text_of(block.get("type")) for block in dicts_in(item.get("content")))
    has_own = "stop_reason" in item or any(kind.endswith(_ANTHROPIC_BLOCKS) for kind in kinds)
    if "role" not in item or item.get("tool_calls") or not has_own:
        return None
    parts = [anthropic_block(block, role_of(item)) for block in as_list(item.get("content"))]
    # A program may log each block of one reply as a message of its own.
    why, partial = item.get("stop_reason"), "stop_reason" in item
    return make.merged(parts, role_of(item), why, item.get("model"), partial=partial)


def anthropic_block(block: object, role: str) -> LoggedMessage:
    if not isinstance(block, dict):
        return make.words(role, block)
    kind, content = text_of(block.get("type")), block.get("content")
    if kind.endswith("tool_use"):
        return make.call(block.get("name"), block.get("input"), block.get("id"))
    if kind.endswith("tool_result"):
        failed = block.get("is_error") or "error_code" in as_dict(content)
        return make.result(content, block.get("tool_use_id"), failed=failed)
    if kind.endswith("thinking"):
        return make.thought(block.get("thinking", "[redacted]"))
    return make.words(role, part_text(block))


def read_bedrock(item: Item) -> Messages | None:
    """The Converse API, whose messages Strands keeps. A block's one key says what it is."""
    match item:
        case {"output": {"message": dict(message)}, "stopReason": why}:
            return read_bedrock({**message, "stopReason": why})
    blocks, role = dicts_in(item.get("content")), role_of(item)
    keys = {key for block in blocks for key in block}
    if not role or "type" in keys or not keys & {"text", "toolUse", "toolResult"}:
        return None
    parts = [_bedrock_block(block, role) for block in blocks if "cachePoint" not in block]
    return make.merged(parts, role, item.get("stopReason"))


def _bedrock_block(block: Item, role: str) -> LoggedMessage:
    match block:
        case {"toolUse": dict(call)}:
            return make.call(call.get("name"), call.get("input"), call.get("toolUseId"))
        case {"toolResult": dict(result)}:
            texts = [_bedrock_block(each, role).text for each in dicts_in(result.get("content"))]
            failed = result.get("status") == "error"
            return make.result("\n".join(texts), result.get("toolUseId"), failed=failed)
        case {"reasoningContent": dict(reasoning)}:
            return make.thought(as_dict(reasoning.get("reasoningText")).get("text"))
        case {"text": value} | {"json": value}:
            return make.words(role, value)
    return make.words(role, f"[{next(iter(block), '')}]")


def read_gemini(item: Item) -> Messages | None:
    """With keys as the REST API spells them, or as the Python SDK does."""
    match item:
        case {"candidates": [dict(candidate), *_]}:
            role, parts = "assistant", as_dict(candidate.get("content")).get("parts") or []
            why = _snake_case(candidate).get("finish_reason")
        case {"parts": list(parts)} if "role" in item or len(item) == 1:
            role, why = role_of(item) or "user", ""
        case _:
            return None
    read = [_gemini_part(part, role) for part in as_list(parts)]
    return make.merged(read, role, why, _snake_case(item).get("model_version"))


def _gemini_part(value: object, role: str) -> LoggedMessage:
    part = _snake_case(value) if isinstance(value, dict) else {"text": value}
    if call := _snake_case(part.get("function_call") or part.get("tool_call")):
        name, signature = call.get("name", call.get("tool_type")), part.get("thought_signature")
        extra = {"google": {"thought_signature": signature}} if signature else None
        return make.call(name, call.get("args"), call.get("id"), extra)
    if given := _snake_case(part.get("function_response") or part.get("tool_response")):
        name = given.get("name", given.get("tool_type"))
        return make.result(given.get("response"), given.get("id"), name)
    if code := as_dict(part.get("executable_code")):
        return make.call("code_execution", {"code": code.get("code")})
    if ran := as_dict(part.get("code_execution_result")):
        failed = ran.get("outcome") != "OUTCOME_OK"
        return make.result(ran.get("output"), "", "code_execution", failed)
    if part.get("thought"):
        return make.thought(part.get("text"))
    others = [f"[{key}]" for key in part if key not in ("thought", "thought_signature")]
    return make.words(role, part.get("text", "".join(others)))


def gemini_tools(entry: Item) -> list[Item]:
    return [
        {**t, "parameters": t.get("parameters_json_schema") or _json_schema(t.get("parameters"))}
        for t in map(_snake_case, dicts_in(_snake_case(entry).get("function_declarations")))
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
    pairs = as_dict(value).items()
    return {_CAPITAL.sub(r"_\g<0>", key).lower(): v for key, v in pairs if v is not None}
