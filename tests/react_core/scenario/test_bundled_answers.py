"""Answers to the bundled goals, worded without sight of the judge. They are model-labelled."""

import tomllib
from pathlib import Path

import playground
from react_core.scenario.answers import read_answer

EXAMPLES = Path(playground.__file__).parent / "content" / "examples"
GOALS = {
    "dublin": "act-only",
    "shelley": "react-then-vote",
    "year": "vote-then-react",
    "percent": "self-consistency",
    "river": "encyclopedia-two-hops",
    "claim": "encyclopedia-unchecked-claim",
    "oven": "video-coarse-to-fine",
    "bridge": "research-two-sources",
}
LINES = Path(__file__).with_name("bundled_answers.txt").read_text("utf-8").splitlines()
CASES = [line.split("|") for line in LINES]


def verdict(name, answer):
    (path,) = EXAMPLES.glob(f"*/*-{GOALS[name]}.toml")
    scenario = tomllib.loads(path.read_text("utf-8"))
    goal = {key: [v] if isinstance(v, str) else v for key, v in scenario["goal"].items()}
    wrong, ignoring = goal.get("wrong", ()), goal.get("ignoring", ())
    return read_answer(answer, goal["answer"], wrong, scenario["question"], ignoring)


def test_no_answer_gets_a_wrong_verdict():
    assert [a for name, label, _, a in CASES if verdict(name, a) is (label == "wrong")] == []


def test_four_in_five_plain_answers_get_a_verdict():
    plain = [verdict(name, answer) for name, _, kind, answer in CASES if kind == "plain"]
    assert plain.count(None) <= len(plain) / 5
