import json
import threading

import pytest

from playground.server.browser_python import Archives
from playground.site.building import bundle, runtime
from react_core.errors import InputError
from tests.published import wrong_tools


def run(ask, tools):
    return ask("run", draft={"question": "?", "tools": tools, "replies": ["Action: tool[]"]})


@pytest.mark.parametrize(
    ("tools", "gap"),
    [
        ("import sqlite3\nsqlite3.connect('')", True),
        ("import sqlite3\nDB = sqlite3.connect('')\ndef tool(_):\n    return DB", True),
        ("def tool(_):\n    import sqlite3", True),
        ("def tool(_):\n    yield 1", True),
        ("def tool(_):\n    return 1 / 0", False),
        ("def tool(_:\n    pass", False),
    ],
)
def test_only_a_gap_in_the_sandbox_is_called_one(ask, tools, gap):
    assert run(ask, tools)["gap"] is gap


def test_every_ordinary_tool_is_right_or_is_offered_full_python(ask, shared_data):
    gaps = []

    def noting_gaps(message):
        answer = ask(**message)
        gaps.append(answer["gap"])
        return answer

    cases = list(map(json.loads, shared_data("tools.jsonl").read_text("utf-8").splitlines()))
    wrong = wrong_tools(noting_gaps, cases)
    # A known difference, and no gap: Python promises no order for a set.
    assert wrong.pop("set_ops") == "Observation (1): [30, 1, 2]"
    assert list(wrong) == [case["id"] for case, gap in zip(cases, gaps, strict=True) if gap]


def test_only_the_hosts_machine_fetches_it_and_then_a_room_may_have_it(visiting, monkeypatch):
    outcomes, release = [InputError("npm is missing"), None], threading.Semaphore(0)

    def get_runtime(say, local):
        release.acquire()
        if failure := outcomes.pop(0):
            raise failure

    def settled(ask):
        assert "progress" in ask("full-python")
        release.release()
        while "progress" in (answer := ask("full-python")):
            pass
        return answer

    monkeypatch.setattr(runtime, "get_runtime", get_runtime)
    monkeypatch.setattr(bundle, "python_archives", lambda *_: {"engine-1.bin": b"engine"})
    archives = Archives(None, None)
    own, room = (visiting(local, browser_python=archives) for local in (True, False))
    assert (own("setup")["fullPython"], room("setup")["fullPython"]) == (True, False)
    assert "serve --full-python" in room("full-python")["error"]

    assert settled(own) == {"error": "npm is missing"}
    assert settled(own)["archives"]["full-python/engine-1.bin"] == 6
    assert room("setup")["fullPython"]
    assert room("full-python") == own("full-python")
