"""Run Streamlit in this process, with the project's settings wherever it was started from."""

from __future__ import annotations

import gc
import socket
import sys
import tomllib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from streamlit.web import bootstrap

from playground.engine import bundled, respond
from playground.server import session
from playground.server.middleware import Delivery, SameOrigin
from playground.server.visitors import arrival

PACKAGE = Path(__file__).parents[1]
# How long a laptop on bad Wi-Fi may be silent before its connection is dropped.
_SILENT_SECONDS = 60


def run_server(
    listener: socket.socket,
    overrides: Mapping[str, Any],
    on_ready: Callable[[], None],
) -> None:
    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        prepare_for_a_room()
        on_ready()
        yield

    middleware = [Middleware(SameOrigin), Middleware(Delivery)]
    routes = [session.websocket_route(overrides["server.baseUrlPath"])]
    app = st.App(PACKAGE / "app.py", lifespan=lifespan, routes=routes, middleware=middleware)
    # The wheel has the settings beside app.py; a checkout has them at its top level.
    places = (folder / ".streamlit" / "config.toml" for folder in (PACKAGE, PACKAGE.parent))
    config = tomllib.loads(next(filter(Path.exists, places)).read_text(encoding="utf-8"))
    bootstrap.load_config_options(
        {**dict(_flattened(config)), "server.headless": True, **overrides}
    )
    settings = uvicorn.Config(
        app,
        log_level="warning",
        ws_max_size=st.get_option("server.maxMessageSize") * 2**20,
        ws_ping_timeout=_SILENT_SECONDS,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(settings).run([listener])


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
