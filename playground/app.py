"""The Streamlit app: the page is one component, and its messages are that component's state."""

import streamlit as st
from pydantic import ValidationError

from playground.server import session
from playground.server.session import Batch, Session
from playground.server.visitors import arrival

# Inline code is sent again on every rerun, so it only loads the files that the browser caches.
_LOADER = """export default async (component) => (await import(
new URL("app/static/transports/streamlit.js", document.baseURI))).default(component)"""

_component = st.components.v2.component("playground", js=_LOADER, isolate_styles=False)


if "session" not in st.session_state:
    st.session_state["session"] = Session(arrival(st.context.headers, st.context.ip_address))
try:
    # Read before mounting, so that an edit costs one rerun and not two.
    batch: Batch | None = Batch.model_validate(st.session_state.get("page", {}).get("batch"))
except ValidationError:
    batch = None
# As bytes, which Streamlit passes on without reading or hashing them again.
data = st.session_state["session"].answer(batch, shortcut=session.has_websocket)
_component(key="page", data=data, on_batch_change=lambda: None)
