"""The player and the editor, for a Streamlit app of your own.

Both raise ValueError, with the cause and the place, for a source that cannot be used.
"""

import hashlib
import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

import streamlit as st
from streamlit.errors import StreamlitDuplicateElementKey

from playground.engine import Host, ToolRunner, Visitor, as_json, respond
from playground.engine.page_setup import loop_code
from playground.engine.run_view import run_view
from playground.engine.running import run_answer
from playground.server.session import Session, batch_in
from playground.sources import Source, load_source
from react_core.errors import InputError
from react_core.scenario.evaluation import Evaluation, evaluate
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


class _Edits(Visitor):
    """One editor in one session: its source, and the latest good scenario with its result."""

    def __init__(self, source: Scenario, key: str, replaces: bool) -> None:
        super().__init__(Host(ToolRunner(Sandbox), opening=source))
        self.source, self._key, self._session = source, key, Session(self)
        self._keep(first := evaluate(source))
        # Sent unasked, since asking would rerun the app before anybody has touched it.
        self._opening = {
            "setup": respond({"kind": "setup"}, self),
            "run": run_answer(self, first, None, ()),
            # The page keeps its edits through a restart of the server, but not when this changes.
            "reset": self._session.token if replaces else None,
        }

    def keep_if_unrepeatable(self, evaluation: Evaluation) -> None:
        """Any run may read the clock, and the app must get the very run that is on show."""
        self.kept.appendleft(evaluation)

    def _keep(self, run: Evaluation) -> None:
        self.scenario = run.scenario
        self.result = run.report() | {"scenario": run.scenario.as_data()}

    def answer(self, state: object) -> bytes:
        batch = batch_in(state)
        if batch is None or batch.token != self._session.token:
            return self._session.answer(None, key=self._key, **self._opening)
        data = self._session.answer(batch, key=self._key)
        for message in batch.messages.values():
            if message.get("kind") == "run":
                with suppress(InputError):  # the editor shows it
                    if run := self.kept_run(load_data(message.get("draft", {}))):
                        self._keep(run)
        return data


def _place(mount: Callable[[Scenario, str], T], kind: str, source: Source, key: str | None) -> T:
    scenario, note = load_source(source)
    if note:
        st.caption(note)
    if key:
        # Streamlit refuses a component's key that has two underscores in a row.
        return mount(scenario, str(key).replace("%", "%25").replace("__", "%5F%5F"))
    # A dialog or fragment reruns alone, so counting cannot tell its editor from the page's.
    *_, (file, function) = _callers()
    named = repr((file, function, scenario)).encode()
    key = f"{kind}-{hashlib.sha256(named).hexdigest()[:16]}"
    while True:
        with suppress(StreamlitDuplicateElementKey):
            return mount(scenario, key)
        if kind == "editor" and function != "<module>":
            raise InputError(f"{function} shows two editors of one source, so give each a `key`")
        key += "-again"  # the same source is on the page more than once


def _callers() -> Iterator[tuple[str, str]]:
    """The file and name of each, out to the script or the function that Streamlit called."""
    for frame, _line in traceback.walk_stack(inspect.currentframe()):
        if frame.f_globals.get("__name__", "").startswith("streamlit."):
            return
        yield frame.f_code.co_filename, frame.f_code.co_qualname


def _component(name: str) -> Callable[..., object]:
    """Registered on use, since this module may be imported before Streamlit has started."""
    if not st.runtime.exists():
        return lambda **_: None  # under plain `python`, where Streamlit shows nothing either
    return st.components.v2.component(f"react-playground.{name}", js=f"embedded/{name}.js")
