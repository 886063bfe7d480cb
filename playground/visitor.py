"""The little that the server remembers of one visitor. Losing it loses none of their work."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import streamlit as st

from playground.allowance import Allowance
from playground.engine import host
from playground.server.addresses import is_loopback

if TYPE_CHECKING:
    from playground.components.running import Played
    from playground.live import LiveRun

_allowance = Allowance()


@dataclass
class Visitor:
    # Changes when the server restarts, and when the page is reloaded.
    token: str
    # What the rate limit counts by: where possible an address, which a reload does not change.
    identity: str
    # At this very machine, and so free to type a model server's address.
    local: bool
    # The latest run in each place on the page.
    played: dict[str, Played] = field(default_factory=dict)
    consents_spent: dict[str, str] = field(default_factory=dict)
    # So that a message which arrives twice is acted on once.
    answers: dict[str, Any] = field(default_factory=dict)
    attempt: int = 0
    # How often the whole page has run, and not only the fragment that answers a message.
    page_loads: int = 0
    # A change that a dialog made, until the browser has taken it.
    offer: dict[str, Any] | None = None
    own_model: host.ModelServer | None = None
    live: LiveRun | None = None

    @property
    def allowed(self) -> host.Host:
        """The host, with its Wikipedia under this visitor's rate limit."""
        shared = host.current()
        if shared.wikipedia is None:
            return shared
        return replace(shared, wikipedia=shared.wikipedia.allowing(self.may_call))

    def may_call(self) -> bool:
        return self.local or _allowance.spend(self.identity, host.current().calls_a_minute)

    def make_offer(self, label: str, **change: object) -> None:
        self.offer = {"id": secrets.token_hex(8), "label": label, **change}


def current() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = _arrival()
    found: Visitor = st.session_state["visitor"]
    return found


def _arrival() -> Visitor:
    headers, token = st.context.headers, secrets.token_hex(8)
    address = headers.get("X-Real-IP") if host.current().proxied else st.context.ip_address
    # A tunnel or a proxy brings strangers to a loopback server too, but under another name.
    direct = "X-Forwarded-For" not in headers and "Forwarded" not in headers
    named_locally = is_loopback(urlsplit(f"//{headers.get('Host', '')}").hostname or "")
    return Visitor(token, address or token, host.current().local and direct and named_locally)
