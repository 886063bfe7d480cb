"""Runs a model's code inside the sandbox, as tool source. code_actions.py is the other half.

It cannot call out. A tool here returns a result that it was sent, or else stops the code.
"""

import builtins
import json
import sys
import time
import traceback
from math import inf, nan
from types import CodeType
from typing import Any, NoReturn

_variables: dict[str, Any] = {"__name__": "__main__"}
_known: list[dict[str, Any]] = []
_report: dict[str, Any] = {}
_monitoring: Any = getattr(sys, "monitoring", None)
_FREE_MONITOR = 3


class _Stop(BaseException):
    """The code has given its answer, or has made a call whose result is not known yet."""


def begin(tools: dict[str, list[str]]) -> None:
    """`tools` has the names of each one's parameters."""
    _variables.update({name: _tool(name, names) for name, names in tools.items()})
    _variables["final_answer"] = final_answer


def final_answer(answer: object) -> NoReturn:
    _stop(answer=str(answer))


def run(code: str, filename: str, known: list[dict[str, Any]]) -> str:
    """Report the calls that the code made, and its answer or its error."""
    _known[:], started = known, time.monotonic()
    _report.clear()
    _report["calls"] = []
    _monitoring.use_tool_id(_FREE_MONITOR, "code")
    try:
        exec(compile(code, filename, "exec"), _variables)
    except BaseException as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == filename]
        if isinstance(error, SyntaxError) and not lines:
            _report["error"] = type(error).__name__, error.msg, error.lineno
        elif "stopped" not in _report:
            _report["error"] = type(error).__name__, str(error), lines[-1] if lines else None
    finally:
        _monitoring.set_events(_FREE_MONITOR, 0)
        _monitoring.free_tool_id(_FREE_MONITOR)
    return json.dumps(_report | {"slept": time.monotonic() - started})


def _tool(name: str, parameters: list[str]) -> Any:
    def call(*values: object, **named: object) -> object:
        if len(values) > max(len(parameters), 1) or named.keys() & parameters[: len(values)]:
            raise TypeError(f"{name}() takes each of these once: {', '.join(parameters)}")
        is_text = len(values) == 1 and not named and (type(values[0]) is str or not parameters)
        given = str(values[0]) if is_text else dict(zip(parameters, values, strict=False)) | named
        made, place = json.dumps([name, given]), len(_report["calls"])
        if "stopped" not in _report:
            _report["calls"].append(made)
        if "stopped" in _report or place == len(_known) or _known[place]["call"] != made:
            _stop()
        return _value(**_known[place])

    return call


def _value(call: str, text: str, literal: bool, raises: str | None) -> object:
    if raises:
        base = getattr(builtins, raises, None)
        base = base if isinstance(base, type) and issubclass(base, Exception) else Exception
        # Some exceptions want several arguments, and KeyError would quote its text again.
        plain = {"__init__": Exception.__init__, "__str__": lambda _: text}
        raise type(raises, (base,), plain)(text)
    return eval(text, {"inf": inf, "nan": nan}) if literal else text


def _stop(**ending: str) -> NoReturn:
    """Every further line of the model's raises too, so that no `except` can keep it going."""

    def on_line(code: CodeType, line: int) -> None:
        if code.co_filename.startswith("<step"):
            raise _Stop

    if "stopped" not in _report:
        _report.update(ending, stopped=True)
    _monitoring.register_callback(_FREE_MONITOR, _monitoring.events.LINE, on_line)
    _monitoring.set_events(_FREE_MONITOR, _monitoring.events.LINE)
    raise _Stop
