import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core.messages import Call, Message, edit_reply, parse_reply, same_reply, write_reply

WORDS = st.text(max_size=12) | st.sampled_from(['{"content": "x"}', '{"role": ', '{"a": 1}', "\\"])
CALLS = st.builds(Call, WORDS, WORDS, WORDS)
MESSAGES = st.builds(
    Message,
    st.just("assistant"),
    WORDS,
    st.lists(CALLS, max_size=3).map(tuple),
    WORDS,
    st.sampled_from(["", "length"]),
)


def calling(arguments, **keys):
    call = {"id": "a", "function": {"name": "add", "arguments": arguments}}
    return json.dumps({"tool_calls": [call], **keys})


@settings(derandomize=True, max_examples=150, deadline=None)
@given(MESSAGES)
def test_what_is_written_is_read_back_and_each_field_is_found(message):
    reply = write_reply(message)
    read = parse_reply(reply)
    assert read == message
    assert (read.text_field.text, read.reasoning_field.text) == (message.text, message.reasoning)
    for call, fields in zip(message.calls, read.call_fields, strict=True):
        found = [json.loads(f'"{reply[slice(*field.span)]}"') for field in fields]
        assert found == [call.id, call.tool, call.input]


@pytest.mark.parametrize(
    "answer", ['{"name": "Ann", "role": "admin"}', '{"title": "Hi", "content": "Dear Ann"}', "4"]
)
def test_an_answer_in_json_is_text(answer):
    assert parse_reply(answer) == Message("assistant", answer)


@pytest.mark.parametrize("reply", ['{"content": ', '{"content": 3}', '{"tool_calls": [{}]}'])
def test_a_broken_message_is_its_own_text(reply):
    message = parse_reply(reply)
    assert (message.broken, message.text, message.call_fields) == (True, reply, ())


@pytest.mark.parametrize("arguments", [None, "", {}, "{}"])
def test_no_arguments_are_an_empty_object(arguments):
    assert parse_reply(calling(arguments)).decoded_calls() == (Call("add", {}, "a"),)


def test_replies_are_compared_by_what_they_say():
    reply = calling('{"a":1,"b":2}')
    assert same_reply(reply, calling({"b": 2, "a": 1}, role="assistant", content=None))
    assert same_reply("4", '{"role": "assistant", "content": "4"}')
    assert not same_reply(reply, calling({"a": 1.0, "b": 2}))
    assert not same_reply(reply, calling({"a": 1, "b": 2}, finish_reason="length"))
    assert not same_reply(calling('{"a": 1'), calling('{"a": 2'))


def test_an_edit_keeps_what_a_server_wants_back():
    reply = calling("{}", reasoning_content="", extra_content={"signature": "s"}, refusal=None)
    edited = json.loads(edit_reply(reply, text="Adding."))
    assert edited["content"] == "Adding."
    assert (edited["reasoning_content"], edited["extra_content"]) == ("", {"signature": "s"})


def test_a_part_whose_text_is_null_adds_nothing():
    assert parse_reply('{"content": [{"text": null}, {"text": "a"}]}').text == "a"
