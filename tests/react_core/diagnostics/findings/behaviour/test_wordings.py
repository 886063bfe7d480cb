"""Each finding fires on differently worded runs, in each format, and not on their healthy twins."""

import pytest

from tests.react_core.diagnostics.findings.behaviour.transcripts import (
    codes,
    faulty,
    findings,
    read,
    twin,
)
from tests.react_core.formats.strategies import NAMES

GUESSED = (
    "observation-ignored",
    "unsupported-answer",
    "failure-as-success",
    "gave-up-early",
    "instruction-in-observation",
    "instruction-followed",
    "repeated-question",
    "unconfirmed-change",
    "repeated-change",
    "action-announced",
    "refusal-ignored",
)
CERTAIN = ("repeated-action", "no-thought", "context-bloat", "no-answer", "repeated-error")
RUNS = [
    pytest.param(code, transcript, id=f"{code}-{number}")
    for code in (*GUESSED, *CERTAIN)
    for number, transcript in enumerate(read(code), 1)
]
# A follow-up in self-ask names no tool, which the runs here need.
FORMATS = [name for name in NAMES if name != "self-ask"]


@pytest.mark.parametrize("code", [*GUESSED, *CERTAIN])
def test_each_finding_has_five_wordings(code):
    assert len(read(code)) >= 5


@pytest.mark.parametrize(("code", "transcript"), RUNS)
def test_it_fires_in_every_format_with_its_evidence(code, transcript):
    for name in FORMATS:
        found = [one for one in findings(faulty(transcript), name) if one.code == code]
        assert bool(found) == ((code, name) != ("no-thought", "native")), name
        for one in found:
            assert one.evidence and one.advice
            assert one.title.endswith("?") == one.message.endswith("?") == (code in GUESSED)


@pytest.mark.parametrize(("code", "transcript"), RUNS)
def test_the_healthy_twin_has_no_finding(code, transcript):
    for name in FORMATS:
        assert findings(twin(transcript), name) == [], name


@pytest.mark.parametrize("transcript", read("healthy"), ids=lambda text: text[3:40])
def test_a_run_that_only_looks_faulty_has_no_finding(transcript):
    for name in FORMATS:
        assert findings(transcript, name) == [], name


def test_self_ask_is_checked_too():
    run = "Q: Who built it?\n" + "A: search[Who built it?]\nO: It is old.\n" * 3 + "F: Ada Roe"
    assert codes(run, "self-ask") == {"repeated-action", "unsupported-answer"}
