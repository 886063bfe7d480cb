"""Live models' runs, each on a thread that its page polls, before a reload and after it."""

from __future__ import annotations

import threading
import time
from dataclasses import replace

from playground.engine.host import Host, LiveProgress, MayCall, ModelServer
from react_core.agent import Ended, Request
from react_core.models.live import STOPPED, Live
from react_core.run import Reply
from react_core.scenario.build import play
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.recorded import credit, with_new_replies
from react_core.scenario.schema import Scenario

# A closed tab must not go on spending its owner's money.
_ABANDONED_SECONDS = 15
# Ended runs are kept, so that a page which comes back still gets what it paid for.
_MOST_KEPT = 500


class LiveThreads:
    def __init__(self) -> None:
        self._runs: dict[str, _LiveRun] = {}

    def start(
        self, run_id: str, scenario: Scenario, server: ModelServer, host: Host, may_call: MayCall
    ) -> None:
        if run_id not in self._runs:
            self._runs[run_id] = _LiveRun(scenario, server, host, may_call)
        for old in list(self._runs)[:-_MOST_KEPT]:
            self._runs.pop(old, None)

    def poll(self, run_id: str) -> tuple[LiveProgress, Evaluation | None] | None:
        if (run := self._runs.get(run_id)) is None:
            return None
        run.polled = time.monotonic()
        done = not run.thread.is_alive()
        evaluation = run.result.pop() if done and run.result else None
        progress: LiveProgress = {
            "done": done,
            "replies": list(run.replies),
            "arriving": run.arriving,
            "credit": run.credit,
            "problem": run.problem,
            "warning": run.warning,
        }
        return progress, evaluation

    def stop(self, run_id: str, at_once: bool) -> None:
        if run := self._runs.get(run_id):
            run.stopping = True
            if at_once and (model := run.model):
                model.cancel()


class _LiveRun:
    """Replays the script, then asks the model for each further reply and records it."""

    def __init__(
        self, scenario: Scenario, server: ModelServer, host: Host, may_call: MayCall
    ) -> None:
        self.replies: list[str] = []
        # The whole run, from its end until it is collected.
        self.result: list[Evaluation] = []
        self.arriving = self.problem = self.warning = ""
        self.credit = credit(scenario, server.model)
        self.polled, self.stopping = time.monotonic(), False
        self.model: Live | None = Live(server.base_url, server.model, server.api_key)
        self._may_call, self._calls_a_minute = may_call, host.calls_a_minute
        agent = replace(host.agent(scenario, self._ask), on_text=self._receive)

        def run() -> None:
            trace = play(scenario, agent)
            recorded = with_new_replies(scenario, trace, server.model)
            self.result.append(Evaluation(recorded, agent, trace))
            self.model = None  # and with it the key

        self.thread = threading.Thread(target=run, daemon=True)
        self.thread.start()

    def _ask(self, request: Request) -> Reply | Ended:
        reply = self._reply(request)
        self.arriving = ""
        if isinstance(reply, Reply):
            self.replies.append(reply.text)
            self.warning = reply.note or self.warning
        else:
            self.problem = reply.reason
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
        self.arriving += text
