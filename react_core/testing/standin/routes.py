"""The stand-in's HTTP side: three providers' routes over one function that gives replies."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, TypeAlias

from react_core import limits
from react_core.formats.partial_json import dump, load
from react_core.logs.providers.anthropic import writing as anthropic
from react_core.logs.providers.openai_chat import writing as openai_chat
from react_core.logs.providers.openai_responses import writing as openai_responses
from react_core.logs.providers.outgoing import Envelope, Json, Outgoing, Writer, estimate_tokens

Answer: TypeAlias = Callable[[Json], tuple[Outgoing, int]]
"""Gives a request its reply and that reply's number, or raises Refused."""

# By the end of the path, because clients disagree on whether a base URL includes /v1.
_WRITERS: Mapping[str, Writer] = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    "/messages": anthropic,
}
_MODELS = {
    "object": "list",
    "data": [{"id": "stand-in", "object": "model", "created": 0, "owned_by": "react-playground"}],
}
_TOO_LARGE = f"The request is larger than the limit of {limits.IMPORT_BYTES / 1e6:g} MB."
_DRAIN_SECONDS = 2


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Server(ThreadingTCPServer):
    allow_reuse_address = os.name == "posix"  # On Windows it would share a port that is in use.
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, answer: Answer, keep_alive: bool) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer, self.keep_alive = answer, keep_alive


class _Handler(BaseHTTPRequestHandler):
    server: Server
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
            reply, number = self.server.answer(request)
        except Refused as refusal:
            self._refuse(refusal)
            return
        envelope = Envelope(number, estimate_tokens(len(body)), request)
        if request.get("stream"):
            self._send(200, "".join(writer.streamed(reply, envelope)), "text/event-stream")
        else:
            self._send(200, dump(writer.whole(reply, envelope)))

    @property
    def _path(self) -> str:
        return self.path.partition("?")[0].rstrip("/")

    @property
    def _writer(self) -> Writer | None:
        return _WRITERS.get(next(filter(self._path.endswith, _WRITERS), ""))

    def _no_route(self) -> Refused:
        routes = ", ".join(f"/v1{route}" for route in _WRITERS)
        return Refused(404, f"The stand-in takes a POST to {routes}, and not this request.")

    def _body(self) -> bytes:
        body = bytearray()
        self._body_is_unread = True
        try:
            for size in self._sizes():
                if size < 0:
                    raise ValueError(size)
                if len(body) + size > limits.IMPORT_BYTES:
                    raise Refused(413, _TOO_LARGE)
                body += self.rfile.read(size)
        except ValueError as error:
            raise Refused(400, "The request's length is not a count of bytes.") from error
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

    def _refuse(self, refusal: Refused) -> None:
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


def _parsed(body: bytes, writer: Writer) -> Json:
    try:
        request = load(body.decode())
        if not isinstance(request, dict):
            raise ValueError("The body must be a JSON object.")
        writer.check(request)
    except ValueError as error:
        raise Refused(400, f"The request cannot be read: {error}") from error
    return request
