"""An assistant message with `tool_calls`, in the OpenAI shape. Any other text is its content."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from zlib import crc32

from react_core.agent import Message as OldMessage
from react_core.agent import Tools
from react_core.formats.base import StrictFormat
from react_core.formats.partial_json import dump, load
from react_core.messages import Message, parse_reply, without_server_keys, write_reply
from react_core.run import Act, Call, Decision, Entry, Finish, Malformed, Observation, Unreadable

_MESSAGE_KEY = re.compile(r"""["'](?:role|content|tool_calls)["']\s*+:""")
# Some servers refuse the next request unless these come back with the turn.
_HANDED_BACK = ("reasoning_content", "extra_content")
_SERVERS_OWN = ("finish_reason", *_HANDED_BACK)


class Native(StrictFormat):
    name = "native"
    sample = "tool_calls in a message"
    usage = "a tool call whose arguments are a JSON object, or plain text to answer"
    chat = True
    how_to_act = "Call a tool whenever you need one, and wait for its result."
    how_to_finish = "When you know the answer, reply with it and call no tool."
    keywords = True
    thought_label = ""
    observation_name = "an Observation, which is a tool's result,"
    refuses = ("arguments-not-object", "message-shape")
    tolerates = ("quoted-label",)

    def read(self, reply: str, tools: Tools) -> Decision:
        message = parse_reply(reply)
        calls = message.decoded_calls()
        if message.broken or any(isinstance(call, Unreadable) for call in calls):
            return Malformed("bad-message")
        for call in calls:
            if call.tool == "final_answer":
                return Finish(_answer_in(call))
        if calls:
            return Act(calls)
        return Finish(message.text.strip()) if message.text.strip() else Malformed("empty-message")

    def message(self, reply: str, lenient_json: bool = False) -> OldMessage | None:
        try:
            content, listed = _parts(reply)
            calls = [_call(entry, lenient_json) for entry in listed]
        except ValueError:
            return None
        cut_off = is_cut_off(reply)
        inside = cut_off and bool(listed) and not _is_json(listed[-1]["function"].get("arguments"))
        ids = frozenset(call.id for call in calls)
        return OldMessage(content, with_ids(reply, calls), ids, cut_off, inside)

    def spell(self, decision: Act | Finish, thought: str, number: int) -> str | None:
        if isinstance(decision, Finish):
            if not thought:
                return self.spell_answer(decision.answer, number)
            # Content beside no call would be the answer, so a thought needs the call.
            decision = Act((Call("final_answer", {"answer": decision.answer}),))
        calls = tuple(
            Call(call.tool, call.input, call.id or f"call_{number}_{place}")
            for place, call in enumerate(decision.calls, 1)
        )
        return write_reply(Message("assistant", thought, calls))

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return write_reply(Message("assistant", calls=(Call(tool, text, f"call_{number}_1"),)))

    def spell_answer(self, answer: str, number: int) -> str:
        return write_reply(Message("assistant", answer))

    def stop_sequence(self, number: int) -> str | None:
        return None

    def say(self, entry: Entry) -> Entry:
        role = "assistant" if entry.author == "model" else "user"
        return Entry(entry.author, entry.text, entry.message or Message(role, entry.text))

    def question(self, label: str, question: str) -> Entry:
        return Entry("you", f"{label}: {question}", Message("user", question))

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        results = [_result(seen) for seen in observations if seen.appended]
        return (Entry("model", reply, _sent_back(parse_reply(reply), observations)), *results)


def _sent_back(reply: Message, observations: Sequence[Observation]) -> Message:
    """The reply as the next request has it. A server wants a result for each of its calls."""
    text = "" if reply.broken else reply.text
    calls = tuple(seen.call for seen in observations if seen.call)
    if not calls:
        unanswered = reply.decoded_calls()
        if any(isinstance(call, Unreadable) for call in unanswered):
            text = ""
        elif not observations:
            calls = unanswered
    if not (calls or text):
        # What could not be read goes back as text, so that the model sees what it wrote.
        unread = reply.calls or any(reply.other.values())
        text = without_server_keys(reply.raw) if unread else reply.text
    extras = {place: call.extra_content for place, call in enumerate(reply.calls)}
    merged = {place for place, seen in enumerate(observations) if seen.merged}
    kept = tuple(
        Call(call.tool, call.arguments, call.id, extras.get(place))
        for place, call in enumerate(calls)
        if place not in merged
    )
    return Message(
        "assistant",
        text,
        kept,
        reply.reasoning,
        extra_content=reply.extra_content,
        other=reply.other,
    )


def _result(seen: Observation) -> Entry:
    if seen.call is None:
        return Entry(seen.author, f"Observation: {seen.text}", Message("user", seen.text))
    message = Message("tool", seen.text, call_id=seen.call.id)
    return Entry(seen.author, f"Observation ({seen.call.id}): {seen.text}", message)


def is_message(reply: str) -> bool:
    return reply.lstrip().startswith("{") and bool(_MESSAGE_KEY.search(reply))


def envelope(reply: str) -> dict[str, Any]:
    """The message as it was written. Empty for plain text, and for a message that is not JSON."""
    try:
        message: dict[str, Any] = load(reply) if is_message(reply) else {}
    except ValueError:
        return {}
    return message if message.keys() & {"role", "content", "tool_calls"} else {}


def is_cut_off(reply: str) -> bool:
    """Whether the reply says that the model was stopped by a token limit."""
    return "finish_reason" in reply and envelope(reply).get("finish_reason") == "length"


def unpack(reply: str) -> tuple[str, tuple[Call, ...]]:
    """A reply's content and calls. A ValueError if it is a message, but a broken one."""
    content, listed = _parts(reply)
    calls = [_call(entry) for entry in listed]
    if any(isinstance(call, Unreadable) for call in calls):
        raise ValueError("a call needs an object as its arguments")
    return content, with_ids(reply, calls)


def _parts(reply: str) -> tuple[str, list[Any]]:
    if not is_message(reply):
        return reply, []
    message = load(reply)
    if not message.keys() & {"role", "content", "tool_calls"}:
        return reply, []
    content, listed = message.get("content") or "", message.get("tool_calls") or []
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    if not isinstance(content, str) or not isinstance(listed, list):
        raise ValueError("content must be text, and tool_calls a list")
    return content, listed


def rewritten(reply: str, content: str, calls: Sequence[Call], finish_reason: str = "") -> str:
    """The message with other content and calls, and all that a server wants handed back."""
    message = _assistant(content, calls)
    _hand_back(envelope(reply), message)
    if finish_reason:
        message["finish_reason"] = finish_reason
    return a_line_for_each_call(message) if calls else dump(message)


def with_ids(reply: str, calls: Sequence[Call]) -> tuple[Call, ...]:
    """An id that is made from the reply is the same each time that the reply is read."""
    stem = f"call_{crc32(reply.encode(errors='replace')):08x}"
    return tuple(c if c.id else replace(c, id=f"{stem}_{n}") for n, c in enumerate(calls, 1))


def _call(entry: Any, lenient_json: bool = False) -> Call:
    match entry:
        case {"function": {"name": str(name), **function}}:
            given, call_id = function.get("arguments") or {}, str(entry.get("id") or "")
            with suppress(ValueError):
                arguments = (
                    load(given, strict=not lenient_json) if isinstance(given, str) else given
                )
                if isinstance(arguments, dict):
                    return Call(name, arguments, call_id)
                if lenient_json and not arguments:
                    return Call(name, {}, call_id)
            return Unreadable(name, given if isinstance(given, str) else dump(given), call_id)
    raise ValueError("a call needs a function with a name")


def _is_json(arguments: object) -> bool:
    try:
        load(arguments if isinstance(arguments, str) else dump(arguments))
    except ValueError:
        return False
    return True


def _answer_in(call: Call) -> str:
    answer: object = call.input
    if isinstance(answer, dict) and (len(answer) < 2 or "answer" in answer):
        answer = answer.get("answer", next(iter(answer.values()), ""))
    return answer if isinstance(answer, str) else dump(answer)


def _assistant(content: str, calls: Sequence[Call]) -> dict[str, Any]:
    if not calls:
        return {"role": "assistant", "content": content}
    listed = [{"id": call.id, "type": "function", "function": _function(call)} for call in calls]
    return {"role": "assistant", "content": content or None, "tool_calls": listed}


def _hand_back(written: dict[str, Any], message: dict[str, Any]) -> None:
    message.update({key: written[key] for key in _HANDED_BACK if written.get(key) is not None})
    listed = written.get("tool_calls")
    entries = listed if isinstance(listed, list) else ()
    for entry, call in zip(entries, message.get("tool_calls", ()), strict=False):
        if isinstance(entry, dict) and entry.get("extra_content") is not None:
            call["extra_content"] = entry["extra_content"]


def a_line_for_each_call(message: dict[str, Any]) -> str:
    calls = ",\n".join([f"  {dump(call)}" for call in message.get("tool_calls", ())])
    rest = {key: value for key, value in message.items() if key != "tool_calls"}
    return f'{dump(rest)[:-1]}, "tool_calls": [\n{calls}\n]}}'


def _function(call: Call) -> dict[str, str]:
    arguments = call.input if isinstance(call.input, str) else dump(dict(call.input))
    return {"name": call.tool, "arguments": arguments}


NATIVE = Native()
