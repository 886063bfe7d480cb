"""Start the real server, and drive a real browser. Used by the browser tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect

from playground.teaching.classroom import FOLDER_VARIABLE
from react_core.scenario.link import to_fragment
from react_core.scenario.load import load_data

ROOT = Path(__file__).parents[1]
ROOM_NAME = "room.test"
CALC = '''def calc(expression):
    """Takes an arithmetic expression and returns its value."""
    return eval(expression)
'''


def missing(reason):
    """A program that is not installed skips a test, except in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`react-playground serve` with the given flags, on a port of its own."""

    program = (sys.executable, "-m", "playground.cli")
    # An address that runs no script.
    blank_path = "_stcore/health"

    def __init__(self, *flags, env=None, cwd=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.flags, self.env, self.cwd = list(map(str, flags)), env, cwd
        # The board's results, away from the user's own and from any other test's.
        self.results = tempfile.TemporaryDirectory()

    def command(self):
        return [*self.program, "serve", "--no-browser", "--port", str(self.port), *self.flags]

    def start(self):
        self.log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        env = {**(self.env or os.environ), FOLDER_VARIABLE: self.results.name}
        self.process = subprocess.Popen(
            self.command(), stdout=self.log, stderr=self.log, env=env, cwd=self.cwd
        )
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and self.process.poll() is None:
            try:
                with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
                    connection.request("GET", "/")
                    connection.getresponse()
            except OSError:
                time.sleep(0.1)
            else:
                return self
        self.kill()
        raise RuntimeError(f"the server did not start:\n{self.output()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def output(self):
        self.log.seek(0)
        return self.log.read().decode(errors="replace")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class CachedServer(Server):
    """For a test that loads the page more than once in a profile."""

    program = (sys.executable, ROOT / "tests" / "browser" / "cached_serve.py")


class PlainApp(Server):
    """Somebody's own app. The only settings are those that keep it on this machine."""

    def __init__(self, code, folder):
        super().__init__(cwd=folder)
        Path(folder, "plain.py").write_text(code, "utf-8")

    def command(self):
        flags = ["--server.headless=true", "--browser.gatherUsageStats=false"]
        place = ["--server.address=127.0.0.1", f"--server.port={self.port}"]
        return [sys.executable, "-m", "streamlit", "run", "plain.py", *flags, *place]


def launch(playwright, *flags):
    """The Chromium, Chrome or Edge that is installed, or None."""
    arguments = [
        *flags,
        "--disable-background-networking",
        "--disable-component-update",
        f"--host-resolver-rules=MAP {ROOM_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    # The shell is the same browser with no window to draw, at half the cost.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    paths = filter(None, map(shutil.which, names))
    choices = [{"executable_path": path} for path in paths]
    for choice in [*choices, {"channel": "chrome"}, {"channel": "msedge"}]:
        try:
            return playwright.chromium.launch(args=arguments, **choice)
        except Error:
            continue
    return None


def fragment(**scenario):
    return to_fragment(load_data({"question": "Q?", "tools": CALC, **scenario}))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def press(locator):
    """A click as long as a person's, during which a rerun could move the button away."""
    locator.click(delay=150)


def log(page):
    return page.get_by_role("log")


def expect_outcome(page, text):
    expect(page.locator(".outcome")).to_contain_text(text)


def from_menu(page, label):
    button(page, "More").click()
    page.get_by_role("menuitem", name=label).click()
