"""Each provider's messages, made by its own SDK's types, so that a wrong shape fails here."""

import json

import pytest
from pydantic import TypeAdapter

from react_core.logs.providers import history_of, read_item
from react_core.testing.recording import from_messages
from tests.react_core.logs.replaying import (
    calls,
    found,
    only_run,
    oracle,
    replay,
    statuses,
)

QUESTION, THOUGHT, FAILURE = "How many hinges and bolts?", "Look both up.", "The store is shut."
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
ITEMS = {"a": "hinge", "b": "bolt"}
TOOL = {"name": "stock", "description": "Counts."}


def checked(type, values):
    TypeAdapter(list[type]).validate_python(values)
    return values


def openai_chat():
    chat = oracle("openai.types.chat")
    listed = [
        {
            "id": id,
            "type": "function",
            "function": {"name": "stock", "arguments": json.dumps({"item": item})},
        }
        for id, item in ITEMS.items()
    ]
    return {
        "tools": checked(
            chat.ChatCompletionToolParam,
            [{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
        ),
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": QUESTION}]},
            chat.ChatCompletionMessage(
                role="assistant", tool_calls=listed, reasoning_content=THOUGHT
            ),
            {"role": "tool", "tool_call_id": "b", "content": json.dumps({"error": FAILURE})},
            {"role": "tool", "tool_call_id": "a", "content": "40"},
            chat.ChatCompletion(
                id="c",
                created=1,
                model="m",
                object="chat.completion",
                choices=[
                    {
                        "index": 0,
                        "finish_reason": "length",
                        "message": {"role": "assistant", "content": "40 hin"},
                    }
                ],
            ),
        ],
    }


def openai_responses():
    types = oracle("openai.types.responses")
    text = {"type": "output_text", "text": "40 hin", "annotations": []}
    outputs = [
        {"type": "function_call_output", "call_id": "b", "output": f"Error: {FAILURE}"},
        {
            "type": "function_call_output",
            "call_id": "a",
            "output": [{"type": "input_text", "text": "40"}],
        },
    ]
    return {
        "instructions": "Be brief.",
        "tools": checked(
            types.FunctionToolParam,
            [{"type": "function", **TOOL, "parameters": SCHEMA, "strict": False}],
        ),
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
            types.ResponseReasoningItem(
                id="r", type="reasoning", summary=[{"type": "summary_text", "text": THOUGHT}]
            ),
            *[
                types.ResponseFunctionToolCall(
                    type="function_call",
                    id=f"fc_{id}",
                    call_id=id,
                    name="stock",
                    arguments=json.dumps({"item": item}),
                )
                for id, item in ITEMS.items()
            ],
            *checked(types.response_input_item_param.FunctionCallOutput, outputs),
            types.ResponseOutputMessage(
                id="m", type="message", role="assistant", status="incomplete", content=[text]
            ),
        ],
    }


def anthropic():
    types = oracle("anthropic.types")
    uses = [
        types.ToolUseBlock(type="tool_use", id=id, name="stock", input={"item": item})
        for id, item in ITEMS.items()
    ]
    results = [
        {"type": "tool_result", "tool_use_id": "b", "content": FAILURE, "is_error": True},
        {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "40"}]},
    ]
    return {
        "system": [{"type": "text", "text": "Be brief."}],
        "tools": checked(types.ToolParam, [{**TOOL, "input_schema": SCHEMA}]),
        "messages": [
            {"role": "user", "content": QUESTION},
            {
                "role": "assistant",
                "content": [
                    types.ThinkingBlock(type="thinking", thinking=THOUGHT, signature="s"),
                    *uses,
                ],
            },
            {"role": "user", "content": checked(types.ToolResultBlockParam, results)},
            types.Message(
                id="m",
                type="message",
                role="assistant",
                model="m",
                stop_reason="max_tokens",
                content=[{"type": "text", "text": "40 hin"}],
                usage={"input_tokens": 1, "output_tokens": 1},
            ),
        ],
    }


def gemini():
    types = oracle("google.genai.types")
    Content, Part = types.Content, types.Part
    asks = [Part.from_function_call(name="stock", args={"item": item}) for item in ITEMS.values()]
    gives = [
        Part.from_function_response(name="stock", response=given)
        for given in ({"result": 40}, {"error": FAILURE})
    ]
    last = types.Candidate(
        content=Content(role="model", parts=[Part(text="40 hin")]), finish_reason="MAX_TOKENS"
    )
    return {
        "system_instruction": Content(parts=[Part(text="Be brief.")]),
        "tools": [
            types.Tool(function_declarations=[types.FunctionDeclaration(**TOOL, parameters=SCHEMA)])
        ],
        "contents": [
            Content(role="user", parts=[Part(text=QUESTION)]),
            Content(role="model", parts=[Part(text=THOUGHT, thought=True), *asks]),
            Content(role="user", parts=gives),
            types.GenerateContentResponse(candidates=[last]),
        ],
    }


def as_json(body, **options):
    return json.dumps(
        body, default=lambda value: value.model_dump(mode="json", **options), indent=1
    )


WAYS = {
    "json": as_json,
    "as sent": lambda body: as_json(body, by_alias=True, exclude_none=True),
    "printed": repr,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("make", [openai_chat, openai_responses, anthropic, gemini])
def test_one_run_in_each_providers_shape(make, way):
    run = only_run(WAYS[way](make()))
    scenario, trace = run.scenario, replay(run)
    (hinge, bolt), (tool,) = calls(trace), scenario.tool_schemas
    assert (scenario.question, scenario.instructions, trace.answer) == (
        QUESTION,
        "Be brief.",
        "40 hin",
    )
    assert (hinge[1], "40" in hinge[2]) == ({"item": "hinge"}, True)
    assert (bolt[1], FAILURE in bolt[2]) == ({"item": "bolt"}, True)
    assert (statuses(trace), run.notes) == ([["ok", "tool-error"], []], ())
    assert json.loads(scenario.replies[0])["reasoning_content"] == THOUGHT
    assert ("cut-off", 2) in found(trace)
    assert (tool.name, tool.description, json.loads(tool.parameters)) == (*TOOL.values(), SCHEMA)
    assert trace.parts[0].agent.toolbox.tools["stock"].schema == SCHEMA


@pytest.mark.parametrize("make", [openai_chat, openai_responses, anthropic, gemini])
def test_a_request_is_the_scenario_that_its_log_would_be(make):
    text = as_json(make())
    body = json.loads(text)
    messages = [message for item in history_of(body) for message in read_item(item)]
    logged, asked = only_run(text).scenario, from_messages(messages, body)
    own = {"description", "tokens"}
    assert asked.model_dump(exclude=own) == logged.model_dump(exclude=own)


def test_every_kind_of_responses_item_that_calls_or_returns_is_read_as_one():
    items = oracle("openai.types.responses").ResponseOutputItem.__origin__.__args__
    kinds = {item.model_fields["type"].annotation.__args__[0] for item in items}
    ending = {"_call": "assistant", "_call_output": "tool"}
    wanted = {kind: role for kind in kinds for end, role in ending.items() if kind.endswith(end)}
    assert len(wanted) > 10
    assert {kind: read_item({"type": kind, "call_id": "a"})[0].role for kind in wanted} == wanted


def test_a_tool_that_the_provider_runs_returns_inside_the_reply():
    error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    blocks = [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": error},
        {"type": "text", "text": "No idea."},
    ]
    checked(oracle("anthropic.types").ContentBlock, blocks)
    trace = replay(only_run(json.dumps([{"role": "assistant", "content": blocks}])))
    assert (statuses(trace), trace.answer) == ([["tool-error"], []], "No idea.")


def test_a_thought_signature_goes_back_with_its_call():
    part = {"functionCall": {"name": "stock", "args": {}}, "thoughtSignature": "c2ln"}
    trace = replay(only_run(json.dumps([{"role": "model", "parts": [part]}])))
    (call,) = json.loads(trace.steps[0].entries[0].sent)["tool_calls"]
    assert call["extra_content"] == {"google": {"thought_signature": "c2ln"}}
