"""One small agent, and a script for each way in which a model fails it."""

from dataclasses import replace
from typing import Any

from react_core.messages import Call, Message, write_reply

_TOOLS = '''def divide(a: int, b: int):
    """Divides a by b."""
    return a / b
'''
# More than any limit but LangGraph's.
_ENDLESS = 60


def _calling(*arguments: str, tool: str = "divide", finish_reason: str = "") -> Message:
    calls = tuple(Call(tool, text) for text in arguments)
    return Message("assistant", calls=calls, finish_reason=finish_reason)


def _written(message: Message, number: int) -> str:
    """All the calls of one reply get the same id."""
    calls = tuple(replace(call, id=f"call_{number}") for call in message.calls)
    return write_reply(replace(message, calls=calls))


_GOOD = _calling('{"a": 84, "b": 4}')
_HALVED_TWICE = ('{"a": 84, "b": 2}', '{"a": 42, "b": 2}')
_CUT_ANSWER = Message("assistant", "84 divided by 4 is 2", finish_reason="length")
_ANSWER = "84 divided by 4 is 21."
# What the model does, and its faulty reply.
_FAULTS = {
    "unknown-tool": ("calls an unknown tool", _calling(_GOOD.calls[0].arguments, tool="division")),
    "invalid-json": ("writes broken JSON", _calling('{"a": 84, b: 4}')),
    "wrong-type": ("sends a wrong type", _calling('{"a": 84, "b": "four"}')),
    "tool-raises": ("makes the tool raise", _calling('{"a": 84, "b": 0}')),
    "duplicate-id": ("gives two calls one id", _calling(*_HALVED_TWICE)),
    "empty-reply": ("sends nothing", _calling()),
    "cut-off-call": ("is cut off in a call", _calling('{"a": 84, "b', finish_reason="length")),
    "cut-off-answer": ("is cut off in its answer", _CUT_ANSWER),
    "endless-loop": ("never stops calling", _GOOD),
}
FAULTS = {name: words for name, (words, _) in _FAULTS.items()}


def fault_draft(name: str, times: int = 1) -> dict[str, Any]:
    """A scenario in which the model errs `times` times running, and then does well."""
    words, faulty = _FAULTS[name]
    replies = [_GOOD, *[faulty] * times] if faulty is _CUT_ANSWER else [*[faulty] * times, _GOOD]
    script = [_written(reply, number) for number, reply in enumerate(replies, 1)] + [_ANSWER]
    if faulty is _GOOD:
        script = [_written(_GOOD, number) for number in range(1, _ENDLESS + 1)]
    return {
        "version": 2,
        "title": f"The model {words}",
        "question": "What is 84 divided by 4?",
        "format": "native",
        "replies": script,
        "tools": _TOOLS,
        "goal": {"answer": ["21"]},
    }
