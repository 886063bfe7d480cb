import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from playground.cli.main import app
from react_core import limits, run_scenario
from react_core.scenario.build import build_script, play
from react_core.scenario.load import load_data
from react_core.testing.recording import recorded
from react_core.testing.standin import StandIn
from tests.react_core.testing.standin.client import calling, chat, post

ASKED = {"role": "user", "content": "12 / 4?"}
BODY = {"messages": [ASKED], "input": "12 / 4?"}
ROUTES = ["chat/completions", "responses", "messages"]
NATIVE = load_data({"question": "", "format": "native", "replies": []})


@pytest.mark.parametrize("route", ROUTES)
def test_errors_have_the_providers_form_and_use_up_no_reply(route):
    with StandIn(["Three."]) as server:
        url = f"{server.url}/{route}"
        refused = [post(url, bad) for bad in ("{", "[]", b"\xff", {}, "[" * 9_999)]
        refused.append(post(url, "", Content_Length="-1"))
        refused.append(post(url, b" " * (limits.REQUEST_BYTES + 1)))
        assert (
            post(url, iter([b'{"messages": [{"role": "user", "content": "?"}],', b'"input": []}']))[
                0
            ]
            == 200
        )
        refused.append(post(url, BODY))
    assert [status for status, _ in refused] == [400] * 6 + [413, 400]
    for _, body in refused:
        assert body["error"]["message"] and body["error"]["type"]
        assert body.get("type") == ("error" if route == "messages" else None)
    assert "no reply 2" in refused[-1][1]["error"]["message"]
    assert play(recorded(server.exchanges, NATIVE)).answer == "Three."


def use(*ids):
    blocks = [{"type": "tool_use", "id": id, "name": "f", "input": {}} for id in ids]
    return {"role": "assistant", "content": blocks}


def results(*ids, ahead=()):
    blocks = [{"type": "tool_result", "tool_use_id": id, "content": "3"} for id in ids]
    return {"role": "user", "content": [*ahead, *blocks]}


CALLED = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f"}}]}
TOLD = {"role": "tool", "tool_call_id": "a", "content": ""}
CALL = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": ""}
FAILED = {"type": "tool_result", "tool_use_id": "a", "content": "", "is_error": True}
EMPTY = {"role": "assistant", "content": []}


@pytest.mark.parametrize(
    ("route", "history", "said"),
    [
        ("chat/completions", [CALLED, TOLD, CALLED, TOLD, {**EMPTY, "content": ""}, ASKED], ""),
        ("chat/completions", [CALLED], "did not have response messages: a"),
        ("chat/completions", [CALLED, ASKED, TOLD], "did not have response messages: a"),
        ("chat/completions", [TOLD], "must be a response to"),
        ("chat/completions", [CALLED, TOLD, TOLD], "Duplicate value"),
        ("chat/completions", [{**EMPTY, "content": None}, ASKED], "expected a string"),
        ("chat/completions", [CALLED, {**TOLD, "content": 3}], "expected a string"),
        ("responses", [CALL, ASKED, OUTPUT], ""),
        ("responses", [CALL, ASKED], "No tool output found for function call a"),
        ("responses", [OUTPUT], "No tool call found"),
        ("responses", [CALL, CALL, OUTPUT, OUTPUT], "Duplicate"),
        ("messages", [use("a", "b"), results("b"), results("a"), ASKED, EMPTY], ""),
        ("messages", [use("a", "b"), results("a")], "immediately after: b"),
        ("messages", [use("a"), results("a", ahead=[{"type": "text", "text": "x"}])], "after: a"),
        ("messages", [results("a")], "unexpected `tool_use_id`"),
        ("messages", [use("a"), {"role": "user", "content": [FAILED]}], "cannot be empty if"),
        ("messages", [use("a", "a"), results("a")], "must be unique"),
        ("messages", [EMPTY, ASKED], "messages.1: all messages must have non-empty content"),
        ("messages", [{**EMPTY, "content": [{"type": "text", "text": ""}]}, ASKED], "non-empty"),
    ],
)
def test_what_the_provider_refuses_is_refused_and_uses_no_reply(route, history, said):
    with StandIn(["Three."]) as server:
        url = f"{server.url}/{route}"
        status, body = post(url, dict.fromkeys(["messages", "input"], (ASKED, *history)))
        assert (status, post(url, BODY)[0]) == ((400, 200) if said else (200, 400))
    assert not said or said in body["error"]["message"]


def test_a_stored_response_keeps_its_calls_waiting():
    with StandIn([calling(), "Three."]) as server:
        url = f"{server.url}/responses"
        known = {"previous_response_id": post(url, BODY)[1]["id"]}
        assert "No tool output" in post(url, BODY | known)[1]["error"]["message"]
        assert "not found" in post(url, BODY | {"previous_response_id": "x"})[1]["error"]["message"]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"n": 3}, "`n`"),
        ({"functions": [{"name": "divide"}]}, "`functions`"),
        ({"tools": [{"type": "custom", "custom": {"name": "divide"}}]}, "custom tool"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(keys, named):
    with StandIn([calling()]) as server, pytest.raises(ConnectionError, match=named):
        chat(server.url, [ASKED], **keys)


def test_another_route_is_not_found():
    with StandIn([]) as server:
        status, body = post(f"{server.url}/embeddings", BODY)
    assert status == 404 and "/v1/messages" in body["error"]["message"]


def test_requests_at_once_get_a_reply_each():
    replies = [str(number) for number in range(20)]
    with StandIn(replies) as server, ThreadPoolExecutor(10) as threads:
        got = threads.map(lambda _: chat(server.url, [ASKED])["message"]["content"], replies)
        assert sorted(got, key=int) == replies


@pytest.mark.parametrize(
    "answer", ['{"name": "Ann", "role": "admin"}', '{"title": "Hi", "content": "Hello"}']
)
def test_an_answer_in_json_is_sent_as_text_though_it_has_a_messages_key(answer):
    with StandIn([answer]) as server:
        assert chat(server.url, [ASKED])["message"]["content"] == answer
    assert play(recorded(server.exchanges, NATIVE)).answer == answer


def test_a_stop_sequence_cuts_the_text():
    with StandIn(["Action: a[]\nObservation: made up"] * 2) as server:
        assert chat(server.url, [ASKED], stop="\nObs")["message"]["content"] == "Action: a[]"
        _, body = post(f"{server.url}/messages", {**BODY, "stop_sequences": ["up", "\nObs"]})
    assert (body["content"][0]["text"], body["stop_sequence"]) == ("Action: a[]", "\nObs")


def as_chat(first, result):
    told = {"role": "tool", "tool_call_id": "call_1_1", "content": result}
    return {"messages": [ASKED, first["choices"][0]["message"], told]}


def as_responses(first, result):
    told = {"type": "function_call_output", "call_id": "call_1_1", "output": result}
    return {"input": [ASKED, *first["output"], told]}


def as_stored(first, result):
    return {"input": as_responses(first, result)["input"][-1:], "previous_response_id": first["id"]}


def as_trimmed(first, result):
    return {"messages": as_chat(first, result)["messages"][1:]}


def as_anthropic(first, result):
    told = [{"type": "tool_result", "tool_use_id": "call_1_1", "content": result}]
    reply = {"role": "assistant", "content": first["content"]}
    return {"messages": [ASKED, reply, {"role": "user", "content": told}]}


@pytest.mark.parametrize(("result", "answer"), [("3.0", "Three."), ("oops", "No idea.")])
@pytest.mark.parametrize(
    ("route", "second"),
    [
        *zip(ROUTES, [as_chat, as_responses, as_anthropic], strict=True),
        ("responses", as_stored),
        ("chat/completions", as_trimmed),
    ],
)
def test_rules_read_what_the_agent_sent_and_the_recording_replays_it(route, second, result, answer):
    rules = {"rules": [{"matches": r"^3\.0$", "reply": "Three."}], "default": "No idea."}
    script = load_data({"question": "", "format": "native", "replies": [calling(), rules]})
    with StandIn(build_script(script.replies)) as server:
        _, first = post(
            f"{server.url}/{route}", BODY if route != "responses" else {"input": [ASKED]}
        )
        post(f"{server.url}/{route}", second(first, result))
    trace = play(recorded(server.exchanges, script))
    assert (trace.parts[0].run.question, trace.answer) == ("12 / 4?", answer)
    assert [seen.text for seen in trace.steps[0].observations] == [result]


def test_a_second_question_is_a_turn_of_the_recording():
    with StandIn(["Three.", "Yes."]) as server:
        first = chat(server.url, [{"role": "system", "content": "Be brief."}, ASKED])["message"]
        chat(server.url, [ASKED, first, {"role": "user", "content": "Sure?"}])
    scenario = recorded(server.exchanges, NATIVE)
    assert (scenario.instructions, scenario.recorded_from) == ("Be brief.", "")
    turns = [(part.run.question, part.run.answer) for part in play(scenario).parts]
    assert turns == [("12 / 4?", "Three."), ("Sure?", "Yes.")]


KEYS = st.sampled_from(["role", "content", "type", "function", "name", "id", "output", "text"])
WORDS = st.sampled_from(["user", "assistant", "tool", "tool_result", "function_call_output", "\0"])
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
MESSAGES = st.lists(st.fixed_dictionaries({"role": WORDS, "content": VALUES}), max_size=3)
BODIES = st.fixed_dictionaries(
    {"messages": MESSAGES}, optional=dict.fromkeys(["tools", "stop", "system", "input"], VALUES)
)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(ROUTES), BODIES), max_size=3), VALUES)
def test_any_requests_get_an_answer_and_can_be_recorded(requests, value):
    with StandIn([calling(), json.dumps({"tool_calls": value}), ""]) as server:
        statuses = [post(f"{server.url}/{route}", body)[0] for route, body in requests]
    assert set(statuses) <= {200, 400}
    scenario = recorded(server.exchanges, NATIVE)
    assert (scenario is not None) == (200 in statuses)
    assert scenario is None or play(scenario).steps


@pytest.fixture
def script(tmp_path):
    text = f"question = 'q'\nformat = 'native'\nreplies = ['{calling()}', 'Three.']"
    (tmp_path / "script.toml").write_text(text, "utf-8")
    return tmp_path / "script.toml"


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_the_command_serves_and_records_until_it_is_stopped(script):
    out = script.with_name("run.toml")
    out.write_text("earlier", "utf-8")
    command = [sys.executable, "-m", "playground.cli", "stand-in", script, "--record", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as serving:
        try:
            url = serving.stdout.readline().strip() + "/chat/completions"
            second = as_chat(post(url, BODY)[1], "3.0")
            assert [post(url, second)[0] for _ in range(2)] == [200, 400]
        finally:
            serving.send_signal(signal.SIGTERM)
    assert serving.returncode == 0
    result = run_scenario(out)
    assert (result["steps"][0]["calls"][0]["observation"], result["answer"]) == ("3.0", "Three.")
    assert [old.read_text("utf-8") for old in out.parent.glob("*.old*")] == ["earlier"]


def test_the_command_refuses_a_taken_port_and_to_record_over_its_script(script):
    with StandIn([]) as other:
        port = other.origin.rpartition(":")[2]
        taken = CliRunner().invoke(app, ["stand-in", str(script), "--port", port])
    over = CliRunner().invoke(app, ["stand-in", str(script), "--record", str(script)])
    assert (taken.exit_code, over.exit_code) == (2, 2)
    assert f"port {port} cannot be used" in taken.stderr and "would overwrite" in over.stderr


def test_a_client_that_waits_for_leave_to_send_gets_it():
    with StandIn(["Hi."]) as model:
        port = int(model.origin.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port), timeout=10) as client:
            client.sendall(b"POST /v1/messages HTTP/1.1\r\nExpect: 100-continue\r\n\r\n")
            assert client.recv(100).startswith(b"HTTP/1.1 100")
