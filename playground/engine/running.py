"""Run the draft that a page sent, or say why it was not run."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from playground.engine.host import Visitor
from playground.engine.view import missing_result, trace_view
from react_core.diagnostics.convert import blank_reply
from react_core.errors import InputError
from react_core.fork import written_before
from react_core.models.scripted import end_of_script, wait_for_person
from react_core.scenario.build import play
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.load import load_data
from react_core.tools.source import SourceError

Draft: TypeAlias = dict[str, Any]
"""A scenario's keys as the page holds them, mistakes and all."""
Answer: TypeAlias = dict[str, Any]


class NotRun(InputError):
    """`kind` is `scenario`, `tools`, or `consent` for code that waits for a click."""

    def __init__(self, kind: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.view = {"kind": kind, "message": message, "line": line}


def run_draft(
    visitor: Visitor, place: str, draft: Mapping[str, Any], go: bool = False, wait: bool = False
) -> Evaluation:
    """`go` is the visitor's leave to run tools that reach outside the sandbox, this once.
    `wait` makes the run wait for a person when the script is used up.
    """
    try:
        scenario = load_data(draft)
    except InputError as error:
        raise NotRun("scenario", str(error)) from error
    if visitor.host.has_side_effects(scenario) and not go:
        if (earlier := visitor.played.get(place)) and earlier.scenario == scenario:
            return earlier
        raise NotRun("consent", "These tools reach outside the sandbox, so they wait for you.")
    try:
        agent = visitor.host.agent(scenario, wait_for_person if wait else end_of_script)
        trace = play(scenario, agent)
    except SourceError as error:
        message = f"{error.message} {error.advice}".strip()
        raise NotRun("tools", message, error.line) from error
    except InputError as error:
        raise NotRun("scenario", str(error)) from error
    visitor.played[place] = Evaluation(scenario, agent, trace)
    return visitor.played[place]


def view_of(played: Evaluation) -> Answer:
    return trace_view(played.scenario, played.trace, played.findings)


def run(
    visitor: Visitor,
    draft: Draft,
    pinned: Draft | None = None,
    wait: bool = False,
    go: bool = False,
) -> Answer:
    try:
        played = run_draft(visitor, "bench", draft, go, wait)
    except NotRun as reason:
        return {"problem": reason.view}
    agent = played.agent
    return {
        "view": view_of(played),
        "tools": [[tool.name, tool.description] for tool in agent.toolbox.tools.values()],
        "starter": blank_reply(agent.format, agent.toolbox.tools, len(played.scenario.replies) + 1),
        "missingResult": missing_result(played.scenario, played.trace),
        "writtenBefore": _written_before(visitor, pinned, played),
    }


def _written_before(visitor: Visitor, pinned: Draft | None, played: Evaluation) -> list[int]:
    if pinned:
        # Without consent, since marking replies is no reason to run trusted code.
        with suppress(NotRun):
            return written_before(run_draft(visitor, "pinned", pinned).trace, played.trace)
    return []
