"""Pydantic itself is the oracle for what an annotation accepts."""

import json
import typing

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core import make_agent, start, step
from react_core.agent import Parameter, Tool
from react_core.arguments import argument_errors, convert, schema_of
from react_core.messages import Call, parse_reply
from react_core.tools.functions import Functions
from react_core.tools.recorded import tool_from_call
from react_core.tools.source import tools_in

ANNOTATIONS = """int; float; str; bool; list[int]; List[str]; list; dict; dict[str, float]
Optional[int]; int | None; int | str; Union[bool, list[int]]; Literal['c', 'f']; Any
Annotated[int, 'a count']; tuple[int, str]; tuple[float, ...]; typing.List[list[bool]]"""
VALUES = [0, 1, 2, 2.0, 2.5, "2", " 2 ", "2.0", "2.5", "two", "", "c", "yes", True, None]
VALUES += [[], ["1", 2], [1, "a"], [[1]], {}, {"k": "1.5"}, {"k": []}, "[1]"]


def tool_of(annotation):
    return Tool("t", "", (Parameter("n", True, annotation),))


@pytest.mark.parametrize("annotation", ANNOTATIONS.replace("\n", "; ").split("; "))
def test_arguments_are_converted_as_pydantic_converts_them(annotation):
    adapter = pydantic.TypeAdapter(eval(annotation, {**vars(typing), "typing": typing}))
    for value in VALUES:
        ours = convert(tool_of(annotation), {"n": value})
        try:
            theirs = json.dumps(adapter.validate_python(value))
        except pydantic.ValidationError:
            theirs = None
        assert (None if ours.argument_errors else json.dumps(ours.arguments["n"])) == theirs, value


def test_text_is_no_number_until_it_is_converted():
    (misfit,) = argument_errors(tool_of("int"), "21")
    assert (misfit.place, misfit.kind, misfit.value) == ("n", "value", "21")
    assert convert(tool_of("int"), "21").arguments == {"n": 21}
    assert not argument_errors(tool_of("int"), {"n": 2.0}) + argument_errors(
        tool_of("float"), {"n": 2}
    )


@pytest.mark.parametrize("annotation", ["", "Order", "int(", "Literal[Colour.RED]", "Order | int"])
def test_an_unknown_type_takes_anything(annotation):
    assert not any(argument_errors(tool_of(annotation), {"n": value}) for value in VALUES)


def test_an_unknown_type_is_asked_for_as_text():
    assert schema_of(tool_of(""))["properties"] == {"n": {"type": "string"}}


def test_names_that_are_missing_or_unexpected():
    found = argument_errors(tool_of("int"), {"m": 1})
    assert [(m.place, m.kind) for m in found] == [("n", "missing"), ("m", "unexpected")]
    assert convert(tool_of("int"), {"n": 1, "m": 1}, drop_unexpected=True).arguments == {"n": 1}


def test_a_tool_that_takes_more_names_is_not_accused():
    tools = [
        Functions({"t": lambda **more: 1}).tools["t"],
        tools_in("def t(**more): pass")["t"],
        tool_from_call(Call("t", {"seen_once": 1})),
    ]
    assert [argument_errors(tool, {"other": 1}) for tool in tools] == [(), (), ()]


def test_a_logged_schema_is_followed_into_its_definitions():
    leg = {"type": "OBJECT", "properties": {"date": {"type": "STRING"}}, "required": ["date"]}
    properties = {
        "legs": {"type": "array", "items": {"$ref": "#/$defs/leg"}},
        "bags": {"type": ["integer", "null"], "minimum": 0},
        "again": {"$ref": "#"},
    }
    tool = Tool("book", schema={"properties": properties, "$defs": {"leg": leg}})
    assert schema_of(tool) == tool.schema
    assert not argument_errors(tool, {"legs": [{"date": "May 1"}], "bags": None, "note": 1})
    found = argument_errors(tool, {"legs": [{"date": 1}, {}], "bags": -1})
    assert [m.place for m in found] == ["legs[0].date", "legs[1].date", "bags"]


WORDS = """type properties required items prefixItems enum const anyOf allOf $ref # nullable minimum
maxItems minLength additionalProperties object array string integer number null n"""
word = st.sampled_from(WORDS.split())
anything = st.recursive(
    word | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=4),
    max_leaves=10,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(word, anything, max_size=4), anything)
def test_whatever_the_schema_what_fits_can_be_converted(schema, value):
    tool = Tool("t", schema={"properties": {"n": schema}})
    assert argument_errors(tool, {"n": value}) or not convert(tool, {"n": value}).argument_errors


@pytest.mark.parametrize("arguments", ['{"n": 1}', '{"n": '])
def test_reasoning_and_signatures_go_back_with_the_turn_and_the_finish_reason_does_not(arguments):
    signature = {"google": {"thought_signature": "abc"}}
    call = {"function": {"name": "t", "arguments": arguments}, "extra_content": signature}
    kept = {"reasoning_content": "Hm.", "extra_content": signature}
    reply = json.dumps({"tool_calls": [call], "finish_reason": "length", **kept})
    agent = make_agent([reply], {"t": lambda n: n}, format="native")
    sent = step(agent, start(agent, "?")).steps[0].entries[0].sent
    assert parse_reply(reply).cut_off
    assert "finish_reason" not in sent
    assert kept.items() <= json.loads(sent).items()
    assert sent.count("thought_signature") == 2


@pytest.mark.parametrize(
    "schema", [{"required": ["\ud800"]}, {"properties": {"a": {"const": "\ud800"}}}]
)
def test_a_schema_that_pydantic_refuses_accuses_no_call(schema):
    assert argument_errors(Tool("f", schema=schema), {"a": 1}) == ()
