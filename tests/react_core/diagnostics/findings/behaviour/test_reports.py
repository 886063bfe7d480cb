"""Logs written after faults that people reported, and healthy ones that look like them."""

import json

import pytest

from react_core import run_scenario
from react_core.diagnostics.findings import find
from react_core.logs import import_runs
from react_core.scenario.build import play

RIGHT = {
    "timeout-resend.json": [("tool-error", 1), ("repeated-change", 2)],
    "announce-then-stop.json": [("action-announced", 2)],
    "base64-overflow.log": [("context-bloat", 1)],
    "results-swapped.json": [("result-unmatched", 1)],
    "control-polling.json": [],
    "control-pagination.json": [],
    "control-right-retry.json": [("tool-error", 1)],
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_log_has_just_its_findings(shared_data, name):
    (run,) = import_runs(shared_data(f"reports/{name}").read_text("utf-8")).runs
    assert [(found.code, found.step) for found in find(play(run.scenario))] == RIGHT[name]


def test_a_refused_command_that_comes_back_in_other_words(shared_data):
    log = shared_data("reports/claudecode-refused-retried.jsonl").read_text("utf-8")
    found = find(play(import_runs(log).runs[0].scenario))
    assert [one.step for one in found if one.code == "refusal-ignored"] == [2]


@pytest.mark.parametrize(
    ("results", "swapped"),
    [
        (['{"name": "Bo", "age": 4}', '{"name": "Ann", "age": 9}'], True),
        (["Bo is 4.", "Ann is 9."], True),
        (["Ann is 9.", "Bo is 4."], False),
        (["Bo", "Ann"], False),
        (['{"name": "Ann", "friend": "Bo"}', '{"name": "Bo", "friend": "Ann"}'], False),
    ],
)
def test_results_are_swapped_only_if_each_is_about_the_other_call(results, swapped):
    inputs = [{"name": "Ann"}, {"name": "Bo"}]
    calls = [{"function": {"name": "child", "arguments": json.dumps(one)}} for one in inputs]
    recorded = [
        {"tool": "child", "arguments": json.dumps(given), "observation": result}
        for given, result in zip(inputs, results, strict=True)
    ]
    replies = [json.dumps({"tool_calls": calls})]
    ran = run_scenario(
        {"question": "?", "format": "native", "replies": replies, "recorded": recorded}
    )
    assert [found["code"] for found in ran["findings"]] == ["result-unmatched"] * swapped


def test_a_result_that_a_log_marks_as_answering_no_call():
    mark = {"after": 0, "kind": "unmatched-result", "text": "call_9: 4 seats"}
    (found,) = run_scenario({"question": "?", "replies": [], "marks": [mark]})["findings"]
    assert (found["code"], found["evidence"]) == ("result-unmatched", mark["text"])
