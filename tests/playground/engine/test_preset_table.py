import pytest

from playground.engine import ToolRunner, presets
from playground.engine.presets import FAULTS
from react_core.diagnostics.convert import written
from react_core.diagnostics.wrappers import get_format
from react_core.messages import Call
from react_core.policy import PRESETS
from react_core.run import Act, Failure, Finish, Result
from react_core.tools.sandbox import Sandbox
from react_core.tools.source import tools_in
from tests.driver import CALC
from tests.react_core.formats.strategies import NAMES

TOLD, VAGUE, SILENT = "Tells the model", "Tells it, but not why", "Ends silently"
TAKEN = "Takes it as the answer"
# langgraph, openai-agents and pydantic-ai. tests/conformance runs these scripts through each.
FRAMEWORKS = {
    "unknown-tool": [TOLD, "Raises ModelBehaviorError", TOLD],
    "invalid-json": [SILENT, VAGUE, TOLD],
    "wrong-type": [TOLD, VAGUE, TOLD],
    "tool-raises": ["Raises ZeroDivisionError", VAGUE, "Raises ZeroDivisionError"],
    "duplicate-id": [
        "Does not notice",
        "Raises ModelBehaviorError",
        "Raises UnexpectedModelBehavior",
    ],
    "empty-reply": [SILENT, SILENT, TOLD],
    "cut-off-call": [SILENT, "Raises ModelBehaviorError", "Raises IncompleteToolCall"],
    "cut-off-answer": [TAKEN, "Raises ModelBehaviorError", TAKEN],
    "endless-loop": ["Still going", "Raises MaxTurnsExceeded", "Raises UsageLimitExceeded"],
}
SCRIPT = {"question": "Q?", "replies": ["Action: calc[1/0]", "Final Answer: 3"], "tools": CALC}
RAISES = "Raises ZeroDivisionError"


def headlines(answer):
    return {row["name"]: [c and c["headline"] for c in row["cells"]] for row in answer["rows"]}


def test_the_table_of_faults_says_what_each_framework_does(ask):
    answer = ask("preset-faults")
    assert {name: row[2:] for name, row in headlines(answer).items()} == FRAMEWORKS
    assert [column["preset"] for column in answer["columns"]] == list(PRESETS)
    for column in answer["columns"][2:]:
        for package, version in PRESETS[column["preset"]].framework.tested_against.items():
            assert f"{package} {version}" in column["proof"]
    twice = headlines(ask("preset-faults", twice=True))
    assert twice["wrong-type"][2:] == [TOLD, VAGUE, "Raises ToolRetriesExceeded"]


@pytest.mark.parametrize("row", [name for name in FAULTS if name != "endless-loop"])
def test_a_cell_opens_the_run_that_it_describes(ask, row):
    for place, preset in enumerate(PRESETS):
        answer = ask("preset-faults", row=row, preset=preset)
        cell = next(each for each in answer["rows"] if each["name"] == row)["cells"][place]
        view, draft = answer["run"]["view"], answer["run"]["draft"]
        assert view["task"]["status"] == ("not-done" if cell["tone"] in ("warn", "bad") else "done")
        assert ask("run", draft=draft)["view"]["outcome"] == view["outcome"]
        if cell["tone"] == "good":
            assert cell["detail"] in " ".join(view["steps"][0]["pieces"][1]["text"].split())


def test_an_address_that_names_no_cell_gives_the_table(ask):
    answer = ask("preset-faults", row="nonsense", preset="langgraph")
    assert (len(answer["rows"]), answer.get("run")) == (9, None)


@pytest.mark.parametrize("name", NAMES)
def test_a_visitors_script_in_any_format(ask, name):
    tool = "search" if name == "self-ask" else "calc"
    code = CALC.replace("calc", tool)
    decisions = [Act((Call(tool, "1/0"),)), Finish("3")]
    tools = tools_in(code)
    replies = [written(get_format(name), d, "", tools, n) for n, d in enumerate(decisions, 1)]
    draft = {"question": "Q?", "format": name, "replies": replies, "tools": code}
    answer = ask("preset-script", draft=draft, preset="openai-agents")
    table = headlines(answer)
    assert table["end"] == ["Answers", RAISES, RAISES, "Answers", RAISES]
    assert table["step-1"] == [TOLD, RAISES, RAISES, VAGUE, RAISES]
    assert table["step-2"] == ["Answers", None, None, "Answers", None]
    assert answer["textFormat"] == (None if name == "native" else name)
    assert answer["run"]["draft"]["policy"] == {"preset": "openai-agents"}


def test_a_scripts_own_rules_do_not_hide_the_presets_unless_asked(ask):
    policy = {"preset": "langgraph", "on_tool_error": "observe", "window": 1}
    draft = {**SCRIPT, "max_steps": 5, "policy": policy, "expect": {"answer": "3"}}
    answer = ask("preset-script", draft=draft, preset="langchain")
    assert answer["overrides"] == ["max_steps", "on_tool_error"]
    assert headlines(answer)["end"].count(RAISES) == 3
    assert answer["run"]["draft"]["policy"] == {"preset": "langchain", "window": 1}
    assert "expect" not in answer["run"]["draft"]
    assert headlines(ask("preset-script", draft=draft, own_rules=True))["end"] == ["Answers"] * 5


def test_a_logs_own_words_and_ending_are_not_put_down_to_a_preset(ask):
    reply = "Action: search[x]"
    refusals = [{"reply": reply, "observation": "No such thing."}]
    ending = {"after": 1, "stop": "aborted", "reason": "It crashed."}
    draft = {**SCRIPT, "replies": [reply], "refusals": refusals, "ending": ending}
    answer = ask("preset-script", draft=draft)
    assert answer["overrides"] == ["refusals", "ending"]
    assert headlines(answer)["end"][2] == "Asks the model again"
    assert "not a valid tool" in answer["rows"][2]["cells"][2]["detail"]


def test_a_result_that_a_log_lacks_is_no_frameworks_exception(ask):
    draft = {**SCRIPT, "tools": "", "recorded": [{"tool": "calc", "input": "1/0"}]}
    table = headlines(ask("preset-script", draft=draft))
    assert table["step-1"] == ["Not known"] * 5
    assert table["end"] == ["Answers", "Not known", "Not known", "Answers", "Not known"]


def test_a_long_script_shows_where_each_run_fails_and_ends(ask):
    replies = [f"Action: calc[{n}]" for n in range(60)]
    replies[3] = "Action: calculator[1]"
    table = headlines(ask("preset-script", draft={**SCRIPT, "replies": replies}))
    assert list(table) == ["end", "cost", *(f"step-{n}" for n in (4, 10, 15, 50, 60))]


@pytest.mark.parametrize("changes", [{"replies": []}, {"replies": [""]}, {"tools": ""}])
def test_an_unfinished_script_still_has_a_table(ask, changes):
    answer = ask("preset-script", draft={**SCRIPT, **changes}, preset="classic")
    assert all(headlines(answer)["end"])


@pytest.mark.parametrize("changes", [{"policy": {"window": 0}}, {"replies": 3}, {"tools": "def ("}])
def test_a_script_that_cannot_run_says_why(ask, changes):
    assert ask("preset-script", draft={**SCRIPT, **changes})["problem"]["message"]


def test_trusted_tools_wait_for_a_click_and_a_cell_does_not_run_them_again(visiting):
    opened = []
    ask = visiting(tools=ToolRunner(Sandbox, lambda code: opened.append(code) or Sandbox(code)))
    assert ask("preset-script", draft=SCRIPT)["problem"]["kind"] == "consent"
    assert not opened
    ask("preset-script", draft=SCRIPT, go=True)
    assert ask("preset-script", draft=SCRIPT, preset="langgraph")["run"]
    assert len(opened) == len(PRESETS)


def test_a_busy_sandbox_does_not_spoil_the_table_for_later_visitors(visiting, monkeypatch):
    class Busy(Sandbox):
        def call(self, state, call):
            return Result("the sandbox is busy", Failure("unavailable", "RuntimeError")), state

    monkeypatch.setattr(presets, "_fault_rows", {})
    assert "the sandbox is busy" in visiting(tools=ToolRunner(Busy))("preset-faults")["error"]
    [row] = [row for row in visiting()("preset-faults")["rows"] if row["name"] == "tool-raises"]
    assert row["cells"][-1]["headline"] == "Raises ZeroDivisionError"
