"""What the real frameworks dump, in each of the ways in which their users dump it."""

import json
import pprint
from functools import cache

import pytest

from react_core.diagnostics.findings import find
from react_core.errors import InputError
from react_core.logs import import_runs
from tests.react_core.logs.replaying import (
    calls,
    found,
    only_run,
    oracle,
    replay,
    statuses,
)

GOOD, BY_ZERO, WRONG_TYPE = '{"a": 84, "b": 2}', '{"a": 84, "b": 0}', '{"a": "é", "b": 2}'


def agents():
    return oracle("tests.react_core.logs.real_agents")


def script(name):
    calling, saying = agents().calling, agents().saying
    return {
        "recovers": [
            calling(WRONG_TYPE),
            calling(GOOD, BY_ZERO.replace("0", "4"), content="Hm."),
            saying("42"),
        ],
        "one bad call": [calling(GOOD, '{"a": '), saying("42")],
        "raises": [calling(WRONG_TYPE), calling(BY_ZERO)],
        "unknown": [calling(GOOD, name="div")] * 2,
        "unknown then answers": [calling(GOOD, name="div"), saying("I cannot.")],
        "bad json": [calling('{"a": 84,')],
        "nearly json": [calling(GOOD[:-1])],
        "cut off": [calling(GOOD), saying("It is 4", "length")],
        "loops": [calling(GOOD)] * 9,
    }[name]


@cache
def outcome(framework, name, **options):
    oracle({"langgraph": "langchain", "openai_agents": "agents"}.get(framework, framework))
    return getattr(agents(), f"run_{framework}")(script(name), **options)


def pydantic_json(messages):
    return oracle("pydantic_ai.messages").ModelMessagesTypeAdapter.dump_json(messages)


def as_otlp(spans):
    """Laid out as in opentelemetry-proto's examples/trace.json."""

    def pairs(attributes):
        names = {str: "stringValue", int: "intValue", bool: "boolValue", float: "doubleValue"}

        def wrapped(value):
            if isinstance(value, tuple):
                return {"arrayValue": {"values": list(map(wrapped, value))}}
            return {names[type(value)]: str(value) if type(value) is int else value}

        return [{"key": key, "value": wrapped(value)} for key, value in attributes.items()]

    listed = [
        {
            "traceId": f"{span.context.trace_id:032x}",
            "name": span.name,
            "startTimeUnixNano": str(span.start_time),
            "attributes": pairs(span.attributes),
            "events": [{"name": e.name, "attributes": pairs(e.attributes)} for e in span.events],
            "status": {"code": span.status.status_code.value},
        }
        for span in reversed(spans)
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]})


def pretty(messages, colours=False):
    return "".join(f"{message.pretty_repr(colours)}\n" for message in messages)


DUMPS = {
    "langgraph": {
        "messages_to_dict": lambda o: json.dumps(
            oracle("langchain_core.messages").messages_to_dict(o.messages), indent=2
        ),
        "model_dump": lambda o: repr([message.model_dump() for message in o.messages]),
        "model_dump_json": lambda o: "\n".join(message.model_dump_json() for message in o.messages),
        "dumps": lambda o: oracle("langchain_core.load").dumps(
            {"messages": o.messages}, pretty=True
        ),
        "printed state": lambda o: repr({"messages": o.messages}),
        "pprint": lambda o: pprint.pformat({"messages": o.messages}),
        "each state": lambda o: "\n".join(
            repr({"messages": o.messages[: n + 1]}) for n in range(len(o.messages))
        ),
        "each update": lambda o: "\n".join(repr({"node": {"messages": [m]}}) for m in o.messages),
        "each message": lambda o: "\n".join(map(str, o.messages)),
        "default=str": lambda o: json.dumps({"messages": o.messages}, default=str),
        "debug": lambda o: "\n".join(
            f"[updates] { {'node': [m]} }\n" * bool(n) + f"[values] {o.messages[: n + 1]}"
            for n, m in enumerate(o.messages)
        ),
        "pretty_print": lambda o: pretty(o.messages),
        "pretty_print in a notebook": lambda o: pretty(o.messages, True),
        "pretty_print of each state": lambda o: "".join(
            pretty(o.messages[: n + 1]) for n in range(len(o.messages))
        ),
    },
    "openai_agents": {
        "json": lambda o: json.dumps(o.messages, indent=2),
        "printed": lambda o: repr(o.messages),
        "pprint": lambda o: pprint.pformat(o.messages, width=40),
        "result": lambda o: repr(o.given),
    },
    "pydantic_ai": {
        "json": lambda o: pydantic_json(o.messages).decode(),
        "printed bytes": lambda o: f"Messages: {pydantic_json(o.messages)}",
        "printed": lambda o: repr(o.messages),
        "pprint": lambda o: pprint.pformat(o.messages),
        "console spans": lambda o: "\n".join(span.to_json() for span in o.spans),
        "OTLP spans": lambda o: as_otlp(o.spans),
    },
}


def each_dump(*frameworks):
    pairs = [(name, way) for name in frameworks or DUMPS for way in DUMPS[name]]
    return pytest.mark.parametrize(("framework", "way"), pairs)


def dump(framework, way, name, **options):
    ran = outcome(framework, name, **options)
    return DUMPS[framework][way](ran) + ("" if "spans" in way else f"\n{ran.traceback}")


@each_dump()
def test_a_run_that_recovers(framework, way):
    run = only_run(dump(framework, way, "recovers"))
    trace = replay(run)
    assert (run.scenario.question, trace.answer) == (agents().QUESTION, "42")
    assert statuses(trace) == [["tool-error"], ["ok", "ok"], []]
    assert calls(trace)[0][:2] == ("divide", {"a": "é", "b": 2})
    assert calls(trace)[1:] == [
        ("divide", {"a": 84, "b": 2}, "42.0"),
        ("divide", {"a": 84, "b": 4}, "21.0"),
    ]
    assert json.loads(run.scenario.replies[1])["content"] == "Hm."
    assert run.scenario.recorded_from == ("" if "pretty_print" in way else "scripted")


@each_dump("langgraph", "pydantic_ai")
def test_no_schema_is_made_up_for_a_dump_that_has_none(framework, way):
    run = only_run(dump(framework, way, "recovers"))
    assert any(tool.parameters for tool in run.scenario.tool_schemas) == ("spans" in way)
    assert statuses(replay(run))[0] == ["tool-error"]


@each_dump("langgraph", "pydantic_ai")
def test_an_unknown_tools_refusal_gives_the_real_names(framework, way):
    trace = replay(only_run(dump(framework, way, "unknown then answers")))
    assert find(trace)[0].advice == "Call one of: divide."


@each_dump()
def test_one_bad_call_leaves_the_other_its_result(framework, way):
    trace = replay(only_run(dump(framework, way, "one bad call")))
    assert (statuses(trace), calls(trace)[0][2]) == ([["ok", "malformed"], []], "42.0")


@each_dump("langgraph", "pydantic_ai")
def test_a_tool_that_raises_ends_the_run_at_its_step(framework, way):
    trace = replay(only_run(dump(framework, way, "raises")))
    last = trace.steps[-1].observations[0]
    assert (trace.stop, statuses(trace)) == ("aborted", [["tool-error"], ["tool-error"]])
    assert (last.result.failure.type, last.result.text) == ("ZeroDivisionError", "division by zero")


def test_a_traceback_may_come_ahead_of_the_messages():
    ran = outcome("pydantic_ai", "raises")
    assert "ZeroDivisionError" in replay(only_run(f"{ran.traceback}{ran.messages}")).reason


@each_dump("openai_agents", "pydantic_ai")
def test_an_unknown_tool_that_raises(framework, way):
    trace = replay(only_run(dump(framework, way, "unknown")))
    assert (trace.stop, statuses(trace)[-1]) == ("aborted", ["unknown-tool"])
    assert ("unknown-tool", 1) in found(trace)


@each_dump("langgraph")
@pytest.mark.parametrize("name", ["bad json", "nearly json"])
def test_langgraphs_silent_end_at_bad_json(framework, way, name):
    trace = replay(only_run(dump(framework, way, name)))
    assert (trace.stop, found(trace)) == ("aborted", {("malformed", 1)})


def test_an_exception_printed_with_repr_ends_the_run_too():
    ran = outcome("pydantic_ai", "raises")
    trace = replay(only_run(f"An error occurred: {ran.given!r}\nmessages: {ran.messages}"))
    assert trace.steps[-1].observations[0].result.failure.type == "ZeroDivisionError"


def test_a_threads_history_is_one_run():
    saver = oracle("langgraph.checkpoint.memory").InMemorySaver()
    graph = agents().langgraph_agent(script("recovers"), checkpointer=saver)
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"messages": [("user", agents().QUESTION)]}, thread)
    trace = replay(only_run("\n".join(map(str, graph.get_state_history(thread)))))
    assert statuses(trace) == [["tool-error"], ["ok", "ok"], []]


def test_the_agents_sdks_result_has_the_schema_and_its_summary_says_what_to_print():
    result = outcome("openai_agents", "recovers").given
    assert ("bad-arguments", 1) in found(replay(only_run(repr(result))))
    assert len(calls(replay(only_run(result.to_state().to_string())))) == 3
    with pytest.raises(InputError, match=r"print result\.to_input_list"):
        import_runs(str(result))


@pytest.mark.parametrize(
    ("framework", "way"),
    [("langgraph", "dumps"), ("pydantic_ai", "json"), ("pydantic_ai", "console spans")],
)
def test_a_cut_off_answer_keeps_its_finish_reason(framework, way):
    assert ("cut-off", 2) in found(replay(only_run(dump(framework, way, "cut off"))))


@pytest.mark.parametrize(
    ("framework", "way", "limit"),
    [
        ("langgraph", "pretty_print", {"recursion_limit": 6}),
        ("openai_agents", "json", {"max_turns": 3}),
    ],
)
def test_a_frameworks_limit_is_a_step_limit(framework, way, limit):
    trace = replay(only_run(dump(framework, way, "loops", **limit)))
    assert (trace.stop, statuses(trace)) == ("step-limit", [["ok"]] * 3)


@pytest.mark.parametrize("way", ["console spans", "OTLP spans"])
def test_spans_give_the_instructions_and_the_schema(way):
    imported = import_runs(dump("pydantic_ai", way, "recovers"))
    (run,) = imported.runs
    assert (run.scenario.instructions, imported.set_aside) == (agents().INSTRUCTIONS, [])
    assert ("bad-arguments", 1) in found(replay(run))


def test_spans_without_content_say_how_to_record_it():
    spans = [json.loads(span.to_json()) for span in outcome("pydantic_ai", "recovers").spans]
    for span in spans:
        span["attributes"] = {"gen_ai.operation.name": span["attributes"]["gen_ai.operation.name"]}
    with pytest.raises(InputError, match="CAPTURE_MESSAGE_CONTENT"):
        import_runs(json.dumps(spans))


def test_spans_with_numbered_attributes():
    attributes = {
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "Halve 84.",
        "gen_ai.prompt.1.role": "assistant",
        "gen_ai.prompt.1.tool_calls.0.id": "a",
        "gen_ai.prompt.1.tool_calls.0.name": "divide",
        "gen_ai.prompt.1.tool_calls.0.arguments": GOOD,
        "gen_ai.prompt.2.role": "tool",
        "gen_ai.prompt.2.tool_call_id": "a",
        "gen_ai.prompt.2.content": "42.0",
        "gen_ai.completion.0.content": "42",
    }
    trace = replay(only_run(json.dumps({"name": "openai.chat", "attributes": attributes})))
    assert (calls(trace), trace.answer) == ([("divide", json.loads(GOOD), "42.0")], "42")


def test_pydantic_ais_structured_output_is_the_answer():
    oracle("pydantic_ai")
    reply = agents().calling('{"response": 42}', name="final_result")
    ran = agents().run_pydantic_ai([reply], output_type=int)
    assert replay(only_run(repr(ran.messages))).answer == '{"response": 42}'


def test_langgraphs_structured_response_is_the_answer():
    oracle("langchain")
    shape = oracle("pydantic").create_model("Quotient", value=int)
    reply = agents().calling('{"value": 42}', name="Quotient")
    state = agents().langgraph_agent([reply], response_format=shape).invoke({"messages": "84 / 2?"})
    assert replay(only_run(repr(state))).answer == '{"value": 42}'


def test_a_stream_of_tokens_is_refused_and_their_sum_is_read():
    chunk = oracle("langchain_core.messages").AIMessageChunk
    first, second = (chunk(text, id="run-1") for text in ("It is ", "42."))
    with pytest.raises(InputError, match=r"line 2: .*stream_mode"):
        import_runs(f"{first, {}}\n{second, {}}")
    assert replay(only_run(repr([("user", "84 / 2?"), first + second]))).answer == "It is 42."


def test_a_spans_messages_may_be_pasted_on_their_own():
    messages = outcome("pydantic_ai", "recovers").spans[-1].attributes["pydantic_ai.all_messages"]
    trace = replay(only_run(messages))
    assert (len(calls(trace)), trace.answer) == (3, "42")
