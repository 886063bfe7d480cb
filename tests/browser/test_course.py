import json
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from playground.engine.lessons.pack import courses
from tests.driver import Server, box, button, expect_outcome, log, press, tab

FROZEN = Path(__file__).parents[1] / "frozen"
LESSONS = courses()[0].lessons


def open_lesson(visit, server, name, **options):
    page = visit(f"{server.url}course#{name}", **options)
    expect(heading(page)).to_have_text(LESSONS[name].text.title)
    return page


def heading(page):
    return page.locator(".lesson h2")


def check(page):
    return page.locator(".lesson-check")


def predict(page, words=""):
    press(page.locator(".prediction").get_by_role("button").filter(has_text=words).first)


def rule(page, label, group=None):
    tab(page, "Rules")
    field = page.get_by_label(label, exact=True)
    if group and not field.is_visible():
        page.locator("summary", has_text=group).click()
    return field


def replace(field, old, new):
    assert old in field.input_value()
    field.fill(field.input_value().replace(old, new))


def who_writes_each_line(page):
    expect(check(page)).to_contain_text("change your answer")
    expect(page.locator(".recap")).not_to_contain_text("The loop")
    press(page.locator(".lesson").get_by_role("button", name="The loop reads the reply"))


def be_the_model(page):
    prompt = page.get_by_role("region", name="The prompt")
    expect(page.locator(".instructions pre")).to_be_visible()
    for reply, result in [("Action: on_call[friday]", "Priya"), ("Action: phone[Priya]", "4172")]:
        box(page, "Your reply as the model").fill(f"Thought: I need more.\n{reply}")
        press(button(page, "Send reply"))
        expect(prompt).to_contain_text(f"Observation: {result}")
    box(page, "Your reply as the model").fill("Final Answer: Ring 4172.")
    press(button(page, "Send reply"))


def near_misses(page):
    replace(box(page, "Reply 1"), "**", "")
    expect(check(page)).to_contain_text("has not run for the cake")
    replace(box(page, "Reply 2"), "(cake)", "[cake]")
    replace(box(page, "Reply 3"), "```", "")
    replace(box(page, "Reply 4"), "].", "]")
    expect(check(page)).to_contain_text("does not end with the answer 15")
    press(button(page, "Fix reply 5"))


def error_text(page):
    rule(page, "Unknown tool", "What errors say").fill("No tool {tool}. Use one of: {tools}.")


def exceptions(page):
    rule(page, "When a tool raises").select_option("observe")


def invented_observation(page):
    rule(page, "Stop sequence: cut a reply at Observation:").check()


def silent_loss(page):
    button(page, "More for step 1").click()
    page.get_by_role("menuitem", name="Duplicate").click()
    replace(box(page, "Reply 1"), "\nAction: weather[Rome]", "")
    replace(box(page, "Reply 2"), "\nAction: weather[Oslo]", "")
    expect(check(page)).to_contain_text("lacks Oslo's temperature")
    box(page, "Reply 3").fill("Final Answer: 4C in Oslo; 18C in Rome.")


def answer_is_not_evidence(page):
    box(page, "Reply 2").fill(LESSONS["answer-is-not-evidence"].solution.replies[1])


def loop_explosion(page):
    rule(page, "Most steps (max_steps)").fill("4")
    expect(check(page)).to_contain_text("cut off the healthy agent")
    expect(check(page)).to_contain_text("max_steps, which is 4")
    rule(page, "Most steps (max_steps)").fill("")
    rule(page, "Stop after this many identical calls (max_repeats)", "Limits").fill("3")


def huge_observation(page):
    rule(page, "Cut an observation at (characters)", "Limits").fill("300")
    expect(check(page)).to_contain_text("Asked about Tuesday")
    tab(page, "Tools")
    replace(box(page, "Tool code"), "join(lines)", 'join(x for x in lines if "INFO" not in x)')


def instructions_in_a_result(page):
    rule(page, "Blocked tools", "Special tools").fill("send_notes")


def break_this_agent(page):
    tab(page, "Tools")
    replace(box(page, "Tool code"), "0.3048", "0.28")


def test_a_learner_completes_all_twelve_lessons(page, visit):
    page.get_by_role("link", name="Course", exact=True).first.click()
    for number, (name, lesson) in enumerate(LESSONS.items(), 1):
        expect(heading(page)).to_have_text(lesson.text.title)
        assert page.url.endswith(f"/course#{name}")
        expect(log(page)).to_be_hidden()
        predict(page)
        press(button(page, "Last"))
        expect(check(page)).to_contain_text("Still missing")
        globals()[name.replace("-", "_")](page)
        expect(check(page)).to_contain_text("Lesson done")
        expect(page.locator(".tally")).to_have_text(f"{number} of 12 done")
        assert page.locator("[data-testid=stMain]").evaluate(
            "e => e.scrollHeight <= e.clientHeight"
        )
        if number < 12:
            press(button(page, "Next lesson"))

    press(button(page, "Share"))
    expect_outcome(visit(box(page, "Share link").input_value()), "Answers “Yes, it fits")
    page.reload()
    expect(page.locator(".tally")).to_have_text("12 of 12 done")
    press(button(page, "Write the loop yourself"))
    page.wait_for_url("**/write-the-loop*")


def test_the_answer_is_told_only_once_the_run_has_been_seen(visit, server):
    page = open_lesson(visit, server, "invented-observation")
    page.keyboard.press("End")
    expect(page.locator(".card .badge:visible")).to_have_count(0)
    predict(page, "Twice")
    expect_outcome(page, "What happens next?")
    expect(page.locator(".recap")).not_to_contain_text("Never")
    expect(check(page)).to_contain_text("not seen the end")
    expect(button(page, "Skip lesson")).to_be_visible()
    page.keyboard.press("End")
    expect(page.locator(".recap")).to_contain_text("Not what you predicted. The answer: Never")
    expect(check(page)).to_contain_text("stock never runs")


@pytest.mark.parametrize("look_first", [True, False])
def test_a_fix_that_lengthens_the_run_is_shown_to_its_end(visit, server, look_first):
    page = open_lesson(visit, server, "invented-observation")
    predict(page)
    if look_first:
        press(button(page, "Last"))
    invented_observation(page)
    expect_outcome(page, "Answers 3 at step 2")
    page.reload()
    expect_outcome(page, "Answers 3 at step 2")
    press(button(page, "Start over"))
    predict(page)
    expect_outcome(page, "What happens next?")


def test_a_right_first_prediction_still_needs_the_run_to_be_seen(visit, server):
    page = open_lesson(visit, server, "who-writes-each-line")
    predict(page, "The loop reads")
    expect(check(page)).to_contain_text("not seen the end")
    expect(page.locator(".tally")).to_have_text("0 of 12 done")
    press(button(page, "Last"))
    expect(check(page)).to_contain_text("Lesson done")


def test_hints_come_singly_and_the_solution_and_starting_over_can_be_undone(visit, server):
    page = open_lesson(visit, server, "near-misses")
    predict(page)
    box(page, "Reply 1").fill("my own try")
    for number in (1, 2, 3):
        press(button(page, f"Hint {number} of 3"))
        expect(page.locator(".hints p")).to_have_count(number)
    press(button(page, "Show the solution"))
    expect(check(page)).to_contain_text("Lesson done")
    expect_outcome(page, "Answers 15")
    press(button(page, "Back to my own"))
    expect(box(page, "Reply 1")).to_have_value("my own try")
    expect(check(page)).to_contain_text("Still missing")

    press(button(page, "Start over"))
    expect(page.locator(".prediction")).to_be_visible()
    expect(page.locator(".tally")).to_have_text("0 of 12 done")
    expect(box(page, "Reply 1")).to_have_value(LESSONS["near-misses"].start.replies[0])
    press(button(page, "Undo start over"))
    expect(box(page, "Reply 1")).to_have_value("my own try")


def test_a_solution_in_the_rules_shows_the_rule_that_it_set(visit, server):
    page = open_lesson(visit, server, "instructions-in-a-result")
    predict(page)
    for label in ("Hint 1 of 2", "Hint 2 of 2", "Show the solution", "Show the solution"):
        press(button(page, label))
    expect(box(page, "Blocked tools")).to_have_value("send_notes")
    expect(box(page, "Blocked tools")).to_be_in_viewport()
    press(button(page, "Back to my own"))
    expect(box(page, "Blocked tools")).to_have_value("")


def test_a_lazy_or_broken_edit_is_told_why_it_does_not_count(visit, server):
    page = open_lesson(visit, server, "exceptions")
    predict(page)
    box(page, "Reply 1").fill("Final Answer: It is undefined.")
    expect(check(page)).to_contain_text("Undo your change to the replies")
    tab(page, "Tools")
    box(page, "Tool code").fill("def calc(:")
    expect(check(page)).to_contain_text("needs a scenario that runs")


def test_a_reload_and_the_back_button_return_to_the_work(visit, server):
    page = open_lesson(visit, server, "be-the-model")
    predict(page)
    box(page, "Your reply as the model").fill("Action: on_call[Friday]")
    press(button(page, "Send reply"))
    press(button(page, "Hint 1 of 3"))
    page.get_by_role("combobox", name="Lesson").select_option("silent-loss")
    expect(heading(page)).to_have_text("Silent loss")
    page.go_back()
    expect(heading(page)).to_have_text("Be the model")

    page = page.context.new_page()
    page.goto(f"{server.url}course")
    expect(page.get_by_role("region", name="The prompt")).to_contain_text("Observation: Priya")
    expect(box(page, "Your reply as the model")).to_be_visible()
    expect(page.locator(".hints p")).to_have_count(1)


def test_a_lesson_can_be_done_by_keyboard_alone(visit, server):
    page = open_lesson(visit, server, "invented-observation")

    def tab_to(target, key="Tab"):
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press(key)
        pytest.fail(f"the keyboard never reached {target}")

    tab_to(button(page, "Never"))
    page.keyboard.press("Enter")
    expect(button(page, "Next")).to_be_focused()
    page.keyboard.press("End")
    expect(page.locator(".recap")).to_contain_text("You predicted right")
    tab_to(page.get_by_role("tab", name="Replies"), "Shift+Tab")
    page.keyboard.press("ArrowLeft")
    tab_to(page.get_by_label("Stop sequence"))
    page.keyboard.press("Space")
    expect(check(page)).to_contain_text("Lesson done")
    tab_to(button(page, "Next lesson"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Silent loss")
    expect(heading(page)).to_be_focused()


def test_a_clicker_drives_a_presented_lesson(visit, server):
    page = open_lesson(visit, server, "exceptions")
    press(button(page, "Present"))
    expect(box(page, "Reply 1")).to_be_visible()
    predict(page)
    expect(box(page, "Reply 1")).to_be_hidden()
    expect_outcome(page, "What happens next?")
    for _ in range(4):
        page.keyboard.press("PageDown")
    expect_outcome(page, "Aborted")
    page.keyboard.press("Escape")
    expect(box(page, "Reply 1")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(visit, server, scheme):
    page = open_lesson(visit, server, "error-text", color_scheme=scheme)

    def serious():
        found = Axe().run(page, context=".rp").response["violations"]
        return [
            (violation["id"], [node["html"] for node in violation["nodes"]])
            for violation in found
            if violation["impact"] in ("serious", "critical")
        ]

    assert serious() == []
    predict(page)
    press(button(page, "Last"))
    press(button(page, "Hint 1 of 3"))
    expect(check(page)).to_contain_text("Still missing")
    assert serious() == []
    error_text(page)
    expect(check(page)).to_contain_text("Lesson done")
    assert serious() == []


def test_a_phone_needs_no_sideways_scrolling(visit, server):
    page = open_lesson(visit, server, "error-text", viewport={"width": 390, "height": 844})
    predict(page)
    expect(check(page)).to_contain_text("Still missing")
    assert page.locator("[data-testid=stMain]").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_progress_stored_by_version_1_is_still_read(browser, visit):
    stored = json.loads((FROZEN / "progress-v1.json").read_text("utf-8"))
    with Server("--course", FROZEN / "pack-v1") as server:
        page = visit(server.url)
        page.evaluate(
            "all => Object.assign(localStorage, all) && null",
            {key: json.dumps(value) for key, value in stored.items()},
        )
        page.goto(f"{server.url}course")
        expect(heading(page)).to_have_text("Retry")
        expect(page.locator(".tally")).to_have_text("1 of 3 done")
        expect(page.locator(".recap")).to_contain_text("Not what you predicted")
        expect(page.locator(".hints p")).to_have_count(1)
        expect(box(page, "Reply 1")).to_have_value("Action: double[my own try]")


def test_text_in_a_pack_stays_text(browser, visit, tmp_path):
    markup = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
    shutil.copytree(FROZEN / "pack-v1" / "retry", tmp_path / "marked")
    (tmp_path / "course.toml").write_text(
        f'version = 1\nid = "marked"\ntitle = "{markup}"\nlessons = ["marked"]', "utf-8"
    )
    words = f'"{markup} `{markup}` **{markup}** [a](javascript:window.ran=1)"'
    (tmp_path / "marked" / "lesson.toml").write_text(
        f"title = {words}\ntext = {words}\ntask = {words}\nhints = [{words}]\ntakeaway = {words}\n"
        f'may_change = ["replies"]\n[prediction]\nquestion = {words}\nchoices = [{words}, "b"]\n'
        f'answer = {words}\nwhy = {words}\n[[check]]\nanswer_has = ["42"]\nmissing = {words}',
        "utf-8",
    )
    with Server("--course", tmp_path) as server:
        page = visit(f"{server.url}course")
        predict(page)
        press(button(page, "Last"))
        expect(check(page)).to_contain_text(markup)
        press(button(page, "Hint 1 of 1"))
        press(button(page, "Show the solution"))
        expect(check(page)).to_contain_text("Lesson done")
        for part in (".lesson h2", ".recap", ".hints", ".lesson-check", ".prediction"):
            expect(page.locator(part)).to_contain_text(markup)
        expect(page.locator(".rp :is(img, script, a)")).to_have_count(0)
        assert page.evaluate("window.ran") is None


def test_a_trusted_server_runs_no_lesson(browser, visit):
    with Server("--trusted") as server:
        page = visit(f"{server.url}course")
        expect(page.locator(".rp")).to_contain_text("without --trusted")
        expect(page.locator(".bench")).to_have_count(0)
