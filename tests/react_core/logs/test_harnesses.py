"""What each program really writes at its awkward moments, cut down to the keys that matter."""

import json

import pytest

from react_core import import_log
from tests.react_core.logs import agent_logs as logs
from tests.react_core.logs.agent_logs import ANSWER, QUESTION
from tests.react_core.logs.test_agent_logs import STEPS, calls_of, marks, only

ASKED = {"role": "user", "content": QUESTION, "source": "input"}


def tools_of(ran):
    return [call["tool"] for call in calls_of(ran)]


def generated(id, text, tool=None, **arguments):
    calls = tool and [{"id": f"c{id}", "function": tool, "arguments": arguments}]
    return {
        "id": id,
        "role": "assistant",
        "source": "generate",
        "content": text,
        "tool_calls": calls,
    }


def inspect_log(messages, replies, why="stop"):
    choices = ([{"message": reply, "stop_reason": why}] for reply in replies)
    events = [{"event": "model", "output": {"choices": each}} for each in choices]
    return json.dumps({"epoch": 1, "target": "", "messages": [ASKED, *messages], "events": events})


def test_inspect_keeps_a_call_of_submit_only_in_its_events():
    given = [generated(n, "So.", "submit", answer=answer) for n, answer in enumerate(("41", "40"))]
    again = {"role": "user", "content": "Try again."}
    shown = [generated("a", "So.\n\n41"), again, generated("b", "So.\n\n40")]
    _, ran = only(inspect_log(shown, given))
    assert ([call["input"] for call in calls_of(ran)], ran["answer"]) == (
        [{"answer": "41"}, {"answer": "40"}],
        "40",
    )


def test_an_agent_that_inspect_hands_off_to_is_no_part_of_the_answer():
    handed = {"role": "tool", "tool_call_id": "c1", "function": "transfer_to_clerk", "content": "."}
    back = {"role": "user", "content": "The clerk agent has completed its work."}
    own = [generated(1, "", "transfer_to_clerk"), generated(3, ANSWER)]
    scenario, ran = only(
        inspect_log([own[0], handed, generated(2, "[clerk] 7"), back, own[1]], own)
    )
    assert (marks(scenario), ran["answer"]) == ([(1, "sub-agent")], ANSWER)


def test_the_error_that_inspect_puts_in_a_replys_place_is_no_answer():
    replies = [generated(1, "", "look"), generated(2, "Too long.")]
    seen = {"role": "tool", "tool_call_id": "c1", "content": "Much."}
    scenario, ran = only(inspect_log([replies[0], seen, replies[1]], replies, "model_length"))
    assert (scenario["ending"]["how"], ran["answer"]) == ("refused", None)


def span(kind, number, parent=None, error=None, **attributes):
    return {
        "context": {"trace_id": "t", "span_id": f"s{number}"},
        "parent_id": f"s{parent}",
        "start_time": f"{number:04}",
        "status": {"status_code": "ERROR" if error else "OK"},
        "events": [{"attributes": {"exception.type": error, "exception.message": "No."}}],
        "attributes": {"openinference.span.kind": kind, **attributes},
    }


def flat(side, *messages):
    listed = enumerate(messages)
    return {
        f"llm.{side}_messages.{n}.message.{k}": v for n, each in listed for k, v in each.items()
    }


def test_a_span_of_a_refused_request_has_no_reply():
    call = {"role": "assistant", "tool_calls.0.tool_call.function.name": "look"}
    sent = flat("input", ASKED, call, {"role": "tool", "content": "Much."})
    scenario, ran = only([span("LLM", 1, error="BadRequestError", **sent)])
    assert (scenario["ending"]["how"], len(ran["steps"]), ran["findings"]) == ("refused", 1, [])


def smolagents_step(number, reply, output=None, error=None):
    sent = flat(
        "input", {"role": "user", "content": f"New task:\n{QUESTION}"}, {"role": "tool-call"}
    )
    facts = {"input.value": '{"memory_step": ""}', "output.value": output}
    said = flat("output", {"content": reply}) if reply else {}
    return [
        span("CHAIN", number, 0, error, **facts),
        span("LLM", number + 1, number, **sent, **said),
    ]


@pytest.mark.parametrize(
    ("last", "how", "answer"),
    [
        (smolagents_step(3, "<code>final_answer(7)</code>", "7"), "submitted", "7"),
        (smolagents_step(3, None, error="AgentGenerationError"), "refused", None),
        ([span("LLM", 3, 0, **flat("output", {"content": "Seven."}))], "limit", "Seven."),
    ],
)
def test_the_spans_of_smolagents_are_read_as_its_steps(last, how, answer):
    scenario, ran = only([*smolagents_step(1, "<code>\nprint(7)\n</code>", "7"), *last])
    assert (scenario["question"], scenario["ending"]["how"], ran["answer"]) == (
        QUESTION,
        how,
        answer,
    )
    assert calls_of(ran)[0]["input"] == {"code": "print(7)"}


def test_the_spans_of_a_loops_cycles_add_nothing():
    own = [json.loads(line) for line in logs.span_events(STEPS).splitlines()]
    cycle = {"attributes": {"gen_ai.operation.name": "execute_event_loop_cycle"}}
    assert only([*(each | cycle for each in own), *own]) == only(own)


def test_swe_agent_keeps_what_it_asked_for_again_only_in_its_trajectory():
    log = json.loads(logs.swe_agent_version_0(STEPS))
    log["trajectory"] = [
        {"action": "make"},
        {"action": "", "response": "Done?", "observation": ""},
        {"action": "edit 1:1", "response": "", "observation": "Your proposed edit has introduced"},
        {"action": "ls"},
    ]
    scenario, ran = only(json.dumps(log))
    assert (tools_of(ran), marks(scenario)) == (["bash", "edit", "bash"], [(1, "refused-reply")])
    assert [call["failed"] for call in calls_of(ran)] == [True, True, False]


def test_mini_swe_agent_keeps_a_refused_reply_only_beside_its_refusal():
    log = json.loads(logs.mini_version_1(STEPS))
    response = {"choices": [{"message": {"role": "assistant", "content": "Done?"}}]}
    extra = {"interrupt_type": "FormatError", "response": response}
    log["messages"].insert(3, {"role": "user", "content": "Call a tool.", "extra": extra})
    scenario, ran = only(json.dumps(log))
    assert ("malformed", 1, "Done?") in [
        (f["code"], f["step"], f["evidence"]) for f in ran["findings"]
    ]
    assert [mark["text"] for mark in scenario["marks"]] == ["Done?", "Call a tool."]


@pytest.mark.parametrize(
    ("event", "how"),
    [
        ({"type": "task_complete", "error": {"message": "Over quota."}}, "refused"),
        ({"type": "task_complete", "error": None}, "cut-off"),
        ({"type": "turn_aborted", "reason": "budget_limited"}, "limit"),
        ({"type": "turn_aborted", "reason": "interrupted"}, "interrupted"),
    ],
)
def test_a_turn_of_codex_ends_as_its_last_event_says(event, how):
    counts = {"last_token_usage": {"input_tokens": 90.0, "output_tokens": "7"}}
    events = [{"type": "token_count", "info": counts}, event]
    records = [logs.codex_says("user", QUESTION), *logs.codex_steps(STEPS[:1])]
    scenario, _ = only(logs.lines(records + [{"type": "event_msg", "payload": e} for e in events]))
    assert (scenario["ending"]["how"], scenario["tokens"]) == (how, [[90, 7]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Thought: So.\n```python\nprint(f())\n```\nObservation: 7", "writes its calls as text"),
        ('You    Question: q\nModel  <code>f()</code>\nRules  {"format": "code"}', "its scenario"),
    ],
)
def test_a_log_is_never_replayed_as_code(text, message):
    with pytest.raises(ValueError, match=message):
        import_log(text)


def test_results_that_the_log_does_not_show_are_not_said_to_repeat():
    log = json.loads(logs.smolagents([("ls", "a", False)] * 3))
    for step in log[1:]:
        step["tool_calls"].append(logs.openai_call(9, "cat"))
    assert only(json.dumps(log))[1]["findings"] == []
