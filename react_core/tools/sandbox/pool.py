"""The sandbox's worker processes. They start when they are needed, and end with this process."""

from __future__ import annotations

import atexit
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from react_core import limits
from react_core.tools.guest import Json
from react_core.tools.sandbox.paths import component_file
from react_core.tools.toolbox import NotStarted, State, Unavailable

COMPILING = "Compiling Python for the sandbox. This is done once on each machine."
# Far more than there are cores, so that a few endless loops leave room for everyone else.
MOST_WORKERS = 32
# A call that has used this much of the processor gives way to newer ones.
LONG_SECONDS = 0.1
# A worker that is free within this long is quicker to wait for than a new one.
_PATIENCE_SECONDS = 0.05
_SLOTS = 4
_MOST_WORKER_BYTES = 200 * 2**20
_KEPT_SECONDS = 30 * 86_400


class Instance:
    """A slot in a worker, for one CPython."""

    def __init__(self, worker: Worker, slot: int) -> None:
        self.worker, self._slot = worker, slot
        self.state: State | None = None

    def send(self, request: Json, key: bytes) -> Json:
        return self.worker.ask({**request, "slot": self._slot})

    def undo(self) -> None:
        self.state = None


class Worker:
    def __init__(self) -> None:
        component = component_file()
        if not component.exists():
            raise Unavailable(
                "the sandbox is not built from this source: install the package again"
            )
        self._folder = tempfile.mkdtemp(prefix="react-playground-")
        settings = {
            "component": str(component),
            "compiled": str(_compiled_file()),
            "folder": self._folder,
            "folder_bytes": limits.FOLDER_MEGABYTES * 2**20,
            "megabytes": limits.CALL_MEGABYTES,
        }
        script = str(Path(__file__).with_name("worker.py"))
        self.process = psutil.Popen(
            [sys.executable, "-P", script, json.dumps(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Ctrl-C is for this process, which then ends the worker and removes its folder.
            start_new_session=True,
        )
        self._python: psutil.Process = self.process
        # The least recently used comes first.
        self.instances = [Instance(self, slot) for slot in range(_SLOTS)]
        self.ready = self.retired = self.gave_way = False
        self.asked_at: float | None = None
        self._used_before: float | None = None

    def wait_until_ready(self) -> None:
        while (said := self._read())["event"] == "compiling":
            logging.getLogger(__name__).warning(COMPILING)
        # On Windows, the process that was started is only a launcher.
        with suppress(psutil.Error):
            self._python = psutil.Process(said["pid"])

    def ask(self, request: Json) -> Json:
        self.asked_at, self._used_before = time.monotonic(), None
        try:
            with suppress(OSError, ValueError):  # A worker that has died is noticed below.
                self.process.stdin.write(f"{json.dumps(request)}\n".encode())
                self.process.stdin.flush()
            reply = self._read()
        except BaseException:
            # After Ctrl-C, the next reply would be taken for the answer to another request.
            self.retired = True
            raise
        finally:
            self.asked_at = None
        self.retired |= reply["ended"]
        return reply

    @property
    def is_held_up(self) -> bool:
        return time.monotonic() - (self.asked_at or float("inf")) > _PATIENCE_SECONDS

    def give_way_if_long(self) -> None:
        if self.gave_way or time.monotonic() - (self.asked_at or float("inf")) < LONG_SECONDS / 2:
            return
        with suppress(psutil.Error, OSError):
            # By the processor's time, so that a call on a busy machine is not taken for long.
            used = sum(self._python.cpu_times()[:2])
            self._used_before = self._used_before or used
            if used - self._used_before < LONG_SECONDS / 2:
                return
            self.gave_way = True
            if sys.platform == "linux":
                # Linux keeps a priority for each thread, and a nice one still finishes its turn.
                for thread in self._python.threads():
                    os.sched_setscheduler(thread.id, os.SCHED_IDLE, os.sched_param(0))
            else:
                self._python.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))

    def is_fit(self, check_memory: bool) -> bool:
        # Only an administrator may raise a priority again.
        if self.retired or self.gave_way:
            return False
        with suppress(psutil.Error):
            # Linux counts the pages that the instances share once for each of them.
            used = check_memory and self._python.memory_info()
            return not used or used.rss - getattr(used, "shared", 0) < _MOST_WORKER_BYTES
        return False

    def close(self) -> None:
        with suppress(psutil.Error):
            self.process.kill()
        self.process.communicate()
        with suppress(RecursionError):
            shutil.rmtree(self._folder, ignore_errors=True)

    def _read(self) -> Json:
        try:
            reply: Json = json.loads(self.process.stdout.readline())
        except ValueError:
            # A sandboxed call has no effect outside its worker, so it is safe to repeat.
            raise NotStarted("the sandbox's worker crashed") from None
        return reply


class Pool:
    def __init__(self) -> None:
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._changed = threading.Condition()

    def start(self) -> None:
        """Have a worker ready. If none can start, the first run says why."""
        with suppress(Unavailable), self.lend(None):
            pass

    @contextmanager
    def lend(self, state: State | None) -> Iterator[Instance]:
        """An instance that is on the way to a state or, failing that, the one unused longest."""
        worker, instance = self._take(state)
        is_new = instance.state is None
        try:
            yield instance
        finally:
            self._give_back(worker, worker.is_fit(check_memory=is_new))

    def close(self) -> None:
        with self._changed:
            workers, self._workers, self._idle = self._workers, [], []
        for worker in workers:
            with suppress(OSError, ValueError, RuntimeError):
                worker.close()

    def _take(self, state: State | None) -> tuple[Worker, Instance]:
        with self._changed:
            started = self._grow()
            while not self._idle:
                if started and started.retired and not started.ready:
                    raise Unavailable("the sandbox could not start")
                self._changed.wait(_PATIENCE_SECONDS)
                started = self._grow() or started
            kept = {i.state.key: i for w in self._idle for i in w.instances if i.state}
            way = state.back_to_start() if state else ()
            instance = next((kept[s.key] for s in way if s.key in kept), None)
            if instance is None:
                # A model's code starts again after each call. Its last attempt is of no more use.
                spent = (i for i in kept.values() if state and i.state and i.state.parent is state)
                instance = next(spent, self._idle[-1].instances[0])
                instance.state = None
            worker = instance.worker
            self._idle.remove(worker)
            worker.instances.sort(key=lambda each: each is instance)
            return worker, instance

    def _grow(self) -> Worker | None:
        """Start a worker if none is free, or ahead of need in place of one that gave way."""
        for busy in self._workers:
            busy.give_way_if_long()
        usable = [worker for worker in self._workers if not worker.gave_way]
        too_few = len(usable) < min(os.cpu_count() or 1, 4) + 1
        needed = not self._idle and (too_few or all(worker.is_held_up for worker in usable))
        wanted = needed or (too_few and len(usable) < len(self._workers))
        if not wanted or len(self._workers) >= MOST_WORKERS or not all(w.ready for w in usable):
            return None
        try:
            self._workers.append(worker := Worker())
        except OSError as error:
            raise Unavailable(f"the sandbox could not start: {error}") from None
        # In a thread, so that a call takes whichever worker is free first.
        threading.Thread(target=self._admit, args=(worker,), daemon=True).start()
        return worker

    def _admit(self, worker: Worker) -> None:
        try:
            worker.wait_until_ready()
        except (Unavailable, OSError, ValueError):
            worker.retired = True
        # The pool may have been closed meanwhile.
        with self._changed, suppress(OSError, ValueError, RuntimeError):
            worker.ready = not worker.retired
            self._give_back(worker, worker.ready)

    def _give_back(self, worker: Worker, is_fit: bool) -> None:
        with self._changed:
            # The workers that a burst of long calls needed are not kept.
            if keep := is_fit and len(self._idle) < 6:
                self._idle.append(worker)
            elif worker in self._workers:
                self._workers.remove(worker)
            self._changed.notify()
        if not keep:
            worker.close()


def is_compiled() -> bool:
    return _compiled_file().exists()


@cache
def _compiled_file() -> Path:
    try:
        folder = user_cache_path("react-playground", ensure_exists=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # A read-only home, as in some containers.
        folder = Path(tempfile.mkdtemp(prefix="react-playground-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    compiled = folder / component_file().with_suffix(".compiled").name
    for old in folder.glob("cpython-*"):
        with suppress(OSError):
            if old != compiled and time.time() - old.stat().st_mtime > _KEPT_SECONDS:
                old.unlink()
    return compiled


POOL = Pool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):
    # A forked process must not talk to its parent's workers.
    os.register_at_fork(after_in_child=POOL.__init__)  # type: ignore[misc]
