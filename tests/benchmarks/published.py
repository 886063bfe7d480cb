"""The static site on `python -m http.server`, which compresses nothing, in a real browser."""

import json
import os
import re
import statistics
import sys
import tarfile
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[2]))
from playground.site.runtime import PYODIDE, get_runtime
from tests.benchmarks.page import edit_time, open_run, plain_rerun, show_the_first_step
from tests.conftest import DATA
from tests.driver import box, launch
from tests.published import Site, publish, wrong_tools

STARTS = 5
PATIENCE_MS = 180_000
BARE_PYODIDE = """<script type="module">
import { loadPyodide } from "./package/pyodide.mjs";
(await loadPyodide()).runPython("1");
performance.mark("python-ready");
</script>"""
MARK_THE_RUN = """new MutationObserver((_, observer) => {
  if (!document.querySelector(".outcome")?.textContent.includes("Answers")) return;
  observer.disconnect();
  window.shownAt = performance.now();
}).observe(document, {subtree: true, childList: true, characterData: true});"""
ASKED_FOR_BY_THEN = """performance.getEntries()
  .filter((entry) => entry.transferSize && entry.startTime < shownAt)
  .reduce((sum, entry) => sum + entry.transferSize, 0)"""


def first_visit(browser, url):
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(MARK_THE_RUN)
    page.goto(url)
    ready = page.wait_for_function("performance.getEntriesByName('python-ready')[0]?.startTime")
    return page, ready.json_value()


def downloads(browser, site):
    page, _ = first_visit(browser, site.url)
    print(f"the opening run: {page.evaluate(ASKED_FOR_BY_THEN) / 1000:.0f} KB (target 300)")
    page.wait_for_function("navigator.serviceWorker.controller")
    page.close()
    # From the server's side, which also sees what the service worker fetches.
    files = [Path(site.cwd, path) for path in re.findall(r'"GET /(\S+) \S+" 200', site.output())]
    sizes = [(file / "index.html" if file.is_dir() else file).stat().st_size for file in files]
    print(f"a first visit: {sum(sizes) / 1e6:.2f} MB in {len(sizes)} responses (target 10)")


def starts(browser, site):
    with tarfile.open(get_runtime(print) / PYODIDE.file) as package:
        package.extractall(site.folder, filter="data")
    (site.folder / "bare.html").write_text(BARE_PYODIDE)
    times = {site.url: [], site.url + "bare.html": []}
    for url in [*times] * STARTS:
        page, ready = first_visit(browser, url)
        times[url].append(ready)
        page.close()
    ours, bare = map(statistics.median, times.values())
    print(f"Python ready: {ours:.0f} ms, bare {bare:.0f} ms: {ours / bare:.2f}× (target 1.25×)")


def edits(browser, site):
    rerun = plain_rerun(browser, site.cwd)
    for steps, target in ((5, 0.35), (100, 1)):
        page, _ = open_run(browser, site, steps)
        show_the_first_step(page)
        edit = edit_time(page, box(page, "Reply 1"), "Thought: Add.\nAction: calc[{}]", ".step")
        page.close()
        print(
            f"an edit at {steps} steps: {edit:.0f} ms, a bare rerun {rerun:.0f} ms: "
            f"{edit / rerun:.2f}× (target {target}×)"
        )


def tools(browser, site):
    if not (file := DATA / "tools.jsonl").exists():
        return print("tools.jsonl is not on this machine")
    cases = list(map(json.loads, file.read_text("utf-8").splitlines()))
    wrong = wrong_tools(site.engine(browser.new_page()), cases)
    return print(f"tools as in CPython: {len(cases) - len(wrong)} of {len(cases)}", wrong or "")


if __name__ == "__main__":
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as folder,
        Site(publish(Path(folder))) as site,
    ):
        browser = launch(playwright)
        for measure in (downloads, starts, edits, tools):
            measure(browser, site)
        print(f"load average: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
