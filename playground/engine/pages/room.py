"""The room's address and its QR code, for the projector."""

from __future__ import annotations

import segno

from playground.engine.running import Answer
from playground.engine.visitor import Visitor


def addresses(visitor: Visitor) -> Answer:
    return {
        "addresses": [
            [url, segno.make_qr(url).svg_data_uri(light="white", omitsize=True)]
            for url in visitor.host.room
        ]
    }
