"""What importing a long log costs, against one `run` and against ten times the log.

Usage: python tests/benchmarks/importing.py LOG (such as the FEVER notebook's printed output)
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from playground.engine import bundled
from react_core.findings import find
from react_core.scenario.build import play
from react_core.scenario.importing import import_bytes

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


def cpu_seconds(data):
    started = time.process_time()
    import_and_replay(data)
    return time.process_time() - started


def peak_megabytes(data):
    tracemalloc.start()
    import_and_replay(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(what, small, large, unit, target):
    sides = f"{large:.2f} {unit} / {small:.2f} {unit}"
    print(f"{what}: {sides} = {large / small:.1f}x (at most {target}x)")


def main(log):
    example = bundled.examples()["healthy-run"].path
    # In turn, so that a busy spell on the machine falls on both sides.
    pairs = [(command_seconds("run", example), import_and_run_seconds(log)) for _ in range(REPEATS)]
    compare("Import and run of the log, to one run", *map(min, zip(*pairs, strict=True)), "s", 10)
    data = log.read_bytes()
    pairs = [(cpu_seconds(data), cpu_seconds(data * 10)) for _ in range(REPEATS)]
    compare("Ten times the log, time", *map(min, zip(*pairs, strict=True)), "s", 12)
    compare("Ten times the log, memory", peak_megabytes(data), peak_megabytes(data * 10), "MB", 12)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
