"""A pause must not make a trusted tool run twice."""

from playground.engine.host import Host, ToolRunner, Visitor
from playground.engine.running import run_draft
from react_core.tools.sandbox import Sandbox
from react_core.tools.trusted import Trusted


def test_each_decision_runs_only_the_calls_that_are_new(tmp_path):
    diary = tmp_path / "diary"
    tools = f"""
import time
def _note(text):
    with open({str(diary)!r}, "a") as file:
        file.write(text)
_note("start ")
def look(text):
    _note(text)
    return time.time()
def pay(text):
    _note(text)
"""
    replies = [f"Action: {call}" for call in ("look[a]", "pay[B]", "look[c]", "pay[D]", "pay[E]")]
    draft = {"question": "q", "tools": tools, "replies": replies, "policy": {"ask_before": ["pay"]}}
    visitor = Visitor(Host(ToolRunner(Sandbox, Trusted)))
    decisions = ["yes", "no", "yes"]
    for made, written in enumerate(["a", "aBc", "aBc", "aBcE"]):
        run_draft(visitor, {**draft, "approvals": decisions[:made]}, go=True)
        assert diary.read_text() == f"start {written}"
    # A click on a run that is over asks for a new one.
    run_draft(visitor, {**draft, "approvals": decisions}, go=True)
    assert diary.read_text() == "start aBcE" * 2
