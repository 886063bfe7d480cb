import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, log, tab

STORED = Path(__file__).parents[1] / "frozen" / "compare-and-prompt-v1.json"
SAME = "These two runs are the same."


def sides(page):
    return page.get_by_label("Left run"), page.get_by_label("Right run")


def go_to(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def cell(page, row, preset):
    return page.locator(f"[data-row={row}] [data-preset={preset}] button")


def test_two_sets_of_rules_step_together_and_every_difference_is_shown(visit, server):
    page = visit(server.url + "compare")
    (left, right), verdict = sides(page), page.locator(".verdict")
    expect(verdict).to_contain_text("at step 1")
    expect(verdict).to_contain_text("3 model calls against 1")
    expect(left).to_contain_text("Answers 4")
    expect(right).to_contain_text("Aborted")
    button(page, "First").click()
    page.keyboard.press("ArrowRight")
    for side in (left, right):
        expect(side.get_by_role("log")).to_contain_text("calc[1/0]")
        expect(side.get_by_role("log")).not_to_contain_text("ZeroDivisionError")
    button(page, "Last").click()
    button(page, "Change rules on the right").click()
    right.get_by_label("When a tool raises").select_option("observe")
    expect(verdict).to_have_text(SAME)

    right.get_by_text("Limits", exact=True).click()
    right.get_by_label("Show the model only its last").fill("1")
    expect(verdict).to_contain_text("The prompts differ at step 3")
    button(page, "Show both prompts").click()
    expect(page.get_by_role("dialog").locator("mark")).to_contain_text("calc[1/0]")
    page.keyboard.press("Escape")
    button(page, "Reset window").click()
    expect(verdict).to_have_text(SAME)

    right.get_by_label("Most steps").fill("2")
    expect(verdict).to_contain_text("after step 2")
    page.reload()
    expect(right.locator(".overrides span")).to_have_text(
        ["on_tool_error: observe", "max_steps: 2"]
    )
    for side in (left, right):
        expect(side.locator(":has(+ .remark)")).to_contain_text("Observation: 4")


def test_a_setting_that_is_put_back_follows_the_scenario_again(page):
    go_to(page, "Compare")
    page.get_by_label("What to compare").select_option("mine")
    left, right = sides(page)
    button(page, "Change rules on the left").click()
    left.get_by_label("Format of replies").select_option("xml")
    expect(left.locator(".overrides")).to_contain_text("format: xml")
    left.get_by_label("Format of replies").select_option("classic")
    expect(left.locator(".overrides li")).to_have_count(0)
    go_to(page, "Playground")
    page.get_by_label("Example").select_option("json")
    go_to(page, "Compare")
    for side in (left, right):
        expect(side.get_by_label("Format of replies")).to_have_value("json")
    expect(page.locator(".verdict")).to_have_text(SAME)

    tab(page, "All five presets")
    expect(page.locator(".table-notes")).to_contain_text("applied to json replies")
    cell(page, "step-1", "pydantic-ai").click()
    expect(log(page)).to_contain_text("action_input")


def test_a_fork_marks_the_replies_written_before_the_edit(page):
    button(page, "More").click()
    page.get_by_role("menuitem", name="Fork").click()
    box(page, "Reply 4").fill("Action: calc[12*7]")
    expect(page.locator(".card").nth(4)).to_contain_text("written before the edit")
    button(page, "Compare them").click()
    expect(page.locator(".verdict")).to_contain_text("at step 4: the replies differ")
    expect(page.get_by_label("Left transcript")).to_contain_text("Observation: 87")
    expect(page.get_by_label("Right transcript")).to_contain_text("Observation: 84")
    expect(page.get_by_label("Right transcript")).to_contain_text("Written before the edit")
    go_to(page, "Playground")
    button(page, "Undo typing").click()
    expect(log(page)).to_contain_text("Observation: 87")


def test_the_table_fits_a_projector_and_each_cell_opens_its_run(visit, server):
    page = visit(server.url + "compare#presets")
    table = page.get_by_role("table")
    expect(table.get_by_role("button")).to_have_count(45)
    expect(table).to_contain_text("pydantic-ai-slim 2.82.0")
    expect(cell(page, "endless-loop", "pydantic-ai")).to_be_in_viewport(ratio=1)

    cell(page, "invalid-json", "langgraph").click()
    expect_outcome(page, "Answers with nothing at step 1")
    cell(page, "invalid-json", "openai-agents").click()
    expect(log(page)).to_contain_text("An error occurred while running the tool.")
    # A file host serves a page as a folder, with a closing slash.
    assert re.search("/compare/?#presets/faults/invalid-json/openai-agents$", page.url)
    page.keyboard.press("Escape")
    expect(table.get_by_role("button")).to_have_count(45)
    expect(cell(page, "invalid-json", "openai-agents")).to_be_focused()
    page.go_back()
    expect(log(page)).to_contain_text("An error occurred while running the tool.")

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.url + "compare#presets/twice/wrong-type/pydantic-ai")
    expect_outcome(page, "Raises ToolRetriesExceeded at step 2")
    assert page.get_by_role("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    button(page, "Edit in the Playground").click()
    button(page, "Edit").click()
    expect(box(page, "Question")).to_have_value("What is 84 divided by 4?")
    expect_outcome(page, "Raises ToolRetriesExceeded at step 2")


def test_the_first_releases_settings_become_pieces_of_my_work(page):
    stored = {key: json.dumps(value) for key, value in json.loads(STORED.read_text()).items()}
    page.evaluate("stored => Object.assign(localStorage, stored)", stored)
    page.evaluate("sessionStorage['react-playground/1/compare/source'] = JSON.stringify('mine')")
    page.reload()
    go_to(page, "Compare")
    expect(page.get_by_label("What to compare")).to_have_value("mine")
    go_to(page, "Playground")
    button(page, "My work").click()
    button(page, "Compare: my scenario").click()
    left, right = sides(page)
    expect(left).to_contain_text("Step limit")
    expect(right).to_contain_text("Answers 87")
    page.get_by_label("What to compare").select_option("example")
    expect(left.locator(".overrides span")).to_have_text(["format: classic"])
    expect(right.locator(".overrides span")).to_have_text(["on_tool_error: observe", "window: 1"])

    go_to(page, "Prompt")
    expect(page.get_by_label("Format of replies")).to_have_value("xml")
    expect(box(page, "The prompt")).not_to_be_empty()
    for part in ("Find the total.", "two sums agree", "Never guess", "What is 6*7?"):
        assert part in box(page, "The prompt").input_value()
    tab(page, "Check a prompt")
    expect(box(page, "Prompt to check")).to_have_value("Goal: explore the logs.")
