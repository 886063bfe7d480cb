import itertools
import json

import pytest

from react_core import start, stream
from react_core.agent import Request
from react_core.fork import Parting, first_difference, prompt_difference
from react_core.models.chat import request_body
from react_core.scenario.build import play
from react_core.scenario.load import load_data

SCRIPT = {
    "question": "Q?",
    "replies": ["Action: calc[1]", "Action: calc[2]", "Action: calc[1/0]", "Final Answer: 3"],
    "tools": "def calc(x):\n    return eval(x)\n",
}


def trace(**changes):
    return play(load_data({**SCRIPT, **changes}))


@pytest.mark.parametrize(
    ("changes", "step", "cause"),
    [
        ({"policy": {"window": 1}}, 3, "fewer of its earlier steps"),
        ({"instructions": "Be brief."}, 1, "instructions"),
        ({"strategy": {"name": "act-only"}}, 1, "instructions"),
        ({"question_label": "Claim"}, 1, "question"),
        ({"policy": {"stop_sequence": True}}, 1, "stop sequences"),
    ],
)
def test_prompts_can_differ_where_nothing_else_does(changes, step, cause):
    assert first_difference(trace(), trace(**changes)) is None
    parting = prompt_difference(trace(), trace(**changes))
    assert parting.step == step
    assert cause in parting.cause


def test_a_setting_that_never_comes_into_play_is_no_difference():
    other = trace(policy={"window": 3, "max_observation": 500})
    assert (first_difference(trace(), other), prompt_difference(trace(), other)) == (None, None)


@pytest.mark.parametrize(
    ("changes", "step", "after"),
    [
        ({"max_steps": 2}, 2, "step"),
        ({"max_steps": 2, "policy": {"on_limit": "ask"}}, 2, "step"),
        ({"max_steps": 0}, 0, "nothing"),
        ({"policy": {"answer_tools": ["calc"]}}, 1, "step"),
        ({"policy": {"on_tool_error": "abort"}}, 3, "reply"),
        ({"policy": {"tool_error_text": "No."}}, 3, "reply"),
        ({"format": "numbered"}, 1, "reply"),
        ({"replies": ["Action: calc[1]", "Final Answer: 1"]}, 2, "nothing"),
    ],
)
def test_the_runs_part_under_the_last_thing_that_they_share(changes, step, after):
    parting = first_difference(trace(), trace(**changes))
    assert (parting.step, parting.after) == (step, after)


def test_two_frameworks_that_stop_at_one_step_still_end_differently():
    left, right = (
        trace(max_steps=2, policy={"preset": preset}) for preset in ("langgraph", "pydantic-ai")
    )
    assert first_difference(left, right) == Parting(2, "the runs end differently", "step")


def all_that_is_sent_and_returned(played):
    agent = played.parts[0].agent
    runs = [start(agent, "Q?"), *stream(agent, start(agent, "Q?"))]
    sent = [request_body(Request(agent, run)) for run in runs[: len(played.steps)]]
    return sent, played.transcript, played.answer, played.stop, played.reason


def test_two_runs_are_called_the_same_exactly_when_they_are():
    policies = [{}, {"window": 1}, {"window": 2}, {"window": 9}, {"stop_sequence": True}]
    policies += [{"max_observation": 3}, {"blocked_tools": ["calc"]}, {"preset": "openai-agents"}]
    others = [{}, {"instructions": "none"}, {"max_steps": 2}, {"reader": "forgiving"}]
    traces = [trace(policy=policy, **other) for policy in policies for other in others]
    seen = [(played, all_that_is_sent_and_returned(played)) for played in traces]
    for (left, of_left), (right, of_right) in itertools.combinations(seen, 2):
        differs = first_difference(left, right) or prompt_difference(left, right)
        assert bool(differs) == (of_left != of_right)


def native(arguments, indent=None):
    call = {"function": {"name": "calc", "arguments": arguments}}
    return trace(format="native", replies=[json.dumps({"tool_calls": [call]}, indent=indent), "2"])


def test_native_replies_that_differ_only_in_spacing_do_not_part():
    assert first_difference(native('{"x":"1+1"}'), native('{ "x": "1+1" }', indent=2)) is None
    parting = first_difference(native('{"x":"1+1"}'), native('{"x":"1 + 1"}'))
    assert parting == Parting(1, "the replies differ")
