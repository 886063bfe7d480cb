"""A stand-in for an OpenAI-compatible model server, on a free loopback port.

    with StandIn("Action: calc[1+1]", Says("Final Answer: 2", delay=0.1), Fails(429)) as server:
        Live(server.url, "any-model")
        server.requests[0].body["messages"]

Each request takes the next entry of `server.script`, which a test may extend at any time.
"""

import json
import re
import select
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


@dataclass
class Says:
    """A streamed reply, a word to a chunk. `calls` are (tool, arguments as JSON text)."""

    text: str = ""
    calls: tuple = ()
    # Seconds before each chunk.
    delay: float = 0.0
    # A finish_reason; or "drop" to break the connection; or "stall" to fall silent.
    then: str = "stop"
    # The reply stays unfinished until this is set.
    release: Event | None = None

    def deltas(self):
        yield {"role": "assistant", "content": ""}
        for word in re.findall(r"\s*\S+|\s+", self.text):
            yield {"content": word}
        for index, (name, arguments) in enumerate(self.calls):
            function = {"name": name, "arguments": ""}
            head = {"index": index, "id": f"call_{index}", "type": "function", "function": function}
            yield {"tool_calls": [head]}
            for start in range(0, len(arguments), 5):
                function = {"arguments": arguments[start : start + 5]}
                yield {"tool_calls": [{"index": index, "function": function}]}


@dataclass
class Streams:
    """Exactly these events, each a dict or raw text, for a server with habits of its own."""

    events: list


@dataclass
class Fails:
    """An error in OpenAI's shape; or, with `body`, any response that is not a stream."""

    status: int
    message: str = "The stand-in was told to fail."
    body: str | None = None
    headers: dict = field(default_factory=dict)


class Stalls:
    """Accepts the request and sends nothing, not even headers."""


@dataclass
class Received:
    path: str
    # With names in lower case.
    headers: dict
    body: dict
    # Set when the client hangs up on a reply that is not finished.
    abandoned: Event = field(default_factory=Event)


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0, "model": "standin"}
    return {**head, "choices": [choice]}


class StandIn:
    def __init__(self, *script, cors=True):
        self.cors = cors
        self.script = deque(script)
        self.requests = []
        self.asked = Event()
        self.closing = Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        standin = self.server.standin
        self.close_connection = True
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        received = Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        standin.requests.append(received)
        standin.asked.set()
        if self.path != "/v1/chat/completions":
            entry = Fails(404, body="404 page not found")
        else:
            entry = standin.script.popleft() if standin.script else Fails(500, "No reply is left.")
        try:
            self._perform(Says(entry) if isinstance(entry, str) else entry)
        except ConnectionError:
            received.abandoned.set()

    def do_OPTIONS(self):
        self.close_connection = True
        self._begin(204, {"Access-Control-Allow-Headers": "authorization, content-type"})

    def _perform(self, entry):
        match entry:
            case Stalls():
                self._stall()
            case Fails(status, message, body, headers):
                if body is None:
                    error = {"message": message, "type": "error", "param": None, "code": None}
                    body = json.dumps({"error": error})
                kind = "application/json" if body.startswith("{") else "text/html"
                length = str(len(body.encode()))
                self._begin(status, {"Content-Type": kind, "Content-Length": length, **headers})
                self.wfile.write(body.encode())
            case Streams(events):
                self._stream(events)
                self._write("")
            case Says(_, calls, delay, then, release):
                self._stream(map(chunk, entry.deltas()), delay)
                if release:
                    self._stall(until=release)
                if then == "stall":
                    self._stall()
                elif then != "drop":
                    self._event(chunk({}, "tool_calls" if calls and then == "stop" else then))
                    # A client need not wait for what follows the finish_reason.
                    with suppress(ConnectionError):
                        self._event("[DONE]")
                        self._write("")

    def _begin(self, status, headers):
        self.send_response(status)
        if self.server.standin.cors:
            self.send_header("Access-Control-Allow-Origin", "*")
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, events, delay=0.0):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            self.server.standin.closing.wait(delay)
            self._event(event)

    def _event(self, event):
        self._write(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n")

    def _write(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _stall(self, until=None):
        while not (self.server.standin.closing.is_set() or (until and until.is_set())):
            if select.select([self.connection], [], [], 0.02)[0] and not self.connection.recv(1):
                raise ConnectionResetError

    def log_message(self, *arguments):
        pass
