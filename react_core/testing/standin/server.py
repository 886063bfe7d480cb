"""The stand-in: gives each request the script's next reply, and keeps both."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from threading import Lock, Thread
from typing import Self, TypeAlias

from react_core.agent import Ended
from react_core.formats import get_strict
from react_core.logs.providers.outgoing import Json, Outgoing
from react_core.models.reactive import Reactive
from react_core.testing.standin.conversation import Exchange, response_to
from react_core.testing.standin.routes import Refused, Server

PLACEHOLDER_KEY = "stand-in-placeholder"

Script: TypeAlias = Sequence[str | Reactive]


class StandIn:
    """Serves inside a `with`. Raises OSError if the port is taken."""

    def __init__(
        self,
        replies: Script,
        port: int = 0,
        format: str = "native",
        on_request: Callable[[int], object] = lambda count: None,
        keep_alive: bool = True,
    ) -> None:
        self.exchanges: list[Exchange] = []
        self._replies, self._on_request = replies, on_request
        self._is_native = get_strict(format).chat
        self._lock = Lock()
        self._server = Server(port, self._answer, keep_alive)
        self.origin = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.url = f"{self.origin}/v1"

    @property
    def requests(self) -> list[Json]:
        return [exchange.request for exchange in self.exchanges]

    @property
    def variables(self) -> dict[str, str]:
        """The environment that points an agent here."""
        spellings = ("no_proxy", "NO_PROXY")
        listed = next(filter(None, map(os.environ.get, spellings)), "")
        unproxied = listed if listed == "*" else f"{listed},127.0.0.1".lstrip(",")
        return {
            "OPENAI_BASE_URL": self.url,
            # LangChain and LiteLLM read this older name first.
            "OPENAI_API_BASE": self.url,
            "OPENAI_API_KEY": PLACEHOLDER_KEY,
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_API_KEY": PLACEHOLDER_KEY,
            **dict.fromkeys(spellings, unproxied),
            # A scripted run is none to upload, and the placeholder key would be refused.
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
            "LANGCHAIN_TRACING_V2": "false",
        }

    def __enter__(self) -> Self:
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request: Json) -> tuple[Outgoing, int]:
        with self._lock:
            number, written, reply = len(self.exchanges) + 1, "", None
            try:
                written = self._written(number - 1, request)
                reply = (
                    Outgoing.of(written, number) if self._is_message(written) else Outgoing(written)
                )
                reply = reply.up_to(request.get("stop") or request.get("stop_sequences"))
                return reply, number
            finally:
                self.exchanges.append(Exchange(request, written, reply))
                self._on_request(number)

    def _is_message(self, written: str) -> bool:
        """A text format's JSON may have a key `content`, and still be the model's text."""
        return self._is_native or '"assistant"' in written or '"tool_calls"' in written

    def _written(self, index: int, request: Json) -> str:
        # 400 and not a 5xx, which the SDKs would try again.
        if index >= len(self._replies):
            raise Refused(400, f"The script has run out: it has no reply {len(self._replies) + 1}.")
        if isinstance(entry := self._replies[index], str):
            return entry
        before = self.exchanges[-1:]
        read = [message.text for exchange in before for message in response_to(exchange, request)]
        chosen = entry.given(index, read, [exchange.written for exchange in before])
        if isinstance(chosen, Ended):
            raise Refused(400, chosen.reason)
        return chosen.text
