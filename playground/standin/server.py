"""The stand-in's HTTP side: three providers' routes over one script."""

from __future__ import annotations

import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock, Thread
from typing import Any, Self

from react_core import limits
from react_core.formats.partial_json import dump, load
from react_core.providers.anthropic import writing as anthropic
from react_core.providers.openai_chat import writing as openai_chat
from react_core.providers.openai_responses import writing as openai_responses
from react_core.providers.outgoing import Envelope, Json, Outgoing, Writer, estimate_tokens

# By the end of the path, because clients disagree on whether a base URL includes /v1.
WRITERS: Mapping[str, Writer] = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    "/messages": anthropic,
}


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, slots=True)
class Exchange:
    """A well-formed request, and its reply unless the script had none."""

    route: str
    request: Json
    reply: Outgoing | None


class StandIn:
    """Gives each request the next reply. Use it in a `with`."""

    def __init__(self, replies: Sequence[str], port: int = 0) -> None:
        self.exchanges: list[Exchange] = []
        self._replies = replies
        self._lock = Lock()
        self._server = _Server(port, self._exchange)
        self.origin = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.url = f"{self.origin}/v1"

    @property
    def requests(self) -> list[Json]:
        return [exchange.request for exchange in self.exchanges]

    def __enter__(self) -> Self:
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _exchange(self, route: str, request: Json) -> tuple[Outgoing, int]:
        stops = WRITERS[route].stop_sequences(request)
        stops = [s for s in (stops if isinstance(stops, list) else [stops]) if isinstance(s, str)]
        with self._lock:
            number = len(self.exchanges) + 1
            if number > len(self._replies):
                self.exchanges.append(Exchange(route, request, None))
                # Not a 5xx, which the SDKs would try again.
                raise Refused(400, f"The script has no reply {len(self._replies) + 1}.")
            reply = Outgoing.from_native(self._replies[number - 1], number).up_to(stops)
            self.exchanges.append(Exchange(route, request, reply))
        return reply, number


class _Server(ThreadingTCPServer):
    allow_reuse_address = hasattr(socket, "AF_UNIX")  # On Windows it would share a port in use.
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, exchange: Callable[[str, Json], tuple[Outgoing, int]]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.exchange = exchange


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        path = self.path.partition("?")[0].rstrip("/")
        route = next(filter(path.endswith, WRITERS), "")
        writer = WRITERS.get(route, openai_chat)
        try:
            body = self._body()
            if not route:
                raise Refused(404, f"The stand-in serves {', '.join(WRITERS)}, and not {path}.")
            request = _parsed(body, writer)
            reply, number = self.server.exchange(route, request)
        except Refused as refusal:
            self._send(refusal.status, dump(writer.error(refusal.status, str(refusal))))
            return
        envelope = Envelope(number, estimate_tokens(len(body)), request)
        if request.get("stream"):
            self._send(200, "".join(writer.streamed(reply, envelope)), "text/event-stream")
        else:
            self._send(200, dump(writer.whole(reply, envelope)))

    def _body(self) -> bytes:
        size = int(self.headers.get("Content-Length", 0))
        if size > limits.IMPORT_BYTES:
            self.close_connection = True
            raise Refused(413, "The request is too large.")
        return self.rfile.read(size)

    def _send(self, status: int, text: str, kind: str = "application/json") -> None:
        data = text.encode(errors="replace")
        self.send_response_only(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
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
        raise Refused(400, f"The request cannot be read. {error}") from error
    return request
