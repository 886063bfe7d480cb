"""Reactive replies, a person as the model, a live model and strategies."""

import os
from threading import Event

import pytest
from playwright.sync_api import expect

from react_core.scenario.link import load_link
from tests.driver import ROOM_NAME, Server, box, button, expect_outcome, log, press, tab
from tests.standin import Fails, Says, Stalls, StandIn

KEY = "sk-test-0123456789"


def choose_model(page, entry):
    page.get_by_role("button", name="Model:").click()
    page.get_by_role("menuitem", name=entry).click()


def card_menu(page, number, entry):
    button(page, f"More for step {number}").click()
    page.get_by_role("menuitem", name=entry).click()


def go_live(page, stand_in):
    choose_model(page, "Live model")
    box(page, "Address of an OpenAI-compatible server").fill(stand_in.url)
    box(page, "Model").fill("stand-in")
    page.get_by_label("API key, if it needs one").fill(KEY)
    press(button(page, "Run live"))


def shared(page):
    button(page, "Share").click()
    scenario = load_link(box(page, "Share link").input_value())
    page.keyboard.press("Escape")
    return scenario


def test_a_rule_is_edited_on_its_card_and_shows_when_it_fires(page):
    card_menu(page, 3, "Add a rule")
    box(page, "Pattern of rule 1 of step 3").fill("by zero")
    box(page, "Text of rule 1 of step 3").fill("Final Answer: ruled")
    expect_outcome(page, "Answers ruled at step 3")
    expect(log(page)).to_contain_text("Rule 1")
    expect(page.locator(".rule .badge:visible")).to_have_text("fired")
    page.get_by_label("Test of rule 1 of step 3").select_option("matches")
    box(page, "Pattern of rule 1 of step 3").fill("(")
    expect(page.locator(".above")).to_contain_text("stale")
    box(page, "Pattern of rule 1 of step 3").fill("^never$")
    expect_outcome(page, "Answers 87")
    assert shared(page).replies[2].rules[0].matches == "^never$"


def test_a_person_is_shown_the_prompt_and_their_replies_become_the_script(page):
    choose_model(page, "Be the model")
    expect_outcome(page, "Waiting for reply 1")
    expect(page.locator("pre.prompt")).to_have_text("Question: What is 12*7+3?")
    page.keyboard.type("Action: calc[80+7]")
    page.keyboard.press("Control+Enter")
    expect(page.locator("pre.prompt")).to_contain_text("Observation: 87")
    page.keyboard.type("Final Answer: 87")
    button(page, "Send reply").click()
    expect_outcome(page, "Answers 87 at step 2")
    assert shared(page).replies == ["Action: calc[80+7]", "Final Answer: 87"]


def test_a_live_run_streams_is_recorded_and_continues_after_a_correction(page):
    slow = Says("Thought: slowly\nAction: calc[12*7]", release=Event())
    with StandIn(slow, "Final Answer: 84", "Final Answer: 87") as stand_in:
        go_live(page, stand_in)
        expect(page.locator(".turn")).to_contain_text("slowly")
        slow.release.set()
        expect_outcome(page, "Answers 84")
        expect(page.locator(".origin")).to_have_text("Recorded from stand-in")

        box(page, "Reply 1").fill("Thought: And add 3.\nAction: calc[12*7+3]")
        expect(log(page)).to_contain_text("Observation: 87")
        expect(page.locator(".origin")).to_have_text("Recorded from stand-in, then edited")
        assert len(stand_in.requests) == 2
        card_menu(page, 1, "Continue live from here")
        expect_outcome(page, "Answers 87")
    assert KEY not in shared(page).model_dump_json()
    assert KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


@pytest.mark.parametrize(("ending", "message"), [(Stalls(), "stopped"), (Fails(429), "429")])
def test_a_stopped_or_failed_live_run_keeps_the_steps_so_far(page, ending, message):
    with StandIn("Action: calc[6*7]", ending) as stand_in:
        go_live(page, stand_in)
        expect(log(page)).to_contain_text("Observation: 42")
        if message == "stopped":
            button(page, "Stop").click()
        expect(page.locator(".above")).to_contain_text(message)
    expect(box(page, "Reply 1")).to_be_editable()
    expect(log(page)).to_contain_text("Observation: 42")


@pytest.mark.streamlit_only
def test_a_visitor_by_another_name_cannot_type_an_address(visit, server):
    page = visit(f"http://{ROOM_NAME}:{server.port}/")
    choose_model(page, "Live model")
    expect(page.get_by_role("dialog")).to_contain_text("a visitor cannot")
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_count(0)


def test_a_room_uses_the_hosts_model_under_a_limit_and_never_sees_its_key(visit):
    with StandIn(*[f"Action: calc[{n}]" for n in range(9)]) as stand_in:
        flags = ["--base-url", stand_in.url, "--model", "house", "--rate-limit", 2]
        with Server(*flags, env={**os.environ, "OPENAI_API_KEY": KEY}) as server:
            page, frames = visit("about:blank"), []
            page.on("websocket", lambda ws: ws.on("framereceived", lambda f: frames.append(f)))
            page.goto(f"http://{ROOM_NAME}:{server.port}/")
            choose_model(page, "Live model")
            button(page, "Run with the host's model").click()
            expect(page.locator(".above")).to_contain_text("allows 2 live calls a minute")
        assert len(stand_in.requests) == 2
    assert b"house" in b"".join(frames)
    assert KEY.encode() not in b"".join(frames)


def test_a_strategy_is_chosen_in_the_rules_and_its_runs_are_labelled(page):
    tab(page, "Rules")
    page.get_by_text("Prompt and strategy").click()
    expect(page.get_by_label("Chains that vote")).to_be_hidden()
    page.get_by_label("Strategy", exact=True).select_option("self-consistency")
    page.get_by_label("Chains that vote").fill("2")
    expect(log(page).locator(".part")).to_have_count(2)


def test_loading_an_example_ends_a_live_run_and_is_not_overwritten(page):
    slow = Says("Thought: slowly\nAction: calc[1]", release=Event())
    with StandIn(slow) as stand_in:
        go_live(page, stand_in)
        expect(page.locator(".turn")).to_contain_text("slowly")
        page.get_by_label("Example").select_option("divide-by-zero")
        expect_outcome(page, "Answers 4")
        slow.release.set()
        expect(page.get_by_text("The live run")).to_be_visible()
        assert len(stand_in.requests) == 1
    expect_outcome(page, "Answers 4")
    expect(page.locator(".editor[inert]")).to_have_count(0)


def test_going_back_to_the_script_before_typing_restores_it(page):
    choose_model(page, "Be the model")
    expect_outcome(page, "Waiting for reply 1")
    choose_model(page, "Script")
    expect_outcome(page, "Answers 87 at step 5")
