import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.teaching.grading import grader
from playground.teaching.grading.grader import SOURCE_CHARACTERS, Cell, smaller
from playground.teaching.grading.rules import COUNT, FRESH_START, RULES, Script, expected
from react_core.tools.sandbox import Sandbox
from react_core.tools.trusted import Trusted
from tests.playground.teaching.grading.solutions import (
    APPEND,
    LOOP,
    NEEDS_A_PACKAGE,
    PLAIN,
    RIGHT,
    WRONG,
    edited,
    line_of,
)

both_modes = pytest.mark.parametrize("trusted", [False, True], ids=["sandbox", "trusted"])


def wrong(name):
    return edited(*WRONG[name][1:])


def grade(source, trusted=False):
    return grader.grade(source, Trusted if trusted else Sandbox)


def only_mistake(source, trusted=False):
    verdict = grade(source, trusted)
    assert verdict.status == "wrong"
    (mistake,) = verdict.mistakes
    return mistake


@pytest.mark.parametrize("name", RIGHT)
def test_right_solutions_are_accepted(name):
    verdict = grade(RIGHT[name])
    assert (verdict.status, len(verdict.held)) == ("right", len(RULES)), verdict


@pytest.mark.parametrize("name", WRONG)
def test_one_mistake_is_reported_once_under_its_rule(name):
    assert only_mistake(wrong(name)).code == WRONG[name][0]


def test_each_rule_has_a_wrong_solution_and_needs_only_earlier_rules():
    assert {code for code, *_ in WRONG.values()} == {rule.code for rule in (*RULES, FRESH_START)}
    for index, rule in enumerate(RULES):
        assert set(rule.needs) <= {earlier.code for earlier in RULES[:index]}


def test_the_real_function_uses_up_every_script_and_every_smaller_one():
    for script in RULES[-1].scripts:
        for each in (script, *list(smaller(script))[:3]):
            assert int(expected(each)[COUNT]) == len(each.replies)


def test_separate_mistakes_are_all_shown_and_do_not_cloud_each_other():
    source = edited("Unknown tool ", "No tool ", "range(max_steps)", "range(max_steps + 1)")
    unknown, limit = grade(source).mistakes
    assert (unknown.code, limit.code) == ("unknown-tool", "limit")
    assert [line.label for line in unknown.comparison if line.expected != line.actual] == [
        "transcript[2]"
    ]
    assert limit.message == "It called llm 2 times, not 1."


def test_the_script_is_shrunk():
    assert only_mistake(wrong("repr of the error")).script == Script(("Action: int[ten]",), 1)
    assert only_mistake(wrong("reply stripped")).script.replies == (" Thought: hmm ",)
    assert len(only_mistake(wrong("at most ten steps")).script.replies) == 11


def test_the_first_difference_is_marked_to_the_character():
    lines = only_mistake(wrong("colon after unknown tool")).comparison
    (line,) = [line for line in lines if line.first_difference]
    assert line.expected == Cell('"Observation: Unknown tool', "", ' search"')
    assert line.actual == Cell('"Observation: Unknown tool', ":", ' search"')


def test_a_package_that_the_sandbox_lacks_is_not_called_a_mistake():
    verdict = grade(NEEDS_A_PACKAGE)
    assert (verdict.status, verdict.line) == ("ungraded", 1) and "--trusted" in verdict.detail
    assert grade(NEEDS_A_PACKAGE, trusted=True).status == "right"


def test_a_solution_may_use_syntax_that_is_newer_than_the_hosts_python():
    assert grade(edited('"Question: " + question', 'f"{"Question"}: {question}"')).status == "right"


def test_a_solution_may_check_its_arguments_against_abstract_types():
    checking = edited(LOOP, f"assert isinstance(tools, Mapping)\n    {LOOP}")
    assert grade(f"from typing import Mapping\n{checking}").status == "right"


@both_modes
@pytest.mark.parametrize(
    ("changes", "message", "place"),
    [
        (('Unknown tool " + action', 'Unknown tool " + acton'), "NameError", "acton"),
        (("except Exception", "except KeyError"), "It raised ValueError", "str(tools"),
        ((".strip(), transcript", ".strip()"), "not the tuple", "return answer"),
        (("return None, transcript", "return None # é"), "It returned None", "# é"),
        ((APPEND, f'{APPEND}        while "é" or reply:\n            pass\n'), "never ends", "é"),
        (
            (LOOP, f"while(1):\n        n = 3\n        while n: n -= 1\n    {LOOP}"),
            "This loop never ends.",
            "while(1)",
        ),
        ((LOOP, f"while True:\n        llm('')\n    {LOOP}"), "never ends", "while True"),
        ((LOOP, f"exit(3)\n    {LOOP}"), "It raised SystemExit: 3", "exit(3)"),
    ],
)
def test_a_fault_has_its_line(changes, message, place, trusted):
    source = f'"""Mine."""\nfrom __future__ import annotations\n{edited(*changes)}'
    mistake = only_mistake(source, trusted)
    assert message in mistake.message
    assert mistake.line == line_of(place, source)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("for _ in range(10**12): pass", "stopped after 2 s"),
        ("for _ in range(10**12): llm('')", "never stops calling llm"),
        ("return run_react(llm, tools, question, max_steps)", "recursion never ends"),
        ("return None, ['x' * 1_100_000]", "far too long"),
        ("return", "without returning"),
    ],
)
def test_runaways_end_with_one_mistake(start, message):
    assert message in only_mistake(edited(LOOP, f"{start}\n    {LOOP}")).message


def test_an_escaped_tool_error_is_named_as_the_tools():
    mistake = only_mistake(source := wrong("catches too little"))
    assert mistake.message == "It did not catch the tool's KeyError: 'a'"
    assert mistake.line == line_of("str(tools", source)


@pytest.mark.parametrize(
    ("source", "message", "line"),
    [
        ("", "There is no function run_react(", None),
        (edited(LOOP, LOOP[:-1]), "SyntaxError", 5),
        (edited("def run_react", "def runReact"), "Should runReact have that name?", 3),
        (edited("def run_react", "async def run_react"), "not async", 3),
        (edited(", max_steps):", "):"), "four arguments", 3),
        (edited("llm, tools,", "tools, llm,"), "wrong order", 3),
        (edited("return answer", "yield answer"), "not yield", 3),
        ("class A:\n    def run_react(self): pass", "top level", 2),
        pytest.param("x = " + "+1" * 20_000, "nested too deeply", None, id="deep"),
        (f"{PLAIN}1 / 0", "ZeroDivisionError", 23),
        (f"{PLAIN}while True: pass", "never ends", 23),
        (f"{PLAIN}import time; time.sleep(60)", "stopped after 10 s", 23),
    ],
)
def test_a_solution_that_cannot_start_is_told_why(source, message, line):
    verdict = grade(source)
    assert (verdict.status, verdict.line) == ("wrong", line)
    assert message in verdict.detail


def test_what_was_printed_comes_with_the_mistake():
    source = edited(APPEND, f"{APPEND}        print('got', reply)\n", source=wrong("no str"))
    assert only_mistake(source).printed == "got Action: count[a]\n"


def test_size_and_total_time_are_bounded(monkeypatch):
    assert "over the limit" in grade(PLAIN + "#" * SOURCE_CHARACTERS).detail
    monkeypatch.setattr(grader, "TOTAL_SECONDS", -1)
    assert grade(PLAIN).status == "ungraded"


@settings(max_examples=25, deadline=None)
@given(st.integers(0, len(PLAIN)), st.integers(0, 30), st.text(max_size=3))
def test_any_damage_gets_a_verdict_in_the_learners_own_terms(start, length, text):
    source = PLAIN[:start] + text + PLAIN[start + length :]
    verdict = grade(source)
    assert "Stopped" not in repr(verdict) and "harness" not in repr(verdict)
    for each in (verdict, *verdict.mistakes):
        assert each.line is None or 1 <= each.line <= len(source.splitlines()) + 1


def test_a_no_break_space_is_named_since_it_cannot_be_seen():
    mistake = only_mistake(PLAIN.replace("Invalid format", "Invalid\N{NO-BREAK SPACE}format"))
    assert "has a no-break space" in mistake.message
