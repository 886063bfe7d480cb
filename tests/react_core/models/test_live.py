import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import get_ident

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core import make_agent, start
from react_core.agent import Parameter, Request, Tool
from react_core.models.chat import tool_schema
from react_core.models.exchange import Exchange
from react_core.models.live import Live
from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data, load_text
from react_core.scenario.recorded import with_new_replies
from react_core.scenario.save import to_toml
from react_core.tools.functions import Functions
from tests.standin import Fails, Says, Stalls, StandIn, Streams, chunk

KEY = "sk-test/0123456789abcdef"
ACT, ANSWER = "Thought: I shout.\nAction: shout[hi]", "Final Answer: HI"


def shout(text: str, times: int = 1):
    """Takes text and returns it in capitals."""
    return text.upper() * times


def scenario_of(**keys):
    return load_data({"question": "Shout hi.", "replies": [], **keys})


def run(live, on_text=None, **keys):
    scenario = scenario_of(**keys)
    agent = build_agent(scenario, lambda _: Functions({"shout": shout}), live)
    return play(scenario, replace(agent, on_text=on_text))


@pytest.fixture
def server():
    with StandIn() as standin:
        yield standin


def ask(server, *script, key=KEY, timeout=20, **keys):
    server.script.extend(script)
    return run(Live(server.url, "tiny", key, timeout), **keys)


def test_a_text_format_sends_its_instructions_and_the_transcript(server):
    trace = ask(server, ACT, ANSWER)
    assert (trace.answer, trace.stop) == ("HI", "answered")
    instructions = trace.parts[0].agent.instructions
    assert shout.__doc__ in instructions
    assert server.requests[1].body == {
        "model": "tiny",
        "stream": True,
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": f"Question: Shout hi.\n{ACT}\nObservation: HI"},
        ],
    }
    assert server.requests[1].headers["authorization"] == f"Bearer {KEY}"


def test_fragments_reach_the_calling_thread_before_the_reply_is_whole(server):
    live, heard = Live(server.url, "tiny"), []

    def on_text(text):
        heard.append((text, get_ident()))
        if len(heard) == 2:
            live.cancel()

    server.script.append(Says("one two", then="stall"))
    assert run(live, on_text).stop == "aborted"
    assert heard == [("one", get_ident()), (" two", get_ident())]


def test_native_sends_schemas_and_gets_tool_calls(server):
    calls = (("shout", '{"text": "hi", "times": 2}'), ("shout", '{"text": "é"}'))
    trace = ask(server, Says("Both.", calls), "HIHI É", format="native")
    assert trace.answer == "HIHI É"
    body = server.requests[1].body
    properties = {"text": {"type": "string"}, "times": {"type": "integer"}}
    parameters = {"type": "object", "properties": properties, "required": ["text"]}
    function = {"name": "shout", "description": shout.__doc__, "parameters": parameters}
    assert body["tools"] == [{"type": "function", "function": function}]
    _, question, assistant, *results = body["messages"]
    assert question == {"role": "user", "content": "Shout hi."}
    assert assistant["content"] == "Both."
    assert [call["id"] for call in assistant["tool_calls"]] == ["call_0", "call_1"]
    assert results == [
        {"role": "tool", "tool_call_id": "call_0", "content": "HIHI"},
        {"role": "tool", "tool_call_id": "call_1", "content": "É"},
    ]


@pytest.mark.parametrize(
    ("annotation", "schema"),
    [
        ("", {"type": "string"}),
        ("float | None", {"anyOf": [{"type": "number"}, {"type": "null"}]}),
        ("bool", {"type": "boolean"}),
        ("dict", {"type": "object"}),
        ("list", {"type": "array", "items": {"type": "string"}}),
        ("list[int]", {"type": "array", "items": {"type": "integer"}}),
    ],
)
def test_annotations_become_json_types(annotation, schema):
    tool = Tool("t", "", (Parameter("p", annotation=annotation),))
    assert tool_schema(tool)["function"]["parameters"]["properties"] == {"p": schema}


def part(arguments, name=None, **head):
    return chunk({"tool_calls": [{**head, "function": {"name": name, "arguments": arguments}}]})


A, B = '{"text": "a"}', '{"text": "b"}'
HABITS = {
    "every index is 0": [part(A, "shout", index=0, id="x"), part(B, "shout", index=0, id="y")],
    "no index or id": [part(A, "shout"), part(B, "shout")],
    "objects": [part({"text": "a"}, "shout", index=0), part({"text": "b"}, "shout", index=1)],
    "interleaved": [
        part(A[:4], "shout", index=0, id="x"),
        part(B[:4], "shout", index=1, id="y"),
        part(A[4:], index=0),
        part(B[4:], "shout", index=1, id="y"),
    ],
}


@pytest.mark.parametrize("habit", HABITS)
def test_tool_calls_are_put_together_however_a_server_splits_them(server, habit):
    events = [{"choices": []}, *HABITS[habit], chunk({}, "tool_calls"), "[DONE]"]
    trace = ask(server, Streams(events), "done", format="native")
    assert [seen.text for seen in trace.steps[0].observations] == ["A", "B"]


def test_broken_arguments_are_the_models_mistake_not_the_servers(server):
    trace = ask(server, Says(calls=(("shout", "{text"),)), "done", format="native")
    assert (trace.steps[0].observations[0].status, trace.answer) == ("malformed", "done")


def test_a_server_that_cannot_stream(server):
    choice = {"message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}
    assert ask(server, Fails(200, body=json.dumps({"choices": [choice]}))).answer == "HI"


def test_a_stop_sequence_left_in_the_text_is_cut_and_ends_the_wait(server):
    rambling = Says(f"{ACT}\nObservation: made up", then="stall")
    trace = ask(server, rambling, ANSWER, policy={"stop_sequence": True})
    assert server.requests[0].body["stop"] == ["\nObservation:"]
    assert (trace.steps[0].reply, trace.answer) == (ACT, "HI")


def test_a_model_that_refuses_stop_is_asked_without_it_from_then_on(server):
    refusal = Fails(400, "Unsupported parameter: 'stop' is not supported with this model.")
    trace = ask(server, refusal, f"{ACT}\nObservation: no", ANSWER, policy={"stop_sequence": True})
    assert ["stop" in request.body for request in server.requests] == [True, False, False]
    assert (trace.steps[0].reply, trace.answer) == (ACT, "HI")


@pytest.mark.parametrize("stopped", [{"reasoning_content": "I expect"}, {"content": "<think>So"}])
def test_a_stop_inside_the_reasoning_is_asked_again_without_stop(server, stopped):
    policy, halted = {"stop_sequence": True}, Streams([chunk(stopped, "stop")])
    assert ask(server, halted, ACT, ANSWER, policy=policy).answer == "HI"
    assert ["stop" in request.body for request in server.requests] == [True, False, False]
    assert "inside the reasoning" in ask(server, halted, Fails(500), policy=policy).reason


def test_a_stop_sequence_inside_a_think_block_does_not_cut_the_reply(server):
    thinking = "<think>It will say\nObservation: HI\nso I call it.</think>\n"
    trace = ask(server, f"{thinking}{ACT}\nObservation: no", ANSWER, policy={"stop_sequence": True})
    assert [seen.text for seen in trace.steps[0].observations] == ["HI"]


def test_a_reply_of_nothing_but_reasoning(server):
    assert "only its reasoning" in ask(server, Streams([chunk({"reasoning": "Hm"}, "stop")])).reason


def test_done_ends_a_reply_that_has_no_finish_reason(server):
    assert ask(server, Streams([chunk({"content": ANSWER}), "[DONE]"])).answer == "HI"


def test_content_may_be_a_list_of_thinking_and_text(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [[thinking], [{"type": "text", "text": "Final Answer: "}], "HI"]
    trace = ask(server, Streams([*(chunk({"content": p}) for p in parts), chunk({}, "stop")]))
    assert trace.steps[0].reply == ANSWER


def test_reasoning_and_signatures_go_back_with_their_turn(server):
    signature = {"google": {"thought_signature": "c2ln"}}
    reasoning = [chunk({"reasoning_content": text}) for text in ("I will ", "shout.")]
    call = part(A, "shout", id="x", extra_content=signature)
    answer = [*reasoning, chunk({"content": "A"}, "stop")]
    replies = Streams([*reasoning, call, chunk({}, "stop")]), Streams(answer)
    assert ask(server, *replies, format="native").answer == "A"
    turn = server.requests[1].body["messages"][2]
    assert turn["reasoning_content"] == "I will shout."
    assert turn["tool_calls"][0]["extra_content"] == signature


def test_reasoning_under_another_name_is_not_sent_back(server):
    called = Streams([chunk({"reasoning": "Hm."}), part(A, "shout"), chunk({}, "stop")])
    ask(server, called, "A", format="native")
    assert server.requests[1].body["messages"][2].keys() == {"role", "content", "tool_calls"}


@pytest.mark.parametrize(
    ("fingerprint", "words", "warned"),
    [("fp_ollama", 9_000, True), ("fp_ollama", 9, False), ("fp_other", 9_000, False)],
)
def test_a_long_prompt_to_ollama_gets_a_warning(server, fingerprint, words, warned):
    events = [{**chunk({"content": ANSWER}, "stop"), "system_fingerprint": fingerprint}]
    trace = ask(server, Streams(events), question="a " * words)
    assert ("OLLAMA_CONTEXT_LENGTH" in trace.steps[0].raw_reply.note) == warned


@settings(max_examples=25)
@given(st.text(), st.sampled_from(["\n", "\r\n"]), st.integers(1, 80))
def test_a_response_reads_the_same_wherever_it_is_cut(text, newline, size):
    agent, text = make_agent([], {}), f"So {text}"
    events = [json.dumps(chunk({"content": letter}), ensure_ascii=False) for letter in text]
    lines = [": ping", *(f"data: {event}{newline}" for event in events), "data: [DONE]"]
    body, exchange = newline.join(lines), Exchange(Request(agent, start(agent, "q")), "", "tiny")
    exchange.begin(200, "text/event-stream")
    shown = [exchange.feed(body[at : at + size]) for at in range(0, len(body), size)]
    assert exchange.finish().text == "".join(shown) == text


RELAYED = {"error": {"message": "Failed", "metadata": {"raw": '{"error": "Upstream is down"}'}}}
DATE = "Wed, 21 Oct 2026 07:28:00 GMT"
FAILURES = {
    "401": (Fails(401), "refused the API key (401)"),
    "404": (Fails(404, "model not found"), 'no model "tiny"'),
    "429": (Fails(429, "Slow down"), "(429). Try again later. It said: Slow down"),
    "400": (Fails(400, "Context too long"), "(400). It said: Context too long"),
    "500": (Fails(500, body='{"error": "out of memory"}'), "(500). It said: out of memory"),
    "empty": (Says(" \n"), "The reply was empty."),
    "length": (Says("Final Answer: H", then="length"), "cut off after 15 characters: the model"),
    "filter": (Says("Final", then="content_filter"), "content filter"),
    "dropped": (Says("Final Answer: H", then="drop"), "cut off after 15 characters: the conn"),
    "no ending": (Streams([chunk({"content": ANSWER})]), "cut off"),
    "abort": (Says("Final Answer: H", then="abort"), "the server gave up"),
    "error": (Says("Final Answer: H", then="error"), "the server had an error"),
    "model_length": (Says("Final Answer: H", then="model_length"), "context is full"),
    "error in a choice": (
        Streams([chunk({"content": ANSWER}), {"choices": [{"error": {"message": "Gone"}}]}]),
        "part-way through the reply. It said: Gone",
    ),
    "cause in metadata": (Fails(502, body=json.dumps(RELAYED)), "It said: Upstream is down"),
    "wait": (Fails(429, headers={"Retry-After": "17"}), "Try again in 17 s."),
    "wait until": (Fails(503, headers={"Retry-After": DATE}), f"Try again after {DATE}."),
    "error in a list": (Fails(400, body='[{"error": {"message": "No"}}]'), "It said: No"),
    "endless": (Streams([chunk({"content": "a" * 600_000})] * 2), "limit of 1,000,000"),
    "error event": (Streams([{"error": {"message": "Crashed"}}]), "It said: Crashed"),
    "error as 200": (Fails(200, "Crashed"), "It said: Crashed"),
    "web page": (Fails(200, body="<html>Hello</html>"), "OpenAI-compatible"),
    "not JSON": (Streams(["<html>"]), "OpenAI-compatible"),
    "not a chunk": (Streams(["[1]"]), "OpenAI-compatible"),
    "not text": (Streams([chunk({"content": 7})]), "OpenAI-compatible"),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_has_a_reason_keeps_the_steps_and_is_not_retried(server, name):
    failure, reason = FAILURES[name]
    trace = ask(server, ACT, failure, ANSWER, policy={"stop_sequence": True})
    assert (trace.stop, len(trace.steps), len(server.requests)) == ("aborted", 1, 2)
    assert reason in trace.reason


def test_a_refused_connection():
    with StandIn() as gone:
        pass
    trace = run(Live(gone.url, "tiny"), replies=[ACT])
    assert (trace.stop, len(trace.steps)) == ("aborted", 1)
    assert f"Could not connect to {gone.url}" in trace.reason


@pytest.mark.parametrize("silence", [Stalls(), Says("Final", then="stall")])
def test_silence_times_out(server, silence):
    trace = ask(server, silence, timeout=0.5, replies=[ACT])
    assert (trace.stop, len(trace.steps)) == ("aborted", 1)
    assert "timed out: it sent nothing for 0.5 s" in trace.reason


def test_a_slow_reply_that_keeps_coming_does_not_time_out(server):
    assert ask(server, Says("so " * 30 + f"\n{ANSWER}", delay=0.05), timeout=1.2).answer == "HI"


@pytest.mark.parametrize("silence", [Stalls(), Says("Final", then="stall")])
def test_cancel_ends_a_stalled_call_and_hangs_up(server, silence):
    server.script.append(silence)
    live = Live(server.url, "tiny", timeout=30)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run, live, replies=[ACT])
        assert server.asked.wait(20)
        live.cancel()
        trace = running.result(5)
    assert (trace.stop, trace.reason, len(trace.steps)) == ("aborted", "You stopped the model.", 1)
    assert server.requests[0].abandoned.wait(5)
    assert (run(live).stop, len(server.requests)) == ("aborted", 1)


def test_an_exception_in_on_text_is_the_callers_and_hangs_up(server):
    with pytest.raises(ZeroDivisionError):
        ask(server, Says("Final", then="stall"), on_text=lambda text: 1 / 0)
    assert server.requests[0].abandoned.wait(5)


@pytest.mark.parametrize("key", [None, "", KEY])
def test_nothing_from_the_environment_is_sent(server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "hosts-own")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: hosts-own\nAuthorization: hosts-own")
    with StandIn() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        assert ask(server, ANSWER, key=key).answer == "HI"
    assert "hosts-own" not in repr(server.requests)
    assert server.requests[0].headers.get("authorization") == (f"Bearer {KEY}" if key else None)


def test_a_redirect_is_not_followed(server):
    with StandIn(ANSWER) as elsewhere:
        trace = ask(server, Fails(307, headers={"Location": f"{elsewhere.url}/chat/completions"}))
    assert not elsewhere.requests
    assert "redirected" in trace.reason


ECHOES = {
    "401": Fails(401, f"Incorrect key: {KEY[:12]}***{KEY[-4:]}"),
    "500": Fails(500, f"You sent {KEY}"),
    "at the cut": Fails(500, "." * 280 + KEY),
    "escaped": Fails(502, body=KEY.replace("/", "%2F")),
    "event": Streams([{"error": {"message": KEY}}]),
    "reply": Streams([*[chunk({"content": letter}) for letter in KEY], chunk({}, "stop")]),
    "arguments": Says(calls=(("shout", json.dumps({"text": KEY})),)),
}


@pytest.mark.parametrize("name", ECHOES)
def test_an_echoed_key_goes_no_further(server, name):
    heard = []
    trace = ask(server, ECHOES[name], on_text=heard.append, format="native")
    everything = repr(trace) + "".join(heard)
    assert KEY[:12] not in everything and KEY[-8:] not in everything
    assert ("[key]" in everything) == (name != "401")


def test_text_that_only_starts_like_the_key_is_all_streamed(server):
    heard = []
    ask(server, "Final Answer: sk-te ask", on_text=heard.append)
    assert "".join(heard) == "Final Answer: sk-te ask"


def test_a_placeholder_key_does_not_garble_a_reply(server):
    assert ask(server, "Final Answer: ollama", key="ollama").answer == "ollama"


@pytest.mark.parametrize(
    ("address", "model", "key", "reason"),
    [
        ("{host}", "tiny", None, "must look like"),
        ("", "tiny", None, "must look like"),
        ("ftp://{host}", "tiny", None, "must look like"),
        ("http://me:secret@{host}", "tiny", None, "must look like"),
        ("http://{host}?key=secret", "tiny", None, "must look like"),
        ("http://127.0.0.1:port/v1", "tiny", None, "must look like"),
        ("http://{host}", " ", None, "name is empty"),
        ("http://{host}", "tiny", "a\nsecret", "Copy it again"),
        ("http://{host}", "tiny", "“secret”", "Copy it again"),
    ],
)
def test_bad_settings_are_refused_before_any_request(server, address, model, key, reason):
    trace = run(Live(address.format(host=server.url.removeprefix("http://")), model, key))
    assert reason in trace.reason and "secret" not in trace.reason
    assert not server.requests


def test_recorded_replies_replay_to_the_same_transcript(server):
    halves = [chunk({"content": text}) for text in ("Final Answer: \ud83d", "\ude00 \ud83d\r")]
    trace = ask(server, ACT, Streams([*halves, chunk({}, "stop")]))
    saved = load_text(to_toml(with_new_replies(scenario_of(), trace, "tiny")))
    assert (saved.recorded_from, trace.answer) == ("tiny", "😀 \ufffd")
    assert run(None, replies=saved.replies).transcript == trace.transcript


def test_a_recording_says_where_the_models_replies_begin(server):
    trace = ask(server, ANSWER, replies=[ACT])
    saved = with_new_replies(scenario_of(replies=[ACT]), trace, "tiny")
    assert (saved.replies, saved.recorded_from) == ([ACT, ANSWER], "tiny, from reply 2")
    assert with_new_replies(scenario_of(replies=[ACT]), trace).recorded_from == ""


def test_httpx_is_not_imported_until_a_call():
    code = "import sys, react_core.models.live; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "cut", [Says("H", then="length"), Says(calls=(("shout", '{"te'),), then="length")]
)
@pytest.mark.parametrize(("rule", "ending"), [("observe", "answered"), ("abort", "aborted")])
def test_the_policy_decides_what_a_cut_off_native_reply_does(server, cut, rule, ending):
    trace = ask(server, cut, "HI", format="native", policy={"on_cut_off": rule})
    assert trace.stop == ending
    assert "cut off at the token limit" in trace.steps[0].observations[0].text
    assert all("finish_reason" not in json.dumps(sent.body) for sent in server.requests)
