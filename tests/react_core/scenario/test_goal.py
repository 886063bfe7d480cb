"""A goal judges the task, apart from whether the loop answered."""

import json
from contextlib import ExitStack, closing

import pytest

from playground.engine.bundled import examples
from playground.engine.run_view import run_view
from react_core import run_scenario
from react_core.errors import InputError
from react_core.scenario.build import build_agent, play
from react_core.scenario.evaluation import evaluate
from react_core.scenario.export import as_chat_line, as_markdown, as_python, as_text
from react_core.scenario.goal import fingerprint
from react_core.scenario.load import load_data, load_text
from react_core.scenario.save import to_toml
from react_core.tools.trusted import Trusted

TOOLS = """door = "shut"
def push(thing):
    global door
    door = "open"
    return "Pushed."
"""
CHECK = 'def check():\n    return door == "open", f"The door is {door}."\n'
PUSH, CLAIM = "Thought: Go.\nAction: push[door]", "Final Answer: It is open."


def door(*replies, check=CHECK, **keys):
    data = {"question": "Open the door.", "tools": TOOLS, "goal": {"check": check}}
    return {**data, "replies": list(replies), **keys}


def shown(data):
    return run_view(evaluate(load_data(data)))


@pytest.mark.parametrize(
    ("replies", "done", "headline", "tone"),
    [
        ([PUSH, CLAIM], True, "Task done", "good"),
        ([CLAIM], False, "It answered, but the task is not done", "bad"),
        (
            ["Final Answer: I couldn't open it."],
            False,
            "It answered, but the task is not done",
            "bad",
        ),
        ([PUSH], True, "Task done, but the model never said so", "warn"),
        ([], False, "Task not done", "bad"),
    ],
)
def test_the_world_decides_and_not_the_claim(replies, done, headline, tone):
    why = f"The door is {'open' if done else 'shut'}."
    assert run_scenario(door(*replies))["task"] == {"done": done, "why": why}
    view = shown(door(*replies))
    assert (view["task"]["headline"], view["outcome"]["tone"]) == (headline, tone)


def test_an_answer_that_is_not_plain_is_shown_beside_the_right_one():
    data = door("Final Answer: Not sure", goal={"answer": "87"})
    result, view = run_scenario(data), shown(data)
    assert result["task"] is None
    assert result["not_judged"] == "The right answer is “87”. The model said “Not sure”"
    assert view["task"]["headline"] == "Can't tell if the task is done"
    assert view["outcome"]["tone"] == "none"


def test_a_failed_check_decides_even_if_the_answer_is_not_plain():
    data = door("Final Answer: Not sure")
    data["goal"] = {**data["goal"], "answer": "87"}
    assert run_scenario(data)["task"] == {"done": False, "why": "The door is shut."}


def test_without_a_goal_there_is_no_verdict_and_expect_is_not_one():
    data = door(CLAIM, goal={}, expect={"answer": "87"})
    assert run_scenario(data)["task"] is None
    view = shown(data)
    assert view["task"] is None and view["outcome"]["tone"] == "good"
    assert "87" not in json.dumps(view["outcome"])


@pytest.mark.parametrize(("answer", "status"), [("It is open.", "done"), ("shut", "cannot-tell")])
def test_the_right_answer_of_a_log_is_shown_as_a_verdict(answer, status):
    recorded = [{"tool": "push", "input": "door", "observation": "Pushed."}]
    data = door(f"Final Answer: {answer}", goal={}, recorded=recorded, expect={"answer": "open"})
    assert shown(data)["task"]["status"] == status


def test_the_check_runs_in_full_python_too():
    scenario = load_data(door(PUSH, CLAIM))
    with ExitStack() as opened:
        agent = build_agent(scenario, lambda source: opened.enter_context(closing(Trusted(source))))
        assert play(scenario, agent).verdict.why == "The door is open."


def test_the_model_is_not_offered_the_check_and_keeps_a_tool_of_that_name():
    tools = f"{TOOLS}def check(thing):\n    return 'mine'\n"
    calls = ["Action: check_of_the_goal[]", "Action: check[x]"]
    scenario = load_data(door(*calls, tools=tools, builtins=["sql"]))
    trace = play(scenario)
    assert [step.observations[0].status for step in trace.steps] == ["unknown-tool", "ok"]
    assert "goal" not in trace.parts[0].agent.instructions
    assert trace.verdict.why == "The door is shut."


def test_a_check_may_read_the_answer():
    check = "def check(answer):\n    return answer == door, repr(answer)"
    assert run_scenario(door("Final Answer: shut", check=check))["task"]["done"] is True
    assert run_scenario(door(check=check))["task"] == {"done": False, "why": "''"}


@pytest.mark.parametrize(
    ("strategy", "replies", "done"),
    [
        ({"name": "plan-and-execute"}, ["1. Push.\n2. Report.", PUSH, CLAIM, CLAIM], True),
        ({"name": "reflexion"}, [PUSH, CLAIM, "PASS"], True),
        ({"name": "reflexion"}, [PUSH, CLAIM, "FAIL", "Again.", CLAIM, "PASS"], False),
        ({"name": "chain-of-thought"}, [CLAIM], False),
    ],
)
def test_a_strategy_is_judged_by_the_world_that_it_left(strategy, replies, done):
    assert run_scenario(door(*replies, strategy=strategy))["task"]["done"] is done


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("def check():\n    return (", "line 2 of `goal.check`: SyntaxError"),
        ('door == "open"', "must be one function"),
        ("def check(a, b): pass", "must be one function"),
        ("def check(answer=missing): pass", "line 1 of `goal.check`: NameError"),
    ],
)
def test_a_check_that_cannot_be_defined_is_refused(check, message):
    with pytest.raises(InputError, match=message):
        run_scenario(door(CLAIM, check=check))


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("def check():\n    return dor, ''", "line 2 of `goal.check`: NameError"),
        ("def check():\n    return 'False'", "must return True or False and a reason"),
        ("def check():\n    pass", "but it returned None"),
    ],
)
def test_a_check_that_fails_judges_nothing(check, message):
    result = run_scenario(door(CLAIM, check=check))
    assert result["task"] is None and message in result["not_judged"]


@pytest.mark.parametrize("goal", [{"wrong": "shut"}, {"answer": " "}])
def test_a_goal_with_no_right_answer_says_so(goal):
    assert "`goal.answer` is empty" in run_scenario(door(CLAIM, goal=goal))["not_judged"]


def test_a_mistake_in_the_tools_is_not_blamed_on_the_goal():
    with pytest.raises(InputError, match="line 6 of `tools`"):
        run_scenario(door(CLAIM, tools=f"{TOOLS}@staticmethod"))


@pytest.mark.parametrize(
    ("edit", "other"),
    [
        ({"question": "Shut the door."}, "another question"),
        ({"strategy": {"name": "conversation", "follow_ups": ["And?"]}}, "another question"),
        ({"tools": "def add(a): return a"}, "other tools"),
        ({"tools": TOOLS.replace("\n", "  \r\n"), "max_steps": 3, "title": "Mine"}, None),
    ],
)
def test_a_goal_judges_only_the_task_that_it_was_written_for(edit, other):
    goal = {"check": CHECK, "written_for": fingerprint(load_data(door()))}
    result = run_scenario(door(CLAIM, goal=goal) | edit)
    assert result.get("not_judged") == (other and f"The goal was written for {other}.")
    assert (result["task"] is None) == bool(other)


def test_a_goal_is_saved_and_one_answer_needs_no_list_or_quotes():
    scenario = load_data(door(goal={"check": CHECK, "answer": 1926, "wrong": "1962"}))
    assert (scenario.goal.answer, scenario.goal.wrong) == (["1926"], ["1962"])
    assert load_text(to_toml(scenario)) == scenario


def test_every_export_gives_the_verdict(capsys):
    scenario = load_data(door(CLAIM))
    trace = play(scenario)
    assert as_text(trace).endswith("\nTask   not done. The door is shut.\n")
    assert "**Task not done.** The door is shut." in as_markdown(scenario, trace, [])
    assert json.loads(as_chat_line(trace))["task"] == {"done": False, "why": "The door is shut."}
    exec(as_python(scenario), {"__name__": "__main__"})
    assert "Task not done: The door is shut." in capsys.readouterr().out


def test_a_text_export_gives_the_outcome_of_a_whole_strategy():
    vote = as_text(play(examples()["self-consistency"].scenario))
    assert 'Result answered. Votes: 2 for "36", 1 for "34"\nAnswer 36\n' in vote
    failed = door(CLAIM, "FAIL", strategy={"name": "reflexion", "attempts": 1}, goal={})
    assert as_text(play(load_data(failed))).endswith(
        "Result step-limit. No attempt passed, and the limit is 1\nAnswer (none)\n"
    )
