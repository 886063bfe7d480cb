from playwright.sync_api import expect

from tests.driver import box, button, log


def test_compare_opens_on_two_presets_that_part_at_the_exception(visit, server):
    page = visit(server.url + "compare")
    left, right = page.get_by_label("Left run"), page.get_by_label("Right run")
    expect(page.locator(".verdict")).to_contain_text("at step 1")
    expect(left).to_contain_text("Answers 4")
    expect(right).to_contain_text("Aborted")
    button(page, "First").click()
    page.keyboard.press("ArrowRight")
    for side in (left, right):
        expect(side.get_by_role("log")).to_contain_text("calc[1/0]")
        expect(side.get_by_role("log")).not_to_contain_text("ZeroDivisionError")
    button(page, "Change rules on the right").click()
    right.get_by_label("When a tool raises").select_option("observe")
    expect(page.locator(".verdict")).to_have_text("These two runs are the same.")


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
    page.get_by_role("link", name="Playground").click()
    button(page, "Undo typing").click()
    expect(log(page)).to_contain_text("Observation: 87")
