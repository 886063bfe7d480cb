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
_STACK_BYTES = 16 * 2**20


class Instance:
    """One CPython, with an empty folder of its own and no other way out."""

    def __init__(self, worker: Worker) -> None:
        self.folder = tempfile.mkdtemp(dir=worker.folder)
        for inner in (guest.FOLDER, "/tmp"):
            Path(self.folder + inner).mkdir(parents=True)
        wasi = WasiConfig()
        wasi.preopen_dir(self.folder, "/")
        self._store = Store(worker.engine)
        self._store.set_wasi(wasi)
        self._store.set_limits(memory_size=(_BASE_MEGABYTES + worker.megabytes) * 2**20)
        instance = worker.linker.instantiate(self._store, worker.component)
        self._answer: Any = instance.get_func(self._store, "answer")

    def answer(self, request: guest.Json) -> guest.Json:
        try:
            return dict(json.loads(self._answer(self._store, json.dumps(request))))
        except (WasmtimeError, ValueError, TypeError) as error:
            return {"event": "recursion" if "call stack exhausted" in str(error) else "crash"}

    def close(self) -> None:
        self._store.close()
        with suppress(RecursionError):
            shutil.rmtree(self.folder, ignore_errors=True)


class Worker:
    def __init__(self, settings: guest.Json) -> None:
        self.folder, self.megabytes = settings["folder"], settings["megabytes"]
        self._folder_bytes = settings["folder_bytes"]
        config = Config()
        config.max_wasm_stack = 2**21
        self.engine = Engine(config)
        self.component = _load(self.engine, settings["component"], Path(settings["compiled"]))
        self.linker = self._link()
        self._instances: dict[int, Instance] = {}
        # The request that is running, its instance and when it began. The lock guards its reply.
        self._running: tuple[guest.Json, Instance, float] | None = None
        self._lock = threading.Lock()
        self._printed, self._now, self._passed, self._read_clock = "", 0.0, 0.0, False

    def _link(self) -> Linker:
        def keep_printed(store: object, text: str) -> None:
            self._printed = (self._printed + json.loads(text))[: guest.PRINTED_CHARACTERS]

        def set_clock(store: object, passed: float) -> None:
            self._passed = passed

        def now(store: object) -> object:
            self._read_clock = True
            seconds, micro = divmod(round((self._now + self._passed) * 10**6), 10**6)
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
            _send({"event": "ready"})
            for line in sys.stdin.buffer:
                self._answer(json.loads(line))
        finally:
            self._end()

    def _answer(self, request: guest.Json) -> None:
        slot = request["slot"]
        if "source" in request:
            if old := self._instances.pop(slot, None):
                old.close()
            self._instances[slot] = Instance(self)
        instance, began = self._instances[slot], time.process_time()
        self._printed, self._now, self._read_clock = "", request["now"], False
        self._running = request, instance, began
        reply = instance.answer(request)
        with self._lock:
            self._running = None
            if guest.folder_bytes(instance.folder) > self._folder_bytes:
                reply = {"event": "files"}
            self._reply(reply, time.process_time() - began)

    def watch(self) -> NoReturn:
        """End the process when a call passes a limit. Time is the processor's, not the clock's."""
        parent, idle_ticks, used = os.getppid(), 0, 0.0
        while os.getppid() == parent:
            time.sleep(_TICK_SECONDS)
            before, used = used, time.process_time() - time.thread_time()
            with self._lock:
                idle_ticks = idle_ticks + 1 if self._running and used - before < 5e-5 else 0
                if not self._running:
                    continue
                request, instance, began = self._running
                seconds = time.process_time() - began
                late = seconds > request["seconds"] or idle_ticks > _BLOCKED_TICKS
                if late or guest.folder_bytes(instance.folder) > self._folder_bytes:
                    self._reply({"event": "time" if late else "files"}, seconds, ended=True)
                    self._end()
        self._end()

    def _reply(self, reply: guest.Json, seconds: float, ended: bool = False) -> None:
        known = {"printed": self._printed, "seconds": seconds, "read_clock": self._read_clock}
        _send(reply | known | {"ended": ended})

    def _end(self) -> NoReturn:
        try:
            shutil.rmtree(self.folder, ignore_errors=True)
        finally:
            os._exit(0)


def _load(engine: Engine, component: str, compiled: Path) -> Component:
    """Compile the component for this machine, unless that has been done."""
    with suppress(WasmtimeError):
        return Component.deserialize_file(engine, str(compiled))
    _send({"event": "compiling"})
    loaded = Component.from_file(engine, component)
    partial = compiled.with_suffix(f".{os.getpid()}")
    partial.write_bytes(loaded.serialize())
    partial.replace(compiled)
    # From the file, whose memory the workers share.
    return Component.deserialize_file(engine, str(compiled))


def _send(reply: guest.Json) -> None:
    sys.stdout.buffer.write(f"{json.dumps(reply)}\n".encode())
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _worker = Worker(json.loads(sys.argv[1]))
    threading.stack_size(_STACK_BYTES)
    threading.Thread(target=_worker.serve).start()
    _worker.watch()
