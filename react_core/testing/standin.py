"""The stand-in: a scripted model on loopback, with OpenAI's and Anthropic's routes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import responses as status_phrases
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Lock, Thread
from time import sleep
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
_COUNTERS = ("/messages/count_tokens", "/responses/input_tokens")
# OpenAI's keys, then Anthropic's.
_MODEL = {"id": "stand-in", "object": "model", "created": 0, "owned_by": "react-playground"}
_MODEL |= {"type": "model", "display_name": "Stand-in", "created_at": "1970-01-01T00:00:00Z"}
# An event that carries a part of the reply, on each route.
_DELTA = re.compile(r'"finish_reason": null|^event: (?:content_block_delta|response\.\w+\.delta)')
_TOO_LARGE = f"The request is larger than the limit of {limits.REQUEST_BYTES / 1e6:g} MB."
_DRAIN_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Entry:
    """A reply and how the server sends it, or else the error that it sends."""

    reply: str | Reactive = ""
    error: HttpError | None = None
    delay: float = 0
    # Whether the connection closes part-way through the reply.
    drop: bool = False
    # The tokens read and written.
    usage: tuple[int, int] | None = None


Script: TypeAlias = Sequence[str | Reactive | Entry]


class Response(NamedTuple):
    text: str
    kind: str = "application/json"
    drop: bool = False


def scripted_error(
    status: int, code: str | None = None, retry_after: float | None = None
) -> HttpError:
    phrase = "Overloaded" if status == 529 else status_phrases.get(status, "Error")
    return HttpError(
        "The prompt is too long." if code == OVERFLOW else phrase,
        status,
        code=code,
        retry_after=retry_after,
    )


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
        then: str | Reactive | Entry | None = None,
    ) -> None:
        """`then` is sent whenever the script has run out."""
        super().__init__(("127.0.0.1", port), _Handler)
        self.keep_alive = keep_alive
        self.exchanges: list[ModelCall] = []
        self.replies, self._then, self._on_request = replies, then, on_request
        # The ids of the calls that await a result, by the id of a response or a conversation.
        self._stored: dict[str, list[str]] = {}
        self._rejections = 0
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
        """Raises HttpError. A request that is refused uses up no reply."""
        entry, call = Entry(), ModelCall(request, route=route)
        try:
            with self._lock:
                try:
                    self.check(route, request)
                except HttpError as error:
                    self._rejections += 1
                    self._keep(replace(call, error=error))
                    raise
                try:
                    entry = self._next_entry()
                    call = replace(call, written=self._written(entry, request))
                    completion = self._completion(call.written, request, entry)
                    response = _respond(route, completion, entry.drop)
                except HttpError as error:
                    self._keep(replace(call, error=error))
                    raise
                self._keep(call if entry.drop else self._served(call, completion))
                return response
        finally:
            sleep(entry.delay)

    def check(self, route: Route, request: Json) -> None:
        route.check(request, self._stored)

    @property
    def _used(self) -> int:
        return len(self.exchanges) - self._rejections

    def _keep(self, call: ModelCall) -> None:
        self.exchanges.append(call)
        self._on_request(len(self.exchanges))

    def _served(self, call: ModelCall, completion: Completion) -> ModelCall:
        reply = completion.reply
        for id in filter(
            None, (f"resp_{completion.number}", responses.conversation_of(call.request))
        ):
            self._stored[id] = [each.id for each in reply.calls]
        if completion.declines:
            reply = replace(reply, text="", finish_reason="content_filter")
        return replace(call, reply=reply)

    def _next_entry(self) -> Entry:
        entry = self.replies[self._used] if self._used < len(self.replies) else self._then
        if entry is None:  # 400 and not a 5xx, which the SDKs would try again.
            raise HttpError(f"The script has run out: it has no reply {len(self.replies) + 1}.")
        return entry if isinstance(entry, Entry) else Entry(entry)

    def _written(self, entry: Entry, request: Json) -> str:
        if entry.error:
            raise entry.error
        if isinstance(entry.reply, str):
            return entry.reply
        before = [exchange for exchange in self.exchanges if exchange.reply][-1:]
        read = [message.text for exchange in before for message in response_to(exchange, request)]
        prompt = "\n".join(message.text for message in messages_of(request))
        chosen = entry.reply.given(self._used, read, [last.written for last in before], prompt)
        if isinstance(chosen, Ended):
            raise HttpError(chosen.reason)
        return chosen.text

    def _completion(self, written: str, request: Json, entry: Entry) -> Completion:
        """Arguments are not parsed, so that they arrive exactly as broken as they were written."""
        number, reply = self._used + 1, parse_reply(written)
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
    events = list(
        route.stream(replace(completion, reply=_half(completion.reply)) if drop else completion)
    )
    if drop:
        del events[max((n for n, e in enumerate(events) if _DELTA.search(e)), default=0) + 1 :]
    return Response("".join(events), "text/event-stream", drop)


def _half(reply: Message) -> Message:
    if not reply.calls:
        return replace(reply, text=reply.text[: len(reply.text) // 2])
    *whole, last = reply.calls
    return replace(
        reply, calls=(*whole, replace(last, input=last.arguments[: len(last.arguments) // 2]))
    )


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
        folder, _, name = self._path.rpartition("/")
        if name == "health":
            self._send(Response(""))
        elif name == "models":
            self._send(Response(dump({"object": "list", "data": [_MODEL], "has_more": False})))
        elif folder.endswith("/models"):
            self._send(Response(dump({**_MODEL, "id": unquote(name)})))
        else:
            self._refuse(self._no_route())

    def do_POST(self) -> None:
        try:
            body = self._body()
            if self._path.endswith(_COUNTERS):
                count = count_tokens(dump(_parsed(body)))
                self._send(
                    Response(dump({"object": "response.input_tokens", "input_tokens": count}))
                )
            elif route := self._route:
                self._send(self.server.answer(route, _parsed(body)))
            else:
                raise self._no_route()
        except HttpError as error:
            self._refuse(error)

    @property
    def _path(self) -> str:
        return self.path.partition("?")[0].rstrip("/")

    @property
    def _route(self) -> Route | None:
        return _ROUTES.get(next(filter(self._path.endswith, _ROUTES), ""))

    def _no_route(self) -> HttpError:
        routes = ", ".join(f"/v1{route}" for route in _ROUTES)
        asked = f"{self.command} {self._path[:200]}"
        return HttpError(f"The stand-in takes a POST to {routes}, and not {asked}.", 404)

    def _body(self) -> bytes:
        body = bytearray()
        self._body_is_unread = True
        try:
            for size in self._sizes():
                if size < 0:
                    raise ValueError(size)
                if len(body) + size > limits.REQUEST_BYTES:
                    raise HttpError(_TOO_LARGE, 413)
                body += self.rfile.read(size)
        except ValueError as error:
            raise HttpError("The request's length is not a count of bytes.") from error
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

    def _refuse(self, error: HttpError) -> None:
        route = self._route or (anthropic if "anthropic-version" in self.headers else chat)
        self._send(Response(dump(route.error(error))), error)

    def _send(self, response: Response, error: HttpError | None = None) -> None:
        data = response.text.encode(errors="replace")
        self.send_response_only(error.status if error else 200)
        self.send_header("Content-Type", f"{response.kind}; charset=utf-8")
        # A body that is shorter than its stated length is how a client knows of a lost connection.
        self.send_header("Content-Length", str(len(data) * (2 if response.drop else 1)))
        if error and error.retry_after is not None:
            self.send_header("Retry-After", f"{error.retry_after:g}")
        if response.drop or self._body_is_unread or not self.server.keep_alive:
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


def _parsed(body: bytes) -> Json:
    try:
        request = load(body.decode())
    except ValueError as error:
        raise HttpError(f"The request cannot be read: {error}") from error
    if not isinstance(request, dict):
        raise HttpError("The request's body must be a JSON object.")
    return request
