"""Tools written as source, run by this machine's Python in a process of their own."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from react_core import limits
from react_core.tools.guest import Json
from react_core.tools.toolbox import NotStarted, SourceToolbox, State, Unavailable, outcome_cache

# Importing a large package takes more memory than a call should.
_DEFINING_MEMORY = 32
_START_SECONDS = 60.0


class Trusted(SourceToolbox):
    """Without `now`, the clock is this machine's own."""

    def __init__(
        self,
        source: str,
        now: datetime | None = None,
        seconds: float = limits.CALL_SECONDS,
        megabytes: int = limits.CALL_MEGABYTES,
    ) -> None:
        # Timers overflow on a limit that is endless, or nearly.
        self.seconds, self.megabytes = min(seconds, 86_400), megabytes
        self._lock = threading.Lock()
        self._process: Process | None = None
        super().__init__(source, now, outcome_cache(megabytes=32))

    @contextmanager
    def lend(self, state: State | None) -> Iterator[Process]:
        with self._lock:
            process, way = self._process, state.back_to_start() if state else ()
            reached = process and process.state
            if not (process and reached and any(reached.key == earlier.key for earlier in way)):
                self.close()
                process = self._process = Process(self.megabytes, pinned=bool(self._pinned))
            yield process

    def close(self) -> None:
        """End the process. A later call starts another."""
        if self._process:
            self._process.end()


class Process:
    def __init__(self, megabytes: int, pinned: bool) -> None:
        self.state: State | None = None
        self._megabytes, self._pinned, self._has_standby = megabytes, pinned, False
        script = Path(__file__).with_name("worker.py")
        try:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", str(script)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # A replay must meet sets in the same order.
                env={**os.environ, "PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(f"Python could not be started: {error}") from None
        self._replies: SimpleQueue[Json] = SimpleQueue()
        # The process that now serves us. A standby takes over when that one is killed.
        self._serving = [self._popen.pid]
        self._close = weakref.finalize(self, _end, self._popen, self._serving)
        # A thread, because Windows cannot wait on a pipe with a time-out.
        reading = (self._popen.stdout, self._replies)
        threading.Thread(target=_read, args=reading, daemon=True).start()
        if self._reply(_START_SECONDS)["event"] != "ready":
            self.end()
            raise Unavailable("Python could not be started")

    def send(self, request: Json, key: bytes) -> Json:
        megabytes = self._megabytes * (_DEFINING_MEMORY if "source" in request else 1)
        try:
            return self._exchange({**request, "megabytes": megabytes, "pinned": self._pinned})
        except Unavailable:
            raise
        except BaseException:
            # After Ctrl+C, the next reply would be taken for the answer to another request.
            self.end()
            raise

    def undo(self) -> None:
        if self._has_standby:
            _kill(self._serving[0])
        # The killed process may have had its last word just too late.
        reply = {"event": "late" if self._has_standby else "ended"}
        while reply["event"] not in ("undone", "ended", "time"):
            reply = self._reply(_START_SECONDS)
        self._go_on_with(reply)

    def end(self) -> None:
        self.state = None
        self._close()

    def _exchange(self, request: Json) -> Json:
        assert self._popen.stdin
        with suppress(OSError):  # A process that has died is noticed below.
            self._popen.stdin.write(f"{json.dumps(request)}\n".encode())
            self._popen.stdin.flush()
        # A tool's thread may have printed since the last call.
        while (started := self._reply(_START_SECONDS))["event"] == "printed":
            pass
        if started["event"] != "started":
            self.end()
            raise NotStarted("the tool's process ended before the call")
        self._has_standby, printed = started["standby"], ""
        deadline = time.monotonic() + request["seconds"]
        while (reply := self._reply(max(deadline - time.monotonic(), 0)))["event"] == "printed":
            printed += reply["text"]
        if reply["event"] in ("undone", "ended"):
            self._go_on_with(reply)
            raise Unavailable("the tool's process ended in the middle of the call")
        return reply | {"printed": printed, "read_clock": False}

    def _go_on_with(self, reply: Json) -> None:
        if reply["event"] == "undone":
            self._serving[0] = reply["pid"]
        else:
            self.end()

    def _reply(self, seconds: float) -> Json:
        try:
            return self._replies.get(timeout=seconds)
        except Empty:
            return {"event": "time"}


def _read(stream: IO[bytes], replies: SimpleQueue[Json]) -> None:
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
