"""Start, talk to and kill the process in which trusted tools run."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from react_core import limits
from react_core.run import Failure, Result
from react_core.tools import outcomes
from react_core.tools.history import State, changes_state
from react_core.tools.outcomes import Unavailable
from react_core.tools.replaying import NotStarted
from react_core.tools.source import FILENAME, MODULE_NAME

# Importing a large package takes more time and memory than a call should.
DEFINING_TIME = 5
DEFINING_MEMORY = 32

_START_SECONDS = 30.0
SETTINGS = {
    "filename": FILENAME,
    "module": MODULE_NAME,
    "characters": limits.OBSERVATION_CHARACTERS,
    "printed": outcomes.PRINTED_CHARACTERS,
}


class Process:
    """While `alive`, it has the effects of the requests that changed state, and of no others."""

    def __init__(self, seconds: float, megabytes: int) -> None:
        self._seconds, self._megabytes = seconds, megabytes
        script = Path(__file__).with_name("worker.py")
        try:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", str(script), json.dumps(SETTINGS)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # A replay must meet sets in the same order.
                env={**os.environ, "PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"Python could not be started: {error}") from None
        self._replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        # The process that now serves us. A standby takes over when that one is killed.
        self._serving = [self._popen.pid]
        self.close = weakref.finalize(self, _end, self._popen, self._serving)
        # A thread, because Windows cannot wait on a pipe with a time-out.
        reading = (self._popen.stdout, self._replies)
        threading.Thread(target=_read, args=reading, daemon=True).start()
        if self._reply(_START_SECONDS)["event"] != "ready":
            self.close()
            raise Unavailable("Python could not be started")

    @property
    def alive(self) -> bool:
        return self.close.alive

    def advance(self, state: State) -> Result:
        seconds, megabytes = self._seconds, self._megabytes
        try:
            if state.parent:
                return self._run({"call": json.loads(state.request)}, seconds, megabytes)
            roomier = seconds * DEFINING_TIME, megabytes * DEFINING_MEMORY
            return self._run({"source": state.request}, *roomier)
        except Unavailable:
            raise
        except BaseException:
            # After Ctrl+C, the next reply would be taken for the answer to another request.
            self.close()
            raise

    def _run(self, request: dict[str, Any], seconds: float, megabytes: int) -> Result:
        line = json.dumps({**request, "seconds": seconds, "megabytes": megabytes})
        assert self._popen.stdin
        with suppress(OSError):  # A process that has died is noticed below.
            self._popen.stdin.write(f"{line}\n".encode())
            self._popen.stdin.flush()
        started = self._reply(_START_SECONDS)
        if started["event"] != "started":
            self.close()
            raise NotStarted("the tool's process ended before the call")
        reply = self._reply(seconds)
        if reply["event"] in ("undone", "ended"):
            self._go_on_with(reply)
            raise Unavailable("the tool's process ended in the middle of the call")
        result = result_of(reply, seconds, megabytes)
        if not changes_state(result):
            self._undo(started["standby"])
        return result

    def _undo(self, has_standby: bool) -> None:
        if has_standby:
            _kill(self._serving[0])
        # The killed process may have had its last word just too late.
        reply = {"event": "late" if has_standby else "ended"}
        while reply["event"] not in ("undone", "ended", "silent"):
            reply = self._reply(2.0)
        self._go_on_with(reply)

    def _go_on_with(self, reply: dict[str, Any]) -> None:
        if reply["event"] == "undone":
            self._serving[0] = reply["pid"]
        else:
            self.close()

    def _reply(self, seconds: float) -> dict[str, Any]:
        try:
            return self._replies.get(timeout=seconds)
        except Empty:
            return {"event": "silent"}


def result_of(reply: dict[str, Any], seconds: float, megabytes: int) -> Result:
    match reply["event"]:
        case "silent":
            return outcomes.out_of_time(seconds)
        case "memory":
            result = outcomes.out_of_memory(megabytes, reply["line"])
        case "recursion":
            result = outcomes.too_deep(reply["line"])
        case "exception":
            failure = Failure("exception", reply["type"], reply["line"])
            result = Result(outcomes.text(*reply["text"]), failure)
        case _:
            result = Result(outcomes.text(*reply["text"]))
    printed, length = reply["printed"]
    return outcomes.finished(result, printed, length, reply["seconds"])


def _read(stream: IO[bytes], replies: SimpleQueue[dict[str, Any]]) -> None:
    with stream:
        for line in stream:
            with suppress(ValueError):
                replies.put(json.loads(line))
    replies.put({"event": "ended"})


def _kill(pid: int) -> None:
    """Kill a process and those that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _end(popen: subprocess.Popen[bytes], serving: list[int]) -> None:
    _kill(serving[0])
    assert popen.stdin
    # A standby ends when it finds that there are no more requests.
    with suppress(OSError):
        popen.stdin.close()
    popen.kill()
    popen.wait()
