"""A live model's run for one visitor, on a thread that the page polls."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from playground import visitor
from playground.components.asks import Context
from playground.components.channel import Ask
from playground.components.running import NotRun, Played
from playground.engine import host
from react_core.agent import Ended, Request
from react_core.errors import InputError
from react_core.findings import find
from react_core.models.live import Live
from react_core.run import Reply
from react_core.scenario.build import play
from react_core.scenario.record import credit, with_new_replies
from react_core.scenario.schema import Scenario

# A closed tab must not go on spending its owner's money.
_ABANDONED_SECONDS = 15


class LiveRun:
    """Replays the script, then asks the model for each further reply and records it."""

    def __init__(
        self, scenario: Scenario, server: host.ModelServer, guest: visitor.Visitor
    ) -> None:
        self.replies: list[str] = []
        self.arriving = ""
        self.problem = ""
        self.credit = credit(scenario, server.model)
        self.played: Played | None = None
        self.polled = time.monotonic()
        self._scenario, self._server, self._guest = scenario, server, guest
        self._model = Live(server.base_url, server.model, server.api_key)
        self._agent = replace(guest.allowed.agent(scenario, self._ask), on_text=self._receive)
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def stop(self) -> None:
        self._model.cancel()

    def _run(self) -> None:
        trace = play(self._scenario, self._agent)
        recorded = with_new_replies(self._scenario, trace, self._server.model)
        self.played = Played(recorded, self._agent, trace, find(trace))

    def _ask(self, request: Request) -> Reply | Ended:
        reply = self._refusal() or self._model(request)
        self.arriving = ""
        if isinstance(reply, Reply):
            self.replies.append(reply.text)
        else:
            self.problem = reply.reason
        return reply

    def _refusal(self) -> Ended | None:
        if time.monotonic() - self.polled > _ABANDONED_SECONDS:
            return Ended("aborted", "The page went quiet, so the live run was ended.")
        if not self._guest.may_call():
            limit = host.current().calls_a_minute
            return Ended("aborted", f"The host allows {limit} live calls a minute. Wait a little.")
        return None

    def _receive(self, text: str) -> None:
        self.arriving += text


def _start(ask: Ask, context: Context) -> dict[str, Any]:
    guest = visitor.current()
    server = guest.own_model or host.current().model
    if server is None:
        return {"needsServer": True}
    if guest.live:
        guest.live.stop()
    try:
        scenario = context.scenario
        kept = scenario.model_copy(update={"replies": scenario.replies[: ask.number]})
        guest.live = LiveRun(kept, server, guest)
    except (NotRun, InputError) as error:
        return {"error": str(error)}
    return {}


def _poll(ask: Ask, context: Context) -> dict[str, Any]:
    guest = visitor.current()
    if (run := guest.live) is None:
        return {"error": "The server restarted, which ended the live run."}
    run.polled = time.monotonic()
    done = not run.thread.is_alive()
    if done and run.played:
        # So that tools with side effects need not run again for the page to show this run.
        guest.played[context.place] = run.played
    return {
        "done": done,
        "replies": list(run.replies),
        "arriving": run.arriving,
        "credit": run.credit,
        "problem": run.problem,
    }


def _stop(ask: Ask, context: Context) -> dict[str, Any]:
    if run := visitor.current().live:
        run.stop()
    return {}


HANDLERS: Mapping[str, Callable[[Ask, Context], dict[str, Any]]] = {
    "live-start": _start,
    "live-poll": _poll,
    "live-stop": _stop,
}
