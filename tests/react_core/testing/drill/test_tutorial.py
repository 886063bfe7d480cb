"""docs/drill.md, followed as a reader would follow it."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from playground.cli.main import app
from react_core import run_scenario
from tests.react_core.testing.drill.in_process import in_process

ROOT = Path(__file__).parents[4]
PAGE = (ROOT / "docs" / "drill.md").read_text("utf-8")


def enter(line, folder):
    if line.startswith("react-playground"):
        with in_process(lambda: runpy.run_path("agent.py")["ask"]("What is 1000 divided by 8?")):
            result = CliRunner().invoke(app, line.split()[1:])
        return result.exit_code, result.output
    command = [sys.executable, "-m", *line.split(), "-p", "react_core.testing.plugin"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return ran.returncode, ran.stderr + ran.stdout


def side_of(diff, left_out):
    return "".join(line[1:] for line in diff.splitlines(True) if not line.startswith(left_out))


def test_from_a_drill_and_a_log_to_a_passing_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    codes = []
    for language, name, text in re.findall(
        r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```$', PAGE, re.M | re.S
    ):
        if language == "diff":
            before = Path(name).read_text("utf-8")
            assert side_of(text, "+") in before
            Path(name).write_text(before.replace(side_of(text, "+"), side_of(text, "-")), "utf-8")
        elif language != "console":
            Path(name).write_text(text, "utf-8")
        else:
            line, _, shown = text.removeprefix("$ ").partition("\n")
            code, printed = enter(line, tmp_path)
            assert shown.strip() in printed, printed
            assert ("Step through it: react-playground serve " in printed) == ("failed" in shown)
            codes.append(code)
    assert codes == [1, 0, 1, 0]
    broken = run_scenario("healthy-drill/invalid-json.toml")
    assert [found["code"] for found in broken["findings"]] == ["malformed"]
    looped = run_scenario("healthy-drill/endless-loop.toml")
    assert (looped["stop"], "RuntimeError" in str(looped["steps"])) == ("aborted", False)
