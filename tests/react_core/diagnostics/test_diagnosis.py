"""A refusal names this reply's own cause, points at it, and offers the least change."""

from itertools import permutations

import pytest

from react_core import run_react
from react_core.diagnostics.convert import written
from react_core.diagnostics.wrappers import Sparse, Wrapper, get_format
from react_core.run import Malformed, Think
from tests.react_core.diagnostics.judging import TOOLS, act
from tests.react_core.formats.strategies import NAMES
from tests.react_core.formats.test_formats import Arrows


@pytest.mark.parametrize(
    ("name", "reply", "title", "underlined", "fix"),
    [
        (
            "classic",
            "Thought:  Keep\nthis.\n\nAction: calc(1)",
            "The input is in round brackets",
            ["(", ")"],
            "Thought:  Keep\nthis.\n\nAction: calc[1]",
        ),
        ("classic", "  Action: calc[1]", "The label is indented", ["  "], "Action: calc[1]"),
        (
            "classic",
            "Action: calc[1] please",
            "There is text after the action",
            ["please"],
            "Action: calc[1]",
        ),
        (
            "classic",
            "Action: calc[1] Observation: 2",
            "There is text after the action",
            ["Observation: 2"],
            "Action: calc[1]",
        ),
        ("classic", "So, calc(1)?", "The reply does not fit the format", ["So, calc(1)?"], None),
        ("classic", "It is 2.", "The reply is plain prose", ["It is 2."], None),
        (
            "action-input",
            "Action: search\nAction Input: a Final Answer: b",
            "The text mentions a label",
            ["Final Answer:"],
            None,
        ),
        ("json", "```json\n```", "The reply is empty", ["```json\n```"], None),
        (
            "json",
            '{"tool": "calc", "action_input": "1"}',
            "The JSON has the wrong keys",
            ["tool"],
            '```json\n{"action": "calc", "action_input": "1"}\n```',
        ),
        (
            "json",
            '{"action": "calc"\n "action_input": "1"}',
            "This is not quite JSON",
            ['"'],
            '```json\n{"action": "calc", "action_input": "1"}\n```',
        ),
        (
            "numbered",
            "Action1: calc[1]",
            "The label is spelled another way",
            ["Action1"],
            "Action 1: calc[1]",
        ),
        (
            "numbered",
            "Action #1: calc[1]",
            "The label is spelled another way",
            ["Action #1"],
            "Action 1: calc[1]",
        ),
        ("classic", "Action: a-b[1]", "The tool's name has a hyphen or a dot", ["a-b"], None),
        ("classic", "Action: calc[1 +", "The reply is cut off", ["[1 +"], None),
        (
            "numbered",
            "Thought 3: Stuck.\nAction 3: \n\nFinish[NOT ENOUGH INFO]",
            "The action is below its label",
            ["Action 3: \n\n"],
            "Thought 3: Stuck.\nAction 3: Finish[NOT ENOUGH INFO]",
        ),
        (
            "em-dash",
            "Action: calc - 1",
            "The input is attached the wrong way",
            ["-"],
            'Action: calc — "1"',
        ),
        (
            "action-input",
            "Thought: no Final Answer: yet\nAction: calc\nAction Input: 1",
            "The thought mentions a label",
            ["Final Answer:"],
            "Thought: no Final Answer yet\nAction: calc\nAction Input: 1",
        ),
        (
            "json",
            'Thought: Add.\n{"action": "calc", "action_input": "1"}',
            "The JSON has no fence",
            ["Thought: Add."],
            'Thought: Add.\n```json\n{"action": "calc", "action_input": "1"}\n```',
        ),
    ],
)
def test_a_refusal(name, reply, title, underlined, fix):
    refusal = get_format(name).parse(reply, TOOLS)
    assert refusal.title == title
    assert [reply[start:end] for start, end in refusal.spans] == underlined
    assert refusal.fix == fix


@pytest.mark.parametrize(("theirs", "ours"), list(permutations(NAMES, 2)))
def test_a_call_in_another_format_is_recognised(theirs, ours):
    reply = written(get_format(theirs), act("search", "kites"), "", TOOLS, 1)
    if ours == "native":  # any text is an answer there, so nothing is refused
        assert get_format(ours, "forgiving").parse(reply, TOOLS).calls[0].tool == "search"
        return
    refusal = get_format(ours).parse(reply, TOOLS)
    assert f"in the {theirs} format" in refusal.hint
    assert get_format(ours).parse(refusal.fix, TOOLS) == act("search", "kites")


@pytest.mark.parametrize("reply", ["calc => 1", "Thought: Add.\ncalc->1", "Action: calc[1 +"])
def test_a_new_formats_refusal_claims_nothing_about_a_syntax_that_is_not_known(reply):
    for format in (Wrapper(Arrows()), Wrapper(Arrows(), forgiving=True), Sparse(Arrows())):
        refusal = format.parse(reply, TOOLS)
        assert (refusal.code, refusal.spans) == ("missing-arrow", ((0, len(reply)),))
        assert refusal.hint == f"The loop found no exact match for {Arrows.usage}."
    assert Sparse(Arrows()).parse("Thought: Add.", TOOLS) == Think()


def test_a_format_that_explains_its_own_refusal_is_quoted():
    own = Malformed("fat-arrow", ((5, 7),), "The arrow is ->, with a hyphen.", "The wrong arrow")

    class Explained(Arrows):
        def read(self, reply, tools):
            return own

    assert Wrapper(Explained()).parse("calc => 1", TOOLS) == own


def test_the_diagnosis_survives_a_tool_with_no_signature():
    answer, transcript = run_react(lambda prompt: "Action: int(1)", {"int": int}, "?", 1)
    assert answer is None and transcript[2].startswith("Observation: Invalid format.")
