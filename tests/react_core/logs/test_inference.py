"""What a log with no schemas shows of its tools."""

import json

from react_core.diagnostics.findings import find
from tests.react_core.logs.replaying import only_run, replay


def log_of(*results):
    messages = [{"role": "user", "content": "Book a room."}]
    for id, (arguments, result) in enumerate(results):
        call = {"id": f"c{id}", "function": {"name": "book", "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages += [{"role": "tool", "tool_call_id": f"c{id}", "content": result}] * bool(result)
    return messages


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
