"""Put each failure of native tool calling into a good reply, for Break it and for a drill.

A drilled agent runs its real tools, so no fault calls a real tool that the reply did not call.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from react_core.agent import Tool, Tools
from react_core.arguments import argument_errors, convert
from react_core.formats.native import rewritten, unpack
from react_core.formats.partial_json import dump
from react_core.run import Call


@dataclass(frozen=True, slots=True)
class _Good:
    reply: str
    content: str
    calls: tuple[Call, ...]
    tools: Tools

    def arguments(self, place: int = 0) -> dict[str, Any]:
        given = self.calls[place].input
        return {} if isinstance(given, str) else dict(given)

    def tool(self, place: int) -> Tool:
        name = self.calls[place].tool
        return self.tools.get(name) or Tool(name, guessed=True)

    def each_argument(self) -> Iterator[tuple[int, str, Any]]:
        for place in range(len(self.calls)):
            for name, value in self.arguments(place).items():
                yield place, name, value

    def calling(self, *calls: Call, finish_reason: str = "") -> str:
        return rewritten(self.reply, self.content, calls, finish_reason)

    def passing(self, arguments: str | Mapping[str, Any], place: int = 0) -> str:
        """The reply with other arguments in one call. Text goes in as it is."""
        changed = replace(self.calls[place], input=arguments)
        return self.calling(*self.calls[:place], changed, *self.calls[place + 1 :])


def _unknown_tool(good: _Good) -> str:
    name = good.calls[0].tool[:50] + "_v2"
    while name in good.tools:
        name += "_"
    return good.calling(replace(good.calls[0], tool=name), *good.calls[1:])


def _invalid_json(good: _Good) -> str:
    # Not a missing brace, which a client that reads a stream would put back.
    return good.passing(repr(good.arguments()) if good.arguments() else "{{}}")


def _wrong_type(good: _Good) -> str | None:
    """A value inside a list or an object, which no framework converts as it does "6"."""
    tries = [
        (place, {**good.arguments(place), name: {name: v} if isinstance(v, list) else [v]})
        for place, name, v in good.each_argument()
    ]
    refused = [
        (place, given) for place, given in tries if convert(good.tool(place), given).argument_errors
    ]
    return next((good.passing(given, place) for place, given in refused or tries), None)


def _quoted_number(good: _Good) -> str | None:
    for place, name, value in good.each_argument():
        if type(value) in (int, float):
            return good.passing({**good.arguments(place), name: dump(value)}, place)
    return None


def _missing_argument(good: _Good) -> str | None:
    for place, name, _ in reversed(list(good.each_argument())):
        tool, rest = good.tool(place), good.arguments(place)
        del rest[name]
        is_unknown = tool.guessed and tool.schema is None
        if is_unknown or (name,) in [error.path for error in argument_errors(tool, rest)]:
            return good.passing(rest, place)
    return None


def _run_together(good: _Good) -> str:
    first, *rest = good.calls
    second = rest.pop(0) if rest and rest[0].tool == first.tool else first
    return good.calling(replace(first, input=dump(first.input) + dump(second.input)), *rest)


def _duplicate_id(good: _Good) -> str:
    first, second, *rest = good.calls if len(good.calls) > 1 else good.calls * 2
    return good.calling(first, replace(second, id=first.id), *rest)


def _cut_off_call(good: _Good) -> str:
    *whole, last = good.calls
    text = dump(last.input)
    cut = text[: min(len(text) * 2 // 3, len(text) - 2) or 1]
    return good.calling(*whole, replace(last, input=cut), finish_reason="length")


def _leaked_call(good: _Good) -> str:
    objects = (dump({"name": call.tool, "arguments": call.input}) for call in good.calls)
    return "\n".join([good.content, *(f"<tool_call>\n{o}\n</tool_call>" for o in objects)]).strip()


_IN_A_CALL: Mapping[str, Callable[[_Good], str | None]] = {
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


def with_fault(reply: str, tools: Tools, fault: str) -> str | None:
    """None if the reply has nothing to break in that way, such as a call with no arguments."""
    if fault == "empty-reply":
        return rewritten("", "", ())
    try:
        content, calls = unpack(reply)
    except ValueError:
        return None
    if fault == "cut-off-answer":
        half = content.strip()[: len(content.strip()) // 2 or 1].rstrip()
        return rewritten(reply, half, (), "length") if half and not calls else None
    break_it = _IN_A_CALL[fault]
    return break_it(_Good(reply, content, calls, tools)) if calls else None
