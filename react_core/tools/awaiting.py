"""Wait for an async tool from the loop, which is not async and may itself be inside asyncio."""

import asyncio
import os
from collections.abc import Awaitable
from contextvars import ContextVar
from threading import Lock, Thread

# A tool that runs an agent of its own blocks its event loop, so that agent's tools get another.
_depth: ContextVar[int] = ContextVar("depth", default=0)
_event_loops: dict[tuple[int, int], asyncio.AbstractEventLoop] = {}
_lock = Lock()


def wait_for(awaitable: Awaitable[object]) -> object:
    depth = _depth.get()

    async def outcome() -> tuple[object, BaseException | None]:
        _depth.set(depth + 1)
        try:
            return await awaitable, None
        except BaseException as error:  # A SystemExit would otherwise end the event loop.
            return None, error

    future = asyncio.run_coroutine_threadsafe(outcome(), _event_loop(depth))
    try:
        value, error = future.result()
    finally:
        future.cancel()  # after Ctrl-C
    if error is not None:
        raise error
    return value


def _event_loop(depth: int) -> asyncio.AbstractEventLoop:
    """The same one for every call, since a client or a lock belongs to the first that used it."""
    key = os.getpid(), depth  # A forked process has none of its parent's threads.
    with _lock:
        if key not in _event_loops:
            _event_loops[key] = asyncio.new_event_loop()
            Thread(target=_event_loops[key].run_forever, daemon=True).start()
        return _event_loops[key]
