"""Tools written as source, run where they can reach no file, socket or environment."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from react_core.run import Call, Result
from react_core.tools import outcomes
from react_core.tools.cached import CachedToolbox
from react_core.tools.history import Cache, State, result_bytes
from react_core.tools.outcomes import Unavailable
from react_core.tools.sandbox.forecast import Forecast
from react_core.tools.source import Signatures, parse


@dataclass(frozen=True, slots=True)
class _Definition:
    signatures: Signatures
    # The outcome of running the source. A failure is kept too: it may have taken seconds.
    result: Result
    bytes: int


# Slower calls gain nothing from being made together.
_QUICK_SECONDS = 0.005
# Shared by every visitor: the same source and calls always give the same result.
_definitions: Cache[_Definition] = Cache(16 * 2**20, lambda definition: definition.bytes)
_results: Cache[Result] = Cache(48 * 2**20, result_bytes)


class Sandbox(CachedToolbox):
    """Raises SourceError if the source cannot be defined."""

    def __init__(self, source: str) -> None:
        start, self._forecast = State(source), Forecast()
        try:
            definition = _definitions.get_or_make(start.key, lambda: self._define(start))
        except Unavailable as error:
            raise error.source_error() from None
        if failure := definition.result.failure:
            raise outcomes.source_error(definition.result.text, failure)
        super().__init__(start, definition.signatures, _results)

    def expect(self, calls: Iterable[Call]) -> None:
        """A hint of the calls to come, for speed alone. It is read only if one must be made."""
        self._forecast = Forecast(self._requests(calls))

    def _requests(self, calls: Iterable[Call]) -> Iterator[str]:
        for call in calls:
            with suppress(KeyError, TypeError):
                yield self._signatures.request(call)

    def _define(self, start: State) -> _Definition:
        tree = parse(start.request)
        signatures = Signatures(tree)
        result = self._reach(start) if tree.body else Result("")
        size = 2 * sys.getsizeof(start.request) + 1_500 * len(signatures.tools)
        return _Definition(signatures, result, size + result_bytes(result))

    def _reach(self, state: State) -> Result:
        # Imported here because a scenario without tools should not wait for the interpreter.
        from react_core.tools.sandbox.checkpoints import reach, reach_together

        if following := self._forecast.following(state):
            results = reach_together([state, *following])
            if not results or results[0].seconds > _QUICK_SECONDS:
                self._forecast.give_up()
            if results:
                for later, result in zip(following, results[1:], strict=True):
                    _results.put(later.key, result)
                return results[0]
        return reach(state)
