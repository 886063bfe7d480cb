"""No command destroys a file, leaves half of one, or ends in a traceback when it cannot write."""

import errno
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from playground.cli.main import app

SCENARIO = 'question = "Q?"\nreplies = ["Final Answer: 4"]\n'
CRASHING = """question = "Q?"
replies = ["Action: die[]", "Final Answer: 4"]
tools = "import os\\ndef die(): os._exit(1)"
"""
WRITERS = {
    "export a.toml --out out/a.jsonl": "a.jsonl",
    "import a.log --out out": "a.toml",
}


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.toml").write_text(SCENARIO, encoding="utf-8")
    Path("a.log").write_text("Question: Q?\nFinal Answer: 4", encoding="utf-8")
    Path("out").mkdir()
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def written():
    return {path.name: path.read_text("utf-8") for path in Path("out").iterdir()}


@pytest.mark.parametrize(("command", "name"), WRITERS.items())
def test_a_file_that_differs_is_kept(cli, command, name):
    for mine in ("first", "second"):
        Path("out", name).write_text(mine, encoding="utf-8")
        assert f"is now {name}.old" in cli(command).stderr
    assert cli(command).stderr == ""
    files = written()
    assert "Final Answer: 4" in files.pop(name)
    assert files == {f"{name}.old": "first", f"{name}.old1": "second"}


@pytest.mark.parametrize(("command", "name"), [*WRITERS.items(), ("examples --out out", "a")])
def test_a_full_disk_changes_nothing(cli, monkeypatch, command, name):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("out", name).write_text("mine", encoding="utf-8")
    monkeypatch.setattr(os, "fsync", full)
    result = cli(command)
    assert (result.exit_code, "No space left" in result.stderr) == (2, True)
    assert written() == {name: "mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes are POSIX's")
def test_a_link_stays_a_link_and_a_private_file_private(cli):
    Path("out/real.txt").touch(0o600)
    Path("link.txt").symlink_to("out/real.txt")
    cli("export a.toml --out link.txt")
    assert Path("link.txt").is_symlink() and "Final Answer" in written()["real.txt"]
    assert Path("out/real.txt").stat().st_mode & 0o777 == 0o600


def test_an_export_with_no_matching_run_changes_nothing(cli):
    Path("out/a.jsonl").write_text("mine", encoding="utf-8")
    result = cli("export a.toml --out out/a.jsonl --only-expected")
    assert (result.exit_code, "left out 1" in result.stderr) == (2, True)
    assert written() == {"a.jsonl": "mine"}


def test_a_dead_worker_is_not_training_data(cli):
    Path("crash.toml").write_text(CRASHING, encoding="utf-8")
    result = cli("export crash.toml a.toml --out out/a.jsonl --trusted")
    assert (result.exit_code, "crash.toml: left out" in result.stderr) == (2, True)
    (line,) = written()["a.jsonl"].splitlines()
    assert "die" not in line


def test_version(cli):
    assert cli("--version").stdout == f"react-playground {version('react-playground')}\n"


def run_into(output, *arguments):
    command = [sys.executable, "-m", "playground.cli", *arguments]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_standard_output_is_said_plainly(cli):
    with Path("/dev/full").open("wb") as full:
        assert run_into(full, "run", "a.toml") == (2, "standard output: No space left on device\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports it as another error")
def test_a_closed_pipe_ends_the_command_quietly(cli):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert run_into(pipe, "run", "a.toml", "--json") == (141, "")
