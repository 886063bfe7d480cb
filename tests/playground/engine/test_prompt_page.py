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
