"""The 500 runs that the ReAct paper's authors published."""

from react_core.diagnostics.findings import find
from react_core.logs import import_bytes
from tests.benchmarks.fever import measure
from tests.react_core.logs.replaying import replay


def test_the_replay_comes_to_the_published_result(shared_data):
    result = measure(shared_data("fever-runs.txt"))
    assert (result["runs"], result["same_steps_and_answer"]) == (500, 500)
    assert (result["step_limit_with_no_answer"], result["right"]) == (9, 270)
    assert result["repeats_found"] == result["repeat_a_call"] > 0
    assert result["right_with_another_finding"] <= 0.05 * 270


def test_claim_3522_is_explained(shared_data):
    runs = import_bytes(shared_data("fever-runs.txt").read_bytes()).runs
    (run,) = [run for run in runs if run.scenario.title.startswith("Claim 3522:")]
    findings = find(replay(run))
    assert [found.step for found in findings if found.code == "malformed"] == [3, 4, 5, 6, 7]
    (verdict,) = [found.message for found in findings if found.code == "no-answer"]
    assert "5 times" in verdict and "blank line" in verdict
