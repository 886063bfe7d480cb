import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_monty import Monty

from react_core.run import Call
from react_core.tools.history import Cache
from react_core.tools.sandbox import Sandbox, checkpoints, pool
from react_core.tools.sandbox.interpreter import Interpreter
from react_core.tools.source import SourceError
from tests.react_core.tools.cpython import call, snippets
from tests.react_core.tools.processes import ends

COUNTER = "n = 0\ndef tool(x):\n    global n\n    n += 1\n    return n\n"
CALC = "def tool(expression):\n    return eval(expression)"


@pytest.fixture
def counter(request):
    """A source that no other test has put in the cache."""
    return f"{COUNTER}# {request.node.name}"


def without_a_worker(source):
    toolbox = Sandbox(source)
    checkpoints._parked.popitem()[1].close()
    return toolbox


@pytest.fixture
def calls_made(monkeypatch):
    made, real = [], checkpoints.reach

    def reach(state):
        made.extend([state] if state.parent else [])
        return real(state)

    monkeypatch.setattr(checkpoints, "reach", reach)
    return made


def replay(source, steps):
    toolbox, state, results = Sandbox(source), None, []
    for _ in range(steps):
        result, state = toolbox.call(state, Call("tool", ""))
        results.append(result)
    return results, state


def test_many_threads_replaying_a_run_make_each_call_once(counter, calls_made):
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda _: replay(counter, 20)[0], range(8)))
    assert [result.text for result in runs[0]] == [str(n) for n in range(1, 21)]
    assert all(run == runs[0] for run in runs)  # Their seconds too.
    assert len(calls_made) == 20


def test_a_time_out_is_cached_with_its_seconds(calls_made):
    source = "import time\ndef tool():\n    time.sleep(3)"
    assert call(source) == call(source)
    assert (call(source).seconds, call(source).failure.line, len(calls_made)) == (2, 3, 1)


def test_forgotten_state_is_replayed(counter, monkeypatch):
    _, state = replay(counter, 5)
    monkeypatch.setattr(checkpoints, "_dumps", Cache(0, len))
    for way in ("from a parked worker", "from the source"):
        assert Sandbox(counter).call(state, Call("tool", way))[0].text == "6"


def test_a_long_run_takes_few_dumps(counter, monkeypatch):
    dumps, real = [], Interpreter.dump
    monkeypatch.setattr(Interpreter, "dump", lambda self: dumps.append(1) or real(self))
    results, _ = replay(counter, 300)
    assert results[-1].text == "300"
    assert len(dumps) <= 1 + sum(result.seconds for result in results) / 0.01


@settings(max_examples=25)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=30), st.text("ab", min_size=6))
def test_any_tree_of_forks_gives_each_its_own_state(parents, salt):
    source = f"""import random, time  # {salt}
seen = []
def tool(x):
    time.sleep(0.004)
    seen.append(x)
    return seen, random.random()"""
    toolbox, reached = Sandbox(source), [(None, [])]
    for number, parent in enumerate(parents):
        state, seen = reached[parent % len(reached)]
        result, state = toolbox.call(state, Call("tool", str(number)))
        seen, dice = [*seen, str(number)], random.Random(0)
        assert result.text == str((seen, [dice.random() for _ in seen][-1]))
        reached.append((state, seen))


def test_a_busy_pool_is_reported_and_not_cached(counter, monkeypatch):
    toolbox = without_a_worker(counter)
    with ExitStack() as stack:
        small = stack.enter_context(Monty(max_processes=1, checkout_timeout=0.2))
        monkeypatch.setattr(pool, "_pool", small)
        monkeypatch.setattr(checkpoints, "_REPLAY_SECONDS", (0, 0))
        with small.checkout():
            result, state = toolbox.call(None, Call("tool", ""))
            with pytest.raises(SourceError, match="busy"):
                Sandbox(counter + "!")
        assert "busy" in result.text
        assert (result.failure.kind, result.seconds, state) == ("unavailable", 0, None)
        assert toolbox.call(None, Call("tool", ""))[0].text == "1"
        assert Sandbox(counter + "!").tools


def test_a_crash_is_reported_and_not_cached(counter, monkeypatch):
    toolbox, real = without_a_worker(counter), pool.session

    @contextmanager
    def doomed(*given):
        with real(*given) as session:
            os.kill(session.worker_pid, signal.SIGTERM)
            yield session

    with monkeypatch.context() as patch:
        patch.setattr(pool, "session", doomed)
        result, _ = toolbox.call(None, Call("tool", ""))
    assert (result.text, result.failure.kind) == ("the sandbox's worker crashed", "unavailable")
    assert toolbox.call(None, Call("tool", ""))[0].text == "1"


def test_a_worker_that_died_while_idle_costs_no_call(counter, monkeypatch):
    monkeypatch.setattr(checkpoints, "_REPLAY_SECONDS", (9, 9))
    _, state = replay(counter, 2)
    pid = checkpoints._parked[state.key]._session.worker_pid
    os.kill(pid, signal.SIGTERM)
    assert ends(pid)
    assert Sandbox(counter).call(state, Call("tool", ""))[0].text == "3"


def test_no_handler_outlasts_a_limit():
    bodies = ["time.sleep(0.1)", "time.sleep(0)", "1 / 0", "unknown", "print('x' * 100_000)"]
    bodies += ["eval('(' + 'x,' * 20_000 + str(random.random()))", "[0] * 10**9"]
    template = "import random, time\ndef tool():\n while True:\n  try: {}\n  except: pass"
    with ThreadPoolExecutor(len(bodies)) as threads:
        results = list(threads.map(lambda body: call(template.format(body)), bodies))
    assert [result.failure.kind for result in results] == ["limit"] * len(bodies)


def test_sleeping_counts_as_the_tools_time():
    result = call("import time\ndef tool():\n    time.sleep(1.5)\n    return 'rested'")
    assert (result.text, result.seconds >= 1.5) == ("rested", True)


def test_the_clock_is_frozen():
    source = "from datetime import datetime\ndef tool():\n    return datetime.now()"
    assert call(source).text == "2025-01-01 12:00:00"


@pytest.mark.skipif(sys.platform == "win32", reason="a worker always gets our standard error")
def test_a_worker_that_runs_out_of_memory_prints_nothing():
    program = f"""
import os
from tests.react_core.tools.cpython import call
# This one ends its worker, so the later ones run in replacements.
for n in range(3):
    print(call({CALC!r}, f"','.join(['a' * 10**6] * 100{{n}})").failure.type)
print(os.get_inheritable(2))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["MemoryError"] * 3 + ["True"], "")


def test_a_state_too_large_to_keep_is_the_memory_limit():
    source = """import time
kept = []
def tool(n):
    time.sleep(0.1)
    kept.append("x" * int(n))
    return len(kept)"""
    toolbox = Sandbox(source)
    result, state = toolbox.call(None, Call("tool", "50000000"))
    assert (result.failure.kind, result.failure.type) == ("limit", "MemoryError")
    assert toolbox.call(state, Call("tool", "1"))[0].text == "1"


@pytest.mark.parametrize(
    ("expression", "kind"),
    [("9**9**9", "limit"), ("'a' * 10**12", "limit"), ("open('notes.txt')", "sandbox")],
)
def test_a_models_wild_expression(expression, kind):
    assert call(CALC, expression).failure.kind == kind


@pytest.mark.parametrize(
    ("source", "message", "line"),
    [
        ("\ntext = open('notes.txt').read()", "does not support files", 2),
        ("import logging\nlogging.basicConfig()", "the module logging", 1),
        ("socket = None\nimport socket", "the module socket", 2),
        ("\nx = 'a' * 10**9", "memory limit", 2),
        ("import time\ntime.sleep(5)", "time limit", 2),
    ],
)
def test_the_top_level_meets_a_gap_or_a_limit(source, message, line):
    with pytest.raises(SourceError, match=message) as raised:
        Sandbox(source)
    assert raised.value.line == line
    assert bool(raised.value.advice) == ("limit" not in message)
    assert raised.value.kind == ("limit" if "limit" in message else "sandbox")


def test_a_source_of_the_greatest_length_runs():
    rows = "".join(f"    total += rows[{n % 9}]\n" for n in range(4_500))
    source = f"def tool():\n    total, rows = 0, [1] * 9\n{rows}    return total"
    assert call(source).text == "4500"


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=12) | st.text("12+*()[]'x. \\\n", max_size=8))
def test_any_input_gives_a_result(text):
    result = call(CALC, text)
    assert result.text == result.text.encode(errors="replace").decode()
    assert not result.failure or result.failure.kind != "sandbox" or result.failure.advice


@settings(max_examples=100)
@given(st.sampled_from(list(snippets("working.txt").values())), st.data())
def test_half_edited_source_is_refused_or_runs(source, data):
    start = data.draw(st.integers(0, len(source)))
    edited = source[:start] + source[start + data.draw(st.integers(1, 30)) :]
    with suppress(SourceError):
        toolbox = Sandbox(edited)
        for name in toolbox.tools:
            assert "crashed" not in toolbox.call(None, Call(name, ""))[0].text


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_an_empty_source_does_not_load_the_interpreter():
    done = run_python(
        "import sys; from react_core.tools.sandbox import Sandbox\n"
        "print(*Sandbox('').tools, *Sandbox(' # no').tools, 'pydantic_monty' in sys.modules)"
    )
    assert done.stdout == "False\n"


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_workers_end_with_the_process(ending):
    done = run_python(
        "import os; from react_core.run import Call\n"
        "from react_core.tools import sandbox; from react_core.tools.sandbox import pool\n"
        "sandbox.Sandbox('def f(): pass').call(None, Call('f', ''))\n"
        f"with pool.session() as session: print(session.worker_pid, flush=True)\n{ending}"
    )
    assert ends(int(done.stdout))
    assert done.stderr == ""
