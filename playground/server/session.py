"""One open page. It sends a batch of messages until that is answered; each is acted on once."""

import json
import secrets
import threading
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from playground.engine import Visitor, as_json, respond

# Streamlit drops the connection at server.maxMessageSize, which is 50 MB.
_MOST_BYTES = 48_000_000
_TOO_LARGE = {"error": "This run is too large for the page. The run command can print it."}

# By token, for as long as Streamlit keeps them.
sessions: WeakValueDictionary[str, "Session"] = WeakValueDictionary()
# A bare `streamlit run` has no routes of ours.
has_websocket = False


class Batch(BaseModel):
    number: int
    # The session as the page last heard of it. It differs after a restart.
    token: str
    messages: dict[str, dict[str, Any]]


def batch_in(state: Any) -> Batch | None:
    """The latest batch in a component's state, if it has sent one."""
    with suppress(ValidationError):
        return Batch.model_validate((state or {}).get("batch"))
    return None


class Session:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor, self.token = visitor, secrets.token_hex(16)
        self._lock = threading.Lock()
        self._number = 0
        self._answers: dict[str, Any] = {}
        sessions[self.token] = self

    def answer(self, batch: Batch | None, **told: object) -> bytes:
        """As JSON, with whatever else the page is to be `told`."""
        told["token"] = self.token
        with self._lock:
            # A click that was meant for an earlier server, or answered long ago, must run nothing.
            if batch is None or batch.token != self.token or batch.number < self._number:
                return _packed(told)
            known, self._number = self._answers, batch.number
            answers = self._answers = {
                key: known[key] if key in known else respond(message, self._visitor)
                for key, message in batch.messages.items()
            }
        packed = _packed({**told, "ack": batch.number, "answers": answers})
        if len(packed) <= _MOST_BYTES:
            return packed
        # The others may be a live model's replies, which have been paid for.
        share = _MOST_BYTES // len(answers)
        answers = {k: a if len(_packed(a)) <= share else _TOO_LARGE for k, a in answers.items()}
        return _packed({**told, "ack": batch.number, "answers": answers})


def _packed(data: object) -> bytes:
    return as_json(data).encode()


def websocket_route(base_path: str) -> WebSocketRoute:
    """Carries the same batches as Streamlit does, since a rerun costs more than an edit.

    Only a page that Streamlit has admitted has a session's token, and so can use it.
    """
    global has_websocket
    has_websocket = True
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
