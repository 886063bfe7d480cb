import pytest

from react_core.diagnostics.findings import find
from react_core.loop import step
from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data
from react_core.stopping import start
from react_core.tools.recorded import reads_as_error

RECORDED = [
    {"tool": "next", "input": "x", "observation": "first"},
    {"tool": "next", "input": "x", "observation": "second"},
    {"tool": "other", "input": "x", "observation": "other"},
]


def scenario(*calls, **keys):
    replies = [f"Thought: t\nAction: {call}" for call in calls]
    return load_data({"question": "q", "replies": replies, "recorded": RECORDED, **keys})


def observed(trace):
    return [step.observations[0].text for step in trace.steps]


def test_the_same_call_gets_its_results_in_order_and_then_says_there_are_no_more():
    assert observed(play(scenario("next[x]", "other[x]", "next[x]", "next[x]"))) == [
        "first",
        "other",
        "second",
        "Error: this repeat was never recorded: the log has the call only 2 times",
    ]


def test_a_call_that_was_never_recorded_says_so():
    trace = play(scenario("next[y]"))
    assert observed(trace) == ["Error: this call was never recorded"]
    assert "never recorded" in find(trace)[0].title


def test_real_code_replaces_one_recorded_tool_and_keeps_its_state():
    tools = "seen = []\ndef next(x):\n    seen.append(x)\n    return len(seen)"
    trace = play(scenario("next[x]", "other[x]", "next[y]", tools=tools))
    assert observed(trace) == ["1", "other", "2"]


def test_a_fork_does_not_use_up_its_twins_results():
    agent = build_agent(scenario("next[x]", "next[x]"))
    first = step(agent, start(agent, "q"))
    assert [step(agent, first).steps[1].observations[0].text for _ in "ab"] == ["second"] * 2


def test_a_function_stands_in_for_a_name_that_python_cannot_spell():
    data = {
        "question": "q",
        "format": "action-input",
        "replies": ["Action: Web Search\nAction Input: x"],
        "recorded": [{"tool": "Web Search", "input": "x", "observation": "recorded"}],
        "tools": "def web_search(query):\n    return 'real'",
    }
    assert observed(play(load_data(data))) == ["real"]


@pytest.mark.parametrize(
    ("error", "innocent"),
    [
        ("Error: no city", "Error rates fell by 3%."),
        ("requests.HTTPError: 404", "A KeyError: what it means"),
        ('{"error": "no city"}', '{"error": null, "temp": 4}'),
        ("{'isError': True}", "{'isError': False}"),
        ('{"status": "error"}', '{"job": {"status": "error"}}'),
        ('{"ok": false}', '{"ok": 0, "status": ["error"]'),
    ],
)
def test_a_result_that_says_it_is_an_error_and_its_innocent_twin(error, innocent):
    assert (reads_as_error(error), reads_as_error(innocent)) == (True, False)
