"""Converting a reply, starting a new one, and breaking a good one."""

from itertools import permutations

import pytest

from react_core.diagnostics.breaking import breakages
from react_core.diagnostics.convert import blank_reply, convert, written
from react_core.diagnostics.wrappers import get_format
from react_core.run import Act, Finish
from tests.react_core.diagnostics.cases import KITE_CALL, message
from tests.react_core.diagnostics.judging import TOOLS, act, one_step
from tests.react_core.formats.strategies import NAMES

CLASSIC = get_format("classic")


@pytest.mark.parametrize("decision", [act("search", "kites"), Finish("Two.")])
def test_converting_keeps_the_thought_and_the_decision(decision):
    for source, target in permutations(map(get_format, NAMES), 2):
        before, after = (written(f, decision, "Look.", TOOLS, 2) for f in (source, target))
        assert "Look." in after
        assert convert(before, source, target, TOOLS, 2) == after


@pytest.mark.parametrize(
    ("source", "target", "reply"),
    [
        ("classic", "json", "Action: calc(1)"),
        ("classic", "json", "Action: calc[1]\nObservation: 2"),
        ("classic", "self-ask", "Action: calc[1]"),
        ("action-input", "classic", "Final Answer: two\nlines"),
        ("native", "classic", message(KITE_CALL, KITE_CALL)),
    ],
)
def test_a_reply_that_would_lose_something_is_left_alone(source, target, reply):
    assert convert(reply, get_format(source), get_format(target), TOOLS, 1) is None


def test_an_unknown_tool_is_converted_as_it_is():
    converted = convert("Action: oracle[a]", CLASSIC, get_format("action-input"), TOOLS, 1)
    assert converted == "Action: oracle\nAction Input: a"


@pytest.mark.parametrize("name", NAMES)
def test_a_blank_reply_is_healthy(name):
    format = get_format(name)
    decision, findings = one_step(blank_reply(format, TOOLS, 1), name)
    assert isinstance(decision, Act) and findings == []
    assert isinstance(format.parse(blank_reply(format, {}, 1), {}), Finish)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("decision", [act("search", "kites"), Finish("Two shops.")])
def test_the_menu_has_each_kind_of_failure(name, decision):
    format = get_format(name)
    reply = written(format, decision, "Look.", TOOLS, 1)
    menu = breakages(reply, format, TOOLS, 1, lambda call: "1/0" in str(call.input))
    expected = {"malformed", "tool-error", "invented-observation", "stray-text"}
    if name != "self-ask":  # a follow-up names no tool
        expected.add("unknown-tool")
    if name != "xml":  # there, an action always wins, and two are refused
        expected.add("action-ignored")
    assert {entry.finding for entry in menu} >= expected
    assert len({entry.label for entry in menu}) == len(menu)
    assert all(2 <= len(entry.label.split()) <= 5 for entry in menu)


def test_no_tool_error_is_offered_when_no_tool_raises():
    menu = breakages("Action: calc[1]", CLASSIC, TOOLS, 1, lambda call: False)
    assert menu and "tool-error" not in [entry.finding for entry in menu]
