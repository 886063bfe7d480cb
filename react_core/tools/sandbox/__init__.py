"""Tools written as source, run by CPython in WebAssembly, where they can reach nothing outside."""

import json
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from itertools import accumulate

from react_core.messages import Call
from react_core.tools.toolbox import (
    CallOutcome,
    Interpreter,
    NotStarted,
    SourceToolbox,
    State,
    outcome_cache,
    request_for,
)

# Most of a quick call's cost is the trip to the worker, so a long script's calls go in batches.
_FEWEST_EXPECTED = 10
_MOST_IN_A_BATCH = 500
_MOST_BATCH_CHARACTERS = 200_000
# A batch of guesses that takes this long is dropped, and its calls are made one at a time.
_GUESSING_SECONDS = 0.3

# Shared by every visitor: the same source and calls always give the same result.
_outcomes = outcome_cache(megabytes=64)


class Sandbox(SourceToolbox):
    def __init__(self, source: str, now: datetime | None = None) -> None:
        self._unread: Iterable[Call] = ()
        self._expected: list[str] = []
        # How many calls the latest batch of guesses reached.
        self._reached = 0
        super().__init__(source, now, _outcomes)

    def expect(self, calls: Iterable[Call]) -> None:
        """A hint of a run's calls, for speed alone. It is read only if one must be made."""
        self._unread = iter(calls)

    def lend(self, state: State | None) -> AbstractContextManager[Interpreter]:
        # Imported here because the static site, and a scenario without tools, need no workers.
        from react_core.tools.sandbox.pool import POOL

        return POOL.lend(state)

    def make(self, interpreter: Interpreter, state: State) -> CallOutcome:
        """A call has no effect outside the sandbox, so those that should follow can be made too."""
        with suppress(RecursionError, ValueError):
            self._expected += [request_for(c) for c in self._unread if c.tool in self.tools]
        coming = self._expected[state.calls - 1 :] if state.parent else []
        if len(coming) < _FEWEST_EXPECTED or coming[0] != state.request:
            return super().make(interpreter, state)
        if state.calls <= self._reached:  # The run has gone another way.
            self._expected = []
            return super().make(interpreter, state)
        made = self._batch(interpreter, state, coming, slack=1)
        for reached, outcome in made[1:]:
            _outcomes.put(reached.key, outcome)
        self._reached = made[-1][0].calls
        return made[0][1]

    def advance(
        self, interpreter: Interpreter, states: list[State], slack: int = 1
    ) -> list[CallOutcome]:
        if len(states) == 1 or not states[0].parent:
            return super().advance(interpreter, states, slack)
        requests = [state.request for state in states[:_MOST_IN_A_BATCH]]
        return [outcome for _, outcome in self._batch(interpreter, states[0], requests, slack)]

    def _batch(
        self, interpreter: Interpreter, first: State, requests: list[str], slack: int
    ) -> list[tuple[State, CallOutcome]]:
        """Make as many of these calls as one trip has time for."""
        sizes = accumulate(map(len, requests[1:_MOST_IN_A_BATCH]))
        requests = requests[: 1 + sum(size < _MOST_BATCH_CHARACTERS for size in sizes)]
        bounds = self.bounds(first, slack)
        seconds = _GUESSING_SECONDS
        if slack > 1:  # A replay, whose results are known.
            seconds, bounds["characters"] = 5 * bounds["seconds"], 0
        calls = json.loads(f"[{','.join(requests)}]")
        batch = interpreter.send(bounds | {"calls": calls, "batch_seconds": seconds}, first.key)
        # The earlier results of a batch take memory too, so no call can be blamed for that.
        if not batch.get("replies") or batch["replies"][-1].get("event") == "memory":
            interpreter.state, self._expected = None, []
            raise NotStarted("the tools' state could not be restored")
        # Which of them read the clock is not known, so all are taken to depend on it.
        shared = {"seconds": batch["seconds"] / len(batch["replies"])}
        shared["read_clock"] = batch["read_clock"]
        made, parent = [], first.parent
        for request, reply in zip(requests, batch["replies"], strict=False):
            state = State(request, parent, first.now, timed=False)
            made.append((state, self.record(interpreter, state, reply | shared, bounds["seconds"])))
            parent = interpreter.state
        return made
