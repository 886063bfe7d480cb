"""Opt-in: a real model drives the loop. docs/models.md has the commands."""

import os

import pytest

from react_core.diagnostics.findings import find
from react_core.models.live import Live
from react_core.run import Malformed
from react_core.scenario.build import build_agent, play
from react_core.scenario.load import load_data, load_text
from react_core.scenario.recorded import with_new_replies
from react_core.scenario.save import to_toml

URL = os.environ.get("REAL_MODEL_URL", "")
MODEL = os.environ.get("REAL_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
TOOLS = '''
def calc(expression):
    """Takes an arithmetic expression and returns its value."""
    return eval(expression)
'''

pytestmark = pytest.mark.skipif(not URL, reason="REAL_MODEL_URL names no model server")


@pytest.mark.parametrize(
    ("format", "question"),
    [
        ("classic", "What is 12*7+3?"),
        ("classic", "Use calc to multiply 37 by 43."),
        ("numbered", "Use calc to multiply 37 by 43."),
        ("action-input", "What is 12*7+3?"),
        ("json", "Use calc to multiply 37 by 43."),
        ("native", "Use calc to multiply 37 by 43."),
    ],
)
def test_every_bad_reply_is_diagnosed_and_the_run_replays(format, question):
    scenario = load_data(
        {
            "question": question,
            "format": format,
            "max_steps": 3,
            "replies": [],
            "tools": TOOLS,
            "policy": {"stop_sequence": True},
        }
    )
    trace = play(scenario, build_agent(scenario, then=Live(URL, MODEL)))
    # A small model may ramble on until the server cuts it off. Any other abort is a fault.
    assert trace.stop != "aborted" or "limit on tokens" in trace.reason, trace.reason
    assert trace.steps

    findings = {(finding.step, finding.code): finding for finding in find(trace)}
    for number, step in enumerate(trace.steps, 1):
        for seen in step.observations:
            if seen.status != "ok":
                assert findings[number, seen.status].message
        if isinstance(step.decision, Malformed):
            assert step.decision.title and step.decision.hint, step.reply

    recording = load_text(to_toml(with_new_replies(scenario, trace, MODEL)))
    assert play(recording).transcript == trace.transcript
