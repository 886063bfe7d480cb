import os
import shlex
import subprocess
import sys
import tomllib
from http.client import IncompleteRead
from pathlib import Path

import pytest

from react_core import run_scenario
from react_core.testing.scripted_model import ScriptedModel
from tests.react_core.testing.standin.client import chat, post

ROOT = Path(__file__).parents[1]
SUITE = """
import asyncio, os, sys
from http.client import HTTPConnection
import pytest
from tests.react_core.testing.standin.client import chat

LOADED = {"react_core.scenario", "playground", "pydantic"} & set(sys.modules)
CALL = {"tool": "divide", "arguments": {"a": 12, "b": 0}}

def agent(url):
    messages = [{"role": "user", "content": "12 / 0?"}]
    while "tool_calls" in (reply := chat(url, messages)["message"]):
        told = {"tool_call_id": reply["tool_calls"][0]["id"], "content": "Error: by zero"}
        messages += [reply, {"role": "tool", **told}]
    return reply["content"]

def test_nothing_heavy_is_loaded_before_use():
    assert not LOADED

def test_replies(scripted_model):
    model = scripted_model([CALL, {"rules": [{"contains": "zero", "reply": "No."}], "default": ""}])
    assert asyncio.run(asyncio.to_thread(agent, os.environ["OPENAI_BASE_URL"])) == "No."
    assert (model.run.answer, len(model.run.steps), len(model.requests)) == ("No.", 2, 2)
    assert ("tool-error", 1) in [(found["code"], found["step"]) for found in model.findings]

def test_a_file(scripted_model, tmp_path):
    (tmp_path / "s.toml").write_text('question = "q"\\nreplies = ["Hello."]')
    assert agent(scripted_model(tmp_path / "s.toml").base_url) == "Hello."
    with pytest.raises(ValueError, match="gone.toml: the file cannot be read"):
        scripted_model("gone.toml")
    with pytest.raises(ValueError, match="Replies go in a list"):
        scripted_model("Hello.")
    with pytest.raises(ValueError, match='A call is {"tool"'):
        scripted_model([{"name": "divide", "args": {}}])

def test_a_typed_answer(scripted_model):
    model = scripted_model([{"tool": "final_result", "arguments": {"n": 3}}])
    chat(model.base_url, [{"role": "user", "content": "12 / 4?"}])
    assert (model.run.answer, model.findings) == ('{"n": 3}', [])

def test_no_connection_outlives_an_event_loop(scripted_model):
    connection = HTTPConnection(scripted_model([]).base_url.split("/")[2])
    connection.request("GET", "/health")
    assert connection.getresponse().will_close

def test_the_environment_is_put_back():
    assert os.environ["OPENAI_API_KEY"] == "mine"

def test_that_fails(scripted_model):
    assert agent(scripted_model([CALL, "It is 4."]).base_url) == "No."

def test_that_fails_before_any_request(scripted_model):
    scripted_model(["Hello."]).run
"""


def test_the_fixture_under_xdist(tmp_path):
    (tmp_path / "test_mine.py").write_text(SUITE, "utf-8")
    plugins = ["-p", "react_core.testing.plugin", "-p", "xdist.plugin", "-n", "1"]
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OPENAI_API_KEY": "mine"}
    printed = subprocess.run(
        [sys.executable, "-m", "pytest", *plugins, f"--basetemp={tmp_path / 'a b'}"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT), **variables},
        capture_output=True,
        text=True,
    ).stdout
    assert "2 failed, 6 passed" in printed, printed
    assert "Error: by zero" in printed and "The agent got no reply" in printed
    [opening] = [line for line in printed.splitlines() if line.startswith("Step through it: ")]
    *command, saved = shlex.split(opening.partition(": ")[2])
    assert (command, run_scenario(saved)["answer"]) == (["react-playground", "serve"], "It is 4.")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"content": "It is", "finish_reson": "length"}, "unknown key 'finish_reson'"),
        ({"tool": "divide", "args": {"a": 1}}, "unknown key 'args'"),
        ({"tool_calls": [{"tool": "divide", "arguments": {}}]}, "is no message"),
        ({"tool_calls": [{"name": "divide", "args": {}}]}, "is no message"),
        ({"content": {"answer": 3}}, "is no message"),
        ({"status": 200}, "bad 'status'"),
        ({"status": 429, "content": "Hi"}, "is no error"),
    ],
)
def test_a_reply_that_would_be_misread_is_refused(reply, said):
    with pytest.raises(ValueError, match=said):
        ScriptedModel([reply], Path)


def test_a_call_keeps_the_words_beside_it_and_an_sdks_empty_keys_do_no_harm():
    reply = {"tool": "divide", "arguments": "{", "content": "Let me see", "refusal": None}
    model = ScriptedModel([reply], Path)
    with model.server:
        sent = chat(model.base_url, [{"role": "user", "content": "12 / 4?"}])["message"]
    assert sent["content"] == "Let me see"
    assert sent["tool_calls"][0]["function"] == {"name": "divide", "arguments": "{"}


def test_installing_the_package_registers_the_plugin():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    [module] = project["project"]["entry-points"]["pytest11"].values()
    package = module.partition(".")[0]
    assert package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]


def test_entries_that_say_what_the_server_does(scripted_model):
    usage = {"prompt_tokens": 7, "completion_tokens": 2}
    entries = [{"status": 429, "retry_after": 0}, {"content": "Hi", "drop": True}]
    entries += [{"refusal": "No.", "usage": usage, "delay": 0.01}]
    model = scripted_model(entries, then="Again.")
    url, asked = f"{model.base_url}/chat/completions", [{"role": "user", "content": "?"}]
    assert post(url, {"messages": asked})[0] == 429
    with pytest.raises(IncompleteRead):
        chat(model.base_url, asked)
    _, body = post(url, {"messages": asked})
    assert (body["choices"][0]["message"]["refusal"], body["usage"]["total_tokens"]) == ("No.", 9)
    assert [chat(model.base_url, asked)["message"]["content"] for _ in "12"] == ["Again."] * 2


@pytest.mark.parametrize(("question", "reply"), [("One?", "First."), ("Two?", "Second.")])
def test_a_later_turns_file_serves_each_turn_its_own_replies(scripted_model, question, reply):
    earlier = [{"author": "you", "text": "One?"}, {"author": "model", "text": "First."}]
    model = scripted_model({"question": "Two?", "earlier": earlier, "replies": ["Second."]})
    asked = [{"role": "user", "content": question}]
    assert chat(model.base_url, asked)["message"]["content"] == reply


def test_an_answer_that_shows_code_is_no_action(scripted_model):
    model = scripted_model([answer := "Like this:\n```python\nsort(names)\n```"])
    chat(model.base_url, [{"role": "user", "content": "How do I sort?"}])
    assert model.run.answer == answer
