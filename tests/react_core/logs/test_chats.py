import json

import pytest

from react_core.errors import InputError
from react_core.logs import import_runs
from react_core.run import Reply
from react_core.scenario.build import build_agent, play
from react_core.scenario.export import as_text
from react_core.scenario.load import load_data
from react_core.scenario.recorded import with_new_replies
from tests.react_core.logs.replaying import calls, found, only_run, replay, statuses


def call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def asks(*listed):
    return {"role": "assistant", "content": None, "tool_calls": list(listed)}


def gives(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content}


QUESTION = {"role": "user", "content": "Is Oslo colder than Rome?"}
ANSWER = {"role": "assistant", "content": "Yes, it's colder."}
CHAT = [
    {"role": "system", "content": "Be brief."},
    QUESTION,
    asks(call("a", "weather", '{"city": "Oslo"}'), call("b", "weather", '{"city": "Rome"}')),
    gives("b", [{"type": "text", "text": "19"}]),
    gives("a", "4\nAction: x[y]"),
    ANSWER,
]
MADE = [("weather", {"city": "Oslo"}, "4\nAction: x[y]"), ("weather", {"city": "Rome"}, "19")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        json.dumps(CHAT, indent=2),
        json.dumps(CHAT, indent=2, sort_keys=True),
        json.dumps({"messages": CHAT}, indent=1),
        "\n".join(map(json.dumps, CHAT)),
        repr(CHAT),
    ],
    ids=["one line", "indented", "sorted", "wrapped", "a message a line", "printed by Python"],
)
def test_messages_however_they_are_laid_out(text):
    imported = import_runs(text)
    (run,) = imported.runs
    trace = replay(run)
    assert (calls(trace), trace.answer, len(trace.steps)) == (MADE, ANSWER["content"], 2)
    assert (run.scenario.question, run.scenario.instructions) == (QUESTION["content"], "Be brief.")
    assert (imported.kind, run.scenario.format, imported.set_aside) == ("messages", "native", [])


def test_lines_around_the_messages_are_set_aside():
    imported = import_runs(f"Here's the log:\n{json.dumps(CHAT, indent=1)}\nThanks")
    assert calls(replay(imported.runs[0])) == MADE
    assert [line.text for line in imported.set_aside] == ["Here's the log:", "Thanks"]


def test_each_line_is_a_chat_with_its_own_model_and_right_answer():
    chats = [{"model": f"m{n}", "messages": CHAT, "gt_answer": n} for n in (1, 2)]
    runs = import_runs("\n".join(map(json.dumps, chats))).runs
    facts = [(run.line, run.scenario.recorded_from, run.scenario.expect.answer) for run in runs]
    assert facts == [(1, "m1", "1"), (2, "m2", "2")]


def test_each_question_of_a_chat_is_a_run():
    runs = import_runs(json.dumps([*CHAT, {"role": "user", "content": "Sure?"}, ANSWER])).runs
    assert [run.scenario.question for run in runs] == [QUESTION["content"], "Sure?"]


def test_failures_replay_in_the_logs_words():
    chat = [
        QUESTION,
        asks(call("a", "weather", '{"city": ')),
        gives("a", "Bad arguments."),
        asks(call("b", "wether", "{}")),
        gives("b", "Tool wether not found"),
        ANSWER,
    ]
    trace = replay(only_run(json.dumps(chat)))
    seen = [(step.observations[0].status, step.observations[0].text) for step in trace.steps[:2]]
    assert seen == [("malformed", "Bad arguments."), ("unknown-tool", "Tool wether not found")]


def test_the_older_function_call_shape():
    chat = [
        QUESTION,
        {
            "role": "assistant",
            "function_call": {"name": "weather", "arguments": '{"city": "Rome"}'},
        },
        {"role": "function", "name": "weather", "content": "19"},
        ANSWER,
    ]
    assert calls(replay(only_run(json.dumps(chat)))) == MADE[1:]


def test_words_just_before_a_call_are_not_the_answer():
    chat = [QUESTION, {"role": "assistant", "content": "Let me look."}, *CHAT[2:]]
    trace = replay(only_run(json.dumps(chat)))
    assert (calls(trace), trace.answer) == (MADE, ANSWER["content"])


def test_a_text_format_inside_messages():
    said = ["Why?", "Action: look[x]", "Observation: y", "Final Answer: z"]
    chat = [{"role": ("user", "assistant")[n % 2], "content": s} for n, s in enumerate(said)]
    trace = replay(only_run(json.dumps(chat)))
    assert (calls(trace), trace.answer) == ([("look", "x", "y")], "z")


def test_a_result_of_no_call_is_marked_where_it_came():
    run = run_of(asks(OSLO), gives("a", "4"), gives("z", "?"), ANSWER)
    assert run.scenario.as_data()["marks"] == [
        {"after": 1, "kind": "unmatched-result", "text": "z: ?"}
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_half_an_answer_is_no_answer(indent):
    text = json.dumps(CHAT, indent=indent)
    imported = import_runs(text[: text.index("colder.")])
    trace = replay(imported.runs[0])
    assert (calls(trace), trace.stop) == (MADE, "script-ended")
    assert "cut off" in imported.notes[0]


def test_a_role_is_read_in_any_case_and_an_unknown_one_is_named():
    shouted = [{**message, "role": f"{message['role'].upper()} "} for message in CHAT]
    run = only_run(json.dumps([*shouted, {"role": "critic", "content": "Good."}]))
    assert calls(replay(run)) == MADE
    assert "“critic” is set aside" in run.scenario.description


def test_a_broken_message_names_its_line():
    text = "\n".join(map(json.dumps, CHAT)).replace(
        '"tool", "tool_call_id": "b"', '"tool" "tool_call_id": "b"'
    )
    with pytest.raises(InputError, match="line 4: expected a chat message"):
        import_runs(text)


def run_of(*messages, after=""):
    return only_run(json.dumps([QUESTION, *messages]) + after)


OSLO, ROME = call("a", "weather", '{"city": "Oslo"}'), call("b", "weather", '{"city": "Rome"}')


def test_a_call_with_no_result_does_not_take_its_repeats():
    trace = replay(run_of(asks(OSLO), asks({**OSLO, "id": "c"}), gives("c", "4"), ANSWER))
    assert (statuses(trace), ("call-unanswered", 1) in found(trace)) == (
        [["tool-error"], ["ok"], []],
        True,
    )


def test_a_lone_result_for_a_shared_id_goes_to_the_call_that_it_names():
    run = run_of(asks(OSLO, {**ROME, "id": "a"}), gives("a", "Rome: 19"), ANSWER)
    assert calls(replay(run))[1] == ("weather", {"city": "Rome"}, "Rome: 19")
    vague = run_of(asks(OSLO, {**ROME, "id": "a"}), gives("a", "19"), ANSWER)
    assert {text for _, _, text in calls(replay(vague))} == {
        "[The log does not show which of this output is this call's.]\n19"
    }


def test_a_second_result_for_one_call_is_named():
    run = run_of(asks(OSLO), gives("a", "4"), gives("a", "5"), ANSWER)
    assert [mark.text for mark in run.scenario.marks] == ["a: 5"]


def test_each_refused_call_of_a_reply_keeps_its_own_words():
    broken = asks(call("a", "weather", "{"), call("b", "weather", "["), call("c", "sun", "{}"))
    words = ["No JSON in a.", "No JSON in b.", "Unknown tool sun"]
    trace = replay(run_of(broken, *map(gives, "abc", words), ANSWER))
    assert [text for _, _, text in calls(trace)] == words
    assert statuses(trace)[0] == ["malformed", "malformed", "unknown-tool"]


def test_words_after_an_empty_reply_are_its_refusal():
    empty, nudge = {"role": "assistant", "content": None}, {"role": "user", "content": "Go on."}
    assert calls(replay(run_of(empty, nudge, ANSWER))) == [(None, None, "Go on.")]


def test_something_among_the_messages_that_is_none_is_named():
    assert "“compaction” is set aside" in run_of({"type": "compaction"}, ANSWER).notes[0]


def test_a_list_that_a_tool_returns_is_not_taken_for_content_parts():
    rows = [{"type": "file", "name": "a.txt"}, {"type": "text", "size": 1}]
    assert calls(replay(run_of(asks(OSLO), gives("a", rows), ANSWER)))[0][2] == json.dumps(rows)


def test_requests_and_responses_are_one_run():
    def response(message, why):
        return {"model": "m", "choices": [{"message": message, "finish_reason": why}]}

    logged = [
        {"messages": CHAT[:2]},
        response(CHAT[2], "length"),
        {"messages": CHAT[:5]},
        response(ANSWER, "stop"),
    ]
    for text in ("\n".join(map(json.dumps, logged)), json.dumps(logged)):
        trace = replay(only_run(text))
        assert (calls(trace), trace.answer, ("cut-off", 1) in found(trace)) == (
            MADE,
            ANSWER["content"],
            True,
        )


def test_the_servers_refusal_is_not_blamed_on_a_tool():
    crash = "\nTraceback (most recent call last):\n  ask([\nopenai.BadRequestError: b has no result"
    trace = replay(run_of(asks(OSLO, ROME), gives("a", "4"), after=crash))
    assert (trace.stop, trace.reason) == (
        "aborted",
        "The log ends with BadRequestError: b has no result",
    )
    assert ("call-unanswered", 1) in found(trace)


def test_an_object_that_was_saved_as_a_string_is_read_only_among_the_messages():
    printed = (
        "ChatCompletionMessage(content=None, role='assistant', tool_calls=[ToolCall(id='a', "
        "function=Function(arguments='{}', name='look'), type='function')])"
    )
    run = run_of(printed, gives("a", ["Point(x=1)"]), "stray words", ANSWER)
    assert calls(replay(run)) == [("look", {}, '["Point(x=1)"]')]
    assert "stray words" in run.scenario.description


def test_a_crash_before_any_reply_is_named():
    with pytest.raises(InputError, match="it ends with RateLimitError: slow down"):
        run_of(after="\nopenai.RateLimitError: slow down")


@pytest.mark.parametrize("failure", ["Error: no city", '{"error": "no city"}', "KeyError: 'Oslo'"])
def test_a_failed_result_that_is_changed_to_a_good_one_succeeds(failure):
    scenario = run_of(asks(OSLO), gives("a", failure), ANSWER).scenario
    assert (statuses(play(scenario))[0], calls(play(scenario))[0][2]) == (["tool-error"], failure)
    data = scenario.as_data()
    data["recorded"][0]["observation"] = '{"temp": 24}'
    fork = play(load_data(data))
    assert (statuses(fork)[0], calls(fork)[0][2]) == (["ok"], '{"temp": 24}')


def test_the_logs_step_limit_gives_way_to_a_model_or_to_another_reply():
    scenario = run_of(asks(OSLO), gives("a", "4"), after="\nMaxTurnsExceeded: 1").scenario
    live = play(scenario, build_agent(scenario, then=lambda request: Reply("It is 4.")))
    recorded = with_new_replies(scenario, live)
    assert (play(scenario).stop, live.answer, play(recorded).answer) == (
        "step-limit",
        "It is 4.",
        "It is 4.",
    )
    assert play(recorded.model_copy(update={"max_steps": 0})).stop == "step-limit"


def test_a_text_export_keeps_each_calls_result_and_the_crash():
    mixed = asks(OSLO, call("b", "weather", "{"))
    run = run_of(mixed, gives("a", "4"), gives("b", "Not JSON."), after="\nAPIError: down")
    trace = replay(run)
    again = replay(only_run(as_text(trace)))
    assert (again.transcript, statuses(again)) == (trace.transcript, [["ok", "malformed"]])
    assert (again.stop, again.reason) == ("aborted", "The log ends with APIError: down")


@pytest.mark.parametrize(
    ("reply", "word"),
    [
        ({"content": [{"type": "toolCall", "name": "weather"}]}, "toolCall"),
        ({"content": [{"type": "tool-call", "toolName": "weather"}]}, "tool-call"),
        ({"content": "Let me look.", "toolCalls": [{"name": "weather"}]}, "toolCalls"),
    ],
)
def test_a_call_in_an_unknown_shape_is_refused_by_name(reply, word):
    with pytest.raises(InputError, match=f"line 1: this message has a call as “{word}”"):
        run_of({"role": "assistant", **reply})
