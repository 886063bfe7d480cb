"""Raise and catch stand-in exceptions. This file runs in the sandbox, as `_errors_`.

A stand-in travels up the stack as a carrier: a real exception whose message is a ticket.
"""

import json
from typing import Any

from _exceptions_ import Root, converted, stand_in  # type: ignore[import-not-found]
from _host_ import free_names, judge  # type: ignore[import-not-found]

# The tool's code may give the name BaseException to something else.
Native = BaseException
_TICKET = "\0ticket "
# Tickets are reused, or a loop that keeps raising would fill the memory.
_TICKETS = 1_000
_NEVER_A_GAP = (ArithmeticError, KeyError, IndexError, ValueError, StopIteration, RecursionError)
_NO_CAUSE: list[Any] = []


class Gap:
    """Something that the sandbox lacks. `except Exception` must not hide it, so it is not one."""

    _carrier_ = BaseException

    def __init__(self, name: str, message: str, advice: str, line: int) -> None:
        self.name, self.message, self.advice, self._line_ = name, message, advice, line


class _Call:
    """What is remembered for the length of one call."""

    def __init__(self) -> None:
        self.carried: dict[str, Any] = {}
        self.raised = 0
        self.verdicts: dict[Any, Any] = {}
        self.gap: Gap | None = None
        self.key: Any = None
        self.evaluated: tuple[str, str] | None = None


_now = _Call()
_tools: dict[str, Any] = {}
# Top-level names whose definition met a gap. It is reported when one of them is used.
_undefined: dict[str, Gap] = {}
failure_at_top_level: Any = None


def key(value: Any) -> Any:
    """Note a subscript, because the interpreter's KeyError keeps only the key's text."""
    _now.key = value
    return value


def evaluating(mode: str, source: Any, *scopes: Any) -> Any:
    """The arguments for eval or exec. Their source is noted, for CPython to word a syntax error."""
    _now.evaluated = (mode, source) if isinstance(source, str) and len(source) <= 100_000 else None
    # The interpreter ignores a `__builtins__` of the caller's choosing.
    allowed = scopes[0].get("__builtins__", 0) if scopes and isinstance(scopes[0], dict) else 0
    if _now.evaluated and (allowed is None or isinstance(allowed, dict)):
        for name in free_names(mode, source):
            if all([name not in (scope or ()) for scope in scopes]):  # noqa: C419
                if allowed is not None and name not in allowed:
                    raise carrier(stand_in(NameError)(f"name '{name}' is not defined"), 0)
                scopes[0][name] = allowed[name]  # type: ignore[index]
    return (source, *scopes)


def carrier(error: Any, line: int, handling: Any = None, cause: Any = _NO_CAUSE) -> Any:
    """What to raise for `raise error from cause`, while `handling` is being handled."""
    error = _instance(error, "exceptions must derive from BaseException")
    if cause is not _NO_CAUSE:
        error.__suppress_context__ = True
        error.__cause__ = cause and _instance(
            cause, "exception causes must derive from BaseException"
        )
    if handling is not None and handling is not error:
        error.__context__ = handling
    error._line_ = error._line_ or line
    _now.raised += 1
    ticket = _TICKET + str(_now.raised % _TICKETS)
    _now.carried[ticket] = error
    return error._carrier_(ticket)


def _instance(error: Any, complaint: str) -> Any:
    if isinstance(error, BaseException):
        return caught(error, 0)
    error = stand_in(error)
    if isinstance(error, type) and issubclass(error, Root):
        return error()
    if not isinstance(error, (Root, Gap)):
        raise TypeError(complaint)
    return error


def caught(native: Any, line: int) -> Any:
    """The stand-in, or the gap, for what an except clause caught."""
    if native is None:
        return None
    message = native.args[0] if native.args else ""
    if message in _now.carried:
        error = _now.carried[message]
        error._line_ = error._line_ or line
        return error
    kind = type(native)
    if kind is NameError:
        message = message.partition(". Did you")[0]
        if message in _undefined:
            return _met(_undefined[message])
    if not isinstance(native, _NEVER_A_GAP):
        question = (kind.__name__, message[:1_000], _now.evaluated if kind is SyntaxError else None)
        if question not in _now.verdicts:
            _now.verdicts[question] = judge(*question)
        name, reworded, advice = _now.verdicts[question]
        if advice:
            return _met(Gap(name, reworded, advice, line))
        if kind is SyntaxError:
            kind, message = kind if name == "SyntaxError" else name, reworded
    error = converted(native, stand_in(kind, True), message)
    if kind is KeyError and message == str(_now.key):
        error.args = (_now.key,)
    error._line_ = line
    # Converting an error can itself overflow a full stack, which makes a chain of no interest.
    if kind is not RecursionError:
        error.__context__ = caught(native.__context__, line)
    return error


def _met(gap: Gap) -> Gap:
    # Remembered, since `finally` and `__exit__` can swallow anything.
    _now.gap = _now.gap or gap
    return gap


def passing(native: Any, line: int) -> Any:
    """What to raise so that an exception goes on its way and remembers its line."""
    error = caught(native, line)
    return native if native.args and native.args[0] in _now.carried else carrier(error, line)


def matches(error: Any, classes: Any = Root) -> bool:
    if isinstance(classes, tuple):
        return any([matches(error, one) for one in classes])  # noqa: C419
    classes = stand_in(classes)
    if not (isinstance(classes, type) and issubclass(classes, Root)):
        raise TypeError("catching classes that do not inherit from BaseException is not allowed")
    return isinstance(error, classes)


def optional_import(error: Any) -> Any:
    """Code that expects a module to be missing may handle that, as it would anywhere else."""
    if not (isinstance(error, Gap) and error.name in ("ImportError", "ModuleNotFoundError")):
        return error
    if _now.gap is error:
        _now.gap = None
    native = ImportError if error.name == "ImportError" else ModuleNotFoundError
    missing = stand_in(native)(error.message)
    missing._gap_ = error
    return missing


def refuse(message: str, advice: str, line: int) -> None:
    raise carrier(_met(Gap("NotImplementedError", message, advice, line)), line)


def exit(code: Any = None) -> None:
    raise carrier(stand_in(SystemExit)(*([] if code is None else [code])), 0)


def exit_of(module: Any) -> Any:
    """For `sys.exit`, which must still fail if `sys` was never imported."""
    return getattr(module, "exit", exit)


def for_exit(method: Any) -> Any:
    """An `__exit__` that is shown the stand-in, not its carrier."""

    def exit_method(self: Any, kind: Any, native: Any, trace: Any) -> Any:
        error = caught(native, 0) if isinstance(native, BaseException) else native
        return method(self, kind and type(error), error, trace)

    return exit_method


def at_top_level(native: Any, line: int, names: list[str], assigning: bool) -> None:
    """A top-level statement failed. Put off a gap until the names it would define are used.

    An assignment may do real work, so it is put off only for a gap that already was.
    """
    global failure_at_top_level
    error = caught(native, line)
    if isinstance(error, Gap) and names and (not assigning or error in _undefined.values()):
        _now.gap = None
        for name in names:
            _undefined[f"name '{name}' is not defined"] = error
        return
    failure_at_top_level = _failure(error, 1_000)
    raise SystemExit


def defined(tools: dict[str, Any]) -> Any:
    """The source has run. Each tool is found by a function, as it may be undefined."""
    _tools.update(tools)
    return _finished(("ok", "", 0), 1_000)


def call(request: str, limit: int) -> Any:
    try:
        name, arguments, keywords = json.loads(request)
        value = _tools[name]()(*arguments, **keywords)
        if type(value).__name__ == "coroutine":
            import asyncio

            value = asyncio.run(value)
        text = str(value)
        report = ("ok", text[:limit], len(text))
    except BaseException as native:
        report = _failure(caught(native, 0), limit)
    return _finished(report, limit)


def _finished(report: Any, limit: int) -> Any:
    global _now
    gap, _now = _now.gap, _Call()
    return _failure(gap, limit) if gap else report


def _failure(error: Any, limit: int) -> Any:
    error = getattr(error, "_gap_", error)
    if isinstance(error, Gap):
        message = error.message
        return ("sandbox", message[:limit], len(message), error.name, error._line_, error.advice)
    name = type(error).__name__
    if name == "RecursionError" and error._by_interpreter_:
        return ("recursion", error._line_)
    try:
        message = str(error)
    except BaseException as native:
        caught(native, error._line_)
        message = name
    return ("exception", message[:limit], len(message), name, error._line_, "")
