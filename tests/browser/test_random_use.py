"""Click and type at random on every page. An uncaught error, there or in the engine, fails.

To search for longer, set RANDOM_SEED and RANDOM_MOVES.
"""

import os
import random
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tests.browser.test_board import printed_board

SEED = os.environ.get("RANDOM_SEED", "1")
MOVES = int(os.environ.get("RANDOM_MOVES", 20))
PATHS = ["", "course", "course#it-said-done", "write-the-loop", "compare", "prompt"]
TEXTS = [
    "",
    "0",
    "-1",
    "3",
    "5000",
    "é😀 <b>",
    "Action: calc[1/0]",
    "Thought: Hm.\nAction: calc(2)",
    "Final Answer: 87",
    '{"role": "assistant", "tool_calls": [{}]}',
    "def calc(a, b: int):\n    return a + b",
    "def broken(:",
    'question = "Q"\nreplies = []',
]
KEYS = ["Escape", "ArrowRight", "ArrowLeft", "End", "Home", "Control+z", "Enter", "Tab"]
# The form for a live model is never sent, as that would call whatever address it holds.
NO_LIVE_MODEL = """() => addEventListener("submit", (event) => {
  if (!event.target.querySelector("[type=password]")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true)"""
# What a person could reach now, but for links to other pages, which have their own runs.
PICK = """(share) => {
  const scope = document.querySelector("dialog[open]") ?? document.querySelector(".rp");
  const all = [...scope.querySelectorAll(
    "button, input, select, textarea, summary, [role=menuitem], [role=slider], .row .text",
  )].filter((control) => control.checkVisibility({ visibilityProperty: true }) && !control.disabled
    && !control.readOnly && control.type !== "file");
  const inMenu = all.filter((control) => control.closest("[role=menu]"));
  const controls = inMenu.length ? inMenu : all;
  return controls[Math.floor(share * controls.length)];
}"""
DESCRIBE = """(control) => [
  control.type ?? "",
  control.options?.length,
  (control.ariaLabel ?? control.textContent).slice(0, 40),
]"""


def move(page, chance):
    """Returns what was done, or None if the control went away first."""
    share, text, key, kind = (
        chance.random(),
        chance.choice(TEXTS),
        chance.choice(KEYS),
        chance.random(),
    )
    control = page.evaluate_handle(PICK, share).as_element()
    if kind < 0.15 or control is None:
        page.keyboard.press(key)
        return key
    sort, options, name = control.evaluate(DESCRIBE)
    with suppress(Error):
        if options:
            control.select_option(index=int(kind * 1000) % options, timeout=500)
        elif sort in ("text", "textarea", "search", "number"):
            control.focus()
            page.keyboard.press("Control+a" if kind < 0.6 else "End")
            page.keyboard.insert_text(text) if text else page.keyboard.press("Backspace")
        else:
            control.click(timeout=500, force=True)
        return name
    return None


def use_at_random(page, name):
    errors, done = [], []
    page.on("pageerror", lambda error: errors.append(error.stack))
    expect(page.locator(".page button").first).to_be_attached()
    page.evaluate(NO_LIVE_MODEL)
    chance = random.Random(f"{SEED} {name}")
    for _ in range(MOVES):
        done.append(move(page, chance))
        page.wait_for_timeout(chance.choice([0, 0, 50, 150]))
        shown = page.locator("body").inner_text()
        assert not errors and "That is our bug" not in shown, (errors, done[-15:])
    assert done.count(None) < MOVES / 2

    # Whatever that left in storage must open again.
    page.reload()
    expect(page.locator(".page button").first).to_be_attached()
    assert not errors


@pytest.mark.parametrize("path", PATHS)
def test_a_page(visit, server, path):
    use_at_random(visit(server.url + path), path)


@pytest.mark.streamlit_only
def test_the_board(visit, server):
    learner = visit(server.url + "course")
    use_at_random(visit(printed_board(server, learner)), "board")
