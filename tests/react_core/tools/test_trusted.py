import gc
import os
import signal
import subprocess
import sys

import pytest

from react_core.messages import Call
from react_core.tools import trusted
from react_core.tools.source import SourceError
from react_core.tools.trusted import Trusted
from tests.react_core.tools.processes import ends, running

SOURCE = """
import os, sqlite3, subprocess, sys, threading, time
words = []

def note(word):
    with open(LOG, "a") as log:
        log.write(word)
    words.append(word)
    return "".join(words)

def hang():
    words.append("!")
    9**9**9

def die():
    words.append("!")
    os._exit(1)

def thread():
    threading.Thread(target=time.sleep, args=[60]).start()

def pids():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    return f"{os.getpid()} {child.pid}"

def anything():
    os.write(1, b'{"event": "ended"}\\n')
    return sys.stdin.read(), sqlite3.connect(":memory:").execute("select 6 * 7").fetchone()

def pretend():
    raise MemoryError("mine")
"""
forks = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the calls are replayed")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.txt"


@pytest.fixture
def toolbox(log):
    toolbox = Trusted(f"LOG = {str(log)!r}{SOURCE}", seconds=0.5)
    yield toolbox
    toolbox.close()


def run(toolbox, *calls):
    """Each call is a tool's name, or one letter to note."""
    state = None
    for word in calls:
        result, state = toolbox.call(
            state, Call("note", word) if len(word) == 1 else Call(word, "")
        )
    return result


def test_full_python_with_streams_of_its_own(toolbox):
    assert run(toolbox, "anything").text == "('', (42,))"
    assert run(toolbox, "pretend").failure.kind == "exception"


def test_going_forward_or_over_old_ground_repeats_nothing(toolbox, log):
    assert run(toolbox, "a", "b").text == "ab"
    assert run(toolbox, "a", "b", "c").text == "abc"
    assert log.read_text(encoding="utf-8") == "abc"


def test_a_new_branch_replays_only_its_own_past(toolbox, log):
    run(toolbox, "a", "b")
    assert run(toolbox, "a", "c").text == "ac"
    assert log.read_text(encoding="utf-8") == "abac"


@forks
def test_going_on_after_a_kill_or_a_crash_repeats_nothing(toolbox, log):
    assert run(toolbox, "a", "hang", "b", "die", "hang", "c").text == "abc"
    assert log.read_text(encoding="utf-8") == "abc"


def test_without_a_standby_the_calls_are_replayed(toolbox, log):
    assert run(toolbox, "a", "thread", "hang", "b").text == "ab"
    assert log.read_text(encoding="utf-8") == "aab"


def test_a_crash_is_not_the_tools_exception(toolbox):
    result = run(toolbox, "die")
    assert (result.failure.kind, "ended" in result.text) == ("unavailable", True)


def test_a_process_that_died_while_idle_costs_no_call():
    toolbox = Trusted("import os\ndef pid(): return os.getpid()")
    first, state = toolbox.call(None, Call("pid", ""))
    os.kill(int(first.text), signal.SIGTERM)
    assert ends(int(first.text))
    assert toolbox.call(state, Call("pid", ""))[0].failure is None


def test_it_can_be_used_after_closing(toolbox):
    run(toolbox, "a")
    toolbox.close()
    assert run(toolbox, "a", "b").text == "ab"


def test_an_endless_top_level_is_stopped():
    with pytest.raises(SourceError, match="time limit"):
        Trusted("while True: pass", seconds=0.05)


def test_the_memory_limit_can_be_raised():
    toolbox = Trusted("def tool(): return len(bytearray(100_000_000))", seconds=10, megabytes=200)
    assert toolbox.call(None, Call("tool", ""))[0].text == "100000000"


def test_an_empty_source_starts_no_process(monkeypatch):
    monkeypatch.setattr(trusted, "Process", lambda *_, **__: pytest.fail("it started one"))
    assert Trusted("").tools == {}


@pytest.mark.parametrize("how", ["close", "forget"])
def test_no_process_outlives_the_toolbox(how):
    toolbox = Trusted(SOURCE, seconds=0.5)
    pids = [int(pid) for pid in run(toolbox, "hang", "pids").text.split()]
    assert all(map(running, pids))
    if how == "close":
        toolbox.close()
    else:
        del toolbox
        gc.collect()
    assert all(map(ends, pids))


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        pytest.param("os._exit(0)", marks=forks),
        pytest.param("Timer(0.2, os._exit, [0]).start(); call('hang')", marks=forks),
    ],
)
def test_no_process_outlives_the_program(ending):
    program = f"""
import os
from threading import Timer
from react_core.messages import Call
from react_core.tools.trusted import Trusted
toolbox = Trusted({SOURCE!r}, seconds=0.5)
result, state = toolbox.call(None, Call("pids", ""))
call = lambda tool: toolbox.call(state, Call(tool, ""))
print(result.text, flush=True)
{ending}
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, timeout=60
    ).stdout
    worker, child = map(int, printed.split())
    assert ends(worker)
    assert ends(child)
