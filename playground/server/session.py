"""One open page. It sends a batch of messages until that is answered; each is acted on once."""

from __future__ import annotations

import secrets
import threading
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel

from playground.engine import Visitor, as_json, respond

# Streamlit drops the connection at server.maxMessageSize, which is 50 MB.
_MOST_BYTES = 48_000_000
_TOO_LARGE = {"error": "This run is too large for the page. The run command can print it."}

# By token, for as long as Streamlit keeps them.
sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()


class Batch(BaseModel):
    number: int
    # The session as the page last heard of it. It differs after a restart.
    token: str
    messages: dict[str, dict[str, Any]]


class Session:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor, self._token = visitor, secrets.token_hex(16)
        self._lock = threading.Lock()
        self._number = 0
        self._answers: dict[str, Any] = {}
        sessions[self._token] = self

    def answer(self, batch: Batch | None, **told: object) -> bytes:
        """As JSON, with whatever else the page is to be `told`."""
        told["token"] = self._token
        with self._lock:
            # A click that was meant for an earlier server, or answered long ago, must run nothing.
            if batch is None or batch.token != self._token or batch.number < self._number:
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
