"""Logs in the shape of failures that people have reported, each with its right result."""

import json

import pytest

from react_core.diagnostics.findings import find
from react_core.formats.native import NATIVE
from react_core.logs import import_bytes
from tests.react_core.logs.replaying import calls, codes, found, replay, statuses

HINGE, BOLT = ("stock", {"item": "hinge"}), ("stock", {"item": "bolt"})
EXPECTED = {}


def expected_of(*names):
    return lambda check: EXPECTED.update(dict.fromkeys(names, check))


def finding(trace, code):
    return next(each for each in find(trace) if (each.code, each.step) == (code, 1))


def fixed_calls(finding):
    return [(call.tool, call.input) for call in NATIVE.read(finding.fix, {}).calls]


@expected_of("concatenated-arguments.json")
def _(trace):
    cause = finding(trace, "malformed")
    assert "two JSON objects" in f"{cause.title} {cause.message}"
    assert fixed_calls(cause) == [HINGE, BOLT]


@expected_of("qwen-coder-leak.json", "deepseek-dsml-leak.json")
def _(trace):
    assert fixed_calls(finding(trace, "action-ignored")) == [HINGE]


@expected_of("glm-tag-in-name.json")
def _(trace):
    assert fixed_calls(finding(trace, "unknown-tool")) == [("list_shelves", {})]


@expected_of("duplicate-call-id.json")
def _(trace):
    assert ("duplicate-id", 1) in found(trace)
    assert [call[:2] for call in calls(trace) if call[2] == "bolt: 75"] == [BOLT]


@expected_of("empty-reply.json")
def _(trace):
    assert ("empty" in finding(trace, "malformed").title, trace.answer) == (True, None)


@expected_of("mcp-is-error.json", "error-object.json")
def _(trace):
    assert ("tool-error", 1) in found(trace)


@expected_of("anthropic-missing-result.json", "gemini-missing-response.json")
def _(trace):
    hinge, bolt = calls(trace)
    assert (hinge[:2], "40" in hinge[2], bolt[:2]) == (HINGE, True, BOLT)
    assert ("call-unanswered", 1) in found(trace)


@expected_of("langgraph-recursion.txt")
def _(trace):
    assert calls(trace) == [("keep_note", {"text": "gate code changed"}, "kept")] * 4
    assert ("repeated-action" in codes(trace), trace.answer) == (True, None)


@expected_of("langchain-handled-error.log")
def _(trace):
    assert found(trace) == {("tool-error", 3)}


@expected_of("langchain-no-colour-error.log")
def _(trace):
    assert calls(trace)[2][1:] == ("68170000 / 0", "Error: division by zero")
    assert ("tool-error", 3) in found(trace)


@expected_of("langchain-with-code.log")
def _(trace):
    assert (statuses(trace)[1], trace.answer) == (["unknown-tool"], "19800000")


@expected_of("printed-sdk-objects.txt")
def _(trace):
    assert [call[0] for call in calls(trace)] == ["get_weather"] * 3
    assert trace.answer == "Paris is 18 and Rome is 24."


@pytest.mark.parametrize("name", EXPECTED)
def test_a_reported_log(shared_data, name):
    (run,) = import_bytes(shared_data(f"logs/{name}").read_bytes()).runs
    EXPECTED[name](replay(run))


def test_every_log_in_the_index_is_checked(shared_data):
    lines = shared_data("logs/index.jsonl").read_text("utf-8").splitlines()
    assert {json.loads(line)["file"] for line in lines} == EXPECTED.keys()
