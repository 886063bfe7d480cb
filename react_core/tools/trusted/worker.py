"""The process in which trusted tools run.

It is started as a script. It reads a line of JSON for each request, and writes one for each event.
"""

from __future__ import annotations

import faulthandler
import json
import os
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from react_core.tools import guest
else:  # By its path, since importing the whole library would slow each start.
    sys.path.append(str(Path(__file__).parents[1]))
    guest = import_module("guest")
    del sys.path[-1], sys.modules["guest"]

_real_urandom, _real_sleep = os.urandom, time.sleep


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


class TrustedGuest(guest.Guest):
    def run(self, request: guest.Json) -> guest.Json:
        if request["pinned"] and "source" in request:
            _pin_clock(request["now"])
        with _memory_limit(request["megabytes"]):
            return super().run(request)

    def random_bytes(self, count: int) -> bytes:
        """Only the tools' own code repeats. A package's keys and ids must stay unpredictable."""
        callers = (
            frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe(1))
        )
        caller = next(name for name in callers if name not in ("random", "secrets", "uuid"))
        return super().random_bytes(count) if caller == guest.MODULE_NAME else _real_urandom(count)


def _pin_clock(now: float) -> None:
    """As in the sandbox, the clock then moves only as a tool waits."""
    import time_machine

    clock = time_machine.travel(datetime.fromtimestamp(now, UTC), tick=False).start()

    def sleep(seconds: float) -> None:
        _real_sleep(seconds)
        clock.shift(seconds)

    def watched() -> float:
        """A loop that waits by watching the clock has to see it move."""
        now = stopped()
        clock.shift(0.00001)
        return now

    stopped = time.time
    vars(time).update(sleep=sleep, time=watched)


class _Server:
    def __init__(self) -> None:
        # Tool code gets other standard streams, so that it cannot disturb the conversation.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(self._nowhere, 0)
        os.dup2(self._nowhere, 1)
        self._guest = TrustedGuest(lambda text: self._send({"event": "printed", "text": text}))
        self._standby: tuple[int, int] | None = None

    def serve(self) -> None:
        self._send({"event": "ready", "pid": os.getpid()})
        for line in self._requests:
            request = json.loads(line)
            if "tool" in request and self._fork_standby():
                self._send({"event": "undone", "pid": os.getpid()})
                continue
            # Ends an endless call even if the program that started us has been killed.
            faulthandler.dump_traceback_later(request["seconds"] + 1, exit=True, file=self._nowhere)
            self._send({"event": "started", "standby": self._standby is not None})
            started = perf_counter()
            with self._guest.surroundings():
                reply = self._guest.answer(request)
            seconds = perf_counter() - started
            faulthandler.cancel_dump_traceback_later()
            if reply["event"] in ("ok", "exception") or (reply["event"], reply["line"]) == (
                "arguments",
                None,
            ):
                self._dismiss_standby()
            self._send({**reply, "seconds": seconds})

    def _send(self, reply: guest.Json) -> None:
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
        _Server().serve()
    finally:
        # Neither threads nor processes that a tool started may keep running.
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)
