"""Diagnosis, Fix, Break it, native calls and a change of format."""

import json
import re

from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, fragment, log, tab


def break_it(page, number, how):
    button(page, f"Break it: step {number}").click()
    page.get_by_role("menuitem", name=how).click()


def choose_format(page, name):
    tab(page, "Rules")
    page.get_by_label("Format of replies").select_option(name)


def test_a_fault_is_underlined_fixed_made_and_undone(page):
    expect(page.locator(".card").nth(2).locator(".fault")).to_have_text(["(", ")"])
    page.locator(".timeline span").nth(2).click()
    expect(log(page).locator("[data-code=malformed] .fix pre")).to_have_text("Action: calc[12*7+3]")
    button(page, "Fix reply 3").click()
    expect(box(page, "Reply 3")).to_have_value("Thought: I mistyped the sum.\nAction: calc[12*7+3]")
    expect_outcome(page, "2 steps lost")
    button(page, "Undo fix reply 3").click()
    expect_outcome(page, "3 steps lost")

    healthy = box(page, "Reply 4").input_value()
    break_it(page, 4, "Use round brackets")
    expect(button(page, "Fix reply 4")).to_be_in_viewport(ratio=1)
    expect(log(page).locator(".step:nth-child(4) [data-code=malformed][open]")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(box(page, "Reply 4")).to_have_value(healthy)

    box(page, "Reply 5").fill("Final Answer: 99")
    expect_outcome(page, "Answers 99")
    expect(page.locator(".outcome .badge")).not_to_have_attribute("data-tone", "good")
    button(page, "Problem at step 1").click()
    expect(page.locator(".counter")).to_have_text("Step 1 of 5")

    # Underlines count characters as Python does.
    box(page, "Reply 4").fill("Thought: 😀😀\nAction: calc(1)")
    expect(page.locator(".card").nth(3).locator(".fault")).to_have_text(["(", ")"])

    box(page, "Reply 1").fill("Action: calc[2+2]\nObservation: 5\nFinal Answer: 5")
    expect(log(page).locator("[data-author=model] .invented").first).to_contain_text("Observation")
    expect(log(page).locator("[data-author=tool]")).to_have_count(0)


def test_a_break_keeps_the_second_call_and_fix_restores_the_reply(page):
    page.get_by_label("Example").select_option(label="Native: two calls at once")
    second = box(page, "Arguments of call 2 of step 1")
    expect(second).to_have_value('{"city": "Lima"}')
    break_it(page, 1, "unknown tool")
    expect(box(page, "Tool of call 1 of step 1")).to_have_value("web_temperature")
    expect(box(page, "Arguments of call 1 of step 1")).to_have_value('{"city": "Oslo"}')
    expect(second).to_have_value('{"city": "Lima"}')
    button(page, "Fix reply 1").click()
    expect(log(page).locator("[data-code]")).to_have_count(0)
    for how in ("Invent the observation", "run together", "repeated id"):
        break_it(page, 1, how)
        button(page, "Fix reply 1").click()
        expect(log(page).locator("[data-code]")).to_have_count(0)
        expect(second).to_have_value('{"city": "Lima"}')
        expect(log(page)).to_contain_text("call_2")


def test_a_native_call_is_edited_broken_and_fixed(page):
    page.get_by_label("Example").select_option("native-healthy")
    card, reply = page.locator(".card").first, box(page, "Reply 1")
    tool, arguments = (box(page, f"{part} of call 1 of step 1") for part in ("Tool", "Arguments"))
    healthy = '{"item": "hinge", "count": 12}'
    expect(arguments).to_have_value(healthy)
    tool.fill("ordre")
    expect(card.locator(".call-name .fault")).to_have_text("ordre")
    tool.fill("order")
    arguments.fill('{"item": "hinge", "count": "12"}')
    expect(card.locator(".call-arguments .fault")).to_have_text('"12"')
    button(page, "Fix reply 1").click()
    expect(arguments).to_have_value(healthy)

    # Nothing that is left of the last three says what the reply was.
    for how in ("bad JSON", "leaked", "missing argument", "empty reply", "token limit"):
        break_it(page, 1, how)
        button(page, "Fix reply 1").click()
        expect(card.locator(".head .badge")).to_have_text("calls order")
        expect(arguments).to_have_value(healthy)

    button(page, "Add a call to step 1").click()
    expect(log(page).locator("[data-author=tool]")).to_have_count(2)
    button(page, "Delete call 1 of step 1").click()
    card.get_by_role("button", name="Raw message").click()
    raw = reply.input_value()
    assert [call["id"] for call in json.loads(raw)["tool_calls"]] == ["call_2"]
    reply.fill(raw[:-2])
    expect(card.locator(".head .badge")).to_have_text("malformed")
    page.keyboard.press("Control+z")
    card.get_by_role("button", name="Text and calls").click()
    expect(reply).to_have_value("I will place the order.")

    pasted = raw.replace("hinge", "bolt")
    reply.fill(pasted)
    expect(log(page)).to_contain_text('ran order(item="bolt", count=12)')
    expect(reply).to_have_value(pasted)

    button(page, "Last").click()
    tab(page, "What the model sees")
    prompt = page.get_by_role("region", name="The prompt")
    roles = ["schema", "schema", "system", "user", "assistant", "tool"]
    expect(prompt.locator(".who")).to_have_text(roles)
    expect(prompt).to_contain_text('"count": {"type": "integer"}')
    page.get_by_label("As JSON").check()
    expect(prompt).to_contain_text('"tool_call_id": "call_2"')

    page.get_by_label("Example").select_option("bad-json")
    expect(card.locator(".call-arguments .fault").first).to_be_visible()
    for width, height in ((390, 700), (320, 300)):
        page.set_viewport_size({"width": width, "height": height})
        button(page, "Edit").click()
        button(page, "Break it: step 1").click()
        last = page.get_by_role("menuitem", name="Invent the observation")
        last.scroll_into_view_if_needed()
        expect(last).to_be_in_viewport(ratio=0.98)
        expect(page.get_by_role("menu")).to_be_in_viewport(ratio=1)
        page.keyboard.press("Escape")


def test_the_notices_on_a_change_of_format_are_true(page):
    notices = page.locator(".above")
    box(page, "Reply 3").fill("I am not sure.")
    choose_format(page, "xml")
    expect(notices).to_contain_text("4 of the replies are still written in classic.")
    button(page, "Undo rule").click()
    expect(notices).not_to_contain_text("still written")
    button(page, "Redo").click()
    tab(page, "Replies")
    box(page, "Reply 5").fill("<final_answer>87</final_answer>")
    expect(notices).to_contain_text("3 of the replies are still written in classic.")
    choose_format(page, "native")
    expect(notices).to_contain_text("still written in classic and xml.")
    button(page, "Rewrite them in native").click()
    expect(notices).to_contain_text(re.compile(r"Rewrote 4 of 5\. Left alone.*reply 3\."))
    expect(box(page, "Reply 3")).to_have_value("I am not sure.")
    expect(box(page, "Arguments of call 1 of step 2")).to_have_value(re.compile(r'"12\*7/0'))
    expect(log(page)).to_contain_text(re.compile(r"ran calc\(.*12\*7/0.*\) as call"))
    button(page, "Undo rewrite").click()
    expect(button(page, "Rewrite them in native")).to_be_visible()
    expect(notices).not_to_contain_text("Rewrote")

    button(page, "New").click()
    expect(notices).not_to_contain_text("still written")
    box(page, "Reply 1").fill("Thought: Add.\nAction: add[2, 3]")
    tab(page, "Tools")
    box(page, "Tool code").fill("def add(a, b):\n    return a + b")
    button(page, "Switch to json").click()
    expect(log(page)).to_contain_text("Observation: 5")
    page.keyboard.press("Control+z")
    expect(box(page, "Reply 1")).to_have_value("Thought: Add.\nAction: add[2, 3]")
    expect(log(page)).to_contain_text("add needs 2 inputs")
    expect(log(page).locator(".row[data-author=loop]")).to_contain_text("missing 1 required")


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
    expect(page.locator("figure").first).to_contain_text(
        re.compile(r"nothing cut or left out: 5,\d\d\d")
    )
