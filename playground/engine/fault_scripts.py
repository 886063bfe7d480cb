"""One small agent, and a script for each way in which a model fails it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from react_core.formats.native import rewritten
from react_core.run import Call

_TOOLS = '''def divide(a: int, b: int):
    """Divides a by b."""
    return a / b
'''
# More than any limit but LangGraph's.
_ENDLESS = 60


@dataclass(frozen=True, slots=True)
class _Reply:
    # The arguments of each call, as the model writes them. They all get the same id.
    arguments: tuple[str, ...] = ()
    tool: str = "divide"
    content: str = ""
    finish_reason: str = ""

    def spelled(self, number: int) -> str:
        calls = [Call(self.tool, text, f"call_{number}") for text in self.arguments]
        return rewritten("", self.content, calls, self.finish_reason)


_GOOD = _Reply(('{"a": 84, "b": 4}',))
_HALVED_TWICE = ('{"a": 84, "b": 2}', '{"a": 42, "b": 2}')
_CUT_ANSWER = _Reply(content="84 divided by 4 is 2", finish_reason="length")
_ANSWER = "84 divided by 4 is 21."
# What the model does, and its faulty reply.
_FAULTS = {
    "unknown-tool": ("calls an unknown tool", _Reply(_GOOD.arguments, tool="division")),
    "invalid-json": ("writes broken JSON", _Reply(('{"a": 84, b: 4}',))),
    "wrong-type": ("sends a wrong type", _Reply(('{"a": 84, "b": "four"}',))),
    "tool-raises": ("makes the tool raise", _Reply(('{"a": 84, "b": 0}',))),
    "duplicate-id": ("gives two calls one id", _Reply(_HALVED_TWICE)),
    "empty-reply": ("sends nothing", _Reply()),
    "cut-off-call": ("is cut off in a call", _Reply(('{"a": 84, "b',), finish_reason="length")),
    "cut-off-answer": ("is cut off in its answer", _CUT_ANSWER),
    "endless-loop": ("never stops calling", _GOOD),
}
FAULTS = {name: words for name, (words, _) in _FAULTS.items()}


def fault_draft(name: str, times: int = 1) -> dict[str, Any]:
    """A scenario in which the model errs `times` times running, and then does well."""
    words, faulty = _FAULTS[name]
    replies = [_GOOD, *[faulty] * times] if faulty is _CUT_ANSWER else [*[faulty] * times, _GOOD]
    script = [reply.spelled(number) for number, reply in enumerate(replies, 1)] + [_ANSWER]
    if faulty is _GOOD:
        script = [_GOOD.spelled(number) for number in range(1, _ENDLESS + 1)]
    return {
        "version": 1,
        "title": f"The model {words}",
        "question": "What is 84 divided by 4?",
        "format": "native",
        "replies": script,
        "tools": _TOOLS,
        "goal": {"answer": ["21"]},
    }
