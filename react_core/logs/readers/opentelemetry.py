"""OpenTelemetry's GenAI spans, as the SDK's console exporter or OTLP writes them in JSON."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from react_core.errors import InputError
from react_core.logs.chat import Chat, runs_in
from react_core.logs.literals import parse_literal
from react_core.logs.log import Log
from react_core.logs.logged import Crash, LoggedMessage, LoggedRun
from react_core.logs.providers import genai, read_item, tools_of
from react_core.logs.providers.common import (
    Item,
    as_dict,
    dicts_in,
    merge_parts,
    role_of,
    text_of,
    tool_result,
)
from react_core.messages import Message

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
        if (
            isinstance(value, str)
            and value.startswith("[")
            and (value := parse_literal(value)) is None
        ):
            raise InputError(
                f"line {self.lines[0] + 1}: gen_ai.{key} is not whole JSON; if it was cut short, "
                "raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
            )
        return value


def recognises(log: Log) -> bool:
    return "gen_ai." in log.text and bool(log.find(_is_span))


def read(log: Log) -> list[LoggedRun]:
    traces: dict[str, list[_Span]] = defaultdict(list)
    for item in log.find(_is_span):
        if lines := log.lines_between(item.start, item.end):
            trace = item.get("traceId") or as_dict(item.get("context", item)).get("trace_id")
            traces[text_of(trace)].append(_span(item, lines))
    chats = [chat for spans in traces.values() for chat in _trace(spans)]
    if not chats and any(span.operation for spans in traces.values() for span in spans):
        raise InputError(_NO_CONTENT)
    return runs_in(chats, log)


def _is_span(item: Item) -> bool:
    return "attributes" in item and "name" in item and "role" not in item


def _trace(spans: list[_Span]) -> list[Chat]:
    """Each call of the model repeats the history. Agents that call each other share a trace."""
    spans.sort(key=lambda span: (len(span.start), span.start))
    agents = [span for span in spans if span.operation == "invoke_agent"]
    others = [span for span in spans if span.operation != "invoke_agent"]
    tool_spans = {text_of(span.attributes.get("gen_ai.tool.call.id")): span for span in others}
    tool_spans.pop("", None)
    kept: list[Chat] = []
    by_question: dict[str, Chat] = {}
    for chat in list(filter(None, map(_chat, others))) or filter(None, map(_chat, agents)):
        question = next((m.text for m in chat.messages if m.role == "user"), "")
        if question not in by_question or not by_question[question].absorb(chat):
            by_question[question] = chat
            kept.append(chat)
    for chat in kept:
        _add_results(chat, tool_spans)
    if kept:
        # The outermost span, or else the last, shows whether the run ended in an error.
        ending = agents[0] if agents else spans[-1]
        kept[0].crash = ending.error
        kept[0].lines += [line for span in spans for line in span.lines]
    return kept


def _chat(span: _Span) -> Chat | None:
    asked, replied = _messages(span, "input", "prompt"), _messages(span, "output", "completion")
    if not any(message.text or message.calls for message in asked + replied):
        return None
    system = merge_parts(genai.read_parts(span.parsed("system_instructions"), "system"), "system")
    model = span.attributes.get(
        "gen_ai.response.model", span.attributes.get("gen_ai.request.model")
    )
    return Chat(
        [LoggedMessage.at(span.lines[:1], message) for message in asked + replied],
        tools=tools_of({"tools": span.parsed("tool.definitions")}),
        instructions=system[0].text,
        model=text_of(model),
    )


def _add_results(chat: Chat, tool_spans: dict[str, _Span]) -> None:
    """Only a tool's own span says that it failed, or has a result that no model was sent."""
    for call in chat.messages[-1].calls:
        span = tool_spans.get(call.id)
        if span and (given := span.attributes.get("gen_ai.tool.call.result")) is not None:
            result = tool_result(given, call.id, call.tool)
            chat.messages.append(LoggedMessage.at(span.lines[:1], result))
    for place, message in enumerate(chat.messages):
        if message.call_id in tool_spans and tool_spans[message.call_id].error:
            chat.messages[place] = replace(message, failed=True)


def _messages(span: _Span, key: str, older_key: str) -> list[Message]:
    messages: list[Message] = []
    for item in dicts_in(span.parsed(f"{key}.messages")) or _numbered(span.attributes, older_key):
        role = role_of(item) or ("assistant" if key == "output" else "user")
        messages += read_item({**item, "role": role}) or []
    return messages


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
    attributes, status = _attributes(item), as_dict(item.get("status"))
    start = text_of(item.get("start_time") or item.get("startTimeUnixNano"))
    code = text_of(status.get("status_code") or status.get("code"))
    error = None
    if code.endswith("ERROR") or code == "2" or "error.type" in attributes:
        events = map(_attributes, reversed(dicts_in(item.get("events"))))
        raised = next((event for event in events if "exception.type" in event), {})
        kind = text_of(raised.get("exception.type") or attributes.get("error.type") or "Exception")
        said = raised.get("exception.message") or status.get("description") or status.get("message")
        error = Crash(
            kind.rpartition(".")[2], text_of(said), text_of(raised.get("exception.stacktrace"))
        )
    return _Span(attributes, start, error, lines)


def _attributes(owner: Item) -> Item:
    given = owner.get("attributes")
    return as_dict(given) or _any_value({"kvlistValue": {"values": given}})


def _any_value(value: object) -> Any:
    """OTLP wraps each value in an object that names its type."""
    match value:
        case {"kvlistValue": pairs}:
            listed = dicts_in(as_dict(pairs).get("values"))
            return {text_of(pair.get("key")): _any_value(pair.get("value")) for pair in listed}
        case {"arrayValue": array}:
            return list(map(_any_value, dicts_in(as_dict(array).get("values"))))
        case {"intValue": str(digits)}:
            return parse_literal(digits)
    return next(iter(as_dict(value).values()), None)
