"""The guest: it defines tool source, makes a call, and describes what came of it.

The sandbox, trusted mode and the static site each only launch it, so a tool behaves the same in
all three. It imports nothing of ours, and its requests and replies are plain JSON values.
"""

from __future__ import annotations

import ast
import io
import linecache
import opcode
import os
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from math import inf
from types import CodeType, CoroutineType, ModuleType
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]
Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

FILENAME = "<tools>"
# Not "__main__", so that a demonstration at the foot of the source does not run.
MODULE_NAME = "tools"
FOLDER = "/home/tools"
PRINTED_CHARACTERS = 10_000
_MONITORING: Any = getattr(sys, "monitoring", None)
_FREE_MONITOR = 4
_STOPWATCHES = ("monotonic", "perf_counter", "process_time")
# Modules that import in WebAssembly and cannot work there, and what they need.
_NEEDS = {
    "socket": "network",
    "http.client": "network",
    "urllib.request": "network",
    "threading": "threads",
    "subprocess": "processes",
}
# How the parts that are left out of other modules show in an error.
_LEFT_OUT = ("'pbkdf2_hmac'", "'scrypt'", "'tzset'", "no such module: fts", "no such module: rtree")


class OutOfTime(BaseException):
    """Ends a call that has used up its time."""


class Printed(io.TextIOBase):
    """Keeps the start of what is printed. It passes that on too, as the call may never return."""

    encoding = "utf-8"

    def __init__(self, pass_on: Callable[[str], object]) -> None:
        self._pass_on, self.text, self.length = pass_on, "", 0

    def write(self, text: str) -> int:
        if kept := text[: PRINTED_CHARACTERS - len(self.text)]:
            self.text += kept
            self._pass_on(kept)
        self.length += len(text)
        return len(text)

    def reconfigure(self, **settings: object) -> None:
        """Programs written on Windows often begin by choosing an encoding."""


class Guest:
    """One module of tools, with no limits but those that its launcher sets."""

    def __init__(self, on_printed: Callable[[str], object]) -> None:
        self.module = ModuleType(MODULE_NAME)
        self._printed = Printed(on_printed)
        self._takes_text: dict[str, Callable[[str], tuple[list[str], Json]]] = {}
        self._dice = random.Random(MODULE_NAME)
        self._out_of_memory = False
        # Freed when memory runs out, so that there is room to say so.
        self._spare = bytes(2**19)

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        """A launcher holds this around `answer`."""
        with replaced(self.stand_ins()), self._watching_memory():
            yield

    def answer(self, request: Json) -> Json:
        """`request` has `source`, or `tool` and `input`. Never raises."""
        printed = self._printed
        printed.text, printed.length, self._out_of_memory = "", 0, False
        try:
            reply = self.run(request)
        except BaseException as error:
            if type(error) is MemoryError:
                self._spare = b""
            reply = self.describe(error, request.get("tool"))
        if self._out_of_memory:
            reply = {"event": "memory", "text": "", "line": reply.get("line")}
        text = reply["text"]
        reply["text"], reply["length"] = text[: request["characters"]], len(text)
        if printed.length:
            reply |= {"printed": printed.text, "printed_length": printed.length}
        return reply

    def run(self, request: Json) -> Json:
        if "source" in request:
            return {"event": "ok", "text": "", "tools": self._define(request["source"])}
        name, given = request["tool"], request["input"]
        arguments, keywords = self._takes_text[name](given) if type(given) is str else ([], given)
        value = getattr(self.module, name)(*arguments, **keywords)
        if isinstance(value, CoroutineType):
            import asyncio

            value = asyncio.run(value)
        if request.get("literal") and not isinstance(value := plain(value), str):
            return {"event": "ok", "text": repr(value), "literal": True}
        return {"event": "ok", "text": str(value)}

    def stand_ins(self) -> list[tuple[object, str, object]]:
        """What tool code finds in place of the real thing: an object, an attribute and a value."""
        return [
            (sys, "argv", [MODULE_NAME]),
            (sys, "stdin", io.StringIO()),
            (sys, "stdout", self._printed),
            (sys, "stderr", self._printed),
            # `uuid` and `secrets` draw on these two.
            (os, "urandom", self.random_bytes),
            (random, "_urandom", self.random_bytes),
        ]

    def random_bytes(self, count: int) -> bytes:
        return self._dice.randbytes(count)

    def describe(self, error: BaseException, tool: str | None) -> Json:
        frames = list(traceback.walk_tb(error.__traceback__))
        own = [(f.f_code.co_name, line) for f, line in frames if f.f_code.co_filename == FILENAME]
        name, line = type(error).__name__, own[-1][1] if own else None
        try:
            text = str(error)
        except BaseException:
            text = name
        event, last = "exception", error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        # A tool may raise either of these itself, to act out a failure.
        if last and not _is_raise(last.tb_frame.f_code, last.tb_lasti):
            event = {"MemoryError": "memory", "RecursionError": "recursion"}.get(name, event)
        if isinstance(error, OutOfTime):
            event = "time"
        elif not (tool or own) and isinstance(error, SyntaxError):
            text, line = error.msg, error.lineno
        elif name == "TypeError" and text.startswith(f"{tool}() ") and tool not in dict(own):
            event = "arguments"
        return {"event": event, "text": text, "type": name, "line": line}

    def _define(self, source: str) -> list[Json]:
        tree = ast.parse(source, FILENAME)
        code = compile(source, FILENAME, "exec", dont_inherit=True)
        functions = tool_functions(tree)
        self._takes_text = {node.name: _text_binder(node.args) for node in functions}
        sys.modules[MODULE_NAME] = self.module
        linecache.cache[FILENAME] = len(source), None, source.splitlines(True), FILENAME
        random.seed(0)
        self.before_defining(code)
        exec(code, vars(self.module))
        return [signature(node) for node in functions]

    def before_defining(self, code: CodeType) -> None:
        """For a launcher to prepare for the source."""

    @contextmanager
    def _watching_memory(self) -> Iterator[None]:
        """Notice the memory limit even if the tool catches it. Python 3.11 cannot."""

        def on_raise(code: CodeType, offset: int, error: BaseException) -> None:
            if type(error) is MemoryError and not hasattr(error, "seen"):
                if not _is_raise(code, offset):
                    self._spare, self._out_of_memory = b"", True
                vars(error)["seen"] = True

        if not _MONITORING:
            yield
            return
        _MONITORING.use_tool_id(_FREE_MONITOR, MODULE_NAME)
        _MONITORING.register_callback(_FREE_MONITOR, _MONITORING.events.RAISE, on_raise)
        _MONITORING.set_events(_FREE_MONITOR, _MONITORING.events.RAISE)
        try:
            yield
        finally:
            _MONITORING.set_events(_FREE_MONITOR, 0)
            _MONITORING.free_tool_id(_FREE_MONITOR)


class IsolatedGuest(Guest):
    """A guest in WebAssembly. Its waits pass at once, so the same calls give the same results.

    `set_clock` is told the seconds that have passed since the run's `now`.
    """

    def __init__(
        self, on_printed: Callable[[str], object], set_clock: Callable[[float], object]
    ) -> None:
        super().__init__(on_printed)
        self._set_clock = set_clock
        self._passed = self._slept = self._most_sleep = 0.0
        self._readings = self._earlier_readings = 0

    def answer(self, request: Json) -> Json:
        self._slept, self._most_sleep = 0.0, request["seconds"]
        self._earlier_readings = self._readings
        reply = super().answer(request)
        if self._slept:
            reply["slept"] = self._slept
        return reply | {"event": "time", "slept": 0} if self._slept > self._most_sleep else reply

    def sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self._slept += seconds
        if self._slept > self._most_sleep:
            raise OutOfTime
        self._pass(seconds)

    def _pass(self, seconds: float) -> None:
        self._passed += seconds
        self._set_clock(self._passed)

    def stand_ins(self) -> list[tuple[object, str, object]]:
        from concurrent.futures import Future, ThreadPoolExecutor

        def wall_clock() -> float:
            # A loop that waits by watching the clock has to see it move, and soon.
            self._readings += 1
            if (watched := self._readings - self._earlier_readings) % 100 == 0:
                self._pass(watched / 10_000)
            return _real_time() + (self._readings - 1) / 100_000

        def submit(pool: object, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
            """There are no threads, so a pool does each task as it is given it."""
            future: Future[Any] = Future()
            try:
                future.set_result(function(*arguments, **keywords))
            except Exception as error:
                future.set_exception(error)
            return future

        def steady_ns() -> int:
            return round(self._steady() * 10**9)

        def seed(dice: random.Random, a: Any = None, version: int = 2) -> None:
            _real_seed(dice, self.random_bytes(16) if a is None else a, version)

        return [
            *super().stand_ins(),
            (time, "sleep", self.sleep),
            (time, "time", wall_clock),
            *[(time, name, self._steady) for name in _STOPWATCHES],
            *[(time, f"{name}_ns", steady_ns) for name in _STOPWATCHES],
            (random.Random, "seed", seed),
            (ThreadPoolExecutor, "submit", submit),
        ]

    def _steady(self) -> float:
        """Each reading is later than the last, so that no measured time is zero."""
        self._readings += 1
        return self._passed + self._readings / 100_000

    def before_defining(self, code: CodeType) -> None:
        """Import now what a call would: the top level has more time than a call."""
        for name in _imported_by_functions(code):
            with suppress(Exception), redirect_stdout(io.StringIO()):
                __import__(name)

    def describe(self, error: BaseException, tool: str | None) -> Json:
        reply = super().describe(error, tool)
        *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
        module = innermost.f_globals.get("__name__", "")
        missing = error if isinstance(error, ImportError) else error.__context__
        if isinstance(missing, ModuleNotFoundError) and missing.name:
            if missing.name.partition(".")[0] in sys.stdlib_module_names:
                reply["lacks"] = "module"
            elif missing is error:
                reply["lacks"] = "package"
        elif any(part in reply["text"] for part in _LEFT_OUT):
            reply["lacks"] = "module"
        elif isinstance(error, OSError | RuntimeError) and module in _NEEDS:
            reply["lacks"] = _NEEDS[module]
        return reply


_real_time, _real_seed = time.time, random.Random.seed


def event_loop() -> Any:
    """An asyncio loop with timers and no sockets, for a Python that has none."""
    import asyncio

    class Loop(asyncio.BaseEventLoop):
        def select(self, timeout: float | None) -> None:
            time.sleep(inf if timeout is None else timeout)

        async def shutdown_default_executor(self, timeout: float | None = None) -> None: ...

        def _process_events(self, events: None) -> None: ...

        def _write_to_self(self) -> None: ...

    loop: Any = Loop()
    loop._selector = loop
    return loop


@contextmanager
def replaced(stand_ins: list[tuple[object, str, object]]) -> Iterator[None]:
    real = [(owner, name, getattr(owner, name)) for owner, name, _ in stand_ins]
    for owner, name, value in stand_ins:
        setattr(owner, name, value)
    try:
        yield
    finally:
        for owner, name, value in real:
            setattr(owner, name, value)


def plain(value: Any) -> object:
    """The value as Python's literals can write it. Any other object in it becomes its text."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(map(plain, value))
    return value if value is None or type(value) in (bool, int, float, bytes) else str(value)


def tool_functions(tree: ast.Module) -> list[Function]:
    """The top-level functions, less decorators and those whose name starts with `_`."""
    definitions = [node for node in tree.body if isinstance(node, Function | ast.ClassDef)]
    inner = [each for node in definitions for each in node.body if hasattr(each, "decorator_list")]
    decorators = {
        getattr(getattr(decorator, "func", decorator), "id", None)
        for node in (*definitions, *inner)
        for decorator in getattr(node, "decorator_list", ())
    }
    by_name = {node.name: node for node in definitions if isinstance(node, Function)}
    return [node for name, node in by_name.items() if name[0] != "_" and name not in decorators]


def signature(function: Function) -> Json:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + [*given.defaults]
    pairs = zip([*positional, *given.kwonlyargs], [*defaults, *given.kw_defaults], strict=True)
    return {
        "name": function.name,
        "description": ast.get_docstring(function) or "",
        "parameters": [[one.arg, default is None, _text(one.annotation)] for one, default in pairs],
        "takes_more": given.kwarg is not None,
    }


def folder_bytes(folder: str) -> float:
    """What a folder's files take on a disk, where even an empty one takes a block."""
    try:
        with os.scandir(folder) as entries:
            return sum(
                4096
                + (
                    folder_bytes(entry.path)
                    if entry.is_dir(follow_symlinks=False)
                    else entry.stat(follow_symlinks=False).st_size
                )
                for entry in entries
            )
    except FileNotFoundError:  # The tool is still running, and has removed it.
        return 0
    except (OSError, RecursionError):
        return inf


def _text(annotation: ast.expr | None) -> str:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        return annotation.value
    return ast.unparse(annotation) if annotation else ""


def _text_binder(given: ast.arguments) -> Callable[[str], tuple[list[str], Json]]:
    """A text input goes to the first parameter. A tool with none accepts an empty input."""
    if given.posonlyargs or given.args or given.vararg:
        return lambda text: ([text], {})
    if given.kwonlyargs:
        return lambda text: ([], {given.kwonlyargs[0].arg: text})
    return lambda text: ([text] if text.strip() else [], {})


def _is_raise(code: CodeType, offset: int) -> bool:
    return code.co_code[offset] == opcode.opmap["RAISE_VARARGS"]


def _imported_by_functions(code: CodeType) -> Iterator[str]:
    import dis

    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if opcode.opmap["IMPORT_NAME"] in inner.co_code[::2]:
                steps = dis.get_instructions(inner)
                yield from (step.argval for step in steps if step.opname == "IMPORT_NAME")
            yield from _imported_by_functions(inner)
