"""The engine's time for an edit, and the `run` command's time, with the default sandbox.

It uses only the engine's `run` message, so it can be run in an older checkout to compare.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from playground.engine import Host, ToolRunner, Visitor, respond
from react_core.tools.sandbox import Sandbox

TOOLS = '''import math

def calc(expression):
    """Takes an arithmetic expression and returns its value."""
    return eval(expression)
'''
visitor, fresh = Visitor(Host(ToolRunner(Sandbox))), count(1000)


def milliseconds(action, repeats=25):
    times = []
    for _ in range(repeats + 2):
        time.sleep(0.15)  # The page waits twice as long for a pause in typing.
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[2:])


def edit(steps, what):
    replies = [f"Thought: Sum {n}.\nAction: calc[{n}+1]" for n in range(steps - 1)]
    draft = {"question": "?", "tools": TOOLS, "max_steps": steps}
    if what == "tools":
        draft["tools"] += f"# {next(fresh)}"
    else:
        replies[0 if what == "first call" else -1] = f"Thought: Sum.\nAction: calc[{next(fresh)}]"
    message = {"kind": "run", "draft": draft | {"replies": [*replies, "Final Answer: done"]}}
    assert len(respond(message, visitor)["view"]["steps"]) == steps


if __name__ == "__main__":
    for steps in (5, 100, 1000):
        for what in ("first call", "last call", "tools"):
            taken = milliseconds(lambda s=steps, w=what: edit(s, w), 15 if steps < 1000 else 5)
            print(f"{steps:>5} steps, an edit to the {what}: {taken:.1f} ms")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "one.toml")
        file.write_text(f"question = '?'\nreplies = ['Action: calc[1]']\ntools = '''\n{TOOLS}'''")
        command = [sys.executable, "-m", "playground.cli", "run", file]
        taken = milliseconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)
        print(f"run, on one scenario: {taken:.0f} ms")
