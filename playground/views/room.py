"""The room's address and its QR code, for the projector."""

from __future__ import annotations

import segno

from playground.components.channel import show
from playground.engine import host


def page() -> None:
    urls = host.current().room
    codes = [segno.make_qr(url).svg_data_uri(light="white", omitsize=True) for url in urls]
    show("room", "room", {"addresses": list(zip(urls, codes, strict=True))})
