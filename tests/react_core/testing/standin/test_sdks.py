"""The official SDKs read each reply as the script wrote it, streamed or not."""

import json
import re
from functools import partial

import openai
import pytest

from react_core.testing.routes import OVERFLOW
from react_core.testing.standin import MockResponse, StandIn, scripted_error
from tests.driver import missing

try:
    import anthropic
except ImportError:
    anthropic = None

ASKED = [{"role": "user", "content": "What is 12 ÷ 4?"}]
LONG = "Twelve shared among four\u2028is three 🍎 each, and nothing is left over."
GOOD, BROKEN = '{"a": 12, "b": 4, "note": "long enough for fragments"}', '{"a": 12, "b": '


def native(*arguments, **keys):
    calls = [
        {"id": "c1", "type": "function", "function": {"name": "divide", "arguments": text}}
        for text in arguments
    ]
    return json.dumps({"role": "assistant", "content": None, "tool_calls": calls, **keys})


def ask_chat(url, stream):
    client = openai.OpenAI(base_url=url, api_key="none", _strict_response_validation=True)
    if stream:
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        for chunk in client.chat.completions.create(model="m", messages=ASKED, stream=True):
            state.handle_chunk(chunk)
        choice = state.current_completion_snapshot.choices[0]
    else:
        choice = client.chat.completions.create(model="m", messages=ASKED).choices[0]
    calls = [(c.id, c.function.name, c.function.arguments) for c in choice.message.tool_calls or []]
    reasoning = getattr(choice.message, "reasoning_content", "")
    return choice.message.content or "", calls, reasoning, choice.finish_reason == "length"


def ask_responses(url, stream):
    client = openai.OpenAI(base_url=url, api_key="none", _strict_response_validation=True)
    if stream:
        events = list(client.responses.create(model="m", input=ASKED, stream=True))
        response = events[-1].response
        written = "".join(event.delta for event in events if event.type.endswith(".delta"))
    else:
        response = client.responses.create(model="m", input=ASKED)
    calls = [(i.call_id, i.name, i.arguments) for i in response.output if i.type == "function_call"]
    reasoning = "".join(i.summary[0].text for i in response.output if i.type == "reasoning")
    if stream:
        assert written == reasoning + response.output_text + "".join(c[2] for c in calls)
    return response.output_text, calls, reasoning, response.status == "incomplete"


def anthropic_client(url, **options):
    if anthropic is None:
        missing("the anthropic package is not installed")
    return anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key="none", **options)


def ask_anthropic(url, stream):
    client, asking = anthropic_client(url), {"model": "m", "max_tokens": 99, "messages": ASKED}
    if stream:
        with client.messages.stream(**asking) as events:
            raw = {}
            for event in events:
                if event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                    raw[event.index] = raw.get(event.index, "") + event.delta.partial_json
            message = events.get_final_message()
    else:
        message = client.messages.create(**asking)
        inputs = {n: b.input for n, b in enumerate(message.content) if b.type == "tool_use"}
        raw = {n: v if isinstance(v, str) else json.dumps(v) for n, v in inputs.items()}
    blocks = message.content
    return (
        "".join(block.text for block in blocks if block.type == "text"),
        [(blocks[n].id, blocks[n].name, text) for n, text in raw.items()],
        "".join(block.thinking for block in blocks if block.type == "thinking"),
        message.stop_reason == "max_tokens",
    )


ASKERS = [ask_chat, ask_responses, ask_anthropic]
CASES = {
    LONG: (LONG, [], "", False),
    "": ("", [], "", False),
    native(GOOD, content="So.", reasoning_content=LONG): (
        "So.",
        [("c1", "divide", GOOD)],
        LONG,
        False,
    ),
    native(GOOD, GOOD): ("", [("c1", "divide", GOOD)] * 2, "", False),
    native(BROKEN): ("", [("c1", "divide", BROKEN)], "", False),
    native(BROKEN, finish_reason="length"): ("", [("c1", "divide", BROKEN)], "", True),
    native(content="It is", finish_reason="length"): ("It is", [], "", True),
    native(GOOD)[:-9]: (native(GOOD)[:-9], [], "", False),
    '{"answer": 3}': ('{"answer": 3}', [], "", False),
}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("ask", ASKERS)
def test_each_reply_arrives_as_it_was_written(ask, stream):
    cases = dict(CASES)
    if ask is ask_anthropic and not stream:
        del cases[native(BROKEN)]
        cases[native(BROKEN, finish_reason="length")] = (
            "",
            [("c1", "divide", '{"a": 12}')],
            "",
            True,
        )
    with StandIn(list(cases)) as server:
        assert [ask(server.url, stream) for _ in cases] == list(cases.values())
        assert len(server.requests) == len(cases)


def creators(url):
    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    claude = anthropic_client(url, max_retries=0)
    return {
        "chat": partial(client.chat.completions.create, model="m", messages=ASKED),
        "responses": partial(client.responses.create, model="m", input=ASKED),
        "anthropic": partial(claude.messages.create, model="m", max_tokens=9, messages=ASKED),
    }


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("route", ["chat", "responses", "anthropic"])
def test_the_sdks_raise_their_own_errors_and_read_a_refusal(route, stream):
    errors = scripted_error(429, retry_after=2), scripted_error(500), scripted_error(400, OVERFLOW)
    refusal = json.dumps({"role": "assistant", "refusal": "Not that."})
    script = [
        *(MockResponse(error=error) for error in errors),
        MockResponse(LONG, drop=True),
        refusal,
    ]
    sdk, seen = anthropic if route == "anthropic" else openai, []
    with StandIn(script) as server:
        create = creators(server.url)[route]

        def ask():
            seen.clear()
            for part in create(stream=True) if stream else [create()]:
                seen.append(part.model_dump_json())

        with pytest.raises(sdk.RateLimitError) as limited:
            ask()
        assert limited.value.response.headers["retry-after"] == "2"
        with pytest.raises(sdk.InternalServerError):
            ask()
        with pytest.raises(
            sdk.BadRequestError, match=r"context (length|window)|prompt is too long"
        ):
            ask()
        with pytest.raises(Exception, match=r"Connection error|peer closed"):
            ask()
        assert ("Twelve" in str(seen), "left over" in str(seen)) == (stream, False)
        ask()
    if route == "chat":
        assert "".join(re.findall(r'"refusal":"(.*?)"', "".join(seen))) == "Not that."
    else:
        said = '"stop_reason":"refusal"' if route == "anthropic" else '"refusal":"Not that."'
        assert said in "".join(seen)


def test_what_frameworks_ask_by_the_way_uses_no_reply():
    with StandIn([]) as server:
        client = openai.OpenAI(
            base_url=server.url, api_key="none", _strict_response_validation=True
        )
        claude = anthropic_client(server.url)
        assert client.responses.input_tokens.count(model="m", input=LONG).input_tokens > 10
        assert claude.messages.count_tokens(model="m", messages=ASKED).input_tokens > 10
        assert client.models.retrieve("mine").id == claude.models.retrieve("mine").id == "mine"
        assert not server.requests


def test_the_responses_helper_puts_the_events_together():
    with StandIn([native(GOOD, content=LONG, reasoning_content="Hm.")]) as server:
        client = openai.OpenAI(base_url=server.url, api_key="none")
        with client.responses.stream(model="m", input="Go.") as events:
            response = events.get_final_response()
    assert [item.type for item in response.output] == ["reasoning", "message", "function_call"]
    assert (response.output_text, response.output[2].arguments) == (LONG, GOOD)
