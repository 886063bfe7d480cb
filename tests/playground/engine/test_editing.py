"""Break it, a change of format, a trial call, and native messages as the page gets them."""

import json

import pytest

from playground.engine import ToolRunner, bundled
from react_core.messages import Call, Message, edit_reply, parse_reply
from react_core.tools.sandbox import Sandbox
from tests.react_core.diagnostics.leaks import LEAKS
from tests.react_core.formats.strategies import NAMES

TOOLS = '''
def ship(item: str, count: int):
    """Ships some of a part."""
    return f"{count} of {item} shipped"

def stock():
    return "hinge: 40"

def weather(city):
    return f"Sun in {city}"

def calc(expression):
    return eval(expression)
'''
SUM = ["Thought: Add.\nAction: calc[2+2]", "Final Answer: 4"]
NATIVE_FAILURES = (
    *("bad JSON", "a wrong type", "a missing argument", "two objects run together"),
    *("a repeated id", "an empty reply", "the token limit", "leaked into the text"),
)


def draft(*replies, **keys):
    return {"question": "What is 2+2?", "tools": TOOLS, "replies": list(replies), **keys}


def calling(tool, **arguments):
    return edit_reply("On it.", calls=[Call(tool, arguments, "a")])


def first_step(ask, draft):
    return ask("run", draft=draft)["view"]["steps"][0]


def codes(step):
    return [finding["code"] for finding in step.get("findings", [])]


def menu(ask, draft):
    return ask("breakages", draft=draft, text=draft["replies"][0], number=1)["entries"]


def underlined(step):
    fields = step["pieces"][0]["fields"]
    parts = [fields["content"], *(part for call in fields["calls"] for part in call.values())]
    spans = [(part, span) for part in parts for f in part.get("faults", []) for span in f["spans"]]
    return [part["text"][slice(*span)] for part, span in spans]


@pytest.mark.parametrize("format", NAMES)
def test_every_entry_of_break_it_gives_the_finding_that_it_names(ask, format):
    settings = {"format": format, "tools": TOOLS[TOOLS.index("def calc") :]}
    healthy = ask("convert", draft=draft(*SUM), name=format)["replies"]
    if format == "self-ask":  # which names no tool
        healthy = ["Follow up: 2+2"]
    entries = menu(ask, draft(*healthy, **settings))
    assert {"malformed", "tool-error", "invented-observation"} <= {code for _, code, _ in entries}
    for label, code, reply in entries:
        assert code in codes(first_step(ask, draft(reply, **settings))), label


@pytest.mark.parametrize(
    ("label", "badge", "found"),
    [
        ("Make the tool raise", "tool raised", ["tool-error"]),
        ("Call with a missing argument", "bad arguments", ["bad-arguments"]),
        ("Cut at the token limit", "malformed", ["cut-off"]),
        ("Use a repeated id", "duplicate id", ["duplicate-id", "repeated-action"]),
    ],
)
def test_a_break_of_a_call_with_two_arguments_leads_with_its_own_cause(ask, label, badge, found):
    settings = {"format": "native", "tools": "def divide(a: int, b: int): return a / b"}
    healthy = edit_reply("", calls=[Call("divide", {"a": 8, "b": 2}, "c")])
    broken = {entry[0]: entry[2] for entry in menu(ask, draft(healthy, **settings))}
    step = first_step(ask, draft(broken[label], **settings))
    assert (step["badge"], [finding["code"] for finding in step["findings"]]) == (badge, found)


@pytest.mark.parametrize(
    ("reply", "tools"),
    [
        (calling("ship", item="hinge", count=2), TOOLS),
        (calling("stock"), TOOLS),
        ("It is sunny.", TOOLS),
        (calling("weather", city="Oslo"), "def weather(city):\n    return 'sunny'"),
    ],
    ids=["typed", "no arguments", "an answer", "no annotation"],
)
def test_break_it_offers_all_eight_native_failures(ask, reply, tools):
    entries = menu(ask, draft(reply, format="native", tools=tools))
    for failure in NATIVE_FAILURES:
        [(code, broken)] = [entry[1:] for entry in entries if failure in entry[0]]
        step = first_step(ask, draft(broken, format="native", tools=tools))
        [finding] = [each for each in step["findings"] if each["code"] == code]
        if failure != "an empty reply":
            assert underlined(step) if "fields" in step["pieces"][0] else finding["spans"], failure


def test_a_fault_is_underlined_in_the_unescaped_arguments_and_its_fix_is_taken_apart(ask):
    step = first_step(ask, draft(calling("ship", item='😀 "é"', count="2"), format="native"))
    assert underlined(step) == ['"2"']
    [call] = step["findings"][0]["fields"]["calls"]
    assert json.loads(call["arguments"]["text"]) == {"item": '😀 "é"', "count": 2}


def test_each_family_of_leak_is_underlined_in_the_text_and_fixed(ask):
    for family, leak in LEAKS.items():
        step = first_step(ask, draft(Message("assistant", leak).json, format="native"))
        assert underlined(step), family
        calls = step["findings"][0]["fields"]["calls"]
        assert [call["name"]["text"] for call in calls] == ["ship", "stock"], family


def test_only_a_whole_message_in_a_chat_format_is_taken_apart(ask):
    message = calling("stock")
    for reply, format in ((message, "classic"), (message[:-3], "native"), ("Four.", "native")):
        assert "fields" not in first_step(ask, draft(reply, format=format))["pieces"][0]


def test_the_model_is_shown_schemas_only_in_a_chat_format(ask):
    assert ask("run", draft=draft())["view"]["parts"][0]["schemas"] == []
    ship = ask("run", draft=draft(format="native"))["view"]["parts"][0]["schemas"][0]["function"]
    assert ship["description"] == "Ships some of a part."
    assert ship["parameters"]["properties"]["count"] == {"type": "integer"}


@pytest.mark.parametrize(
    "strategy",
    [{"name": "conversation", "follow_ups": ["And?"]}, {"name": "plan-and-execute"}],
)
def test_all_that_a_chat_format_sends_is_a_message(ask, strategy):
    script = draft("1. Add.", "4", "4", format="native", strategy=strategy)
    parts = [part for part in ask("run", draft=script)["view"]["parts"] if part["chat"]]
    assert all(json.loads(piece["message"])["role"] for piece in parts[-1]["opening"])


def test_the_picker_has_a_group_of_native_failures(ask):
    names = [name for group, name, _ in ask("setup")["examples"] if group == "Native failures"]
    drafts = [bundled.examples()[name].scenario.as_data() for name in names]
    views = [ask("run", draft=each)["view"] for each in drafts]
    found = {code for view in views for step in view["steps"] for code in codes(step)}
    assert found >= {"malformed", "bad-arguments", "duplicate-id", "cut-off", "action-ignored"}


@pytest.mark.parametrize(
    ("tools", "action", "result"),
    [
        ("def add(a, b):\n    return a + b", "add[2, 3]", "5"),
        ("def add(a: int, b: int = 1):\n    return a + b", "add[2, 3]", "5"),
        ("def double(n: int):\n    return n * 2", "double[21]", "42"),
        ("def half(n):\n    return n / 2", "half[21]", "10.5"),
    ],
)
def test_one_switch_makes_a_call_work(ask, tools, action, result):
    script = draft(f"Thought: Go.\nAction: {action}", tools=tools)
    cause = first_step(ask, script)["findings"][0]
    assert cause["code"] == "bad-arguments"
    replies = ask("convert", draft=script, name=cause["format"])["replies"]
    step = first_step(ask, {**script, "format": cause["format"], "replies": replies})
    assert (step["calls"][0]["result"], codes(step)) == (result, [])


@pytest.mark.parametrize(
    ("tools", "badge", "is_silent"),
    [
        ("def f(a, b):\n    return a + b", "bad arguments", False),
        ("def f(n: int):\n    return n / 2", "tool raised", False),
        ("def f(n: int):\n    return n * 2", "bad arguments", True),
    ],
)
def test_bad_arguments_are_said_to_raise_only_where_they_did(ask, tools, badge, is_silent):
    view = ask("run", draft=draft("Thought: Go.\nAction: f[21]", tools=tools))["view"]
    assert view["steps"][0]["badge"] == badge
    assert ("raised no error" in view["outcome"]["detail"]) == is_silent


def test_no_switch_is_offered_where_the_strategy_has_its_own_format(ask):
    script = draft("Follow up: hinge, 2", strategy={"name": "self-ask"})
    cause = first_step(ask, script)["findings"][0]
    assert (cause["code"], cause["format"]) == ("bad-arguments", None)


@pytest.mark.parametrize("format", NAMES)
def test_a_new_reply_calls_a_tool_that_its_format_can_call(ask, format):
    tools = "def search(query):\n    return 'found'"
    if format != "self-ask":
        tools = f"def add(a: int, b: int):\n    return a + b\n{tools}"
    starter = ask("run", draft=draft(format=format, tools=tools))["starter"]
    assert first_step(ask, draft(starter, format=format, tools=tools))["statuses"] == ["ok"]


@pytest.mark.parametrize("source", [name for name in NAMES if name != "self-ask"])
def test_a_script_says_which_format_it_is_in_whatever_is_set(ask, source):
    replies = ask("convert", draft=draft(*SUM), name=source)["replies"]
    assert ask("convert", draft=draft(*replies, format="xml"), name=source)["changed"] == []
    if source != "classic":
        back = ask("convert", draft=draft(*replies, format="self-ask"), name="classic")
        assert (back["replies"], back["sources"], back["leftAlone"]) == (SUM, [source], [])


def test_a_rewrite_counts_only_what_it_changed(ask):
    in_xml = "<tool>calc</tool><tool_input>1</tool_input>"
    reactive = {"rules": [{"contains": "Error", "reply": SUM[0]}], "default": SUM[1]}
    script = draft(SUM[0], in_xml, "I am not sure.", reactive, SUM[1])
    answer = ask("convert", draft=script, name="em-dash")
    assert (answer["changed"], answer["leftAlone"]) == ([1, 2, 4], [3])
    assert answer["sources"] == ["classic", "xml"]
    assert answer["replies"][3]["rules"][0]["reply"] == 'Thought: Add.\nAction: calc — "2+2"'
    assert answer["replies"][2::2] == ["I am not sure.", SUM[1]]


def test_a_trial_call_gives_a_result_or_the_line_that_raised(ask):
    assert ask("try", draft=draft(), name="calc", text="2+2")["text"] == "4"
    raised = ask("try", draft=draft(), name="calc", text="1/0")
    assert (raised["raised"], raised["line"]) == ("ZeroDivisionError", 13)


def test_a_name_that_does_not_exist_is_an_error(ask):
    assert "no tool called cal" in ask("try", draft=draft(), name="cal", text="")["error"]
    assert "no format called yaml" in ask("convert", draft=draft(), name="yaml")["error"]


@pytest.mark.parametrize("trusted", [None, pytest.fail], ids=["sandbox", "trusted"])
def test_a_fresh_server_answers_as_one_that_has_run_other_things(visiting, trusted):
    script = draft("Thought: Look.\nAction: weather[Oslo]")
    fresh, used = visiting(tools=ToolRunner(Sandbox, trusted)), visiting()
    used("run", draft=draft(tools="def weather(town):\n    return town"))
    for ask in (fresh, used):
        [reply] = ask("convert", draft=script, name="native")["replies"]
        assert parse_reply(reply).decoded_calls()[0].input == {"city": "Oslo"}
    details = {"draft": script, "text": script["replies"][0], "number": 1}
    assert visiting()("breakages", **details) == used("breakages", **details)


def test_a_rewrite_needs_only_the_tools_signatures_and_never_guesses_them(ask):
    script = draft("Thought: Look.\nAction: weather[Oslo]", tools=f"{TOOLS}\n1 / 0")
    assert "city" in ask("convert", draft=script, name="native")["replies"][0]
    error = ask("convert", draft={**script, "tools": "def weather(city"}, name="json")["error"]
    assert error.startswith("Mend the tool code first: ")


def test_a_tool_is_tried_with_named_arguments_which_the_policy_converts(ask):
    draft = {"question": "", "replies": [], "tools": "def twice(n: int, by=2): return n * by"}
    checking = draft | {"policy": {"preset": "pydantic-ai"}}
    tries = [(draft, "4"), (draft, '{"n": 4, "by": 3}'), (draft, '{"a": 1}'), (checking, "4")]
    results = [ask("try", draft=each, name="twice", text=text)["text"] for each, text in tries]
    assert results == ["44", "12", '{"a": 1}{"a": 1}', "8"]
