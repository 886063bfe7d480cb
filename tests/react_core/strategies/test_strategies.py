from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.engine.bundled import examples
from react_core.agent import Ended, Request, Tool
from react_core.diagnostics.findings import find
from react_core.diagnostics.wrappers import get_format
from react_core.formats import NAMES
from react_core.messages import Call
from react_core.models.chat import request_body
from react_core.models.live import Live
from react_core.models.scripted import end_of_script, wait_for_person
from react_core.run import Act, Finish, Malformed, Reply, Result
from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data
from react_core.scenario.schema import StrategyName, StrategyTable
from react_core.strategies import STRATEGIES
from react_core.strategies.compositions import passes, steps_of
from react_core.strategies.roles import Chain
from tests.standin import StandIn

TICK = "Thought: I count.\nAction: tick[]"
EXAMPLES = {
    example.scenario.strategy.name: example.scenario
    for example in examples().values()
    if example.group == "Strategies"
} | {"react": examples()["helpful-error"].scenario}


class Counter:
    """A tool with state, which claims to take as long as it is told."""

    concurrent = False

    def __init__(self, seconds=0.0):
        self.tools = {"tick": Tool("tick", "Counts its calls.")}
        self.seconds = seconds

    def call(self, state, call):
        count = (state or 0) + 1
        return Result(str(count), seconds=self.seconds), count


def says(answer):
    return f"Thought: Done.\nFinal Answer: {answer}"


def run(name, *replies, then=end_of_script, seconds=0.0, **keys):
    settings = {key: keys.pop(key) for key in StrategyTable.model_fields if key in keys}
    data = {"question": "Q?", "replies": list(replies), "strategy": {"name": name, **settings}}
    scenario = load_data({**data, **keys})
    return play(scenario, build_agent(scenario, lambda _: Counter(seconds), then))


def labels(trace):
    return [part.label for part in trace.parts]


def opening(part):
    return [(entry.author, entry.text) for entry in part.run.opening]


def results(trace):
    return [seen.text for step in trace.steps for seen in step.observations]


def test_every_strategy_of_the_schema_is_offered_and_has_an_example():
    assert list(STRATEGIES) == list(get_args(StrategyName))
    assert EXAMPLES.keys() == STRATEGIES.keys()


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize(
    ("then", "stop"),
    [
        (wait_for_person, None),
        (end_of_script, "script-ended"),
        (lambda request: Ended("aborted", "No server."), "aborted"),
    ],
)
def test_the_trace_ends_wherever_the_model_has_no_reply(name, then, stop):
    whole = play(EXAMPLES[name])
    for kept in range(len(whole.steps)):
        scenario = EXAMPLES[name].model_copy(update={"replies": EXAMPLES[name].replies[:kept]})
        trace = play(scenario, build_agent(scenario, then=then))
        last = trace.parts[-1]
        assert (trace.stop, last.run.stop, trace.answer) == (stop, stop, None)
        assert trace.reason == last.run.reason
        assert Request(last.agent, last.run).index == len(trace.steps) == kept
        assert trace.transcript == whole.transcript[: len(trace.transcript)]


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_live_model_is_sent_each_roles_own_instructions(name):
    scripted = play(EXAMPLES[name])
    scenario = EXAMPLES[name].model_copy(update={"replies": []})
    with StandIn(*[step.reply for step in scripted.steps]) as server:
        live = play(scenario, build_agent(scenario, then=Live(server.url, "tiny")))
    assert (live.transcript, live.answer) == (scripted.transcript, scripted.answer)
    assert [request.body["messages"][0]["content"] for request in server.requests] == [
        part.agent.instructions for part in scripted.parts for _ in part.run.steps
    ]


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_strategy_reads_exactly_the_settings_that_it_lists(name):
    def shape(**settings):
        trace = run(name, then=lambda request: Reply(TICK), max_steps=1, **settings)
        return labels(trace)

    changes = {"samples": 5, "attempts": 5, "follow_ups": ["And?"]}
    read = tuple(key for key, value in changes.items() if shape(**{key: value}) != shape())
    assert read == STRATEGIES[name].settings


@given(
    name=st.sampled_from(list(STRATEGIES)),
    replies=st.lists(st.sampled_from([TICK, says(1), "PASS", "1. a\n2. b", ""]) | st.text()),
    format=st.sampled_from(NAMES),
    max_steps=st.integers(0, 3),
    on_limit=st.sampled_from(["stop", "say", "ask"]),
)
def test_any_script_is_read_in_order_and_ends(name, replies, format, max_steps, on_limit):
    policy = {"on_limit": on_limit}
    trace = run(name, *replies, format=format, max_steps=max_steps, policy=policy, follow_ups=["?"])
    assert [step.reply for step in trace.steps] == replies[: len(trace.steps)]
    assert trace.stop and (trace.stop == "answered" or trace.reason)
    assert all(1 <= found.step <= len(trace.steps) for found in find(trace) if found.step)


@pytest.mark.parametrize("format", NAMES)
def test_act_only_asks_for_no_thoughts_and_misses_none(format):
    form = get_format(format)
    given = {} if form.chat else "x"
    replies = [*[form.write(Act((Call("tick", given),)))] * 4, form.write(Finish("4"))]
    trace = run("act-only", *replies, format=format)
    instructions = trace.parts[0].agent.instructions
    assert "Counts its calls." in instructions
    assert "Thought" not in instructions and "None" not in instructions
    assert (trace.answer, find(trace)) == ("4", [])


@pytest.mark.parametrize("name", ["act-only", "chain-of-thought", "self-consistency", "self-ask"])
@pytest.mark.parametrize(("given", "sent"), [("Be brief.", "Be brief."), ("none", "")])
def test_with_one_role_the_users_instructions_are_its_own(name, given, sent):
    assert run(name, instructions=given).parts[0].agent.instructions == sent


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Six sevens.\nFinal Answer: 42", "42"),
        ("I guess the answer is 41. **Final answer:** 42", "42"),
        ("**Final Answer**:\n\n**42**", "42"),
        ("Six sevens. So the answer is 42.", "42"),
        ("The answer is not obvious.\nSix sevens make\n42\n", "42"),
        ("<think>Final Answer: 41\n</think>Answer: 42", "42"),
    ],
)
@pytest.mark.parametrize("format", ["classic", "native", "xml"])
def test_a_chains_answer_is_found_in_its_prose(reply, answer, format):
    assert run("chain-of-thought", reply, format=format).answer == answer


def test_a_chain_may_finish_as_the_scenarios_format_does():
    assert run("chain-of-thought", "Action 1: Finish[42]", format="numbered").answer == "42"


@given(st.text() | st.lists(st.sampled_from(["final answer", ":", "*", "\n", "a"])).map("".join))
def test_prose_is_refused_only_when_it_is_blank(reply):
    decision = Chain(get_format("classic")).parse(reply, {})
    assert isinstance(decision, Malformed) == (not reply.strip())


def test_a_chain_cannot_act():
    trace = run("chain-of-thought", TICK, says(1))
    assert (trace.stop, [found.code for found in find(trace)]) == ("aborted", ["malformed"])


@pytest.mark.parametrize(
    ("replies", "answer", "reason"),
    [
        (["Lyon", "Paris", '"paris."'], "Paris", 'Votes: 2 for "Paris", 1 for "Lyon".'),
        (["-5", "5", ".5"], "-5", 'Votes: 1 for "-5", 1 for "5", 1 for ".5" (a tie).'),
        (["", TICK, "7"], "7", 'Votes: 1 for "7", 2 with no answer.'),
        (["", "", ""], None, "No chain gave an answer."),
    ],
)
def test_the_vote(replies, answer, reason):
    trace = run("self-consistency", *replies)
    assert (trace.answer, trace.reason) == (answer, reason)
    assert trace.stop == ("answered" if answer else "aborted")
    assert [opening(part) for part in trace.parts] == [[("you", "Question: Q?")]] * 3


def test_only_running_out_of_steps_leads_to_the_vote():
    assert labels(run("react-then-vote", says(1))) == ["ReAct"]
    assert labels(run("react-then-vote", "?", policy={"on_malformed": "abort"})) == ["ReAct"]
    trace = run("react-then-vote", TICK, "7", max_steps=1, samples=1, policy={"on_limit": "say"})
    assert (labels(trace), trace.answer, trace.stop) == (["ReAct", "Chain 1"], "7", "answered")


@pytest.mark.parametrize(("votes", "answer"), [("aabc", "a"), ("aabcd", "z"), ("aab", "a")])
def test_react_takes_over_only_below_half(votes, answer):
    assert run("vote-then-react", *votes, says("z"), samples=len(votes)).answer == answer


@pytest.mark.parametrize(
    ("plan", "steps"),
    [
        ("Here it is:\n1. One\n2) Two\nGood luck!", ["One", "Two"]),
        (
            "**Step 1:** One\n   in full\n- and more\nStep 2:\nTwo",
            ["One in full - and more", "Two"],
        ),
        ("Plan:\r\n- One\r\n* Two", ["One", "Two"]),
        ("3.5 is the input\n\nDouble it", ["3.5 is the input", "Double it"]),
    ],
)
def test_a_plan_is_split_into_its_steps(plan, steps):
    assert steps_of(plan) == steps


@given(st.text("1.:-* \na").filter(str.strip))
def test_a_plan_always_has_a_step_and_none_is_blank(plan):
    assert steps_of(plan) and all(step.strip() for step in steps_of(plan))


def test_tasks_share_the_tools_state_and_see_earlier_results():
    trace = run("plan-and-execute", "1. A\n2. B\n3. C", TICK, says(1), says(0), TICK, says(2))
    assert (results(trace), trace.answer) == (["1", "2"], "2")
    assert "Counts its calls." in trace.parts[0].agent.instructions
    question, plan, result, order, task = opening(trace.parts[2])
    assert (question, plan) == (("you", "Question: Q?"), ("model", "1. A\n2. B\n3. C"))
    assert result == ("model", "Result of task 1: 1")
    assert (order[0], task) == ("loop", ("model", "Task: B"))


def test_a_task_that_fails_ends_the_plan():
    trace = run("plan-and-execute", "1. A\n2. B", TICK, says(1), max_steps=1)
    assert (trace.stop, len(trace.steps)) == ("step-limit", 2)
    assert trace.reason.startswith("The plan broke down at task 1 of 2.")


def test_a_retry_starts_afresh_with_only_the_reflection():
    trace = run("reflexion", TICK, says(0), "FAIL: it was 1.", "Read it.", TICK, says(1), "PASS")
    assert labels(trace) == ["Attempt 1", "Check 1", "Reflection 1", "Attempt 2", "Check 2"]
    assert (results(trace), trace.answer) == (["1", "1"], "1")
    assert [author for author, _ in opening(trace.parts[2])] == [
        *("you", "model", "tool", "model"),
        *("model", "loop"),
    ]
    assert opening(trace.parts[3])[1:] == [("model", "Read it."), ("you", "Question: Q?")]


def test_an_attempt_with_no_answer_is_not_checked_and_a_rejected_answer_is_not_given():
    trace = run("reflexion", TICK, "Answer sooner.", says(1), "FAIL", attempts=2, max_steps=1)
    assert labels(trace) == ["Attempt 1", "Reflection 1", "Attempt 2", "Check 2"]
    assert (trace.stop, trace.answer) == ("step-limit", None)


def test_a_checker_reads_a_chat_as_text():
    check = run("reflexion", "42", format="native").parts[1]
    assert [entry.sent for entry in Request(check.agent, check.run).entries[:2]] == [
        "Question: Q?",
        "42",
    ]


@pytest.mark.parametrize("check", ["PASS", "**Pass.** It does not fail.", "Fine.\nVerdict: PASS"])
def test_verdicts_that_pass(check):
    assert passes(check)


@pytest.mark.parametrize("check", ["FAIL", "It does not pass.", "Passable", "PASS\nFAIL", ""])
def test_verdicts_that_do_not(check):
    assert not passes(check)


@pytest.mark.parametrize(
    "prose",
    [
        "FAIL. It never looked up Norway, and 17 is in no observation.",
        "I could not find it, so I give up on search[Norway].",
        "Call tick[] twice, then report the 2nd count.",
        "1. Count.\n2. Report it.",
        "It counted.\nFinal Answer: FAIL",
    ],
)
def test_prose_draws_no_findings(prose):
    assert find(run("plan-and-execute", prose)) == []
    assert find(run("reflexion", TICK, says(1), prose, prose)) == []
    assert find(run("self-consistency", prose)) == []


def test_a_conversation_remembers_questions_and_answers_and_keeps_its_world():
    replies = TICK, says(1), TICK, TICK, TICK, says(4)
    trace = run("conversation", *replies, follow_ups=["R?", "S?"], max_steps=2)
    assert (results(trace), trace.answer) == (["1", "2", "3", "4"], "4")
    assert trace.reason == "Questions answered: 2 of 3."
    assert opening(trace.parts[2]) == [
        ("you", "Question: Q?"),
        ("model", "Final Answer: 1"),
        ("you", "Question: R?"),
        ("loop", "That question got no answer."),
        ("you", "Question: S?"),
    ]


def test_a_remembered_answer_keeps_its_author():
    trace = run("conversation", TICK, follow_ups=["R?"], policy={"answer_tools": ["tick"]})
    assert opening(trace.parts[1])[1][0] == "tool"


def test_a_chat_remembers_in_messages():
    turn = run("conversation", "42", follow_ups=["R?"], format="native").parts[1]
    messages = request_body(Request(turn.agent, turn.run))["messages"][1:]
    assert [(m["role"], m["content"]) for m in messages] == [
        ("user", "Q?"),
        ("assistant", "42"),
        ("user", "R?"),
    ]


@pytest.mark.parametrize("on_limit", ["stop", "ask"])
def test_the_runs_share_their_model_calls(on_limit, monkeypatch):
    monkeypatch.setattr("react_core.limits.STEPS", 1000)
    keys = {"max_steps": 300, "follow_ups": ["?"] * 9, "policy": {"on_limit": on_limit}}
    trace = run("conversation", then=lambda request: Reply(TICK), **keys)
    assert (trace.stop, len(trace.steps)) == ("step-limit", 1000)
    assert "1,000 model calls" in trace.reason


@pytest.mark.parametrize("policy", [{}, {"answer_tools": ["tick"]}])
def test_the_runs_share_10_seconds_of_tool_time(policy):
    keys = {"max_steps": 3, "follow_ups": ["?"] * 9, "policy": policy}
    trace = run("conversation", then=lambda request: Reply(TICK), seconds=2.0, **keys)
    assert (trace.stop, len(trace.steps)) == ("time-limit", 5)
    assert "10 s" in trace.reason


def test_the_runs_share_a_size_with_their_memory_counted(monkeypatch):
    monkeypatch.setattr("react_core.limits.TRANSCRIPT_CHARACTERS", 5_000_000)
    trace = run("conversation", then=lambda _: Reply(says("a" * 90_000)), follow_ups=["?"] * 50)
    assert trace.stop == "aborted" and "5 MB" in trace.reason
    assert 4_000_000 < sum(map(len, trace.transcript)) < 5_100_000


def test_the_same_reactive_script_fails_or_recovers_by_the_error_text_alone():
    vague, helpful = (examples()[name].scenario for name in ("vague-error", "helpful-error"))
    reworded = vague.model_copy(update={"policy": helpful.policy})
    assert (play(vague).stop, play(reworded).answer) == ("step-limit", "42")
    assert vague.replies == helpful.replies


def test_the_reflexion_example_depends_on_its_reflection():
    replies = list(EXAMPLES["reflexion"].replies)
    replies[3] = "I will try harder."
    assert play(EXAMPLES["reflexion"].model_copy(update={"replies": replies})).answer is None
