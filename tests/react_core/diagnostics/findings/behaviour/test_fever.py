"""The findings about behaviour, on the 500 FEVER runs that the ReAct paper's authors published."""

import re

import pytest

from react_core.logs import import_runs
from react_core.scenario.build import play
from tests.react_core.diagnostics.findings.behaviour.transcripts import CHECKS

# Read straight from the log, so that the test does not depend on our own idea of a repeat.
EXCHANGE = re.compile(r"^Action \d+:(.*?)^Observation \d+:(.*?)$", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def runs(shared_data):
    """For each run: its text in the log, whether its answer is right, and its findings."""
    log = shared_data("fever-runs.txt").read_text(encoding="utf-8")
    texts = re.split(r"^(?=\d+ Claim: )", log, flags=re.MULTILINE)[1:]
    checked = []
    for text, imported in zip(texts, import_runs(log).runs, strict=True):
        (part,) = play(imported.scenario).parts
        found = {one.code: one for check in CHECKS for one in check(part.agent, part.run)}
        checked.append((text, part.run.answer == imported.scenario.expect.answer, found))
    return checked


def test_exactly_the_runs_that_repeat_themselves_have_repeated_action(runs):
    repeating = 0
    for text, _, found in runs:
        exchanges = [(action.strip(), seen) for action, seen in EXCHANGE.findall(text)]
        repeats = len(set(exchanges)) < len(exchanges)
        assert ("repeated-action" in found) == repeats, text[:60]
        repeating += repeats
    assert repeating == 12


def test_at_most_one_right_run_in_twenty_has_another_finding(runs):
    right = [found for _, is_right, found in runs if is_right]
    assert len(right) == 270
    assert sum(bool(found.keys() - {"repeated-action"}) for found in right) <= 0.05 * len(right)


def test_the_runs_that_ran_out_of_steps_have_no_answer(runs):
    assert ["no-answer" in found for _, _, found in runs] == [
        "'answer': ''" in text for text, _, _ in runs
    ]


def test_the_run_for_claim_3522_is_explained(runs):
    (found,) = [found for text, _, found in runs if text.startswith("3522 ")]
    message = found["no-answer"].message
    assert "gave its answer 5 times, and the loop refused it each time" in message
    assert "blank line" in message
