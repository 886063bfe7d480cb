"""Stepping and editing in a real browser, against a one-text-area Streamlit app's rerun.

Each time runs from the key press to the first frame after the page has changed.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.driver import CALC, PlainApp, Server, box, button, fragment, launch, tab

REPEATS = 25
PLAIN_APP = "import streamlit as st\nst.text(st.text_area('Text'))\n"
EDITOR_APP = f"""import streamlit as st
from playground.components import editor
replies = [f"Action: calc[{{n}}+1]" for n in range(4)] + ["Final Answer: done"]
st.text(editor({{"question": "Q?", "tools": {CALC!r}, "replies": replies}})["answer"])
"""
STOPWATCH = """([selector, wanted]) => {
  const root = document.activeElement.shadowRoot ?? document;
  const shown = () => root.querySelector(selector)?.textContent ?? "";
  const before = shown();
  window.elapsed = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`no change in ${selector}`)), 30_000);
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    new MutationObserver((_, observer) => {
      if (wanted ? !shown().includes(wanted) : shown() === before) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    }).observe(root, {subtree: true, childList: true, characterData: true});
  });
}"""


def timed(page, key, selector, wanted=""):
    page.evaluate(STOPWATCH, [selector, wanted])
    page.keyboard.press(key)
    return page.evaluate("window.elapsed")


def edit_time(page, field, text, selector):
    times = []
    for number in range(REPEATS + 3):
        page.wait_for_timeout(400)
        field.fill(text.format(f"{number}+1000"))
        times.append(timed(page, "Control+Enter", selector, f"{number}+1000"))
    return statistics.median(times[3:])


def plain_rerun(browser, folder):
    with PlainApp(PLAIN_APP, folder) as app, browser.new_page() as page:
        page.goto(app.url)
        return edit_time(page, box(page, "Text"), "{}", "[data-testid=stText]")


def embedded_edit(browser, folder):
    with PlainApp(EDITOR_APP, folder) as app, browser.new_page() as page:
        page.goto(app.url)
        return edit_time(page, box(page, "Reply 1"), "Thought: Add.\nAction: calc[{}]", ".step")


def open_run(browser, server, steps):
    replies = [f"Thought: Sum {n} comes next.\nAction: calc[{n}+1]" for n in range(steps - 1)]
    page, traffic = browser.new_page(viewport={"width": 1366, "height": 768}), []

    def listen(socket):
        socket.on("framesent", lambda frame: traffic.append(("sent", len(frame))))
        socket.on("framereceived", lambda frame: traffic.append(("received", len(frame))))

    page.on("websocket", listen)
    page.goto(server.url + fragment(replies=[*replies, "Final Answer: done"], max_steps=steps))
    page.locator(".outcome", has_text=f"at step {steps}").wait_for()
    return page, traffic


def show_the_first_step(page):
    tab(page, "Transcript")
    button(page, "First").click()
    button(page, "Next").press("Shift+ArrowRight")


def measure(browser, server, steps, rerun):
    page, traffic = open_run(browser, server, steps)
    show_the_first_step(page)
    traffic.clear()
    # The first reply, so that every call after it must run again.
    edit = edit_time(page, box(page, "Reply 1"), "Thought: Add.\nAction: calc[{}]", ".step")
    received = sum(size for way, size in traffic if way == "received") / (REPEATS + 3)
    button(page, "Last").click()
    page.wait_for_timeout(1000)
    last_step = f".step[data-number='{steps}']"
    late = edit_time(page, box(page, f"Reply {steps}"), "Final Answer: {}", last_step)
    button(page, "Last").focus()
    traffic.clear()
    keys = ["ArrowLeft"] * 15 + ["ArrowRight"] * 15
    step = statistics.median(timed(page, key, ".player .unseen[role=status]") for key in keys)
    print(
        f"{steps:>5} steps: an edit {edit:.0f} ms ({edit / rerun:.2f}×), {received / 1000:.1f} KB; "
        f"of the last reply {late:.0f} ms ({late / rerun:.2f}×); "
        f"a step {step:.0f} ms ({step / rerun:.2f}×), {len(traffic)} messages"
    )
    page.close()
    return edit, received


def measure_code(browser, server, rerun):
    """Each of 20 steps makes two calls, one of them with a variable of the step before."""
    block = "Thought: Sum.\n```python\n{}\n```".format
    later = [f"x = calc('{n}+1') + calc(f'{{x}}*2') % 7\nprint(x)" for n in range(18)]
    replies = [block(code) for code in ["x = 3", *later, "final_answer(x)"]]
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.goto(server.url + fragment(replies=replies, max_steps=20, format="code"))
        page.locator(".outcome", has_text="at step 20").wait_for()
        for what, step, code in (
            ("the first block", 1, "x = 3\nprint(calc('{}'))"),
            ("a value that the next block uses", 1, "x = calc('{}')"),
            ("the last block", 20, "final_answer(calc('{}'))"),
        ):
            if step > 1:
                button(page, "Last").click()
            field = box(page, f"Reply {step}")
            edit = edit_time(page, field, block(code), f".step[data-number='{step}']")
            print(f"20 steps of code, {what}: {edit:.0f} ms ({edit / rerun:.2f}×, target 1×)")


def visit_bytes(browser, server):
    page, sizes = browser.new_page(), []
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    for visit in ("first", "second"):
        page.goto("about:blank")
        sizes.clear()
        page.goto(server.url)
        page.locator(".outcome", has_text="Answers").wait_for()
        page.wait_for_timeout(2000)
        print(f"{visit} visit: {sum(sizes) / 1000:,.0f} KB in {sum(map(bool, sizes))} responses")
    page.close()


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch(playwright)
        rerun = plain_rerun(browser, folder)
        print(f"the plain app's rerun: {rerun:.0f} ms")
        edit = embedded_edit(browser, folder)
        print(f"an edit in `editor`: {edit:.0f} ms ({edit / rerun:.2f}×, target 1.5×)")
        print("targets: an edit 0.6× at 5 steps and 1× at 1,000; a step 0.25× and no messages")
        with Server() as server:
            _, hundred, thousand = (measure(browser, server, n, rerun) for n in (5, 100, 1000))
            time, size = (large / small for large, small in zip(thousand, hundred, strict=True))
            print(
                f"1,000 steps against 100: {time:.1f}× the time, {size:.1f}× the bytes (target 12×)"
            )
            measure_code(browser, server, rerun)
            visit_bytes(browser, server)
