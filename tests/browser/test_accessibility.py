import pytest
from playwright.sync_api import expect

from tests.browser.axe import serious_violations
from tests.driver import box, button, expect_outcome, log, tab


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.streamlit_only
def test_axe_finds_nothing_serious(visit, server, scheme):
    page = visit(server.url, color_scheme=scheme)
    expect_outcome(page, "Answers 87")
    expect(page.locator(".rp.dark")).to_have_count(int(scheme == "dark"))
    page.locator(".timeline span").nth(2).click()
    button(page, "More for step 2").click()
    assert serious_violations(page) == []
    page.get_by_role("menuitem", name="Add a rule").click()
    for tabs in [("Replies", "What the model sees"), ("Tools", "Loop code"), ("Rules", "Cost")]:
        for name in tabs:
            tab(page, name)
        page.locator(".rp details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert serious_violations(page) == []
    button(page, "Share").click()
    expect(box(page, "Share link")).to_be_visible()
    assert serious_violations(page) == []

    page.goto(server.url + "compare")
    button(page, "Change rules on the left").click()
    expect(page.locator(".verdict")).to_contain_text("First difference")
    assert serious_violations(page) == []
    page.goto(server.url + "prompt")
    expect(box(page, "The prompt")).not_to_be_empty()
    assert serious_violations(page) == []
    tab(page, "Check a prompt")
    box(page, "Prompt to check").fill("Goal: explore the logs.")
    expect(page.locator("[data-code=no-tools]")).to_be_visible()
    assert serious_violations(page) == []


def test_the_text_in_the_picture_is_legible_as_it_sets_off(page):
    button(page, "First").click()
    held = button(page, "Next").evaluate(
        """next => {
            next.click();
            const moving = document.querySelector(".passing").getAnimations();
            moving.forEach(each => each.pause());
            return moving.length;
        }"""
    )
    assert held == 1
    assert serious_violations(page) == []
    # The check can fail.
    button(page, "Next").evaluate("next => next.after(document.createElement('button'))")
    assert [rule for _, rule, _ in serious_violations(page)] == ["button-name"]


def test_each_phase_is_announced(page):
    spoken = page.locator(".phases").get_by_role("status")
    button(page, "First").click()
    page.keyboard.press("ArrowRight")
    expect(spoken).to_contain_text("Step 1, Reply.")
    expect(spoken).to_contain_text("Action: calculator[12*7+3]")
    page.keyboard.press("Shift+ArrowRight")
    expect(spoken).to_contain_text("Unknown tool calculator There is no tool called calculator.")


def test_the_tool_editor_indents_but_is_no_trap(page):
    tab(page, "Tools")
    code = box(page, "Tool code")
    code.fill("")
    page.keyboard.type("def f(x):\nif x:\nx = 1\n")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("return 2")
    expect(code).to_have_value("def f(x):\n    if x:\n        x = 1\n    return 2")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(code).not_to_be_focused()


def test_the_presenter_view_follows_a_clicker(page):
    button(page, "Present").click()
    expect(box(page, "Question")).to_be_hidden()
    expect_outcome(page, "What happens next?")
    page.keyboard.press("PageDown")
    expect(log(page)).to_contain_text("calculator[12*7+3]")
    page.keyboard.press("PageUp")
    expect(log(page)).not_to_contain_text("calculator")
    page.keyboard.press("Escape")
    expect(box(page, "Question")).to_be_visible()
