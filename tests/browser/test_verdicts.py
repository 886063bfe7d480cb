"""Goals on the page, and what an example says of itself once a visitor has changed it."""

import tomllib

from playwright.sync_api import expect

from react_core.scenario.link import load_link
from tests.driver import box, button, expect_outcome, tab

ABOUT = ("title", "description", "goal", "expect")


def kept(page):
    """What the saved file says about its run. The link must say the same."""
    button(page, "Save").click()
    with page.expect_download() as download:
        button(page, "Scenario file (.toml)").click()
    saved = tomllib.loads(download.value.path().read_text("utf-8"))
    page.keyboard.press("Escape")
    button(page, "Share").click()
    link = box(page, "Share link").input_value()
    page.keyboard.press("Escape")
    assert load_link(link).as_data() == saved
    return {key: saved[key] for key in ABOUT if key in saved}


def test_an_example_stops_speaking_for_a_run_that_is_no_longer_its_own(page):
    box(page, "Reply 5").press("Control+End")
    page.keyboard.press("0")
    expect_outcome(page, "Answers 870")
    assert kept(page) == {"title": "Three ways to fail (edited)"}
    button(page, "Undo typing").click()
    assert kept(page)["expect"]["answer"] == "87"

    tab(page, "Rules")
    page.get_by_text("About this scenario").click()
    box(page, "What to watch for").fill("Mine.")
    page.get_by_label("Expected answer").fill("Lima")
    page.reload()
    box(page, "Question").fill("What is the capital of Peru?")
    assert kept(page) == {"description": "Mine.", "expect": {"answer": "Lima"}}
    expect(page.locator(".outcome")).not_to_contain_text("Lima")

    button(page, "Open").click()
    own = b'title = "T"\nquestion = "Q?"\nreplies = ["Final Answer: 1"]\n[expect]\nanswer = "1"'
    page.locator("dialog input[type=file]").first.set_input_files(
        {"name": "own.toml", "mimeType": "text/plain", "buffer": own}
    )
    expect_outcome(page, "Answers 1 at")
    box(page, "Question").fill("Better put?")
    assert kept(page) == {"title": "T", "expect": {"answer": "1"}}


def test_a_goal_judges_a_person_and_follows_its_task(page):
    verdict = page.locator(".task-verdict")
    page.get_by_label("Example").select_option("shop-over-budget")
    expect(verdict).to_contain_text("It answered, but the task is not done")
    question = box(page, "Question").input_value()

    box(page, "Question").fill(question.replace("60", "70"))
    expect(verdict).to_contain_text("written for another question")
    button(page, "Use it anyway").click()
    expect(verdict).to_contain_text("over budget")
    button(page, "See the goal").click()
    check = box(page, "Check of the tools' final state")
    expect(check).to_be_in_viewport()
    check.fill(check.input_value().replace("60", "70"))
    expect(verdict).to_have_attribute("data-status", "done")

    page.get_by_label("Example").select_option("shop-over-budget")
    expect(verdict).to_have_attribute("data-status", "not-done")
    button(page, "Model: script").click()
    page.get_by_role("menuitem", name="Be the model").click()
    actions = [f"Action: click[{each}]" for each in ("J2", "L", "blue", "Buy")]
    for reply in [*actions, "Final Answer: It is on its way."]:
        box(page, "Your reply as the model").fill(reply)
        button(page, "Send reply").click()
    expect(verdict).to_have_attribute("data-status", "done")
    assert kept(page).keys() == {"title", "goal"}

    box(page, "Question").fill("Find me some boots.")
    expect(verdict).to_have_count(0)
    assert kept(page) == {}
