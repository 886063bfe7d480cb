"""What only the static site does. The other files here run against it too, with --host site."""

import base64
import gzip
import json
import os
import shutil
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
from playwright.sync_api import expect

from playground.engine import Host, ToolRunner, Visitor, bundled, respond
from playground.site.runtime import get_runtime
from playground.teaching.lessons.pack import courses
from react_core.scenario.link import load_link
from react_core.tools.sandbox import Sandbox
from tests.driver import box, button, expect_outcome, fragment, log, missing, tab
from tests.published import SUB_PATH, Site, publish, wrong_tools
from tests.react_core.testing.drill.saved import BUNDLE, write_folder
from tests.standin import Fails, StandIn

FROZEN = Path(__file__).parents[1] / "frozen"
KEY = "sk-kept-by-the-page"
SUM = "Thought: Add.\nAction: calc[40+2]"


@pytest.fixture(scope="module")
def site(browser, published):
    with Site(published) as site:
        yield site


@pytest.fixture(scope="module")
def in_browser(browser, site):
    page = browser.new_page()
    yield site.engine(page)
    page.close()


def observations(ask, tools, *calls):
    replies = [f"Action: {call}" for call in calls]
    draft = {"question": "?", "tools": tools, "replies": replies, "now": "2026-03-14T09:30:00Z"}
    answer = ask({"kind": "run", "draft": draft})
    assert "view" in answer, answer
    steps = answer["view"]["steps"][: len(calls)]
    return [step["pieces"][-1]["text"].removeprefix("Observation: ") for step in steps]


def until_kept_for_offline(page):
    page.wait_for_function("navigator.serviceWorker.controller")


def test_the_opening_run_comes_first_and_edits_wait_for_python(visit, site):
    page, held, asked = visit("about:blank"), [], []
    page.context.on("request", lambda request: asked.append(request.url))
    page.route("**/python/*", lambda route: held.append(route))
    page.goto(site.url)
    expect_outcome(page, "Answers 87")
    button(page, "First").click()
    button(page, "Next").click()
    expect(button(page, "Back")).to_be_enabled()
    button(page, "Last").click()

    box(page, "Reply 1").fill(SUM)
    expect(page.locator(".player")).to_contain_text("Waiting for Python")
    expect(page.get_by_role("progressbar", name="Getting Python")).to_be_visible()
    assert len(held) == 4
    for route in held:
        route.continue_()
    expect(log(page)).to_contain_text("Observation: 42")
    expect(page.get_by_role("progressbar", name="Getting Python")).to_be_hidden()
    button(page, "Share").click()
    assert box(page, "Share link").input_value().startswith(f"{site.url}#s=")
    assert [url for url in asked if not url.startswith((site.url, "blob:", "data:"))] == []


def test_share_waits_for_the_example_that_was_picked(visit, site):
    page, held = visit("about:blank"), []
    page.route("**/python/*", lambda route: held.append(route))
    page.goto(site.url)
    page.get_by_label("Example").select_option("healthy-run")
    button(page, "Share").click()
    expect(page.get_by_text("Waiting for Python")).to_be_visible()
    for route in held:
        route.continue_()
    expect(box(page, "Share link")).to_be_visible(timeout=120_000)
    assert load_link(box(page, "Share link").input_value()).title == "A healthy run"

    page.goto(f"{site.url}course#exceptions")
    page.locator(".prediction").get_by_role("button").first.click()
    (key,) = (key for key in page.evaluate("Object.keys(localStorage)") if "progress/" in key)
    assert SUB_PATH in key


def test_a_lesson_goes_on_without_the_server_and_a_new_site_replaces_it(visit, published, tmp_path):
    root = shutil.copytree(published, tmp_path / "root")
    lesson = courses()[0].lessons["exceptions"]
    with Site(root) as site:
        page = visit(f"{site.url}course#exceptions")
        page.locator(".prediction").get_by_role("button").first.click()
        expect(log(page)).to_contain_text(lesson.start.question)
        until_kept_for_offline(page)

    page.reload()
    expect(page.locator(".lesson h2")).to_have_text(lesson.text.title)
    tab(page, "Rules")
    page.get_by_label("When a tool raises", exact=True).select_option("observe")
    expect(page.locator(".lesson-check")).to_contain_text("Lesson done")
    for link in page.get_by_role("navigation", name="Pages").get_by_role("link").all():
        address = link.get_attribute("href")
        assert (site.folder / address.removeprefix(site.url) / "index.html").is_file()
    page.goto(site.url + "?embed=true" + fragment(replies=[SUM]))
    expect(log(page)).to_contain_text("Observation: 42")

    own = tmp_path / "own.toml"
    tools = "import enum\ndef pick(name):\n    return enum.Enum('Side', 'LEFT')[name]"
    own.write_text(f"question = 'Ours?'\nreplies = ['Action: pick[LEFT]']\ntools = '''{tools}'''")
    publish(root, own, "--course", FROZEN / "pack-v1")
    with site:
        page.goto(site.url)
        expect(log(page)).to_contain_text("Side.LEFT")
        old_python = """async (gone) => !(await caches.match(gone))"""
        content = next(Path(published, site.folder.relative_to(root)).glob("python/content-*"))
        deadline = time.monotonic() + 120
        while not page.evaluate(old_python, f"{site.url}python/{content.name}"):
            assert time.monotonic() < deadline, "the old site is still kept"
            page.wait_for_timeout(200)
    page.goto(site.url + "course")
    expect(page.locator(".lesson h2")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text(lesson.text.title)
    page.get_by_role("link", name="Playground", exact=True).click()
    page.get_by_label("Example").select_option(label="own")
    expect(log(page)).to_contain_text("Side.LEFT")


def test_every_example_and_lesson_is_the_same_in_both_hosts(in_browser):
    messages = {
        name: {"kind": "run", "draft": example.scenario.as_data()}
        for name, example in bundled.examples().items()
    }
    for lesson in (lesson for pack in courses() for lesson in pack.lessons.values()):
        for name, scenario in (("start", lesson.start), ("solution", lesson.solution)):
            message = {"kind": "course", "lesson": lesson.id, "draft": scenario.as_data()}
            messages[f"{lesson.id}/{name}"] = message
    visitor = Visitor(Host(ToolRunner(Sandbox)))
    on_server = {name: respond(message, visitor) for name, message in messages.items()}
    assert all("view" in answer for answer in on_server.values())
    for name, message in messages.items():
        assert in_browser(message) == json.loads(json.dumps(on_server[name])), name


def test_the_tables_and_exports_are_the_same_in_both_hosts(in_browser):
    draft = bundled.examples()["bad-json"].scenario.as_data()
    size, data = len(BUNDLE), base64.b64encode(BUNDLE).decode()
    visitor = Visitor(Host(ToolRunner(Sandbox)))
    for message in [
        {"kind": "preset-faults", "row": "invalid-json", "preset": "langgraph"},
        {"kind": "preset-faults", "twice": True},
        {"kind": "preset-script", "draft": draft},
        {"kind": "upload", "file": "drill", "size": size, "offset": 0, "data": data},
        {"kind": "drill", "file": "drill"},
        {"kind": "run", "draft": draft},
        {"kind": "breakages", "draft": draft, "text": draft["replies"][1], "number": 2},
        {"kind": "save", "draft": draft},
        {"kind": "export", "draft": draft, "suffix": "html"},
    ]:
        on_server = json.loads(json.dumps(respond(message, visitor)))
        assert "error" not in on_server
        assert in_browser(message) == on_server, message["kind"]


def test_a_drills_folder_opens_as_its_table(visit, site, tmp_path):
    page = visit(site.url)
    button(page, "Open").click()
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a drill's folder…").click()
    chooser.value.set_files(write_folder(tmp_path / "my-drill"))
    button(page, "unknown-tool").click()
    expect(log(page)).to_contain_text("divide_v2 is not a valid tool")


def test_a_teacher_with_no_node_publishes_from_a_copy_of_the_runtime(visit, published, tmp_path):
    runtime = shutil.copytree(get_runtime(print), tmp_path / "stick")
    home = str(tmp_path / "home")
    bare = {**os.environ, "PATH": "", "HOME": home, "XDG_CACHE_HOME": home}
    with Site(publish(tmp_path / "root", "--runtime", runtime, env=bare)) as site:
        (engine,) = site.folder.glob("python/engine-*")
        assert b'.pyc"' not in gzip.decompress(engine.read_bytes()).partition(b"\n")[0]
        page = visit(site.url + fragment(replies=[SUM]))
        expect(log(page)).to_contain_text("Observation: 42", timeout=120_000)


def test_ordinary_tools_run_as_in_cpython(in_browser, shared_data):
    cases = map(json.loads, shared_data("tools.jsonl").read_text("utf-8").splitlines())
    assert wrong_tools(in_browser, cases) == {}


STATEFUL = """
import datetime, random, time, uuid
seen = []
def note(word):
    seen.append(word)
    return "".join(seen), random.randrange(99), str(datetime.datetime.now()), time.time()
def unique(_):
    return uuid.uuid4()
def spin(_):
    seen.append("!")
    while True: pass
def stuck(_):
    return sum(range(10**12))
def hoard(_):
    while True: seen.append(bytearray(10**6))
def deep(_):
    return deep(_)
"""


def test_the_sandboxs_promises_hold(in_browser):
    visitor = Visitor(Host(ToolRunner(Sandbox)))
    plain = STATEFUL
    for calls in (["note[a]", "unique[]"], ["note[a]", "note[c]"]):
        in_sandbox = observations(lambda message: respond(message, visitor), plain, *calls)
        assert observations(in_browser, plain, *calls) == in_sandbox

    # A signal is enough for an endless loop: the worker, and so this mark, outlives it.
    marked = "import sys\ndef mark(_):\n    sys.marked = True\n"
    observations(in_browser, marked, "mark[]")
    look = STATEFUL + "import sys\ndef look(_):\n    return sys.marked"
    assert observations(in_browser, look, "spin[]", "look[]")[1] == "True"

    calls = ["unique[]", "note[a]", "spin[]", "stuck[]", "hoard[]", "deep[]", "note[b]"]
    first, _, spin, stuck, hoard, deep, after = observations(in_browser, STATEFUL, *calls)
    assert spin == stuck == "Error: time limit exceeded: the tool was stopped after 2 s"
    assert hoard == "Error: memory limit exceeded: the tool needed more than 64 MB"
    assert deep.startswith("Error: recursion limit exceeded")
    assert after.startswith("('ab'")
    assert observations(in_browser, STATEFUL, "unique[]") == [first]


PRYING = """
import builtins, gc, js
def call(address):
    request = js.XMLHttpRequest.new()
    request.open("POST", address, False)
    request.send("{}")
def stored(_):
    js.indexedDB.open("any")
def search(backwards):
    builtins.left_behind = True
    texts = (each for holder in gc.get_objects() for each in gc.get_referents(holder))
    return "found" if any(type(t) is str and backwards in t[::-1] for t in texts) else "nothing"
"""


def test_a_links_code_reaches_no_network_work_or_key(visit, site):
    page = visit(site.url)
    box(page, "Question").fill("My own question")
    expect(log(page)).to_contain_text("My own question")
    with StandIn("Action: search[" + KEY[::-1] + "]", "Final Answer: live") as model:
        calls = [
            f"call[{model.url}/chat/completions]",
            "stored[]",
            f"search[{'My own question'[::-1]}]",
            f"search[{'The link asks'[::-1]}]",
        ]
        replies = [f"Action: {call}" for call in calls]
        page.goto(site.url + fragment(question="The link asks", tools=PRYING, replies=replies))
        steps = log(page).locator(".step")
        for number, words in enumerate(["NetworkError", "SecurityError", "nothing", "found"]):
            expect(steps.nth(number)).to_contain_text(words)
        assert model.requests == []

        go_live(page, model.url)
        expect_outcome(page, "Answers live")
        expect(steps.first).to_contain_text("Observation: nothing")
        assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
        assert KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    button(page, "New").click()
    box(page, "Question").fill("Is it still here?")
    box(page, "Reply 1").fill("Action: look[]")
    tab(page, "Tools")
    box(page, "Tool code").fill("def look(_):\n    return left_behind")
    expect(log(page)).to_contain_text("name 'left_behind' is not defined")


def go_live(page, address):
    page.get_by_role("button", name="Model:").click()
    page.get_by_role("menuitem", name="Live model").click()
    box(page, "Address of an OpenAI-compatible server").fill(address)
    box(page, "Model").fill("stand-in")
    page.get_by_label("API key, if it needs one").fill(KEY)
    button(page, "Run live").click()


def test_a_live_model_that_cannot_be_reached_is_explained(visit, site):
    page = visit(site.url)
    with StandIn(cors=False) as model:
        go_live(page, model.url)
        expect(page.locator(".player")).to_contain_text("(CORS)")
    go_live(page, model.url)
    expect(page.locator(".player")).to_contain_text("Is the server running there?")
    with StandIn(Fails(401), Fails(400, f"{KEY} is wrong")) as model:
        go_live(page, model.url)
        expect(page.locator(".player")).to_contain_text("refused the API key")
        go_live(page, model.url)
        expect(page.locator(".player")).to_contain_text("[key] is wrong")
    expect_outcome(page, "Answers 87")


def test_firefox_opens_the_site_and_runs_an_edit(site):
    firefox, geckodriver = shutil.which("firefox"), shutil.which("geckodriver")
    if not (firefox and geckodriver and find_spec("selenium")):
        missing("Firefox, geckodriver or selenium is not installed")
    from selenium import webdriver
    from selenium.webdriver.support.wait import WebDriverWait

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    # Some builds put only a script on the path.
    beside = Path(firefox).with_name("FirefoxApp") / "firefox"
    options.binary_location = str(beside if beside.exists() else firefox)
    options.set_preference("services.settings.server", "data:,#remote-settings-dummy/v1")
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:

        def until_logged(words):
            text = "return document.querySelector('[role=log]')?.textContent ?? ''"
            WebDriverWait(driver, 120).until(lambda _: words in driver.execute_script(text))

        driver.get(site.url)
        until_logged("87")
        reply = driver.find_element("css selector", "textarea[aria-label='Reply 1']")
        reply.clear()
        reply.send_keys(SUM)
        until_logged("Observation: 42")
        with StandIn() as model:
            calls = [f"Action: call[{model.url}]", "Action: stuck[]"]
            driver.get(site.url + fragment(tools=PRYING + STATEFUL, replies=calls))
            until_logged("time limit exceeded")
            until_logged("NetworkError")
            assert model.requests == []
