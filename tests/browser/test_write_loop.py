import pytest
from playwright.sync_api import expect

from playground.teaching.grading.rules import STARTER
from tests.browser.axe import violations
from tests.driver import Server, box, button, press, tab
from tests.playground.teaching.grading.solutions import LOOP, NEEDS_A_PACKAGE, PLAIN, edited

PATH = "write-the-loop"
TWO_MISTAKES = edited("Unknown tool ", "<b>Unknown tool ", "except Exception", "except KeyError")


@pytest.fixture
def page(visit, server):
    return visit(server.url + PATH)


def code(page):
    return box(page, "Your code")


def status(page):
    return page.locator(".write-loop .status")


def submit(page, source):
    code(page).fill(source)
    press(button(page, "Grade"))


def test_from_the_starter_through_mistakes_to_a_right_solution(page):
    expect(code(page)).to_have_value(STARTER)
    code(page).press("Control+Enter")
    expect(status(page)).to_contain_text("Not right yet")
    expect(code(page)).to_have_value(STARTER)

    submit(page, TWO_MISTAKES)
    expect(page.locator("[data-code=unknown-tool] .differs mark")).to_have_text("<b>")
    expect(page.locator(".line.faulty")).to_contain_text("str(tools")
    press(button(page, "Line 18"))
    expect(code(page)).to_be_focused()
    page.keyboard.type("#")
    assert code(page).input_value().split("\n")[17].startswith("#")

    code(page).fill(PLAIN)
    page.wait_for_timeout(1000)
    expect(status(page)).to_have_text("Changed since it was graded")
    code(page).press("Control+Enter")
    expect(status(page)).to_have_text("Right")

    # This takes longer than the page waits before it sends a message again.
    submit(page, edited(LOOP, f"for _ in range(10**12): pass\n    {LOOP}"))
    expect(page.locator(".mistake")).to_contain_text("stopped after 2 s")


def test_code_survives_a_reload_starting_over_and_a_visit_to_the_course(page):
    code(page).fill(PLAIN)
    page.reload()
    expect(code(page)).to_have_value(PLAIN)
    press(button(page, "Start over"))
    expect(code(page)).to_have_value(STARTER)
    code(page).press_sequentially("#")
    press(button(page, "Undo"))
    expect(code(page)).to_have_value(PLAIN)
    page.get_by_role("link", name="Course", exact=True).click()
    page.wait_for_url("**/course*")
    page.go_back()
    code(page).press("Control+Enter")
    expect(status(page)).to_have_text("Right")

    press(button(page, "Start over"))
    code(page).press_sequentially("#")
    page.reload()
    button(page, "More").click()
    page.get_by_role("menuitem", name="My work").click()
    row = page.get_by_role("listitem").filter(has_text=f"{PLAIN.count(chr(10)) + 1} lines")
    row.get_by_role("button", name="Write the loop", exact=True).click()
    expect(code(page)).to_have_value(PLAIN)


def test_two_tabs_share_the_latest_code(page):
    code(page).fill("# older")
    other = page.context.new_page()
    other.goto(page.url)
    expect(code(other)).to_have_value("# older")
    code(other).fill("# newer")
    expect(code(page)).to_have_value("# newer")
    page.reload()
    code(page).press("End")
    code(page).press_sequentially("!")
    expect(code(other)).to_have_value("# newer!")


def test_a_trusted_server_grades_in_the_sandbox_after_a_restart_and_runs_no_lesson(visit):
    with Server("--trusted") as server:
        page = visit(server.url + PATH)
        code(page).fill(NEEDS_A_PACKAGE)
        server.kill()
        press(button(page, "Grade"))
        expect(status(page)).to_contain_text("Waiting for the server")
        server.start()
        expect(status(page)).to_have_text("Not graded")

        page.get_by_role("link", name="Course", exact=True).click()
        expect(page.locator(".rp")).to_contain_text("without --trusted")
        expect(page.locator(".bench")).to_have_count(0)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
@pytest.mark.streamlit_only
def test_it_fits_and_is_accessible(visit, server, scheme, width):
    page = visit(server.url + PATH, color_scheme=scheme, viewport={"width": width, "height": 768})
    submit(page, TWO_MISTAKES)
    expect(page.locator(".mistake").first).to_be_in_viewport()
    for name in ("Verdict", "Rules"):
        tab(page, name)
        assert violations(page) == []
        assert page.locator(".write-loop").evaluate("e => e.scrollWidth <= e.clientWidth")
