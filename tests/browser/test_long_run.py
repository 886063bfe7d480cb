"""Finding one step in a long run."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_importing import save
from tests.driver import box, button, expect_outcome, fragment, log, tab
from tests.react_core.logs.agent_logs import claude, result, session

OUTPUT = "\n".join(f"line {n} of the output" for n in range(1, 201))
EDIT = {"path": "a.py", "old_string": "x = 1\ny = 2\nz = 3", "new_string": "x = 1\ny = 5\nz = 3"}


def coding_log(steps=120, output=OUTPUT):
    """Step 40 is an edit, 7 and 90 fail, and 60 has a word in the middle of its result."""
    records = [claude("user", "Mend the build.")]
    for n in range(1, steps):
        name, given = ("edit", EDIT) if n == 40 else ("bash", {"command": f"make part{n}"})
        reply = claude(
            "assistant",
            [{"type": "tool_use", "id": f"c{n}", "name": name, "input": given}],
            f"m{n}",
        )
        if n != 2:
            reply["message"]["usage"] = {"input_tokens": 1000 * n, "output_tokens": 7}
        text = output.replace("line 100 ", "a Needle ") if n == 60 else output
        records += [reply, claude("user", [result(n, f"{text}\nend of {n}", n in (7, 90))])]
    return session([*records, claude("assistant", "It builds.", "last")])


def open_log(page, text):
    button(page, "Open").click()
    file = {"name": "run.jsonl", "mimeType": "text/plain", "buffer": text.encode()}
    page.locator("dialog input[type=file]").first.set_input_files(file)
    expect_outcome(page, "It builds")


@pytest.fixture
def long(page):
    open_log(page, coding_log())
    expect(page.locator(".step-line[aria-current]")).to_contain_text("It builds")
    return page


def test_a_short_run_loads_and_shows_none_of_it(page):
    expect(page.get_by_role("tab", name="Outline")).to_have_count(0)
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert [name for name in loaded if "player/player.js" in name]
    assert not [name for name in loaded if "player/outline" in name or "player/detail" in name]


def test_problems_search_and_filter_lead_to_their_steps(long):
    counter, opened, lines = (long.locator(c) for c in (".counter", ".opened", ".step-line"))
    for name, step in [("Next", 7), ("Next", 90), ("Previous", 7)]:
        button(long, f"{name} problem").click()
        expect(counter).to_have_text(f"Step {step} of 120")
    expect(opened).to_contain_text("end of 7")
    expect(opened).not_to_contain_text("line 100 ")
    opened.get_by_role("button", name="more lines").click()
    expect(opened.locator("[data-author=tool] .text")).to_contain_text(OUTPUT)

    long.get_by_role("searchbox").fill("needle")
    expect(lines).to_have_count(1)
    long.keyboard.press("Enter")
    expect(opened.locator(".match")).to_have_text("Needle")
    expect(box(long, "Arguments of call 1 of step 60")).to_have_value('{"command": "make part60"}')

    long.get_by_role("searchbox").fill("")
    long.get_by_label("Steps to list").select_option(label="edit (1)")
    lines.click()
    expect(opened.locator("del")).to_have_text("- y = 2")
    expect(opened.locator("ins")).to_have_text("+ y = 5")

    long.locator(".findings > summary").click()
    button(long, "step 90").click()
    for key, step in [("ArrowDown", 91), ("ArrowRight", 92), ("ArrowUp", 91)]:
        long.keyboard.press(key)
        expect(counter).to_have_text(f"Step {step} of 120")


def test_the_other_tabs_bear_a_long_run(long):
    tab(long, "Transcript")
    expect(log(long).locator(".step").first).to_have_attribute("data-number", "101")
    long.get_by_role("button", name="earlier steps").click()
    expect(log(long).locator(".step")).to_have_count(120)
    tab(long, "Cost")
    expect(long.locator(".cost")).to_contain_text("Unknown: the log does not count it")
    expect(long.locator(".cost")).to_contain_text("At least 7,138,000 input tokens, 826 output")
    tab(long, "What the model sees")
    long.get_by_label("As JSON").check()
    sent = json.loads(long.locator("pre.prompt .added").text_content().split("\n")[-1])
    assert sent == {"role": "tool", "tool_call_id": "c119", "content": f"{OUTPUT}\nend of 119"}
    long.get_by_label("Hide what's ahead").check()
    expect(long.get_by_role("tab", name="Outline")).to_have_count(0)


def test_a_handout_has_the_outline(long, visit, tmp_path):
    button(long, "Save").click()
    handout = visit(save(long, "Handout", tmp_path).as_uri())
    button(handout, "Next problem").click()
    expect(handout.locator(".opened")).to_contain_text("end of 7")


def test_a_run_too_large_to_keep_or_link_says_so_and_is_saved(page, tmp_path):
    open_log(page, coding_log(12, "0123456789\n" * 60_000))
    expect(page.locator(".player .above")).to_contain_text("too large for this browser to keep")
    button(page, "Save it as a file").click()
    assert save(page, "Scenario file", tmp_path).read_text().count("0123456789") == 11 * 60_000
    page.keyboard.press("Escape")
    button(page, "Share").click()
    expect(page.get_by_role("dialog")).to_contain_text("limit of 2 MB; save it as a file")


@pytest.mark.parametrize("memory", ["answers", "everything"])
def test_each_turn_of_a_conversation_is_shown_once_and_sent_again(visit, server, memory):
    strategy = {"name": "conversation", "follow_ups": ["Second?", "Third?"], "memory": memory}
    replies = [f"Final Answer: {word}" for word in ("one", "two", "three")]
    page = visit(server.url + fragment(question="First?", replies=replies, strategy=strategy))
    expect_outcome(page, "three")
    expect(log(page).locator("[data-author=you]")).to_have_count(3)
    tab(page, "What the model sees")
    turns = ["Question: First?", replies[0], "Question: Second?", replies[1], "Question: Third?"]
    expect(page.locator("pre.prompt")).to_have_text("\n".join(turns))
