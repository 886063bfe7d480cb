"""The Streamlit page's one click from a gap in the sandbox to full Python."""

from playwright.sync_api import expect

from tests.driver import ROOM_NAME, Server, box, button, fragment, log, tab
from tests.playground.teaching.grading.solutions import BEYOND_THE_SANDBOX

TOOLS = """import sqlite3
def total(numbers):
    return sqlite3.connect(":memory:").execute(f"select {numbers}").fetchone()[0]
"""
LINK = fragment(tools=TOOLS, replies=["Action: total[40 + 2]"])


def test_tool_code_and_a_solution_on_the_hosts_own_machine(visit, published):
    with Server() as server:
        page = visit(server.url + LINK)
        button(page, "Run in full Python").click()
        expect(log(page)).to_contain_text("Observation: 42")
        tab(page, "Tools")
        box(page, "Tool code").fill(TOOLS.replace("[0]", "[0] * 2"))
        expect(log(page)).to_contain_text("Observation: 84")
        page.get_by_label("Input to try").fill("3")
        button(page, "Call").click()
        expect(page.locator(".trial pre")).to_have_text("6")
        page.get_by_role("link", name="Compare", exact=True).click()
        page.evaluate("location.hash = 'presets/mine'")
        expect(page.get_by_role("table")).to_contain_text("84")
        page.get_by_role("link", name="Playground", exact=True).click()
        button(page, "Back to the sandbox").click()
        expect(button(page, "Run in full Python")).to_be_visible()

        page.get_by_role("link", name="Write the loop").click()
        box(page, "Your code").fill(BEYOND_THE_SANDBOX["generator and enum"])
        button(page, "Grade").click()
        expect(page.locator(".write-loop .status")).to_have_text("Not graded")
        button(page, "Run in full Python").click()
        expect(page.locator(".write-loop .status")).to_have_text("Right")
        assert "Traceback" not in server.output()


def test_a_room_on_plain_http_behind_a_path(visit, published):
    with Server("--full-python", "--public-url", f"http://{ROOM_NAME}/react") as server:
        page = visit(f"http://{ROOM_NAME}:{server.port}/react/{LINK}")
        button(page, "Run in full Python").click()
        expect(log(page)).to_contain_text("Observation: 42")
