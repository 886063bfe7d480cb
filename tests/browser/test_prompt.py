from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, tab


def test_the_prompt_page_writes_a_prompt_that_the_playground_then_uses(page):
    page.get_by_label("Example").select_option("healthy-run")
    expect_outcome(page, "at step 2")
    page.get_by_role("link", name="Prompt").click()
    box(page, "Stop when").fill("")
    expect(page.get_by_label("Result")).to_contain_text("stop condition")
    box(page, "Stop when").fill("the sum has been checked twice")
    button(page, "Add the Playground's current run").click()
    page.wait_for_function("document.querySelector('.written').value.includes('calc[12*7+3]')")
    prompt = box(page, "The prompt").input_value()
    assert "checked twice" in prompt
    button(page, "Use in the Playground").click()
    expect_outcome(page, "at step 2")
    tab(page, "What the model sees")
    assert page.locator(".instructions pre").text_content() == prompt


def test_a_pasted_prompt_is_linted_and_survives_a_reload(visit, server):
    page = visit(server.url + "prompt")
    tab(page, "Check a prompt")
    box(page, "Prompt to check").fill("Goal: explore the logs.\nUse Thought and Action.")
    expect(page.locator("[data-code=activity-goal]")).to_contain_text("line 1")
    page.reload()
    tab(page, "Check a prompt")
    expect(page.locator("[data-code=no-tools]")).to_be_visible()
