"""Tools in a CPython that cannot be copied: an earlier state is reached by replaying its calls."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Protocol

from react_core.run import Result
from react_core.tools import outcomes
from react_core.tools.cached import CachedToolbox
from react_core.tools.history import Cache, State, changes_state, result_bytes
from react_core.tools.outcomes import Unavailable
from react_core.tools.source import Signatures, SourceError, parse, with_plain_spaces


class NotStarted(Unavailable):
    """The interpreter died while it was idle, so the request has had no effect."""


class Interpreter(Protocol):
    @property
    def alive(self) -> bool:
        """Whether it has the effects of the requests that changed state, and of no others."""

    def advance(self, state: State) -> Result:
        """Do the last thing in a state's history: define the source, or make a call."""

    def close(self) -> object: ...


class ReplayingToolbox(CachedToolbox):
    """Raises SourceError if the source cannot be defined."""

    def __init__(self, source: str, start_interpreter: Callable[[], Interpreter]) -> None:
        tree, start = parse(source), State(with_plain_spaces(source))
        super().__init__(start, Signatures(tree), Cache(32 * 2**20, result_bytes))
        self._start_interpreter = start_interpreter
        self._lock = threading.Lock()
        self._interpreter: Interpreter | None = None
        self._reached = self._start
        if tree.body:
            try:
                self._restart()
            except Unavailable as error:
                raise error.source_error() from None

    def close(self) -> None:
        """End the interpreter. A later call starts another."""
        if self._interpreter:
            self._interpreter.close()

    def _reach(self, state: State) -> Result:
        with self._lock:
            try:
                return self._replay_to(state)
            except NotStarted:
                return self._replay_to(state)

    def _replay_to(self, state: State) -> Result:
        try:
            interpreter, missed = self._way_to(state.parent or self._start)
        except SourceError as error:
            raise Unavailable(f"the tools could not be defined again: {error}") from None
        for earlier in missed:
            if not changes_state(result := self._advance(interpreter, earlier)):
                raise Unavailable(f"the tools' state could not be restored: {result.text}")
        return self._advance(interpreter, state)

    def _way_to(self, state: State) -> tuple[Interpreter, list[State]]:
        """An interpreter on the way to a state, and the calls that it has yet to make."""
        missed: list[State] = []
        for earlier in state.back_to_start():
            if earlier.key == self._reached.key and self._interpreter and self._interpreter.alive:
                return self._interpreter, missed[::-1]
            missed.append(earlier)
        return self._restart(), missed[-2::-1]

    def _advance(self, interpreter: Interpreter, state: State) -> Result:
        result = interpreter.advance(state)
        if changes_state(result):
            self._reached = state
        return result

    def _restart(self) -> Interpreter:
        self.close()
        self._interpreter, self._reached = self._start_interpreter(), self._start
        result = self._interpreter.advance(self._start)
        if result.failure:
            self.close()
            raise outcomes.source_error(result.text, result.failure)
        return self._interpreter
