"""How often each visitor may make the host call a model or Wikipedia."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable

_MINUTE = 60.0


class Allowance:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: deque[tuple[float, str]] = deque()
        self._lock = threading.Lock()

    def spend(self, visitor: str, calls_a_minute: int) -> bool:
        """Count one call, unless this visitor has made enough in the last minute."""
        with self._lock:
            now = self._clock()
            while self._recent and self._recent[0][0] <= now - _MINUTE:
                self._recent.popleft()
            if sum(caller == visitor for _time, caller in self._recent) >= calls_a_minute:
                return False
            self._recent.append((now, visitor))
            return True
