"""Each exported test fails on the agent that made the log, and passes once that is fixed."""

import inspect
import json
import os
from functools import partial

import pytest

from react_core import import_log, run_react, run_scenario
from react_core.scenario.load import load_data
from react_core.testing.recording import recorded
from react_core.testing.regression import as_test
from tests.react_core.testing.standin.client import calling, chat
from tests.react_core.testing.standin.test_server import NATIVE

SCHEMA = {
    "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
    "required": ["a", "b"],
}
TOOLS = [{"type": "function", "function": {"name": "divide", "parameters": SCHEMA}}]
BY_ZERO = calling(arguments='{"a": 12, "b": 0}')


def agent(question, tools, flaw=None):
    messages, made = [{"role": "user", "content": question}], []
    for _ in range(5):
        message = chat(os.environ["OPENAI_BASE_URL"], messages, tools=TOOLS)["message"]
        if "tool_calls" not in message:
            if message["content"] or flaw == "takes-empty":
                return message["content"]
            continue
        [call] = message["tool_calls"]
        made.append(function := call["function"])
        if made.count(function) > 2 and flaw != "loops":
            return "The model is going round in circles."
        try:
            result = tools[function["name"]](**json.loads(function["arguments"]))
        except Exception as error:
            if flaw == "crashes":
                raise
            result = "ok" if flaw == "says-ok" else f"Error: {error!r}"
        messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": str(result)}]
    return None


def log_of(scripted_model, replies, flaw):
    model, stderr = scripted_model(replies), ""
    try:
        agent("12 / 4?", {"divide": lambda a, b: a / b}, flaw)
    except ZeroDivisionError:
        stderr = "Traceback (most recent call last):\nZeroDivisionError: division by zero"
    return recorded(model.server.exchanges, NATIVE, stderr)


@pytest.mark.parametrize(
    ("flaw", "replies"),
    [
        ("crashes", [BY_ZERO]),
        ("takes-empty", [calling(), ""]),
        ("says-ok", [calling("divid"), calling(), "It is 3.0."]),
        ("loops", [calling()] * 5),
    ],
)
def test_from_a_log_to_a_test(scripted_model, flaw, replies):
    exported = {}
    exec(as_test([log_of(scripted_model, replies, flaw)], pytest.fail), exported)
    exported["run_agent"] = lambda question, tools: agent(question, tools, flaw)
    with pytest.raises(ZeroDivisionError if flaw == "crashes" else AssertionError):
        exported["test_the_fault_is_handled"](scripted_model)
    exported["run_agent"] = agent
    exported["test_the_fault_is_handled"](scripted_model)


def test_the_reply_after_a_text_log_is_an_answer_in_its_format(scripted_model):
    def text_agent(question, tools, on_error):
        def llm(prompt):
            asked = [{"role": "user", "content": prompt}]
            return chat(os.environ["OPENAI_BASE_URL"], asked)["message"]["content"]

        return run_react(llm, {"divide": partial(on_error, tools["divide"])}, question)[0]

    def tell(tool, text):
        try:
            return tool(text)
        except ZeroDivisionError as error:
            return f"Error: {error}"

    call = {"tool": "divide", "input": "1/0", "observation": "zero", "error": "ZeroDivisionError"}
    log = {"question": "1/0?", "replies": ["Action: divide[1/0]"], "recorded": [call]}
    exported = {}
    exec(as_test([load_data({**log, "policy": {"on_tool_error": "abort"}})], pytest.fail), exported)
    exported["run_agent"] = partial(text_agent, on_error=tell)
    exported["test_the_fault_is_handled"](scripted_model)


def test_swapped_results_get_no_assertion_that_any_agent_would_pass():
    calls = [
        {"id": id, "function": {"name": "seats", "arguments": json.dumps({"train": train})}}
        for id, train in (("a", "ICE 101"), ("b", "TGV 202"))
    ]
    log = [
        {"role": "user", "content": "Seats?"},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "a", "content": '{"train": "TGV 202", "seats": 9}'},
        {"role": "tool", "tool_call_id": "b", "content": '{"train": "ICE 101", "seats": 4}'},
        {"role": "assistant", "content": "There are 9 and 4."},
    ]
    [run] = import_log(log)
    assert "result-unmatched" in [found["code"] for found in run_scenario(run)["findings"]]
    as_test([load_data(run)], (said := []).append)
    assert "may pass at once" in said[0]


def test_a_log_with_no_fault_is_pointed_out_and_its_tools_replay(scripted_model):
    log = log_of(scripted_model, [calling(), "It is 3.0."], None)
    as_test([log], (said := []).append)
    assert "may pass at once" in said[0]
    divide = scripted_model(log.as_data()).tools["divide"]
    assert (divide(12, 4), divide(b=4, a=12)) == ("3.0", "3.0")
    assert (divide.__name__, str(inspect.signature(divide))) == ("divide", "(a: int, b: int)")
    with pytest.raises(LookupError, match="no result for this call"):
        divide(a=1, b=2)
