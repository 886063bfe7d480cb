"""OpenTelemetry's GenAI spans, as the SDK's console exporter or OTLP writes them in JSON."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from react_core.errors import InputError
from react_core.logs.chats.chat import Chat, Entry
from react_core.logs.chats.frameworks.pydantic_ai import finish_reason
from react_core.logs.logged import Crash, literal
from react_core.logs.providers.message import (
    Item,
    Message,
    calling,
    gathered,
    mapping,
    objects,
    result,
    role_of,
    text_of,
)
from react_core.logs.providers.reading import read_item, tools_of

_NO_CONTENT = (
    "these OpenTelemetry spans hold no messages; record them on the spans, with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY or your framework's own setting"
)


@dataclass(frozen=True, slots=True)
class _Span:
    attributes: Item
    start: str
    error: Crash | None
    lines: list[int]

    @property
    def operation(self) -> str:
        return text_of(self.attributes.get("gen_ai.operation.name"))

    def parsed(self, key: str) -> Any:
        value = self.attributes.get(f"gen_ai.{key}")
        if isinstance(value, str) and value.startswith("[") and (value := literal(value)) is None:
            raise InputError(
                f"line {self.lines[0] + 1}: gen_ai.{key} is not whole JSON; if it was cut short, "
                "raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
            )
        return value


def read(item: Item, class_name: str = "") -> list[Message] | None:
    """One of a span's messages, which may also be pasted on their own."""
    if "role" not in item or not any("type" in part for part in objects(item.get("parts"))):
        return None
    role, why = role_of(item), finish_reason(item.get("finish_reason"))
    return gathered(_parts(item["parts"], role), role, finish_reason=why)


def is_span(item: Item) -> bool:
    return "attributes" in item and "name" in item and "role" not in item


def chats(found: list[tuple[Item, list[int]]]) -> list[Chat]:
    traces: dict[str, list[_Span]] = defaultdict(list)
    for item, lines in found:
        trace = item.get("traceId") or mapping(item.get("context", item)).get("trace_id")
        traces[text_of(trace)].append(_span(item, lines))
    read = [chat for spans in traces.values() for chat in _trace(spans)]
    if not read and any(span.operation for spans in traces.values() for span in spans):
        raise InputError(_NO_CONTENT)
    return read


def _trace(spans: list[_Span]) -> list[Chat]:
    """Each call of the model repeats the history. Agents that call each other share a trace."""
    spans.sort(key=lambda span: (len(span.start), span.start))
    agents = [span for span in spans if span.operation == "invoke_agent"]
    others = [span for span in spans if span.operation != "invoke_agent"]
    ran = {text_of(span.attributes.get("gen_ai.tool.call.id")): span for span in others}
    ran.pop("", None)
    kept: list[Chat] = []
    by_question: dict[str, Chat] = {}
    for chat in list(filter(None, map(_chat, others))) or filter(None, map(_chat, agents)):
        question = next((e.message.text for e in chat.entries if e.message.role == "user"), "")
        if question not in by_question or not by_question[question].take_in(chat):
            by_question[question] = chat
            kept.append(chat)
    for chat in kept:
        _add_results(chat, ran)
    if kept:
        # The outermost span, or else the last, shows whether the run got over its errors.
        ending = agents[0] if agents else spans[-1]
        kept[0].crash = ending.error
        kept[0].lines += [line for span in spans for line in span.lines]
    return kept


def _chat(span: _Span) -> Chat | None:
    asked, replied = _messages(span, "input", "prompt"), _messages(span, "output", "completion")
    if not any(message.text or message.calls for message in asked + replied):
        return None
    system = gathered(_parts(span.parsed("system_instructions"), "system"), "system")
    model = span.attributes.get(
        "gen_ai.response.model", span.attributes.get("gen_ai.request.model")
    )
    return Chat(
        [Entry(message, span.lines[:1]) for message in asked + replied],
        tools=tools_of({"tools": span.parsed("tool.definitions")}),
        instructions=system[0].text,
        model=text_of(model),
    )


def _add_results(chat: Chat, ran: dict[str, _Span]) -> None:
    """Only a tool's own span says that it failed, or has a result that no model was sent."""
    last = chat.entries[-1]
    for call in last.message.calls:
        span = ran.get(call.id)
        if span and (given := span.attributes.get("gen_ai.tool.call.result")) is not None:
            chat.entries.append(Entry(result(given, call.id, call.name), span.lines[:1]))
    for place, (message, lines) in enumerate(chat.entries):
        if message.call_id in ran and ran[message.call_id].error:
            chat.entries[place] = Entry(replace(message, failed=True), lines)


def _messages(span: _Span, key: str, older_key: str) -> list[Message]:
    messages: list[Message] = []
    for item in objects(span.parsed(f"{key}.messages")) or _numbered(span.attributes, older_key):
        role = role_of(item) or ("assistant" if key == "output" else "user")
        named = {**item, "role": role}
        messages += read(named) or read_item(named) or []
    return messages


def _parts(parts: object, role: str) -> list[Message]:
    return (
        [Message(role, parts)]
        if isinstance(parts, str)
        else [_part(p, role) for p in objects(parts)]
    )


def _part(part: Item, role: str) -> Message:
    kind = text_of(part.get("type"))
    if kind.endswith("tool_call"):
        return calling(part.get("name"), part.get("arguments", part.get(kind)), part.get("id"))
    if kind.endswith("tool_call_response"):
        given = part.get("response", part.get("result", part.get(kind)))
        return result(given, part.get("id"), part.get("name"))
    if kind == "reasoning" or kind == "thinking":
        return Message(role, reasoning=text_of(part.get("content")))
    return Message(role, text_of(part.get("content")) if kind == "text" else f"[{kind}]")


def _numbered(attributes: Item, name: str) -> list[Item]:
    """Before the convention had messages, they were keys such as `gen_ai.prompt.0.role`."""
    messages: dict[int, dict[str, Any]] = defaultdict(dict)
    calls: dict[tuple[int, str], dict[str, Any]] = {}
    for key, value in attributes.items():
        match key.split("."):
            case ["gen_ai", kind, number, *rest] if kind == name and number[:9].isdecimal():
                message = messages[at := int(number[:9])]
                if rest[:1] != ["tool_calls"] or len(rest) < 3:
                    message[".".join(rest)] = value
                    continue
                if (at, rest[1]) not in calls:
                    message.setdefault("listed", []).append(calls.setdefault((at, rest[1]), {}))
                calls[at, rest[1]][rest[-1]] = value
    return [{"tool_calls": m.get("listed"), **m} for _, m in sorted(messages.items())]


def _span(item: Item, lines: list[int]) -> _Span:
    attributes, status = _attributes(item), mapping(item.get("status"))
    start = text_of(item.get("start_time") or item.get("startTimeUnixNano"))
    code = text_of(status.get("status_code") or status.get("code"))
    error = None
    if code.endswith("ERROR") or code == "2" or "error.type" in attributes:
        events = map(_attributes, reversed(objects(item.get("events"))))
        raised = next((event for event in events if "exception.type" in event), {})
        kind = text_of(raised.get("exception.type") or attributes.get("error.type") or "Exception")
        said = raised.get("exception.message") or status.get("description") or status.get("message")
        error = Crash(
            kind.rpartition(".")[2], text_of(said), text_of(raised.get("exception.stacktrace"))
        )
    return _Span(attributes, start, error, lines)


def _attributes(owner: Item) -> Item:
    given = owner.get("attributes")
    return mapping(given) or _any_value({"kvlistValue": {"values": given}})


def _any_value(value: object) -> Any:
    """OTLP wraps each value in an object that names its type."""
    match value:
        case {"kvlistValue": pairs}:
            listed = objects(mapping(pairs).get("values"))
            return {text_of(pair.get("key")): _any_value(pair.get("value")) for pair in listed}
        case {"arrayValue": array}:
            return list(map(_any_value, objects(mapping(array).get("values"))))
        case {"intValue": str(digits)}:
            return literal(digits)
    return next(iter(mapping(value).values()), None)
