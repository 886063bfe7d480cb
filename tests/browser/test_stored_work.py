"""What each release stored in a browser, or saved as a file, opens whole."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.test_my_work import another_tab, my_work, pick, reopen, restore, save_all
from tests.driver import box, button, expect_outcome, from_menu, tab

FROZEN = Path(__file__).parents[1] / "frozen"
V1 = "react-playground/1/"
LAY = """({ localStorage: shared, sessionStorage: own = {} }) => {
  Object.assign(localStorage, shared);
  Object.assign(sessionStorage, own);
}"""

LAY_FILES = """(files) => new Promise((done) => {
  const request = indexedDB.open("react-playground", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  request.onsuccess = () => {
    const writing = request.result.transaction("files", "readwrite");
    for (const [id, text] of Object.entries(files)) {
      writing.objectStore("files").put(new TextEncoder().encode(text), id);
    }
    writing.oncomplete = () => done();
  };
})"""


def frozen(name):
    return json.loads((FROZEN / name).read_text("utf-8"))


def returning(visit, server, stored):
    """A browser that holds this, on its first visit since."""
    page = visit("about:blank")
    page.route(server.url, lambda route: route.fulfill(content_type="text/html"), times=1)
    page.goto(server.url)
    page.evaluate(LAY, stored)
    page.reload()
    return page


def pieces_of(page):
    my_work(page)
    pieces = json.loads(save_all(page))["pieces"]
    page.keyboard.press("Escape")
    return pieces


def by_id(pieces):
    """Without the revision, which restoring renews."""
    return {piece["id"]: {**piece, "revision": None} for piece in pieces}


def go_to(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def expect_pinned(page):
    button(page, "More").click()
    expect(page.get_by_role("menuitem", name="Unpin")).to_be_visible()
    page.keyboard.press("Escape")


def expect_each_page_as_it_was_left(page):
    go_to(page, "Write the loop")
    code = "def run_react(model, tools, question):\n    return 'mine'\n"
    expect(box(page, "Your code")).to_have_value(code)
    go_to(page, "Prompt")
    tab(page, "Write a prompt")
    expect(box(page, "Stop when")).to_have_value("two sums agree")
    expect(page.get_by_role("main")).to_contain_text('Mine, with ✓ and "quotes"?')
    tab(page, "Check a prompt")
    expect(box(page, "Prompt to check")).to_have_value("Goal: explore the logs.")
    go_to(page, "Compare")
    for source, steps in [("example", 3), ("mine", 1)]:
        page.get_by_label("What to compare").select_option(source)
        expect(page.get_by_label("Left run")).to_contain_text(f"max_steps: {steps}")
    go_to(page, "Course")
    expect(page.locator(".lesson h2")).to_have_text("Exceptions are a policy")
    expect(page.locator(".lesson")).to_contain_text("Not what you predicted")
    from_menu(page, "My work")
    expect(page.get_by_role("dialog")).to_contain_text("1 lesson done")
    reopen(page, "My lesson edit?")
    expect(box(page, "Question")).to_have_value("My lesson edit?")
    go_to(page, "Playground")


def test_all_that_the_first_release_stored_migrates_whole(visit, server):
    stored = frozen("storage-v1.json")
    page = returning(visit, server, stored)
    expect_outcome(page, "Answers “edited link”")
    pieces = pieces_of(page)
    values = [piece["value"] for piece in pieces]
    drafts = [value.get("draft") for value in values]
    (progress,) = (value for value in values if "lessons" in value)
    for key, text in [*stored["localStorage"].items(), *stored["sessionStorage"].items()]:
        old = json.loads(text)
        match key.removeprefix(V1).split("/"):
            case ["draft", *_]:
                assert {name: old[name] for name in ("draft", "pinned") if old[name]} in values
            case ["shelf"]:
                assert [draft for draft in old if draft not in drafts] == []
            case ["course", _, lesson]:
                assert progress["lessons"][lesson] == old
            case ["course", _]:
                assert progress["latest"] == old["latest"]
            case ["prompt"] | ["write-the-loop"] | ["compare", "example" | "mine"]:
                assert old in drafts
    page.reload()
    assert pieces_of(page) == pieces

    tomorrow = another_tab(page)
    expect_outcome(tomorrow, "Answers “other tab”")
    expect_pinned(tomorrow)
    tomorrow.goto(server.url + stored["link"])
    expect_outcome(tomorrow, "Answers “edited link”")
    reopen(tomorrow, "A healthy run")
    expect_outcome(tomorrow, "Answers “second aside”")
    tomorrow.close()
    expect_each_page_as_it_was_left(page)


def test_a_tabs_own_draft_from_the_first_release_stays_open_in_that_tab(visit, server):
    shared = frozen("storage-v1.json")["localStorage"]
    page = returning(
        visit, server, {"localStorage": shared, "sessionStorage": frozen("draft-v1.json")}
    )
    expect_outcome(page, "Answers kept")
    expect_pinned(page)
    page.evaluate("localStorage.clear(), sessionStorage.clear()")
    page.evaluate(LAY, {"localStorage": frozen("draft-v1.json")})
    page.reload()
    expect_outcome(page, "Answers kept")
    expect_pinned(page)


def test_the_second_releases_storage_and_backup_open_whole(visit, server):
    stored, backup = frozen("storage-v2.json"), (FROZEN / "work-v1.json").read_bytes()
    expected = json.loads(backup)["pieces"]
    page = returning(visit, server, stored)
    page.evaluate(LAY_FILES, stored["indexedDB"])
    expect(box(page, "Your reply as the model")).to_have_value("Final Ans")
    assert by_id(pieces_of(page)) == by_id(expected)

    elsewhere = visit(server.url)
    button(elsewhere, "Share").click()
    elsewhere.get_by_label("Public site for links").fill("example.org")
    elsewhere.keyboard.press("Escape")
    expect(restore(elsewhere, backup)).to_contain_text(f"Restored {len(expected)} pieces")
    merged = by_id(expected)
    merged["preferences"]["value"]["shareUrl"] = "example.org"
    assert by_id(pieces_of(elsewhere)) == merged
    reopen(elsewhere, "a log of 2 runs")
    expect(elsewhere.get_by_role("dialog")).to_contain_text("How tall is the barn?")
    elsewhere.keyboard.press("Escape")
    pick(elsewhere)
    expect_each_page_as_it_was_left(elsewhere)
