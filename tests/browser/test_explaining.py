"""Diagnosis, Fix, Break it and the rules."""

import re

from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, fragment, log, tab


def test_a_fix_is_previewed_applied_and_undone(page):
    expect(page.locator(".card").nth(2).locator(".fault")).to_have_text(["(", ")"])
    page.locator(".timeline span").nth(2).click()
    expect(log(page).locator("[data-code=malformed] .fix pre")).to_have_text("Action: calc[12*7+3]")
    button(page, "Fix reply 3").click()
    expect(box(page, "Reply 3")).to_have_value("Thought: I mistyped the sum.\nAction: calc[12*7+3]")
    expect_outcome(page, "2 steps lost")
    button(page, "Undo fix reply 3").click()
    expect_outcome(page, "3 steps lost")


def test_underlines_count_characters_as_python_does(page):
    box(page, "Reply 4").fill("Thought: 😀😀\nAction: calc(1)")
    expect(page.locator(".card").nth(3).locator(".fault")).to_have_text(["(", ")"])


def test_every_entry_of_break_it_gives_the_finding_that_it_names(page):
    page.get_by_label("Example").select_option("healthy-run")
    expect_outcome(page, "at step 2")
    button(page, "Break it: step 1").click()
    hints = page.get_by_role("menuitem").locator(".muted")
    expect(hints.first).to_be_visible()
    codes = hints.all_text_contents()
    assert {"malformed", "unknown-tool", "tool-error", "invented-observation"} <= set(codes)
    page.keyboard.press("Escape")
    for index, code in enumerate(codes):
        button(page, "Break it: step 1").click()
        hints.nth(index).click()
        expect(log(page).locator(f".step:first-child [data-code={code}][open]")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".card .badge").first).to_have_text("calls calc")


def test_breaking_a_reply_brings_its_fix_into_view(page):
    button(page, "Break it: step 4").click()
    page.get_by_role("menuitem", name="Use round brackets").click()
    expect(button(page, "Fix reply 4")).to_be_in_viewport(ratio=1)


def test_a_wrong_answer_does_not_look_like_success(page):
    box(page, "Reply 5").fill("Final Answer: 12")
    expect_outcome(page, "Expected 87")
    expect(page.locator(".outcome .badge")).to_have_attribute("data-tone", "warn")
    button(page, "Problem at step 1").click()
    expect(page.locator(".counter")).to_have_text("Step 1 of 5")


def test_an_observation_that_the_model_wrote_is_shown_as_the_models(visit, server):
    reply = "Action: calc[2+2]\nObservation: 5\nFinal Answer: 5"
    page = visit(server.url + fragment(replies=[reply]))
    expect(log(page).locator("[data-author=model] .invented").first).to_contain_text("Observation")
    expect(log(page).locator("[data-author=tool]")).to_have_count(0)


def test_changing_the_format_offers_to_rewrite_what_can_be_read(page):
    box(page, "Reply 3").fill("I am not sure.")
    tab(page, "Rules")
    page.get_by_label("Format of replies").select_option("xml")
    page.get_by_label("Format of replies").select_option("native")
    button(page, "Rewrite them in native").click()
    expect(page.locator(".above")).to_contain_text("reply 3")
    expect(box(page, "Reply 3")).to_have_value("I am not sure.")
    expect(box(page, "Reply 1")).to_have_value(re.compile("tool_calls"))
    expect(log(page)).to_contain_text(re.compile(r"ran calc\(.*12\*7/0.*\) as call"))
    tab(page, "What the model sees")
    expect(page.locator("pre.prompt")).to_contain_text('"tool_call_id"')


def test_a_preset_fills_in_the_rules_that_were_not_set(page):
    tab(page, "Rules")
    page.get_by_label("Behave like").select_option("langchain")
    expect(page.get_by_label("When a tool raises")).to_have_value("abort")
    expect(page.get_by_label("max_steps")).to_have_value("15")
    expect_outcome(page, "Aborted")
    page.get_by_label("When a tool raises").select_option("observe")
    expect_outcome(page, "Answers 87")
    expect(log(page)).to_contain_text("calculator is not a valid tool, try one of [calc].")


def test_the_cost_chart_shows_what_a_cap_saves(visit, server):
    replies = ["Action: calc['x' * 5000]", "Final Answer: x"]
    page = visit(server.url + fragment(replies=replies, policy={"max_observation": 10}))
    expect_outcome(page, "Answers x")
    tab(page, "Cost")
    expect(page.locator(".cost")).to_contain_text("Tokens are an estimate")
    expect(page.locator("figure").first).to_contain_text(re.compile(r"no cap or window: 5,\d\d\d"))
