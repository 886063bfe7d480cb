"""What the stand-in, a drill and the pytest plugin cost, each against its own yardstick."""

import json
import os
import subprocess
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from time import perf_counter
from urllib.parse import urlsplit

ROOT = Path(__file__).parents[2]
CLI = [sys.executable, "-m", "playground.cli"]
CALL = json.dumps({"tool_calls": [{"function": {"name": "divide", "arguments": {"a": 8, "b": 2}}}]})
REQUESTS = 1_000


def timed(action):
    started = perf_counter()
    action()
    return perf_counter() - started


def run(*command, **variables):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def serving(*replies):
    script = f"question = 'q'\nformat = 'native'\nreplies = {json.dumps(replies)}"
    Path("script.toml").write_text(script, "utf-8")
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    return subprocess.Popen([*CLI, "stand-in", "script.toml"], env=environment, **pipes)


def request_ratio(route, stream):
    """Requests to the two routes take turns on one connection."""
    messages = [{"role": "user", "content": "What is 8 divided by 2?"}]
    key = "input" if route == "responses" else "messages"
    body = json.dumps({"model": "any", key: messages, "stream": stream}).encode()
    with serving(*[CALL] * REQUESTS) as server:
        connection = HTTPConnection(urlsplit(server.stdout.readline().strip()).netloc)

        def ask(*request):
            connection.request(*request)
            response = connection.getresponse()
            response.read()
            assert response.status == 200

        pairs = [
            (timed(lambda: ask("GET", "/health")), timed(lambda: ask("POST", f"/v1/{route}", body)))
            for _ in range(REQUESTS)
        ]
        server.terminate()
    empty, full = (median(times) for times in zip(*pairs, strict=True))
    return f"{full * 1e6:.0f} µs against {empty * 1e6:.0f} µs: {full / empty:.2f}×"


def drill_ratio():
    """With the agent of docs/drill.md, less its waits, against fifteen healthy runs."""
    page = (ROOT / "docs" / "drill.md").read_text("utf-8")
    Path("agent.py").write_text(
        page.split('```python title="agent.py"')[1].split("```")[0], "utf-8"
    )
    with serving(*[CALL, "It is 4."] * 16) as server:
        variables = {"OPENAI_BASE_URL": server.stdout.readline().strip(), "OPENAI_API_KEY": "none"}

        def agent():
            assert run(sys.executable, "agent.py", **variables).stdout == "It is 4.\n"

        agent()
        alone = sum(timed(agent) for _ in range(15))
        server.terminate()
    script = f"question = 'q'\nformat = 'native'\nreplies = {json.dumps([CALL, 'It is 4.'])}"
    Path("script.toml").write_text(script, "utf-8")

    def drill():
        ran = run(*CLI, "drill", "script.toml", "--json", "--", sys.executable, "agent.py")
        assert len(ran.stdout.splitlines()) == 15

    # Retry-After is 1 s, and the SDK waits at least 0.375 s after a 500 and a lost connection.
    drilled = timed(drill) - 1.75
    return f"{drilled:.1f} s against {alone:.1f} s: {drilled / alone:.2f}× (at most 1.5×)"


def pytest_start():
    """Install the package first, or only the module's import is counted."""
    Path("test_nothing.py").write_text("def test(): pass", "utf-8")

    def start(option):
        assert run(sys.executable, "-m", "pytest", "test_nothing.py", "-p", option).returncode == 0

    options = "pytest_react_playground", "no:pytest_react_playground"
    pairs = [[timed(lambda o=option: start(o)) for option in options] for _ in range(15)]
    loaded, bare = (min(times) for times in zip(*pairs, strict=True))
    return f"{loaded * 1e3:.0f} ms against {bare * 1e3:.0f} ms: {(loaded - bare) * 1e3:+.0f} ms"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for route in ("chat/completions", "responses", "messages"):
            for stream in (False, True):
                print(f"{route}{', streamed' * stream}: {request_ratio(route, stream)}", flush=True)
        print(f"A drill: {drill_ratio()}", flush=True)
        print(f"The start of pytest: {pytest_start()}")
        os.chdir(ROOT)
