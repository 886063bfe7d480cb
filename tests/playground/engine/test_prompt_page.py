import pytest

from tests.driver import CALC

DRAFT = {"question": "Q?", "replies": ["Action: calc[1+1]", "Final Answer: 2"], "tools": CALC}
ANSWERS = {"goal": "Find the total.", "stop_condition": "a tool has confirmed it"}


def write(ask, draft=DRAFT, examples=(), **answers):
    answer = ask("prompt", draft=draft, answers={**ANSWERS, **answers}, examples=examples)
    return answer["written"]


def test_every_choice_is_in_the_prompt(ask):
    written = write(ask, examples=[DRAFT], constraints=["Never guess"], max_calls=7, format="xml")
    for part in ("Find the total.", "Never guess", "7", "<tool>calc</tool>", "1+1"):
        assert part in written["prompt"]
    assert (written["tools"], written["findings"]) == (["calc"], [])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"max_calls": 2.5}, "whole number"),
        ({"max_calls": 0}, "at least 1"),
        ({"goal": " "}, "goal"),
        ({"draft": {**DRAFT, "tools": ""}}, "define at least one"),
        ({"draft": {**DRAFT, "tools": "def ("}}, "line 1"),
    ],
)
def test_what_cannot_make_a_prompt_is_named(ask, changes, words):
    written = write(ask, **changes)
    assert words in written["problem"]["message"]
    assert "prompt" not in written


def test_a_seventh_example_is_refused(ask):
    assert "at most 6" in ask("prompt", draft=DRAFT, answers=ANSWERS, examples=[DRAFT] * 7)["error"]


def used(ask, pasted, draft=DRAFT):
    checked = ask("prompt", draft=draft, answers=ANSWERS, examples=[], pasted=pasted)["checked"]
    return checked["instructions"], checked["unfilled"]


def test_a_template_is_filled_in_and_the_loop_adds_the_question(ask):
    template = (
        'For {company}:\n{tools}\nAction: one of [{tool_names}], as {{"a": 1}}\r\n\r\n'
        "Question: {input}\r\nThought:{agent_scratchpad}"
    )
    instructions, unfilled = used(ask, template)
    assert instructions.startswith("For {company}:\n- `calc` takes `")
    assert instructions.endswith('\nAction: one of [calc], as {"a": 1}')
    assert unfilled == ["{company}"]
    assert used(ask, "{{name}} {{{input}}}") == ("{name} {Q?}", [])
    assert used(ask, "Answer {input} well.") == ("Answer Q? well.", [])


@pytest.mark.parametrize(
    ("pasted", "format"),
    [
        ("Action: one of [{tool_names}]\r\nAction Input: its input", "action-input"),
        ("Never write Action Input: after an action.", None),
    ],
)
def test_a_prompt_switches_the_format_only_where_it_spells_one_out(ask, pasted, format):
    answer = ask("prompt", draft=DRAFT, answers=ANSWERS, examples=[], pasted=pasted)
    assert answer["checked"]["format"] == format


def test_what_cannot_be_filled_in_is_kept_and_named(ask):
    assert used(ask, "Use {tools}.", {**DRAFT, "tools": "def ("}) == ("Use {tools}.", ["{tools}"])
    plain = 'Write {"a": {"b": 1}} or {{x: 1}}.\n'
    assert used(ask, plain) == (plain, [])
