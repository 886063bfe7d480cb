"""What `run` prints for a long run, and for what a log says beside its steps."""

import pytest

from react_core import import_log
from react_core.scenario.load import load_data
from react_core.scenario.save import to_toml
from tests.playground.test_cli import invoke
from tests.react_core.logs.agent_logs import claude_code


@pytest.fixture
def printed(tmp_path):
    def printed(steps, *flags, **keys):
        calls = [(f"make {n}", f"start\nmiddle\nend \x1b{n}", n == 7) for n in range(1, steps)]
        scenario = load_data({**import_log(claude_code(calls))[0], **keys})
        (tmp_path / "a.toml").write_text(to_toml(scenario), encoding="utf-8")
        return invoke("run", tmp_path / "a.toml", *flags).stdout

    return printed


def test_a_long_run_is_an_outline_with_its_findings(printed):
    text = printed(31)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert {"6 bash make 6 … end \\x1b6", "7 bash make 7 ! end \\x1b7", "At step 7"} <= set(lines)
    assert "middle" not in text and "\x1b" not in text and "--full" in text


def test_a_longer_result_is_only_counted(tmp_path):
    calls = [(f"cat {n}", f"a\nb\nc\n{n}", False) for n in range(31)]
    (tmp_path / "a.toml").write_text(to_toml(load_data(import_log(claude_code(calls))[0])), "utf-8")
    assert invoke("run", tmp_path / "a.toml").stdout.count("4 lines") == 31


@pytest.mark.parametrize(("steps", "flags"), [(30, []), (31, ["--full"])])
def test_a_short_run_or_the_flag_prints_it_all(printed, steps, flags):
    assert printed(steps, *flags).count("middle") == steps - 1


@pytest.mark.parametrize("steps", [5, 40])
def test_marks_and_tokens_are_the_logs_own(printed, steps):
    marks = [{"after": 2, "kind": "unknown", "text": "its reasoning"}]
    text = printed(steps, marks=marks, tokens=[[1000, 5], [], [2000, 6]])
    assert text.index("make 2") < text.index("unknown: its reasoning") < text.index("make 3")
    assert "3,000 input and 11 output tokens in 2 steps" in text


def test_the_logs_ending_is_told_only_of_a_run_that_reaches_it(printed):
    call = import_log(claude_code([("make 1", "", False)]))[0]["replies"][0]
    keys = {"ending": {"after": 1, "stop": "aborted", "how": "interrupted"}}
    assert "Interrupted after 1 step" in printed(2, replies=[call], **keys)
    assert "Interrupted" not in printed(2, replies=["Done."], **keys)


def test_a_step_of_code_shows_its_calls_and_what_it_printed(tmp_path):
    replies = [f"<code>print('got', double({n}))</code>" for n in range(31)]
    keys = {"format": "code", "tools": "def double(n):\n    return 2 * n", "max_steps": 31}
    scenario = load_data({"question": "?", "replies": replies, **keys})
    (tmp_path / "a.toml").write_text(to_toml(scenario), encoding="utf-8")
    assert "8 double 7 got 14" in " ".join(invoke("run", tmp_path / "a.toml").stdout.split())
    assert "Calls  double(n=7) → 14\n" in invoke("run", tmp_path / "a.toml", "--full").stdout
