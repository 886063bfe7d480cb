"""Steps that had no finding are remembered by content. That must never hide a later finding."""

from react_core import run_scenario
from react_core.diagnostics.findings import parsing

TOOLS = "def stock(item):\n    return {result!r}"
REPLIES = ["Thought: I look.\nAction: stock[hinge]", "Thought: It is in stock.\nFinal Answer: yes"]


def codes(replies=REPLIES, result="in stock", tools=TOOLS):
    scenario = {"question": "Hinges?", "replies": replies, "tools": tools.format(result=result)}
    return [found["code"] for found in run_scenario(scenario)["findings"]]


def test_the_same_replies_are_checked_again_when_a_result_or_a_tool_changes():
    for _ in range(2):
        assert codes() == []
        assert codes(result="out of stock") == ["observation-ignored"]
        assert codes(tools=TOOLS.replace("item", "item: int")) == ["bad-arguments"]


def test_only_the_edited_reply_is_parsed_again(monkeypatch):
    codes()
    parsed = []
    monkeypatch.setattr(parsing, "review", lambda reply, *others: parsed.append(reply) or [])
    edited = "Thought: An edit that no other test makes.\nAction: stock[hinge]"
    codes([edited, REPLIES[1]])
    assert parsed == [edited]
