"""Put each failure of native tool calling into a good reply, for Break it and for a drill.

Each fault changes one thing, and keeps the rest of the message. A drilled agent runs its real
tools, so no fault calls a real tool that the reply did not call.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from react_core.agent import Tool, Tools
from react_core.arguments import argument_errors, convert
from react_core.json_text import dump
from react_core.messages import Call, Message, Unreadable, parse_reply, write_reply


def with_fault(reply: str, tools: Tools, fault: str) -> str | None:
    """None if the reply has nothing to break in that way, such as a call with no arguments."""
    if fault == "empty-reply":
        return Message("assistant").json
    good = parse_reply(reply)
    if good.broken or any(isinstance(call.decoded(), Unreadable) for call in good.calls):
        return None
    if fault == "cut-off-answer":
        half = good.text.strip()[: len(good.text.strip()) // 2 or 1].rstrip()
        broken = replace(good, text=half, finish_reason="length")
        return write_reply(broken) if half and not good.calls else None
    changed = _IN_A_CALL[fault](good, tools) if good.calls else None
    return write_reply(changed) if changed else None


def _with_call(message: Message, place: int, **changes: Any) -> Message:
    calls = list(message.calls)
    calls[place] = replace(calls[place], **changes)
    return replace(message, calls=tuple(calls))


def _arguments(call: Call) -> dict[str, Any]:
    given = call.decoded().input
    return {} if isinstance(given, str) else dict(given)


def _each_argument(good: Message, tools: Tools) -> Iterator[tuple[int, Tool, dict[str, Any], str]]:
    """The place of its call, the tool, all of the call's arguments, and its own name."""
    for place, call in enumerate(good.calls):
        tool, given = tools.get(call.tool) or Tool(call.tool, guessed=True), _arguments(call)
        yield from ((place, tool, given, name) for name in given)


def _unknown_tool(good: Message, tools: Tools) -> Message:
    name = good.calls[0].tool[:50] + "_v2"
    while name in tools:
        name += "_"
    return _with_call(good, 0, tool=name)


def _invalid_json(good: Message, tools: Tools) -> Message:
    # Not a missing brace, which a client that reads a stream would put back.
    given = _arguments(good.calls[0])
    return _with_call(good, 0, input=repr(given) if given else "{{}}")


def _wrong_type(good: Message, tools: Tools) -> Message | None:
    """A value inside a list or an object, which no framework converts as it does "6"."""
    fallback = None
    for place, tool, given, name in _each_argument(good, tools):
        value = given[name]
        wrong = {**given, name: {name: value} if isinstance(value, list) else [value]}
        if convert(tool, wrong).argument_errors:
            return _with_call(good, place, input=wrong)
        fallback = fallback or _with_call(good, place, input=wrong)
    return fallback


def _quoted_number(good: Message, tools: Tools) -> Message | None:
    for place, _, given, name in _each_argument(good, tools):
        if type(given[name]) in (int, float):
            return _with_call(good, place, input={**given, name: dump(given[name])})
    return None


def _missing_argument(good: Message, tools: Tools) -> Message | None:
    for place, tool, given, name in reversed(list(_each_argument(good, tools))):
        rest = {key: value for key, value in given.items() if key != name}
        is_unknown = tool.guessed and tool.schema is None
        if is_unknown or (name,) in [error.path for error in argument_errors(tool, rest)]:
            return _with_call(good, place, input=rest)
    return None


def _run_together(good: Message, tools: Tools) -> Message:
    """Two calls of one tool become one call. Otherwise the first call's object is sent twice."""
    first, *rest = good.calls
    merges = rest and rest[0].tool == first.tool and _arguments(rest[0]) != _arguments(first)
    second = rest.pop(0) if merges else first
    merged = replace(first, input=dump(_arguments(first)) + dump(_arguments(second)))
    return replace(good, calls=(merged, *rest))


def _duplicate_id(good: Message, tools: Tools) -> Message:
    """The second call takes the first one's id. Otherwise the first call is sent twice."""
    first, *rest = good.decoded_calls()
    if rest and (rest[0].tool, rest[0].input) != (first.tool, first.input):
        return replace(good, calls=(first, replace(rest[0], id=first.id), *rest[1:]))
    return replace(good, calls=(first, first, *rest))


def _cut_off_call(good: Message, tools: Tools) -> Message:
    text = dump(_arguments(good.calls[-1]))
    cut = text[: min(len(text) * 2 // 3, len(text) - 2) or 1]
    return replace(_with_call(good, -1, input=cut), finish_reason="length")


def _leaked_call(good: Message, tools: Tools) -> Message:
    objects = (dump({"name": call.tool, "arguments": _arguments(call)}) for call in good.calls)
    text = "\n".join([good.text, *(f"<tool_call>\n{each}\n</tool_call>" for each in objects)])
    return replace(good, text=text.strip(), calls=(), finish_reason="")


_IN_A_CALL: Mapping[str, Callable[[Message, Tools], Message | None]] = {
    "unknown-tool": _unknown_tool,
    "invalid-json": _invalid_json,
    "wrong-type": _wrong_type,
    "quoted-number": _quoted_number,
    "missing-argument": _missing_argument,
    "run-together": _run_together,
    "duplicate-id": _duplicate_id,
    "cut-off-call": _cut_off_call,
    "leaked-call": _leaked_call,
}
