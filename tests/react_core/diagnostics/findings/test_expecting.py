from pathlib import Path

import pytest

from react_core.diagnostics.findings import find
from react_core.diagnostics.findings.finding import Finding
from react_core.scenario.build import play
from react_core.scenario.load import load_file
from react_core.scenario.report import unmet
from react_core.scenario.schema import Expect
from react_core.trace import Trace


@pytest.mark.parametrize(
    ("expect", "fired", "complaints"),
    [
        ({"findings": []}, ["cut-off"], ["expected findings [], got ['cut-off']"]),
        ({"findings": ["tool-error", "cut-off"]}, ["cut-off", "tool-error", "cut-off"], []),
        ({"findings": ["cut-off"]}, [], ["expected findings ['cut-off'], got []"]),
        ({"findings": []}, ["tool-error"], ["expected findings [], got ['tool-error']"]),
        ({"no_findings": ["cut-off"]}, ["cut-off"], ["expected no finding 'cut-off'"]),
        ({"no_findings": ["cut-off"]}, ["tool-error"], []),
    ],
)
def test_the_expected_findings_are_the_exact_set(expect, fired, complaints):
    findings = [Finding(code, 1, "", "") for code in fired]
    assert unmet(Expect(**expect), Trace((), "4", "answered"), findings) == complaints


SAVED = sorted((Path(__file__).parents[3] / "frozen" / "expect-v1").glob("*.toml"))


@pytest.mark.parametrize("file", SAVED, ids=lambda file: file.stem)
def test_a_saved_scenario_opens_and_is_told_the_code_that_it_leaves_out(file):
    scenario = load_file(file)
    trace = play(scenario)
    findings = find(trace)
    assert file.stem in {found.code for found in findings} - set(scenario.expect.findings)
    (complaint,) = unmet(scenario.expect, trace, findings)
    assert file.stem in complaint.partition("got")[2]
