"""The host of this process, who each visitor is to it, and how many calls each may make."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from urllib.parse import urlsplit

from playground.engine import Host, ToolRunner, Visitor
from playground.server.addresses import SHARE_URL_VARIABLE, is_loopback
from playground.teaching.classroom import KEY_VARIABLE, Classroom
from react_core.tools.sandbox import Sandbox, pool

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


_allowance = Allowance()
_key = os.environ.get(KEY_VARIABLE, "").strip()
# What a bare `streamlit run` gets. It has a board only if it is given a key.
_host = Host(
    ToolRunner(Sandbox),
    classroom=Classroom(_key) if _key else None,
    share_url=os.environ.get(SHARE_URL_VARIABLE),
)


def configure(host: Host) -> None:
    """Called by `serve` before it starts Streamlit in this same process."""
    global _host
    _host = host


@cache
def _start_sandbox() -> Callable[[], bool]:
    """Start it in the background, and return a test of whether it is still being compiled."""
    starting = threading.Thread(target=pool.POOL.start, daemon=True)
    starting.start()
    return lambda: starting.is_alive() and not pool.is_compiled()


def arrival(headers: Mapping[str, str], peer: str | None) -> Visitor:
    host = replace(_host, compiling=_start_sandbox())
    # A tunnel or a proxy brings strangers to a loopback server too, but under another name.
    direct = "X-Forwarded-For" not in headers and "Forwarded" not in headers
    named_locally = is_loopback(urlsplit(f"//{headers.get('Host', '')}").hostname or "")
    if host.local and direct and named_locally:
        return Visitor(host, local=True)
    # The last address is the one that the proxy added. With none, everybody shares an allowance.
    told = headers.get("X-Real-IP") or headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    address = (host.proxied and told) or peer or ""
    return Visitor(host, may_call=lambda: _allowance.spend(address, host.calls_a_minute))
