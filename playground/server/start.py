"""Run Streamlit in this process, with our settings, a check of the origin and compressed files."""

import asyncio
import gc
import gzip
import hashlib
import os
import pkgutil
import re
import socket
import sys
import tomllib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from playground.engine import bundled, respond
from playground.server import session
from playground.server.visitors import arrival

PACKAGE = Path(__file__).parents[1]
# How long a laptop on bad Wi-Fi may be silent before its connection is dropped.
_SILENT_SECONDS = 60

_POLICY_VIOLATION = 1008


def run_server(
    listener: socket.socket,
    overrides: Mapping[str, Any],
    names: Sequence[str],
    on_ready: Callable[[], None],
) -> None:
    """If there are `names`, a page must have reached the server by one of them."""

    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        prepare_for_a_room()
        on_ready()
        yield

    middleware = [Middleware(SameOrigin, names), Middleware(Delivery)]
    routes = [session.websocket_route(overrides["server.baseUrlPath"])]
    # The wheel has the settings beside app.py; a checkout has them at its top level.
    places = (folder / ".streamlit" / "config.toml" for folder in (PACKAGE, PACKAGE.parent))
    config = tomllib.loads(next(filter(Path.exists, places)).read_text(encoding="utf-8"))
    _configure({**dict(_flattened(config)), "server.headless": True, **overrides})
    app = st.App(PACKAGE / "app.py", lifespan=lifespan, routes=routes, middleware=middleware)
    settings = uvicorn.Config(
        app,
        log_level="warning",
        ws_max_size=st.get_option("server.maxMessageSize") * 2**20,
        ws_ping_timeout=_SILENT_SECONDS,
        # On this machine alone it saves nothing, and costs a large log seconds.
        ws_per_message_deflate=not ip_address(listener.getsockname()[0]).is_loopback,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(settings).run([listener])


def _configure(options: Mapping[str, Any]) -> None:
    """Only recent releases read their settings from the environment outside `streamlit run`.
    So Streamlit's private function is used for as long as it is there.
    """
    try:
        pkgutil.resolve_name("streamlit.web.bootstrap:load_config_options")(options)
    except (ImportError, AttributeError, TypeError):
        for name, value in options.items():
            os.environ["STREAMLIT_" + re.sub(r"\.|(?=[A-Z])", "_", name).upper()] = str(value)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def prepare_for_a_room() -> None:
    """Each setting here was measured with the room benchmark."""
    # So that the first visitor does not wait for imports, or for the sandbox to start.
    visitor = arrival({}, None)
    respond({"kind": "setup"}, visitor)
    respond({"kind": "run", "draft": bundled.opening().as_data()}, visitor)
    # A full collection stops every learner while it walks the heap. What is loaded by now stays
    # for good, so leave it out, and make full collections rare.
    gc.collect()
    gc.freeze()
    gc.set_threshold(1_000, 10, 100)
    # An edit takes a few milliseconds. Finishing one beats taking turns between several.
    sys.setswitchinterval(0.02)


class SameOrigin:
    """Streamlit's own check admits any page on localhost, and looks this machine's address up
    on the internet before it refuses another.
    """

    def __init__(self, app: ASGIApp, names: Sequence[str]) -> None:
        self._app, self._names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            origin, host = headers.get("origin"), headers.get("host", "")
            misnamed = self._names and urlsplit(f"//{host}").hostname not in self._names
            if misnamed or (origin is not None and origin.partition("://")[2] != host):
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
        if scope.get("method") != "GET" or not path.endswith(_TEXT):
            return await self._app(scope, receive, send)

        asked = Headers(scope=scope)
        start, body = await self._fetch(scope)
        headers = MutableHeaders(scope=start)
        # Streamlit may answer a name that it does not know with its page.
        if start["status"] == 200 and "html" not in headers.get("content-type", ""):
            etag = headers.setdefault("etag", f'"{hashlib.sha256(body).hexdigest()[:32]}"')
            if "max-age" not in headers.get("cache-control", ""):
                # Our files keep their names through an upgrade, so a browser must ask each time.
                headers["cache-control"] = "no-cache"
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
