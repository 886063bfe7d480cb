import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core.messages import Call
from react_core.tools.sandbox import Sandbox, pool
from react_core.tools.source import SourceError
from tests.react_core.tools.cpython import call, in_cpython, in_sandbox, snippets
from tests.react_core.tools.processes import ends

COUNTER = "n = 0\ndef tool(x):\n    global n\n    n += 1\n    return n\n"
CALC = "def tool(expression):\n    return eval(expression)"
FILES = """
import os
def write(name, size="1"):
    with open(name, "w") as file:
        file.write("x" * int(size))
def names(): return sorted(os.listdir())
"""
SNIPPETS = snippets("working.txt") | snippets("exceptions.txt") | snippets("ordinary.txt")


class Quick(Sandbox):
    seconds = 0.2


@pytest.fixture
def counter(request):
    """A source that no other test has put in the cache."""
    return f"{COUNTER}# {request.node.name}"


@pytest.fixture
def calls_made(monkeypatch):
    made, real = [], pool.Instance.send

    def send(self, request, key):
        made.extend([request] if "tool" in request else [])
        return real(self, request, key)

    monkeypatch.setattr(pool.Instance, "send", send)
    return made


def replay(source, steps):
    toolbox, state, results = Sandbox(source), None, []
    for _ in range(steps):
        result, state = toolbox.call(state, Call("tool", ""))
        results.append(result)
    return results, state


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_tool_gives_what_it_gives_outside(name):
    assert in_sandbox(SNIPPETS[name]) == in_cpython(SNIPPETS[name])


def test_tools_that_were_written_without_regard_to_the_sandbox(shared_data):
    rows = map(json.loads, shared_data("tools.jsonl").read_text("utf-8").splitlines())
    for row in (row for row in rows if "pydantic" not in row["code"]):
        result, _ = Sandbox(row["code"]).call(None, Call(row["tool"], row["input"]))
        got = f"{result.failure.type}: {result.text}" if result.failure else result.text
        assert got == row["expected"], row["id"]


def test_syntax_is_the_sandboxes_whichever_python_runs_the_program():
    assert call('type N = int\ndef tool[T](x: T):\n    return f"{"a" + x}"', "b").text == "ab"


def test_many_threads_replaying_a_run_get_the_same_results(counter):
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda _: replay(counter, 20)[0], range(8)))
    assert [result.text for result in runs[0]] == [str(n) for n in range(1, 21)]
    assert all(run == runs[0] for run in runs)  # Their seconds too.


def test_a_run_makes_each_call_once_even_beside_another(counter, calls_made):
    toolboxes, states = [Sandbox(counter), Sandbox(counter + "!")], [None, None]
    for turn in range(40):
        _, states[turn % 2] = toolboxes[turn % 2].call(states[turn % 2], Call("tool", ""))
    replay(counter, 20)
    assert len(calls_made) == 40


TROUBLE = """
import time
seen = []
def tool(x):
    seen.append(x)
    if x == "print": print(len(seen))
    if x == "raise": raise KeyError(x)
    if x == "sleep": time.sleep(0.1)
    if x == "oversleep": time.sleep(5)
    if x == "clock": return time.time()
    if x == "lacks": import requests
    if x == "fill": open("big", "w").write("x" * 17 * 2**20)
    while x == "spin": pass
    return len(seen)"""


@pytest.mark.parametrize(
    "odd", ["plain", "print", "raise", "sleep", "oversleep", "clock", "lacks", "fill", "spin", {}]
)
@pytest.mark.parametrize("right", [True, False], ids=["rightly", "wrongly"])
def test_calls_that_were_expected_give_what_they_give_one_at_a_time(odd, right, calls_made):
    calls = [Call("tool", given) for given in [*"abcde", odd, *"fghijklmnop"]]

    def run(expected):
        toolbox = Quick(f"{TROUBLE}# {odd} {right} {len(expected)}", datetime.fromtimestamp(9, UTC))
        toolbox.expect(expected)
        state = None
        for each in calls:
            result, state = toolbox.call(state, each)
            yield result.text, result.failure, result.printed

    together = list(run(calls if right else [*calls[:3], *calls[4:]]))
    assert odd != "plain" or not right or len(calls_made) < 10
    assert together == list(run([]))


def test_a_time_out_is_cached_with_its_seconds(calls_made):
    source = "import time\ndef tool():\n    time.sleep(3)"
    assert call(source) == call(source)
    assert (call(source).seconds, call(source).failure.line, len(calls_made)) == (2, 3, 1)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=20), st.text("ab", min_size=6))
def test_any_tree_of_forks_gives_each_its_own_state_and_files(parents, salt):
    source = f"""import random  # {salt}
seen = []
def tool(x):
    seen.append(x)
    with open("log", "a") as log:
        log.write(x)
    return seen, open("log").read(), random.random()"""
    toolbox, reached = Sandbox(source), [(None, [])]
    for number, parent in enumerate(parents):
        state, seen = reached[parent % len(reached)]
        result, state = toolbox.call(state, Call("tool", str(number)))
        seen, dice = [*seen, str(number)], random.Random(0)
        assert result.text == str((seen, "".join(seen), [dice.random() for _ in seen][-1]))
        reached.append((state, seen))


def test_the_folder_has_a_limit_and_a_call_that_passes_it_is_undone():
    toolbox = Sandbox(FILES)
    result, state = toolbox.call(None, Call("write", {"name": "a", "size": 15 * 2**20}))
    assert result.failure is None
    result, state = toolbox.call(state, Call("write", {"name": "b", "size": 2 * 2**20}))
    assert (result.failure.kind, "16 MB" in result.text) == ("limit", True)
    assert toolbox.call(state, Call("names", ""))[0].text == "['a']"
    assert toolbox.call(None, Call("names", ""))[0].text == "[]"


def test_a_tool_that_writes_without_end_is_stopped():
    source = "def tool():\n for n in range(10**9):\n  open(str(n), 'w').write('x' * 2**20)"
    assert call(source).text.startswith("files limit exceeded")


@pytest.mark.skipif(sys.platform == "win32", reason="an open file there keeps its name")
def test_temporary_files_count_against_their_own_run_alone():
    source = """import tempfile
kept = []
def tool(x):
    kept.append(tempfile.TemporaryFile())
    kept[-1].write(bytes(9 * 2**20))"""
    assert [bool(result.failure) for result in replay(source, 2)[0]] == [False, True]
    assert call(source + " ").failure is None


def test_every_clock_moves_for_a_tool_that_watches_it():
    source = """import time
def tool():
    clocks = [time.time, time.monotonic, time.perf_counter_ns, time.process_time]
    moved = [clock() < clock() for clock in clocks]
    end = time.time() + 2.5
    while time.time() < end: pass
    return all(moved)"""
    assert call(source).text == "True"


def test_nothing_outside_the_folder_is_there(tmp_path, monkeypatch):
    (outside := tmp_path / "outside.txt").write_text("outside")
    for path in (outside, f"{'../' * 12}{outside}"):
        assert call(CALC, f"open({str(path)!r}).read()").failure.kind == "exception"
    assert call(CALC, "list(__import__('os').environ)").text == "['HOME']"


def test_a_worker_that_died_while_idle_costs_no_call(counter):
    _, state = replay(counter, 2)
    with pool.POOL.lend(state) as instance:
        instance.worker.process.kill()
    assert Sandbox(counter).call(state, Call("tool", ""))[0].text == "3"


def test_a_crash_is_reported_and_takes_no_other_run_with_it(counter):
    _, state = replay(counter, 2)
    assert call(CALC, "__import__('os').abort()").failure.kind == "unavailable"
    assert Sandbox(counter).call(state, Call("tool", ""))[0].text == "3"


@pytest.mark.parametrize("body", ["time.sleep(0.1)", "1 / 0", "print('x' * 999)", "[0] * 10**9"])
def test_no_handler_outlasts_a_limit(body):
    source = f"import time\ndef tool():\n while True:\n  try: {body}\n  except: pass"
    assert call(source, toolbox=Quick).failure.kind == "limit"


@pytest.mark.parametrize("body", ["time.sleep(5)", "'x' * 10**9"])
def test_a_limit_cannot_be_caught(body):
    source = f"import time\ndef tool():\n try: {body}\n except BaseException: return 'caught'"
    assert call(source).failure.kind == "limit"


def test_a_call_that_the_machine_holds_up_is_not_out_of_time(counter, monkeypatch):
    toolbox, real = Quick(counter + "\ndef slow(): return sum(range(10**5))"), pool.Worker._read

    def held_up(worker):
        worker.process.suspend()
        time.sleep(3 * Quick.seconds)
        worker.process.resume()
        return real(worker)

    monkeypatch.setattr(pool.Worker, "_read", held_up)
    result, _ = toolbox.call(None, Call("slow", ""))
    assert (result.text, result.seconds < Quick.seconds) == ("4999950000", True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's scheduling policy")
def test_an_endless_loop_gives_way_to_newer_calls_and_its_worker_is_not_used_again(counter):
    with ThreadPoolExecutor(1) as threads:
        endless = threads.submit(call, f"def tool():\n while True: pass\n# {len(counter)}")
        tried, lowered = 0, []
        while not (lowered or endless.done()):
            assert call(counter, str(tried := tried + 1)).text == "1"
            lowered = [worker for worker in pool.POOL._workers if worker.gave_way]
        [worker] = lowered
        assert os.sched_getscheduler(worker.process.pid) == os.SCHED_IDLE
        worker.process.kill()  # It would otherwise wait for an idle core.
    assert worker not in pool.POOL._workers


def test_sleeping_counts_as_the_tools_time_and_moves_its_clock():
    source = """import asyncio, time
async def tool():
    began = time.time()
    time.sleep(0.5)
    await asyncio.gather(asyncio.sleep(1), asyncio.sleep(1))
    return round(time.time() - began, 2)"""
    result = call(source)
    assert (result.text, result.seconds >= 1.5) == ("1.5", True)


def test_the_clock_is_the_real_time_at_which_each_run_starts(monkeypatch):
    toolbox = Sandbox("import time\ndef now(): return int(time.time())\ndef other(): pass")
    for real in (1_900_000_000, 1_900_000_500):
        monkeypatch.setattr(time, "time", lambda real=real: real)
        result, state = toolbox.call(None, Call("other", ""))
        assert result.clock is None
        monkeypatch.setattr(time, "time", lambda real=real: real + 60)
        result, _ = toolbox.call(state, Call("now", ""))
        assert (result.text, result.clock) == (str(real), datetime.fromtimestamp(real, UTC))


def test_only_calls_that_depend_on_the_clock_are_made_again_at_another_time(counter, calls_made):
    source = f"{counter}\nimport time\ndef keep():\n global n\n n = int(time.time())"
    for second in (1, 2):
        toolbox, state = Sandbox(source, datetime.fromtimestamp(second, UTC)), None
        for tool in ("tool", "keep", "tool"):
            result, state = toolbox.call(state, Call(tool, ""))
        assert result.text == str(second + 1)
        calls_made.clear()
    Sandbox(source, datetime.fromtimestamp(3, UTC)).call(None, Call("tool", ""))
    assert calls_made == []


@pytest.mark.parametrize(
    ("expression", "named", "advice"),
    [
        ("__import__('pydantic')", "'pydantic'", "standard library"),
        ("__import__('ssl')", "ssl", "lacks this part"),
        ("__import__('tarfile').open('a.xz', 'w:xz')", "lzma", "lacks this part"),
        ("__import__('hashlib').scrypt", "scrypt", "lacks this part"),
        ("__import__('time').tzset", "tzset", "lacks this part"),
        ("__import__('socket').socket()", "", "no network"),
        ("__import__('threading').Thread().start()", "thread", "no threads"),
        ("__import__('subprocess').run(['true'])", "processes", "No other program"),
    ],
)
def test_what_is_missing_is_named_with_what_to_do(expression, named, advice):
    result = call(CALC, expression)
    assert (result.failure.kind, result.failure.line) == ("sandbox", 2)
    assert named in result.text
    assert advice in result.failure.advice


@pytest.mark.parametrize(
    ("source", "message", "kind"),
    [
        ("\nimport requests", "'requests'.*--trusted", "sandbox"),
        ("\nx = 'a' * 10**9", "memory limit", "limit"),
        ("import time\ntime.sleep(50)", "time limit", "limit"),
    ],
)
def test_the_top_level_lacks_something_or_meets_a_limit(source, message, kind):
    with pytest.raises(SourceError, match=message) as raised:
        Sandbox(source)
    assert (raised.value.line, raised.value.kind) == (2, kind)


def test_a_source_of_the_greatest_length_runs():
    rows = "".join(f"    total += rows[{n % 9}]\n" for n in range(4_500))
    source = f"def tool():\n    total, rows = 0, [1] * 9\n{rows}    return total"
    assert call(source).text == "4500"


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=12) | st.text("12+()[]'x. \\\n", max_size=8))
def test_any_input_gives_a_result(text):
    result = call(CALC, text)
    assert result.text == result.text.encode(errors="replace").decode()
    assert not result.failure or result.failure.kind == "exception"


@settings(max_examples=60)
@given(st.sampled_from(list(snippets("working.txt").values())), st.data())
def test_half_edited_source_is_refused_or_runs(source, data):
    start = data.draw(st.integers(0, len(source)))
    edited = source[:start] + source[start + data.draw(st.integers(1, 30)) :]
    with suppress(SourceError):
        toolbox = Quick(edited)
        for name in toolbox.tools:
            assert "crashed" not in toolbox.call(None, Call(name, ""))[0].text


def run_python(code, **environment):
    command, env = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=env)


def test_an_empty_source_starts_no_worker():
    done = run_python(
        "import sys; from react_core.tools.sandbox import Sandbox\n"
        "print(*Sandbox('').tools, 'psutil' in sys.modules)"
    )
    assert done.stdout == "False\n"


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_workers_end_with_the_process_and_leave_nothing_on_disk(ending, tmp_path):
    call(COUNTER)  # compiled, so that the other process has nothing to say
    done = run_python(
        "import os; from react_core.tools.sandbox import Sandbox, pool\n"
        'Sandbox(\'open("notes", "w").write("x")\')\n'
        f"print(pool.POOL._workers[0].process.pid, flush=True)\n{ending}",
        TMPDIR=str(tmp_path),
    )
    assert ends(int(done.stdout))
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])


def test_many_small_sources_wear_out_no_worker(monkeypatch):
    """The pages that instances share must not count towards a worker's memory."""
    monkeypatch.setattr(pool, "_MOST_WORKER_BYTES", 80 * 2**20)
    monkeypatch.setattr(pool, "POOL", own := pool.Pool())
    try:
        own.start()
        started = own._workers[:]
        for number in range(12):
            assert call(f"def tool(): return {number}  # a new source").text == str(number)
        assert own._workers == started or sys.platform != "linux"
    finally:
        own.close()


def test_a_call_waits_on_when_another_has_worn_out_the_worker_that_it_started(monkeypatch):
    own = pool.Pool()
    turns = iter([lambda: SimpleNamespace(ready=True, retired=True)])
    grow = own._grow
    monkeypatch.setattr(own, "_grow", lambda: next(turns, grow)())
    try:
        with own.lend(None) as instance:
            assert instance.worker.ready
    finally:
        own.close()
