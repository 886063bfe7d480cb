"""The stand-in: a scripted model on loopback, with OpenAI's and Anthropic's routes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock, Thread
from typing import Any, Self, TypeAlias

from react_core import limits
from react_core.agent import Ended
from react_core.formats import get_strict
from react_core.json_text import dump, load
from react_core.logs.providers import anthropic, openai_chat, openai_responses
from react_core.logs.providers.common import Completion, Json, ResponseWriter
from react_core.messages import Message, parse_reply
from react_core.models.reactive import Reactive
from react_core.testing.recording import ModelCall, response_to

PLACEHOLDER_KEY = "stand-in-placeholder"
# Matched against the end of the path, because clients disagree on whether a base URL includes /v1.
_WRITERS: Mapping[str, ResponseWriter] = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    "/messages": anthropic,
}
_MODELS = {
    "object": "list",
    "data": [{"id": "stand-in", "object": "model", "created": 0, "owned_by": "react-playground"}],
}
_TOO_LARGE = f"The request is larger than the limit of {limits.REQUEST_BYTES / 1e6:g} MB."
_DRAIN_SECONDS = 2

Script: TypeAlias = Sequence[str | Reactive]


class StandIn(ThreadingTCPServer):
    """Serves inside a `with`. Raises OSError if the port is taken."""

    allow_reuse_address = os.name == "posix"  # On Windows it would share a port that is in use.
    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self,
        replies: Script,
        port: int = 0,
        format: str = "native",
        on_request: Callable[[int], object] = lambda count: None,
        keep_alive: bool = True,
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.keep_alive = keep_alive
        self.exchanges: list[ModelCall] = []
        self._replies, self._on_request = replies, on_request
        self._is_native = get_strict(format).chat
        self._lock = Lock()
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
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
            # Tracing would upload the scripted run, and fail with the placeholder key.
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
            "LANGCHAIN_TRACING_V2": "false",
        }

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: Json) -> Completion:
        with self._lock:
            number, written, reply = len(self.exchanges) + 1, "", None
            try:
                written = self._written(number - 1, request)
                reply = self._message(written, number)
                if stop := _first_stop_sequence(request, reply.text):
                    text = reply.text.partition(stop)[0]
                    reply = replace(reply, text=text, calls=(), finish_reason="")
                return Completion(reply, number, request, stop)
            finally:
                self.exchanges.append(ModelCall(request, written, reply))
                self._on_request(number)

    def _message(self, written: str, number: int) -> Message:
        """Arguments are not parsed, so that they arrive exactly as broken as they were written."""
        message = parse_reply(written)
        # A text format's JSON may have a key `content`, and still be the model's text.
        is_message = self._is_native or '"assistant"' in written or '"tool_calls"' in written
        if message.broken or not is_message:
            return Message("assistant", written)
        calls = [
            replace(call, id=call.id or f"call_{number}_{place}")
            for place, call in enumerate(message.calls, 1)
        ]
        return replace(message, calls=tuple(calls), other={})

    def _written(self, index: int, request: Json) -> str:
        # 400 and not a 5xx, which the SDKs would try again.
        if index >= len(self._replies):
            raise _HttpError(
                400, f"The script has run out: it has no reply {len(self._replies) + 1}."
            )
        if isinstance(entry := self._replies[index], str):
            return entry
        before = self.exchanges[-1:]
        read = [message.text for exchange in before for message in response_to(exchange, request)]
        chosen = entry.given(index, read, [exchange.written for exchange in before])
        if isinstance(chosen, Ended):
            raise _HttpError(400, chosen.reason)
        return chosen.text


class _HttpError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Handler(BaseHTTPRequestHandler):
    server: StandIn
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 2**16  # so that the headers and the body go out together
    _body_is_unread = False

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def finish(self) -> None:
        with suppress(OSError):  # Closing sends what is buffered, to an agent that may be gone.
            super().finish()

    def handle(self) -> None:
        with suppress(OSError):  # The agent hung up, or was ended.
            super().handle()
            if self._body_is_unread:
                # A client reads the error only once it has sent everything.
                self.connection.settimeout(_DRAIN_SECONDS)
                while self.connection.recv(2**20):
                    pass

    def do_GET(self) -> None:
        if self._path.endswith("/health"):
            self._send(200, "")
        elif self._path.endswith("/models"):
            self._send(200, dump(_MODELS))
        else:
            self._refuse(self._no_route())

    def do_POST(self) -> None:
        try:
            body = self._body()
            if (writer := self._writer) is None:
                raise self._no_route()
            request = _parsed(body, writer)
            completion = self.server.answer(request)
        except _HttpError as refusal:
            self._refuse(refusal)
            return
        if request.get("stream"):
            self._send(200, "".join(writer.stream(completion)), "text/event-stream")
        else:
            self._send(200, dump(writer.response(completion)))

    @property
    def _path(self) -> str:
        return self.path.partition("?")[0].rstrip("/")

    @property
    def _writer(self) -> ResponseWriter | None:
        return _WRITERS.get(next(filter(self._path.endswith, _WRITERS), ""))

    def _no_route(self) -> _HttpError:
        routes = ", ".join(f"/v1{route}" for route in _WRITERS)
        return _HttpError(404, f"The stand-in takes a POST to {routes}, and not this request.")

    def _body(self) -> bytes:
        body = bytearray()
        self._body_is_unread = True
        try:
            for size in self._sizes():
                if size < 0:
                    raise ValueError(size)
                if len(body) + size > limits.REQUEST_BYTES:
                    raise _HttpError(413, _TOO_LARGE)
                body += self.rfile.read(size)
        except ValueError as error:
            raise _HttpError(400, "The request's length is not a count of bytes.") from error
        self._body_is_unread = False
        return bytes(body)

    def _sizes(self) -> Iterator[int]:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            yield int(self.headers.get("Content-Length", 0))
            return
        size = None
        while size != 0:
            size = int(self.rfile.readline(100).partition(b";")[0], 16)
            yield size
            self.rfile.readline(100)

    def _refuse(self, refusal: _HttpError) -> None:
        writer = self._writer or (anthropic if "anthropic-version" in self.headers else openai_chat)
        self._send(refusal.status, dump(writer.error(refusal.status, str(refusal))))

    def _send(self, status: int, text: str, kind: str = "application/json") -> None:
        data = text.encode(errors="replace")
        self.send_response_only(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        if self._body_is_unread or not self.server.keep_alive:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _first_stop_sequence(request: Json, text: str) -> str | None:
    given = request.get("stop") or request.get("stop_sequences")
    listed = given if isinstance(given, list) else [given]
    found = [stop for stop in listed if stop and isinstance(stop, str) and stop in text]
    return min(found, key=text.index, default=None)


def _parsed(body: bytes, writer: ResponseWriter) -> Json:
    try:
        request = load(body.decode())
        if not isinstance(request, dict):
            raise ValueError("The body must be a JSON object.")
        writer.check_request(request)
    except ValueError as error:
        raise _HttpError(400, f"The request cannot be read: {error}") from error
    return request
