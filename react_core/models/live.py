"""A real model, behind any server that speaks OpenAI's Chat Completions."""

import asyncio
import json
from collections import deque
from dataclasses import replace
from threading import Event
from time import perf_counter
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
        outcome = asyncio.run(self._ask(request))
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

    async def _ask(self, request: Request) -> Reply | Ended | AskWithoutStop:
        """Async because a blocking read cannot be interrupted. Returning hangs up."""
        exchange = Exchange(request, self._address, self._model, self._key, self._send_stop)
        show = request.agent.on_text or (lambda text: None)
        arrived: deque[str] = deque()
        receiving = asyncio.create_task(self._receive(exchange, arrived))
        started = last_heard = perf_counter()
        heard = 0
        while not receiving.done():
            await asyncio.wait([receiving], timeout=_POLL_SECONDS)
            while arrived:
                show(arrived.popleft())
            if self._cancelled.is_set():
                return Ended("aborted", STOPPED)
            if exchange.heard > heard:
                last_heard, heard = perf_counter(), exchange.heard
            elif perf_counter() - last_heard > self._timeout:
                silence = f"The model timed out: it sent nothing for {self._timeout:g} s."
                return Ended("aborted", silence)
        lost = receiving.exception()
        outcome = exchange.finish(perf_counter() - started, _root_cause(lost) if lost else "")
        if isinstance(outcome, Reply) and (rest := exchange.held_back()):
            show(rest)
        return outcome

    async def _receive(self, exchange: Exchange, arrived: deque[str]) -> None:
        # Imported here because most runs have no live model.
        import httpx

        headers = {"Content-Type": "application/json", "User-Agent": "react-playground"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        # A proxy cannot reach this machine's own servers.
        is_remote = urlsplit(self._address).hostname not in _THIS_MACHINE
        client = httpx.AsyncClient(headers=headers, timeout=None, trust_env=is_remote)
        url, body = f"{self._address.rstrip('/')}/chat/completions", json.dumps(exchange.body)
        async with client, client.stream("POST", url, content=body, follow_redirects=False) as got:
            wanted = (got.headers.get(name, "") for name in ("content-type", "retry-after"))
            exchange.begin(got.status_code, *wanted)
            async for text in got.aiter_text():
                if shown := exchange.feed(text):
                    arrived.append(shown)
                if exchange.done:
                    break


def _is_plain_url(address: str) -> bool:
    try:
        url = urlsplit(address)
        has_host = bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    extras = "@" in url.netloc or url.query or url.fragment
    return url.scheme in ("http", "https") and has_host and not extras


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__:
        error = cause
    return str(error) or type(error).__name__
