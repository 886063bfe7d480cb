"""Where a live model is, as a visitor on this same machine may type it."""

from __future__ import annotations

import streamlit as st

from playground import visitor
from playground.components import text
from playground.engine import host
from playground.engine.host import ModelServer


@st.dialog("Live model")
def model_server_dialog() -> None:
    guest, shared = visitor.current(), host.current().model
    if shared:
        text.note("host-model", f"The host has set up {shared.model}.")
        if st.button("Run with the host's model", type="primary"):
            _run_with(None)
    if guest.local:
        _ask_for_server(guest.own_model or ModelServer("http://localhost:11434/v1", ""))
    elif not shared:
        st.write(
            "Whoever started this playground has not set up a live model, and a visitor cannot. "
            "To use your own, run `react-playground` on your own computer."
        )


def _ask_for_server(known: ModelServer) -> None:
    with st.form("model-server", border=False):
        base_url = st.text_input(
            "Address of an OpenAI-compatible server",
            known.base_url,
            help="Ollama: port 11434. llama.cpp: 8080. vLLM: 8000. The address ends in /v1.",
        ).strip()
        model = st.text_input("Model", known.model, placeholder="its name on that server").strip()
        key = st.text_input("API key, if it needs one", type="password", autocomplete="off").strip()
        st.caption(
            "The key stays in this server's memory until you close or reload the page, and goes "
            "into no file or link. The model is called only when you click."
        )
        submitted = st.form_submit_button("Run live", type="primary")
    if submitted and not (base_url and model):
        st.error("Give both the server's address and the model's name.")
    elif submitted:
        # A key is never sent back to the browser, and never follows a change of address.
        kept = known.api_key if base_url == known.base_url else None
        _run_with(ModelServer(base_url, model, key or kept))


def _run_with(server: ModelServer | None) -> None:
    guest = visitor.current()
    guest.own_model = server
    guest.make_offer("", live=True)
    st.rerun()
