import pytest

from tests.driver import CALC

SCRIPT = {
    "question": "Q?",
    "replies": ["Action: calc[1]", "Action: calc[2]", "Action: calc[3]", "Final Answer: 3"],
    "tools": CALC,
}


@pytest.fixture
def compare(ask):
    return lambda **changes: ask("compare", drafts=[SCRIPT, {**SCRIPT, **changes}])


def changed(prompts):
    return [block["texts"] for block in prompts["blocks"] if block.get("changed")]


def test_the_same_run_has_no_difference(compare):
    answer = compare(policy={"preset": "langchain"})
    assert (answer["parting"], answer["prompts"], answer["cost"]) == (None, None, None)


@pytest.mark.parametrize(
    ("changes", "step", "only_left", "only_right"),
    [
        ({"policy": {"window": 1}}, 3, "Action: calc[1]\nObservation: 1", ""),
        ({"instructions": "Be brief."}, 1, "You can use these tools", "Be brief."),
        ({"strategy": {"name": "act-only"}}, 1, "Thought", ""),
    ],
)
def test_runs_that_differ_only_in_their_prompts_are_not_the_same(
    compare, changes, step, only_left, only_right
):
    answer = compare(**changes)
    assert answer["prompts"]["sentence"].startswith(f"The prompts differ at step {step}: ")
    left, right = map("\n".join, zip(*changed(answer["prompts"]), strict=True))
    assert only_left in left
    assert only_left not in right
    assert only_right in right
    assert answer["cost"].startswith("The cost differs: 4 model calls, with ")


def test_what_is_sent_beside_the_prompt_is_compared_too(ask, compare):
    stopped = compare(policy={"stop_sequence": True})
    assert changed(stopped["prompts"]) == [["", '[stop sequence] "\\nObservation:"']]
    native = {**SCRIPT, "format": "native", "instructions": "none"}
    other = {**native, "tools": CALC.replace("Takes", "Reads")}
    [[left, right]] = changed(ask("compare", drafts=[native, other])["prompts"])
    assert ("Takes" in left, "Reads" in right) == (True, True)


def test_a_difference_deep_in_a_long_prompt_is_the_part_that_is_shown(ask):
    lines = "".join(f"Rule {number}.\n" for number in range(2000))
    drafts = [{**SCRIPT, "instructions": lines + last} for last in ("Be brief.", "Be slow.")]
    prompts = ask("compare", drafts=drafts)["prompts"]
    assert changed(prompts) == [["Be brief.", "Be slow."]]
    assert prompts["blocks"][0] == {"note": "1,998 lines the same"}


def test_the_cost_is_the_sum_of_the_prompts(compare):
    answer = compare(max_steps=2)
    left, right = (sum(s["size"][0] for s in side["view"]["steps"]) for side in answer["sides"])
    assert answer["cost"] == (
        f"The cost differs: 4 model calls against 2, with {left:,} characters of prompt "
        f"against {right:,}."
    )


@pytest.mark.parametrize(
    ("changes", "step", "under"),
    [
        ({"max_steps": 2}, 2, 2),
        ({"max_steps": 2, "policy": {"on_limit": "ask"}}, 2, 2),
        ({"policy": {"blocked_tools": ["calc"]}}, 1, 1),
        ({"replies": ["Final Answer: 0"]}, 1, 0),
    ],
)
def test_the_line_is_drawn_under_all_that_the_runs_share(compare, changes, step, under):
    parting = compare(**changes)["parting"]
    assert (parting["step"], parting["under"]) == (step, under)


def test_the_same_steps_with_other_findings_are_not_the_same(ask):
    dense = {**SCRIPT, "instructions": "none"}
    answer = ask("compare", drafts=[dense, {**dense, "thoughts": "sparse"}])
    assert answer["parting"]["sentence"].endswith("only one has the finding no-thought.")


def test_a_side_that_cannot_run_leaves_the_other_on_show(compare):
    answer = compare(max_steps=-1)
    left, right = answer["sides"]
    assert left["view"]["outcome"]["headline"] == "Answers 3 at step 4"
    assert "max_steps" in right["problem"]["message"]
    assert "parting" not in answer


def test_a_name_that_matches_no_tool_is_pointed_out(ask):
    view = ask("run", draft={**SCRIPT, "policy": {"blocked_tools": ["Calc", "calc"]}})["view"]
    said = "“Calc” is blocked, but no tool has that name. Did you mean calc?"
    assert view["ruleWarnings"] == {"policy.blocked_tools": said}
    assert said in view["outcome"]["detail"]
    assert ask("run", draft=SCRIPT)["view"]["ruleWarnings"] == {}
