"""The first screen, and the tour that it offers."""

from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, fragment, log

# Release 9193357, counted by CONTROLS at 1366×768.
CONTROLS_IN_THE_FIRST_RELEASE = 54
CONTROLS = """() => [...document.querySelectorAll(
  "a[href], button, input, select, textarea, summary, [role=slider], [role=button]",
)].filter((control) => control.checkVisibility({ visibilityProperty: true })).length"""


def start_again(page):
    button(page, "More").click()
    page.get_by_role("menuitem", name="Take the tour").click()


def test_a_newcomer_takes_the_tour_on_the_real_page(page):
    tour = page.get_by_role("region", name="Tour")
    expect(tour).to_contain_text("a model in a loop")
    for name in ("New", "My work", "Take the one-minute tour", "Add reply"):
        expect(button(page, name)).to_be_in_viewport(ratio=0.9)
    assert 40 < page.evaluate(CONTROLS) <= CONTROLS_IN_THE_FIRST_RELEASE
    assert log(page).bounding_box()["height"] > 768 / 2
    assert page.locator(".phases").bounding_box()["height"] < 100

    button(page, "Take the one-minute tour").click()
    expect(log(page)).to_have_text("YouQuestion: What is 12*7+3?")
    for words in ("can only write text", "reads that text", "never runs a tool", "Now break"):
        page.locator(".toured").click()
        expect(tour).to_contain_text(words)
    page.locator(".toured").click()
    page.get_by_role("menuitem", name="Call an unknown tool").click()
    expect(tour).to_contain_text("not a malformed action")
    button(page, "Undo break reply 1").click()
    expect(tour).to_contain_text("The result goes into the transcript")
    page.locator(".toured").click()
    page.get_by_role("menuitem", name="Use round brackets").click()
    expect(tour).to_contain_text("no tool runs")
    expect(page.locator(".toured")).to_contain_text("Invalid format")
    button(page, "Go on").click()
    expect(page.locator(".toured")).to_have_text("Fix reply 1")
    page.locator(".toured").click()
    expect(log(page)).to_contain_text("Observation: 87")
    assert "(edited)" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    button(page, "Start the course").click()
    expect(page.get_by_role("link", name="Course")).to_have_attribute("aria-current", "page")
    expect(tour).to_be_hidden()
    page.go_back()
    expect_outcome(page, "Answers 87 at step 5")
    expect(tour).to_be_hidden()

    for leave in (page.reload, button(page, "Close the tour").click):
        start_again(page)
        expect(tour).to_contain_text("one healthy step")
        box(page, "Reply 1").fill("Action: calc(1)")
        leave()
        expect_outcome(page, "Answers 87 at step 5")
    start_again(page)
    expect(tour).to_contain_text("one healthy step")
    box(page, "Question").fill("No part of the tour")
    page.reload()
    expect(box(page, "Question")).to_have_value("No part of the tour")


def test_the_tour_replaces_no_work_and_comes_only_when_it_is_wanted(visit, server):
    link = fragment(replies=["Final Answer: linked"])
    page = visit(server.url + link)
    tour = page.get_by_role("region", name="Tour")
    expect_outcome(page, "Answers linked")
    expect(tour).to_be_hidden()
    page.goto(server.url + "?embed=true")
    expect_outcome(page, "Answers")
    expect(tour).to_be_hidden()

    page.goto(server.url)
    box(page, "Question").fill("My own question")
    button(page, "Close the tour").click()
    page.reload()
    expect(log(page)).to_contain_text("My own question")
    expect(tour).to_be_hidden()

    start_again(page)
    expect(log(page)).to_have_text("YouQuestion: What is 12*7+3?")
    for words in ("write text", "reads", "never runs", "Now break", "See why", "4 of 5", "Fixed"):
        tour.locator(".primary").click()
        expect(tour).to_contain_text(words)
    button(page, "Close the tour").click()
    expect(box(page, "Question")).to_have_value("My own question")
    expect_outcome(page, "Answers 87 at step 5")
