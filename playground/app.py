"""The Streamlit app: the page is one component, and its messages are that component's state."""

import streamlit as st

from playground.server import session
from playground.server.session import Session, batch_in
from playground.server.visitors import arrival

if "session" not in st.session_state:
    st.session_state["session"] = Session(arrival(st.context.headers, st.context.ip_address))
# Read before mounting, so that an edit costs one rerun and not two.
batch = batch_in(st.session_state.get("page"))
# As bytes, which Streamlit passes on without reading or hashing them again.
data = st.session_state["session"].answer(batch, shortcut=session.has_websocket)
page = st.components.v2.component(
    "react-playground.page", js="transports/streamlit-frame.js", isolate_styles=False
)
page(key="page", data=data, on_batch_change=lambda: None)
