"""Runs that a live model continues, each on a thread that its page polls."""

import threading
import time
from dataclasses import replace
from typing import Annotated, TypedDict

from pydantic import Field

from playground.engine.host import ModelServer, Visitor
from playground.engine.running import Draft, agent_for
from react_core.agent import Ended, Request
from react_core.errors import InputError
from react_core.models.live import STOPPED, Live
from react_core.run import Reply
from react_core.scenario.build import play
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.load import load_data
from react_core.scenario.recorded import credit, with_new_replies
from react_core.scenario.schema import Scenario

RunId = Annotated[str, Field(min_length=16, max_length=64)]
# A closed tab must not go on spending its owner's money.
_ABANDONED_SECONDS = 15
_MOST_KEPT = 500
# By a secret id. Ended runs are kept, so that a page which comes back gets what it paid for.
_runs: dict[str, "_LiveRun"] = {}


class LiveProgress(TypedDict):
    done: bool
    replies: list[str]
    # The part of the next reply that has come so far.
    arriving: str
    # The scenario's `recorded_from`, once it has these replies.
    credit: str
    problem: str
    warning: str


def start(visitor: Visitor, run: RunId, draft: Draft, server: ModelServer | None = None) -> None:
    """With no `server`, the host's own model."""
    if server and not visitor.local:
        raise InputError("A visitor cannot choose the model's address.")
    if (server := server or visitor.host.model) is None:
        raise InputError("This playground has no live model.")
    if run not in _runs:
        _runs[run] = _LiveRun(load_data(draft), server, visitor)
    for old in list(_runs)[:-_MOST_KEPT]:
        _runs.pop(old, None)


def poll(visitor: Visitor, run: RunId) -> LiveProgress:
    if (live := _runs.get(run)) is None:
        raise InputError("The server restarted, which ended it.")
    live.polled, done = time.monotonic(), not live.thread.is_alive()
    if done and live.result:
        visitor.keep_if_unrepeatable(live.result.pop())
    return {**live.progress, "done": done}


def stop(visitor: Visitor, run: RunId, at_once: bool = True) -> None:
    """Unless `at_once`, the reply that is being written, and paid for, is still collected."""
    if live := _runs.get(run):
        live.stopping = True
        if at_once and (model := live.model):
            model.cancel()


class _LiveRun:
    """Replays the script, then asks the model for each further reply and records it."""

    def __init__(self, scenario: Scenario, server: ModelServer, visitor: Visitor) -> None:
        self.progress = LiveProgress(
            done=False,
            replies=[],
            arriving="",
            credit=credit(scenario, server.model),
            problem="",
            warning="",
        )
        # The whole run, from its end until it is collected.
        self.result: list[Evaluation] = []
        self.polled, self.stopping = time.monotonic(), False
        self.model: Live | None = Live(server.base_url, server.model, server.api_key)
        self._may_call, self._calls_a_minute = visitor.may_call, visitor.host.calls_a_minute
        agent = replace(agent_for(visitor, scenario, self._ask), on_text=self._receive)

        def run() -> None:
            trace = play(scenario, agent)
            recorded = with_new_replies(scenario, trace, server.model)
            self.result.append(Evaluation(recorded, agent, trace))
            self.model = None  # and with it the key

        self.thread = threading.Thread(target=run, daemon=True)
        self.thread.start()

    def _ask(self, request: Request) -> Reply | Ended:
        reply, progress = self._reply(request), self.progress
        progress["arriving"] = ""
        if isinstance(reply, Reply):
            progress["replies"] = [*progress["replies"], reply.text]
            progress["warning"] = reply.note or progress["warning"]
        else:
            progress["problem"] = reply.reason
        return reply

    def _reply(self, request: Request) -> Reply | Ended:
        if self.stopping or self.model is None:
            return Ended("aborted", STOPPED)
        if time.monotonic() - self.polled > _ABANDONED_SECONDS:
            return Ended("aborted", "The page went quiet, so the live run was ended.")
        if not self._may_call():
            limit = self._calls_a_minute
            return Ended("aborted", f"The host allows {limit} live calls a minute. Wait a little.")
        return self.model(request)

    def _receive(self, text: str) -> None:
        self.progress["arriving"] += text
