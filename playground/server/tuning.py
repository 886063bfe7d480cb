"""Make this process quick for a room. Each setting here was measured with the room benchmark."""

from __future__ import annotations

import gc
import sys
from importlib.util import find_spec

from playground.engine import bundled, respond
from playground.server.visitors import arrival


def prepare_for_a_room() -> None:
    # The sandbox tries this import on every call, and Python would search the disk each time.
    if not find_spec("opentelemetry"):
        sys.modules["opentelemetry"] = None  # type: ignore[assignment]
    # So that the first visitor does not wait for imports, or for the sandbox to start.
    visitor = arrival({}, None)
    respond({"kind": "setup"}, visitor)
    respond({"kind": "run", "draft": bundled.opening().as_data()}, visitor)
    # A full collection stops every learner while it walks the heap. What is loaded by now stays
    # for good, so leave it out, and make full collections rare.
    gc.collect()
    gc.freeze()
    gc.set_threshold(1_000, 10, 100)
    # An edit takes a few milliseconds. Finishing one beats taking turns between several.
    sys.setswitchinterval(0.02)
