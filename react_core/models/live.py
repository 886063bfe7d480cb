"""A real model, behind any server that speaks OpenAI's Chat Completions."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Event, Thread
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from react_core.agent import Ended, Request
from react_core.models.exchange import AskWithoutStop, Exchange
from react_core.run import Reply

STOPPED = "You stopped the model."
_POLL_SECONDS = 0.05
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Live:
    """Every failure is an Ended. `timeout` is how many seconds the model may stay silent."""

    def __init__(
        self, base_url: str, model: str, api_key: str | None = None, timeout: float = 120.0
    ) -> None:
        self._address, self._model, self._timeout = base_url.strip(), model.strip(), timeout
        self._key = (api_key or "").strip()
        self._cancelled = Event()
        self._send_stop = True

    def cancel(self) -> None:
        """End the call in progress and every later one. Any thread may call this."""
        self._cancelled.set()

    def __call__(self, request: Request) -> Reply | Ended:
        if fault := STOPPED if self._cancelled.is_set() else self._fault_in_settings():
            return Ended("aborted", fault)
        outcome = self._ask(request)
        if not isinstance(outcome, AskWithoutStop):
            return outcome
        self._send_stop = False
        again = self(request)
        if isinstance(again, Ended):
            return replace(again, reason=f"{again.reason} {outcome.why}".strip())
        return again

    def _fault_in_settings(self) -> str:
        if not _is_plain_url(self._address):
            # Not quoted, since it may hold a password.
            return (
                "The server's address must look like http://localhost:11434/v1, "
                "with no user name, password or query."
            )
        if not self._model:
            return "The model's name is empty."
        if not (self._key.isascii() and self._key.isprintable()):
            return "The API key has a character that no key has. Copy it again."
        return ""

    def _ask(self, request: Request) -> Reply | Ended | AskWithoutStop:
        def show(text: str) -> None:
            if text and request.agent.on_text:
                request.agent.on_text(text)

        exchange = Exchange(request, self._address, self._model, self._key, self._send_stop)
        started = last_heard = perf_counter()
        heard, lost = 0, ""
        with closing(_post(self._address, self._key, exchange.body)) as arriving:
            for part in arriving:
                if self._cancelled.is_set():
                    return Ended("aborted", STOPPED)
                if isinstance(part, _Head):
                    exchange.begin(*part)
                elif isinstance(part, _Lost):
                    lost = part.cause
                else:
                    show(exchange.feed(part))
                if exchange.done:
                    break
                if exchange.heard > heard:
                    last_heard, heard = perf_counter(), exchange.heard
                elif perf_counter() - last_heard > self._timeout:
                    silence = f"The model timed out: it sent nothing for {self._timeout:g} s."
                    return Ended("aborted", silence)
        outcome = exchange.finish(perf_counter() - started, lost)
        if isinstance(outcome, Reply):
            show(exchange.held_back())
        return outcome


def _is_plain_url(address: str) -> bool:
    try:
        url = urlsplit(address)
        has_host = bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    extras = "@" in url.netloc or url.query or url.fragment
    return url.scheme in ("http", "https") and has_host and not extras


class _Head(NamedTuple):
    status: int
    content_type: str
    retry_after: str


class _Lost(NamedTuple):
    cause: str


_Received: TypeAlias = _Head | str | _Lost


def _post(base_url: str, key: str, body: Mapping[str, Any]) -> Generator[_Received, None, None]:
    """Yield the head, then the body as it comes, with "" at every pause. Closing hangs up.

    A blocking read cannot be interrupted from another thread, but an asyncio task can be
    cancelled, which also closes the connection and so tells the server to stop writing.
    """
    arrived: SimpleQueue[_Received | None] = SimpleQueue()
    hung_up = Event()

    async def receive() -> None:
        try:
            await _receive(base_url, key, body, arrived.put)
        except Exception as error:
            arrived.put(_Lost(_root_cause(error)))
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
            part: _Received | None = ""
            with suppress(Empty):
                part = arrived.get(timeout=_POLL_SECONDS)
            if part is None:
                return
            yield part
    finally:
        hung_up.set()


async def _receive(
    base_url: str, key: str, body: Mapping[str, Any], deliver: Callable[[_Received], None]
) -> None:
    # Imported here because most runs have no live model.
    import httpx

    headers = {"Content-Type": "application/json", "User-Agent": "react-playground"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    client = httpx.AsyncClient(
        follow_redirects=False,
        timeout=None,
        # A proxy cannot reach this machine's own servers.
        trust_env=urlsplit(base_url).hostname not in _THIS_MACHINE,
    )
    url = f"{base_url.rstrip('/')}/chat/completions"
    async with client, client.stream("POST", url, content=json.dumps(body), headers=headers) as got:
        wanted = (got.headers.get(name, "") for name in ("content-type", "retry-after"))
        deliver(_Head(got.status_code, *wanted))
        async for text in got.aiter_text():
            deliver(text)


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__:
        error = cause
    return str(error) or type(error).__name__
