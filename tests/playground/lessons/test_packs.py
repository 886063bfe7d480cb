"""Loading and verifying a teacher's own pack."""

import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from playground.cli.main import app
from playground.engine import bundled
from playground.teaching.lessons.checks import still_missing
from playground.teaching.lessons.pack import (
    Blank,
    Check,
    FindingCode,
    Lesson,
    LessonText,
    Manifest,
    Prediction,
    Question,
    load_pack,
)
from react_core.errors import InputError
from react_core.scenario.evaluation import evaluate
from react_core.scenario.load import load_data

ROOT = Path(__file__).parents[3]
FROZEN = ROOT / "tests" / "frozen" / "pack-v1"
MANUAL = (ROOT / "docs" / "packs.md").read_text("utf-8")


@pytest.fixture
def pack(tmp_path):
    return shutil.copytree(FROZEN, tmp_path / "pack")


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def verify(*arguments):
    return CliRunner().invoke(app, ["verify", *map(str, arguments)], catch_exceptions=False)


def test_verify_checks_the_bundled_courses_by_default():
    result = verify()
    totals = re.findall(r"(.*) lessons verified", result.stdout)
    assert (result.exit_code, totals, result.stderr) == (0, ["12 of 12", "6 of 6", "6 of 6"], "")


@pytest.mark.parametrize("named", [False, True])
def test_bundled_courses_link_to_each_other_and_a_broken_one_is_named(pack, monkeypatch, named):
    other = shutil.copytree(pack, pack.with_name("other"))
    (other / "look").rename(other / "elsewhere")
    edit(other / "course.toml", '"look"', '"elsewhere"')
    edit(pack / LESSON, "Make the call work.", "See [this](#elsewhere).")
    monkeypatch.setattr("playground.cli.teaching.BUNDLED_COURSES", [pack, other])
    arguments = [pack] if named else []
    result = verify(*arguments)
    assert (result.exit_code, result.stderr) == (0, "")

    edit(other / LESSON, 'title = "Retry"', "title = Retry")
    result = verify(*arguments)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{other}: {LESSON}: line 1, column 9: not valid TOML")


def test_a_pack_of_version_1_still_verifies():
    result = verify(FROZEN)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "3 of 3 lessons verified")


def test_the_pack_in_the_manual_verifies(tmp_path):
    for file, text in re.findall(r"^`([\w/.-]+)`[^\n]*\n\n```\w+\n(.*?)^```", MANUAL, re.M | re.S):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text, "utf-8")
    result = verify(tmp_path / "my-pack")
    assert result.exit_code == 0
    assert result.stdout in MANUAL


def test_the_manual_names_every_key():
    keys = [
        key
        for table in (Manifest, LessonText, Prediction, Check, Blank, Question)
        for key in table.model_fields
    ]
    assert [key for key in keys if not re.search(rf"`\[*{key}\]*`", MANUAL)] == []


def test_a_check_can_name_every_finding_that_the_examples_show():
    examples = bundled.examples().values()
    shown = {code for example in examples for code in example.scenario.expect.findings or ()}
    assert shown <= set(get_args(FindingCode))


LESSON = "retry/lesson.toml"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("course.toml", "version = 1", "version = 2", "`version` is 2.*upgrade"),
        ("course.toml", "version = 1", "", "`version` is required"),
        ("course.toml", '"retry"', '"../retry"', r"line 4: `lessons\[2\]` must be a name"),
        ("course.toml", '"retry"', '"/tmp"', r"`lessons\[2\]` must be a name"),
        ("course.toml", '"retry"', '"gone"', r"`lessons\[2\]` is 'gone', but there is no such"),
        ("course.toml", '"retry"', '"look"', "`lessons` has 'look' twice"),
        (LESSON, "hints =", "hint =", "line 10: unknown key `hint`.*`hints`"),
        (LESSON, 'title = "Retry"', "title = Retry", "line 1, column 9: not valid TOML"),
        (LESSON, 'task = "Make the call work."', 'task = " "', "`task` must be some text"),
        (
            LESSON,
            'answer = "It raises."',
            'answer = "No"',
            "`prediction` has an `answer` that is not",
        ),
        (LESSON, '"reply 2"', '"reply 3"', r"`may_change\[2\]`.*no such reply"),
        (LESSON, '"reply 2"', '"policy"', r"`may_change\[2\]` must be 'question'"),
        (LESSON, '"tool-error"', '"tool-eror"', r"`check\[1\].no_findings\[1\]` must be"),
        (LESSON, 'ran = "double"', "", r"`check\[1\]` has `returned`, which needs `ran`"),
        (LESSON, 'answer_has = ["42"]\nstop = "answered"', "", r": `check\[2\]` tests nothing"),
        (LESSON, 'stop = "', 'stops = "', r"line \d+: unknown key `check\[2\].stops`.*`stop`"),
        ("limits/lesson.toml", "other.toml", "../look/start.toml", r"`check\[2\].script` must be"),
        ("limits/lesson.toml", "other.toml", "gone.toml", r"`check\[2\].script`.*no such file"),
        ("retry/start.toml", "question", "questoin", "line 2: unknown key `questoin`"),
        ("retry/solution.toml", "replies", "replys", "line 1: unknown key `replys`"),
        ("retry/lazy-bare-answer.toml", '["Final Answer: 42"]', "4", "`replies` must be a list"),
        ("retry/start.toml", "(number):", "(number)", "line 1 of `tools`: SyntaxError"),
    ],
)
def test_a_broken_pack_is_told_the_file_and_the_key(pack, file, old, new, message):
    edit(pack / file, old, new)
    result = verify(pack)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{pack}: {file}: ")
    assert re.search(message, result.stderr)


@pytest.mark.parametrize("file", ["course.toml", LESSON, "retry/start.toml", "retry/solution.toml"])
def test_a_missing_file_is_named(pack, file):
    (pack / file).unlink()
    with pytest.raises(InputError, match=f"^{file}: there is no such file"):
        load_pack(pack)


def test_every_broken_lesson_is_reported_at_once(pack):
    for name in ("look", "limits"):
        (pack / name / "start.toml").unlink()
    assert re.findall(r"(\w+)/start.toml: there is no", verify(pack).stderr) == ["look", "limits"]


def test_a_file_is_not_a_pack(pack):
    assert "expected a folder" in verify(pack / "course.toml").stderr


@pytest.mark.parametrize("linked", ["retry", "retry/start.toml", "limits/other.toml"])
def test_no_link_leads_outside_the_pack(pack, tmp_path, linked):
    outside = (pack / linked).rename(tmp_path / "outside")
    try:
        (pack / linked).symlink_to(outside)
    except OSError:
        pytest.skip("this account cannot make symbolic links")
    with pytest.raises(InputError, match="leads outside"):
        load_pack(pack)


def test_tool_code_in_a_pack_cannot_reach_a_file(pack, tmp_path):
    target = tmp_path / "written"
    edit(pack / "retry/start.toml", "2 * int(number)", f"open({str(target)!r}, 'w')")
    assert verify(pack).exit_code == 1
    assert not target.exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "retry/solution.toml",
            "[21]",
            "[20]",
            "`check[1]` fails: `double` does not return 42. (double gave '40'; Answers",
        ),
        ("retry/solution.toml", "replies =", "max_steps = 1\nreplies =", "beyond `may_change`"),
        (
            "retry/lazy-bare-answer.toml",
            '["',
            '["Action: double[21]", "',
            "lazy solution must fail",
        ),
        (
            "retry/start.toml",
            'twenty-one]", "Final Answer: I',
            '21]", "Final Answer: 42. I',
            "nothing to do",
        ),
        ("limits/lesson.toml", '"wipe"', '"wype"', "`check[1].never_ran` is 'wype'"),
    ],
)
def test_a_faulty_lesson_fails_without_stopping_the_others(pack, file, old, new, message):
    edit(pack / file, old, new)
    result = verify(pack)
    assert result.exit_code == 1
    assert f"{file}: " in result.stderr
    assert message in result.stderr
    assert "2 of 3 lessons verified" in result.stdout


@pytest.mark.parametrize(
    ("words", "key"),
    [
        ("The tool takes digits.", "text"),
        ("Make the call work.", "task"),
        ("Write `21`.", "hints[2]"),
        ("Errors say what to change.", "takeaway"),
        ("What does the tool do?", "prediction.question"),
        ("`int` reads only digits.", "prediction.why"),
        ("The answer is not 42.", "check[2].missing"),
    ],
)
@pytest.mark.parametrize("link", ["#lok", "/course#lok"])
def test_a_link_to_no_lesson_is_named(pack, words, key, link):
    sound = "[a](#look), [b](/course#limits), [c](/compare), `[d](#e)`, [f](https://g.test/#h)"
    edit(pack / LESSON, words, f"See {sound} and **[this]({link})**.")
    result = verify(pack)
    told = f"{pack}: {LESSON}: `{key}` links to '{link}', but there is no such lesson\n"
    assert (result.exit_code, result.stderr) == (0, told)


def passes(check, replies, **scenario):
    text = load_pack(FROZEN).lessons["retry"].text
    text = text.model_copy(update={"check": [Check(missing="No.", **check)]})
    tools = "def echo(text):\n    return text\ndef fail(text):\n    raise ValueError(text)"
    start = load_data({"question": "Q?", "replies": replies, "tools": tools, **scenario})
    return not still_missing(Lesson("lesson", text, start, start, {}, {}), start, None, evaluate)


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"ran": "fail"}, ["Action: fail[x]"], ["Action: fail[x]\nFinal Answer: x"]),
        ({"ran": "echo", "returned": "a b"}, ["Action: echo[A  B.]"], ["Action: echo[a bc]"]),
        ({"never_ran": "echo"}, ["Action: ech[x]"], ["Action: echo[x]"]),
        ({"answer_has": ["87"]}, ["Final Answer: £87."], ["Final Answer: 187, 87.5 or 1.87"]),
        ({"answer_has": ["87"]}, ["Final Answer: 87km"], ["Final Answer: 870km, 87.05km, A87"]),
        ({"answer_has": ["a", "b"]}, ["Final Answer: b, a"], ["Final Answer: a"]),
        ({"ran": "echo", "given": ["3", "5"]}, ["Action: echo[5+3]"], ["Action: echo[35]"]),
        (
            {"ran": "fail", "after": ["a"]},
            ["Action: echo[a]", "Action: fail[x]"],
            ["Action: fail[a]", "Action: fail[x]", "Action: echo[a]"],
        ),
        ({"answer_is": ["1200"]}, ["Final Answer: **£1,200.00**."], ["Final Answer: 1200 or 9"]),
        ({"answer_is": ["4"]}, ["Final Answer: “4”"], ["Final Answer: -4"]),
        ({"answer_is": ["4"]}, ["Final Answer: 4°"], ["Final Answer: 4?"]),
        ({"answer_is": ["x", "a 1 b 2"]}, ["Final Answer: A: 1, B: 2"], ["Final Answer: a 2 b 1"]),
        (
            {"answer_is": ["8"], "ignoring": ["it is", "km"]},
            ["Final Answer: It is 8km."],
            ["Final Answer: It is not 8 km."],
        ),
        (
            {"ran": "echo", "returned": "b", "add_to_tools": "def echo(x): return x[1:]"},
            ["Action: echo[ab]"],
            ["Action: echo[b]"],
        ),
        ({"stop": "script-ended"}, [], ["Final Answer: x"]),
        ({"findings": ["malformed"]}, ["Hm."], ["Action: echo[x]"]),
        ({"no_findings": ["malformed", "tool-error"]}, ["Action: echo[x]"], ["Hm."]),
        ({"most_steps": 1}, ["Hm."], ["Hm.", "Hm."]),
        ({"most_characters": len("Question: Q?")}, ["Hm."], ["Hm.", "Hm."]),
    ],
)
def test_each_kind_of_check_can_pass_and_fail(check, passing, failing):
    assert passes(check, passing, instructions="none")
    assert not passes(check, failing, instructions="none")


QUESTION = """
[[question]]
question = "Why?"
choices = ["A word", "A number"]
answer = "A word"
missing = "Read the error."
"""
BLANK = """
[[blank]]
question = "Which call?"
fills = "reply 1"
choices = ["Action: double[21]", "Action: double[12]"]
"""


def with_table(pack, table):
    (pack / LESSON).write_text((pack / LESSON).read_text("utf-8") + table, "utf-8")
    return load_pack(pack).lessons["retry"]


@pytest.mark.parametrize(
    ("answers", "told"),
    [
        ([], ["Question 1 has no answer yet."]),
        (["Since reworded"], ["Question 1 has no answer yet."]),
        (["A number"], ["Question 1 is not right yet. Read the error."]),
        (["A word", "One too many"], []),
    ],
)
def test_a_question_must_be_answered_as_well(pack, answers, told):
    lesson = with_table(pack, QUESTION)
    found = still_missing(lesson, lesson.solution, None, evaluate, answers)
    assert [each.sentence for each in found] == told
    assert verify(pack).exit_code == 0


def test_a_solution_must_fill_a_blank_from_its_choices(pack):
    with_table(pack, BLANK)
    assert verify(pack).exit_code == 0
    edit(pack / "retry/solution.toml", "[21]", "[021]")
    assert "a blank's `choices`" in verify(pack).stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            QUESTION.replace('r = "A word"', 'r = "No"'),
            r"`question\[1\]` has an `answer` that is not",
        ),
        (BLANK.replace("reply 1", "reply 9"), r"`blank\[1\].fills`.*no such reply"),
        (BLANK.replace("reply 1", "tools"), r"`blank\[1\].fills` must be one reply"),
        (BLANK.replace("reply 1", "policy.text"), "has no such key"),
        (BLANK.replace("reply 1", "policy.on_limit"), "which `policy.on_limit` cannot be"),
        ('[[check]]\nmissing = "No."\nafter = ["a"]', "`after`, which needs `ran`"),
        ('[[check]]\nmissing = "No."\nignoring = ["a"]', "which needs `answer_is`"),
    ],
)
def test_a_broken_question_blank_or_check_is_named(pack, table, message):
    with pytest.raises(InputError, match=message):
        with_table(pack, table)


def test_an_error_is_no_result_and_a_stock_sentence_is_no_answer():
    assert not passes({"ran": "fail", "returned": "42"}, ["Action: fail[42]"])
    policy = {"on_limit": "say", "limit_answer": "42"}
    assert not passes({"answer_has": ["42"]}, ["Hm."], max_steps=1, policy=policy)


VALUES = [
    "0",
    "true",
    '""',
    '"x"',
    "[]",
    '[""]',
    "[[1]]",
    "{}",
    "{ a = 1 }",
    "[{}]",
    "1e9",
    '"\\n"',
]


@given(data=st.data())
def test_any_damage_to_a_file_loads_or_is_reported_with_a_file_name(tmp_path_factory, data):
    pack = shutil.copytree(FROZEN, tmp_path_factory.mktemp("damaged") / "pack")
    path = data.draw(st.sampled_from(sorted(pack.rglob("*.toml"))))
    lines = path.read_text("utf-8").split("\n")
    index = data.draw(st.integers(0, len(lines) - 1))
    key = lines[index].partition("=")[0]
    other_value = st.sampled_from(VALUES).map(lambda value: f"{key}= {value}")
    lines[index] = data.draw(other_value | st.sampled_from(lines) | st.text(max_size=20))
    path.write_text("\n".join(lines), "utf-8")
    try:
        assert load_pack(pack).lessons
    except InputError as error:
        assert re.match(r"[\w/-]+\.toml: ", str(error))
