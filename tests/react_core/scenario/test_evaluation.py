"""The page and the library give one verdict."""

from playground.engine import Host, ToolRunner, Visitor, respond
from react_core import run_scenario
from react_core.tools.sandbox import Sandbox


def test_a_logs_right_answer_under_expect_judges_the_run_everywhere():
    draft = {
        "question": "How tall is it?",
        "replies": ["Thought: Look.\nAction: look[tower]", "Thought: Done.\nAction: finish[12]"],
        "recorded": [{"tool": "look", "input": "tower", "observation": "It is 40 m."}],
        "expect": {"answer": "40"},
    }
    shown = respond({"kind": "run", "draft": draft}, Visitor(Host(ToolRunner(Sandbox))))
    task = shown["view"]["task"]
    assert task["status"] == "not-done"
    assert run_scenario(draft)["task"] == {"done": False, "why": task["why"]}
