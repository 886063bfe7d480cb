import pytest
from typer.testing import CliRunner

from playground.cli.main import app
from tests.playground.teaching.grading.solutions import LOOP, NEEDS_A_PACKAGE, PLAIN, edited


@pytest.fixture
def grade(tmp_path):
    def grade(source, *flags, encoding="utf-8"):
        if source is not None:
            (tmp_path / "mine.py").write_bytes(source.encode(encoding))
        arguments = ["grade", str(tmp_path / "mine.py"), *flags]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return grade


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_right_solution_exits_0_however_it_was_saved(grade, encoding):
    ran = grade(f"# é\n{PLAIN}".replace("\n", "\r\n"), encoding=encoding)
    assert (ran.exit_code, ran.stdout.split("\n")[0]) == (0, "Right")


def test_a_wrong_solution_exits_1_with_both_sides_and_the_marked_row(grade):
    ran = grade(edited("Unknown tool ", "[red]:x: "))
    assert ran.exit_code == 1
    assert 'reply 1: "Action: search[a]"' in ran.stdout
    (row,) = [line for line in ran.stdout.split("\n") if "> transcript[2]" in line]
    assert "Unknown tool" in row and "[red]:x:" in row


def test_a_syntax_error_is_a_verdict_with_its_line(grade):
    ran = grade(edited(LOOP, LOOP[:-1]))
    assert ran.exit_code == 1 and "Line 5: SyntaxError" in ran.stdout


def test_what_a_solution_prints_or_raises_cannot_drive_the_terminal(grade):
    ran = grade(edited(LOOP, f"print('\\x1b[2J'); raise ValueError('\\x1b[2J')\n    {LOOP}"))
    assert ran.stdout.count("\\x1b[2J") == 2 and "\x1b[2J" not in ran.stdout


def test_a_missing_file_exits_2(grade):
    ran = grade(None)
    assert ran.exit_code == 2 and "mine.py: the file cannot be read" in ran.stderr


def test_a_solution_beyond_the_sandbox_exits_2_and_is_graded_when_trusted(grade):
    ran = grade(NEEDS_A_PACKAGE)
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert "mine.py: Not graded. Line 1: ModuleNotFoundError" in ran.stderr
    assert grade(NEEDS_A_PACKAGE, "--trusted").exit_code == 0
