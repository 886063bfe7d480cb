"""Approving and denying a call, and a prompt that fills its limit."""

from playwright.sync_api import expect

from tests.browser.test_models import card_menu, choose_model, go_live, shared
from tests.driver import box, button, expect_outcome, fragment, log, press, tab
from tests.standin import StandIn

ASKS = {"ask_before": ["calc"]}
TWO_SUMS = ["Action: calc[1+1]", "Action: calc[2+2]", "Final Answer: 4"]


def test_decisions_join_the_script_and_go_with_their_replies(visit, server):
    page = visit(server.url + fragment(replies=TWO_SUMS, policy=ASKS))
    expect(page.get_by_role("group", name="Approval")).to_contain_text('calc("1+1")')
    expect(page.get_by_role("meter")).to_have_count(0)
    box(page, "Reason for denying").fill("too easy")
    press(button(page, "Deny"))
    expect(log(page)).to_contain_text("The user denied this call of calc: too easy")
    expect_outcome(page, "Waiting for approval at step 2")
    press(button(page, "Approve"))
    expect_outcome(page, "Answers 4")
    assert shared(page).approvals == ["no: too easy", "yes"]

    card_menu(page, 1, "Be the model from here")
    box(page, "Your reply as the model").fill("Action: calc[9*9]")
    press(button(page, "Send reply"))
    press(button(page, "Approve"))
    expect_outcome(page, "Waiting for reply 3")
    choose_model(page, "Script")
    expect_outcome(page, "Answers 4")


def test_a_live_model_goes_on_after_each_decision_and_is_asked_nothing_twice(visit, server):
    page = visit(server.url + fragment(replies=TWO_SUMS, policy=ASKS, approvals=["yes"] * 2))
    expect_outcome(page, "Answers 4")
    with StandIn("Action: calc[3+3]", "Action: calc[4+4]", "Final Answer: 6") as stand_in:
        go_live(page, stand_in)
        press(button(page, "Approve"))
        expect_outcome(page, "Waiting for approval at step 2")
        press(button(page, "Deny"))
        expect_outcome(page, "Answers 6")
        assert len(stand_in.requests) == 3
    assert shared(page).approvals == ["yes", "no"]


def test_the_gauge_fills_and_the_prompt_marks_what_a_summary_replaced(visit, server):
    replies = ["Action: calc['a'*200]", "Action: calc['b'*200]", "It was a.", "Final Answer: b"]
    policy = {"context_limit": 400, "on_overflow": "summarise"}
    page = visit(server.url + fragment(replies=replies, policy=policy, instructions="none"))
    expect_outcome(page, "Answers b")
    tab(page, "What the model sees")
    sent = page.locator("pre.prompt")
    expect(page.locator(".left-out")).to_contain_text("Step 1 was summarised away")
    text = sent.text_content()
    assert (text.count("It was a."), "aaa" in text, "bbb" in text) == (1, False, True)
    expect(page.locator(".gauge")).to_have_text(f"Prompt 4: {len(text)} of 400 characters")
    page.locator(".timeline span").nth(2).click()
    expect(sent).to_contain_text("Write only the summary.")
    expect(page.locator(".gauge")).to_contain_text(f"Prompt 3: {len(sent.text_content())} of")


def block(code):
    return f"```python\n{code}\n```"


def test_code_pauses_at_each_call_for_a_live_model_and_for_a_person(visit, server):
    sums = block("for n in '12':\n    print(calc(n + '*7'))")
    page = visit(server.url + fragment(replies=[], format="code", policy=ASKS))
    with StandIn(sums, block("final_answer(n)")) as stand_in:
        go_live(page, stand_in)
        press(button(page, "Approve"))
        expect(page.get_by_role("group", name="Approval")).to_contain_text('calc("2*7")')
        press(button(page, "Deny"))
        expect_outcome(page, "Answers 2")
        assert len(stand_in.requests) == 2
    expect(log(page)).to_contain_text('calc("1*7") with the user\'s approval → 7')
    expect(log(page)).to_contain_text("raised PermissionError on line 2")
    expect(page.locator(".outcome")).not_to_contain_text("raised no error")
    assert shared(page).approvals == ["yes", "no"]

    card_menu(page, 1, "Be the model from here")
    box(page, "Your reply as the model").fill(block("print(calc('6*' + n))"))
    press(button(page, "Send reply"))
    press(button(page, "Approve"))
    expect_outcome(page, "Waiting for reply 3")
    expect(log(page)).to_contain_text("Observation: 12")


def test_break_it_makes_each_fault_of_code_and_fix_mends_the_plain_ones(visit, server):
    replies = [block("print(calc('6*7'))"), block("final_answer(42)")]
    page = visit(server.url + fragment(replies=replies, format="code"))
    for label, title, fixed in (
        ("Leave the block open", "The block is never closed", True),
        ("Forget to print", "Nothing was printed", True),
        ("Reply in plain prose", "The reply is plain prose", False),
        ("Loop for ever", "The code was stopped", False),
    ):
        expect(log(page)).to_contain_text("Observation: 42")
        button(page, "Break it: step 1").click()
        page.get_by_role("menuitem", name=label).click()
        expect(log(page)).to_contain_text(title)
        press(button(page, "Fix reply 1") if fixed else page.get_by_role("button", name="Undo"))
        expect(box(page, "Reply 1")).to_have_value(replies[0])
