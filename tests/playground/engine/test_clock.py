import time
from pathlib import Path

import pytest

from playground.engine import bundled
from react_core import run_scenario
from react_core.errors import InputError
from react_core.scenario.link import load_link
from react_core.scenario.load import load_file, load_text

FROZEN = Path(__file__).parents[2] / "frozen"
DRAFT = {
    "question": "When?",
    "replies": ["Action: now[]", "Final Answer: Now."],
    "tools": "from datetime import datetime\ndef now(): return datetime.now()",
}


def seen(**keys):
    return run_scenario(DRAFT | keys)["transcript"][2].removeprefix("Observation: ")


def test_the_clock_is_real_unless_it_is_pinned_or_the_file_is_of_version_1(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_900_000_000.5)
    assert seen() == seen(version=2) == "2030-03-17 17:46:40"
    assert seen(version=1) == "2025-01-01 12:00:00"
    assert seen(now="2027-06-01T10:00:00+02:00") == "2027-06-01 08:00:00"


@pytest.mark.parametrize("now", ["2027-06-01T00:00:00Z", "2027-06-01 00:00:00", "2027-06-01"])
def test_now_may_be_any_toml_date_and_is_saved_as_one(ask, now):
    scenario = load_text(f"question = ''\nreplies = []\nnow = {now}")
    assert "\nnow = 2027-06-01T00:00:00Z\n" in ask("save", draft=scenario.as_data())["text"]
    assert load_link(ask("share", draft=scenario.as_data())["fragment"]) == scenario


@pytest.mark.parametrize("now", ["'tomorrow'", "09:30:00", "20270601", "1900-01-01", "true"])
def test_a_bad_time_is_refused_with_its_line(now):
    with pytest.raises(InputError, match="line 3: `now` must be a date and time"):
        load_text(f"question = ''\nreplies = []\nnow = {now}")


def test_each_version_of_the_file_opens():
    old, new = (load_file(FROZEN / f"scenario-v{number}.toml") for number in (1, 2))
    assert (str(old.now), str(new.now)) == (
        "2025-01-01 12:00:00+00:00",
        "2026-03-14 09:30:00+00:00",
    )
    assert "now" not in old.identity()
    assert run_scenario(new.as_data())["transcript"][2] == "Observation: 2026-03-14"


def test_runs_that_are_compared_see_the_same_time(ask, monkeypatch):
    seconds = iter(range(1_900_000_000, 1_900_001_000))
    monkeypatch.setattr(time, "time", lambda: next(seconds))
    assert ask("compare", drafts=[DRAFT, DRAFT])["parting"] is None
    answer = ask("run", draft=DRAFT, pinned=DRAFT)
    assert (answer["writtenBefore"], answer["clock"][:10]) == ([], "2030-03-17")


@pytest.mark.parametrize(
    ("annotation", "named"),
    [
        ("PositiveInt", "PositiveInt"),
        ("integer", "integer"),
        ("list[Box] | None", "Box"),
        ("Annotated[int, Field(gt=0)]", None),
        ("Literal['a'] | tuple[int, ...] | Any | None", None),
    ],
)
def test_an_annotation_that_is_not_understood_is_pointed_out(ask, annotation, named):
    draft = DRAFT | {"tools": f"def order(boxes: {annotation}): pass"}
    assert ask("run", draft=draft)["warnings"] == []
    warnings = ask("run", draft=draft | {"policy": {"preset": "pydantic-ai"}})["warnings"]
    assert [f"the type {named} " in warning for warning in warnings] == [True] * bool(named)


def test_only_the_opening_run_itself_is_made_outside_a_sandbox_that_is_not_ready(visiting):
    from playground.engine import ToolRunner

    def not_ready(source, now=None):
        raise InputError("it waited")

    ask = visiting(tools=ToolRunner(not_ready), compiling=lambda: True)
    opening = bundled.opening().as_data()
    assert ask("setup")["compiling"]
    assert len(ask("run", draft=opening)["view"]["steps"]) == len(opening["replies"])
    edited = opening | {"replies": ["Action: calc[1]"]}
    assert ask("run", draft=edited)["problem"]["message"] == "it waited"
