"""A chat message and a tool call, with the one parser and the one writer of a native reply.

A script holds a native reply as a string: plain text, or an assistant message in OpenAI's JSON.
"""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from zlib import crc32

from react_core.json_text import Field, dump, load, member_spans

_MESSAGE_KEY = re.compile(r"""["'](?:role|content|tool_calls)["']\s*+:""")
_SERVER_KEYS = ("finish_reason", "reasoning_content", "extra_content")
_KEYS = ("role", "content", "tool_calls", *_SERVER_KEYS)
_LONGEST_CACHED = 4_000


@dataclass(frozen=True, slots=True)
class Call:
    """A request to run a tool on one string, or on keyword arguments.

    In a Message, `input` is the arguments' text as the model sent it, which need not be JSON.
    """

    tool: str
    input: str | Mapping[str, Any]
    id: str = ""
    # Gemini refuses the next request unless this comes back with the call.
    extra_content: Any = field(default=None, compare=False, repr=False)

    @property
    def arguments(self) -> str:
        """The input as a message carries it."""
        return self.input if isinstance(self.input, str) else dump(dict(self.input))

    @property
    def key(self) -> tuple[str, str]:
        """Equal for two calls that ask the same. Python holds 1 and True equal; a tool does not."""
        return self.tool, _canonical(self.input)

    @property
    def spelled_out(self) -> str:
        """As Python would write it, so that the exact input is never in doubt."""
        if isinstance(self.input, str):
            text = self.input if isinstance(self, UnreadableCall) else dump(self.input)
            return f"{self.tool}({text})"
        return f"{self.tool}({', '.join(f'{k}={dump(v)}' for k, v in self.input.items())})"

    def decoded(self, lenient_json: bool = False) -> Call:
        """The call with its arguments as an object, or else as an UnreadableCall."""
        with suppress(ValueError):
            value = load(self.arguments or "{}", strict=not lenient_json)
            if isinstance(value, dict) or (lenient_json and not value):
                return Call(self.tool, value or {}, self.id, self.extra_content)
        return UnreadableCall(self.tool, self.input, self.id, self.extra_content)

    def to_openai(self) -> dict[str, Any]:
        function = {"name": self.tool, "arguments": self.arguments}
        extra = {} if self.extra_content is None else {"extra_content": self.extra_content}
        return {"id": self.id, "type": "function", "function": function, **extra}


@dataclass(frozen=True, slots=True)
class UnreadableCall(Call):
    """A native call whose arguments are no JSON object. Its input is their text."""


@dataclass(frozen=True, slots=True)
class CallFromCode(Call):
    """A call that a model's code made, which wants a value back and not only its text."""


class CallFields(NamedTuple):
    id: Field
    name: Field
    arguments: Field


@dataclass(frozen=True)
class Message:
    # system, user, assistant or tool. A log may have others.
    role: str
    text: str = ""

    # Of an assistant's message. The finish reason is in OpenAI's words, such as `length`.
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    finish_reason: str = ""
    extra_content: Any = field(default=None, hash=False)
    model: str = ""
    # Whether a log has it as one of several items that make up a reply.
    partial: bool = False

    # Of a tool's result.
    call_id: str = ""
    tool: str = ""
    failed: bool = False

    # Of a parsed reply: its string, the keys that have no field above, and whether it looks like
    # a message that no server would send. A broken message has no calls, and is its own text.
    raw: str = field(default="", compare=False, repr=False)
    other: Mapping[str, Any] = field(default_factory=dict, hash=False)
    broken: bool = False

    @property
    def cut_off(self) -> bool:
        """Whether the model was stopped by a token limit."""
        return self.finish_reason == "length"

    def decoded_calls(self, lenient_json: bool = False) -> tuple[Call, ...]:
        """The calls to run. One with no id gets an id that is the same on every reading."""
        stem = f"call_{crc32(self.raw.encode(errors='replace')):08x}"
        return tuple(
            (call if call.id else replace(call, id=f"{stem}_{place}")).decoded(lenient_json)
            for place, call in enumerate(self.calls, 1)
        )

    def to_openai(self) -> dict[str, Any]:
        """As a Chat Completions request has it, with what some servers want handed back."""
        if self.role == "tool":
            return {"role": "tool", "tool_call_id": self.call_id, "content": self.text}
        message: dict[str, Any] = {"role": self.role, "content": self.text}
        if self.calls:
            message["content"] = self.text or None
            message["tool_calls"] = [call.to_openai() for call in self.calls]
        # DeepSeek wants the key back even when it is empty.
        if self.reasoning or "reasoning_content" in self.other:
            message["reasoning_content"] = self.reasoning or self.other["reasoning_content"]
        if self.extra_content is not None:
            message["extra_content"] = self.extra_content
        return message

    @cached_property
    def json(self) -> str:
        return dump(self.to_openai())

    @cached_property
    def text_field(self) -> Field:
        """Where the text stands in `raw`. Text that is joined from parts has an empty span."""
        if self.text == self.raw:
            return Field(self.raw, self.raw)
        found = Field.at(self.raw, self._spans.get("content"))
        return found if found.text == self.text else Field(self.text)

    @cached_property
    def reasoning_field(self) -> Field:
        return Field.at(self.raw, self._spans.get("reasoning_content"))

    @cached_property
    def call_fields(self) -> tuple[CallFields, ...]:
        raw, fields = self.raw, []
        listed = member_spans(raw, self._spans["tool_calls"][0]) if self.calls else {}
        for start, _ in listed.values():
            call = member_spans(raw, start)
            function = member_spans(raw, call["function"][0])
            spans = call.get("id"), function["name"], function.get("arguments")
            fields.append(CallFields(*(Field.at(raw, span) for span in spans)))
        return tuple(fields)

    @cached_property
    def _spans(self) -> dict[str | int, tuple[int, int]]:
        return {} if self.text == self.raw else member_spans(self.raw, self.raw.index("{"))


def parse_reply(reply: str) -> Message:
    """Never raises. Text that is no message, such as an answer in JSON, is the message's text."""
    # Each edit runs the whole script again. Long replies are not kept, to bound the memory.
    return (_parse if len(reply) <= _LONGEST_CACHED else _parse.__wrapped__)(reply)


@lru_cache(maxsize=4096)
def _parse(reply: str) -> Message:
    if not (reply.lstrip().startswith("{") and _MESSAGE_KEY.search(reply)):
        return Message("assistant", reply, raw=reply)
    try:
        keys: dict[str, Any] = load(reply)
    except ValueError:
        return Message("assistant", reply, raw=reply, broken=True)
    other = {key: value for key, value in keys.items() if key not in _KEYS}
    only_content = "content" in keys and not any(other.values())
    if not (keys.get("role") == "assistant" or "tool_calls" in keys or only_content):
        return Message("assistant", reply, raw=reply)

    reasoning = keys.get("reasoning_content")
    if reasoning is not None and not (reasoning and isinstance(reasoning, str)):
        other["reasoning_content"], reasoning = reasoning, ""
    try:
        text, calls, broken = _text(keys.get("content")), _calls(keys.get("tool_calls")), False
    except ValueError:
        text, calls, broken = without_server_keys(reply), (), True
    return Message(
        "assistant",
        text,
        calls,
        reasoning or "",
        str(keys.get("finish_reason") or ""),
        keys.get("extra_content"),
        raw=reply,
        other=other,
        broken=broken,
    )


def write_reply(message: Message) -> str:
    """The string that parses to this message: plain text if that will do, or a line a call."""
    keys = {**message.to_openai(), **message.other}
    if message.reasoning:
        keys["reasoning_content"] = message.reasoning
    if message.finish_reason:
        keys["finish_reason"] = message.finish_reason
    if keys.keys() == {"role", "content"}:
        plain = parse_reply(message.text)
        if plain.text == message.text and plain.broken == message.broken:
            return message.text
    if not message.calls:
        return dump(keys)
    lines = ",\n".join([f"  {dump(call)}" for call in keys.pop("tool_calls")])
    return f'{dump(keys)[:-1]}, "tool_calls": [\n{lines}\n]}}'


def edit_reply(reply: str, **changes: Any) -> str:
    """The reply with these fields of its Message changed, and all the others kept."""
    return write_reply(replace(parse_reply(reply), **changes, broken=False))


def reply_key(reply: str) -> Hashable:
    """Equal for two replies that say the same, however their JSON is spaced or ordered."""
    message = parse_reply(reply)
    calls = tuple((call.id, call.decoded().key) for call in message.calls)
    ending = "" if message.finish_reason in ("stop", "tool_calls") else message.finish_reason
    other = _canonical({key: value for key, value in message.other.items() if value})
    return message.text, calls, message.reasoning, ending, other, message.broken


def same_reply(one: str, other: str) -> bool:
    return one == other or reply_key(one) == reply_key(other)


def without_server_keys(reply: str) -> str:
    """A message in valid JSON, less what the server added to the model's own words."""
    keys = load(reply)
    own = {key: value for key, value in keys.items() if key not in _SERVER_KEYS}
    return reply if len(own) == len(keys) else dump(own)


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    if content and not isinstance(content, str):
        raise ValueError("content must be text")
    return str(content or "")


def _calls(listed: object) -> tuple[Call, ...]:
    if listed and not isinstance(listed, list):
        raise ValueError("tool_calls must be a list")
    return tuple(map(_call, listed)) if isinstance(listed, list) else ()


def _call(entry: Any) -> Call:
    match entry:
        case {"function": {"name": str(name), **function}}:
            given = function.get("arguments")
            arguments = given if isinstance(given, str) else dump(given or {})
            return Call(name, arguments, str(entry.get("id") or ""), entry.get("extra_content"))
    raise ValueError("a call needs a function with a name")
