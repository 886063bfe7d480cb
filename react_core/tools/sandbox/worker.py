"""A process that runs instances of the component, and holds them to their limits.

It is started as a script. It reads a line of JSON for each request, and writes one for each reply.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker

if TYPE_CHECKING:
    from react_core.tools import guest
else:  # By its path, since importing the whole library would slow each start.
    sys.path.append(str(Path(__file__).parents[1]))
    guest = import_module("guest")
    del sys.path[-1], sys.modules["guest"]

_TICK_SECONDS = 0.05
# This many ticks with no use of the processor is a wait that will not end. A busy machine still
# gives every process a turn.
_BLOCKED_TICKS = 100
# What CPython and its library take before any tool is defined.
_BASE_MEGABYTES = 32
_LISTS_OPEN_FILES = Path("/dev/fd").is_dir()
# Most of a first request's time goes on page faults, which this takes ahead. It leaves no name.
_WARM_UP: guest.Json = {"source": "def f(x: str):\n 'F'\n return eval(x)\nf('1 + 1')\ndel f"}
_WARM_UP |= {"seconds": 1, "characters": 0}
_STACK_BYTES = 16 * 2**20


class Python:
    """One CPython, with an empty folder of its own and no other way out."""

    def __init__(self, runtime: Runtime) -> None:
        self.folder = tempfile.mkdtemp(dir=runtime.folder)
        for inner in (guest.FOLDER, "/tmp"):
            Path(self.folder + inner).mkdir(parents=True)
        wasi = WasiConfig()
        wasi.argv = [guest.MODULE_NAME]
        wasi.preopen_dir(self.folder, "/")
        # How far its clock is past the run's `now`.
        self.passed = 0.0
        self.nameless_bytes = 0
        self._store = Store(runtime.engine)
        self._store.set_wasi(wasi)
        self._store.set_limits(memory_size=(_BASE_MEGABYTES + runtime.megabytes) * 2**20)
        instance = runtime.linker.instantiate(self._store, runtime.component)
        self._answer: Any = instance.get_func(self._store, "answer")
        self.answer(_WARM_UP)

    def answer(self, request: guest.Json) -> guest.Json:
        try:
            return dict(json.loads(self._answer(self._store, json.dumps(request))))
        except (WasmtimeError, ValueError, TypeError) as error:
            return {"event": "recursion" if "call stack exhausted" in str(error) else "crash"}

    def close(self) -> None:
        self._store.close()
        with suppress(RecursionError):
            shutil.rmtree(self.folder, ignore_errors=True)


class Runtime:
    def __init__(self, settings: guest.Json) -> None:
        self.folder, self.megabytes = settings["folder"], settings["megabytes"]
        self._folder_bytes: int = settings["folder_bytes"]
        config = Config()
        config.max_wasm_stack = 2**21
        self.engine = Engine(config)
        self.component = _load(self.engine, settings["component"], Path(settings["compiled"]))
        self.linker = self._link()
        self._instances: dict[int, Python] = {}
        # Starting and closing instances is left for a quiet moment.
        self._spare: list[Python] = []
        self._used: list[Python] = []
        # The request that is running, its instance and when it began. The lock guards its reply.
        self._running: tuple[guest.Json, Python, float] | None = None
        self._lock = threading.Lock()
        self._others_bytes = 0
        self._printed, self._read_clock = "", False

    def _link(self) -> Linker:
        def keep_printed(store: object, text: str) -> None:
            self._printed = (self._printed + json.loads(text))[: guest.PRINTED_CHARACTERS]

        def set_clock(store: object, passed: float) -> None:
            assert self._running
            self._running[1].passed = passed

        def now(store: object) -> object:
            assert self._running
            self._read_clock, (request, instance, _) = True, self._running
            seconds, micro = divmod(round((request["now"] + instance.passed) * 10**6), 10**6)
            return SimpleNamespace(seconds=seconds, nanoseconds=micro * 1000)

        linker = Linker(self.engine)
        linker.allow_shadowing = True
        linker.add_wasip2()
        with linker.root() as root:
            root.add_func("keep-printed", keep_printed)
            root.add_func("set-clock", set_clock)
            with root.add_instance("wasi:clocks/wall-clock@0.2.9") as clock:
                clock.add_func("now", now)
                clock.add_func("resolution", lambda _: SimpleNamespace(seconds=0, nanoseconds=1000))
        return linker

    def serve(self) -> None:
        try:
            _send({"event": "ready", "pid": os.getpid()})
            for line in sys.stdin.buffer:
                self._answer(json.loads(line))
        finally:
            self._end()

    def _answer(self, request: guest.Json) -> None:
        slot = request["slot"]
        if "source" in request:
            if old := self._instances.pop(slot, None):
                self._used.append(old)
            self._instances[slot] = self._spare.pop() if self._spare else Python(self)
        instance, began = self._instances[slot], time.process_time()
        self._printed, self._read_clock = "", False
        with self._lock:
            # If no quiet moment has come.
            if len(self._used) > 2:
                self._used.pop(0).close()
            self._others_bytes = _nameless_bytes() - instance.nameless_bytes
            self._running = request, instance, began
        reply = instance.answer(request)
        with self._lock:
            self._running = None
            if self._is_full(instance):
                reply = {"event": "files"}
            self._reply(reply, time.process_time() - began)

    def watch(self) -> NoReturn:
        """End the process when a call passes a limit. Time is the processor's, not the clock's."""
        parent, idle_ticks, used = os.getppid(), 0, 0.0
        while os.getppid() == parent:
            time.sleep(_TICK_SECONDS)
            self._tidy()
            before, used = used, time.process_time() - time.thread_time()
            with self._lock:
                idle_ticks = idle_ticks + 1 if self._running and used - before < 5e-5 else 0
                if not self._running:
                    continue
                request, instance, began = self._running
                seconds = time.process_time() - began
                late = (
                    seconds > (request.get("batch_seconds") or request["seconds"])
                    or idle_ticks > _BLOCKED_TICKS
                )
                if late or self._is_full(instance):
                    self._reply({"event": "time" if late else "files"}, seconds, ended=True)
                    self._end()
        self._end()

    def _tidy(self) -> None:
        with self._lock:
            # Not during a call, whose temporary files are told from the others' by their total.
            while self._used and not self._running:
                self._used.pop().close()
        if not self._spare:
            self._spare.append(Python(self))

    def _is_full(self, instance: Python) -> bool:
        instance.nameless_bytes = _nameless_bytes() - self._others_bytes
        used = guest.folder_bytes(instance.folder) + instance.nameless_bytes
        return used > self._folder_bytes

    def _reply(self, reply: guest.Json, seconds: float, ended: bool = False) -> None:
        known = {"seconds": seconds, "read_clock": self._read_clock, "ended": ended}
        _send({"printed": self._printed} | reply | known)

    def _end(self) -> NoReturn:
        try:
            shutil.rmtree(self.folder, ignore_errors=True)
        finally:
            os._exit(0)


def _nameless_bytes() -> int:
    """The size of the files that are open and deleted, as temporary files are."""
    total = 0
    for number in os.listdir("/dev/fd") if _LISTS_OPEN_FILES else ():  # noqa: PTH208
        with suppress(OSError):
            file = os.fstat(int(number))
            total += 0 if file.st_nlink else file.st_size
    return total


def _load(engine: Engine, component: str, compiled: Path) -> Component:
    """Compile the component for this machine, unless that has been done."""
    with suppress(WasmtimeError):
        return Component.deserialize_file(engine, str(compiled))
    _send({"event": "compiling"})
    loaded = Component.from_file(engine, component)
    partial = compiled.with_suffix(f".{os.getpid()}")
    partial.write_bytes(loaded.serialize())
    with suppress(PermissionError):  # On Windows, if another process has just done the same.
        partial.replace(compiled)
    partial.unlink(missing_ok=True)
    # From the file, whose memory the workers share.
    return Component.deserialize_file(engine, str(compiled))


def _send(reply: guest.Json) -> None:
    sys.stdout.buffer.write(f"{json.dumps(reply)}\n".encode())
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _runtime = Runtime(json.loads(sys.argv[1]))
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_runtime.serve).start()
    _runtime.watch()
