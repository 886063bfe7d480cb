"""Clicks and keys at random, on every page. The same seed makes the same choices.

For a longer walk: WANDER_SEEDS=5 WANDER_STEPS=300 pytest tests/browser/test_wandering.py
"""

import os
import re
from itertools import cycle, islice
from random import Random

import pytest
from playwright.sync_api import expect

from tests.browser.test_board import printed_board
from tests.browser.test_my_work import TWO_RUNS
from tests.driver import ROOM_NAME, CachedServer
from tests.standin import Fails, StandIn

SEEDS = range(int(os.environ.get("WANDER_SEEDS", 1)))
STEPS_A_PAGE = int(os.environ.get("WANDER_STEPS", 20))
PAGES = ["", "course", "write-the-loop", "compare", "prompt", "room", "board"]
REPLIES = ["Action: calc[1/0]", "Thought: Hm.", Fails(400), "Final Answer: 87"]
TEXTS = [
    *("", " ", "0", "-1", "2.5", "5000", "(", "[1, {", "<b>x</b>", "é\u200b🙂", "x" * 3000),
    *("Action: calc[6*7]", "Final Answer: 87", '{"action": 1}', "def f(:", "#s=abc", TWO_RUNS),
]
KEYS = [
    *("ArrowRight", "ArrowLeft", "Shift+ArrowRight", "ArrowDown", "Home", "End", "PageDown"),
    *("Escape", "Escape", "Backspace", "Control+z", "Control+z", "Control+y", "Control+Enter"),
]
BUG = re.compile(
    r"Traceback \(most recent|That is our bug|\[object \w+\]|\bNaN\b|\.js:\d|(Step|Undo) undefined"
)
# One of the controls that a pointer can reach, and all the words on show.
LOOK = """(fraction) => {
  const layers = [".menu", "dialog[open]", ".rp"].map((each) => document.querySelector(each));
  const within = layers.find(Boolean);
  const controls = "button, summary, select, textarea, input, td, .timeline span, [role=log] pre";
  const all = [...within.querySelectorAll(`${controls}, main a:not([target])`)];
  const shown = all.filter((each) => each.checkVisibility() && !each.closest("[inert]"));
  const control = shown[Math.floor(fraction * shown.length)] ?? within;
  control.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = control.getBoundingClientRect();
  window.wanderedTo = control;
  return {
    at: [x + width / 2, y + Math.min(height / 2, 10)],
    name: (control.ariaLabel ?? control.textContent).slice(0, 40),
    options: control.options?.length,
    takesText: control.matches(":is(textarea, input):read-write"),
    words: document.body.innerText,
  };
}"""
CHOOSE = """(index) => {
  wanderedTo.selectedIndex = index;
  wanderedTo.dispatchEvent(new Event("input", { bubbles: true }));
  wanderedTo.dispatchEvent(new Event("change", { bubbles: true }));
}"""


@pytest.fixture(scope="module")
def school(browser):
    """A host with a model of its own. Its visitors come by another name, so can choose no other."""
    with StandIn(*islice(cycle(REPLIES), 10_000)) as model:
        server = CachedServer("--base-url", model.url, "--model", "stand-in")
        server.url = f"http://{ROOM_NAME}:{server.port}/"
        server.flags += ["--public-url", server.url]
        with server:
            yield server


def act(page, random, control):
    """Does one thing, and says what."""
    # Always the same draws, so that a page which is slow to answer does not shift the later ones.
    chance, key, text = random.random(), random.choice(KEYS), random.choice(TEXTS)
    if chance < 0.2:
        page.keyboard.press(key)
        return f"press {key}"
    if control["options"]:
        index = int(1000 * chance) % control["options"]
        page.evaluate(CHOOSE, index)
        return f"choose option {index} of {control['name']!r}"
    page.mouse.click(*control["at"])
    if not control["takesText"]:
        return f"click {control['name']!r}"
    if chance < 0.7:
        page.keyboard.press("Control+a")
    page.keyboard.insert_text(text) if text else page.keyboard.press("Backspace")
    return f"type {text[:20]!r} in {control['name']!r}"


@pytest.mark.parametrize("seed", SEEDS)
def test_no_page_throws_or_shows_a_traceback(visit, school, seed):
    random, errors = Random(seed), []
    page = visit("about:blank", viewport={"width": 390 if seed % 3 == 2 else 1366, "height": 768})
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("filechooser", lambda _: None)
    page.goto(school.url + "board" + printed_board(school, page).partition("/board")[2])
    for path in PAGES:
        link = page.locator(f"nav[aria-label=Pages] a[href='{school.url}{path}']")
        link.dispatch_event("click")
        expect(page.locator("main .page > *").first).to_be_attached()
        for _ in range(STEPS_A_PAGE):
            control = page.evaluate(LOOK, random.random())
            assert (errors, BUG.search(control["words"])) == ([], None)
            print(f"/{path}: {act(page, random, control)}")
    # What the walk left in storage must open again.
    page.goto(school.url)
    expect(page.locator(".bench")).to_be_visible()
    assert errors == []
    assert "Traceback" not in school.output()
