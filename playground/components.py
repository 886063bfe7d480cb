"""The player and the editor, for a Streamlit app of your own.

Both raise ValueError, with the cause and the place, for a source that cannot be used.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

import streamlit as st
from streamlit.errors import StreamlitDuplicateElementKey

from playground.engine import Host, ToolRunner, Visitor, as_json, respond
from playground.engine.page_setup import loop_code
from playground.engine.run_view import run_view
from playground.server.session import Session, batch_in
from playground.sources import Source, load_source
from react_core.errors import InputError
from react_core.scenario.evaluation import evaluate
from react_core.scenario.load import load_data
from react_core.scenario.schema import Scenario
from react_core.tools.sandbox import Sandbox

__all__ = ["editor", "player"]

T = TypeVar("T")


def player(source: Source, key: str | None = None) -> None:
    """Show the run and its findings."""

    def mount(scenario: Scenario, key: str) -> None:
        data = as_json({"view": run_view(evaluate(scenario)), "loop": loop_code()})
        _component("player")(key=key, data=data.encode())

    _place(mount, "player", source, key)


def editor(source: Source, key: str | None = None) -> dict[str, Any]:
    """Show the editor beside the run.

    Returns what `run_scenario` gives for the latest edit that could be run, and under `scenario`
    the scenario as it then was.
    """

    def mount(scenario: Scenario, key: str) -> dict[str, Any]:
        name = f"react-playground edits {key}"
        edits: _Edits | None = st.session_state.get(name)
        # An app may hand the edited scenario back as the source.
        if edits is None or scenario not in (edits.source, edits.scenario):
            edits = st.session_state[name] = _Edits(scenario, key, replaces=edits is not None)
        edits.source = scenario
        data = edits.answer(st.session_state.get(key))
        _component("editor")(key=key, data=data, on_batch_change=lambda: None)
        return deepcopy(edits.result)

    return _place(mount, "editor", source, key)


class _Edits:
    """One editor in one session: its source, and the latest good scenario with its result."""

    def __init__(self, source: Scenario, key: str, replaces: bool) -> None:
        self.source, self._key, self._draft = source, key, source.as_data()
        self._keep(source)
        self._visitor = Visitor(Host(ToolRunner(Sandbox), opening=source))
        self._session = Session(self._visitor)
        # The page keeps its edits through a restart of the server, but not when this changes.
        self._reset = self._session.token if replaces else None

    def _keep(self, scenario: Scenario) -> None:
        self.result = evaluate(scenario).report() | {"scenario": scenario.as_data()}
        self.scenario = scenario

    def answer(self, state: object) -> bytes:
        batch = batch_in(state)
        if batch is None or batch.token != self._session.token:
            # Sent unasked, since asking would rerun the app before anybody has touched it.
            setup = respond({"kind": "setup"}, self._visitor)
            run = respond({"kind": "run", "draft": self._draft}, self._visitor)
            return self._session.answer(
                None, key=self._key, reset=self._reset, setup=setup, run=run
            )
        for message in batch.messages.values():
            if message.get("kind") == "run" and message.get("draft", {}) != self._draft:
                self._draft = message.get("draft", {})
                with suppress(InputError):  # the editor shows it
                    self._keep(load_data(self._draft))
        return self._session.answer(batch, key=self._key)


def _place(mount: Callable[[Scenario, str], T], kind: str, source: Source, key: str | None) -> T:
    scenario, note = load_source(source)
    if note:
        st.caption(note)
    if key is not None:
        return mount(scenario, key)
    key = f"{kind}-{hashlib.sha256(repr(scenario).encode()).hexdigest()[:16]}"
    while True:
        with suppress(StreamlitDuplicateElementKey):
            return mount(scenario, key)
        key += "-again"  # the same source is on the page more than once


def _component(name: str) -> Callable[..., object]:
    """Registered on use, since this module may be imported before Streamlit has started."""
    if not st.runtime.exists():
        return lambda **_: None  # under plain `python`, where Streamlit shows nothing either
    return st.components.v2.component(f"react-playground.{name}", js=f"embedded/{name}.js")
