"""One streamed POST, made so that it can be dropped at any moment.

A blocking read cannot be interrupted from another thread, but an asyncio task can be cancelled,
which also closes the connection and so tells the server to stop writing.
"""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

import openai

_POLL_SECONDS = 0.05
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Head(NamedTuple):
    status: int
    content_type: str
    retry_after: str


class Lost(NamedTuple):
    cause: str


Part: TypeAlias = Head | str | Lost


def post(base_url: str, key: str, body: Mapping[str, Any]) -> Generator[Part, None, None]:
    """Yield the head, then the body as it comes, with "" at every pause. Closing hangs up."""
    arrived: SimpleQueue[Part | None] = SimpleQueue()
    hung_up = Event()

    async def receive() -> None:
        try:
            await _receive(base_url, key, body, arrived.put)
        except Exception as error:
            arrived.put(Lost(_root_cause(error)))
        finally:
            arrived.put(None)

    async def receive_until_hung_up() -> None:
        task = asyncio.create_task(receive())
        while not task.done():
            if hung_up.is_set():
                task.cancel()
            await asyncio.wait([task], timeout=_POLL_SECONDS)

    Thread(target=lambda: asyncio.run(receive_until_hung_up()), daemon=True).start()
    try:
        while True:
            part: Part | None = ""
            with suppress(Empty):
                part = arrived.get(timeout=_POLL_SECONDS)
            if part is None:
                return
            yield part
    finally:
        hung_up.set()


async def _receive(
    base_url: str, key: str, body: Mapping[str, Any], deliver: Callable[[Part], None]
) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "react-playground"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    # Only the package's HTTP client is used. Its API client hides [DONE], and adds headers from
    # OPENAI_* variables, which belong to the host and must not reach a visitor's address.
    client = openai.DefaultAsyncHttpxClient(
        follow_redirects=False,
        timeout=None,
        # A proxy cannot reach this machine's own servers.
        trust_env=urlsplit(base_url).hostname not in _THIS_MACHINE,
    )
    url = f"{base_url.rstrip('/')}/chat/completions"
    async with client, client.stream("POST", url, content=json.dumps(body), headers=headers) as got:
        wanted = (got.headers.get(name, "") for name in ("content-type", "retry-after"))
        deliver(Head(got.status_code, *wanted))
        async for text in got.aiter_text():
            deliver(text)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__:
        error = cause
    return str(error) or type(error).__name__
