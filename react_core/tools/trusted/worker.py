"""The process in which trusted tools run. It is started as a script, and imports nothing of ours.

It reads one line of JSON for each request and writes one for each reply.
"""

from __future__ import annotations

import faulthandler
import io
import json
import opcode
import os
import random
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from time import perf_counter
from types import CoroutineType, ModuleType
from typing import Any


class Printed(io.TextIOBase):
    """Keeps the start of what is printed, and counts the rest."""

    encoding = "utf-8"

    def __init__(self, limit: int) -> None:
        self._limit, self._text, self._length = limit, "", 0

    def write(self, text: str) -> int:
        self._text += text[: self._limit - len(self._text)]
        self._length += len(text)
        return len(text)

    def take(self) -> tuple[str, int]:
        taken, self._text, self._length = (self._text, self._length), "", 0
        return taken


@contextmanager
def _memory_limit(megabytes: int) -> Iterator[None]:
    """Allow this much on top of what is in use. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        pages = int(Path("/proc/self/statm").read_bytes().split()[5])
        before = resource.getrlimit(resource.RLIMIT_DATA)
        allowed = pages * resource.getpagesize() + megabytes * 2**20
        with suppress(ValueError, OverflowError):  # Over a limit that is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (allowed, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, before)
    else:
        yield


class ToolModule:
    """The module that tool source is defined in. The browser's Python uses this class too."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._module = sys.modules[settings["module"]] = ModuleType(settings["module"])

    def attempt(
        self, request: dict[str, Any], limit: AbstractContextManager[object]
    ) -> dict[str, Any]:
        try:
            with limit:
                text = self.run(request)
            return {"event": "ok", "text": self._cut(text)}
        except BaseException as error:
            line, raised, trace = None, False, error.__traceback__
            while trace:
                code = trace.tb_frame.f_code
                if code.co_filename == self._settings["filename"]:
                    line = trace.tb_lineno
                raised = code.co_code[trace.tb_lasti] == opcode.opmap["RAISE_VARARGS"]
                trace = trace.tb_next
            # A tool may raise either of these itself, to act out a failure.
            if isinstance(error, MemoryError | RecursionError) and not raised:
                kind = "memory" if isinstance(error, MemoryError) else "recursion"
                return {"event": kind, "line": line}
            name = type(error).__name__
            try:
                message = str(error)
            except BaseException:
                message = name
            return {"event": "exception", "text": self._cut(message), "type": name, "line": line}

    def run(self, request: dict[str, Any]) -> str:
        return self._call(*request["call"]) if "call" in request else self._define(request)

    def empty(self) -> None:
        """Free what the tools hold, without waiting for the collector."""
        vars(self._module).clear()

    def _cut(self, text: str) -> tuple[str, int]:
        return text[: self._settings["characters"]], len(text)

    def _define(self, request: dict[str, Any]) -> str:
        random.seed(0)
        code = compile(request["source"], self._settings["filename"], "exec", dont_inherit=True)
        exec(code, vars(self._module))
        return ""

    def _call(self, name: str, arguments: list[str], keywords: dict[str, Any]) -> str:
        value = getattr(self._module, name)(*arguments, **keywords)
        if isinstance(value, CoroutineType):
            import asyncio

            value = asyncio.run(value)
        return str(value)


class _Worker:
    def __init__(self, settings: dict[str, Any]) -> None:
        # Tool code gets other standard streams, so that it cannot disturb the conversation.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(self._nowhere, 0)
        os.dup2(self._nowhere, 1)
        self._printed = sys.stdout = sys.stderr = Printed(settings["printed"])
        self._tools = ToolModule(settings)
        self._standby: tuple[int, int] | None = None

    def serve(self) -> None:
        self._send({"event": "ready", "pid": os.getpid()})
        for line in self._requests:
            request = json.loads(line)
            if "call" in request and self._fork_standby():
                self._send({"event": "undone", "pid": os.getpid()})
                continue
            # Ends an endless call even if the program that started us has been killed.
            faulthandler.dump_traceback_later(request["seconds"] + 1, exit=True, file=self._nowhere)
            self._send({"event": "started", "standby": self._standby is not None})
            started = perf_counter()
            reply = self._tools.attempt(request, _memory_limit(request["megabytes"]))
            seconds = perf_counter() - started
            faulthandler.cancel_dump_traceback_later()
            if reply["event"] in ("ok", "exception"):
                self._dismiss_standby()
            self._send({**reply, "seconds": seconds, "printed": self._printed.take()})

    def _send(self, reply: dict[str, Any]) -> None:
        # The first newline ends whatever a killed process had half written.
        self._replies.write(f"\n{json.dumps(reply)}\n".encode())
        self._replies.flush()

    def _fork_standby(self) -> bool:
        """Leave a copy of this process waiting, which returns True if this one dies in the call.

        The copy has the state from before the call, so nothing has to be run again.
        """
        # A copy would lack the threads. Windows cannot make one, and on macOS one can crash.
        if sys.platform != "linux" or threading.active_count() > 1:
            return False
        (watched, held), numbers, group = os.pipe(), random.getstate(), os.getpgrp()
        with warnings.catch_warnings(action="ignore"):
            pid = os.fork()
        if pid:
            # Its own group, so that it outlives the killing of ours.
            os.setpgid(pid, pid)
            os.close(watched)
            self._standby = (pid, held)
            return False
        os.close(held)
        os.read(watched, 1)
        os.close(watched)
        os.setpgid(0, 0)
        with suppress(OSError):  # What the dead process started must not be left running.
            os.killpg(group, signal.SIGKILL)
        random.setstate(numbers)  # A fork reseeds it.
        return True

    def _dismiss_standby(self) -> None:
        if sys.platform != "win32" and self._standby:
            (pid, held), self._standby = self._standby, None
            os.kill(pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
            os.close(held)


if __name__ == "__main__":
    sys.path.insert(0, str(Path.cwd()))
    try:
        _Worker(json.loads(sys.argv.pop())).serve()
    finally:
        # Neither threads nor processes that a tool started may keep running.
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)
