"""What `serve` puts in front of Streamlit: a check of the origin, and compressed files."""

from __future__ import annotations

import asyncio
import gzip

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY_VIOLATION = 1008


class SameOrigin:
    """Streamlit's own check admits any page on localhost, and looks this machine's address up
    on the internet before it refuses another.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            origin = headers.get("origin")
            if origin is not None and origin.partition("://")[2] != headers.get("host"):
                return await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        return await self._app(scope, receive, send)


_TEXT = (".js", ".css")


class Delivery:
    """Sends the page's files compressed, and only when they changed: a room shares one access
    point. Streamlit sends its own uncompressed, and ours with no word on how long to keep them.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        # By ETag, so it can hold no more than the files that are installed.
        self._compressed: dict[str, bytes] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope.get("method") != "GET" or "/static/" not in path or not path.endswith(_TEXT):
            return await self._app(scope, receive, send)

        asked = Headers(scope=scope)
        start, body = await self._fetch(scope)
        headers = MutableHeaders(scope=start)
        if start["status"] == 200 and (etag := headers.get("etag")):
            # Our files keep their names through an upgrade, so a browser must ask each time.
            headers.setdefault("cache-control", "no-cache")
            headers.add_vary_header("Accept-Encoding")
            if asked.get("if-none-match") == etag:
                start["status"], body = 304, b""
                del headers["content-length"]
            elif "gzip" in asked.get("accept-encoding", ""):
                key = f"{path.rpartition('/')[2]} {etag}"
                if key not in self._compressed:
                    self._compressed[key] = await run_in_threadpool(gzip.compress, body)
                body = self._compressed[key]
                headers.update({"content-encoding": "gzip", "content-length": str(len(body))})
        await send(start)
        return await send({"type": "http.response.body", "body": body})

    async def _fetch(self, scope: Scope) -> tuple[Message, bytes]:
        """The whole file, as it is, even if the browser has left: a part of it would be kept."""
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        async def stay() -> Message:
            return await asyncio.Future[Message]()

        host = [(name, value) for name, value in scope["headers"] if name == b"host"]
        await self._app({**scope, "headers": host, "extensions": {}}, stay, collect)
        return messages[0], b"".join(message.get("body", b"") for message in messages[1:])
