import sys

import pytest

from react_core.errors import InputError
from react_core.models import reactive
from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data
from react_core.tools.functions import Functions

YES, NO = "Final Answer: yes", "Final Answer: no"


def branching(*rules, default=NO):
    return {"rules": [{"reply": YES, **rule} for rule in rules], "default": default}


def prepared(*replies, **keys):
    scenario = load_data({"question": "q", "replies": list(replies), **keys})
    return scenario, build_agent(scenario, lambda _: Functions({"echo": lambda text: text}))


def run(*replies, **keys):
    return play(*prepared(*replies, **keys))


@pytest.mark.parametrize(
    ("rule", "note"),
    [
        ({"contains": "try calc"}, 'Rule 1: the observation contains "try calc"'),
        ({"matches": r"(?i)^TRY \w+$"}, r'Rule 1: the observation matches "(?i)^TRY \w+$"'),
        ({"when": "reply", "contains": "echo["}, 'Rule 1: the previous reply contains "echo["'),
        ({"when": "reply", "matches": "^Act"}, 'Rule 1: the previous reply matches "^Act"'),
        ({"contains": "echo["}, "Default: no rule of this reply applies"),
        ({"contains": "Try calc"}, "Default: no rule of this reply applies"),
        ({"contains": "try.calc"}, "Default: no rule of this reply applies"),
    ],
)
def test_the_note_says_what_chose_the_reply(rule, note):
    written = run("Action: echo[try calc]", branching(rule)).steps[1].raw_reply
    assert (written.note, written.text) == (note, YES if note.startswith("Rule") else NO)


def test_the_first_rule_that_holds_wins():
    reply = branching({"contains": "z"}, {"contains": "b"}, {"contains": "a", "reply": NO})
    assert run("Action: echo[ab]", reply).steps[1].raw_reply.note.startswith("Rule 2:")


def test_before_any_step_there_is_nothing_to_test():
    assert run(branching({"matches": ""}, {"when": "reply", "contains": ""})).answer == "no"


def test_a_rule_cannot_see_past_the_cap_on_an_observation():
    replies = "Action: echo[hay hay needle]", branching({"contains": "needle"})
    assert run(*replies).answer == "yes"
    assert run(*replies, policy={"max_observation": 7}).answer == "no"


def test_a_rule_cannot_see_past_the_stop_sequence():
    replies = "Action: echo[a]\nObservation: 7", branching({"when": "reply", "contains": "7"})
    assert run(*replies).answer == "yes"
    assert run(*replies, policy={"stop_sequence": True}).answer == "no"


def test_an_observation_outlasts_a_lone_thought_unless_the_window_hides_it():
    replies = "Action: echo[a]", "Thought: hmm", branching({"contains": "a"})
    assert run(*replies, thoughts="sparse").answer == "yes"
    assert run(*replies, thoughts="sparse", policy={"window": 1}).answer == "no"


def test_only_the_last_observation_counts():
    assert run("Action: echo[a]", "Action: echo[b]", branching({"contains": "a"})).answer == "no"


def test_a_slow_pattern_ends_the_run_and_keeps_its_steps(monkeypatch):
    monkeypatch.setattr(reactive, "PATTERN_SECONDS", 0.05)
    trace = run(
        f"Action: echo[{'a' * 200}b]", branching({"contains": "z"}, {"matches": "(a|aa)+$"})
    )
    assert (trace.stop, len(trace.steps)) == ("aborted", 1)
    assert "rule 2 of reply 2" in trace.reason


def test_patterns_that_are_each_quick_enough_share_one_allowance(monkeypatch):
    monkeypatch.setattr(reactive, "PATTERN_SECONDS", 0.2)
    act = f"Action: echo[{'a' * 18}b]"
    trace = run(act, *[branching({"matches": "(a|aa)+$"}, default=act)] * 999, max_steps=1000)
    assert trace.stop == "aborted"
    assert 2 < len(trace.steps) < 1000


def test_playing_again_does_not_use_up_the_allowance(monkeypatch):
    ticks = iter(range(1000))
    monkeypatch.setattr(reactive, "thread_time", lambda: next(ticks) / 10)
    scenario, agent = prepared("Action: echo[a]", branching({"matches": "a"}))
    assert [play(scenario, agent).answer for _ in range(20)] == ["yes"] * 20


def test_an_invalid_pattern_is_refused_with_its_place():
    with pytest.raises(InputError, match=r"^reply 2, rule 2: the pattern is not a valid .*missing"):
        prepared("a", branching({"contains": "("}, {"matches": "("}))


def test_patterns_work_without_the_regex_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "regex", None)
    assert run("Action: echo[a1]", branching({"matches": r"a\d"})).answer == "yes"
    with pytest.raises(InputError, match="not a valid"):
        prepared(branching({"matches": "[a"}))
