"""A websocket for the same batches that Streamlit carries, since a rerun costs more than an edit.

Only a page that Streamlit has admitted has a session's token, and so can use it.
"""

from __future__ import annotations

import json
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from playground.server.session import Batch, sessions

# A bare `streamlit run` has no routes of ours.
offered = False


def route(base_path: str) -> WebSocketRoute:
    global offered
    offered = True
    return WebSocketRoute(f"{base_path}/engine", _converse)


async def _converse(socket: WebSocket) -> None:
    await socket.accept()
    # Whatever is wrong, the page hears of it by way of Streamlit.
    with suppress(WebSocketDisconnect, KeyError, ValueError, RecursionError):
        while True:
            batch = Batch.model_validate(json.loads(await socket.receive_text()))
            await socket.send_bytes(await run_in_threadpool(sessions[batch.token].answer, batch))
    with suppress(RuntimeError, WebSocketDisconnect):
        await socket.close()
