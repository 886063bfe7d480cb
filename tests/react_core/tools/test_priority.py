import os
import subprocess
import sys
import threading

import psutil
import pytest

from react_core.run import Call
from react_core.tools.sandbox import Sandbox, priority


def priority_of(pid):
    return os.sched_getscheduler(pid) if sys.platform == "linux" else psutil.Process(pid).nice()


@pytest.mark.parametrize(("long_seconds", "gives_way"), [(-1, True), (600, False)])
def test_only_a_long_call_gives_way_and_its_worker_is_then_retired(
    monkeypatch, long_seconds, gives_way
):
    monkeypatch.setattr(priority, "LONG_SECONDS", long_seconds)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        usual, older = priority_of(process.pid), priority.Worker(process.pid)
        with older.running(), priority.Worker(None).running():
            assert (priority_of(process.pid) != usual) == gives_way
        older.retire_if_lowered()
        process.communicate(b"\n")
    assert (process.returncode != 0) == gives_way


def test_calls_go_on_working_beside_and_after_a_loop_that_gave_way():
    source = "def spin(_):\n    while True: pass\ndef echo(text):\n    return text  # fairness\n"
    results = []
    loop = threading.Thread(
        target=lambda: results.append(Sandbox(source).call(None, Call("spin", ""))[0])
    )
    loop.start()
    number = 0
    while loop.is_alive() or number % 50:
        number += 1
        assert Sandbox(source).call(None, Call("echo", str(number)))[0].text == str(number)
        loop.join(0.02)
    assert results[0].failure.kind == "limit"
