"""Run the draft that a browser sent, or say why it was not run."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from playground import visitor
from playground.components.channel import Message
from playground.engine import host
from playground.engine.display.trace import trace_view
from react_core.agent import Agent
from react_core.errors import InputError
from react_core.findings import find
from react_core.findings.finding import Finding
from react_core.models.scripted import end_of_script, wait_for_person
from react_core.scenario.build import play
from react_core.scenario.load import load_data
from react_core.scenario.schema import Scenario
from react_core.tools.source import SourceError
from react_core.trace import Trace

# Compare sends two, and Streamlit refuses a message of over server.maxMessageSize.
_MOST_VIEW_BYTES = 24_000_000


class RunMessage(Message):
    # New each time the visitor asks for a run, by Ctrl+Enter or a click. Otherwise empty.
    go: str = ""

    @property
    def consent(self) -> str:
        """A message that was meant for an earlier server consents to nothing on this one."""
        return self.go if self.token == visitor.current().token else ""


@dataclass(frozen=True)
class Played:
    scenario: Scenario
    agent: Agent
    trace: Trace
    findings: list[Finding]

    @cached_property
    def view(self) -> dict[str, Any]:
        return trace_view(self.scenario, self.trace, self.findings)


class NotRun(Exception):
    """`kind` is `scenario`, `tools`, or `consent` for code that waits for a click."""

    def __init__(self, kind: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.view = {"kind": kind, "message": message, "line": line}


def read_draft(draft: Mapping[str, Any]) -> Scenario:
    try:
        return load_data(draft)
    except InputError as error:
        raise NotRun("scenario", str(error)) from error


def run_draft(place: str, draft: Mapping[str, Any], consent: str, wait: bool = False) -> Played:
    """`wait` makes the run wait for a person when the script is used up."""
    scenario, guest = read_draft(draft), visitor.current()
    if host.current().has_side_effects(scenario):
        earlier = guest.played.get(place)
        if consent and consent != guest.consents_spent.get(place):
            guest.consents_spent[place] = consent
        elif earlier and earlier.scenario == scenario:
            return earlier
        else:
            raise NotRun("consent", "These tools reach outside the sandbox, so they wait for you.")
    try:
        agent = guest.allowed.agent(scenario, wait_for_person if wait else end_of_script)
        trace = play(scenario, agent)
        played = Played(scenario, agent, trace, find(trace))
    except SourceError as error:
        raise NotRun("tools", f"{error.message} {error.advice}".strip(), error.line) from error
    except InputError as error:
        raise NotRun("scenario", str(error)) from error
    except Exception as error:
        # The browser sends this draft again on every visit, so the editor has to stay usable.
        logging.getLogger(__name__).exception("A scenario could not be run")
        fault = f"The playground failed on this scenario ({type(error).__name__}). That is our bug."
        raise NotRun("scenario", fault) from error
    if len(json.dumps(played.view)) > _MOST_VIEW_BYTES:
        raise NotRun(
            "scenario", "This run is too large for the page. The run command can print it."
        )
    guest.played[place] = played
    return played
