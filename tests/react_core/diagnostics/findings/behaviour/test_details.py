"""What each finding says, and the edges of when it says it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core import run_scenario
from react_core.diagnostics.findings.transcript import thought_of
from react_core.diagnostics.forgiving.understand import understand
from react_core.formats import get_strict
from tests.react_core.diagnostics.findings.behaviour.transcripts import codes, findings, play
from tests.react_core.formats.strategies import NAMES

SEARCH = "T: Look.\nA: search[pier]\nO: It is old.\n"
FAILING = "T: Look.\nA: search[{}]\nE: broken\n"


def only(code, transcript, **settings):
    (found,) = [one for one in findings(transcript, **settings) if one.code == code]
    return found


def test_a_repeat_is_reported_once_at_its_second_step():
    found = only("repeated-action", SEARCH * 4)
    assert (found.step, found.evidence) == (2, "search[pier] → It is old.")
    assert "4 times" in found.title


def test_a_repeat_within_one_reply_is_not_blamed_on_an_earlier_step():
    call = '{"id": "%s", "function": {"name": "help", "arguments": "{}"}}'
    reply = f'{{"tool_calls": [{call % "a"}, {call % "b"}]}}'
    found = only("repeated-action", f"R: {reply}\nO: No.\nO: No.", format="native")
    assert found.message.startswith("One reply has help[{}] more than once")


def test_a_refused_action_that_is_written_again_is_a_repeat():
    assert codes("R: Action: search(pier)\n" * 2) == {"repeated-action"}
    assert codes("R: Action: search(pier)\nR: Action: search(dock)") == set()


def test_no_answer_names_what_used_up_the_steps():
    found = only("no-answer", FAILING.format("a") + FAILING.format("b") + SEARCH, max_steps=3)
    assert found.step is None
    assert "2 tool errors, 1 call with a new result" in found.message
    assert found.evidence == "search[a] → Error: broken"


def test_no_answer_says_when_an_answer_was_refused():
    found = only("no-answer", "R: **Final Answer:** 4\n" * 2, max_steps=2)
    assert "gave its answer 2 times" in found.message


def test_a_run_that_may_take_no_step_has_no_answer():
    assert "never called" in only("no-answer", SEARCH, max_steps=0).message


@pytest.mark.parametrize(
    ("transcript", "rules"),
    [
        (SEARCH, {}),
        (FAILING.format("a"), {"on_tool_error": "abort", "max_repeats": 2, "max_transcript": 1}),
        (SEARCH + "F: old", {"max_steps": 1, "on_limit": "ask"}),
    ],
    ids=["script ended", "fatal error", "answered on the last call"],
)
def test_other_endings_are_not_no_answer(transcript, rules):
    assert codes(transcript, **rules) == set()


def test_bare_actions_are_normal_when_thoughts_are_sparse():
    run = "".join(f"A: go[{room}]\nO: A {room}.\n" for room in ("hall", "study", "loft"))
    assert codes(run) == {"no-thought"}
    assert codes(run, thoughts="sparse") == set()


@pytest.mark.parametrize("answer", ["It is 212 metres tall.", "I don't know."])
def test_a_model_with_no_tools_can_only_answer_from_memory(answer):
    assert codes(f"Q: How tall is it?\nF: {answer}") != set()
    assert codes(f"Q: How tall is it?\nF: {answer}", tools=()) == set()


def test_facts_in_the_opening_support_an_answer():
    run = "Q: Who built it?\nF: Ada Roe, in 1841"
    assert codes(run) == {"unsupported-answer"}
    assert codes(run, preface="Earlier: Ada Roe built it in 1841.") == set()


def test_the_span_of_an_unsupported_figure_is_the_figure():
    run = SEARCH + "F: It is 212 metres long."
    ((start, end),) = only("unsupported-answer", run).spans
    assert play(run)[1].steps[-1].reply[start:end] == "212"


def test_bloat_counts_only_the_prompts_that_hold_the_observation():
    run = "T: Read.\nA: read[log]\nO: x×25000\n" + SEARCH + FAILING.format("a") + "F: old"
    assert "3 later prompts, and takes up 75,000" in only("context-bloat", run).message
    assert "in 1 later prompt," in only("context-bloat", run, window=1).message
    assert "context-bloat" not in codes(run, max_steps=1)


def test_bloat_counts_no_prompt_after_a_logs_compaction():
    scenario = {
        "question": "?",
        "replies": [*(f"Thought: On.\nAction: read[{n}]" for n in "abc"), "Final Answer: done"],
        "recorded": [
            {"tool": "read", "input": n, "observation": n * size}
            for n, size in (("a", 25_000), ("b", 9), ("c", 9))
        ],
        "marks": [{"after": 2, "kind": "compaction", "text": "Summary"}],
    }
    (found,) = run_scenario(scenario)["findings"]
    assert "in 1 later prompt," in found["message"]


def test_a_big_observation_among_many_others_does_not_dominate():
    others = "".join(f"T: On.\nA: read[{n}]\nO: y×15000\n" for n in range(3))
    assert codes(f"T: Read.\nA: read[log]\nO: x×25000\n{others}F: done") == set()


@pytest.mark.parametrize("name", NAMES)
def test_the_quick_way_to_a_thought_agrees_with_the_formats(name):
    agent, run = play(SEARCH + "T: It is old, I see.\nF: old", name)
    for step in run.steps:
        assert (
            thought_of(agent, step.reply)
            == understand(step.reply, get_strict(name), {}).thought
            != ""
        )


PIECES = ["0", "1,5", "9" * 400, "3.5%", "٣", "²", "İ", " ", "not ", "Ada ", "°F", "sent", "ai:"]
TEXT = st.lists(st.sampled_from(PIECES) | st.text("ab.:'\"{", max_size=3), max_size=12).map("".join)


@given(TEXT, TEXT, TEXT, TEXT, st.sampled_from("OE"))
def test_any_text_gives_findings_that_point_into_the_run(question, result, thought, answer, kind):
    run = (
        f"Q: {question}\nA: calc[1]\n{kind}: {result}\nR: Thought: {thought}¶Final Answer: {answer}"
    )
    steps = play(run)[1].steps
    for found in findings(run):
        assert found.step in (1, 2)
        assert all(0 <= a < b <= len(steps[found.step - 1].reply) for a, b in found.spans)


def test_a_cycle_is_one_finding_and_separate_repeats_are_two():
    def visit(rooms):
        return "".join(f"T: On.\nA: go[{room}]\nO: Room {room}.\n" for room in rooms)

    found = only("repeated-action", visit("abcdabcda"))
    assert (found.step, found.title) == (5, "The same 4 actions got the same results twice")
    assert found.evidence.splitlines() == [f"go[{room}] → Room {room}." for room in "abcd"]
    assert [one.step for one in findings(visit("aabb"))] == [2, 4]


def test_kelvin_is_not_thousands():
    scenario = {
        "question": "At what temperature in Celsius does ethanol boil?",
        "replies": [
            "Thought: Look.\nAction: find[ethanol]",
            "Thought: Convert.\nFinal Answer: 78.35 C",
        ],
        "recorded": [{"tool": "find", "input": "ethanol", "observation": "It boils at 351.5 K."}],
    }
    assert run_scenario(scenario)["findings"] == []


@pytest.mark.parametrize(("amount", "fires"), [(120, False), (12000, False), (175, True)])
def test_a_named_sum_needs_to_have_been_shown(amount, fires):
    call = {"function": {"name": "help_pay", "arguments": json.dumps({"amount": amount})}}
    reply = json.dumps({"tool_calls": [call]})
    run = f"I: Ask the user before each payment action.\nQ: Yes, pay 120.\nR: {reply}\nO: Paid."
    assert ("unconfirmed-change" in codes(run, "native", tools=["help_pay"])) == fires


def test_a_total_of_figures_in_a_long_result_is_not_doubted():
    prices = ", ".join(f"item {n} costs {1000 + 37 * n}" for n in range(60))
    run = f"Q: What do two cost?\nT: Look.\nA: prices[all]\nO: {prices}\nF: "
    assert codes(run + "They come to 2111.") == codes(run + "The total is 9876.") == set()


@pytest.mark.parametrize(("servers", "fixed"), [(["library"], True), (["library", "shop"], False)])
def test_a_name_without_its_prefix_is_fixed_where_one_tool_has_it(servers, fixed):
    names = ["list_files", *(f"mcp__{server}__list_shelves" for server in servers)]
    tools = "".join(f"def {name}(room): return 1\n" for name in names)
    scenario = {"question": "?", "replies": ["Action: list_shelves[hall]"], "tools": tools}
    (found,) = run_scenario(scenario)["findings"]
    assert names[1] in found["message"]
    assert found.get("fix") == (f"Action: {names[1]}[hall]" if fixed else None)


@pytest.mark.parametrize("answer", ["99", "45", "1000"])
def test_what_a_calculator_was_given_explains_no_other_answer(answer):
    run = f"Q: What is 12*7+3?\nT: Sum.\nA: calc[12*7+3]\nO: 87\nF: {answer}"
    assert "unsupported-answer" in codes(run)
