import json
from pathlib import Path

import pytest

from playground.engine import ToolRunner
from playground.teaching.lessons.pack import load_pack
from react_core.tools.sandbox import Sandbox

FROZEN = Path(__file__).parents[2] / "frozen"


@pytest.fixture
def lessons(ask):
    return {each["id"]: each for pack in ask("course-setup")["packs"] for each in pack["lessons"]}


def sentences(answer):
    return [missing["sentence"] for missing in answer["missing"]]


def test_both_courses_are_offered_without_their_checks(ask, lessons):
    packs = ask("course-setup")["packs"]
    assert [pack["id"] for pack in packs] == ["react", "today", "harness"]
    assert "never runs" not in json.dumps(lessons["invented-observation"])


def test_a_teachers_pack_takes_their_place(visiting, lessons):
    ask = visiting(course=load_pack(FROZEN / "pack-v1"))
    [pack] = ask("course-setup")["packs"]
    retry = next(lesson for lesson in pack["lessons"] if lesson["id"] == "retry")
    assert sentences(ask("course", lesson="retry", draft=retry["solution"])) == []
    [gone] = sentences(ask("course", lesson="exceptions", draft=lessons["exceptions"]["start"]))
    assert "no longer has this lesson" in gone


def test_a_trusted_host_offers_no_lesson(visiting):
    ask = visiting(tools=ToolRunner(Sandbox, trusted=Sandbox))
    assert "without --trusted" in ask("course-setup")["error"]


def test_a_lesson_needs_its_run_and_each_of_its_answers(ask, lessons):
    lesson = lessons["three-frameworks"]
    first, second = (question["answer"] for question in lesson["questions"])

    def judged(draft, *answers):
        return sentences(ask("course", lesson=lesson["id"], draft=lesson[draft], answers=answers))

    assert judged("solution", first, second) == []
    assert judged("solution", None, second) == ["Question 1 has no answer yet."]
    [wrong] = judged("solution", first, "Two")
    assert wrong.startswith("Question 2 is not right yet.")
    [unsolved] = judged("start", first, second)
    assert "never learns where the parcel is" in unsolved


def test_a_run_that_waits_for_the_learner_is_judged_as_it_stands(ask, lessons):
    draft = {**lessons["be-the-model"]["start"], "replies": ["Action: on_call[Friday]"]}
    answer = ask("course", lesson="be-the-model", draft=draft, wait=True)
    assert answer["view"]["waiting"]
    assert "look up that person's number" in sentences(answer)[0]


def test_a_scenario_that_cannot_run_is_not_judged(ask, lessons):
    draft = {**lessons["exceptions"]["solution"], "tools": "def calc(:"}
    answer = ask("course", lesson="exceptions", draft=draft)
    assert (answer["missing"], answer["problem"]["kind"]) == (None, "tools")
