"""The browser's toolbox in this CPython. What only a browser can enforce is in tests/browser."""

import json
import signal
import sys
import time
from functools import partial

import pytest

from playground.site.worker import toolbox as browser
from react_core.messages import Call
from react_core.tools.builtin import with_builtins
from react_core.tools.source import SourceError
from react_core.tools.toolbox import outcome_cache
from tests.react_core.tools.cpython import in_cpython, snippets

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="stands in with a POSIX timer")

SOURCE = """
import asyncio, decimal, logging, os, random, time
seen = []

def note(word):
    seen.append(word)
    logging.basicConfig(format="%(message)s")
    logging.warning(word)
    os.environ["NOTES"] = os.environ.get("NOTES", "") + word
    decimal.getcontext().prec -= 1
    return "".join(seen), os.environ["NOTES"], decimal.getcontext().prec, random.randrange(99)

def spin():
    seen.append("!")
    while True:
        try:
            time.time()
        except Exception:
            pass

def stubborn():
    try:
        while True: pass
    except BaseException:
        return "caught"

def nap(seconds):
    time.sleep(float(seconds))

async def naps():
    return await asyncio.gather(asyncio.sleep(0.2, "a"), asyncio.sleep(0.2, "b"))

async def never():
    await asyncio.Event().wait()
"""


class Machine:
    def __init__(self):
        self.fate, self.calls = "", 0

    def begin(self, key, megabytes, now):
        self.calls += 1
        return self.fate

    def set_alarm(self, seconds):
        # By the processor's time, as the browser counts only work.
        self.began, self.seconds, self.rang = time.process_time(), seconds, False
        signal.signal(signal.SIGPROF, self.ring)
        signal.setitimer(signal.ITIMER_PROF, seconds + 0.01, 0.01)

    def end(self):
        signal.setitimer(signal.ITIMER_PROF, 0)
        return self.seconds if self.rang else time.process_time() - self.began

    def ring(self, *_):
        self.rang = True
        signal.raise_signal(signal.SIGALRM)

    def clean(self, folder):
        pass

    def set_clock(self, passed):
        pass

    def read_clock(self):
        return False


@pytest.fixture
def machine():
    handler = signal.getsignal(signal.SIGALRM)
    yield Machine()
    signal.signal(signal.SIGALRM, handler)


@pytest.fixture
def python(machine, monkeypatch):
    # It resets these for the whole process.
    monkeypatch.setattr("logging.root.handlers", [])
    monkeypatch.setattr("logging.root.manager.loggerDict", {})
    monkeypatch.setattr(browser, "_outcomes", outcome_cache(1))
    monkeypatch.setattr(browser.BrowserToolbox, "seconds", 0.5)
    monkeypatch.setattr("react_core.tools.guest.folder_bytes", lambda folder: 0)
    python = browser.BrowserPython(machine)
    yield partial(browser.BrowserToolbox, python)
    python._start_afresh()


def last(toolbox, *calls):
    state = None
    for tool, given in calls:
        result, state = toolbox.call(state, Call(tool, given))
    return result


def test_tools_run_as_in_cpython(python):
    for title, source in (snippets("exceptions.txt") | snippets("working.txt")).items():
        result = last(python(source), ("tool", ""))
        failure = result.failure and (result.failure.kind, result.failure.type, result.failure.line)
        assert (result.text, failure) == in_cpython(source), title


def test_ordinary_tools(python, shared_data):
    for case in map(json.loads, shared_data("tools.jsonl").read_text("utf-8").splitlines()):
        result = last(python(case["code"]), (case["tool"], case["input"]))
        said = f"{result.failure.type}: {result.text}" if result.failure else result.text
        assert said == case["expected"], case["id"]


def test_going_back_restores_state_inside_and_outside_the_module(python):
    toolbox = python(SOURCE)
    ab = last(toolbox, ("note", "a"), ("note", "b"))
    last(python(SOURCE + "# another"), ("note", "x"))
    ac = last(toolbox, ("note", "a"), ("note", "c"))
    assert (ab.text, ab.printed) == ("('ab', 'ab', 26, 97)", "b\n")
    assert (ac.text, ac.printed) == ("('ac', 'ac', 26, 97)", "c\n")


def test_an_unchanged_run_is_not_made_again(python, machine):
    for _ in range(3):
        last(python(SOURCE), ("note", "a"), ("note", "b"))
    assert machine.calls == 3


@pytest.mark.parametrize("call", [("spin", ""), ("stubborn", ""), ("nap", "1e9"), ("never", "")])
def test_the_time_limit_cannot_be_caught_and_undoes_the_call(python, call):
    toolbox = python(SOURCE)
    result = last(toolbox, ("note", "a"), call)
    assert (result.failure.kind, result.failure.type) == ("limit", "TimeoutError")
    assert last(toolbox, ("note", "a"), call, ("note", "b")).text.startswith("('ab'")


def test_sleep_is_counted(python):
    assert 0.3 <= last(python(SOURCE), ("nap", "0.3")).seconds < 0.5
    together = last(python(SOURCE), ("naps", ""))
    assert (together.text, together.seconds >= 0.19) == ("['a', 'b']", True)


def test_an_endless_top_level_is_stopped_once(python, machine):
    for _ in range(2):
        with pytest.raises(SourceError, match="time limit"):
            python("import time\ntime.sleep(9)")
    assert machine.calls == 1


@pytest.mark.parametrize(
    ("fate", "start"),
    [
        ("time", "time limit"),
        ("recursion", "recursion limit"),
        ("crash", "the tool's Python crashed"),
    ],
)
def test_a_call_that_ended_a_worker_is_not_made_again(python, machine, fate, start):
    toolbox = python(SOURCE)
    machine.fate = fate
    result = last(toolbox, ("note", "a"))
    assert (result.text.startswith(start), result.printed) == (True, "")


def test_sql_needs_no_process(python, monkeypatch):
    monkeypatch.setattr("subprocess.run", None)
    toolbox = with_builtins(python(""), ["sql"], {"in_process": "n\n1\n2"}, None, python)
    assert last(toolbox, ("sql", "select sum(n) as s from in_process")).text == "s\n3"
    assert "read-only" in last(toolbox, ("sql", "delete from in_process")).text
    endless = "with recursive r(n) as (select 1 union all select n + 1 from r) select max(n) from r"
    assert last(toolbox, ("sql", endless)).failure.type == "TimeoutError"


def test_a_slow_pattern_times_out(python, machine):
    pattern = browser.TimedRe(machine).compile("(a+)+$", cache_pattern=False)
    assert pattern.search("baa", timeout=5, concurrent=True)[0] == "aa"
    with pytest.raises(TimeoutError):
        pattern.search("a" * 50 + "b", timeout=0.05, concurrent=True)
