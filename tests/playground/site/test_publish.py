"""Getting the runtime and writing the folder. The site itself is tested in a browser."""

import errno
import gzip
import hashlib
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from playground.cli.common import write_keeping_old
from playground.cli.main import app
from playground.site import build, runtime
from playground.site.runtime import Package

PACKAGES = {"pyodide-1.0.tgz": b"python", "wheel-2.0-py3-none-any.whl": b"wheel"}


class Clients:
    """Stands in for npm and pip."""

    def __init__(self):
        self.commands, self.files, self.failure = [], dict(PACKAGES), None

    def __call__(self, command, cwd, **_):
        self.commands.append(command)
        if self.failure:
            raise subprocess.CalledProcessError(1, command, stderr=self.failure)
        for name, content in self.files.items():
            Path(cwd, name).write_bytes(content)


@pytest.fixture
def clients(tmp_path, monkeypatch):
    pyodide, wheel = (Package(n, hashlib.sha256(c).hexdigest()) for n, c in PACKAGES.items())
    monkeypatch.setattr(runtime, "PYODIDE", pyodide)
    monkeypatch.setattr(runtime, "WHEELS", (wheel,))
    monkeypatch.setattr(runtime, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(runtime.shutil, "which", lambda name: name)
    monkeypatch.setattr(runtime.subprocess, "run", clients := Clients())
    return clients


@pytest.fixture
def publish(clients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "python_archives", lambda *_: {"engine-1.bin": b"engine"})
    monkeypatch.setattr(build, "licences", lambda _: {})
    for name in ("one", "two"):
        text = f'question = "{name}?"\nreplies = ["Final Answer: {name}"]'
        Path(f"{name}.toml").write_text(text, encoding="utf-8")
    return lambda line="": CliRunner().invoke(
        app, f"publish --out out {line}".split(), catch_exceptions=False
    )


def written():
    paths = (path for path in Path("out").rglob("*") if path.is_file())
    return {path.relative_to("out").as_posix(): path.read_bytes() for path in paths}


def test_the_runtime_is_fetched_once_and_again_if_damaged(publish, clients):
    assert "Getting Pyodide 1.0 with npm" in publish().stdout
    publish()
    assert [command[-1] for command in clients.commands] == ["pyodide@1.0", "wheel==2.0"]
    Path("cache/runtime/pyodide-1.0.tgz").write_bytes(b"half")
    assert (publish().exit_code, clients.commands[-1][-1]) == (0, "pyodide@1.0")


@pytest.mark.parametrize(
    ("trouble", "words"),
    [("no npm", "Install Node.js"), ("no network", "ENOTFOUND"), ("bad hash", "pinned hash")],
)
def test_trouble_is_explained_and_leaves_the_site(publish, clients, monkeypatch, trouble, words):
    publish("one.toml")
    before = written()
    Path("cache/runtime/pyodide-1.0.tgz").unlink()
    if trouble == "no npm":
        monkeypatch.setattr(runtime.shutil, "which", lambda name: None)
    clients.failure = b"ENOTFOUND" if trouble == "no network" else None
    clients.files["pyodide-1.0.tgz"] = b"another"
    result = publish("two.toml")
    assert (result.exit_code, words in result.stderr, "--runtime" in result.stderr) == (
        2,
        True,
        True,
    )
    assert written() == before
    assert not Path("cache/runtime/pyodide-1.0.tgz").exists()


def test_a_local_copy_needs_no_client_and_is_checked_too(publish, clients):
    Path("copy").mkdir()
    assert "has no pyodide-1.0.tgz" in publish("--runtime copy").stderr
    for name, content in PACKAGES.items():
        Path("copy", name).write_bytes(content)
    assert (publish("--runtime copy").exit_code, clients.commands) == (0, [])
    Path("copy/pyodide-1.0.tgz").write_bytes(b"another")
    assert "pinned hash" in publish("--runtime copy").stderr


def test_publishing_again_replaces_its_own_files_and_keeps_the_teachers(publish):
    Path("out").mkdir()
    Path("out/CNAME").write_bytes(b"mine")
    Path("out/index.html").write_bytes(b"mine")
    publish("one.toml")
    assert publish("two.toml").stderr == ""
    files = written()
    assert [name for name in files if files[name] == b"mine"] in (
        ["CNAME", "index.html.old"],
        ["index.html.old", "CNAME"],
    )
    (folder,) = Path("out").glob("app-*")
    assert folder.name.encode() in files["course/index.html"]
    assert b"two?" in gzip.decompress(files[f"{folder.name}/answers/setup.bin"])
    assert len(list(Path("out/python").glob("content-*"))) == 1


def test_a_full_disk_leaves_the_site_as_it_was(publish, monkeypatch):
    publish("one.toml")
    before, room = written(), iter(range(5))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    result = publish("two.toml")
    assert (result.exit_code, "No space left" in result.stderr) == (2, True)
    assert written() | {".published.json": b""} == before | {".published.json": b""}


@pytest.mark.parametrize("files_left", [1, 5, "all but the pages"])
def test_the_next_run_removes_what_an_interrupted_one_left(publish, monkeypatch, files_left):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    publish("one.toml")
    before, count = written(), itertools.count()

    def write(target, *rest):
        if next(count) == files_left or target.name == "course.html":
            raise KeyboardInterrupt
        write_keeping_old(target, *rest)

    with monkeypatch.context() as patch:
        patch.setattr("playground.cli.publish.write_keeping_old", write)
        assert publish("two.toml").exit_code != 0
    assert written() != before
    assert publish("one.toml").stderr == ""
    assert written() == before


def test_a_pack_that_verify_rejects_is_not_published(publish, clients):
    shutil.copytree(Path(__file__).parents[2] / "frozen" / "pack-v1", "pack")
    shutil.copy("pack/retry/start.toml", "pack/retry/solution.toml")
    result = publish("--course pack")
    assert (result.exit_code, "retry/solution.toml" in result.stderr) == (1, True)
    assert (written(), clients.commands) == ({}, [])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("missing.toml", "missing.toml: "),
        ("--course one.toml", "expected a folder"),
        ("--out one.toml", "needs a folder"),
    ],
)
def test_bad_input_is_refused_before_anything_is_fetched(publish, clients, line, words):
    result = publish(line)
    assert (result.exit_code, words in result.stderr, clients.commands) == (2, True, [])


def test_slimming_drops_indents_and_comment_lines_and_never_a_strings():
    source = b'// Why.\n  /**\n   * What.\n   */\n  go("a//b", `  ${c}`); // Kept.\n'
    assert build.slimmed("a.js", source) == b'\n\ngo("a//b", `  ${c}`); // Kept.\n'
    long_string = source + b"const text = `\n  // Shown.\n`;\n"
    assert build.slimmed("a.js", long_string) == long_string
    assert build.slimmed("a.svg", source) == source
