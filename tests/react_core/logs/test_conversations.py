import json

import pytest

from react_core.agent import Request
from react_core.logs import import_bytes, import_runs
from react_core.scenario.build import play
from react_core.scenario.export import as_markdown
from tests.react_core.logs.replaying import calls, replay
from tests.react_core.logs.test_chats import CHAT, asks, call, gives


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


LOOKS = [asks(call("c", "weather", '{"city": "Lim"}')), gives("c", "Error: no such city")]
LONGER = [*CHAT, user("And Lima?"), *LOOKS, user("I meant Rome."), says("It is 19.")]


def sent(part):
    return [json.loads(entry.sent) for entry in Request(part.agent, part.run).entries]


def test_a_turn_has_the_turns_before_it_in_its_prompt_and_with_their_authors():
    (part,) = replay(import_runs(json.dumps(LONGER)).runs[2]).parts
    authors = "you model tool tool model you model tool you"
    assert [entry.author for entry in part.run.opening] == authors.split()
    assert sent(part)[2:4] == [gives("a", "4\nAction: x[y]"), gives("b", "19")]
    assert sent(part)[4:] == LONGER[5:]
    assert [turn.steps[0].observations[0].status for turn in part.agent.earlier] == [
        "ok",
        "tool-error",
    ]


def test_a_whole_conversation_replays_as_its_turns_do_even_if_one_is_interrupted():
    (whole,) = import_runs(json.dumps(LONGER), whole=True).runs
    turns = [replay(run).parts[0] for run in import_runs(json.dumps(LONGER)).runs]
    parts = replay(whole).parts
    assert [part.run.stop for part in parts] == ["answered", "aborted", "answered"]
    assert list(map(sent, parts)) == list(map(sent, turns))


def test_a_text_format_keeps_its_earlier_turns_too():
    chat = [user("Why?"), says("Action: look[x]"), user("Observation: y"), says("Final Answer: z")]
    text = json.dumps([*chat, user("Sure?"), says("Final Answer: yes")])
    trace = replay(import_runs(text).runs[1])
    assert trace.transcript[:4] == ["Question: Why?", *[each["content"] for each in chat[1:]]]
    assert trace.answer == replay(import_runs(text, whole=True).runs[0]).answer == "yes"


def test_a_result_that_comes_after_the_next_question_still_finds_its_call():
    runs = import_runs(json.dumps([user("a"), LOOKS[0], user("b"), LOOKS[1], says("c")])).runs
    assert calls(replay(runs[0]))[0][2] == "Error: no such city"


def test_chats_side_by_side_share_no_turns():
    runs = import_runs(f"{json.dumps(LONGER)}\n{json.dumps(CHAT)}").runs
    assert [bool(run.scenario.earlier) for run in runs] == [False, True, True, False]


@pytest.mark.parametrize(("length", "kept"), [(1, 50), (60_000, 3)])
def test_a_long_conversation_keeps_its_latest_turns_and_says_so(length, kept):
    text = json.dumps([each for n in range(60) for each in (user(f"{n}"), says("a" * length))])
    last = import_runs(text).runs[-1]
    assert (len(last.scenario.earlier), last.scenario.earlier[-2].text) == (2 * kept, "58")
    assert "first turns are left out" in last.scenario.description
    stretches = [play(run.scenario) for run in import_runs(text, whole=True).runs]
    answered = [part.run.question for trace in stretches for part in trace.parts if part.run.answer]
    assert answered == [f"{n}" for n in range(60)]


def test_real_conversations_replay_every_call_with_its_own_result(shared_data):
    logged = json.loads(shared_data("tau-airline.json").read_bytes())[::4]
    runs = import_bytes(json.dumps(logged).encode(), whole=True).runs
    for conversation, run in zip(logged, runs, strict=True):
        results = [(m["name"], m["content"]) for m in conversation["traj"] if m["role"] == "tool"]
        trace = play(run.scenario)
        assert [(tool, text) for tool, _, text in calls(trace)] == results
        assert len(trace.steps) == sum(m["role"] == "assistant" for m in conversation["traj"])


def test_a_report_of_a_whole_conversation_has_each_turn_once():
    (whole,) = import_runs(json.dumps(LONGER), whole=True).runs
    assert as_markdown(whole.scenario, replay(whole), []).count("And Lima?") == 1
