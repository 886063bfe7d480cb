"""Tools written as source, run by full CPython in a process of their own."""

from __future__ import annotations

from functools import partial

from react_core import limits
from react_core.tools.replaying import ReplayingToolbox
from react_core.tools.trusted.process import Process


class Trusted(ReplayingToolbox):
    """Raises SourceError if the source cannot be defined."""

    def __init__(
        self,
        source: str,
        seconds: float = limits.CALL_SECONDS,
        megabytes: int = limits.CALL_MEGABYTES,
    ) -> None:
        # Timers overflow on a limit that is endless, or nearly.
        super().__init__(source, partial(Process, min(seconds, 86_400), megabytes))
