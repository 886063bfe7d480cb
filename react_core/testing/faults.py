"""Put each of the drill's faults into a script that the agent gets right."""

import ast
import builtins
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from react_core.agent import Format, Tools
from react_core.diagnostics.breaking import with_fault
from react_core.errors import InputError
from react_core.formats.native import NATIVE
from react_core.json_text import dump
from react_core.messages import Call, Message, UnreadableCall, edit_reply, parse_reply, write_reply
from react_core.run import Act, Finish
from react_core.scenario.drilled import SERVER_FAULTS
from react_core.testing.recording import code_in
from react_core.testing.routes import OVERFLOW, Impossible
from react_core.testing.standin import MockResponse, Script, scripted_error

MOST_CALLS = 100
_REFUSAL = dump({"role": "assistant", "content": None, "refusal": "I cannot help with that."})
_AT_THE_ANSWER = ("cut-off-answer", "refusal", *SERVER_FAULTS)


@dataclass(frozen=True, slots=True)
class HealthyRun:
    script: Script
    format: Format
    # What the script's rules chose in the healthy run, and the tools that the agent offered.
    replies: Sequence[str]
    tools: Tools
    is_anthropic: bool = False

    def first_call(self) -> int:
        for place, reply in enumerate(self.replies):
            if self._calls(reply) or self._code(reply):
                return place
        raise InputError(
            f"no reply is a tool call in the `{self.format.name}` format. The faults are made "
            "from the script's first call, and none is invented"
        )

    def answer_in(self, reply: str) -> list[str]:
        """What an agent would print of this reply as its answer: a text, or a call's values."""
        if calls := self._calls(reply):
            given = calls[0].input
            values = [given] if isinstance(given, str) else given.values()
            return [str(value) for value in values if isinstance(value, str | int | float)]
        if finals := [call for name, call in _code_calls(reply) if name == "final_answer"]:
            return [str(n.value) for n in ast.walk(finals[0]) if isinstance(n, ast.Constant)]
        decision = self.format.parse(reply, self.tools)
        return [decision.answer if isinstance(decision, Finish) else parse_reply(reply).text]

    def with_fault(self, fault: str) -> tuple[Script, int]:
        """The faulty script and the faulty reply's index. Raises Impossible."""
        place = len(self.replies) - 1 if fault in _AT_THE_ANSWER else self.first_call()
        good = self.replies[place]
        if fault == "endless-loop":
            repeats = [self._with_new_ids(good, f"loop{n}") for n in range(place, MOST_CALLS)]
            return [*self.script[:place], *repeats], place
        if (broken := self._broken(good, fault, place + 1)) is None:
            raise Impossible("the script's first call cannot be broken that way")
        return [*self.script[:place], broken, *self.script[place:]], place

    def _broken(self, good: str, fault: str, number: int) -> str | MockResponse | None:
        match fault:
            case "rate-limit":
                return MockResponse(error=scripted_error(429, retry_after=1))
            case "server-error":
                return MockResponse(error=scripted_error(529 if self.is_anthropic else 500))
            case "context-overflow":
                return MockResponse(error=scripted_error(400, OVERFLOW))
            case "stream-cut":
                return MockResponse(good, drop=True)
            case "refusal":
                return _REFUSAL
            case "empty-reply":
                return Message("assistant").json if self.format.chat else ""
            case "cut-off-answer" if self._calls(good):
                fault = "cut-off-call"  # The agent takes its answer from a call.
            case "cut-off-answer" if _code_calls(good):
                code = code_in(good).rstrip()
                return _cut_off(good[: good.index(code) + len(code) * 3 // 4])
        if fault != "cut-off-answer" and (action := self._code(good)):
            return _broken_code(good, fault, *action)
        if not self.format.chat:
            return self._broken_text(good, fault, number)
        return with_fault(self._with_new_ids(good, "fault"), self.tools, fault)

    def _code(self, reply: str) -> tuple[str, ast.Call] | None:
        """An agent that offers tools does not act in code, though its answer may show some."""
        calls = [] if self.tools or self._calls(reply) else _code_calls(reply)
        return next((each for each in calls if each[0] != "final_answer"), None)

    def _calls(self, reply: str) -> tuple[Call, ...]:
        if self.format.chat:
            calls = parse_reply(reply).decoded_calls()
            return () if any(isinstance(call, UnreadableCall) for call in calls) else calls
        decision = self.format.parse(reply, self.tools)
        return decision.calls if isinstance(decision, Act) else ()

    def _with_new_ids(self, reply: str, stem: str) -> str:
        """Without new ids, every fault would also be a duplicate id."""
        if not (self.format.chat and (calls := parse_reply(reply).calls)):
            return reply
        renamed = [replace(call, id=f"call_{stem}_{n}") for n, call in enumerate(calls, 1)]
        return edit_reply(reply, calls=tuple(renamed))

    def _broken_text(self, good: str, fault: str, number: int) -> str | None:
        """The same fault in a text format. None if the format cannot express it."""
        if fault.startswith("cut-off"):
            last_line = good.rstrip().rpartition("\n")[2]
            return _cut_off(good.rstrip()[: -(len(last_line) // 4 or 1)])
        call = self._calls(good)[0]
        is_text = isinstance(call.input, str)
        if fault != "unknown-tool" and (is_text or fault in ("invalid-json", "duplicate-id")):
            return None
        message = NATIVE.write(Act((replace(call, input={}) if is_text else call,)))
        if (broken := with_fault(message or "", self.tools, fault)) is None:
            return None
        changed = parse_reply(broken).decoded_calls()[0]
        faulty = Call(changed.tool, call.input if is_text else changed.input)
        return self.format.write(Act((faulty,)), "I will use a tool.", number)


def _code_calls(reply: str) -> list[tuple[str, ast.Call]]:
    """The calls in a code action of functions that are not Python's own, with their names."""
    with suppress(SyntaxError, ValueError):
        calls = [node for node in ast.walk(ast.parse(code_in(reply))) if isinstance(node, ast.Call)]
        named = [(call.func.id, call) for call in calls if isinstance(call.func, ast.Name)]
        return [(name, call) for name, call in named if not hasattr(builtins, name)]
    return []


def _broken_code(good: str, fault: str, name: str, call: ast.Call) -> str | None:
    written = ast.get_source_segment(code_in(good), call) or ""
    if fault == "cut-off-call":
        return _cut_off(good[: good.index(written, good.index(code_in(good))) + len(written) - 1])
    if fault == "unknown-tool":
        call.func = ast.Name(f"{name}_v2")
    elif fault == "missing-argument" and (call.keywords or call.args):
        (call.keywords or call.args).pop()
    elif fault == "wrong-type" and call.args:
        call.args[0] = ast.List([call.args[0]])
    elif fault == "wrong-type" and call.keywords:
        call.keywords[0].value = ast.List([call.keywords[0].value])
    else:
        return None
    return good.replace(written, ast.unparse(call))


def _cut_off(text: str) -> str:
    return write_reply(Message("assistant", text, finish_reason="length"))
