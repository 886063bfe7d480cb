import json
import socket

import pytest
from typer.testing import CliRunner

from playground.cli.main import app
from playground.engine import bundled
from react_core.diagnostics.findings import find
from react_core.scenario.build import play
from react_core.scenario.report import unmet

GOOD = """question = "What is 2+2?"
replies = ["Action: calc[1/0]", "Final Answer: 4"]
tools = '''
def calc(x):
    return eval(x)
'''
"""


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", bundled.examples())
def test_each_example_meets_its_expectation(name):
    scenario = bundled.examples()[name].scenario
    trace = play(scenario)
    assert scenario.title and scenario.expect.stop and scenario.expect.findings is not None
    assert unmet(scenario.expect, trace, find(trace)) == []


def test_no_two_examples_share_a_name():
    assert len(bundled.examples()) == len(list(bundled.FOLDER.glob("*/*.toml")))


def test_json_has_the_documented_keys(write):
    file = write(GOOD)
    result = invoke("run", file, "--json")
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["file"], printed["answer"]) == (0, str(file), "4")
    assert printed["steps"] == [
        {
            "reply": "Action: calc[1/0]",
            "calls": [
                {
                    "tool": "calc",
                    "input": "1/0",
                    "observation": "Error: division by zero",
                    "failed": True,
                }
            ],
        },
        {"reply": "Final Answer: 4", "calls": []},
    ]
    finding = printed["findings"][0]
    assert (finding["code"], finding["step"]) == ("tool-error", 1)
    assert "ZeroDivisionError on line 2" in finding["message"]


def test_a_bad_file_does_not_stop_the_others(write, tmp_path):
    bad, good = write("question = 1", "bad.toml"), write(GOOD)
    result = invoke("run", bad, tmp_path / "missing.toml", tmp_path, good, "--json")
    assert result.exit_code == 2
    assert [json.loads(line)["file"] for line in result.stdout.splitlines()] == [str(good)]
    for message in ["bad.toml: line 1: `question`", "missing.toml: the file cannot", "a folder"]:
        assert message in result.stderr


def test_a_failed_expectation_exits_1(write):
    result = invoke("run", write(GOOD + "[expect]\nanswer = '5'"))
    assert result.exit_code == 1
    assert "expected answer '5', got '4'" in result.stderr


def test_broken_tool_code_is_placed_in_the_file(write):
    result = invoke("run", write(GOOD.replace("eval(x)", "eval(x")))
    assert result.exit_code == 2
    assert "line 5, which is line 2 of `tools`" in result.stderr


def test_a_replys_markup_and_escapes_stay_text_in_the_terminal(write):
    result = invoke("run", write('question = "[red]x[/red] :smile: \\u001b[2J"\nreplies = []'))
    assert "Question: [red]x[/red] :smile: \\x1b[2J" in result.stdout


def test_trusted_mode_can_import_what_the_sandbox_cannot(write):
    file = write(GOOD.replace("return eval(x)", "import pydantic; return pydantic.__name__"))
    assert "Observation: pydantic" in invoke("run", file, "--trusted").stdout
    assert "sandbox" in invoke("run", file).stdout


def test_examples_are_written_without_overwriting_an_edit(tmp_path):
    assert "three-ways-to-fail" in invoke("examples").stdout
    assert invoke("examples", "--out", tmp_path).exit_code == 0
    assert {path.stem for path in tmp_path.iterdir()} == set(bundled.examples())
    (tmp_path / "healthy-run.toml").write_text("mine")
    assert "is now healthy-run.toml.old" in invoke("examples", "--out", tmp_path).stderr
    assert (tmp_path / "healthy-run.toml.old").read_text() == "mine"


def test_importing_again_keeps_an_edited_scenario(write, tmp_path):
    log = write("Question: Q?\nThought: Easy.\nFinal Answer: 1\n", "agent.log")
    assert "the import command" in invoke("run", log).stderr
    for edit in ("first", "second"):
        write(edit, "agent.toml")
        assert invoke("import", log, "--out", tmp_path).exit_code == 0
    assert [path.read_text() for path in sorted(tmp_path.glob("*.old*"))] == ["first", "second"]


def test_serve_refuses_what_it_cannot_do(write):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusals = {
            "Cannot listen": ["--port", taken.getsockname()[1]],
            "cannot serve on 0.0.0.0": ["--trusted", "--host", "0.0.0.0"],
            "`replies` is required": [write("question = ''")],
        }
        for message, flags in refusals.items():
            result = invoke("serve", "--no-browser", *flags)
            assert (result.exit_code, message in result.stderr) == (2, True)
