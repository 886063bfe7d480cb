import json
from dataclasses import replace

import pytest

from react_core import run_scenario, start, stream
from react_core.agent import Request
from react_core.fork import Parting, first_difference, written_before
from react_core.run import Reply
from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data
from react_core.trace import prompt_sizes

TOOLS = "def calc(x):\n    return eval(x)\n"
ONE, DONE = "Action: calc[1]", "Final Answer: done"


def scenario(*replies, max_steps=None, **policy):
    keys = {"replies": list(replies), "tools": TOOLS, "max_steps": max_steps, "policy": policy}
    return {"question": "Q?", **keys}


def run(*replies, **settings):
    return run_scenario(scenario(*replies, **settings))


@pytest.mark.parametrize(
    ("setting", "reply"),
    [
        ("on_malformed", "hm"),
        ("on_unknown_tool", "Action: x[]"),
        ("on_tool_error", "Action: calc[1/0]"),
    ],
)
def test_each_failure_can_abort_with_nothing_appended(setting, reply):
    assert run(reply, DONE)["stop"] == "answered"
    aborted = run(reply, DONE, **{setting: "abort"})
    assert (aborted["stop"], aborted["transcript"][-1]) == ("aborted", reply)


def test_the_step_limit_wins_over_a_script_that_ends_there_too():
    assert run(ONE, max_steps=1)["stop"] == "step-limit"
    assert run(ONE, max_steps=2)["stop"] == "script-ended"
    assert run(DONE, max_steps=0)["steps"] == []


def test_a_setting_overrides_its_preset():
    replies = ["Action: calc[1/0]"] * 20
    assert run(*replies, preset="langchain")["stop"] == "aborted"
    result = run(*replies, preset="langchain", on_tool_error="observe")
    assert (len(result["steps"]), result["stop"]) == (15, "step-limit")
    assert result["answer"].startswith("Agent stopped")


def test_error_texts_fill_only_their_own_placeholders():
    result = run("Action: x[]", unknown_tool_text="{tool}? Try {tools}. {0} {tool.__class__}")
    assert result["transcript"][-1] == "Observation: x? Try calc. {0} {tool.__class__}"


def test_the_last_call_may_answer_but_not_act():
    answered = run(ONE, DONE, max_steps=1, on_limit="ask")
    assert (answered["answer"], answered["stop"]) == ("done", "step-limit")
    assert "final answer now" in answered["transcript"][3]
    acted = run(ONE, ONE, DONE, max_steps=1, on_limit="ask")
    assert (acted["answer"], acted["transcript"][-1]) == (None, ONE)


def test_identical_calls_stop_the_run_even_in_a_cycle():
    result = run(*[ONE, "Action: calc[2]"] * 4, max_repeats=3)
    assert (result["stop"], len(result["steps"])) == ("aborted", 5)


def test_a_stop_sequence_cuts_the_reply_before_it_is_read():
    reply = f"{ONE}\nObservation: 9\nFinal Answer: 9"
    assert run(reply)["answer"] == "9"
    assert run(reply, stop_sequence=True)["transcript"][1:] == [ONE, "Observation: 1"]


def test_a_blocked_tool_does_not_run_and_an_answer_tool_ends_the_run():
    blocked = run("Action: calc[1/0]", blocked_tools=["calc"])
    assert blocked["transcript"][-1] == "Observation: The tool calc is blocked."
    assert run("Action: calc[1/0]", "Action: calc[6*7]", answer_tools=["calc"])["answer"] == "42"


def test_the_time_limit_sums_the_steps():
    agent = build_agent(load_data(scenario(time_limit=5)))
    slow = replace(agent, model=lambda request: Reply(ONE, seconds=2))
    *_, last = stream(slow, start(slow, "Q?"))
    assert (last.stop, len(last.steps)) == ("time-limit", 3)


def test_a_huge_transcript_aborts(monkeypatch):
    monkeypatch.setattr("react_core.limits.TRANSCRIPT_CHARACTERS", 5_000_000)
    result = run(*["Action: calc['x' * 2000000]"] * 100, max_steps=100)
    assert (result["stop"], len(result["steps"])) == ("aborted", 5)
    assert result["transcript"][2].endswith("[cut at 1,000,000 of 2,000,000 characters]")


def prompts(keys):
    part = play(load_data(keys)).parts[0]
    runs = [start(part.agent, "Q?"), *stream(part.agent, start(part.agent, "Q?"))]
    return [Request(part.agent, each).prompt for each in runs], prompt_sizes(part.agent, part.run)


def test_sizes_are_those_of_the_real_prompts_with_and_without_a_cap_and_a_window():
    replies = [f"Action: calc['{letter}' * 500]" for letter in "abc"]
    whole, _ = prompts(scenario(*replies, max_steps=3))
    limited, sizes = prompts(scenario(*replies, max_steps=3, window=2, max_observation=10))
    assert [size.characters for size in sizes] == list(map(len, limited))
    assert [size.unlimited for size in sizes] == list(map(len, whole))
    assert "aaa" not in limited[-1]
    assert "Observation: bbbbbbbbbb… [cut at 10 of 500 characters]" in limited[-1]


def test_a_fork_parts_at_the_edit_and_marks_the_old_replies_after_it():
    pinned = play(load_data(scenario(ONE, "Action: calc[2]", "Action: calc[3]", DONE)))
    edited = play(load_data(scenario(ONE, "Action: calc[9]", "Action: calc[8]", DONE)))
    assert first_difference(pinned, pinned) is None
    assert first_difference(pinned, edited) == Parting(2, "the replies differ")
    assert written_before(pinned, edited) == [4]


def test_a_script_with_no_reply_for_the_last_call_still_ends_at_the_limit():
    assert run(ONE, max_steps=1, on_limit="ask")["stop"] == "step-limit"


def native(*arguments):
    calls = [{"function": {"name": "calc", "arguments": each}} for each in arguments]
    return run_scenario({**scenario(json.dumps({"tool_calls": calls})), "format": "native"})


def test_the_transcripts_limit_holds_within_one_reply(monkeypatch):
    monkeypatch.setattr("react_core.limits.TRANSCRIPT_CHARACTERS", 5_000_000)
    result = native(*['{"x": "\'x\' * 100000"}'] * 300)
    assert result["stop"] == "aborted"
    assert sum(map(len, result["transcript"])) < 5_200_000


def test_an_infinite_argument_is_still_json():
    assert native('{"x": 1e999}')["steps"][0]["calls"][0]["input"] == {"x": "Infinity"}


def test_a_name_that_one_reply_calls_many_times_is_one_finding_and_one_fix():
    reply = json.dumps(
        {"tool_calls": [{"function": {"name": "calcs", "arguments": '{"x": "1"}'}}] * 3}
    )
    found = run_scenario({**scenario(reply), "format": "native"})["findings"]
    assert [f["fix"] for f in found if f["code"] == "unknown-tool"] == [
        reply.replace("calcs", "calc")
    ]


def test_a_broken_action_is_no_chains_answer():
    chain = {**scenario("Thought: x\nAction: calc(1)"), "strategy": {"name": "chain-of-thought"}}
    assert run_scenario(chain)["answer"] is None


def several(*calls, **policy):
    listed = [{"function": {"name": "calc", "arguments": {"x": x}}} for x in calls]
    keys = scenario(json.dumps({"tool_calls": listed}), "done", **policy)
    return run_scenario({**keys, "format": "native"})


def test_a_fatal_call_ends_the_run_even_beside_an_answer_tool():
    assert several("6*7", "1/0", answer_tools=["calc"], on_tool_error="abort")["stop"] == "aborted"


def test_one_and_true_are_different_calls():
    assert several(1, True, max_repeats=2)["stop"] == "answered"
    assert several(1, 1, max_repeats=2)["stop"] == "aborted"


def test_finishing_on_a_malformed_text_says_that_the_answer_is_empty():
    trace = play(load_data(scenario("hm", on_malformed="finish")))
    assert (trace.answer, "returns an empty answer" in trace.reason) == ("", True)
