"""The editor beside the player: answer each edit with the whole run."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from playground import live, visitor
from playground.components import asks
from playground.components.channel import Ask
from playground.components.running import NotRun, Played, RunMessage, run_draft
from playground.engine import bundled, host
from playground.engine.display.loop_code import loop_code
from playground.engine.display.rules import rules_form
from react_core.agent import Agent
from react_core.fork import written_before
from react_core.formats.convert import blank_reply
from react_core.scenario.save import to_toml


class BenchMessage(RunMessage):
    draft: dict[str, Any]
    pinned: dict[str, Any] | None = None
    # A person or a live model gives the next reply once the script is used up.
    wait: bool = False
    offer_taken: str = ""
    # Where the page is, as the browser sees it.
    address: str = ""


def opening() -> dict[str, Any]:
    """The scenario to start on, and the name under which the browser keeps its edits."""
    if scenario := host.current().opening:
        # A draft of one file must not hide another file, or a newer version of the same one.
        digest = hashlib.sha256(to_toml(scenario).encode()).hexdigest()[:16]
        return {"key": f"file-{digest}", "draft": scenario.as_data()}
    return {"key": "playground", "draft": bundled.opening().as_data()}


def setup() -> dict[str, Any]:
    return {
        "opening": opening(),
        "examples": _example_menu(),
        "rules": rules_form(),
        "loop": loop_code(),
        "trusted": host.current().trusted is not None,
    }


def respond(
    place: str, message: BenchMessage, want_dialog: Callable[[str], None]
) -> tuple[dict[str, Any], Played | None]:
    """The response, and the run behind it if there was one."""
    guest, context = visitor.current(), asks.Context(place, message.draft)
    if guest.offer and guest.offer["id"] == message.offer_taken:
        guest.offer = None

    response: dict[str, Any] = {"offer": guest.offer}
    played = None
    try:
        played = run_draft(place, message.draft, message.consent, message.wait)
    except NotRun as reason:
        response["problem"] = reason.view
    else:
        response.update(view=played.view, tools=_tool_list(played))
        response["starter"] = _starter_reply(played.agent, len(played.scenario.replies) + 1)
        response["writtenBefore"] = _written_before(message.pinned, played)

    def act_on(ask: Ask) -> object:
        if message.token != guest.token and ask.kind in ("try", "live-start"):
            return {"error": "The server restarted. Please try that again."}
        if ask.kind in asks.HANDLERS:
            return asks.answer(ask, context)
        if ask.kind in live.HANDLERS:
            return live.HANDLERS[ask.kind](ask, context)
        if ask.kind == "dialog":
            want_dialog(ask.name)
        return {}

    known = guest.answers
    if message.attempt > guest.attempt:
        # Answering a message that was sent again closes its dialog, so that must open anew.
        known = {a.id: known[a.id] for a in message.asks if a.id in known and a.kind != "dialog"}
    guest.attempt = message.attempt
    guest.answers = {a.id: known[a.id] if a.id in known else act_on(a) for a in message.asks}
    return {**response, "answers": guest.answers}, played


def _written_before(pinned: Mapping[str, Any] | None, played: Played) -> list[int]:
    if pinned:
        # Without consent, since marking replies is no reason to run trusted code.
        with suppress(NotRun):
            return written_before(run_draft("pinned", pinned, "").trace, played.trace)
    return []


def _starter_reply(agent: Agent, number: int) -> str:
    return blank_reply(agent.format, agent.toolbox.tools, number)


def _tool_list(played: Played) -> list[list[str]]:
    return [[tool.name, tool.description] for tool in played.agent.toolbox.tools.values()]


@cache
def _example_menu() -> list[list[str]]:
    return [[e.group, name, e.scenario.title] for name, e in bundled.examples().items()]
