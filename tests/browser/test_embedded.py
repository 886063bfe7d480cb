"""The components in somebody else's app, under a plain `streamlit run`, and in a notebook."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from playground.notebook import show
from tests.driver import CALC, ROOT, PlainApp, box, button, tab

SCENARIO = {"question": "Sum?", "tools": CALC, "replies": ["Action: calc[1+1]", "Final Answer: 2"]}
APP = f"""
import streamlit as st
from playground.components import editor, player

source = {SCENARIO!r}
st.session_state["runs"] = st.session_state.get("runs", 0) + 1
st.text(f"run {{st.session_state['runs']}}")
if st.toggle("Another source"):
    source["question"] = "Other?"
if not st.toggle("Put it away"):
    result = editor(source, key="mine")
    st.text(f"got {{result['answer']}} from {{result['scenario']['replies'][0]}}")
if st.button("Open"):
    st.dialog("In a dialog", width="large")(lambda: editor(source))()
for column in st.columns(2) * 5:
    with column:
        player(source)
"""
TWINS = f"""
import streamlit as st
from playground.components import editor

def edit():
    st.text("got " + editor({SCENARIO!r})["answer"])

for tab in st.tabs(["A", "B"]):
    with tab:
        edit()
if st.button("Open"):
    st.dialog("In a dialog", width="large")(edit)()
"""
OUTSIDE = """() => [location.href, document.title, Object.keys(sessionStorage),
  Object.keys(localStorage).filter((key) => key.includes("playground")),
  document.querySelectorAll("link[href*=playground], .rp").length]"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with PlainApp(APP, tmp_path_factory.mktemp("app")) as app:
        yield app
        assert "Traceback" not in app.output()


def test_an_editor_keeps_its_edit_and_returns_the_last_good_run(visit, app):
    page = visit(app.url)
    editor = page.locator(".st-key-mine")
    expect(editor.locator(".outcome")).to_contain_text("Answers 2")
    expect(page.get_by_text("run 1", exact=True)).to_be_visible()
    box(editor, "Reply 2").click()
    page.keyboard.press("Control+End")
    # Streamlit's own keys for Rerun and Clear cache.
    page.keyboard.type(" rc")
    expect(page.get_by_text("got 2 rc from Action: calc[1+1]")).to_be_visible()
    button(editor, "Break it: step 1").click()
    editor.get_by_role("menuitem", name="unknown tool").click()
    expect(editor.get_by_role("log")).to_contain_text("unknown tool", ignore_case=True)
    box(editor, "Reply 1").press("Control+z")
    expect(page.get_by_text("got 2 rc from Action: calc[1+1]")).to_be_visible()

    editor.get_by_role("tab", name="Tools").click()
    editor.locator(".textbox.code textarea").first.fill("def calc(:")
    expect(editor).to_contain_text("Tool code, line 1")
    page.get_by_text("Put it away").click()
    expect(editor).to_have_count(0)
    page.get_by_text("Put it away").click()
    expect(editor).to_contain_text("Tool code, line 1")
    expect(page.get_by_text("got 2 rc from")).to_be_visible()

    page.get_by_text("Another source").click()
    expect(box(editor, "Question")).to_have_value("Other?")
    expect(page.get_by_text("got 2 from")).to_be_visible()
    button(page, "Open").click()
    dialog = page.get_by_role("dialog")
    box(dialog, "Reply 2").fill("Final Answer: inside")
    expect(dialog.locator(".outcome")).to_contain_text("Answers inside")
    assert page.evaluate(OUTSIDE) == [app.url, "Streamlit", [], [], 0]


def test_editors_of_one_source_in_tabs_and_a_dialog_each_keep_their_own_edit(visit, tmp_path):
    with PlainApp(TWINS, tmp_path) as app:
        page = visit(app.url)
        for name in "AB":
            tab(page, name)
            box(page, "Reply 2").fill(f"Final Answer: {name}")
            expect(page.get_by_text(f"got {name}")).to_be_visible()
        button(page, "Open").click()
        box(page.get_by_role("dialog"), "Reply 2").fill("Final Answer: C")
        expect(page.get_by_text(re.compile("^got"))).to_have_text(["got A", "got B", "got C"])
        expect(page.locator(".outcome")).to_contain_text(["Answers A", "Answers B", "Answers C"])


def test_ten_players_load_their_files_once_and_each_takes_its_own_keys(visit, app):
    page, fetched = visit("about:blank", color_scheme="dark"), Counter()
    page.on("request", lambda request: fetched.update([request.url]))
    page.goto(app.url)
    counters = page.locator(".alone .counter")
    expect(counters).to_have_text(["Step 2 of 2"] * 10)
    ours = [times for url, times in fetched.items() if "react-playground.player/" in url]
    assert set(ours) == {1}
    expect(page.locator(".rp.dark")).to_have_count(11)

    page.keyboard.press("Home")
    page.locator(".alone .outcome").nth(1).click(position={"x": 1, "y": 1})
    page.keyboard.press("Home")
    expect(counters).to_have_text(["Step 2 of 2", "Step 1 of 2", *["Step 2 of 2"] * 8])
    expect(page.get_by_text("run 1", exact=True)).to_be_visible()


def test_the_manuals_app_shows_how_the_frameworks_differ(visit, tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/your-app.md").read_text("utf-8"), re.S)
    with PlainApp(code[1], tmp_path) as app:
        page = visit(app.url)
        expect(page.locator(".outcome")).to_contain_text(["Answers", "ModelBehavior", "Answers"])
        page.get_by_text("A tool that raises").click()
        expect(page.locator(".outcome")).to_contain_text(["ZeroDiv", "Answers", "ZeroDiv"])


def test_a_notebooks_output_plays_with_no_network(visit):
    page = visit("about:blank", offline=True)
    page.set_content(show(SCENARIO | {"question": '"></iframe> &amp;'})._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("log")).to_contain_text('Question: "></iframe> &amp;')
    button(frame, "First").click()
    expect(frame.locator(".counter")).to_have_text("Step 1 of 2")
