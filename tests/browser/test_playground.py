import re
import tomllib

import pytest
from playwright.sync_api import expect

from react_core.loop import __file__ as loop_file
from tests.driver import (
    CachedServer,
    Server,
    box,
    button,
    expect_outcome,
    fragment,
    from_menu,
    log,
    press,
    tab,
)

SMALL_TEXT = """() => [...document.querySelectorAll(".rp *")].filter((each) => {
  const hasText = [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const { a, b } = each.getScreenCTM?.() ?? { a: 1, b: 0 };
  const size = parseFloat(getComputedStyle(each).fontSize) * Math.hypot(a, b);
  return hasText && each.checkVisibility() && size < 11.99;
}).map((each) => each.outerHTML.slice(0, 80))"""
PAUSE_AT_PARSE = """(button) => new MutationObserver((_, observer) => {
  if (document.querySelector(".phases [aria-current=step]")?.textContent !== "Parse") return;
  observer.disconnect();
  button.click();
}).observe(document.body, { subtree: true, attributes: true, childList: true })"""
NOTE_STREAMLITS_DIALOG = """new MutationObserver(() => {
  window.gaveUp ||= Boolean(document.querySelector("[data-testid=stDialog]"));
}).observe(document, { subtree: true, childList: true })"""


def phase(page):
    return page.locator(".phases [aria-current=step]")


def menu(page, number, entry):
    button(page, f"More for step {number}").click()
    page.get_by_role("menuitem", name=entry).click()


def is_only_a_check_in(frame):
    """The page tells the teacher's board that it is here, whatever the visitor does."""
    return set(re.findall(r'"kind":"([\w-]+)"', str(frame))) == {"board-check-in"}


def replies(page):
    return page.locator(".card textarea").evaluate_all("boxes => boxes.map(box => box.value)")


def test_it_opens_on_a_finished_run_with_each_finding_at_its_step(page):
    steps = log(page).locator(".step")
    expect(steps).to_have_count(5)
    for index, code in enumerate(["unknown-tool", "tool-error", "malformed"]):
        expect(steps.nth(index).locator(".finding")).to_have_attribute("data-code", code)
    authors = ["You", "Model", "Loop", "Model", "Tool", "Model", "Loop", "Model", "Tool", "Model"]
    expect(log(page).locator(".who")).to_have_text(authors)
    expect_outcome(page, "3 steps lost to failures")


def test_typing_then_clicking_at_once_loses_neither(page):
    box(page, "Reply 5").fill("Action: calc[6*7]")
    press(button(page, "Add reply"))
    expect(box(page, "Reply 6")).to_be_focused()
    expect(log(page)).to_contain_text("Observation: 42")
    page.keyboard.type("Oh")
    expect(box(page, "Reply 6")).to_have_value("Oh")
    expect(page.locator(".actor[data-author=loop]")).to_contain_text("out of replies")


def test_typing_keeps_the_cursor_and_the_current_step(page):
    page.locator(".timeline span").nth(1).click()
    reply = box(page, "Reply 2")
    reply.click()
    reply.press("Control+End")
    reply.press("ArrowLeft")
    reply.press("Backspace")
    reply.press_sequentially("2")
    expect(log(page)).to_contain_text("Observation: 42.0")
    reply.press_sequentially("1")
    expect(log(page)).to_contain_text("Observation: 4.0")
    expect(page.locator(".counter")).to_have_text("Step 2 of 5")


@pytest.mark.streamlit_only
def test_keys_step_through_phases_with_no_trip_to_the_server(visit, server):
    page = visit("about:blank")
    frames = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    page.goto(server.url)
    expect_outcome(page, "Answers 87")
    button(page, "First").click()
    assert frames
    frames.clear()

    expect(log(page)).not_to_contain_text("Thought")
    # Step 1 calls an unknown tool, so it has no Tool phase.
    for name in ["Reply", "Parse", "Observation", "Prompt", "Reply", "Parse", "Tool"]:
        page.keyboard.press("ArrowRight")
        expect(phase(page)).to_have_text(name)
    expect(log(page)).to_contain_text('ran calc("12*7/0")')
    expect(log(page)).not_to_contain_text("division by zero")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator(".counter")).to_have_text("Step 3 of 5")
    expect(page.locator(".card.current")).to_contain_text("Reply 3")
    page.keyboard.press("ArrowLeft")
    expect(phase(page)).to_have_text("Parse")
    page.keyboard.press("r")
    # Frames arrive in order, so whatever the keys sent would come before this edit.
    box(page, "Question").fill("The first message?")
    expect(log(page)).to_contain_text("The first message?")
    first = next(frame for frame in frames if not is_only_a_check_in(frame))
    assert "The first message?" in str(first)


def test_play_moves_by_itself(page):
    # In the page, since a busy machine could take longer to click than the step lasts.
    button(page, "Play").evaluate(PAUSE_AT_PARSE)
    button(page, "Play").click()
    expect(phase(page)).to_have_text("Parse")
    expect(button(page, "Play")).to_be_visible()
    expect(page.locator(".counter")).to_have_text("Step 1 of 5")


def test_hiding_what_is_ahead_conceals_badges_underlines_and_the_outcome(page):
    page.get_by_label("Hide what's ahead").check()
    button(page, "First").click()
    expect(page.locator(".card .badge:visible")).to_have_count(0)
    expect(page.locator(".card .fault")).to_have_count(0)
    expect(page.locator(".timeline .ahead")).to_have_count(5)
    expect_outcome(page, "What happens next?")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator(".card .badge:visible")).to_have_text(["unknown tool"])


def test_the_model_sees_the_earlier_steps_and_the_loop_marks_its_line(page):
    page.locator(".timeline span").nth(1).click()
    tab(page, "What the model sees")
    assert page.locator("pre.prompt").text_content() == (
        "Question: What is 12*7+3?\nThought: I need to multiply.\nAction: calculator[12*7+3]\n"
        "Observation: Unknown tool calculator"
    )
    tab(page, "Loop code")
    with open(loop_file, encoding="utf-8") as source:  # noqa: PTH123
        assert page.locator(".source .line").all_text_contents() == source.read().splitlines()
    running = page.locator(".source [aria-current]")
    expect(running).to_contain_text("observe.tool_error")
    page.keyboard.press("ArrowLeft")
    expect(running).to_contain_text("agent.toolbox.call(")


def test_cards_can_be_duplicated_moved_and_deleted_and_all_of_it_undone(page):
    a, b, c, d, e = replies(page)
    menu(page, 1, "Duplicate")
    menu(page, 3, "Move up")
    menu(page, 6, "Delete")
    assert replies(page) == [a, b, a, c, d]
    expect_outcome(page, "Script ran out")
    page.get_by_label("Example").select_option("healthy-run")
    expect_outcome(page, "Answers 87 at step 2")
    for _ in range(4):
        page.get_by_role("button", name="Undo").click()
    assert replies(page) == [a, b, c, d, e]
    button(page, "Redo").click()
    assert replies(page) == [a, a, b, c, d, e]


def test_a_syntax_error_is_shown_on_its_line_and_the_transcript_is_kept(page):
    tab(page, "Tools")
    box(page, "Tool code").fill("def calc(x):\n    return (1 +\n")
    expect(page.locator(".player")).to_contain_text("This transcript is stale")
    expect(page.locator(".line.faulty")).to_have_text("    return (1 +")
    expect(log(page)).to_contain_text("Observation: 87")
    box(page, "Tool code").fill("def calc(x):\n    print('hi')\n    return x.upper()\n")
    expect(page.locator(".player")).not_to_contain_text("stale")
    box(page, "Input to try").fill("abc")
    button(page, "Call").click()
    expect(page.locator(".trial")).to_contain_text('calc("abc") returnedABCprinted hi')
    expect(page.locator(".trial")).not_to_contain_text("Before your edit")
    box(page, "Tool code").fill("def calc(x):\n    return x\n")
    expect(page.locator(".trial")).to_contain_text('Before your edit: calc("abc") returned')


def test_clicking_a_line_goes_to_what_produced_it(page):
    log(page).get_by_text("Observation: Error: division by zero").click()
    expect(box(page, "Tool code")).to_be_focused()
    log(page).get_by_text("Square brackets, then.").click()
    expect(box(page, "Reply 4")).to_be_focused()


def test_max_steps_ends_the_run_and_a_bad_value_is_named(page):
    tab(page, "Rules")
    page.get_by_label("max_steps").fill("2")
    expect_outcome(page, "Step limit: no answer")
    page.get_by_label("max_steps").fill("50000")
    expect(page.locator(".above")).to_contain_text("`max_steps` is 50000; the limit is 10,000")


def test_work_survives_a_reload_with_no_flash_of_the_example(page):
    box(page, "Question").fill("Mine?")
    page.add_init_script(
        """new MutationObserver(() => {
          if (document.body?.textContent.includes("What is 12*7+3?")) window.flashed = true;
        }).observe(document, {subtree: true, childList: true})"""
    )
    page.reload()
    expect(log(page)).to_contain_text("Question: Mine?")
    expect(box(page, "Question")).to_have_value("Mine?")
    assert not page.evaluate("window.flashed")


def test_an_edit_made_while_the_server_restarts_arrives(visit):
    with Server() as server:
        page = visit("about:blank")
        page.add_init_script(NOTE_STREAMLITS_DIALOG)
        page.goto(server.url)
        expect_outcome(page, "Answers 87")
        # Runs the whole page again, after which Streamlit alone would not reconnect it.
        page.get_by_role("link", name="Playground").click()
        expect_outcome(page, "Answers 87")
        server.kill()
        # Streamlit retries quietly for a while, and then puts up its own dialog.
        page.wait_for_function("window.gaveUp")
        box(page, "Reply 5").click()
        page.keyboard.press("Control+End")
        page.keyboard.type("00")
        expect(page.locator(".player")).to_contain_text("Waiting for the server")
        button(page, "Save").click()
        button(page, "Scenario file (.toml)").click()
        expect(page.get_by_role("dialog")).to_contain_text("Waiting for the server")
        with page.expect_download() as backup:
            button(page, "Save a backup").click()
        assert "Final Answer: 8700" in backup.value.path().read_text("utf-8")
        with page.expect_download() as file:
            server.start()
        assert "Final Answer: 8700" in file.value.path().read_text("utf-8")
        expect(page.get_by_role("dialog")).not_to_contain_text("Waiting for the server")
        expect_outcome(page, "Answers 8700")
        expect(page.locator(".player")).not_to_contain_text("Waiting for the server")


def test_a_share_link_opens_in_a_fresh_browser_and_keeps_its_own_edits(page, visit):
    box(page, "Reply 5").fill("Final Answer: shared ✓")
    press(button(page, "Share"))
    link = box(page, "Share link").input_value()
    friend = visit(link)
    expect_outcome(friend, "Answers “shared ✓”")
    box(friend, "Reply 5").fill("Final Answer: changed")
    friend.reload()
    expect_outcome(friend, "Answers changed")
    button(friend, "Start over").click()
    expect_outcome(friend, "Answers “shared ✓”")


def test_a_cut_link_says_so_and_keeps_the_work(page, server):
    box(page, "Question").fill("Mine?")
    page.goto(server.url + fragment(replies=["Final Answer: 1"])[:60])
    expect(page.locator(".above")).to_contain_text("the link is cut off")
    expect(box(page, "Question")).to_have_value("Mine?")


def test_save_then_open_gives_the_same_scenario(page, visit, server, tmp_path):
    box(page, "Reply 5").fill("Final Answer: saved")
    press(button(page, "Save"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Scenario file").click()
    file = tmp_path / download.value.suggested_filename
    download.value.save_as(file)
    assert tomllib.loads(file.read_text("utf-8"))["replies"][4] == "Final Answer: saved"

    other = visit(server.url)
    button(other, "Open").click()
    other.locator("input[type=file]").set_input_files(file)
    expect_outcome(other, "Answers saved")


def test_a_broken_file_names_its_line_and_keeps_the_work(page, tmp_path):
    file = tmp_path / "broken.toml"
    file.write_text('question = "x"\nreplies = []\nmax_step = 3\n')
    button(page, "Open").click()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("dialog")).to_contain_text("line 3: unknown key `max_step`")
    page.keyboard.press("Escape")
    expect_outcome(page, "Answers 87")


def test_open_decodes_a_link_made_on_another_address(page):
    button(page, "Open").click()
    link = "Try this: elsewhere.example/react-playground-workshop/\n" + fragment(
        replies=["Final Answer: far"]
    )
    page.get_by_role("dialog").get_by_role("textbox").fill(link)
    press(button(page, "Open what I pasted"))
    expect_outcome(page, "Answers far")


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 $5 and $6 :red[x] _a_ `b` # c  ",
        "<b>x</b><img src=x onerror='window.ran=1'><script>window.ran=1</script>",
    ],
)
def test_text_stays_verbatim_in_every_field(visit, server, text):
    scenario = {
        "title": text,
        "description": text,
        "question": text,
        "replies": [f"Action: echo[{text}]", text, f"Final Answer: {text}"],
        "tools": "def echo(text):\n    print(text)\n    return text\n",
    }
    page = visit(server.url + fragment(**scenario))
    expect_outcome(page, "at step 3")
    lines = log(page).locator("pre.text").all_text_contents()
    assert lines[:4] == [f"Question: {text}", f"Action: echo[{text}]", f"Observation: {text}", text]
    expect(page.locator(".rp img, .rp script")).to_have_count(0)
    assert not page.evaluate("window.ran")


def test_an_invisible_character_is_shown(page):
    box(page, "Reply 4").fill("Action:\u200b calc[1]")
    expect(log(page).locator("pre.text .invisible")).to_have_attribute("data-name", "ZWSP")


def test_a_served_file_is_not_hidden_by_an_older_draft(visit, tmp_path):
    file = tmp_path / "a.toml"
    file.write_text('question = "From the file?"\nreplies = ["Final Answer: file"]')
    with CachedServer() as server:
        page = visit(server.url)
        box(page, "Question").fill("Mine?")
        server.kill()
        server.flags = [str(file)]
        server.start()
        page.reload()
        expect_outcome(page, "Answers file")


def test_trusted_code_runs_only_after_a_click_that_no_link_or_new_server_inherits(visit, tmp_path):
    marker = tmp_path / "ran.txt"
    marking = f"open({str(marker)!r}, 'a').write('x')\n"
    tools = marking + "def ping(_):\n    return 'pong'\n"
    with Server("--trusted") as server:
        page = visit(server.url + fragment(tools=tools, replies=["Action: ping[]"]))
        expect(page.locator(".above")).to_contain_text("Trusted mode")
        expect(page.locator(".above")).to_contain_text("came from outside")
        box(page, "Reply 1").press("Control+Enter")
        assert not marker.exists()
        button(page, "Run the tools").click()
        expect(log(page)).to_contain_text("Observation: pong")

        box(page, "Question").fill("Half typed")
        expect(page.locator(".above")).to_contain_text("stale")
        assert marker.read_text() == "x"
        box(page, "Question").press("Control+Enter")
        expect(log(page)).to_contain_text("Half typed")
        assert marker.read_text() == "xx"

        button(page, "New").click()
        tab(page, "Tools")
        box(page, "Tool code").fill(marking + "1 / 0")
        box(page, "Tool code").press("Control+Enter")
        expect(page.locator(".above")).to_contain_text("division by zero")
        server.kill()
        server.start()
        box(page, "Question").fill("Edited since?")
        expect(page.locator(".above")).to_contain_text("wait for you")
        page.goto(server.url + fragment(tools=marking, replies=[]))
        expect(page.locator(".above")).to_contain_text("came from outside")
        assert marker.read_text() == "xxx"


@pytest.mark.streamlit_only
def test_it_fits_a_phone(visit, server):
    page = visit(server.url, viewport={"width": 390, "height": 720})
    expect_outcome(page, "Answers 87")
    right_edges = page.locator(".rp :is(button, select, textarea):visible").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert max(right_edges) <= 390
    expect(box(page, "Reply 1")).to_be_hidden()
    from_menu(page, "Fork")
    for part in (button(page, "Compare them"), log(page), page.locator(".outcome")):
        expect(part).to_be_in_viewport(ratio=0.95)
    assert log(page).bounding_box()["height"] >= 360

    button(page, "Edit").click()
    expect(log(page)).to_be_hidden()
    box(page, "Reply 4").fill("Action: calc(1+1)")
    expect(button(page, "Fix reply 4")).to_be_in_viewport(ratio=0.95)
    expect(page.locator(".effect summary")).to_be_in_viewport(ratio=0.95)
    button(page, "Fix reply 4").click()
    expect(box(page, "Reply 4")).to_have_value("Action: calc[1+1]")
    for name in ("Rules", "Tools", "Replies"):
        tab(page, name)
        assert page.evaluate(SMALL_TEXT) == []
    button(page, "Break it: step 4").click()
    expect(page.get_by_role("menu")).to_be_in_viewport(ratio=1)
    page.get_by_role("menuitem", name="Invent the observation").click()
    expect(log(page).get_by_role("button", name="Fix reply 4").first).to_be_in_viewport(ratio=0.95)
    for name in ("What the model sees", "Loop code", "Cost", "Transcript"):
        tab(page, name)
        assert page.evaluate(SMALL_TEXT) == []
    for name, part in [
        ("Course", ".prediction"),
        ("Write the loop", ".textbox"),
        ("Compare", ".verdict"),
        ("Prompt", ".written"),
    ]:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate(SMALL_TEXT) == []

    tools = "def half(n: int):\n    return n / 2"
    page.goto(server.url + fragment(tools=tools, replies=["Thought: Go.\nAction: half[4]"]))
    expect(log(page).get_by_text("Observation: Error")).to_be_in_viewport(ratio=0.9)


def test_a_burst_of_edits_never_rebuilds_the_page(page):
    page.locator(".bench").evaluate("bench => bench.dataset.original = 'yes'")
    reply = box(page, "Reply 5")
    for number in range(20):
        reply.fill(f"Final Answer: n{number}")
        page.keyboard.press("Control+Enter")
        # Each edit meets the answer to the last at another moment.
        page.wait_for_timeout(2 * number)
    expect_outcome(page, "Answers n19")
    expect(page.locator(".bench")).to_have_attribute("data-original", "yes")
    expect(reply).to_be_focused()


def test_a_draft_with_a_mistake_can_still_be_saved(page):
    box(page, "Reply 5").fill("x" * 1_000_001)
    press(button(page, "Save"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Save it anyway").click()
    assert len(tomllib.loads(download.value.path().read_text("utf-8"))["replies"][4]) == 1_000_001


def test_no_steps_at_all_is_a_run_too(page):
    tab(page, "Rules")
    page.get_by_label("max_steps").fill("0")
    expect_outcome(page, "0 of 0 steps used")


def test_an_edit_of_a_long_run_keeps_the_steps_that_were_not_sent_again(visit, server):
    replies = [f"Thought: Add.\nAction: calc[{n}+1000]" for n in range(79)]
    page = visit(server.url + fragment(replies=[*replies, "Final Answer: done"], max_steps=80))
    expect_outcome(page, "at step 80")
    button(page, "Last").click()
    tab(page, "What the model sees")
    before = page.locator(".prompt-head").inner_text()
    box(page, "Reply 30").fill("Thought: Divide instead.\nAction: calc[1/0]")
    expect(page.locator("pre.prompt")).to_contain_text("division by zero")
    expect(page.locator(".prompt-head")).not_to_have_text(before, use_inner_text=True)
    box(page, "Reply 30").fill(replies[29])
    expect(page.locator(".prompt-head")).to_have_text(before, use_inner_text=True)
    tab(page, "Transcript")
    for number in (1, 30, 60, 79):
        expect(log(page).locator(f"[data-number='{number}']")).to_contain_text(f"{999 + number}")
    expect(log(page).locator(".finding")).to_have_count(0)
