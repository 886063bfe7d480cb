"""The picture of the loop and the task's verdict, in a handout, which needs no server."""

import pytest
from playwright.sync_api import expect

from playground.engine.bundled import examples
from playground.engine.saving import handout
from react_core.scenario.evaluation import evaluate
from tests.driver import button, log, tab

SCENE = """() => {
  const named = (part) => part.dataset.route ?? part.querySelector("b").textContent;
  return [
    document.querySelector(".phases [aria-current]").textContent,
    document.querySelector(".route.active")?.dataset.route ?? "",
    document.querySelector(".passing").textContent,
    [...document.querySelectorAll(".struck")].map(named).join(),
  ];
}"""


@pytest.fixture
def show(visit, tmp_path):
    def show(name, **options):
        scenario = examples()[name].scenario
        file = tmp_path / f"{name}.html"
        file.write_text(handout(evaluate(scenario)), "utf-8")
        return visit(file.as_uri(), **options)

    return show


def test_the_real_text_travels_and_each_failure_is_marked_where_it_strikes(show):
    page = show("three-ways-to-fail", reduced_motion="reduce")
    tab(page, "Loop code")
    assert page.evaluate(SCENE) == ["Stop", "", "87", ""]
    expect(page.locator(".source [aria-current]")).to_contain_text("stop_if_due")

    button(page, "First").click()
    scenes, heights = [], set()
    for _ in range(13):
        scenes.append(page.evaluate(SCENE))
        heights.add(page.locator(".phases").bounding_box()["height"])
        page.keyboard.press("ArrowRight")
        assert page.evaluate("document.getAnimations().length") == 0
    assert scenes[:12] == [
        ["Prompt", "prompt", "… Question: What is 12*7+3?", ""],
        ["Reply", "reply", "Thought: I need to multiply. ↵ Action: calculator[12*7+3]", ""],
        ["Parse", "", 'calculator("12*7+3")', ""],
        ["Observation", "", "Observation: Unknown tool calculator", "call"],
        ["Prompt", "prompt", "… Observation: Unknown tool calculator", ""],
        ["Reply", "reply", "Thought: It is called calc. ↵ Action: calc[12*7/0]", ""],
        ["Parse", "", 'calc("12*7/0")', ""],
        ["Tool", "call", 'calc("12*7/0")', ""],
        ["Observation", "result", "ZeroDivisionError: division by zero", "Tools"],
        ["Prompt", "prompt", "… Observation: Error: division by zero", ""],
        ["Reply", "reply", "Thought: I mistyped the sum. ↵ Action: calc(12*7+3)", ""],
        ["Parse", "", "Action: calc(12*7+3)", "reply"],
    ]
    assert len(heights) == 1


def test_the_text_moves_unless_motion_is_reduced(show):
    page = show("healthy-run")
    moving = """() => {
      document.dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
      return document.getAnimations().length;
    }"""
    assert page.evaluate(moving) == 1


def test_a_false_success_is_announced_but_not_ahead_of_time(show):
    page = show("shop-over-budget")
    verdict = page.locator(".task-verdict")
    expect(verdict).to_contain_text("It answered, but the task is not done")
    expect(page.locator(".phases").get_by_role("status")).to_contain_text("$68: over budget")
    page.get_by_label("Hide what's ahead").check()
    expect(verdict).to_have_count(0)
    button(page, "Last").click()
    expect(verdict).to_be_in_viewport(ratio=1)
    expect(log(page).locator(".row").last).to_be_in_viewport(ratio=0.9)


def test_the_picture_fits_a_phone(show):
    page = show("sales-follows-the-numbers", viewport={"width": 390, "height": 800})
    expect(page.locator(".passing")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
