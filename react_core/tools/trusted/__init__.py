"""Tools written as source, run by full CPython in a process of their own."""

from __future__ import annotations

import json
import threading

from react_core import limits
from react_core.run import Result
from react_core.tools import outcomes
from react_core.tools.cached import CachedToolbox
from react_core.tools.history import Cache, State, changes_state, result_bytes
from react_core.tools.outcomes import Unavailable
from react_core.tools.source import Signatures, SourceError, parse, with_plain_spaces
from react_core.tools.trusted.process import NotStarted, Process

# Importing a large package takes more time and memory than a call should.
DEFINING_TIME = 5
DEFINING_MEMORY = 32


class Trusted(CachedToolbox):
    """Raises SourceError if the source cannot be defined."""

    def __init__(
        self,
        source: str,
        seconds: float = limits.CALL_SECONDS,
        megabytes: int = limits.CALL_MEGABYTES,
    ) -> None:
        tree, start = parse(source), State(with_plain_spaces(source))
        super().__init__(start, Signatures(tree), Cache(32 * 2**20, result_bytes))
        # Timers overflow on a limit that is endless, or nearly.
        self._seconds, self._megabytes = min(seconds, 86_400), megabytes
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._reached = self._start
        if tree.body:
            try:
                self._restart()
            except Unavailable as error:
                raise error.source_error() from None

    def close(self) -> None:
        """End the process. A later call starts another."""
        if self._process:
            self._process.close()

    def _reach(self, state: State) -> Result:
        with self._lock:
            try:
                return self._replay_to(state)
            except NotStarted:
                return self._replay_to(state)

    def _replay_to(self, state: State) -> Result:
        try:
            process, missed = self._way_to(state.parent or self._start)
        except SourceError as error:
            raise Unavailable(f"the tools could not be defined again: {error}") from None
        for earlier in missed:
            if not changes_state(result := self._advance(process, earlier)):
                raise Unavailable(f"the tools' state could not be restored: {result.text}")
        return self._advance(process, state)

    def _way_to(self, state: State) -> tuple[Process, list[State]]:
        """A process on the way to a state, and the calls that it has yet to make."""
        missed: list[State] = []
        for earlier in state.back_to_start():
            if earlier.key == self._reached.key and self._process and self._process.alive:
                return self._process, missed[::-1]
            missed.append(earlier)
        return self._restart(), missed[-2::-1]

    def _advance(self, process: Process, state: State) -> Result:
        result = process.run({"call": json.loads(state.request)}, self._seconds, self._megabytes)
        if changes_state(result):
            self._reached = state
        return result

    def _restart(self) -> Process:
        self.close()
        self._process, self._reached = Process(), self._start
        result = self._process.run(
            {"source": self._start.request},
            self._seconds * DEFINING_TIME,
            self._megabytes * DEFINING_MEMORY,
        )
        if result.failure:
            self.close()
            raise outcomes.source_error(result.text, result.failure)
        return self._process
