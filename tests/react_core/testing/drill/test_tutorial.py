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
    command = [sys.executable, "-m", *line.split(), "-p", "react_core.testing.plugin"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return ran.returncode, ran.stderr + ran.stdout


def side_of(diff, left_out):
    return "".join(line[1:] for line in diff.splitlines(True) if not line.startswith(left_out))


def test_from_a_silent_failure_to_a_passing_test(tmp_path, monkeypatch):
    files = re.findall(r'^```(\w+) title="(.*?)"\n(.*?)^```$', PAGE, re.M | re.S)
    (drill, drilled), (test, tested) = re.findall(r"```console\n\$ (.*?)\n(.*?)\n```", PAGE, re.S)
    for language, name, text in files:
        if language != "diff":
            (tmp_path / name).write_text(text, "utf-8")

    monkeypatch.chdir(tmp_path)
    with in_process(lambda: runpy.run_path(drill.split()[-1], run_name="__main__") and ""):
        result = CliRunner().invoke(app, drill.split()[1:])
        assert (result.exit_code, drilled in result.stderr) == (1, True), result.output
        assert "react-playground serve healthy-drill" in result.stdout
    broken = run_scenario("healthy-drill/invalid-json.toml")
    assert [found["code"] for found in broken["findings"]] == ["malformed"]
    looped = run_scenario("healthy-drill/endless-loop.toml")
    assert (looped["stop"], "RuntimeError" in str(looped["steps"])) == ("aborted", False)
    code, printed = enter(test, tmp_path)
    assert (code, printed.count("Step through it: react-playground serve ")) == (1, 2), printed

    [(name, diff)] = [(name, text) for language, name, text in files if language == "diff"]
    before = (tmp_path / name).read_text("utf-8")
    (tmp_path / name).write_text(before.replace(side_of(diff, "+"), side_of(diff, "-")), "utf-8")
    code, printed = enter(test, tmp_path)
    assert (code, tested in printed) == (0, True), printed
