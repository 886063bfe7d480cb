"""What the sandbox and trusted mode share: a call made once from a state is not made again."""

from __future__ import annotations

from abc import ABC, abstractmethod
from types import MappingProxyType

from react_core.agent import Tools
from react_core.run import Call, Result
from react_core.tools.history import Cache, State, changes_state
from react_core.tools.outcomes import Unavailable, wrong_arguments
from react_core.tools.source import Signatures


class CachedToolbox(ABC):
    concurrent = False

    def __init__(self, start: State, signatures: Signatures, results: Cache[Result]) -> None:
        self._start, self._signatures, self._results = start, signatures, results
        self.tools: Tools = MappingProxyType(signatures.tools)

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        try:
            request = self._signatures.request(call)
        except TypeError as error:
            return wrong_arguments(error), state
        after = State(request, state if isinstance(state, State) else self._start)
        try:
            result = self._results.get_or_make(after.key, lambda: self._reach(after))
        except Unavailable as error:
            return error.result(), state
        return result, after if changes_state(result) else state

    @abstractmethod
    def _reach(self, state: State) -> Result:
        """Do the last thing in a state's history. Raises Unavailable."""
