"""The one pool of sandbox processes. It starts at first use and ends with this process."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

from pydantic_monty import ExternalModule, Monty, MontyError, MontySession

from react_core import limits
from react_core.tools.outcomes import Unavailable

# Far more than there are cores, so that a few endless loops leave room for everyone else.
WORKERS = 16
# More workers, which stay with a run between its calls.
PARKED = 4
WAIT_SECONDS = 10.0
CLOCK = datetime(2025, 1, 1, 12)
HOST_REQUESTS = 20_000
_STANDARD_ERROR = 2

_lock = threading.Lock()
_pool: Monty | None = None


class _Muted:
    """A worker that starts within this has no standard error.

    One that runs out of memory would complain on ours, and the pool has no setting for that.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._threads = 0
        self._was_inherited = False

    def __enter__(self) -> None:
        with self._lock, suppress(OSError):
            self._threads += 1
            if self._threads == 1:
                self._was_inherited = os.get_inheritable(_STANDARD_ERROR)
                os.set_inheritable(_STANDARD_ERROR, False)

    def __exit__(self, *_: object) -> None:
        with self._lock, suppress(OSError):
            self._threads -= 1
            if self._threads == 0:
                os.set_inheritable(_STANDARD_ERROR, self._was_inherited)


_muted = _Muted()


def _started() -> Monty:
    global _pool
    with _lock:
        if _pool is None:
            pool = Monty(
                # With a minimum, the pool would start workers in the background, unmuted.
                min_processes=0,
                max_processes=WORKERS + PARKED,
                checkout_timeout=WAIT_SECONDS,
                request_timeout=30,
                # A worker keeps the memory of its greediest call until it is replaced.
                max_checkouts_per_worker=100,
            )
            _pool = pool.__enter__()
            atexit.register(pool.__exit__, None, None, None)
        return _pool


@contextmanager
def session(
    dump: bytes | None = None, modules: Mapping[str, ExternalModule] | None = None
) -> Iterator[MontySession]:
    """An interpreter under the tool limits, empty or restored from a dump that we made."""
    with ExitStack() as stack:
        try:
            checkout = _started().checkout(
                limits={
                    "max_feed_duration_secs": limits.CALL_SECONDS,
                    "max_memory": limits.CALL_MEGABYTES * 2**20,
                    "max_suspensions": HOST_REQUESTS,
                },
                assert_message_annotations=False,
                os_policy={"datetime": CLOCK, "random_start": {"seed": 0}, "sleep": "call_host"},
                external_modules=modules,
            )
            with _muted:
                interpreter = stack.enter_context(checkout)
            if dump:
                interpreter.load_session(dump)
        except TimeoutError:
            raise Unavailable("the sandbox is busy: all its workers are in use") from None
        except (MontyError, OSError, RuntimeError) as error:
            raise Unavailable(f"the sandbox could not start: {error}") from None
        yield interpreter
