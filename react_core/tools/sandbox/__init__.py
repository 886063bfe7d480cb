"""Tools written as source, run by CPython in WebAssembly, where they can reach nothing outside."""

from __future__ import annotations

from contextlib import AbstractContextManager
from datetime import datetime

from react_core.tools.toolbox import Interpreter, SourceToolbox, State, outcome_cache

# Shared by every visitor: the same source and calls always give the same result.
_outcomes = outcome_cache(megabytes=64)


class Sandbox(SourceToolbox):
    def __init__(self, source: str, now: datetime | None = None) -> None:
        super().__init__(source, now, _outcomes)

    def lend(self, state: State | None) -> AbstractContextManager[Interpreter]:
        # Imported here because the static site, and a scenario without tools, need no workers.
        from react_core.tools.sandbox.pool import POOL

        return POOL.lend(state)
