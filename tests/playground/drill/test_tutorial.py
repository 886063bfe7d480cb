"""docs/drill.md, followed as a reader would follow it."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs" / "drill.md").read_text("utf-8")
PROGRAMS = {
    "react-playground": [sys.executable, "-m", "playground.cli"],
    "pytest": [sys.executable, "-m", "pytest", "-p", "pytest_react_playground"],
    "python": [sys.executable],
}


def enter(line, folder):
    command = [part for word in line.split() for part in PROGRAMS.get(word, [word])]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return ran.returncode, ran.stderr + ran.stdout


def side_of(diff, left_out):
    return "".join(line[1:] for line in diff.splitlines(True) if not line.startswith(left_out))


def test_from_a_silent_failure_to_a_passing_test(tmp_path):
    files = re.findall(r'^```(\w+) title="(.*?)"\n(.*?)^```$', PAGE, re.M | re.S)
    (drill, drilled), (test, tested) = re.findall(r"```console\n\$ (.*?)\n(.*?)\n```", PAGE, re.S)
    for language, name, text in files:
        if language != "diff":
            (tmp_path / name).write_text(text, "utf-8")

    code, printed = enter(drill, tmp_path)
    assert (code, drilled in printed) == (1, True), printed
    assert "react-playground serve healthy-drill" in printed
    code, printed = enter(test, tmp_path)
    assert (code, printed.count("Step through it: react-playground serve ")) == (1, 2), printed

    [(name, diff)] = [(name, text) for language, name, text in files if language == "diff"]
    before = (tmp_path / name).read_text("utf-8")
    (tmp_path / name).write_text(before.replace(side_of(diff, "+"), side_of(diff, "-")), "utf-8")
    code, printed = enter(test, tmp_path)
    assert (code, tested in printed) == (0, True), printed
