"""The findings about how a reply was read."""

import pytest

from react_core.diagnostics.findings import find
from react_core.run import Finish, Think
from react_core.scenario.build import play
from react_core.scenario.schema import Scenario
from tests.react_core.diagnostics.cases import KITE_CALL, SUM_BLOB, SUM_TAGS, message
from tests.react_core.diagnostics.judging import one_step

CALL = "Action: calc\nAction Input: "


def underlined(reply, name, reader="strict", **policy):
    findings = one_step(reply, name, reader, **policy)[1]
    return {found.code: [reply[start:end] for start, end in found.spans] for found in findings}


@pytest.mark.parametrize(
    ("name", "reply", "expected"),
    [
        (
            "classic",
            "Action: calc[1]\nObservation: 2\nor 3\n\nThought: so\nFinal Answer: 2",
            {
                "invented-observation": ["Observation: 2\nor 3"],
                "action-ignored": ["Action: calc[1]"],
            },
        ),
        (
            "xml",
            f"{SUM_TAGS}<observation>2</observation> Good.",
            {"invented-observation": ["<observation>2</observation>"]},
        ),
        (
            "native",
            message(KITE_CALL, content='Go.\nObservation: "two"'),
            {"invented-observation": ['Observation: \\"two\\"']},
        ),
        (
            "json",
            SUM_BLOB[:-1] + ', "observation": "54"}',
            {"invented-observation": ['"observation": "54"']},
        ),
        ("classic", "Action: calc[1]\nAction: calc[2]", {"action-ignored": ["Action: calc[2]"]}),
        ("classic", "Action: calc(1)\nAction: calc[12]", {"action-ignored": ["(", ")"]}),
        ("native", "<think>Two.</think>\nTwo.", {"stray-text": ["<think>Two.</think>"]}),
        ("json", '{"action": "calc", "action_input": "<input>"}', {"stray-text": ["<input>"]}),
        ("classic", "Final Answer: one\ntwo", {"text-dropped": ["two"]}),
        ("classic", 'Action: calc["1"]', {"stray-text": ['"', '"']}),
        ("action-input", f'{CALL}a "b"', {"text-dropped": ['"']}),
        ("action-input", f"{CALL}1\nObserv", {"stray-text": ["Observ"]}),
        ("action-input", f"{CALL}1\n", {}),
        ("native", "Action: calc[1]", {"action-ignored": ["Action: calc[1]"]}),
    ],
)
def test_a_silent_failure_is_underlined_exactly(name, reply, expected):
    assert underlined(reply, name) == expected


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("Action: None\nAction Input: None", "has to give its final answer"),
        ("Action: Calc\nAction Input: 1", "letter case"),
        ("1. Action: calc\n2. Action Input: 1", "Markdown"),
        ("### Action: oracle\nAction Input: 1", "by its exact name"),
        ("Action: I will use the calc tool to add them.\nAction Input: 1", "real tool is calc"),
        (f'{CALL}"1"\nThat should do.', "to the end of the reply"),
    ],
)
def test_a_finding_names_its_own_cause(reply, cause):
    (found,) = one_step(reply, "action-input")[1]
    assert cause in found.message


@pytest.mark.parametrize(
    ("asked", "tools", "hint"),
    [
        ("math", ["calc", "forecast"], "no real tool has a name like it"),
        ("weather", ["calc", "forecast"], "no real tool has a name like it"),
        ("calculator", ["forecast", "calc"], "the nearest real tool is calc"),
        ("forcast", ["calc", "forecast"], "the nearest real tool is forecast"),
        ("find", ["calc", "find_customer_by_name"], "real tool is find_customer_by_name"),
        ("math", ["calc"], "the nearest real tool is calc"),
    ],
)
def test_no_tool_is_called_the_nearest_for_a_letter_in_common(asked, tools, hint):
    code = "".join(f"def {name}(text): pass\n" for name in tools)
    scenario = Scenario(question="?", tools=code, replies=[f"Action: {asked}[1]"])
    (found,) = find(play(scenario))
    assert hint in found.message


def test_the_fix_for_an_unknown_tool_also_mends_what_the_forgiving_reader_got_past():
    findings = one_step("Action: serch(kites)", "classic", "forgiving")[1]
    fixes = {found.code: found.fix for found in findings}
    assert fixes["unknown-tool"] == "Action: search[kites]"


@pytest.mark.parametrize("reader", ["strict", "forgiving"])
def test_a_lone_thought_is_a_step_under_sparse_thoughts_in_a_chat_format_too(reader):
    assert one_step("Thought: Let me see.", "native", reader, "sparse") == (Think(), [])
    assert one_step("It is two.", "native", reader, "sparse") == (Finish("It is two."), [])


def test_the_forgiving_reader_reports_each_repair():
    (found,) = one_step("**action:** Calc('1')", "classic", "forgiving")[1]
    assert (found.code, found.fix) == ("repaired", "Action: calc[1]")
    for repair in ("Markdown", "“action”", "round brackets", "“Calc”", "quotes"):
        assert repair in found.message


def test_a_stop_sequence_prevents_an_invented_observation_but_can_cut_an_answer():
    assert underlined("Action: calc[1]\nObservation: 2", "classic", stop_sequence=True) == {}
    reply = "Final Answer: Write this:\nObservation: windy"
    cut = underlined(reply, "action-input", stop_sequence=True)
    assert cut == {"text-dropped": ["Observation: windy"]}


def test_a_numbered_fix_takes_its_steps_number():
    replies = ["Action: Finish[a]", "Action: Finish[a]"]
    findings = find(play(Scenario(question="?", format="numbered", replies=replies)))
    fixes = [found.fix for found in findings if found.code == "malformed"]
    assert fixes == ["Action 1: Finish[a]", "Action 2: Finish[a]"]


def test_a_long_reply_is_reviewed_like_a_short_one():
    reply = f"Thought: {'so ' * 3000}\nFinal Answer: one\ntwo"
    assert underlined(reply, "classic") == {"text-dropped": ["two"]}


@pytest.mark.parametrize(("parameter", "codes"), [("thing", ["text-dropped"]), ("_", [])])
def test_an_empty_input_matters_only_to_a_tool_that_needs_one(parameter, codes):
    tools = f"def look({parameter}):\n    return 'A room.'"
    trace = play(Scenario(question="?", replies=["Action: look[]"], tools=tools))
    assert [found.code for found in find(trace) if found.step] == codes


def test_a_strategys_prose_is_not_judged_as_a_format():
    replies = ["Action: count them.\nFinal Answer: 3"]
    scenario = Scenario(question="3?", replies=replies, strategy={"name": "plan-and-execute"})
    assert [found.code for found in find(play(scenario))] == []
