"""Arguments that do not fit, and formats that cannot carry the ones that would."""

from typing import Literal

import pytest

from react_core import make_agent, start
from react_core.diagnostics.convert import blank_reply, convert
from react_core.diagnostics.findings import find
from react_core.diagnostics.wrappers import get_format
from react_core.messages import Call, edit_reply
from react_core.tools.functions import Functions
from react_core.trace import Part, Trace, finish


def add(a, b):
    return a + b


def double(n: int):
    return n * 2


def price(item, currency="EUR"):
    return item.upper()


def book(city: str, nights: list[int], board: Literal["half", "full"] = "half"):
    return "booked"


FUNCTIONS = {"add": add, "double": double, "price": price, "book": book}
TOOLS = dict(Functions(FUNCTIONS).tools)


def play(reply, **settings):
    agent = make_agent([reply], FUNCTIONS, **settings)
    return Trace.ending_with(Part("", agent, finish(agent, start(agent, "?"))))


def findings(reply, **settings):
    return {found.code: found for found in find(play(reply, **settings)) if found.step}


@pytest.mark.parametrize(
    ("reply", "says", "result"),
    [
        ("Action: add[2, 3]", "passes one text", "5"),
        ("Action: add[b=3, a=2]", "passes one text", "5"),
        ('Action: add[{"a": 2, "b": 3}]', "passes one text", "5"),
        ('Action: add["x, y", z]', "passes one text", "x, yz"),
        ("Action: double[21]", 'n is the text "21", but should be an integer', "42"),
    ],
)
def test_a_text_format_is_blamed_and_one_that_works_is_offered(reply, says, result):
    found = findings(reply)["bad-arguments"]
    assert says in found.message
    assert [reply[slice(*span)] for span in found.spans] == [reply.partition("[")[2][:-1]]
    for name in (found.format, "native"):
        moved = convert(reply, get_format("classic"), get_format(name), TOOLS, 1)
        assert play(moved, format=name).steps[0].observations[0].text == result
        assert findings(moved, format=name) == {}


def test_the_tool_still_gets_the_text():
    assert play("Action: double[21]").transcript[-1] == "Observation: 2121"


def test_a_text_format_offers_only_what_it_can_pass():
    offer = get_format("classic").instructions(TOOLS)
    assert "add (cannot be called" in offer and "price (takes item)" in offer
    assert "add (takes a, b)" in get_format("json").instructions(TOOLS)


@pytest.mark.parametrize(
    ("tool", "given", "fixed"),
    [
        ("add", {"a": 1, "c": 2}, {"a": 1, "b": 2}),
        ("add", {"arguments": {"a": 1, "b": 2}}, {"a": 1, "b": 2}),
        ("double", {"n": 2, "why": "asked"}, {"n": 2}),
        ("double", {"n": "two"}, None),
        ("price", {"item": ["fig"]}, {"item": "fig"}),
        ("price", {"item": "fig", "curency": "USD"}, {"item": "fig", "currency": "USD"}),
        ("book", {"city": 1, "nights": "[1, 2]"}, {"city": "1", "nights": [1, 2]}),
        ("book", {"city": "Oslo", "nights": [1, "2"]}, {"city": "Oslo", "nights": [1, 2]}),
        (
            "book",
            {"city": "", "nights": 1, "board": "Full"},
            {"city": "", "nights": [1], "board": "full"},
        ),
    ],
)
def test_a_fix_uses_only_the_values_that_were_given(tool, given, fixed):
    reply = edit_reply("", calls=[Call(tool, given, "a")])
    fix = findings(reply, format="native")["bad-arguments"].fix
    assert fix == (fixed and edit_reply("", calls=[Call(tool, fixed, "a")]))


def test_a_parameter_with_no_annotation_takes_anything_that_works():
    assert (
        findings(edit_reply("", calls=[Call("add", {"a": [1], "b": [2]})]), format="native") == {}
    )


@pytest.mark.parametrize("name", ["add", "double", "book"])
def test_a_new_reply_fits_its_tool(name):
    reply = blank_reply(get_format("native"), {name: TOOLS[name]}, 1)
    assert findings(reply, format="native") == {}


@pytest.mark.parametrize(
    ("format", "reply", "fix"),
    [
        ("classic", "Action: price apple", "Action: price[apple]"),
        ("classic", "Thought: Go.\nAction: price Fig 13", "Thought: Go.\nAction: price[Fig 13]"),
        ("classic", "Action: price for figs", "Action: price[figs]"),
        ("numbered", "Action 1: price red apple", "Action 1: price[red apple]"),
        ("action-input", "Action: price apple", "Action: price\nAction Input: apple"),
        ("classic", "Action: price or double", None),
        ("classic", "Action: price tool", None),
    ],
)
def test_an_input_with_no_brackets_gets_a_fix(format, reply, fix):
    for reader in ("strict", "forgiving"):
        found = findings(reply, format=format, reader=reader)["malformed"]
        assert found.fix == fix
        assert (found.title == "The brackets are missing") == ("[" in (fix or ""))


def codes_of(function, reply, **settings):
    agent = make_agent([reply], {"tool": function}, **settings)
    trace = Trace.ending_with(Part("", agent, finish(agent, start(agent, "?"))))
    return {found.code for found in find(trace)}


@pytest.mark.parametrize(
    ("function", "wants_a_number"),
    [
        (lambda n: n * 2, False),
        (lambda n=1: n / 2, True),
        (lambda n: n + 1, True),
        (lambda n: n > 18, True),
        (lambda n: round(n), True),
        (lambda n: list(range(n)), True),
        (lambda n: int(n) * 2, False),
        (lambda n: n, False),
        (lambda n: f"Order {n} has left", False),
        (lambda n: {"7": "hinge"}[n], False),
        (lambda n: n + None, False),
    ],
)
def test_arithmetic_on_text_is_found_with_no_annotation(function, wants_a_number):
    assert ("bad-arguments" in codes_of(function, "Action: tool[21]")) == wants_a_number


@pytest.mark.parametrize(
    ("function", "given", "is_wrong"),
    [
        (lambda city: f"Sun in {city}", {"city": ["Oslo"]}, True),
        (lambda labels: ", ".join(labels), {"labels": ["urgent"]}, False),
        (lambda route: len(route), {"route": ["Oslo", "Rome"]}, False),
        (lambda a, b: a + b, {"a": "2", "b": "3"}, False),
        (lambda a, b: a + b, {"a": "fig", "b": "tree"}, False),
    ],
)
def test_a_native_call_that_runs_may_still_have_the_wrong_type(function, given, is_wrong):
    reply = edit_reply("", calls=[Call("tool", given, "a")])
    assert ("bad-arguments" in codes_of(function, reply, format="native")) == is_wrong
