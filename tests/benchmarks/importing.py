"""What importing a long log costs, against one `run` and against ten times the log.

Usage: python -m tests.benchmarks.importing LOG (such as the FEVER notebook's printed output)
       python -m tests.benchmarks.importing --shapes (logs that it makes, of each shape)
"""

import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from playground.engine import bundled
from react_core.diagnostics.findings import find
from react_core.logs import import_bytes
from react_core.scenario.build import play
from tests.react_core.logs import agent_logs

REPEATS = 3


def command_seconds(*arguments):
    """By the clock, since the sandbox's workers are processes of their own."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "playground.cli", *map(str, arguments)]
    ran = subprocess.run(command, capture_output=True, text=True)
    # 1 is a run that missed its [expect], as a wrong answer in the log does.
    if ran.returncode > 1 or "Traceback" in ran.stderr:
        sys.exit(ran.stderr)
    return time.perf_counter() - started


def import_and_run_seconds(log):
    with tempfile.TemporaryDirectory() as folder:
        seconds = command_seconds("import", log, "--out", folder)
        return seconds + command_seconds("run", "--json", *sorted(Path(folder).iterdir()))


def import_and_replay(data):
    for run in import_bytes(data).runs:
        find(play(run.scenario))


def cpu_seconds(work, data):
    started = time.process_time()
    work(data)
    return time.process_time() - started


def peak_megabytes(work, data):
    tracemalloc.start()
    work(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(what, small, large, unit, target):
    sides = f"{large:.3f} {unit} / {small:.3f} {unit}"
    print(f"{what}: {sides} = {large / small:.1f}x (at most {target}x)")


def exchange(number):
    function = {"name": "stock", "arguments": json.dumps({"item": f"part {number}"})}
    call = {"id": f"c{number}", "type": "function", "function": function}
    result = {"role": "tool", "tool_call_id": f"c{number}", "content": f"{number} in stock. " * 20}
    return [{"role": "assistant", "content": None, "tool_calls": [call]}, result]


def turn(number):
    answer = {"role": "assistant", "content": f"{number} are in stock."}
    return [{"role": "user", "content": f"How many of part {number}?"}, *exchange(number), answer]


def one_reply(size):
    calls, results = zip(*map(exchange, range(size)), strict=True)
    reply = {"role": "assistant", "tool_calls": [each["tool_calls"][0] for each in calls]}
    return json.dumps([reply, *results[::-1]])


def printed_state(number):
    call = {"name": "stock", "args": {"item": number}, "id": "a"}
    return (
        f"{{'messages': [HumanMessage(content='{number}?'), "
        f"AIMessage(content='', tool_calls=[{call}]), "
        "ToolMessage(content='40', tool_call_id='a'), AIMessage(content='40')]}\n"
    )


def pretty_printed(number):
    return (
        f"=== Human Message ===\n\n{number}?\n=== Ai Message ===\nTool Calls:\n  stock (a)\n"
        " Call ID: a\n  Args:\n=== Tool Message ===\n\n40\n=== Ai Message ===\n\n40\n"
    )


# The text of a log of each size, and the smaller size to measure.
SHAPES = {
    "many chats": (lambda size: "\n".join(json.dumps(turn(n)) for n in range(size)), 200),
    "printed states": (lambda size: "".join(map(printed_state, range(size))), 200),
    "one long run": (lambda size: json.dumps([m for n in range(size) for m in exchange(n)]), 1000),
    "one reply of many calls": (one_reply, 50),
    "one long conversation": (
        lambda size: json.dumps([m for n in range(size) for m in turn(n)]),
        200,
    ),
    "pretty_print": (lambda size: "".join(map(pretty_printed, range(size))), 200),
}


def long_run(write):
    return lambda size: write([(f"cat {n}.py", f"line {n}\n" * 200, False) for n in range(size)])


# These are run as well as imported.
LONG_RUNS = {w.__name__: long_run(w) for w in (agent_logs.claude_code, agent_logs.mini_version_1)}


def import_only(data):
    import_bytes(data)


def scaling(what, small, large, work):
    work(small)  # so that no module is loaded while the clock runs
    pairs = [(cpu_seconds(work, small), cpu_seconds(work, large)) for _ in range(REPEATS)]
    compare(f"Ten times {what}, time", *map(min, zip(*pairs, strict=True)), "s", 12)
    megabytes = (peak_megabytes(work, data) for data in (small, large))
    compare(f"Ten times {what}, memory", *megabytes, "MB", 12)


def shapes():
    for name, (make, size) in SHAPES.items():
        scaling(name, make(size).encode(), make(10 * size).encode(), import_only)
    for name, make in LONG_RUNS.items():
        small, large = make(999).encode(), make(9_999).encode()
        scaling(f"the steps of {name}, imported", small, large, import_only)
        scaling(f"the steps of {name}, imported and run", small, large, import_and_replay)


def main(log):
    example = bundled.examples()["healthy-run"].path
    # In turn, so that a busy spell on the machine falls on both sides.
    pairs = [(command_seconds("run", example), import_and_run_seconds(log)) for _ in range(REPEATS)]
    compare("Import and run of the log, to one run", *map(min, zip(*pairs, strict=True)), "s", 10)
    data = log.read_bytes()
    scaling("the log", data, data * 10, import_and_replay)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    shapes() if sys.argv[1] == "--shapes" else main(Path(sys.argv[1]))
