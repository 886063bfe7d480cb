import json

import pytest
from typer.testing import CliRunner

from playground.cli.main import app

SOUND = "Find the height.\nTools: search(query).\nStop when a page gives it.\n"


@pytest.fixture
def lint(tmp_path):
    def run(data, *flags):
        file = tmp_path / "prompt.txt"
        if data is not None:
            file.write_bytes(data)
        return CliRunner().invoke(app, ["lint", str(file), *flags])

    return run


def test_a_sound_prompt_exits_0(lint):
    result = lint(SOUND.encode(), "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"findings": []})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_finding_exits_1_with_its_place(lint, encoding):
    text = f"{SOUND}Observation: It’s tall.".replace("\n", "\r\n")
    result = lint(text.encode(encoding), "--json")
    (found,) = json.loads(result.stdout)["findings"]
    assert result.exit_code == 1
    assert (found["code"], found["line"], found["column"]) == ("written-observation", 4, 1)
    assert found["evidence"] == "Observation: It’s tall."


def test_the_report_cannot_drive_the_terminal(lint):
    result = lint(f"{SOUND}Observation: \x1b[2J tall".encode())
    assert "prompt.txt:4:1: written-observation" in result.stdout
    assert "\\x1b[2J tall" in result.stdout


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "cannot be read"),
        (b" \n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (b"a" * 2_000_001, "2 MB"),
    ],
    ids=["missing", "empty", "binary", "huge"],
)
def test_a_file_that_cannot_be_used_exits_2(lint, data, cause):
    result = lint(data, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "prompt.txt" in result.stderr
    assert cause in result.stderr
