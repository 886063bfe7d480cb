"""Logs written after faults that people reported, and healthy ones that look like them."""

import pytest

from react_core.diagnostics.findings import find
from react_core.logs import import_runs
from react_core.scenario.build import play

RIGHT = {
    "timeout-resend.json": [("tool-error", 1), ("repeated-change", 2)],
    "announce-then-stop.json": [("action-announced", 2)],
    "base64-overflow.log": [("context-bloat", 1)],
    "control-polling.json": [],
    "control-pagination.json": [],
    "control-right-retry.json": [("tool-error", 1)],
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_log_has_just_its_findings(shared_data, name):
    (run,) = import_runs(shared_data(f"reports/{name}").read_text("utf-8")).runs
    assert [(found.code, found.step) for found in find(play(run.scenario))] == RIGHT[name]
