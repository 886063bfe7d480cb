"""Tools in full CPython, in the engine's own process, with the sandbox's limits and clock."""

from __future__ import annotations

import ast
import asyncio
import contextvars
import io
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from functools import lru_cache, partial
from math import inf
from typing import Any

from playground.site.worker.guard import Guard, interruptibly
from react_core.limits import CALL_MEGABYTES
from react_core.run import Result
from react_core.tools.history import State, changes_state
from react_core.tools.outcomes import PRINTED_CHARACTERS
from react_core.tools.replaying import ReplayingToolbox
from react_core.tools.source import SourceError, parse
from react_core.tools.trusted.process import SETTINGS, result_of
from react_core.tools.trusted.worker import Printed, ToolModule


class FullPython:
    """Turns source into a toolbox. Only for a process in which a stranger's code can do no harm."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        # Interpreters share the process's files and modules, so only the newest has them right.
        self.newest: _Interpreter | None = None
        self.printed = Printed(PRINTED_CHARACTERS)
        self._environment = dict(os.environ)
        self._define = lru_cache(maxsize=8)(self._toolbox_or_error)

    def __call__(self, source: str) -> ReplayingToolbox:
        defined = self._define(source)
        if isinstance(defined, SourceError):
            raise defined.with_traceback(None)
        return defined

    def _toolbox_or_error(self, source: str) -> ReplayingToolbox | SourceError:
        try:
            return _Toolbox(source, self)
        except SourceError as error:
            return error

    def start_interpreter(self) -> _Interpreter:
        """Undo what tools commonly change outside their own module."""
        if self.newest:
            self.newest.close()
        self.guard.machine.clean()
        if os.environ != self._environment:
            os.environ.clear()
            os.environ.update(self._environment)
        logging.root.handlers.clear()
        logging.root.setLevel(logging.WARNING)
        logging.root.manager.loggerDict.clear()
        self.newest = _Interpreter(self)
        return self.newest

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        """What tool code finds in place of the real streams, clocks and event loop."""
        sleep = self.guard.sleep
        stand_ins = [
            (sys, "stdin", io.StringIO()),
            (sys, "stdout", self.printed),
            (sys, "stderr", self.printed),
            (time, "sleep", sleep),
            (time, "monotonic", time.time),
            (time, "perf_counter", time.time),
            (asyncio, "run", partial(_run_coroutine, sleep)),
        ]
        real = [(module, name, getattr(module, name)) for module, name, _ in stand_ins]
        for module, name, value in stand_ins:
            setattr(module, name, value)
        try:
            yield
        finally:
            for module, name, value in real:
                setattr(module, name, value)


class _Toolbox(ReplayingToolbox):
    def __init__(self, source: str, python: FullPython) -> None:
        self._guard = python.guard
        super().__init__(source, python.start_interpreter)

    def run_query(self, contents: bytes, query: str, seconds: float) -> Result:
        """For the built-in `sql` tool, which cannot start its process here."""
        from playground.site.worker.queries import run_query

        return run_query(self._guard, contents, query)


class _Module(ToolModule):
    def run(self, request: dict[str, Any]) -> str:
        return interruptibly(partial(super().run, request))


class _Interpreter:
    def __init__(self, python: FullPython) -> None:
        self._python = python
        self._module: _Module | None = _Module(SETTINGS)
        self._context = contextvars.Context()

    @property
    def alive(self) -> bool:
        return self._module is not None

    def close(self) -> None:
        if self._module:
            self._module.empty()
        self._module = None

    def advance(self, state: State) -> Result:
        request = {"call": json.loads(state.request)} if state.parent else {"source": state.request}
        if not state.parent:
            _import_ahead(state.request)
        result = self._python.guard.run(state.key, partial(self._attempt, request))
        if not changes_state(result):
            self.close()
        return result

    def _attempt(self, request: dict[str, Any]) -> Result:
        assert self._module
        python = self._python
        with python.surroundings():
            reply = self._context.run(self._module.attempt, request, nullcontext())
        if reply["event"] == "memory":
            self.close()  # What it hoarded leaves no room to go on.
        reply |= {"printed": python.printed.take(), "seconds": 0.0}
        return result_of(reply, python.guard.seconds, CALL_MEGABYTES)


def _import_ahead(source: str) -> None:
    """A first import can take seconds on a slow machine, which is not the tool's doing."""
    for node in ast.walk(parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names]
            # The source meets any failure again, on its own line.
            with suppress(Exception), redirect_stdout(io.StringIO()):
                if isinstance(node, ast.ImportFrom):
                    __import__(node.module or "", fromlist=names)
                else:
                    list(map(__import__, names))


class _EventLoop(asyncio.BaseEventLoop):
    """Has timers and nothing else. The browser's own loop cannot be waited for."""

    def __init__(self, sleep: Callable[[float], None]) -> None:
        super().__init__()
        self._selector, self._sleep, self._now = self, sleep, 0.0

    def time(self) -> float:
        return self._now

    def select(self, timeout: float | None) -> None:
        seconds = inf if timeout is None else timeout
        self._sleep(seconds)
        self._now += seconds

    def _process_events(self, events: None) -> None: ...

    def _write_to_self(self) -> None: ...


def _run_coroutine(sleep: Callable[[float], None], main: Any, *, debug: bool = False) -> Any:
    browsers = asyncio._get_running_loop()
    if isinstance(browsers, _EventLoop):
        raise RuntimeError("asyncio.run() cannot be called from a running event loop")
    asyncio._set_running_loop(None)
    try:
        with asyncio.Runner(loop_factory=partial(_EventLoop, sleep)) as runner:
            return runner.run(main)
    finally:
        asyncio._set_running_loop(browsers)
