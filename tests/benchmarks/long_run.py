"""A long log on the page: opening it, a step and a search, against a plain app's rerun.

`python tests/benchmarks/long_run.py [STEPS MEGABYTES]`. Opening runs from choosing the file to its
outline being on screen. Beside each time is the page's CPU time, which a busy machine changes less.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.benchmarks.page import plain_rerun, timed
from tests.driver import ROOT, Server, button, expect_outcome, launch, tab
from tests.react_core.logs.agent_logs import claude_code

COUNTER, TALLY = ".player .counter", ".player .tally"
# Rare, common, absent, and common again.
SEARCHES = ("cat part_77.", "return", "zebra", "def ")


def write_log(file, steps, megabytes):
    """Each result is a stretch of this project's source, and every 40th command fails."""
    source = "".join(path.read_text("utf-8") for path in sorted(ROOT.glob("react_core/**/*.py")))
    size, chance = max(20, int(megabytes * 1e6 / steps * 0.96) - 600), random.Random(0)
    starts = [chance.randrange(len(source) - size) for _ in range(steps - 1)]
    calls = [(f"cat part_{n}.py", source[at:][:size], n % 40 == 39) for n, at in enumerate(starts)]
    file.write_text(claude_code(calls), "utf-8")


def server_cpu(server):
    """Where there is a /proc to ask."""
    stat = Path(f"/proc/{server.process.pid}/stat")
    ticks = stat.read_text().split()[13:15] if stat.exists() else None
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") if ticks else float("nan")


def measure(browser, server, file, rerun):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(180_000)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def page_cpu():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    def report(name, keys, selector):
        before = page_cpu()
        times = [timed(page, key, selector) for key in keys]
        cpu, median = 1000 * (page_cpu() - before) / len(keys), statistics.median(times)
        print(f"{name}: {median:.0f} ms ({median / rerun:.2f}×); CPU {cpu:.0f}")

    page.goto(server.url)
    expect_outcome(page, "Answers")
    button(page, "Open").click()
    chooser = page.locator("dialog input[type=file]").first
    chooser.wait_for(state="attached")
    before = time.perf_counter(), server_cpu(server), page_cpu()
    chooser.set_input_files(file)
    page.wait_for_function("document.querySelector('.step-line')")
    after = time.perf_counter(), server_cpu(server), page_cpu()
    seconds, engine, own = (end - start for start, end in zip(before, after, strict=True))
    print(f"on screen: {seconds:.1f} s; CPU {engine:.1f} s in the server, {own:.1f} s in the page")

    page.wait_for_timeout(1000)
    button(page, "Last").focus()
    steps = ["Shift+ArrowLeft"] * 40
    report("a step in the outline", steps, COUNTER)
    search = page.get_by_role("searchbox")
    for words in SEARCHES:
        # The last key of each, with nothing known from the keys before it.
        times, cpu = [], 0
        for _ in range(5):
            search.fill("")
            search.evaluate("(box, words) => (box.value = words)", words[:-1])
            page.wait_for_timeout(200)
            before = page_cpu()
            times.append(timed(page, words[-1], TALLY))
            cpu += (page_cpu() - before) * 200
            search.fill("@@")
        median = statistics.median(times)
        print(f"a search for {words!r}: {median:.0f} ms ({median / rerun:.2f}×); CPU {cpu:.0f}")
    for name in ("Transcript", "Cost", "What the model sees"):
        tab(page, name)
        report(f"a step in {name}", steps[:20], COUNTER)


if __name__ == "__main__":
    steps, megabytes = map(int, sys.argv[1:] or (1200, 20))
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser, file = launch(playwright), Path(folder, "run.jsonl")
        write_log(file, steps, megabytes)
        rerun = plain_rerun(browser, folder)
        print(f"the plain app's rerun: {rerun:.0f} ms")
        print(f"{steps:,} steps, {file.stat().st_size / 1e6:.1f} MB")
        print("targets at 1,200 steps and 20 MB: on screen in 5 s; a step or a search 0.3×")
        with Server() as server:
            measure(browser, server, file, rerun)
