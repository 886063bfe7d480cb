from playwright.sync_api import expect

from react_core.messages import Call, Message, write_reply
from tests.driver import box, button, expect_outcome, fragment, log


def test_a_presenter_edits_leaves_and_resumes_without_showing_the_ending(page):
    def expect_place(step):
        expect(page.locator(".counter")).to_have_text(f"Step {step}")
        expect_outcome(page, "What happens next?")
        assert "Final Answer: 87" not in page.locator(".bench").inner_text()

    compact = page.locator(".phases").bounding_box()["height"]
    expect(page.locator(".tour")).to_be_visible()
    button(page, "Present").click()
    expect(page.locator(".tour")).to_be_hidden()
    assert page.locator(".phases").bounding_box()["height"] > 1.5 * compact
    for _ in range(2):
        page.keyboard.press("Shift+ArrowRight")
    expect(log(page)).to_contain_text("division by zero")

    # In two bursts: the run that answers the first must not take the cursor away.
    button(page, "Edit reply").click()
    reply = log(page).get_by_role("textbox", name="Reply 2")
    page.keyboard.press("Backspace")
    expect(log(page)).to_contain_text("Invalid format")
    page.keyboard.type(".5]")
    expect(log(page)).to_contain_text("Observation: 168")
    expect(reply).to_be_focused()
    expect_place(2)
    page.keyboard.press("PageDown")
    expect(reply).to_have_count(0)
    expect_place(3)

    log(page).get_by_text("I need to multiply").click()
    box(page, "Reply 1").fill("Thought: Add.\nAction: calc[20+22]")
    expect(log(page)).to_contain_text("Observation: 42")
    log(page).get_by_text("Observation: 42").click()
    expect(box(page, "Tool code")).to_be_focused()
    page.keyboard.press("Escape")
    expect(box(page, "Tool code")).to_be_hidden()
    log(page).get_by_text("What is 12*7+3?").click()
    expect(box(page, "Question")).to_be_focused()
    expect_place(3)
    button(page, "Done editing").click()

    page.keyboard.press("Escape")
    expect(page.locator(".tour")).to_be_visible()
    expect(box(page, "Reply 2")).to_have_value(
        "Thought: It is called calc.\nAction: calc[12*7/0.5]"
    )
    expect_place(3)
    button(page, "Present").click()
    expect_place(3)
    page.keyboard.press("End")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Hide what's ahead")).not_to_be_checked()
    assert "Final Answer: 87" in page.locator(".editor").inner_text()
    button(page, "Present").click()
    expect_outcome(page, "Answers 87")


def test_a_presenter_edits_a_native_reply_as_its_text_and_calls(visit, server):
    reply = write_reply(
        Message("assistant", "I will multiply.", (Call("calc", '{"x": "6"}', "a"),))
    )
    page = visit(server.url + fragment(format="native", replies=[reply, "Done."]))
    expect_outcome(page, "Done.")
    button(page, "Present").click()
    page.keyboard.press("Shift+ArrowRight")
    button(page, "Edit reply").click()
    expect(box(log(page), "Reply 1")).to_have_value("I will multiply.")
    arguments = box(log(page), "Arguments of call 1 of step 1")
    arguments.fill('{"expression": "6*7')
    expect(log(page)).to_contain_text("Invalid format")
    page.keyboard.press("End")
    page.keyboard.type('"}')
    expect(log(page)).to_contain_text("42")
    expect(arguments).to_be_focused()
