"""Calls that are made early, and together, must give what they give one at a time."""

import itertools

import pytest

from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data
from react_core.tools.sandbox import Sandbox
from react_core.tools.sandbox.interpreter import Interpreter

TOOLS = """import random, time
seen = []
def note(text):
    seen.append(text)
    if text == "print":
        print("hello")
    if text == "raise":
        raise ValueError(len(seen))
    if text == "sleep":
        time.sleep(10)
    if text == "grow":
        return "x" * 2**40
    if text == "gap":
        import sqlite3
    return len(seen), random.random()
"""
PLAIN = [f"Action: note[{number}]" for number in range(40)]
fresh = itertools.count()


class Unhinted:
    def __init__(self, source):
        sandbox = Sandbox(source)
        self.tools, self.concurrent, self.call = sandbox.tools, sandbox.concurrent, sandbox.call


def results(replies, toolbox=Sandbox, tools=None):
    tools = tools or f"{TOOLS}# {next(fresh)}"
    scenario = load_data({"question": "Q?", "tools": tools, "replies": replies, "max_steps": 50})
    steps = play(scenario, build_agent(scenario, toolbox)).steps
    outcomes = [seen.result for step in steps for seen in step.observations if seen.result]
    return [(each.text, each.failure, each.printed) for each in outcomes]


@pytest.mark.parametrize(
    "odd",
    [
        *(f"Action: note[{text}]" for text in ("print", "raise", "sleep", "grow", "gap")),
        "Action: other[1]",
        "Action: note(1)",
        {"rules": [{"contains": "?", "reply": "Final Answer: no"}], "default": "Action: note[x]"},
    ],
    ids=str,
)
def test_a_long_script_gives_the_same_results(odd):
    replies = [*PLAIN[:17], odd, *PLAIN[17:]]
    together = results(replies)
    assert len(together) >= len(PLAIN)
    assert together == results(replies, Unhinted)


def test_a_long_script_takes_few_trips_and_so_does_a_late_edit(monkeypatch):
    tools, edited = f"{TOOLS}# trips", [*PLAIN[:30], "Action: note[new]", *PLAIN[31:]]
    expected = [results(PLAIN, Unhinted), results(edited, Unhinted)]
    monkeypatch.setattr("react_core.tools.sandbox._QUICK_SECONDS", 1)
    monkeypatch.delattr(Interpreter, "call")
    assert [results(PLAIN, tools=tools), results(edited, tools=tools)] == expected
