"""The stand-in: a scripted model on loopback, with OpenAI's and Anthropic's routes."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import responses as status_phrases
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from statistics import median_low
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any, NamedTuple, Self, TypeAlias
from urllib.parse import unquote

from react_core import limits
from react_core.agent import Ended
from react_core.formats import get_strict
from react_core.json_text import dump, load
from react_core.logs.providers import tools_of
from react_core.logs.providers.common import Json, dicts_in
from react_core.messages import Message, parse_reply
from react_core.models.reactive import Reactive
from react_core.testing.recording import ModelCall, messages_of, response_to
from react_core.testing.routes import (
    OVERFLOW,
    Completion,
    HttpError,
    Route,
    anthropic,
    chat,
    count_tokens,
    responses,
    unsupported,
)

# Matched against the end of the path, because clients disagree on whether a base URL includes /v1.
_ROUTES: Mapping[str, Route] = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
}
# OpenAI's keys, then Anthropic's.
_MODEL = {"id": "stand-in", "object": "model", "created": 0, "owned_by": "react-playground"}
_MODEL |= {"type": "model", "display_name": "Stand-in", "created_at": "1970-01-01T00:00:00Z"}
# An event that carries a part of the reply, on each route.
_DELTA = re.compile(r'"finish_reason": null|^event: (?:content_block_delta|response\.\w+\.delta)')


@dataclass(frozen=True, slots=True)
class MockResponse:
    """A reply and how the server sends it, or else the error that it sends."""

    reply: str | Reactive = ""
    error: HttpError | None = None
    delay: float = 0
    # Whether the connection closes part-way through the reply.
    drop: bool = False
    # The tokens read and written.
    usage: tuple[int, int] | None = None


Script: TypeAlias = Sequence[str | Reactive | MockResponse]


class Response(NamedTuple):
    text: str
    kind: str = "application/json"
    drop: bool = False
    error: HttpError | None = None


def scripted_error(
    status: int, code: str | None = None, retry_after: float | None = None
) -> HttpError:
    phrase = "Overloaded" if status == 529 else status_phrases.get(status, "Error")
    said = "The prompt is too long." if code == OVERFLOW else phrase
    return HttpError(said, status, code=code, retry_after=retry_after)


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
        then: str | Reactive | MockResponse | None = None,
    ) -> None:
        """`then` is sent whenever the script has run out."""
        super().__init__(("127.0.0.1", port), _Handler)
        self.keep_alive = keep_alive
        self.exchanges: list[ModelCall] = []
        self.replies, self._then, self._on_request = replies, then, on_request
        # The ids of the calls that await a result, by the id of a response or a conversation.
        self._stored: dict[str, list[str]] = {}
        self._used = 0
        self._is_native = get_strict(format).chat
        self._lock = Lock()
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        self.url = f"{self.origin}/v1"

    @property
    def requests(self) -> list[Json]:
        return [exchange.request for exchange in self.exchanges]

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, route: Route, request: Json) -> Response:
        """A request that is refused uses up no reply."""
        entry, call = MockResponse(), ModelCall(request, monotonic(), route)
        with self._lock:
            try:
                self.check(route, request)
                entry = self._next_entry()
                call = replace(call, written=self._written(entry, request))
                completion = self._completion(call.written, request, entry)
                response = _respond(route, completion, entry.drop)
                call = call if entry.drop else self._served(call, completion)
            except HttpError as error:
                call, response = replace(call, error=error), _refusal(route, error)
            self.exchanges.append(call)
            self._on_request(len(self.exchanges))
        sleep(entry.delay)
        return response

    def check(self, route: Route, request: Json) -> None:
        route.check(request, self._stored)

    def _served(self, call: ModelCall, completion: Completion) -> ModelCall:
        reply = completion.reply
        for id in filter(None, (f"resp_{self._used}", responses.conversation_of(call.request))):
            self._stored[id] = [each.id for each in reply.calls]
        if completion.declines:
            reply = replace(reply, text="", finish_reason="content_filter")
        return replace(call, reply=reply)

    def _next_entry(self) -> MockResponse:
        entry = self.replies[self._used] if self._used < len(self.replies) else self._then
        if entry is None:  # 400 and not a 5xx, which the SDKs would try again.
            raise HttpError(f"The script has run out: it has no reply {len(self.replies) + 1}.")
        self._used += 1
        return entry if isinstance(entry, MockResponse) else MockResponse(entry)

    def _written(self, entry: MockResponse, request: Json) -> str:
        if entry.error:
            raise entry.error
        if isinstance(entry.reply, str):
            return entry.reply
        before = [exchange for exchange in self.exchanges if exchange.reply][-1:]
        read = [message.text for exchange in before for message in response_to(exchange, request)]
        prompt = "\n".join(message.text for message in messages_of(request))
        chosen = entry.reply.given(self._used - 1, read, [e.written for e in before], prompt)
        if isinstance(chosen, Ended):
            raise HttpError(chosen.reason)
        return chosen.text

    def _completion(self, written: str, request: Json, entry: MockResponse) -> Completion:
        """Arguments are not parsed, so that they arrive exactly as broken as they were written."""
        number, reply = self._used, parse_reply(written)
        # A text format's JSON may have a key `content`, and still be the model's text.
        is_message = self._is_native or '"assistant"' in written or '"tool_calls"' in written
        if _calls_custom_tool(reply, request):
            raise unsupported("a call of a custom tool")
        if reply.broken or not is_message:
            reply = Message("assistant", written)
        if refusal := reply.other.get("refusal"):
            reply = Message("assistant", str(refusal))
        calls = [
            replace(call, id=call.id or f"call_{number}_{place}")
            for place, call in enumerate(reply.calls, 1)
        ]
        reply = replace(reply, calls=tuple(calls), other={})
        if stop := _first_stop_sequence(request, reply.text):
            reply = replace(reply, text=reply.text.partition(stop)[0], calls=(), finish_reason="")
        return Completion(reply, number, request, stop, bool(refusal), entry.usage)


def _respond(route: Route, completion: Completion, drop: bool) -> Response:
    if not completion.request.get("stream"):
        text = dump(route.response(completion))
        return Response(text[: len(text) // 2] if drop else text, drop=drop)
    events = list(route.stream(completion))
    if drop:
        deltas = [place for place, event in enumerate(events) if _DELTA.search(event)] or [0]
        del events[median_low(deltas) + 1 :]
    return Response("".join(events), "text/event-stream", drop)


def _refusal(route: Route, error: HttpError) -> Response:
    return Response(dump(route.error(error)), error=error)


def _calls_custom_tool(reply: Message, request: Json) -> bool:
    custom = [tool for tool in dicts_in(request.get("tools")) if tool.get("type") == "custom"]
    # Anthropic's ordinary tools have that type too.
    tools = tools_of({"tools": [tool for tool in custom if "input_schema" not in tool]})
    is_written_so = reply.broken and re.search(r'"type":\s*"custom"', reply.raw)
    return bool(is_written_so or {tool.name for tool in tools} & {c.tool for c in reply.calls})


class _Handler(BaseHTTPRequestHandler):
    server: StandIn
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # The agent hung up, or was ended.
            super().handle()

    def do_POST(self) -> None:
        path = self.path.partition("?")[0].rstrip("/")
        route = _ROUTES.get(next(filter(path.endswith, _ROUTES), ""))
        try:
            body = self._body()
            if route and self.command == "POST":
                self._send(self.server.answer(route, _parsed(body)))
            else:
                self._send(Response(dump(_by_the_way(self.command, path, body))))
        except HttpError as error:
            route = route or (anthropic if "anthropic-version" in self.headers else chat)
            self._send(_refusal(route, error))

    do_GET = do_POST

    def _body(self) -> bytes:
        """Read to its end even past the limit, since a client reads no error before that."""
        body = bytearray()
        try:
            for size in self._sizes():
                if size < 0:
                    raise ValueError(size)
                while data := self.rfile.read(min(size, 2**20)):
                    size -= len(data)
                    body += data if len(body) <= limits.REQUEST_BYTES else b""
        except ValueError as error:
            self.close_connection = True
            raise HttpError("The request's length is not a count of bytes.") from error
        if len(body) > (most := limits.REQUEST_BYTES):
            raise HttpError(f"The request is larger than the limit of {most / 1e6:g} MB.", 413)
        return bytes(body)

    def _sizes(self) -> Iterator[int]:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            yield int(self.headers.get("Content-Length", 0))
            return
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            yield size
            self.rfile.readline(100)
        self.rfile.readline(100)

    def _send(self, response: Response) -> None:
        data, error = response.text.encode(errors="replace"), response.error
        self.send_response_only(error.status if error else 200)
        self.send_header("Content-Type", f"{response.kind}; charset=utf-8")
        # A body that is shorter than its stated length is how a client knows of a lost connection.
        self.send_header("Content-Length", str(len(data) * (2 if response.drop else 1)))
        if error and error.retry_after is not None:
            self.send_header("Retry-After", f"{error.retry_after:g}")
        if response.drop or not self.server.keep_alive:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _by_the_way(method: str, path: str, body: bytes) -> Json:
    """What frameworks ask for besides replies."""
    match method, path.split("/"):
        case "GET", [*_, "health"]:
            return {}
        case "GET", [*_, "models"]:
            return {"object": "list", "data": [_MODEL], "has_more": False}
        case "GET", [*_, "models", name]:
            return {**_MODEL, "id": unquote(name)}
        case "POST", [*_, "messages", "count_tokens"] | [*_, "responses", "input_tokens"]:
            return {"object": "response.input_tokens", "input_tokens": count_tokens(_parsed(body))}
    routes = ", ".join(f"/v1{route}" for route in _ROUTES)
    raise HttpError(f"The stand-in takes a POST to {routes}, and not {method} {path[:200]}.", 404)


def _first_stop_sequence(request: Json, text: str) -> str | None:
    given = request.get("stop") or request.get("stop_sequences")
    listed = given if isinstance(given, list) else [given]
    found = [stop for stop in listed if stop and isinstance(stop, str) and stop in text]
    return min(found, key=text.index, default=None)


def _parsed(body: bytes) -> Json:
    try:
        request = load(body.decode())
    except ValueError as error:
        raise HttpError(f"The request cannot be read: {error}") from error
    if not isinstance(request, dict):
        raise HttpError("The request's body must be a JSON object.")
    return request
