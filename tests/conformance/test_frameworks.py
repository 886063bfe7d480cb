"""Each framework is the oracle for its preset: the calls, what the model is told, and the end."""

import json
import os
from collections import Counter
from importlib.metadata import version

import pytest

from playground.engine.presets import FAULTS, fault_draft
from react_core import make_agent, start
from react_core.agent import Request
from react_core.policy import PRESETS
from react_core.run import Run
from react_core.stopping import exception_at_end
from react_core.trace import finish
from tests.conformance.scripts import make_tools, seeded_script
from tests.driver import missing

NAMES = [name for name, policy in PRESETS.items() if policy.framework]
SCRIPTS = int(os.environ.get("CONFORMANCE_SCRIPTS", "80"))
pytestmark = pytest.mark.filterwarnings("ignore:This run is about to make model request")


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def run_framework(name):
    try:
        from tests.conformance.frameworks import real_framework
    except ImportError as error:
        missing(f"{error.name} is not installed; it is in the dependency group `oracles`")
    with real_framework(name) as run:
        yield run


def told(messages):
    """All that follows the question and is not the model's. LangGraph puts refusals first."""
    said = [
        (one.get("tool_call_id") or one.get("call_id", ""), one.get("content", one.get("output")))
        for one in messages[1:]
        if one.get("role") != "assistant" and one.get("type") != "function_call"
    ]
    return sorted(said)


def agree(run_framework, name, replies, max_steps=None):
    """Checks one script, and returns our run and what it raises."""
    ours = []
    tools = {tool.__name__: tool for tool in make_tools(ours)}
    policy = {"preset": name}
    agent = make_agent(replies, tools, format="native", max_steps=max_steps, policy=policy)
    run = finish(agent, start(agent, "?"))
    raised = exception_at_end(agent.policy, run)
    real = run_framework(replies, max_steps)

    answer = real.answer and real.answer.strip()
    assert (len(run.steps), run.answer, raised) == (len(real.requests), answer, real.raised)
    last_request = Request(agent, Run("?", run.opening, run.steps[:-1]))
    assert told([json.loads(entry.sent) for entry in last_request.entries]) == told(
        real.requests[-1]
    )
    # Calls run side by side, so those beside one that raises may be cancelled before they start.
    beside = sum(bool(seen.result) for seen in run.steps[-1].observations) - 1
    assert not Counter(real.ran) - Counter(ours)
    assert len(ours) - len(real.ran) <= (beside if raised == "ZeroDivisionError" else 0)
    return run, raised


def test_a_preset_runs_seeded_scripts_as_its_framework_does(run_framework, name):
    exceptions, answers, statuses = set(), set(), set()
    for seed in range(SCRIPTS):
        try:
            run, raised = agree(run_framework, name, *seeded_script(seed))
        except AssertionError as error:
            error.add_note(f"seed {seed}: {seeded_script(seed)}")
            raise
        exceptions.add(raised)
        answers.add(run.answer)
        statuses.update(seen.status for step in run.steps for seen in step.observations)
    assert exceptions >= set(PRESETS[name].framework.raises.values()) - {"ContentFilterError"}
    assert answers >= {None, "", "It is about 4."}
    assert statuses >= {"ok", "tool-error", "unknown-tool", "malformed", "bad-arguments"}


def test_each_cell_of_the_table_of_faults_is_what_the_framework_does(run_framework, name):
    """Its endless loop also proves each default limit."""
    for fault in FAULTS:
        for times in (1,) if fault == "endless-loop" else (1, 2):
            agree(run_framework, name, [*fault_draft(fault, times)["replies"], "21"])


@pytest.mark.parametrize("content", [None, "", "\n", "It is ab"])
def test_a_reply_that_the_content_filter_stopped(run_framework, name, content):
    filtered = {"role": "assistant", "content": content, "finish_reason": "content_filter"}
    agree(run_framework, name, [json.dumps(filtered), "21"])


def test_the_version_that_is_shown_is_the_one_that_was_run(run_framework, name):
    proved = PRESETS[name].framework.tested_against
    assert {package: version(package) for package in proved} == proved
