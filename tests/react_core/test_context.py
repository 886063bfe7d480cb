"""A limit on the prompt: what is really sent, and what is counted."""

import json
import random

import pytest

from react_core import make_agent, resume_run, run_scenario, save_run, start
from react_core.policy import Policy
from react_core.trace import finish, prompt_sizes

DEMAND = Policy().summary_text


def play(sizes, form="classic", **policy):
    """A model that reads one page of each size, and summarises whenever it is asked to."""
    prompts, pages = [], iter(range(len(sizes)))

    def model(prompt):
        prompts.append(prompt)
        if DEMAND in prompt:
            return f"gist {len(prompts)}. Action: page[0]"
        if (n := next(pages, None)) is None:
            return "Final Answer: read"
        call = {"id": f"c{n}", "function": {"name": "page", "arguments": f'{{"n": {n}}}'}}
        message = {"role": "assistant", "tool_calls": [call]}
        return json.dumps(message) if form == "native" else f"Action: page[{n}]"

    tools = {"page": lambda n: f"<{n}>".ljust(sizes[int(n)], "x")}
    agent = make_agent(model, tools, max_steps=99, format=form, instructions="Read.", policy=policy)
    return agent, finish(agent, start(agent, "q")), prompts


def test_by_default_a_prompt_past_the_limit_is_never_sent():
    exact = len(play([100, 100])[2][-1])
    assert play([100, 100], context_limit=exact)[1].answer == "read"
    _, run, prompts = play([100, 100], context_limit=exact - 1)
    assert (run.stop, len(prompts)) == ("aborted", 2)
    assert f"{exact} characters" in run.reason


def test_trim_drops_only_as_many_whole_steps_as_it_must():
    last = play([100] * 4, context_limit=330, on_overflow="trim")[2][-1]
    pages = [f"Action: page[{n}]\nObservation: {f'<{n}>':x<100}" for n in (2, 3)]
    assert last == "\n".join(["Read.\n\nQuestion: q", *pages])


def test_a_summary_replaces_the_steps_that_it_was_asked_about_and_runs_nothing():
    _, run, prompts = play([100] * 3, context_limit=350, on_overflow="summarise")
    assert ["<1>" in prompts[3], "<2>" in prompts[3], prompts[3].endswith(DEMAND)] == [1, 0, 1]
    assert ["<1>" in prompts[4], "<2>" in prompts[4], prompts[4].count("gist 4")] == [0, 1, 1]
    assert (run.steps[3].observations, run.answer) == ((), "read")


@pytest.mark.parametrize("on_overflow", ["trim", "summarise"])
def test_a_step_that_cannot_fit_ends_the_run_and_says_why(on_overflow):
    run = play([10, 900], context_limit=300, on_overflow=on_overflow)[1]
    assert run.stop == "aborted"
    assert f"no older step to {on_overflow}" in run.reason


@pytest.mark.parametrize("seed", range(60))
def test_no_prompt_passes_the_limit_and_each_is_counted_as_sent(seed):
    pick = random.Random(seed)
    sizes, limit = [pick.randint(5, 200) for _ in range(12)], pick.randint(200, 1200)
    policy = {"context_limit": limit, "on_overflow": pick.choice(["trim", "summarise"])}
    policy |= pick.choice([{}, {"window": 3}])
    agent, run, prompts = play(sizes, pick.choice(["classic", "native"]), **policy)
    assert run.stop in ("answered", "aborted")
    assert max(map(len, prompts)) <= limit
    assert [size.characters for size in prompt_sizes(agent, run)[:-1]] == [*map(len, prompts)]
    assert resume_run(agent, save_run(run)).transcript == run.transcript


@pytest.mark.parametrize(("limit", "answer"), [(900, "remembered"), (150, "forgot")])
def test_a_reactive_reply_can_test_the_whole_prompt(limit, answer):
    rule = {"when": "prompt", "contains": "aaa", "reply": "Final Answer: remembered"}
    last = {"rules": [rule], "default": "Final Answer: forgot"}
    scenario = {
        "question": "q",
        "instructions": "none",
        "tools": "def many(letter):\n    return letter * 80",
        "replies": ["Action: many[a]", "Action: many[b]", last],
        "policy": {"context_limit": limit, "on_overflow": "trim"},
    }
    assert run_scenario(scenario)["answer"] == answer
