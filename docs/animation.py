"""Record the README's animation from the real page: `python -m docs.animation`."""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.driver import Server, button, expect_outcome, launch

OUT = Path(__file__).with_name("animation.gif")
MOST_BYTES = 1_000_000
TRAVEL_FRAMES = 5
SEEK = """(share) => document.querySelector(".passing").getAnimations().map((travel) => {
  travel.pause();
  travel.currentTime = share * travel.effect.getTiming().duration;
}).length"""


class Film:
    def __init__(self, page):
        self.page, self.frames, self.milliseconds = page, [], []
        # Stops the page's own clock, so that the frames are the same on a slow machine.
        devtools = page.context.new_cdp_session(page)
        devtools.send("Animation.enable")
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})

    def hold(self, milliseconds):
        self.frames.append(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"))
        self.milliseconds.append(milliseconds)

    def next_phase(self, milliseconds=1000):
        self.page.keyboard.press("ArrowRight")
        for frame in range(TRAVEL_FRAMES):
            if self.page.evaluate(SEEK, frame / TRAVEL_FRAMES):
                self.hold(70)
        self.page.evaluate(SEEK, 1)
        self.hold(milliseconds)

    def save(self):
        # One palette for all, so that a frame stores only what has changed.
        width, height = self.frames[0].size
        strip = Image.new("RGB", (width, height * len(self.frames)))
        for index, frame in enumerate(self.frames):
            strip.paste(frame, (0, height * index))
        strip = strip.quantize(255)
        tops = range(0, strip.height, height)
        first, *rest = (strip.crop((0, top, width, top + height)) for top in tops)
        first.save(OUT, save_all=True, append_images=rest, duration=self.milliseconds, loop=0)


def record(page):
    """A malformed action, its fix, the healthy step that follows, and a false success."""
    expect_outcome(page, "Answers 87")
    button(page, "Close the tour").click()
    film = Film(page)
    page.locator(".timeline span").nth(1).click()
    button(page, "Next").click()
    page.mouse.move(0, 0)
    page.evaluate(SEEK, 1)
    film.hold(1200)
    film.next_phase()
    film.next_phase(1400)
    film.next_phase(2600)

    button(page, "Fix reply 3").click()
    expect(page.locator("[data-code=malformed]")).to_have_count(0)
    page.mouse.move(0, 0)
    button(page, "Next").focus()
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    film.hold(1400)
    film.next_phase(1400)
    film.next_phase(1800)

    page.get_by_label("Example").select_option("shop-over-budget")
    expect_outcome(page, "the task is not done")
    button(page, "Last").click()
    page.mouse.move(0, 0)
    film.hold(3500)
    film.save()


if __name__ == "__main__":
    with sync_playwright() as playwright, Server() as server:
        browser = launch(playwright)
        if browser is None:
            raise SystemExit("No Chromium, Chrome or Edge is installed.")
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(60_000)
        page.goto(server.url)
        expect.set_options(timeout=60_000)
        record(page)
    size = OUT.stat().st_size
    print(f"Wrote {OUT.name}: {size:,} bytes")
    raise SystemExit(size > MOST_BYTES and f"That is over {MOST_BYTES:,}.")
