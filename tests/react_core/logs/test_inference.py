"""A log with no schemas, whose errors say what the tool wanted."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError, create_model, validate_call

from react_core.diagnostics.findings import find
from tests.react_core.logs.replaying import only_run, replay


@validate_call
def book(room: str, nights: int | None, guests: list[create_model("Guest", age=int)] = ()):
    return "Booked."


def result_of(function, arguments):
    try:
        return function(**arguments)
    except ValidationError as error:
        return f"Error: {error}"


def log_of(*results):
    messages = [{"role": "user", "content": "Book a room."}]
    for id, (arguments, result) in enumerate(results):
        call = {"id": f"c{id}", "function": {"name": "book", "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages += [{"role": "tool", "tool_call_id": f"c{id}", "content": result}] * bool(result)
    return messages


def causes(*results):
    found = find(replay(only_run(json.dumps(log_of(*results)))))
    return [(each.step, each.title) for each in found if each.code == "bad-arguments"]


@pytest.mark.parametrize(
    ("wrong", "title"),
    [
        ({"room": "A", "nights": "two"}, "The argument nights has the wrong type"),
        ({"room": ["A"], "nights": 2}, "The argument room has the wrong type"),
        ({"room": "A", "nights": 1, "guests": [{}]}, "The argument guests[0].age is missing"),
        (
            {"room": "A", "nights": 1, "guests": [{"age": 3}, {"age": "old"}]},
            "The argument guests[1].age has the wrong type",
        ),
        ({"room": "A"}, "The argument nights is missing"),
        ({"room": "A", "nights": 2, "view": True}, "book has no parameter view"),
    ],
)
def test_only_the_call_that_was_refused_is_blamed(wrong, title):
    tried = [wrong, {"room": "A", "nights": None}, {"room": "B", "nights": 2}]
    assert causes(*[(each, result_of(book, each)) for each in tried]) == [(1, title)]


WORDS = st.sampled_from(["a", "b", "0"])
VALUES = st.recursive(
    st.none() | WORDS, lambda each: st.lists(each) | st.dictionaries(WORDS, each), max_leaves=4
)
RULES = st.sampled_from(["Field required", "Extra inputs", "Input should be a valid list"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(WORDS, VALUES), st.lists(st.tuples(st.lists(WORDS, max_size=3), RULES)))
def test_errors_of_any_shape_blame_no_call_that_worked(arguments, errors):
    error = json.dumps({"error": [{"loc": path, "msg": rule} for path, rule in errors] or "No."})
    assert 2 not in dict(causes((arguments, error), ({"a": None, "b": ["0"]}, "Booked.")))


def test_an_error_about_some_other_model_says_nothing_of_the_arguments():
    assert causes(({"room": "A"}, result_of(create_model("Invoice", total=int), {}))) == []


def test_a_rule_that_a_working_call_breaks_is_not_believed():
    arguments = {"room": "A", "nights": "two"}
    assert causes((arguments, result_of(book, arguments)), (arguments, "Booked.")) == []


def test_a_repeat_with_no_result_is_not_said_to_be_absent_from_the_log():
    log = log_of(({"room": "A"}, "Full."), ({"room": "A"}, None))
    last = replay(only_run(json.dumps(log))).steps[1].observations[0]
    assert last.text == "Error: this call was never recorded"


def test_the_fix_for_a_leaked_call_has_an_id_of_its_own_and_a_known_tool():
    leak = '<tool_call>{"name": "pay", "arguments": {"room": "B"}}</tool_call>'
    log = [*log_of(({"room": "A"}, "Full.")), {"role": "assistant", "content": leak}]
    trace = replay(only_run(json.dumps(log)))
    (found,) = find(trace)
    assert "pay" in trace.parts[0].agent.toolbox.tools
    assert json.loads(found.fix)["tool_calls"][0]["id"] == "call_2_1"
