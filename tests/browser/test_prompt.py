import re

from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, tab

# In one turn of the page's event loop, so that no answer can come between the two.
TYPE_THEN_USE = """(field, text) => {
  field.value = text;
  field.dispatchEvent(new Event("input"));
  [...document.querySelectorAll("button")].find((b) => b.textContent.startsWith("Use in")).click();
}"""


def instructions(page):
    tab(page, "What the model sees")
    return page.locator(".instructions:not(.left-out) pre")


def test_a_written_prompt_keeps_its_choices_and_is_handed_over_whole(page):
    page.get_by_label("Example").select_option("healthy-run")
    expect_outcome(page, "at step 2")
    page.get_by_role("link", name="Prompt").click()
    box(page, "Stop when").fill("")
    expect(page.get_by_label("Result")).to_contain_text("stop condition")
    box(page, "Stop when").fill("the sum has been checked twice")
    button(page, "Add the Playground's current run").click()
    page.get_by_label("Format of replies").select_option("json")
    page.get_by_label("Thoughts").select_option("sparse")
    page.reload()
    expect(page.get_by_label("Format of replies")).to_have_value("json")
    expect(page.get_by_label("Thoughts")).to_have_value("sparse")
    expect(box(page, "The prompt")).to_have_value(re.compile("action_input"))

    page.get_by_label("Format of replies").select_option("classic")
    expect(box(page, "The prompt")).to_have_value(re.compile(r"calc\[12\*7\+3\]"))
    box(page, "Constraints").evaluate(TYPE_THEN_USE, "Never round a number")
    expect_outcome(page, "at step 2")
    handed_over = instructions(page).text_content()
    assert "checked twice" in handed_over
    assert "Never round a number" in handed_over
    page.get_by_role("link", name="Prompt").click()
    expect(box(page, "The prompt")).to_have_value(handed_over)


def test_a_pasted_prompt_is_linted_survives_a_reload_and_can_be_used(visit, server):
    page = visit(server.url + "prompt")
    tab(page, "Check a prompt")
    box(page, "Prompt to check").fill("Goal: explore the logs.\nUse Thought and Action.")
    expect(page.locator("[data-code=activity-goal]")).to_contain_text("line 1")
    page.reload()
    expect(page.locator("[data-code=no-tools]")).to_be_visible()
    box(page, "Prompt to check").fill("Use {tool_names} for {firm}.\nQuestion: {input}")
    button(page, "Use this prompt").click()
    expect(page.get_by_text("Nothing fills in {firm}")).to_contain_text("format is still classic")
    expect(instructions(page)).to_have_text(re.compile(r"^Use calc.* for \{firm\}\.$"))
    expect(instructions(page)).to_be_visible()

    tab(page, "Rules")
    page.get_by_text("Special tools").click()
    box(page, "Blocked tools").fill("Calc")
    said = re.compile("“Calc” is blocked, but no tool has that name. Did you mean calc")
    expect(box(page, "Blocked tools")).to_have_accessible_description(said)
    expect_outcome(page, said)
    box(page, "Blocked tools").fill("calc")
    expect(box(page, "Blocked tools")).not_to_have_accessible_description(said)
