"""A real model, behind any server that speaks OpenAI's Chat Completions."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from threading import Event
from time import perf_counter
from urllib.parse import urlsplit

from react_core.agent import Ended, Request
from react_core.models.exchange import AskWithoutStop, Exchange
from react_core.run import Reply

STOPPED = "You stopped the model."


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
        # Imported here because the openai package takes about a second to load.
        from react_core.models.connection import Head, Lost, post

        def show(text: str) -> None:
            if text and request.agent.on_text:
                request.agent.on_text(text)

        exchange = Exchange(request, self._address, self._model, self._key, self._send_stop)
        started = last_heard = perf_counter()
        heard, lost = 0, ""
        with closing(post(self._address, self._key, exchange.body)) as arriving:
            for part in arriving:
                if self._cancelled.is_set():
                    return Ended("aborted", STOPPED)
                if isinstance(part, Head):
                    exchange.begin(*part)
                elif isinstance(part, Lost):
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
