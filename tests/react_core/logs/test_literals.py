import json
import pprint
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core.errors import InputError
from react_core.logs import import_runs
from react_core.logs.literals import find_literals
from tests.react_core.logs.replaying import replay


def values_in(text):
    return [value for _, _, value in find_literals(text).values]


SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)


def nested(leaves, keys):
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=5),
        max_leaves=12,
    )


TEXT = st.text() | st.text("'\"\\\n ab{[(", max_size=40)


@settings(max_examples=100)
@given(st.lists(nested(SCALARS | TEXT, TEXT), max_size=3))
def test_a_value_reads_back_however_it_was_printed(value):
    for text in (
        json.dumps(value),
        json.dumps(value, indent=1, ensure_ascii=False),
        repr(value),
        pprint.pformat(value, width=12),
    ):
        assert values_in(f"It's here: {text} (all of it)") == values_in(text) == [value]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "Call(kind=<Kind.A: 'a'>, at=(1,), on=date(2024, 1, 2))",
            {"kind": "a", "at": [1], "on": "date(2024, 1, 2)"},
        ),
        (
            'Part(text="""a\nb""", by=<Box object at 0x1>)',
            {"text": "a\nb", "by": "<Box object at 0x1>"},
        ),
        ("[b'caf\\xc3\\xa9', '\\ud800', 1e-07,]", ["café", "?", 1e-07]),
        ('[1, {"a": [2, "cut', [1, {"a": [2]}]),
    ],
)
def test_what_python_prints_beyond_json(text, value):
    assert values_in(text) == [value]


KEYS = """role content type parts text tool_calls function name arguments id tool_call_id call_id
output input kind part_kind tool_name args data functionCall attributes messages tools choices"""
WORDS = """user assistant tool model ai human message function_call function_call_output tool_use
tool_result reasoning request response tool-call tool-return text"""
MISSHAPEN = nested(SCALARS | st.sampled_from(WORDS.split()), st.sampled_from(KEYS.split()))
SHAPES = [
    {"role": "user", "content": "q"},
    {
        "role": "assistant",
        "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "a", "content": "r"},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
    {"role": "model", "parts": [{"functionCall": {"name": "f", "args": {}}}]},
    {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{"},
    {
        "type": "ai",
        "content": "",
        "tool_calls": [{"name": "f", "args": {}}],
        "response_metadata": {},
    },
    {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "f", "args": None}]},
    {
        "name": "chat",
        "attributes": {"gen_ai.output.messages": [{"parts": [{"type": "tool_call"}]}]},
    },
]


@st.composite
def misshapen(draw, value):
    if draw(st.integers(0, 9)) == 9:
        return draw(MISSHAPEN)
    if isinstance(value, dict):
        return {key: draw(misshapen(inner)) for key, inner in value.items()}
    return [draw(misshapen(inner)) for inner in value] if isinstance(value, list) else value


@settings(max_examples=150)
@given(st.lists(st.sampled_from(SHAPES).flatmap(misshapen), max_size=6), MISSHAPEN, st.booleans())
def test_messages_with_values_of_any_type_give_runs_or_a_message(messages, tools, whole):
    runs = []
    with suppress(InputError):
        runs = import_runs(json.dumps({"messages": messages, "tools": tools}), whole=whole).runs
    assert all(replay(run).stop for run in runs)
