"""Traces: OpenTelemetry's spans and events, OpenInference's spans and Langfuse's observations."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from react_core.errors import InputError
from react_core.json_text import parse_literal
from react_core.logs import make
from react_core.logs.log import Log
from react_core.logs.logged import Crash, LoggedRun, Messages
from react_core.logs.merging import Chat
from react_core.logs.providers import history_of, read_item, tools_of
from react_core.logs.providers.common import (
    Item,
    Json,
    as_dict,
    as_list,
    dicts_in,
    role_of,
    text_of,
)
from react_core.logs.readers import smolagents
from react_core.logs.splitting import runs_in

_NO_CONTENT = (
    "these spans hold no messages; record them, with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY or your framework's own setting"
)
_NUMBERED = re.compile(
    r"(\d{1,9})\.(?:message\.|message_content\.|tool_call\.|tool\.)?(?:function\.)?(.*)"
)
_CODE = re.compile(r"(?:<code>|```py(?:thon)?\n)(.*?)(?:</code>|```|\Z)", re.DOTALL)
_START_KEYS = ("start_time", "startTime", "startTimeUnixNano")
_OPERATIONS = {"AGENT": "invoke_agent", "LLM": "chat"}
_COUNTED = ("prompt", "completion")
# How many agents may be waiting for each other at once.
_DEEPEST = 20


@dataclass(slots=True)
class _Span:
    """In the words of the GenAI convention, without `gen_ai.`, whichever convention it came in."""

    trace: str
    start: str
    line: int
    values: Json = field(default_factory=dict)
    error: Crash | None = None
    children: list["_Span"] = field(default_factory=list)

    @property
    def operation(self) -> str:
        return text_of(self.values.get("operation.name"))

    def parsed(self, key: str) -> Any:
        value = self.values.get(key)
        is_json = isinstance(value, str) and value.startswith("[")
        if is_json and (value := parse_literal(str(value))) is None:
            raise InputError(
                f"line {self.line + 1}: gen_ai.{key} is not whole JSON; if it was cut short, "
                "raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
            )
        return value


def read(log: Log) -> list[LoggedRun]:
    if not any(sign in log.text for sign in ("gen_ai.", "openinference.", "GENERATION")):
        return []
    items = log.find(lambda each: _is_observation(each) or "attributes" in each)
    items = [item for item in items if item.end and "role" not in item]
    spans: list[_Span] = []
    by_id: dict[str, _Span] = {}
    # A log's event belongs to a span, which may come after it.
    for item in sorted(items, key=lambda item: "body" in item):
        context, start = as_dict(item.get("context", item)), f"{len(spans):020}"
        id = text_of(context.get("spanId") or context.get("span_id"))
        trace = text_of(context.get("traceId") or context.get("trace_id"))
        if "body" not in item or id not in by_id:
            start = text_of(next(filter(None, map(item.get, _START_KEYS)), start))
            spans.append(_Span(trace, start, log.line_at(item.start)))
            by_id[id] = spans[-1]
        add = _add_observation if _is_observation(item) else _add_span
        (_add_event if "body" in item else add)(by_id[id], item)
    traces = defaultdict(list)
    for span in sorted(spans, key=lambda span: (len(span.start), span.start)):
        traces[span.trace].append(span)
        if parent := by_id.get(span.values.get("parent") or "none"):
            parent.children.append(span)
    chats = [chat for trace in traces.values() for chat in _trace(trace)]
    if not chats and any(span.operation for span in spans):
        raise InputError(_NO_CONTENT)
    for item in items if chats else ():
        log.claim(item.start, item.end)
    return runs_in(chats, log)


def _trace(spans: list[_Span]) -> list[Chat]:
    """Each call of the model repeats the history. Agents that call each other share a trace."""
    agents = [span for span in spans if span.operation == "invoke_agent"]
    if first := next((span for span in spans if span.operation == "step"), None):
        own = [span for span in spans if span.values.get("parent") == first.values["parent"]]
        return [smolagents.chat_of(_memory(own), first.line)]
    # Strands repeats the messages in its spans of tools and of the loop's cycles.
    others = [span for span in spans if not span.operation.startswith(("invoke_agent", "execute_"))]
    kept: list[Chat] = []
    # The sub-agents that ran while a chat waited for a result, by that chat and that call.
    helpers: dict[tuple[int, str], list[Chat]] = {}
    for chat in list(filter(None, map(_chat, others))) or filter(None, map(_chat, agents)):
        for place in reversed(range(len(kept))[-_DEEPEST:]):
            waited_for = kept[place].messages[-1].calls
            if kept[place].absorb(chat) or kept[place].resume(chat):
                if waited_for and kept[place + 1 :]:
                    helpers[id(kept[place]), waited_for[0].id] = kept[place + 1 :]
                    del kept[place + 1 :]
                break
        else:
            kept.append(chat)
    tools = [span for span in spans if any(key.startswith("tool.call.") for key in span.values)]
    by_call = {span.values.get("tool.call.id") or _call_key(span): span for span in tools}

    def finished(chat: Chat) -> Messages:
        messages = []
        for message in _with_results(chat.messages, by_call):
            messages.append(message)
            ran = helpers.pop((id(chat), message.calls[0].id), []) if message.calls else []
            messages += [make.sub_agent(finished(helper)) for helper in ran]
        return messages

    for chat in kept:
        chat.messages = finished(chat)
    if kept:
        # The outermost span, or else the last, shows whether the run ended in an error.
        kept[0].crash = (agents[0] if agents else spans[-1]).error
    return kept


def _memory(spans: list[_Span]) -> list[Item]:
    """smolagents sends its calls back as text, so its spans are read as the steps of its memory."""
    task: Json = {"task": ""}
    steps: list[Item] = [task]
    for span in spans:
        asked = next((each for each in span.children if each.operation == "chat"), span).values
        said = as_dict(as_list(asked.get("output.messages"))[0])
        if span.operation != "step":
            # Outside a step, the model is asked for a plan, or for an answer at the step limit.
            given = {"error": smolagents.AT_LIMIT, "action_output": said.get("content")}
            is_last = span is spans[-1] and len(steps) > 1
            steps.append(
                {**smolagents.EMPTY, **given} if is_last else {"plan": said.get("content")}
            )
            continue
        sent = (
            text_of(each.get("content")) for each in dicts_in(asked.get("input.messages"))[::-1]
        )
        new = next((text for text in sent if text.startswith("New task:\n")), "")
        task["task"] = task["task"] or new.removeprefix("New task:\n")
        code = _CODE.findall(text_of(said.get("content")))[:1]
        calls = [{"name": "python_interpreter", "arguments": each.strip()} for each in code]
        step = {
            "model_output": said.get("content"),
            "tool_calls": said.get("tool_calls") or calls,
            "observations": span.values.get("output"),
            "error": span.error and asdict(span.error),
            "token_usage": asked.get("usage"),
        }
        managed = (each for each in span.children if each.operation == "invoke_agent")
        steps += [step, *({"managed_agent": _memory(agent.children)} for agent in managed)]
    return steps


def _chat(span: _Span) -> Chat | None:
    values, lines = span.values, [span.line]
    asked = _messages(span.parsed("input.messages"), "user")
    # Each item of the output is a choice, unless they are the Responses API's parts of one.
    replied = _messages(span.parsed("output.messages"), "assistant")
    if all(each.role == "assistant" and not each.partial for each in replied):
        del replied[1:]
    if not any(message.text or message.calls for message in asked + replied):
        return None
    if replied and not replied[-1].finish_reason:
        why = as_list(span.parsed("response.finish_reasons") or "")[0]
        replied[-1] = replace(replied[-1], finish_reason=make.finish_reason(why))
    usage = {key.removeprefix("usage."): n for key, n in values.items() if key.startswith("usage.")}
    given = span.parsed("system_instructions")
    system = _messages([{"parts" if isinstance(given, list) else "content": given}], "system")
    return Chat(
        [replace(message, lines=lines) for message in asked]
        + make.logged(replied, usage or values.get("usage"), lines),
        span.line,
        tools_of({"tools": span.parsed("tool.definitions")}),
        instructions=system[0].text,
        model=text_of(values.get("response.model", values.get("request.model"))),
    )


def _messages(items: object, role: str) -> Messages:
    messages: Messages = []
    for item in dicts_in(items):
        own = read_item(item) if "type" in item else None
        messages += own or read_item({**item, "role": role_of(item) or role}) or []
    return messages


def _call_key(span: _Span) -> str:
    return _key(*(text_of(span.values.get(key)) for key in ("tool.name", "tool.call.arguments")))


def _key(tool: str, arguments: str) -> str:
    return json.dumps([tool, parse_literal(arguments)], sort_keys=True)


def _with_results(messages: Messages, by_call: dict[str, _Span]) -> Messages:
    """Only a tool's own span says that it failed, or has a result that no model was sent."""
    calls = [call for message in messages for call in message.calls]
    keys = [_key(call.tool, call.arguments) for call in calls]
    # A span with no id is known by its arguments, if only one call has them.
    unique = {key: by_call.get(key) for key, count in Counter(keys).items() if count == 1}
    spans = {c.id: by_call.get(c.id) or unique.get(k) for c, k in zip(calls, keys, strict=True)}
    for call in messages[-1].calls:
        if (span := spans[call.id]) and (given := span.values.get("tool.call.result")) is not None:
            messages = [*messages, make.result(given, call.id, call.tool)]
    failed = {id for id, span in spans.items() if id and span and span.error}
    return [replace(m, failed=True) if m.call_id in failed else m for m in messages]


def _add_span(span: _Span, item: Item) -> None:
    attributes, status = _attributes(item), as_dict(item.get("status"))
    span.values = {k[7:]: value for k, value in attributes.items() if k.startswith("gen_ai.")}
    if "openinference.span.kind" in attributes:
        span.values = _openinference(attributes) | span.values
    span.values["parent"] = text_of(item.get("parent_id") or item.get("parentSpanId"))
    for key, older in (("input.messages", "prompt"), ("output.messages", "completion")):
        span.values.setdefault(key, _numbered(attributes, f"gen_ai.{older}."))
    events = dicts_in(item.get("events"))
    for event in events:
        _add_event(span, event)
    code = text_of(status.get("status_code") or status.get("code") or item.get("status_code"))
    if code.endswith("ERROR") or code == "2" or "error.type" in attributes:
        raised = next((e for e in map(_attributes, reversed(events)) if "exception.type" in e), {})
        kind = text_of(raised.get("exception.type") or attributes.get("error.type") or "Exception")
        said = raised.get("exception.message") or status.get("description") or status.get("message")
        stack = text_of(raised.get("exception.stacktrace"))
        span.error = Crash(kind.rpartition(".")[2], text_of(said), stack)


def _add_event(span: _Span, event: Item) -> None:
    """Before the convention had messages as attributes, each was an event of a span or a log."""
    attributes, given = _attributes(event), event.get("body")
    names = (*map(event.get, ("name", "event_name", "eventName")), attributes.get("event.name"))
    given = _any_value(given) if "kvlistValue" in as_dict(given) else given
    body = as_dict(_decoded(given or attributes.get("gen_ai.event.content"))) or attributes
    values = span.values
    match text_of(next(filter(None, names), "")).split("."):
        case ["gen_ai", role, "message"]:
            said: Item = {"role": role, **body, "content": _blocks(body.get("content"))}
            listed = values["input.messages"] = span.parsed("input.messages") or []
            listed += [{"tool_call_id": body.get("id"), **said}]
        case ["gen_ai", "choice"] if not values.get("output.messages"):
            said = as_dict(body.get("message")) or {"content": _blocks(body.get("message"))}
            values["output.messages"] = [{"tool_calls": body.get("tool_calls"), **said}]
            values["response.finish_reasons"] = [body.get("finish_reason")]
        case ["gen_ai", "content", "prompt" | "completion" as kind]:
            key = "input.messages" if kind == "prompt" else "output.messages"
            values[key] = attributes.get(f"gen_ai.{kind}")
        case ["gen_ai", "client", *_]:
            values |= {key.removeprefix("gen_ai."): value for key, value in attributes.items()}


def _openinference(attributes: Item) -> dict[str, Any]:
    get, kind = attributes.get, attributes["openinference.span.kind"]
    if kind == "TOOL":
        return {
            "tool.name": get("tool.name"),
            "tool.call.id": text_of(get("tool.id") or get("tool_call.id")),
            "tool.call.arguments": get("input.value"),
            "tool.call.result": get("output.value"),
        }
    is_step = text_of(get("input.value")).startswith('{"memory_step"')
    # It numbers the Responses API's items as it numbers choices. A call that failed has none.
    items = _numbered(attributes, "llm.output_messages.")
    reply = next((item for item in items if item.get("content")), {})
    calls = [call for item in items for call in item["tool_calls"]]
    return {
        "operation.name": "step" if is_step else _OPERATIONS.get(text_of(kind)),
        "output": get("output.value"),
        "input.messages": _numbered(attributes, "llm.input_messages."),
        "output.messages": [{**reply, "tool_calls": calls}] if items else None,
        "tool.definitions": [
            _decoded(tool.get("json_schema")) for tool in _numbered(attributes, "llm.tools.")
        ],
        "response.finish_reasons": [get("llm.finish_reason")],
        "response.model": get("llm.model_name"),
        "usage": {f"{key}_tokens": get(f"llm.token_count.{key}") for key in _COUNTED},
    }


def _numbered(attributes: Item, prefix: str) -> list[Item]:
    """Messages that are flattened to keys such as `gen_ai.prompt.0.tool_calls.0.name`."""
    groups: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix) and (found := _NUMBERED.fullmatch(key, len(prefix))):
            groups[int(found[1])][found[2]] = value
    items: list[Item] = []
    for _, item in sorted(groups.items()):
        texts = [text_of(part.get("text")) for part in _numbered(item, "contents.")]
        calls = _numbered(item, "tool_calls.")
        items.append({"content": "".join(texts), **item, "tool_calls": calls})
    return items


def _is_observation(item: Item) -> bool:
    return "type" in item and ("startTime" in item or "start_time" in item) and "level" in item


def _add_observation(span: _Span, item: Item) -> None:
    """Langfuse keeps what the program sent and got, as it was or as a string of JSON."""
    given, output = _decoded(item.get("input")), _decoded(item.get("output"))
    if item["level"] == "ERROR":
        span.error = Crash("Exception", text_of(item.get("statusMessage")))
    if item["type"] == "AGENT":
        span.values = {"operation.name": "invoke_agent"}
    elif item["type"] == "TOOL":
        span.values = {"tool.name": item.get("name"), "tool.call.arguments": given}
        span.values["tool.call.result"] = item.get("output")
    elif item["type"] == "GENERATION":
        request = as_dict(given) or {"input": given}
        history = dicts_in(history_of(request))
        # LangChain's callback lists each tool as a message.
        tools = [m["content"] for m in history if "function" in as_dict(m.get("content"))]
        reply = output if isinstance(output, dict) else {"content": output}
        span.values = {
            "operation.name": "chat",
            "input.messages": [m for m in history if m.get("content") not in tools],
            "output.messages": dicts_in(output) or ([] if output is None else [reply]),
            "tool.definitions": request.get("tools") or tools,
            "response.model": item.get("model") or item.get("providedModelName"),
            "usage": item.get("usageDetails") or item.get("usage"),
        }


def _decoded(value: object) -> Any:
    is_json = isinstance(value, str) and value.startswith(("[", "{"))
    return (is_json and parse_literal(str(value))) or value


def _blocks(content: object) -> object:
    """Strands writes a message's blocks as a string of JSON."""
    return blocks if isinstance(blocks := _decoded(content), list) and dicts_in(blocks) else content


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
