"""What the frameworks' presets do, with no framework installed. tests/conformance proves them."""

import json

import pytest

from playground.engine import summary
from playground.engine.run_view import run_view
from react_core import make_agent, resume_run, run_scenario, save_run, start
from react_core.diagnostics.findings import find
from react_core.policy import PRESETS
from react_core.scenario.build import play
from react_core.scenario.evaluation import evaluate
from react_core.scenario.load import load_data
from react_core.trace import finish
from tests.conformance.scripts import seeded_script

FRAMEWORKS = [name for name, policy in PRESETS.items() if policy.framework]
TOOLS = """
def divide(a: int, b: int):
    return a / b

def double(n: int):
    return n * 2
"""
CUT = json.dumps({"role": "assistant", "content": "It is ab", "finish_reason": "length"})


def calling(*arguments, tool="divide"):
    calls = [{"function": {"name": tool, "arguments": each}} for each in arguments]
    return json.dumps({"tool_calls": calls})


def keys(*replies, format="native", **policy):
    script = {"replies": list(replies), "format": format}
    return {"question": "?", "tools": TOOLS, "policy": policy, **script}


def run(*replies, **settings):
    return run_scenario(keys(*replies, **settings))


GOOD, QUOTED = calling('{"a": 6, "b": 3}'), calling('{"a": "6", "b": 3}')
BROKEN, WRONG = calling('{"a": 6, '), calling('{"a": "six", "b": 3}')


@pytest.mark.parametrize("preset", FRAMEWORKS)
def test_text_is_converted_for_a_parameter_that_wants_a_number(preset):
    assert run("Action: double[21]", format="classic")["transcript"][-1] == "Observation: 2121"
    converted = run("Action: double[21]", format="classic", preset=preset)
    assert converted["transcript"][-1] == "Observation: 42"


@pytest.mark.parametrize("reply", ["Action: double(21)", ""])
def test_a_malformed_text_reply_is_handled_as_a_broken_call_is(reply):
    script = (reply, reply, "Final Answer: 42")
    ends = [run(*script, format="classic", preset=preset) for preset in FRAMEWORKS]
    answers = ["", "42" if reply else "", None]
    assert [end["answer"] for end in ends] == answers


def test_settings_override_a_framework():
    assert run(BROKEN, "2", preset="langgraph", on_malformed="observe")["answer"] == "2"
    assert run(BROKEN, "2", preset="openai-agents", on_malformed="abort")["answer"] is None
    assert run(WRONG, WRONG, "2", preset="pydantic-ai")["answer"] is None
    assert run(WRONG, WRONG, "2", preset="pydantic-ai", max_retries=2)["answer"] == "2"


def test_retries_count_tool_errors_and_start_again_after_a_success():
    raising = calling('{"a": 1, "b": 0}')
    assert run(raising, raising, "2", max_retries=1)["stop"] == "aborted"
    assert run(raising, GOOD, raising, "2", max_retries=1)["answer"] == "2"


def test_the_textbook_loop_can_check_arguments_and_answer_each_broken_call():
    told = run(WRONG, check_arguments="convert")["steps"][0]["calls"][0]["observation"]
    assert told.startswith("Error: the arguments do not fit divide.\na: Input should be a valid")
    mixed = calling('{"a": 6, "b": 3}', "{")
    assert run(mixed)["steps"][0]["calls"] == []
    calls = run(mixed, bad_json_text="Bad {tool}")["steps"][0]["calls"]
    assert [call["observation"] for call in calls] == ["2.0", "Bad divide"]


def test_a_cut_off_reply_can_be_refused():
    assert run(CUT, "2")["answer"] == "It is ab"
    assert run(CUT, "2", on_cut_off="abort")["answer"] is None
    told = run(CUT, "2", on_cut_off="observe", cut_off_text="Shorter.")
    assert (told["answer"], told["transcript"][2]) == ("2", "Observation: Shorter.")


def test_calls_with_no_id_are_never_taken_for_repeats():
    steps = run(GOOD, GOOD, preset="openai-agents")["steps"]
    assert [step["calls"][0]["observation"] for step in steps] == ["2.0", "2.0"]


def test_a_run_with_converted_and_refused_arguments_resumes():
    policy = {"preset": "openai-agents"}
    agent = make_agent([QUOTED, WRONG, BROKEN, "2"], TOOLS, format="native", policy=policy)
    whole = finish(agent, start(agent, "?"))
    assert resume_run(agent, save_run(whole)).transcript == whole.transcript


def test_a_silent_end_never_looks_like_success_and_an_exception_is_named():
    silent = play(load_data(keys(BROKEN, "2", preset="langgraph")))
    assert (silent.answer, summary.tone(silent, find(silent))) == ("", "bad")
    raised = play(load_data(keys(WRONG, WRONG, preset="pydantic-ai")))
    assert summary.headline(raised) == "Raises ToolRetriesExceeded at step 2"


@pytest.mark.parametrize("setting", ["blocked_tools", "answer_tools"])
def test_a_name_that_matches_no_tool_is_pointed_out(setting):
    def detail(name):
        return summary.detail(play(load_data(keys("2", **{setting: [name]}))), [])

    assert detail("Devide").endswith("but no tool has that name. Did you mean divide?")
    assert detail("divide") == ""


@pytest.mark.parametrize("preset", PRESETS)
def test_any_script_can_be_explained_and_leaves_every_call_answered(preset):
    for seed in range(40):
        reader = "forgiving" if seed % 4 == 0 else "strict"
        replies, _ = seeded_script(seed)
        limited = {"reader": reader, "max_steps": 2 if seed % 2 else 9}
        scenario = load_data({**keys(*replies, preset=preset), **limited})
        evaluation = evaluate(scenario)
        trace = evaluation.trace
        json.dumps([evaluation.report(), run_view(evaluation)])
        for step in trace.steps[:-1]:
            asked, *results = (json.loads(entry.sent) for entry in step.entries)
            answered = [result["tool_call_id"] for result in results if result["role"] == "tool"]
            assert [call["id"] for call in asked.get("tool_calls", ())] == answered
