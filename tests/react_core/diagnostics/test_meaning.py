"""Every labelled case, against the targets for both readers."""

import pytest

from tests.react_core.diagnostics.cases import CASES
from tests.react_core.diagnostics.judging import load_cases

UNWRITABLE = ["no fix"]
TOO_FAR_GONE = ["not recovered", "no fix"]
KNOWN_SHORTFALLS = {
    "Thought: go\nAction: calc[1 +\n2 +\n3]": UNWRITABLE,
    "Thought 3: ok\nAction 3: Finish[Two towns:\nBath and Wells]": UNWRITABLE,
    'Action: search\nAction Input: film "Final Answer: The Quiz" cast': UNWRITABLE,
    "Thought: ok\nFinal Answer: The form has two fields, Action: and Action Input: "
    "which you fill in.": UNWRITABLE,
    "Action: calc[8 *\n7]": UNWRITABLE,
    "Action 2: Finish[Two shops.\nBoth shut.]": UNWRITABLE,
    "Action: search\nAction Input: Final Answer: quiz": UNWRITABLE,
    "Final Answer: The plan:\nAction: fly\nAction Input: wind": UNWRITABLE,
    '"action": "calc", "action_input": "8 * 7"': TOO_FAR_GONE,
}


@pytest.mark.parametrize("family", dict.fromkeys(case.family for case in CASES))
def test_each_family_is_read_as_it_was_meant(family):
    for case in CASES:
        if case.family == family:
            assert case.shortfalls() == KNOWN_SHORTFALLS.get(case.reply, []), case


def test_the_reported_failures_meet_every_target(shared_data):
    cases = load_cases(shared_data("replies.jsonl"))
    assert len(cases) > 70
    assert [(case.reply, missed) for case in cases if (missed := case.shortfalls())] == []
