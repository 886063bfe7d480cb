"""What holds for every kind of log: how it was saved, and bad input."""

import json
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core import limits
from react_core.errors import InputError
from react_core.logs import KINDS, import_bytes, import_runs
from react_core.scenario.export import as_text
from tests.react_core.logs.replaying import (
    CLASSIC,
    PAPER,
    calls,
    essence,
    only_run,
    replay,
)
from tests.react_core.logs.test_chats import CHAT
from tests.react_core.logs.test_langchain_log import sample


def notebook(*cells):
    code = [{"cell_type": "code", "source": [CLASSIC], "outputs": cell} for cell in cells]
    return json.dumps({"cells": code, "nbformat": 4}, indent=1)


def stream(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text.splitlines(keepends=True)}


PRETTY = """\
================================ Human Message =================================

What is the capital of France?
================================== Ai Message ==================================
Tool Calls:
  search (a)
 Call ID: a
  Args:
    query: France
================================= Tool Message =================================
Name: search

Its capital is Paris.
================================== Ai Message ==================================

It is Paris.
"""
STATE = """\
{'messages': [HumanMessage(content='Is it in France?'),
              AIMessage(content='', tool_calls=[{'name': 'map', 'args': {}, 'id': 'a'}]),
              ToolMessage(content='It is.', tool_call_id='a'),
              AIMessage(content='Yes, it is.')]}
"""


@cache
def logs():
    return {
        "classic": CLASSIC,
        "paper": PAPER,
        "coloured": sample("several lines").text,
        "colourless": sample("several lines").colourless,
        "legacy": sample("unknown tool", "legacy").text,
        "traceback": sample("tool raises").text,
        "messages": json.dumps(CHAT, indent=2),
        "pretty": PRETTY,
        "state": STATE,
        "notebook": notebook([stream(PAPER)]),
        "export": as_text(replay(import_runs(PAPER).runs[1])),
    }


NAMES = ["classic", "paper", "coloured", "colourless", "legacy", "traceback", "messages"]
NAMES += ["pretty", "state", "notebook", "export"]
MARGINS = {
    "spaces": lambda n: "    ",
    "tab": lambda n: "\t",
    "quoted": lambda n: "> ",
    "time": lambda n: f"[12:{n // 60:02}:{n % 60:02}] ",
    "iso": lambda n: f"2024-05-01T09:00:{n % 60:02}.{n:07}Z ",
    "logging": lambda n: f"2024-05-01 09:00:00,{n:03} - agent - {('INFO', 'DEBUG')[n % 2]} - ",
    "padded level": lambda n: f"09:00:{n % 60:02} {('INFO', 'WARNING')[n % 2]:8}",
    "syslog": lambda n: f"May {9 + n // 4:2} 09:00:00 box agent[{n}]: ",
    "seconds": lambda n: f"[{n * 1.7:8.3f}] ",
    "container": lambda n: "agent-1  | ",
    "time and spaces": lambda n: f"9:00:{n % 60:02} PM\t    ",
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("margin", MARGINS)
def test_a_margin_changes_nothing(name, margin):
    lines = logs()[name].splitlines()
    text = "".join(f"{MARGINS[margin](n)}{line}\n" for n, line in enumerate(lines))
    clean, dressed = import_runs(logs()[name]), import_runs(text)
    assert (essence(dressed), dressed.set_aside) == (essence(clean), clean.set_aside)


@pytest.mark.parametrize(
    "name", ["classic", "coloured", "colourless", "messages", "pretty", "state"]
)
@pytest.mark.parametrize(("old", "new"), [("\n", "   \n"), (" ", "\u00a0")], ids=["padded", "nbsp"])
def test_spaces_that_copying_changed_change_nothing(name, old, new):
    text = logs()[name]
    assert essence(import_runs(text.replace(old, new))) == essence(import_runs(text))


def test_a_no_break_space_in_a_tools_text_is_kept():
    trace = replay(only_run(CLASSIC.replace("is Paris", "is\u00a0Paris")))
    assert calls(trace)[0][2].endswith("is\u00a0Paris.")


@pytest.mark.parametrize("name", ["classic", "colourless"])
def test_a_loggers_colours_change_nothing(name):
    text = "".join(f"\x1b[32m{line}\x1b[0m\n" for line in logs()[name].splitlines())
    assert essence(import_runs(text)) == essence(import_runs(logs()[name]))


def test_a_logger_that_stamps_only_a_records_first_line():
    text = CLASSIC.replace("Thought", "12:00:01 INFO llm: Thought")
    text = text.replace("Question", "12:00:00 INFO main: Question")
    text = text.replace("Observation", "12:00:02 INFO tools: Observation")
    assert essence(import_runs(text)) == essence(import_runs(CLASSIC))


def test_one_indented_label_is_the_models_mistake():
    text = "Question: q\n  Action: a[b]\nObservation: Invalid format.\nFinal Answer: c"
    assert only_run(text).scenario.replies[0] == "  Action: a[b]"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_windows_files_change_nothing(name, encoding):
    text = logs()[name].replace("France", "Françe")
    saved = text.replace("\n", "\r\n")
    assert (
        import_bytes(saved.encode(encoding)) == import_runs("\ufeff" + saved) == import_runs(text)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_inside_a_character_keeps_its_steps(encoding):
    data = "Action: a[é]\nObservation: ü\nThought: …".encode(encoding)[:-1]
    assert calls(replay(import_bytes(data).runs[0])) == [("a", "é", "ü")]


def test_a_notebooks_outputs_are_read_and_its_code_is_not():
    halves = [stream(PAPER[:200]), stream("a warning\n", "stderr"), stream(PAPER[200:])]
    crash = [
        stream(sample("tool raises").text.partition("Traceback")[0]),
        {"output_type": "error", "ename": "KeyError", "evalue": "'x'", "traceback": []},
    ]
    result = {"output_type": "execute_result", "data": {"text/plain": ["{'input': 'Why?'}"]}}
    imported = import_runs(notebook(halves, [], crash, [stream(sample("healthy").text), result]))
    assert imported.kind == "notebook"
    assert essence(imported)[:2] == essence(import_runs(PAPER))
    assert [replay(run).stop for run in imported.runs[2:]] == ["aborted", "answered"]
    assert imported.runs[3].scenario.question == "Why?"
    assert "a warning" in [line.text for line in imported.set_aside]


def test_a_colour_code_that_a_notebook_spells_out_does_not_break_it():
    text = notebook([stream(sample("healthy").text)], [stream("print('\\033[1m')")])
    assert essence(import_runs(text)) == essence(import_runs(sample("healthy").text))


def test_a_cut_off_notebook_keeps_its_runs():
    text = logs()["notebook"]
    imported = import_runs(text[: text.index("I cannot tell")])
    assert [replay(run).stop for run in imported.runs] == ["answered", "script-ended"]
    assert "notebook is cut off" in imported.notes[0]


@pytest.mark.parametrize(
    ("data", "kind", "message"),
    [
        (b"", "auto", "found no run; expected one of these"),
        (b"Dear all,\nthe meeting is at 12:00.", "auto", "found no run; expected one of these"),
        (b'{"a": 1}', "messages", 'expected a JSON list of messages, each with a "role"'),
        (b"Hello", "langchain", "expected “> Entering new"),
        (CLASSIC.encode(), "notebook", "expected a Jupyter notebook"),
        (notebook([]).encode(), "auto", "expected a notebook with outputs"),
        (b"\nQuestion: why?\nThought: I", "auto", "line 2: this run is cut off"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "auto", "expected text.*binary"),
        (b"[" * 20_000 + b'{"role": "user"}', "messages", "nested too deeply"),
        pytest.param(b"\n" * 10_000_001, "auto", "limit of 10,000,000 lines", id="lines"),
        (b"Claim: a\n" * 50_001, "auto", "limit of 50,000 runs"),
        (CLASSIC.encode(), "yaml", "must be one of auto"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_bad_input_says_what_was_expected(data, kind, message):
    with pytest.raises(InputError, match=message):
        import_bytes(data, kind)


def test_the_size_limit_holds_for_files_and_for_pasted_text(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", 2_000_000)
    text = "x" * (limits.IMPORT_BYTES + 1)
    for read, given_text in ((import_runs, text), (import_bytes, text.encode())):
        with pytest.raises(InputError, match="limit of 2 MB"):
            read(given_text)


def test_nothing_in_a_log_is_executed(tmp_path):
    code = f"open({str(tmp_path / 'made')!r}, 'w')"
    rules = json.dumps({"format": "classic", "tools": code, "builtins": ["sql"]})
    texts = [
        f"You    Question: q\nModel  Final Answer: a\nRules  {rules}",
        f"{CLASSIC}{{'gt_answer': {code}}}",
        f"> Entering new AgentExecutor chain...\n\nInvoking: `a` with `{code}`\n\n\nb",
    ]
    for text in texts:
        run = only_run(text)
        replay(run)
        assert (run.scenario.tools, run.scenario.builtins) == ("", [])
    assert list(tmp_path.iterdir()) == []


@st.composite
def damaged_logs(draw):
    """Stretches of real logs, cut anywhere and joined."""
    texts = st.sampled_from(NAMES).map(lambda name: logs()[name])
    text = draw(texts)
    for _ in range(draw(st.integers(0, 3))):
        other = draw(texts)
        at, start = draw(st.integers(0, len(text))), draw(st.integers(0, len(other)))
        inserted = other[start : start + draw(st.integers(0, 80))] + draw(st.text(max_size=3))
        text = text[:at] + inserted + text[at + draw(st.integers(0, 80)) :]
    return text[: draw(st.integers(0, 2 * len(text)))]


@settings(max_examples=300)
@given(damaged_logs(), st.sampled_from(["auto"] * 10 + list(KINDS)))
def test_any_damage_gives_runs_that_replay_or_a_message(text, kind):
    runs = []
    with suppress(InputError):
        runs = import_runs(text, kind).runs
    for run in runs:
        trace = replay(run)
        assert trace.stop and trace.steps
        assert [step.reply for step in trace.steps] == run.scenario.replies[: len(trace.steps)]
