"""The calls that a long script is likely to make next. Most of a call's cost is the trip to the
worker, and a sandboxed call has no effect outside it, so they can be made early and together.
"""

from __future__ import annotations

from collections.abc import Iterable

from react_core.tools.history import State

# A short script gains nothing, and one wrong guess may cost a call's whole time limit.
_FEWEST = 10
_FIRST_BATCH = 2
_GROWTH = 4


class Forecast:
    def __init__(self, requests: Iterable[str] = ()) -> None:
        self._unread = iter(requests)
        self._requests: list[str] = []
        self._batch = _FIRST_BATCH

    def following(self, state: State) -> list[State]:
        """The states after this one: more each time, and none once the run has gone another way."""
        self._requests += self._unread
        if len(self._requests) < _FEWEST:
            return []
        made = [earlier.request for earlier in state.back_to_start()][-2::-1]
        if made != self._requests[: len(made)]:
            self.give_up()
        states = [state]
        for request in self._requests[len(made) : len(made) + self._batch]:
            states.append(State(request, states[-1]))
        self._batch *= _GROWTH
        return states[1:]

    def give_up(self) -> None:
        self._requests = []
