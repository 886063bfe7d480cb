"""Nothing that a visitor makes is lost: to an example, a link, another tab or a full browser."""

import json
from threading import Event

from playwright.sync_api import expect

from tests.browser.test_importing import RUN, paste
from tests.browser.test_models import card_menu, choose_model, go_live, shared
from tests.browser.test_playground import replies
from tests.driver import CachedServer, box, button, expect_outcome, fragment, log, tab
from tests.standin import Fails, Says, Stalls, StandIn

OPENING = "Three ways to fail"
TWO_RUNS = RUN.format("mill", "Final Answer: 12 m") + RUN.format("barn", "Final Answer: 9 m")
FILL_STORAGE = """() => {
  for (let size = 2 ** 22, key = 0; size >= 1; ) {
    try { localStorage.setItem(`filler ${key++}`, "x".repeat(size)); } catch { size /= 2; }
  }
}"""
# A browser that is short of space may clear this, and leave the rest.
LOSE_LOGS = """() => new Promise((done) => {
  indexedDB.open("react-playground").onsuccess = ({ target }) => {
    const files = target.result.transaction("files", "readwrite").objectStore("files");
    files.clear().onsuccess = () => done();
  };
})"""
MAKE_OLD = """() => {
  const key = "react-playground/2/piece/playground";
  localStorage[key] = JSON.stringify({ ...JSON.parse(localStorage[key]), time: Date.now() - 2e8 });
}"""
# As another tab does while this one is asleep, and so hears nothing of it.
WRITE_UNHEARD = """(question) => {
  const key = "react-playground/2/piece/playground";
  const piece = JSON.parse(localStorage[key]);
  [piece.value.draft.question, piece.revision] = [question, "newer"];
  localStorage[key] = JSON.stringify(piece);
}"""


def pick(page, example="healthy-run", outcome="Answers 87 at step 2"):
    page.get_by_label("Example").select_option(example)
    expect_outcome(page, outcome)


def another_tab(page, url=None):
    other = page.context.new_page()
    other.goto(url or page.url)
    return other


def my_work(page):
    """The rows of what was made, which leaves out progress and settings."""
    if not page.get_by_role("dialog", name="My work").is_visible():
        button(page, "My work").click()
    return page.locator(".pieces > ul:first-child > li")


def reopen(page, text):
    my_work(page).filter(has_text=text).get_by_role("button").first.click()


def expect_pieces(page, number):
    expect(my_work(page)).to_have_count(number)
    page.keyboard.press("Escape")


def save_all(page, label="Save all as one file"):
    with page.expect_download() as download:
        button(page, label).click()
    return download.value.path().read_bytes()


def restore(page, content):
    my_work(page)
    file = {"name": "work.json", "mimeType": "application/json", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    return page.get_by_role("dialog").get_by_role("status")


def test_tabs_agree_and_neither_an_example_nor_a_stale_tab_replaces_work(page):
    box(page, "Question").fill("First work?")
    pick(page)
    box(page, "Question").fill("Second work")
    other = another_tab(page)
    for turn in range(1, 13):
        writer, reader = (other, page) if turn % 2 else (page, other)
        box(writer, "Question").press("End")
        writer.keyboard.type("!")
        expect(box(reader, "Question")).to_have_value("Second work" + "!" * turn)
    expect_pieces(page, 2)

    # This menu would rearrange the replies as they were before the other tab's edit.
    button(page, "More for step 1").click()
    expect(page.get_by_role("menuitem", name="Duplicate")).to_be_visible()
    box(other, "Reply 2").fill("Final Answer: other")
    expect(page.get_by_role("menu")).to_have_count(0)
    page.reload()
    box(page, "Reply 2").press("End")
    page.keyboard.type("s")
    expect_outcome(other, "Answers others")
    pick(page, "divide-by-zero", "Answers 4")
    other.close()
    page.reload()
    reopen(page, "Second work")
    expect_outcome(page, "Answers others")
    reopen(page, "First work?")
    expect_outcome(page, "Answers 87 at step 5")

    page.evaluate(WRITE_UNHEARD, "Newer?")
    box(page, "Question").fill("Stale?")
    expect(page.locator(".above")).to_contain_text("your edit went into a copy")
    expect(my_work(page)).to_contain_text(["Stale?", "Second work", "Newer?"])


def test_a_link_that_was_only_opened_is_kept_once_and_no_new_tab_opens_on_it(visit, server):
    link = server.url + fragment(title="Theirs", replies=["Final Answer: theirs"])
    page = visit(link)
    expect_outcome(page, "Answers theirs")
    expect_outcome(another_tab(page, server.url), "Answers 87")
    expect_outcome(another_tab(page, link), "Answers theirs")
    button(page, "New").click()
    page.keyboard.type("Mine?")
    expect(my_work(page)).to_contain_text(["Mine?", "Theirs"])
    expect(my_work(page)).to_have_count(2)
    reopen(page, "Theirs")
    expect_outcome(page, "Answers theirs")


def test_own_work_and_an_edited_link_are_found_again_and_the_address_agrees(page, server):
    link = server.url + fragment(title="Theirs", replies=["Final Answer: theirs"])
    box(page, "Reply 5").fill("Final Answer: mine")
    page.goto(link)
    expect_outcome(page, "Answers theirs")
    page.go_back()
    expect_outcome(page, "Answers mine")
    page.go_forward()
    expect_outcome(page, "Answers theirs")
    box(page, "Reply 1").fill("Final Answer: edited")
    pick(page)
    expect(page).to_have_url(server.url)
    page.reload()
    expect_outcome(page, "Answers 87 at step 2")
    page.go_back()
    expect_outcome(page, "Answers edited")
    expect(page).to_have_url(link)

    reopen(page, OPENING)
    expect_outcome(page, "Answers mine")
    expect(page).to_have_url(server.url)
    tomorrow = another_tab(page)
    expect_outcome(tomorrow, "Answers mine")
    reopen(tomorrow, "Theirs")
    expect_outcome(tomorrow, "Answers edited")


def test_new_leaves_nothing_of_the_last_and_undo_goes_in_an_editors_steps(page):
    script = replies(page)
    page.get_by_label("Example").focus()
    for key in ("ArrowDown", "Escape", "End", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_label("Example").locator("[hidden]")).to_have_count(0)
    button(page, "Break it: step 4").click()
    page.get_by_role("menuitem", name="Invent the observation").click()
    expect(box(page, "Reply 4")).not_to_have_value(script[3])
    pick(page)
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    assert replies(page) == script
    expect(button(page, "Undo")).to_have_attribute("aria-disabled", "true")

    tab(page, "Rules")
    page.get_by_label("max_steps").fill("")
    page.keyboard.press("Control+z")
    expect(page.get_by_label("max_steps")).to_have_value("10")
    page.get_by_label("max_steps").fill("1")
    tab(page, "Tools")
    box(page, "Input to try").fill("6*7")
    button(page, "Call").click()
    expect(page.locator(".trial")).to_contain_text("42")
    button(page, "New").click()
    expect(box(page, "Question")).to_be_focused()
    expect(box(page, "Question")).to_be_empty()
    assert replies(page) == [""]
    page.keyboard.type("Loud?")
    expect(log(page)).to_contain_text("Loud?")
    expect_outcome(page, "Waiting for reply 1")
    expect(page.locator(".bench :is(.finding, [data-tone=bad]):visible")).to_have_count(0)
    box(page, "Reply 1").fill("Action: shout[hi]")
    button(page, "Add reply").click()
    box(page, "Reply 2").fill("Final Answer: HI")
    expect_outcome(page, "Answers HI at step 2")
    expect(log(page)).to_contain_text("Observation: HI")
    tab(page, "Tools")
    expect(box(page, "Input to try")).to_be_empty()
    expect(page.locator(".bench")).not_to_contain_text("calc(", use_inner_text=True)
    expect(page.locator(".bench")).not_to_contain_text("87", use_inner_text=True)

    code, function = box(page, "Tool code"), "def f(x):\n    return x"
    code.fill("")
    page.keyboard.type("def f(x):\nreturn x")
    button(page, "First").click()
    code.press("Control+End")
    page.keyboard.type("2")
    page.keyboard.press("Control+z")
    expect(code).to_have_value(function)
    page.keyboard.press("Control+z")
    assert len("def f(x):") < len(code.input_value()) < len(function) - 1
    for key in ("Control+Shift+z", "Control+y"):
        page.keyboard.press(key)
    expect(code).to_have_value(function + "2")

    tab(page, "Rules")
    page.get_by_label("max_steps").fill("50000")
    button(page, "Save").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save it anyway").click()
    page.keyboard.press("Escape")
    pick(page)
    paste(page, download.value.path().read_text("utf-8"))
    expect(page.get_by_label("max_steps")).to_have_value("50000")
    page.get_by_label("max_steps").fill("5")
    expect_outcome(page, "Answers HI")


def test_a_name_reaches_the_file_and_the_link_and_opening_them_adds_nothing(page):
    box(page, "Reply 5").fill("Final Answer: mine")
    my_work(page).first.get_by_role("button", name="Rename").click()
    page.keyboard.type("For Monday\n")
    page.keyboard.press("Escape")
    button(page, "Save").click()
    with page.expect_download() as download:
        button(page, "Scenario file (.toml)").click()
    assert download.value.suggested_filename == "for-monday.toml"
    page.keyboard.press("Escape")
    assert shared(page).title == "For Monday"
    page.keyboard.press("Escape")
    pick(page)
    paste(page, download.value.path().read_text("utf-8"))
    expect_outcome(page, "Answers mine")
    expect(page.get_by_label("Example")).to_contain_text("For Monday")
    expect(my_work(page)).to_have_count(1)


def test_the_browser_is_asked_to_keep_work_and_a_refusal_suggests_a_backup_once(page):
    page.evaluate("() => { navigator.storage.persist = async () => (window.asked = true); }")
    box(page, "Question").fill("Mine?")
    assert page.evaluate("window.asked")
    page.evaluate(MAKE_OLD)
    page.reload()
    with page.expect_download() as download:
        button(page, "Save a backup").click()
    assert "Mine?" in download.value.path().read_text("utf-8")
    page.reload()
    expect(log(page)).to_contain_text("Mine?")
    expect(button(page, "Save a backup")).to_have_count(0)


def test_a_live_continuation_that_drops_nothing_adds_no_piece(page):
    paste(page, 'question = "Begun?"\nreplies = ["Action: calc[1]"]')
    expect(log(page)).to_contain_text("Begun?")
    with StandIn("Action: calc[1]", Fails(400), "Final Answer: 1") as stand_in:
        go_live(page, stand_in)
        expect(page.locator(".above")).to_contain_text("ended at step 2")
        card_menu(page, 1, "Continue live from here")
        expect_outcome(page, "Answers 1")
        expect(page.locator(".editor[inert]")).to_have_count(0)
    expect(my_work(page)).to_have_count(1)


def test_what_is_pasted_is_kept_managed_and_restored_in_another_browser(page, visit, server):
    paste(page, 'question = "Pasted?"\nreplies = ["Final Answer: pasted"]')
    expect_outcome(page, "Answers pasted")
    paste(page, RUN.format("tower", "Final Answer: 30 m"))
    expect_outcome(page, "30 m")
    paste(page, TWO_RUNS)
    expect(page.get_by_role("dialog")).to_contain_text("2 runs")
    page.keyboard.press("Escape")
    pick(page)
    page.reload()
    rows = my_work(page)
    expect(rows).to_contain_text(["a log of 2 runs", "How tall is the tower?", "Pasted?"])

    button(page, "Rename Pasted?").click()
    page.keyboard.type("Half")
    page.keyboard.press("Tab")
    button(page, "Rename Half").click()
    expect(box(page, "Name")).to_have_value("Half")
    page.keyboard.type("<b>Kept</b>\n")
    button(page, "Copy <b>Kept</b>").click()
    button(page, "Delete The pasted text").click()
    expect(rows).to_contain_text(["Copy of <b>Kept</b>", "tower", "<b>Kept</b>Pasted?"])
    button(page, "Delete Copy of <b>Kept</b>").click()
    expect(page.get_by_role("dialog")).to_contain_text("and 1 piece before it")
    for left in (3, 4):
        page.get_by_role("dialog").get_by_role("button", name="Undo").click()
        expect(rows).to_have_count(left)
    reopen(page, "Copy of")
    box(page, "Reply 1").fill("Final Answer: copied")
    reopen(page, "tower")
    my_work(page).filter(has_text="open now").get_by_role("button", name="Delete").click()
    expect_outcome(page, "Answers 87")
    saved = save_all(page)

    elsewhere = visit(server.url)
    box(elsewhere, "Question").fill("Here before?")
    backup = json.loads(saved)
    for content, said in [
        (saved[:-40], "cut off"),
        (b'question = "Q?"', "not made by Save all"),
        (json.dumps({**backup, "version": 2}).encode(), "newer version"),
        (saved.replace(b'"replies"', b'"replys"'), "piece 1 is damaged"),
        (b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n"), "Restored 3 pieces"),
        (saved, "Restored 0 pieces"),
        (json.dumps(backup, sort_keys=True).encode(), "Restored 0 pieces"),
    ]:
        expect(restore(elsewhere, content)).to_contain_text(said)
    expect(my_work(elsewhere)).to_have_count(4)
    expect(my_work(elsewhere).first).to_contain_text("Here before?")
    for name, answer in [("Copy of <b>Kept</b>", "copied"), ("<b>Kept</b>", "pasted")]:
        my_work(elsewhere)
        button(elsewhere, name).click()
        expect_outcome(elsewhere, f"Answers {answer}")

    elsewhere.evaluate(LOSE_LOGS)
    reopen(elsewhere, "a log of 2 runs")
    expect(elsewhere.get_by_role("dialog")).to_contain_text("no longer has the log's content")
    elsewhere.keyboard.press("Escape")
    expect(restore(elsewhere, saved)).to_contain_text("Restored 1 piece")
    reopen(elsewhere, "a log of 2 runs")
    expect(elsewhere.get_by_role("dialog")).to_contain_text("How tall is the barn?")


def test_a_restored_run_as_the_model_leads_back_to_its_own_script(page, visit, server):
    box(page, "Question").fill("From home?")
    choose_model(page, "Be the model")
    box(page, "Your reply as the model").fill("Final Answer: mine")
    page.keyboard.press("Control+Enter")
    expect_outcome(page, "Answers mine")
    expect(my_work(page)).to_have_count(2)
    saved = save_all(page)

    elsewhere = visit(server.url)
    box(elsewhere, "Question").fill("At school?")
    for said in ("Restored 2 pieces", "Restored 0 pieces"):
        expect(restore(elsewhere, saved)).to_contain_text(said)
    my_work(elsewhere).filter(has_text="From home?").first.get_by_role("button").first.click()
    expect_outcome(elsewhere, "Answers mine")
    choose_model(elsewhere, "Script")
    expect_outcome(elsewhere, "Answers 87")
    expect(box(elsewhere, "Question")).to_have_value("From home?")


def test_full_storage_is_said_at_once_and_evicts_nothing(page):
    box(page, "Question").fill("Old work?")
    pick(page)
    page.evaluate(FILL_STORAGE)
    box(page, "Question").fill("No room?")
    expect(page.get_by_role("alert")).to_contain_text("storage is full")
    pieces = json.loads(save_all(page, "Save all my work"))["pieces"]
    assert [piece["value"]["draft"]["question"] for piece in pieces] == ["No room?", "Old work?"]
    button(page, "Make room").click()
    expect(my_work(page)).to_contain_text(["not kept: no room", "Old work?"])
    my_work(page).last.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("storage is full")).to_have_count(0)
    expect(page.locator(".saved")).to_have_text("Saved in My work")
    page.reload()
    expect(box(page, "Question")).to_have_value("No room?")


def test_progress_with_no_room_is_merged_with_another_tabs(visit, server):
    page = visit(server.url + "course#invented-observation")
    prediction = page.get_by_role("region", name="Prediction")
    expect(prediction).to_be_visible()
    other = page.context.new_page()
    other.goto(page.url)
    lessons = other.get_by_role("combobox", name="Lesson")
    expect(lessons).to_be_visible()
    page.evaluate(FILL_STORAGE)
    prediction.get_by_role("button", name="Twice").click()
    expect(page.get_by_role("alert")).to_contain_text("storage is full")

    other.evaluate("() => localStorage.removeItem('filler 0')")
    lessons.select_option(index=1)
    expect(page.get_by_text("storage is full")).to_have_count(0)
    page.reload()
    expect(page.get_by_text("You predicted:")).to_be_visible()


def test_a_log_with_no_room_says_so_and_can_still_be_saved(page, visit, server):
    origin = page.evaluate("location.origin")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Storage.overrideQuotaForOrigin", {"origin": origin, "quotaSize": 1})
    paste(page, TWO_RUNS)
    expect(page.get_by_role("dialog")).to_contain_text("no room to keep the log")
    expect(page.get_by_role("dialog")).to_contain_text("How tall is the barn?")
    page.keyboard.press("Escape")
    my_work(page)
    saved = save_all(page)

    elsewhere = visit(server.url)
    expect(restore(elsewhere, saved)).to_contain_text("Restored 1 piece")
    reopen(elsewhere, "a log of 2 runs")
    expect(elsewhere.get_by_role("dialog")).to_contain_text("How tall is the barn?")


def test_being_the_model_keeps_the_script_the_replies_and_what_is_half_typed(page):
    choose_model(page, "Be the model")
    reply = box(page, "Your reply as the model")
    reply.fill("Action: calc[80+7]")
    button(page, "Send reply").click()
    expect_outcome(page, "Waiting for reply 2")
    reply.fill("Final Ans")
    page.reload()
    expect(reply).to_have_value("Final Ans")
    choose_model(page, "Script")
    expect_outcome(page, "Answers 87 at step 5")
    reopen(page, "1 reply")
    expect(box(page, "Reply 1")).to_have_value("Action: calc[80+7]")
    expect(reply).to_have_value("Final Ans")


def test_no_paid_reply_is_dropped_by_a_reload_another_page_or_a_restart(visit):
    def slowly(text):
        return Says(f"Thought: slowly\n{text}", release=Event())

    script = slowly("Action: calc[6*7]"), "Final Answer: 42", slowly("Final Answer: one")
    with CachedServer() as server, StandIn(*script, "Action: calc[1+1]", Stalls()) as stand_in:
        page = visit(server.url)
        go_live(page, stand_in)
        expect(page.locator(".turn")).to_contain_text("slowly")
        page.reload()
        expect(page.locator(".turn")).to_contain_text("slowly")
        script[0].release.set()
        expect_outcome(page, "Answers 42 at step 2")
        expect(page.locator(".editor[inert]")).to_have_count(0)

        go_live(page, stand_in)
        page.get_by_role("link", name="Compare").click()
        expect(page.locator(".verdict")).to_be_visible()
        script[2].release.set()
        expect(page.get_by_text("The live run has finished. Its replies are in")).to_be_visible()
        page.get_by_role("link", name="Playground").click()
        expect_outcome(page, "Answers one")
        pick(page)

        go_live(page, stand_in)
        expect(log(page)).to_contain_text("Observation: 2")
        server.kill()
        server.start()
        expect(page.locator(".above")).to_contain_text("ended at step 2. The server restarted")
        page.reload()
        expect(box(page, "Reply 1")).to_have_value("Action: calc[1+1]")
        expect(my_work(page)).to_contain_text(["1 reply", "1 reply", "2 replies"])
        my_work(page).nth(1).get_by_role("button").first.click()
        expect_outcome(page, "Answers one")
        assert len(stand_in.requests) == 5
