import json
import sys

import pytest
from typer.testing import CliRunner

from playground.cli.main import app
from playground.cli.options import choose_model
from react_core.models.live import Live
from react_core.scenario.load import load_file
from tests.standin import Fails, StandIn

KEY = "sk-0123456789abcdef"
ACT, ANSWER = "Thought: Add.\nAction: calc[2+2]", "Thought: Done.\nFinal Answer: 4"
SCENARIO = """question = "What is 2+2?"
replies = ["Final Answer: from the script"]
tools = "def calc(expression): return eval(expression)"
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "sum.toml"
    path.write_text(SCENARIO, encoding="utf-8")
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["run", *map(str, arguments)], env={"OPENAI_API_KEY": KEY})


def run_live(server, *arguments):
    return run(*arguments, "--base-url", server.url, "--model", "tiny")


def test_the_model_replaces_the_script_and_its_recording_replays(file):
    saved = file.with_name("saved.toml")
    with StandIn(ACT, ANSWER) as server:
        live = run_live(server, file, "--json", "--record", saved)
    assert (live.exit_code, json.loads(live.stdout)["answer"]) == (0, "4")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert (load_file(saved).replies, load_file(saved).recorded_from) == ([ACT, ANSWER], "tiny")
    assert KEY not in saved.read_text(encoding="utf-8")
    replay = json.loads(run(saved, "--json").stdout)
    assert replay == {**json.loads(live.stdout), "file": str(saved)}


def test_a_failure_prints_and_records_the_steps_so_far_and_spares_the_next_file(file):
    saved = file.with_name("saved.toml")
    with StandIn(ACT, Fails(429, KEY), ANSWER, ACT, Fails(500)) as server:
        result = run_live(server, file, file, "--json")
        assert run_live(server, file, "--record", saved).exit_code == 2
    first, second = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, first["stop"], len(first["steps"])) == (2, "aborted", 1)
    assert second["answer"] == "4"
    assert result.stderr.count("(429)") == 1 and KEY not in result.output
    assert load_file(saved).replies == [ACT]


def test_an_abort_by_the_rules_is_no_failure_of_the_model(file):
    file.write_text(SCENARIO + '[policy]\non_malformed = "abort"', encoding="utf-8")
    with StandIn("Hello") as server:
        result = run_live(server, file, "--json")
    assert (result.exit_code, json.loads(result.stdout)["stop"]) == (0, "aborted")


def test_a_run_with_no_reply_leaves_an_earlier_recording_alone(file):
    saved = file.with_name("saved.toml")
    saved.write_text("earlier", encoding="utf-8")
    with StandIn(Fails(401)) as server:
        assert run_live(server, file, "--record", saved).exit_code == 2
    assert saved.read_text(encoding="utf-8") == "earlier"


def test_ctrl_c_keeps_the_steps_so_far(file, monkeypatch):
    real = Live.__call__

    def interrupted(live, request):
        if request.index:
            raise KeyboardInterrupt
        return real(live, request)

    monkeypatch.setattr(Live, "__call__", interrupted)
    with StandIn(ACT) as server:
        result = run_live(server, file)
    assert result.exit_code == 2
    assert "Observation: 4" in result.stdout and "You stopped the model." in result.stderr


@pytest.mark.parametrize("strategy", ["react", "conversation"])
def test_each_step_is_printed_once_and_before_the_next_call(file, monkeypatch, strategy):
    file.write_text(f'{SCENARIO}[strategy]\nname = "{strategy}"\nfollow_ups = ["Sure?"]', "utf-8")
    real, printed = Live.__call__, []

    def watching(live, request):
        printed.append(sys.stdout.buffer.getvalue().decode().count("\nStep "))
        return real(live, request)

    monkeypatch.setattr(Live, "__call__", watching)
    with StandIn("Action: clac[2+2]", ACT, ANSWER, ANSWER) as server:
        result = run_live(server, file)
    assert printed == list(range(len(server.requests)))
    assert result.stdout.count("\nStep ") == len(server.requests) >= 3
    assert ("Sure?" in result.stdout) == (strategy == "conversation")
    assert "At step 1\n!      unknown-tool" in result.stdout


def test_mistaken_options_are_refused_before_any_call(file):
    with StandIn() as server:
        attempts = [
            (run(file, "--base-url", server.url), "needs both"),
            (run(file, "--model", "tiny"), "needs both"),
            (run(file, "--record", file.with_name("out.toml")), "needs both"),
            (run_live(server, file, file, "--record", file.with_name("out.toml")), "one file"),
            (run_live(server, file, "--record", file), "would overwrite"),
            (run_live(server, file, "--record", file.parent / "no" / "out.toml"), "folder"),
        ]
    for result, cause in attempts:
        assert result.exit_code == 2 and cause in result.stderr
    assert not server.requests


def test_a_bad_pattern_names_the_file_the_reply_and_the_rule(file):
    rule = '{ rules = [{ matches = "(", reply = "a" }], default = "b" }'
    file.write_text(f'question = "q"\nreplies = [{rule}]', encoding="utf-8")
    result = run(file)
    assert result.exit_code == 2 and result.stderr.startswith(f"{file}: reply 1, rule 1: ")


@pytest.mark.parametrize(
    ("base_url", "flag", "sent"),
    [
        ("https://api.openai.com/v1", None, KEY),
        ("http://localhost:8000/v1", None, KEY),
        ("https://mine.example/other", None, KEY),
        ("http://mine.example/v1", None, None),
        ("http://api.openai.com/v1", None, None),
        ("https://api.openai.com.example/v1", None, None),
        ("https://other.example/v1", "OTHER_KEY", "other"),
    ],
)
def test_where_the_key_would_go(monkeypatch, base_url, flag, sent):
    """Only the choice is tested: no request is made."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OTHER_KEY", "other")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://mine.example/v1")
    assert choose_model(base_url, "tiny", flag).api_key == sent
