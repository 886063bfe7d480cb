"""Each failure of native tool calling is underlined, explained and, if it can be, fixed."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core import make_agent, run_scenario, start
from react_core.diagnostics.breaking import with_fault
from react_core.diagnostics.findings import find
from react_core.diagnostics.wrappers import get_format
from react_core.messages import Call, edit_reply, parse_reply
from react_core.run import Act, Malformed
from react_core.scenario.report import unmet
from react_core.scenario.schema import Expect
from react_core.tools.functions import Functions
from react_core.trace import Part, Trace, finish
from tests.react_core.diagnostics.leaks import LEAKS


def ship(item: str, count: int):
    return f"{count} of {item} shipped"


def stock():
    return "hinge: 40"


FUNCTIONS = {"ship": ship, "stock": stock}
TOOLS = dict(Functions(FUNCTIONS).tools)
NATIVE = get_format("native")
SHIP = ("ship", {"item": "hinge", "count": 2})
GOOD = edit_reply("On it.", calls=(Call(*SHIP, "a"),), reasoning="Hm.")


def play(*replies, **settings):
    agent = make_agent(list(replies), FUNCTIONS, format="native", **settings)
    return Trace.ending_with(Part("", agent, finish(agent, start(agent, "Ship 2 hinges."))))


def findings(*replies, **settings):
    return {found.code: found for found in find(play(*replies, **settings)) if found.step == 1}


def calls(reply):
    return [(call.tool, call.input) for call in NATIVE.parse(reply, TOOLS).calls]


def underlined(reply, found):
    return [reply[slice(*span)].replace('\\"', '"') for span in found.spans]


@pytest.mark.parametrize(
    ("fault", "code", "says", "marks"),
    [
        ("unknown-tool", "unknown-tool", "nearest real tool is ship", ["ship_v2"]),
        ("invalid-json", "malformed", "single quotes", ["'item'", "'hinge'", "'count'"]),
        ("wrong-type", "bad-arguments", 'item is the list ["hinge"]', ['["hinge"]']),
        ("quoted-number", "bad-arguments", "should be an integer", ['"2"']),
        ("missing-argument", "bad-arguments", "ship needs count", ['{"item": "hinge"}']),
        ("run-together", "malformed", "two JSON objects", [json.dumps(SHIP[1])]),
        ("duplicate-id", "duplicate-id", "“a” used again", ["a", "a"]),
        ("cut-off-call", "cut-off", "had not finished", [': "hinge", "']),
    ],
)
def test_a_fault_is_explained_underlined_and_fixed(fault, code, says, marks):
    broken = with_fault(GOOD, TOOLS, fault)
    found = findings(broken, GOOD)[code]
    assert says in found.message
    assert underlined(broken, found) == marks
    assert calls(found.fix) == [SHIP]
    assert not findings(found.fix)
    fixed = json.loads(found.fix)
    assert (fixed["content"], fixed["reasoning_content"]) == ("On it.", "Hm.")
    assert fixed["tool_calls"][0]["id"] == "a"


@pytest.mark.parametrize("fault", ["missing-argument", "cut-off-call", "empty-reply"])
def test_no_fix_makes_up_what_the_model_never_wrote(fault):
    found = findings(with_fault(GOOD, TOOLS, fault), "Sorry.")
    assert found and [each.fix for each in found.values()] == [None] * len(found)


def test_a_cut_off_answer_is_not_passed_as_whole():
    found = findings(with_fault("Two hinges were shipped.", TOOLS, "cut-off-answer"))
    assert "took the fragment for the whole answer" in found["cut-off"].message


def test_a_fault_that_does_not_apply_gives_nothing():
    no_arguments = edit_reply("", calls=(Call("stock", {}, "a"),))
    assert with_fault(no_arguments, TOOLS, "wrong-type") is None
    assert with_fault(no_arguments, TOOLS, "missing-argument") is None
    assert with_fault(no_arguments, TOOLS, "cut-off-answer") is None
    assert with_fault("Done.", TOOLS, "invalid-json") is None
    for fault in ("invalid-json", "cut-off-call"):
        assert isinstance(NATIVE.parse(with_fault(no_arguments, {}, fault), TOOLS), Malformed)


@pytest.mark.parametrize("family", LEAKS)
def test_a_leaked_call_is_found_in_each_family_of_markup(family):
    leak = LEAKS[family]
    words = "" if leak.startswith("[ship") else "On it.\n"
    for reply in (words + leak, json.dumps({"content": words + leak})):
        found = findings(reply)["action-ignored"]
        assert 'ship(item="hinge", count=2) and stock() never ran' in found.message
        assert calls(found.fix) == [SHIP, ("stock", {})]
        assert json.loads(found.fix)["content"] == (words.strip() or None)
        marked = parse_reply(reply).text_field.from_reply((found.spans[0][0], found.spans[-1][1]))
        assert (words + leak)[slice(*marked)] == leak
    assert isinstance(play(leak, reader="forgiving").steps[0].decision, Act)


@pytest.mark.parametrize(
    "answer",
    [
        'Qwen writes `<tool_call>{"name": "ship", "arguments": {}}</tool_call>` to call a tool.',
        "The marker <function=NAME> opens a call, and [TOOL_CALLS] is Mistral's.",
        "[sic(ish)] is how I would put it.",
        "Import functools[1] first.",
    ],
)
def test_an_answer_about_the_markup_is_no_leak(answer):
    assert "action-ignored" not in findings(answer)


def test_a_leak_keeps_the_names_of_its_arguments_with_no_such_tool():
    found = findings("<function=count>\n<parameter=item>\nhinge\n</parameter>\n</function>")
    assert calls(found["action-ignored"].fix) == [("count", {"item": "hinge"})]


def test_a_leak_counts_against_an_expectation():
    trace = play(LEAKS["DeepSeek V4"])
    assert unmet(Expect(findings=[]), trace, find(trace)) != []


def test_a_call_inside_the_reasoning_explains_an_empty_reply():
    reply = json.dumps({"content": "", "reasoning_content": "So: " + LEAKS["Hermes, Qwen"]})
    found = findings(reply)["malformed"]
    assert found.title == "The call is in the reasoning"
    assert calls(found.fix) == [SHIP, ("stock", {})]


@pytest.mark.parametrize(
    ("reply", "content"),
    [
        ('{"role": "assistant", "content": ""}', ""),
        ('{"content": null, "tool_calls": [], "finish_reason": "stop"}', ""),
        ('{"content": "", "toolcalls": [1]}', '{"content": "", "toolcalls": [1]}'),
    ],
)
def test_only_an_empty_reply_goes_back_to_the_model_empty(reply, content):
    (piece,) = get_format("native").render(1, reply, [])
    assert json.loads(piece.sent) == {"role": "assistant", "content": content}


def test_a_marker_stuck_to_a_name_is_pointed_out():
    found = findings(edit_reply("", calls=(Call("stock</arg_value>", {}, "a"),)))["unknown-tool"]
    assert "marker </arg_value>" in found.message and calls(found.fix) == [("stock", {})]


def test_the_forgiving_reader_does_not_run_what_is_only_likely():
    broken = with_fault(GOOD, TOOLS, "run-together")
    assert findings(broken, reader="forgiving")["malformed"].fix


def test_only_a_call_that_the_log_has_is_unanswered():
    def codes(logged):
        recorded = [{"tool": "ship", "arguments": json.dumps(logged)}]
        scenario = {"question": "?", "format": "native", "replies": [GOOD], "recorded": recorded}
        return [found["code"] for found in run_scenario(scenario)["findings"]]

    assert "call-unanswered" in codes(SHIP[1])
    assert "call-unanswered" not in codes({"item": "bolt"})


@given(content=st.text(), arguments=st.text(), ascii=st.booleans(), data=st.data())
def test_a_place_in_a_field_is_the_same_text_in_the_reply(content, arguments, ascii, data):
    call = {"function": {"arguments": arguments, "name": "ship"}}
    reply = json.dumps({"tool_calls": [call], "content": content}, ensure_ascii=ascii, indent=1)
    message = parse_reply(reply)
    fields = message.text_field, message.call_fields[0].arguments
    for field, text in zip(fields, (content, arguments), strict=True):
        span = tuple(sorted(data.draw(st.integers(0, len(text))) for _ in range(2)))
        assert json.loads(f'"{reply[slice(*field.to_reply(span))]}"') == text[slice(*span)]
        assert field.from_reply(field.to_reply(span)) == span


def test_damaged_markup_and_arguments_never_raise_and_their_fixes_read():
    chance = random.Random(12)
    for text in [*LEAKS.values(), json.dumps(SHIP[1])] * 12:
        start, end = sorted(chance.randrange(len(text) + 1) for _ in range(2))
        damaged = text[:start] + chance.choice(["", text[end:], text[start:end] + text[start:]])
        for reply in (damaged, edit_reply("", calls=(Call("ship", damaged, "a"),))):
            for found in findings(reply).values():
                assert all(0 <= a < b <= len(reply) for a, b in found.spans), reply
                assert not (found.fix and isinstance(NATIVE.parse(found.fix, TOOLS), Malformed))


@pytest.mark.parametrize("preset", ["langgraph", "openai-agents", "pydantic-ai"])
def test_a_finding_says_what_the_framework_did_with_the_arguments(preset):
    def under(fault):
        return findings(with_fault(GOOD, TOOLS, fault), "Done.", policy={"preset": preset})

    assert "converted" in under("quoted-number")["bad-arguments"].message
    assert "never ran" in under("wrong-type")["bad-arguments"].message
    assert under("invalid-json").keys() == {"malformed"}


@pytest.mark.parametrize(
    ("arguments", "codes"), [("{}", ["tool-error", "bad-arguments"]), ('{"x": ""}', [])]
)
def test_a_native_call_with_no_input_has_lost_no_text(arguments, codes):
    call = {"id": "1", "function": {"name": "f", "arguments": arguments}}
    replies = [json.dumps({"tool_calls": [call]}), "It did not work."]
    keys = {"question": "?", "format": "native", "tools": "def f(x): pass", "replies": replies}
    assert [f["code"] for f in run_scenario(keys)["findings"] if f["step"] == 1] == codes
