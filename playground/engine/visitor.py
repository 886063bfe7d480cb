"""The little that a host remembers of one visitor. Losing it loses none of their work."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playground.engine.host import Host, MayCall
from playground.engine.played import Played


class Visitor:
    """`local` is a visitor at this very machine. `may_call` spends one call of their allowance."""

    def __init__(self, host: Host, local: bool = False, may_call: MayCall = lambda: True) -> None:
        wikipedia = host.wikipedia and host.wikipedia.allowing(may_call)
        self.host = replace(host, wikipedia=wikipedia)
        self.local, self.may_call = local, may_call
        # The latest run in each place on the page.
        self.played: dict[str, Played] = {}
        # The latest file that the page sent, under the page's name for it.
        self.uploads: dict[str, bytearray] = {}
        # The runs in that file, if it is a log, with the way in which it was read.
        self.logs: dict[tuple[str, str], Any] = {}
