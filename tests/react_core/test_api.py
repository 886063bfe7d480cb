import inspect
import json
import threading
from pathlib import Path

import pytest

import react_core
from react_core import (
    findings_of,
    make_agent,
    resume_run,
    run_scenario,
    save_run,
    start,
    step,
    stream,
)

COUNTER = "n = 0\ndef count(_):\n    global n\n    n += 1\n    return n\n"
REPLIES = ["Action: count[]", "Action: count[]", "Action: count[]", "Final Answer: 3"]


def test_the_released_names_are_all_there():
    assert set(react_core.__all__) >= {
        *["Agent", "Run", "make_agent", "resume_run", "run_react", "run_scenario"],
        *["save_run", "start", "step", "stream"],
    }


def test_the_loop_is_short_enough_to_read_on_one_slide():
    assert len(inspect.getsource(react_core.loop).splitlines()) <= 60


def test_a_step_leaves_the_old_run_alone_so_a_fork_shares_no_state():
    agent = make_agent(REPLIES, COUNTER)
    one = step(agent, start(agent, "Q?"))
    two = step(agent, one)
    step(agent, two)
    assert one.transcript == ["Question: Q?", "Action: count[]", "Observation: 1"]
    assert step(agent, one).transcript == two.transcript


def test_a_stream_yields_each_step_and_a_stopped_run_stays_stopped():
    agent = make_agent(REPLIES, COUNTER)
    runs = list(stream(agent, start(agent, "Q?")))
    assert [run.stop for run in runs] == [None, None, None, "answered"]
    assert step(agent, runs[-1]) is runs[-1]


def test_resuming_rebuilds_the_sandboxs_state():
    agent = make_agent(REPLIES, COUNTER)
    saved = save_run(step(agent, step(agent, start(agent, "Q?"))))
    assert step(agent, resume_run(agent, saved)).transcript[-1] == "Observation: 3"


def test_resuming_calls_neither_the_model_nor_a_function_again():
    calls = []
    agent = make_agent(lambda _: calls.append("model") or "Action: t[x]", {"t": calls.append})
    run = step(agent, start(agent, "Q?"))
    assert resume_run(agent, save_run(run)).transcript == run.transcript
    assert calls == ["model", "x"]


def test_a_run_saved_by_the_first_release_resumes():
    saved = (Path(__file__).parents[1] / "frozen" / "run-v1.json").read_text("utf-8")
    agent = make_agent(REPLIES, COUNTER)
    assert step(agent, resume_run(agent, saved)).transcript[-1] == "Observation: 2"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("{", "cannot be read"),
        ("[]", "cannot be read"),
        ('{"version": 1}', "has no 'question'"),
        ('{"version": 2}', "upgrade"),
        (
            '{"version": 1, "question": "", "steps": '
            '[{"reply": "Action: count[]", "seconds": 0, "calls": []}]}',
            "another call at step 1",
        ),
    ],
)
def test_a_bad_saved_run_is_refused_with_the_cause(saved, cause):
    with pytest.raises(ValueError, match=cause):
        resume_run(make_agent(REPLIES, COUNTER), saved)


def test_calls_in_one_native_reply_run_together_and_keep_their_order():
    both = threading.Barrier(2, timeout=20)

    def meet(name):
        both.wait()
        return name

    calls = [{"function": {"name": "meet", "arguments": json.dumps({"name": n})}} for n in "ab"]
    reply = json.dumps({"role": "assistant", "tool_calls": calls})
    agent = make_agent([reply], {"meet": meet}, format="native")
    assert [seen.text for seen in step(agent, start(agent, "Q?")).steps[0].observations] == [*"ab"]


@pytest.mark.parametrize(
    "scenario", [{"question": "Q?"}, {"question": "", "replies": [], "tools": "def f(:"}]
)
def test_an_unusable_scenario_is_a_value_error(scenario):
    with pytest.raises(ValueError, match=r"required|line 1"):
        run_scenario(scenario)


def test_an_agent_that_lacks_a_saved_tool_cannot_rewrite_the_run():
    agent = make_agent(REPLIES, COUNTER)
    with pytest.raises(ValueError, match="calls of saved step 1"):
        resume_run(make_agent(REPLIES, {}), save_run(step(agent, start(agent, "Q?"))))


async def waiting(_):
    pass


@pytest.mark.parametrize(
    ("model", "tools", "cause"),
    [
        ("text", {}, "list"),
        ([{}], {}, "strings"),
        ([], [len], "dict"),
        (waiting, {}, "async"),
    ],
)
def test_the_wrong_kind_of_model_or_tool_is_refused_at_once(model, tools, cause):
    with pytest.raises(TypeError, match=cause):
        make_agent(model, tools)


@pytest.mark.parametrize(
    ("tool", "kind"), [(lambda a, b: a, "arguments"), (lambda a: a + 1, "exception")]
)
def test_wrong_arguments_are_told_from_a_tools_own_type_error(tool, kind):
    agent = make_agent(["Action: t[x]"], {"t": tool})
    assert step(agent, start(agent, "Q?")).steps[0].observations[0].result.failure.kind == kind


def test_a_run_has_the_findings_that_its_scenario_has():
    replies = ["Action: count(1)", "Action: cont[]"]
    agent = make_agent(replies, COUNTER)
    first, second, *_ = stream(agent, start(agent, "Q?"))
    assert [(f["code"], f["step"]) for f in findings_of(agent, first)] == [("malformed", 1)]
    result = run_scenario({"question": "Q?", "replies": replies, "tools": COUNTER})
    assert findings_of(agent, step(agent, second)) == result["findings"]


@pytest.mark.parametrize("arguments", ['{"point": ["1", 2]}', '{"point": [1, 2], "zoom": "nan"}'])
def test_a_run_resumes_whatever_its_arguments_were_converted_to(arguments):
    def show(point: tuple[int, int], zoom: float = 1):
        return point

    call = {"id": "a", "type": "function", "function": {"name": "show", "arguments": arguments}}
    reply = json.dumps({"role": "assistant", "content": None, "tool_calls": [call]})
    agent = make_agent([reply], {"show": show}, format="native", policy={"preset": "langgraph"})
    run = step(agent, start(agent, "Where?"))
    assert run.steps[0].observations[0].status == "ok"
    assert resume_run(agent, save_run(run)).transcript == run.transcript
