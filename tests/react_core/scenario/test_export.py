import ast
import json
import runpy
import subprocess
import sys
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import react_core
from playground.engine import bundled
from react_core.diagnostics.findings import find
from react_core.diagnostics.findings.finding import Finding
from react_core.logs import import_runs
from react_core.scenario.build import play
from react_core.scenario.export import as_chat_line, as_markdown, as_python, as_text
from react_core.scenario.load import load_data
from tests.react_core.logs.replaying import calls, only_run

EXAMPLES = {name: example.scenario for name, example in bundled.examples().items()}
TRICKY = st.lists(
    st.sampled_from(
        [
            *["\n", " ", "'", '"', "'''", "\\", "`", "```", "~~~", "#", "*", "_", "-", "1.", "é"],
            *["<b>", "[a](b)", "&amp;", "{x}", "Model  ", "Rules  {}", "Question: ", "12:00 "],
            *["Thought: ", "Action: a[b]", "Observation: ", "Final Answer: ", "Error: ", "\t"],
        ]
    ),
    max_size=8,
).map("".join)


@cache
def played(name):
    return play(EXAMPLES[name])


def steps_of(run):
    return [entry.text for step in run.steps for entry in step.entries]


# A transcript of code lacks the calls that the code made, so it cannot be replayed.
REPLAYABLE = [name for name, scenario in EXAMPLES.items() if scenario.format != "code"]


def test_the_text_of_a_run_in_code_has_its_answer_and_is_refused_as_a_log():
    text = as_text(played("code-as-actions"))
    assert "\nAnswer Lima\n" in text
    with pytest.raises(ValueError, match="open its scenario"):
        import_runs(text)


@pytest.mark.parametrize("name", REPLAYABLE)
def test_text_imports_back_to_the_same_runs(name):
    trace = played(name)
    imported = import_runs(as_text(trace))
    parts = [part for part in trace.parts if part.run.steps]
    for part, run in zip(parts, imported.runs, strict=True):
        again = play(run.scenario).parts[0].run
        waits = ["Observation: Error: this call was never recorded"] * (part.run.stop == "waiting")
        assert (again.question, steps_of(again)) == (part.run.question, steps_of(part.run) + waits)
        # No time passes in a replay, and nobody is asked.
        if part.run.stop not in ("time-limit", "waiting"):
            assert (again.stop, again.answer) == (part.run.stop, part.run.answer)


@pytest.mark.parametrize("name", REPLAYABLE)
def test_chat_lines_import_back_to_the_same_conversation(name):
    trace = played(name)
    lines = as_chat_line(trace).split("\n")
    assert len(lines) == len(trace.parts)
    for part, line in zip(trace.parts, lines, strict=True):
        run = part.run
        # The messages cannot say how a run ended, nor what a strategy put ahead of it.
        if run.stop == "answered" and len(trace.parts) == 1:
            again = play(only_run(line).scenario)
            assert json.loads(as_chat_line(again))["messages"] == json.loads(line)["messages"]
            assert [made[1:] for made in calls(again)] == [made[1:] for made in calls(trace)]


@given(TRICKY, st.lists(TRICKY, min_size=1, max_size=3), TRICKY)
def test_no_text_confuses_the_text_export(question, replies, result):
    recorded = [{"tool": "a", "input": "b", "observation": result}] * 3
    data = {"question": question, "replies": ["Action: a[b]", *replies], "recorded": recorded}
    trace = play(load_data(data))
    again = play(only_run(as_text(trace)).scenario)
    assert (again.transcript, again.answer) == (trace.transcript, trace.answer)


@pytest.mark.parametrize(
    ("last", "policy"),
    [
        ("Action: a[fails]", {"on_tool_error": "abort"}),
        ("Action: z[b]", {"on_unknown_tool": "abort"}),
        ("Hm", {"on_malformed": "abort"}),
        ("Action: a[b]", {"max_repeats": 2}),
        ("Action: a[b]", {"on_limit": "say", "tool_error_text": "Oops: {error}"}),
        ("Action: a[b]", {"on_limit": "ask"}),
        ("Action: a[b]", {"answer_tools": ["a"]}),
    ],
)
def test_text_keeps_the_way_a_run_ended(last, policy):
    recorded = [
        {"tool": "a", "input": "b", "observation": "c"},
        {"tool": "a", "input": "fails", "observation": "no", "error": "KeyError"},
    ]
    replies = ["Action: a[b]", last, "Final Answer: d"]
    data = {"question": "q", "replies": replies, "max_steps": 2, "recorded": recorded}
    trace = play(load_data({**data, "policy": policy}))
    again = play(only_run(as_text(trace)).scenario)
    assert as_text(again) == as_text(trace)
    assert (again.stop, again.answer) == (trace.stop, trace.answer)


def test_a_native_run_has_real_tool_calls():
    function = {"name": "add", "arguments": '{"a": 1}'}
    asks = {"role": "assistant", "content": None}
    asks["tool_calls"] = [{"id": "x", "type": "function", "function": function}]
    data = {"question": "q", "format": "native", "instructions": "Be brief."}
    tools = "def add(a: int):\n    return a + 1"
    trace = play(load_data({**data, "replies": [json.dumps(asks), "2"], "tools": tools}))
    chat = json.loads(as_chat_line(trace))
    assert chat["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "q"},
        asks,
        {"role": "tool", "tool_call_id": "x", "content": "2"},
        {"role": "assistant", "content": "2"},
    ]
    assert chat["tools"][0]["function"]["parameters"]["properties"] == {"a": {"type": "integer"}}


@given(TRICKY)
def test_no_text_becomes_markdown(text):
    words = " ".join(text.split())
    reply = f"Final Answer: a\n{text}"
    scenario = load_data({"question": "q", "replies": [reply], "description": text, "title": "t"})
    finding = Finding("malformed", 1, f"t {text}", text)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(as_markdown(scenario, play(scenario), [finding]))
    fenced = [token.content for token in tokens if token.type == "fence"]
    assert fenced == ["Question: q\n", f"{reply}\n", "a\n"]
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h2"]
    if words:
        only_text = [
            "".join(child.content for child in token.children)
            for token in tokens
            if token.type == "inline" and {child.type for child in token.children} == {"text"}
        ]
        assert only_text.count(words) == 2


def test_markdown_shows_each_finding_at_its_step():
    trace = played("divide-by-zero")
    page = as_markdown(EXAMPLES["divide-by-zero"], trace, find(trace))
    assert page.index("## Step 1") < page.index("`tool-error`") < page.index("## Step 2")


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_python_program_gives_the_same_answer(name, tmp_path, capsys):
    source = as_python(EXAMPLES[name])
    (imported,) = [
        n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.ImportFrom | ast.Import)
    ]
    assert imported.module == "react_core"
    assert {alias.name for alias in imported.names} <= set(react_core.__all__)
    (tmp_path / "agent.py").write_text(source, encoding="utf-8")
    runpy.run_path(str(tmp_path / "agent.py"), run_name="__main__")
    trace = played(name)
    assert capsys.readouterr().out.endswith(f"Stop: {trace.stop}\nAnswer: {trace.answer}\n")


@given(TRICKY | st.text(), TRICKY | st.text())
def test_no_text_becomes_python(tools, reply):
    scenario = load_data({"title": reply, "question": "q", "replies": [reply], "tools": tools})
    names = {"__name__": "imported"}
    exec(as_python(scenario), names)
    assert load_data(names["SCENARIO"]) == scenario


def test_the_programs_tools_still_run_in_the_sandbox(tmp_path):
    tools = "def save(name):\n    open(name, 'w').write('x')"
    replies = ["Action: save[made.txt]", "Final Answer: done"]
    source = as_python(load_data({"question": "q", "replies": replies, "tools": tools}))
    (tmp_path / "agent.py").write_text(source, encoding="utf-8")
    ran = subprocess.run([sys.executable, "agent.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "Observation: None" in ran.stdout and ran.stdout.endswith("Answer: done\n")
    assert not (tmp_path / "made.txt").exists()


def test_no_export_carries_a_terminals_escapes(capsys):
    scenario = load_data({"question": "\x1b[2J?", "replies": ["Final Answer: \x1b]0;x\x07"]})
    trace = play(scenario)
    exec(as_python(scenario), {"__name__": "__main__"})
    texts = [as_text(trace), as_markdown(scenario, trace, []), capsys.readouterr().out]
    assert all("\x1b" not in text and "\\x1b[2J" in text for text in texts)
