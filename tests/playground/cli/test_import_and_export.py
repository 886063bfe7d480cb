import json

import pytest
from typer.testing import CliRunner

from playground.cli.main import app
from react_core.scenario.load import load_file
from tests.react_core.logs.replaying import CLASSIC, PAPER


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.log").write_text(CLASSIC, encoding="utf-16")
    (tmp_path / "two.txt").write_text(PAPER, encoding="utf-8")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_import_writes_a_scenario_for_each_run(cli, tmp_path):
    result = cli("import one.log two.txt --out runs")
    assert result.exit_code == 0
    assert names(tmp_path / "runs") == ["one.toml", "two-001.toml", "two-002.toml"]
    assert "no part of a run: 5 lines" in result.stdout
    assert json.loads(cli("run runs/one.toml --json").stdout)["answer"] == "Paris"


def test_import_can_show_what_it_set_aside(cli):
    assert "14: -----------" in cli("import two.txt --out runs --show-set-aside").stdout


def test_format_overrules_what_was_detected(cli, tmp_path):
    cli("import one.log --out runs --format em-dash")
    assert load_file(tmp_path / "runs" / "one.toml").format == "em-dash"
    refused = cli("import one.log --out runs --format yaml")
    assert (refused.exit_code, "langchain" in refused.stderr) == (2, True)


def test_a_bad_log_does_not_stop_the_others(cli, tmp_path):
    (tmp_path / "prose.txt").write_text("Hello", encoding="utf-8")
    result = cli("import prose.txt missing.txt one.log --out runs")
    assert (result.exit_code, names(tmp_path / "runs")) == (2, ["one.toml"])
    assert "prose.txt: found no run; expected" in result.stderr
    assert "missing.txt: " in result.stderr


def test_two_logs_with_one_stem_do_not_overwrite_each_other(cli, tmp_path):
    (tmp_path / "one.txt").write_text("Final Answer: other", encoding="utf-8")
    result = cli("import one.log one.txt --out runs")
    assert (result.exit_code, "rename" in result.stderr) == (2, True)
    assert len(load_file(tmp_path / "runs" / "one.toml").replies) == 2


def test_a_large_run_keeps_every_result_whole(cli, tmp_path):
    large = f"Action: a[b]\nObservation: {'c' * 90_000}\n" * 25
    (tmp_path / "large.txt").write_text(large + "Final Answer: d", encoding="utf-8")
    result = cli("import large.txt --out runs")
    scenario = load_file(tmp_path / "runs" / "large.toml")
    assert (result.exit_code, len(scenario.replies)) == (0, 26)
    assert all(len(call.observation) == 90_000 for call in scenario.recorded)


@pytest.mark.parametrize(("runs", "stale"), [(2, "log-003.toml."), (1, "log-001.toml, log-002")])
def test_files_left_by_a_longer_log_are_named_and_kept(cli, tmp_path, runs, stale):
    (tmp_path / "log.txt").write_text(CLASSIC * 3, encoding="utf-8")
    assert "did not write" not in cli("import log.txt --out runs").stdout
    (tmp_path / "log.txt").write_text(CLASSIC * runs, encoding="utf-8")
    assert f"did not write: {stale}" in cli("import log.txt --out runs").stdout
    assert (tmp_path / "runs" / "log-003.toml").exists()


@pytest.mark.parametrize(
    ("out", "start"),
    [("a.txt", "You    Question"), ("a.MD", "# What"), ("a.jsonl", '{"messages"'), ("a.py", '"""')],
)
def test_the_suffix_picks_the_kind_of_export(cli, tmp_path, out, start):
    cli("import one.log --out .")
    assert cli(f"export one.toml --out {out}").exit_code == 0
    assert (tmp_path / out).read_text("utf-8").startswith(start)


def test_only_expected_keeps_the_runs_that_met_an_expect(cli, tmp_path):
    cli("import one.log two.txt --out .")
    export = "export one.toml two-001.toml two-002.toml --out all.jsonl"
    cli(export)
    assert len((tmp_path / "all.jsonl").read_text("utf-8").splitlines()) == 3
    result = cli(f"{export} --only-expected")
    (line,) = (tmp_path / "all.jsonl").read_text("utf-8").splitlines()
    assert (result.exit_code, "left out 2" in result.stdout, "Seine" in line) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("one.toml --out a.pdf", "must end in one of .html, .txt"),
        ("one.toml one.toml --out a.md", "several files need"),
        ("one.toml --out a.md --only-expected", "--only-expected needs"),
        ("two.txt --out a.md", "two.txt: line 1"),
        ("broken.toml --out a.md", "broken.toml: line 1 of `tools`"),
    ],
)
def test_export_refuses_what_it_cannot_use(cli, tmp_path, arguments, message):
    broken = "question = 'q'\nreplies = []\ntools = 'def ('"
    (tmp_path / "broken.toml").write_text(broken, encoding="utf-8")
    result = cli(f"export {arguments}")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (tmp_path / "a.md").exists()
