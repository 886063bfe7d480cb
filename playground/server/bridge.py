"""Mount the page in Streamlit, and carry its messages to the engine.

The page sends a batch of messages again until it is acknowledged. Each is acted on once.
"""

from __future__ import annotations

import json
import secrets
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from pydantic import BaseModel, ValidationError

from playground.engine import Visitor, respond
from playground.server.visitors import arrival

# Inline code is sent again on every rerun, so it only loads the files that the browser caches.
_LOADER = """export default async (component) => (await import(
new URL("app/static/transports/streamlit.js", document.baseURI))).default(component)"""
# Streamlit drops the connection at server.maxMessageSize, which is 50 MB.
_MOST_CHARACTERS = 48_000_000
_TOO_LARGE = {"error": "This run is too large for the page. The run command can print it."}

_component = st.components.v2.component("playground", js=_LOADER, isolate_styles=False)


class Batch(BaseModel):
    id: str
    # The session as the page last heard of it. It differs after a restart.
    token: str
    messages: dict[str, dict[str, Any]]


@dataclass
class Session:
    visitor: Visitor
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    answers: dict[str, Any] = field(default_factory=dict)

    def answer(self, sent: object) -> dict[str, Any]:
        try:
            batch = Batch.model_validate(sent)
        except ValidationError:
            return {"token": self.token}
        if batch.token != self.token:
            # A click that was meant for an earlier server must not run anything on this one.
            return {"token": self.token}
        self.answers = {
            key: self.answers[key] if key in self.answers else respond(message, self.visitor)
            for key, message in batch.messages.items()
        }
        return {"token": self.token, "ack": batch.id, "answers": self.answers}


def show_page() -> None:
    if "session" not in st.session_state:
        st.session_state["session"] = Session(arrival(st.context.headers, st.context.ip_address))
    # Read before mounting, so that an edit costs one rerun and not two.
    data = st.session_state["session"].answer(st.session_state.get("page", {}).get("batch"))
    # As bytes, which Streamlit passes on without reading or hashing them again.
    packed = json.dumps(data, separators=(",", ":")).encode()
    if len(packed) > _MOST_CHARACTERS:
        refused = dict.fromkeys(data["answers"], _TOO_LARGE)
        packed = json.dumps({**data, "answers": refused}).encode()
    _component(key="page", data=packed, on_batch_change=lambda: None)
