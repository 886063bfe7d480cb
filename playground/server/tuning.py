"""Make this process quick for a room. Each setting here was measured with the room benchmark."""

from __future__ import annotations

import gc
import importlib
import sys

from playground.engine import bundled
from react_core.findings import find
from react_core.scenario.build import play


def prepare_for_a_room() -> None:
    # So that the first visitor does not wait for imports, or for the sandbox to start.
    importlib.import_module("playground.views.playground")
    find(play(bundled.opening()))
    # A full collection stops every learner while it walks the heap. What is loaded by now stays
    # for good, so leave it out, and make full collections rare.
    gc.collect()
    gc.freeze()
    gc.set_threshold(1_000, 10, 100)
    # An edit takes a few milliseconds. Finishing one beats taking turns between several.
    sys.setswitchinterval(0.02)
