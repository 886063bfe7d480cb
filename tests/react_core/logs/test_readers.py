"""Which reader gets a log, and what a new one has to do."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core.logs import import_runs
from react_core.logs.make import joined
from react_core.logs.providers import read_item
from react_core.messages import Call, Message
from react_core.testing.routes import Completion, anthropic, chat, responses
from tests.react_core.logs.replaying import calls, only_run, replay
from tests.react_core.logs.test_chats import CHAT, MADE

SPAN = {"name": "chat", "attributes": {"gen_ai.operation.name": "chat"}}


@pytest.mark.parametrize("key", ["messages", "traj", "our_own_name"])
def test_an_objects_one_list_of_messages_is_the_log(key):
    for wrapped in ({"id": 7, key: CHAT}, [{"id": 7, key: CHAT}]):
        assert calls(replay(only_run(json.dumps(wrapped)))) == MADE


@pytest.mark.parametrize(
    "unknown", [{"draft": CHAT, "final": CHAT}, {"spans": [{"data": {"sent": CHAT}}]}]
)
def test_other_json_is_not_searched_for_messages(unknown):
    with pytest.raises(ValueError, match="Codex: a rollout from "):
        import_runs(json.dumps(unknown))


@pytest.mark.parametrize("quoted", [CHAT, SPAN], ids=["messages", "a span"])
def test_json_in_an_observation_is_not_the_log(quoted):
    text = (
        f"Question: Why?\nAction: read[log]\nObservation: {json.dumps(quoted)}\nFinal Answer: So."
    )
    assert calls(replay(only_run(text))) == [("read", "log", json.dumps(quoted))]


def test_messages_after_a_label_that_starts_no_step_are_the_log():
    assert calls(replay(only_run(f"Observation: the program starts\n{json.dumps(CHAT)}"))) == MADE


def test_messages_beside_a_span_of_another_kind_are_the_log():
    other = {"name": "GET /", "attributes": {"url": "gen_ai.example"}}
    assert calls(replay(only_run(f"{json.dumps(other)}\n{json.dumps(CHAT)}"))) == MADE


@pytest.mark.parametrize("provider", [anthropic, chat, responses])
@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    text=st.text(),
    reasoning=st.text(),
    inputs=st.lists(st.dictionaries(st.text(), st.integers() | st.text()), max_size=3),
    finish_reason=st.sampled_from(["", "length", "content_filter"]),
)
def test_a_providers_response_reads_back_as_its_message(
    provider, text, reasoning, inputs, finish_reason
):
    made = tuple(Call("look", json.dumps(each), f"id{n}") for n, each in enumerate(inputs))
    sent = Message("assistant", text, made, reasoning, finish_reason)
    read = joined(read_item(provider.response(Completion(sent, 1, {}))))
    assert (read.text, read.reasoning) == (text, reasoning)
    assert read.decoded_calls() == sent.decoded_calls()
    assert read.finish_reason in ([finish_reason] if finish_reason else ["", "stop", "tool_calls"])
