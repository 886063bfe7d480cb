import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from playground.teaching.lessons.pack import courses
from tests.browser.axe import serious_violations
from tests.driver import CachedServer, box, button, expect_outcome, log, press, tab

FROZEN = Path(__file__).parents[1] / "frozen"
LESSONS = {name: lesson for pack in courses() for name, lesson in pack.lessons.items()}


def open_lesson(visit, server, name, **options):
    page = visit(f"{server.url}course#{name}", **options)
    expect(heading(page)).to_have_text(LESSONS[name].text.title)
    return page


def go_to(page, name):
    page.get_by_role("combobox", name="Lesson").select_option(name)
    expect(heading(page)).to_have_text(LESSONS[name].text.title)


def expect_tally(page, text):
    expect(page.locator(".tally")).to_have_text(f"{text} done")


def expect_no_scrolling(page, way):
    assert page.locator(".rp main").evaluate(f"e => e.scroll{way} <= e.client{way}")


def store(page, sample):
    stored = json.loads((FROZEN / sample).read_text("utf-8"))
    page.evaluate(
        "all => Object.assign(localStorage, all) && null",
        {key: json.dumps(value) for key, value in stored.items()},
    )


def option(page, words):
    return page.locator(".lesson").get_by_role("radio", name=words)


def show_solution(page, name):
    hints = len(LESSONS[name].text.hints)
    for number in range(1, hints + 1):
        button(page, f"Hint {number} of {hints}").click()
        expect(page.locator(".hints .hint")).to_have_count(number)
    press(button(page, "Show the solution"))
    expect(check(page)).to_contain_text("This is one solution")


def heading(page):
    return page.locator(".lesson h2")


def check(page):
    return page.locator(".lesson-check")


def predict(page, words=""):
    page.locator(".prediction").get_by_role("button").filter(has_text=words).first.click()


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
    expect(page.locator(".recap")).to_contain_text("Not what you predicted")


def be_the_model(page):
    prompt = page.get_by_role("region", name="The prompt")
    expect(page.locator(".instructions:not(.left-out) pre")).to_be_visible()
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
    option(page, "Use calc.").check()
    expect(check(page)).to_contain_text("wants the weather")
    option(page, "Use one of").check()


def exceptions(page):
    rule(page, "When a tool raises").select_option("observe")


def invented_observation(page):
    rule(page, "Stop sequence: cut a reply at Observation:").check()


def answer_is_not_evidence(page):
    box(page, "Reply 2").fill("Thought: The email was sent, no worries.")
    expect(check(page)).to_contain_text("Choose from the list")
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    option(page, "out of space").check()


def break_this_agent(page):
    tab(page, "Tools")
    replace(box(page, "Tool code"), "0.3048", "0.28")


def a_call_is_text(page):
    expect(page.locator(".lesson li")).to_have_count(3)
    log(page).locator("[data-code=malformed] summary").click()
    press(button(page, "Fix reply 1"))
    expect(check(page)).to_contain_text("book does not run")
    button(page, "Last").click()
    press(button(page, "Fix reply 2"))


def arguments_and_schemas(page):
    tab(page, "Tools")
    replace(box(page, "Tool code"), "(boxes)", "(boxes: int)")


def cut_off(page):
    option(page, "no full stop").check()
    expect(check(page)).to_contain_text("not right yet")
    option(page, "is length").check()
    rule(page, "When a native reply is cut off", "Checks before").select_option("observe")


def three_frameworks(page):
    option(page, "openai-agents").check()
    expect_outcome(page, "tracking is down")
    for words in ("but not which", "None", "pydantic-ai"):
        option(page, words).check()


def read_a_log(page):
    expect(page.locator(".lesson pre")).to_contain_text("validation_error")
    for words in ("The framework, before", "pence as pounds"):
        option(page, words).check()
    replace(box(page, "Arguments of call 1 of step 3"), "4500", "45")


def it_said_done(page):
    option(page, "only review").check()
    expect(check(page)).to_contain_text("still on Tuesday")
    button(page, "More for step 2").click()
    page.get_by_role("menuitem", name="Duplicate").click()
    page.get_by_role("button", name="Raw message").nth(2).click()
    box(page, "Reply 3").fill(LESSONS["it-said-done"].solution.replies[2])


def denied(page):
    tab(page, "Rules")
    page.locator("summary", has_text="Approvals").click()
    page.get_by_label("Ask before these tools").fill("delete_file, write_file, rename_file")
    expect_outcome(page, "Waiting for approval at step 3")
    press(button(page, "Deny"))


# `verify` solves every lesson. These take a kind of edit that is tried on the page elsewhere, so
# it is enough that the page offers the control with this label.
OFFERED = {
    "error-text": "Use one of",
    "exceptions": "When a tool raises",
    "invented-observation": "Stop sequence: cut a reply",
    "silent-loss": "Reply 1",
    "loop-explosion": "(max_repeats)",
    "huge-observation": "Cut an observation at",
    "instructions-in-a-result": "Blocked tools",
    "code-as-actions": "Tool code",
    "paid-twice": "Tool code",
    "lost-in-summary": "Tool code",
    "mcp": "Tool code",
    "sub-agent": "Tool code",
}


@pytest.mark.parametrize("pack", courses(), ids=lambda pack: pack.id)
def test_a_learner_goes_through_the_course(page, pack):
    page.get_by_role("link", name="Course", exact=True).click()
    page.get_by_role("navigation", name="Courses").get_by_role("link", name=pack.title).click()
    done, total = 0, len(pack.lessons)
    for number, (name, lesson) in enumerate(pack.lessons.items(), 1):
        expect(heading(page)).to_have_text(lesson.text.title)
        assert page.url.endswith(f"/course#{name}")
        expect(log(page)).to_be_hidden()
        predict(page)
        button(page, "Last").click()
        expect(check(page)).to_contain_text("Still missing")
        if name in OFFERED:
            expect(page.get_by_label(OFFERED[name]).first).to_be_enabled()
        else:
            globals()[name.replace("-", "_")](page)
            expect(check(page)).to_contain_text("Lesson done")
            done += 1
        expect_tally(page, f"{done} of {total}")
        expect_no_scrolling(page, "Height")
        if number < total:
            button(page, "Skip lesson" if name in OFFERED else "Next lesson").click()

    page.reload()
    expect_tally(page, f"{done} of {total}")
    press(button(page, "Share"))
    link = box(page, "Share link").input_value()
    page.keyboard.press("Escape")
    press(button(page, "Write the loop yourself"))
    page.wait_for_url("**/write-the-loop")
    page.goto(link)
    expect_outcome(
        page, {"react": "Answers “Yes, it fits", "today": "step 4"}.get(pack.id, "Answers")
    )


def test_the_answer_is_told_only_once_the_run_has_been_seen(visit, server):
    page = open_lesson(visit, server, "who-writes-each-line")
    predict(page, "The loop reads")
    expect(check(page)).to_contain_text("not seen the end")
    expect_tally(page, "0 of 12")
    press(button(page, "Last"))
    expect(check(page)).to_contain_text("Lesson done")

    go_to(page, "invented-observation")
    expect(page.locator(".course.awaiting")).to_have_count(0)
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

    # A fix that lengthens the run is shown to its end, whether or not the first run was.
    invented_observation(page)
    expect_outcome(page, "Answers 3 at step 2")
    press(button(page, "Start over"))
    predict(page)
    expect_outcome(page, "What happens next?")
    invented_observation(page)
    expect_outcome(page, "Answers 3 at step 2")
    page.reload()
    expect_outcome(page, "Answers 3 at step 2")


def test_a_presented_lesson_shows_the_faulty_reply_and_no_fix_that_it_would_refuse(visit, server):
    page = open_lesson(visit, server, "invented-observation")
    page.get_by_role("region", name="Prediction").get_by_role("button", name="Never").click()
    expect(button(page, "Next")).to_be_focused()
    button(page, "Present").click()
    button(page, "Last").click()
    expect(log(page).locator(".fix").first).to_be_visible()
    expect(button(page, "Fix reply 1")).to_have_count(0)
    expect(log(page).locator(".row[data-author=model]")).to_be_in_viewport(ratio=0.95)
    expect(log(page).locator("summary").first).to_be_in_viewport()


def test_a_lesson_that_is_solved_with_no_prediction_asks_for_one(visit, server):
    def expect_request():
        expect(page.locator(".course.awaiting")).to_have_count(0)
        expect(check(page)).to_contain_text("Make your prediction first")
        expect(page.locator(".prediction")).to_be_visible()
        expect_tally(page, "0 of 12")

    page = open_lesson(visit, server, "invented-observation")
    invented_observation(page)
    expect_request()
    page.reload()
    expect_request()
    predict(page)
    expect_tally(page, "1 of 12")

    press(button(page, "Start over"))
    expect(rule(page, "Stop sequence: cut a reply at Observation:")).not_to_be_checked()
    press(button(page, "Undo start over"))
    expect(check(page)).to_contain_text("Lesson done")
    expect_tally(page, "1 of 12")
    press(button(page, "Redo"))
    expect(page.locator(".prediction")).to_be_visible()
    expect_tally(page, "0 of 12")
    press(button(page, "Undo start over"))
    press(button(page, "Start over"))
    press(button(page, "Take that back"))
    expect(page.locator(".recap")).to_contain_text("predicted")
    expect_tally(page, "1 of 12")


def test_a_summary_a_run_not_shown_and_an_error_each_say_what_they_are(visit, server):
    page = open_lesson(visit, server, "lost-in-summary")
    predict(page)
    button(page, "Last").click()
    expect(log(page)).to_contain_text("Summary. The loop asked for it")
    expect(check(page)).to_contain_text("Still missing in this lesson")
    option(page, "In the instructions").check()
    tab(page, "Tools")
    refusal = 'assert server != "db-2", "It is held."\n    RESTARTED.append'
    replace(box(page, "Tool code"), "RESTARTED.append", refusal)
    expect(check(page)).to_contain_text("Still missing, in a run not shown")
    expect(check(page)).to_contain_text("In that run: web-1 was restarted")
    expect(page.get_by_text("It is held. A tool can be right to raise.")).to_be_visible()


def test_the_solution_is_shown_beside_the_learners_work_and_does_not_count(visit, server):
    def back_to_my_own(total):
        press(button(page, "Back to my own"))
        expect(check(page)).to_contain_text("Still missing")
        expect_tally(page, f"0 of {total}")

    page = open_lesson(visit, server, "near-misses")
    predict(page)
    box(page, "Reply 1").fill("my own try")
    show_solution(page, "near-misses")
    expect_outcome(page, "Answers 15")
    page.reload()
    expect(check(page)).to_contain_text("This is one solution")
    back_to_my_own(12)
    expect(box(page, "Reply 1")).to_have_value("my own try")

    go_to(page, "instructions-in-a-result")
    predict(page)
    show_solution(page, "instructions-in-a-result")
    expect(box(page, "Blocked tools")).to_have_value("send_notes")
    expect(box(page, "Blocked tools")).to_be_in_viewport()
    back_to_my_own(12)
    expect(box(page, "Blocked tools")).to_have_value("")

    go_to(page, "who-writes-each-line")
    predict(page, "The model works it out")
    show_solution(page, "who-writes-each-line")
    back_to_my_own(12)

    go_to(page, "three-frameworks")
    predict(page)
    option(page, "Two").check()
    show_solution(page, "three-frameworks")
    expect(option(page, "None")).to_be_checked()
    back_to_my_own(6)
    expect(option(page, "Two")).to_be_checked()


def test_an_older_tab_takes_nothing_from_a_lesson_that_is_done(visit, server):
    page = open_lesson(visit, server, "exceptions")
    older = page.context.new_page()
    # As a tab that was asleep, it hears of nothing.
    older.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation())")
    older.goto(page.url)
    awake = page.context.new_page()
    awake.goto(page.url)
    for each in (older, awake):
        expect(each.locator(".course:not(.awaiting) .prediction")).to_be_visible()

    predict(page, "The run ends")
    exceptions(page)
    expect(check(awake)).to_contain_text("Lesson done")
    predict(older, "calls the tool again")
    page.reload()
    for each in (page, older, awake):
        expect_tally(each, "1 of 12")
        expect(each.locator(".recap")).to_contain_text("You predicted right")
    expect(log(older)).to_be_visible()


def test_a_lazy_or_broken_edit_is_told_why_and_the_work_is_there_on_return(visit, server):
    page = open_lesson(visit, server, "exceptions")
    predict(page)
    box(page, "Reply 1").fill("Final Answer: It is undefined.")
    expect(check(page)).to_contain_text("Undo your change to the replies")
    tab(page, "Tools")
    box(page, "Tool code").fill("def calc(:")
    expect(check(page)).to_contain_text("needs a scenario that runs")

    go_to(page, "be-the-model")
    predict(page)
    box(page, "Your reply as the model").fill("Action: on_call[Friday]")
    press(button(page, "Send reply"))
    press(button(page, "Hint 1 of 3"))
    go_to(page, "cut-off")
    page.go_back()
    expect(heading(page)).to_have_text("Be the model")

    page = page.context.new_page()
    page.goto(f"{server.url}course")
    expect(page.get_by_role("region", name="The prompt")).to_contain_text("Observation: Priya")
    expect(box(page, "Your reply as the model")).to_be_visible()
    expect(page.locator(".hints .hint")).to_have_count(1)

    button(page, "More").click()
    page.get_by_role("menuitem", name="My work").click()
    page.get_by_role("dialog").get_by_role("button", name="Exceptions are a policy").first.click()
    expect(heading(page)).to_have_text("Exceptions are a policy")
    expect(box(page, "Reply 1")).to_have_value("Final Answer: It is undefined.")


def test_a_lesson_can_be_done_by_keyboard_or_clicker(visit, server):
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

    go_to(page, "exceptions")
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


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
@pytest.mark.streamlit_only
def test_it_fits_and_axe_finds_nothing_serious(visit, server, scheme, width):
    viewport = {"width": width, "height": 768}
    page = open_lesson(visit, server, "error-text", color_scheme=scheme, viewport=viewport)

    def serious():
        expect_no_scrolling(page, "Width")
        return serious_violations(page)

    assert serious() == []
    predict(page)
    press(button(page, "Last"))
    if width == 390:
        assert serious() == []
        assert log(page).bounding_box()["height"] >= 768 / 2
        button(page, "See your task").click()
    press(button(page, "Hint 1 of 3"))
    expect(check(page)).to_contain_text("Still missing")
    assert serious() == []
    error_text(page)
    expect(check(page)).to_contain_text("Lesson done")
    assert serious() == []


@pytest.mark.parametrize(("width", "out_of_sight"), [(390, True), (1366, False)])
@pytest.mark.streamlit_only
def test_a_pass_is_seen_wherever_the_learner_has_scrolled(visit, server, width, out_of_sight):
    page = open_lesson(visit, server, "near-misses", viewport={"width": width, "height": 768})
    predict(page)
    press(button(page, "Last"))
    if out_of_sight:
        button(page, "Edit").click()
    for number, reply in enumerate(LESSONS["near-misses"].solution.replies, 1):
        box(page, f"Reply {number}").fill(reply)
    expect(check(page)).to_contain_text("Lesson done")
    expect(button(page, "Go on")).to_have_count(int(out_of_sight))
    if out_of_sight:
        expect(button(page, "Go on")).to_be_in_viewport()
        button(page, "Go on").click()
    expect(check(page)).to_be_in_viewport()
    expect(button(page, "Next lesson")).to_be_in_viewport()


@pytest.mark.streamlit_only
def test_on_a_phone_a_notice_hides_no_picture_and_makes_nothing_overlap(visit, server):
    page = open_lesson(
        visit, server, "who-writes-each-line", viewport={"width": 390, "height": 720}
    )
    predict(page)
    press(button(page, "Last"))
    for part in (button(page, "See your task"), *map(page.locator, [".actors", ".phases > p"])):
        expect(part).to_be_in_viewport(ratio=0.99)
    tab(page, "Loop code")
    expect(page.locator(".phases > p")).to_be_in_viewport(ratio=0.99)

    go_to(page, "be-the-model")
    predict(page)
    assert button(page, "See your task").count() == 0
    button(page, "Lesson").click()
    button(page, "Start over").click()
    predict(page)
    instructions = page.locator(".instructions:not(.left-out)")
    for part in (button(page, "Take that back"), instructions, page.locator(".outcome")):
        expect(part).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".recap")).to_contain_text("to find out")
    upper = instructions.bounding_box()
    assert upper["y"] + upper["height"] <= page.locator(".turn").bounding_box()["y"]


def test_stored_answers_are_still_read(page, server):
    store(page, "progress-v2.json")
    page.goto(f"{server.url}course")
    expect(option(page, "but not which")).to_be_checked()
    expect(check(page)).to_contain_text("Question 2 has no answer yet")


def test_a_teachers_pack_opens_with_its_old_progress_and_its_text_stays_text(visit, tmp_path):
    markup = "<img src=x onerror=window.ran=1><script>window.ran=1</script>"
    words = f'"{markup} `{markup}` **{markup}** [a](javascript:window.ran=1)"'
    text = "1. [Back](#retry)\\n2. [Out](https://example.com/)\\n\\n```\\n**code**\\n```"
    pack = shutil.copytree(FROZEN / "pack-v1", tmp_path / "pack")
    shutil.copytree(pack / "retry", pack / "marked")
    lessons = ["look", "retry", "limits", "marked"]
    (pack / "course.toml").write_text(
        f'version = 1\nid = "frozen"\ntitle = "{markup}"\nlessons = {lessons}', "utf-8"
    )
    (pack / "marked" / "lesson.toml").write_text(
        f'title = {words}\ntext = "{text}"\ntask = {words}\nhints = [{words}]\n'
        f'takeaway = {words}\nmay_change = ["replies"]\n'
        f'[prediction]\nquestion = {words}\nchoices = [{words}, "b"]\nanswer = {words}\n'
        f'why = {words}\n[[check]]\nanswer_has = ["42"]\nmissing = {words}',
        "utf-8",
    )
    with CachedServer("--course", pack) as server:
        page = visit(server.url)
        store(page, "progress-v1.json")
        page.goto(f"{server.url}course")
        expect(heading(page)).to_have_text("Retry")
        expect_tally(page, "1 of 4")
        expect(page.locator(".recap")).to_contain_text("Not what you predicted")
        expect(page.locator(".hints .hint")).to_have_count(1)
        expect(box(page, "Reply 1")).to_have_value("Action: double[my own try]")
        expect(page.get_by_role("navigation", name="Courses")).to_have_count(0)

        page.get_by_role("combobox", name="Lesson").select_option("look")
        expect(check(page)).to_contain_text("Lesson done")
        page.get_by_role("combobox", name="Lesson").select_option("marked")
        expect(page.locator(".lesson pre")).to_have_text("**code**")
        predict(page)
        press(button(page, "Last"))
        expect(check(page)).to_contain_text(markup)
        press(button(page, "Hint 1 of 1"))
        press(button(page, "Show the solution"))
        expect(check(page)).to_contain_text("This is one solution")
        for part in (".lesson h2", ".recap", ".hints", ".lesson-check", ".prediction"):
            expect(page.locator(part)).to_contain_text(markup)
        expect(page.locator(".rp :is(img, script)")).to_have_count(0)
        assert page.evaluate("window.ran") is None

        expect(page.locator(".course a")).to_have_text(["Back", "Out"])
        expect(page.get_by_role("link", name="Out")).to_have_attribute("target", "_blank")
        page.locator(".lesson ol").get_by_role("link", name="Back").click()
        expect(heading(page)).to_have_text("Retry")

        server.kill()
        page.get_by_role("link", name="Compare").click()
        expect(page.locator(".page")).to_have_text("Waiting for the server…")
        page.go_back()
        start = pack / "retry" / "start.toml"
        start.write_text(start.read_text("utf-8").replace("twice 21", "double 21"), "utf-8")
        look = pack / "look" / "lesson.toml"
        harder = '\n[[check]]\nanswer_has = ["43"]\nmissing = "Harder."\n'
        look.write_text(look.read_text("utf-8") + harder, "utf-8")
        server.start()
        expect(box(page, "Question")).to_have_value("What is double 21?")
        expect(page.locator(".lesson")).to_contain_text("Your earlier edits are in My work")
        page.get_by_role("combobox", name="Lesson").select_option("look")
        expect(page.locator(".lesson")).to_contain_text("check has changed since you passed it")
        expect_tally(page, "0 of 4")

        page.get_by_role("link", name="Compare").click()
        expect(page.locator(".verdict")).to_contain_text("First difference")
        server.kill()
        button(page, "Change rules on the right").click()
        page.get_by_label("Behave like").last.select_option("classic")
        expect(page.get_by_text("What is below may be out of date")).to_be_visible()
        button(page, "More").click()
        page.go_back()
        expect(page.get_by_text("What is below may be out of date")).to_have_count(0)
        expect(page.get_by_role("menu")).to_have_count(0)
