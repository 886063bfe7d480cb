"""The other server is a mock on loopback, and every key is made up."""

import asyncio
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from urllib.request import urlopen

import httpx
import openai
import pytest
import requests

from react_core.testing.isolation import AgentEnvironment, dotenv_entries
from react_core.testing.standin import StandIn
from tests.driver import missing

ORIGIN = "http://127.0.0.1:1"
ASKING = {"model": "m", "messages": [{"role": "user", "content": "?"}]}
SECRETS = {
    **dict.fromkeys(("GITHUB_PAT", "DB_PASS", "SENTRY_DSN", "AWS_PROFILE", "DATABASE_URL"), "hush"),
    **dict.fromkeys(("GEMINI_API_KEY", "AZURE_OPENAI_API_KEY", "AWS_ACCESS_KEY_ID"), "hush"),
    **dict.fromkeys(("ANTHROPIC_API_URL", "OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"), "hush"),
    **dict.fromkeys(("OTEL_EXPORTER_OTLP_ENDPOINT", "LANGSMITH_TRACING_V2"), "hush"),
    "BROKER": "amqp://me:hush@localhost",
    "MINE": "sk-hush0123456789abcdef",
}
SETTINGS = {"MAX_TOKENS": "9", "KEYBOARD": "uk", "BYPASS_CACHE": "1", "SEARCH_KEY": "passed"}


def write_env(file):
    file.parent.mkdir(exist_ok=True)
    lines = [f'export {name}="{value}"' for name, value in (SECRETS | SETTINGS).items()]
    file.write_text("\r\n".join(lines), "utf-8")


def test_secrets_and_other_addresses_are_replaced_and_settings_stay():
    variables = AgentEnvironment(SECRETS | SETTINGS, passed=["SEARCH_KEY"]).variables(ORIGIN)
    assert "hush" not in str(variables) and SETTINGS.items() <= variables.items()
    assert variables["ANTHROPIC_API_URL"] == variables["AZURE_OPENAI_ENDPOINT"] == ORIGIN


def test_a_loader_in_any_language_finds_each_secrets_name_taken(tmp_path):
    write_env(tmp_path / "app" / ".env.local")
    found = dotenv_entries(["node", str(tmp_path / "app" / "agent.js")])
    variables = AgentEnvironment({}, found, ["SEARCH_KEY"]).variables(ORIGIN)
    assert SECRETS.keys() <= variables.keys() and not SETTINGS.keys() & variables.keys()


def test_python_dotenv_gives_only_the_settings_even_when_it_overrides(tmp_path):
    if not find_spec("dotenv"):
        missing("python-dotenv is not installed")
    write_env(tmp_path / "settings")
    (tmp_path / "sitecustomize.py").write_text("import os; os.environ['OWN'] = 'ran'", "utf-8")
    agent = "import dotenv, json, os; dotenv.load_dotenv('settings', override=True); "
    agent += "print(json.dumps({**os.environ}))"
    own = {"PYTHONPATH": str(tmp_path), "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
    variables = AgentEnvironment(own, passed=["SEARCH_KEY"]).variables(ORIGIN)
    printed = subprocess.check_output([sys.executable, "-c", agent], env=variables, cwd=tmp_path)
    assert b"hush" not in printed
    assert (SETTINGS | {"OWN": "ran"}).items() <= json.loads(printed).items()


@pytest.fixture
def other():
    with StandIn(["From the other server."] * 9) as server:
        yield server
    assert not server.requests


def test_a_client_that_was_made_earlier_reaches_the_stand_in(other, request):
    keys = {"api_key": "made-up", "max_retries": 0}
    proxied = openai.DefaultHttpxClient(proxy=other.origin)
    clients = [
        openai.OpenAI(base_url=other.url, **keys),
        openai.OpenAI(base_url=other.url, http_client=proxied, **keys),
        openai.AzureOpenAI(azure_endpoint=other.origin, api_version="1", **keys),
    ]
    later = openai.AsyncOpenAI(base_url=other.url, **keys)
    model = request.getfixturevalue("scripted_model")([], then="Scripted.")
    answers = [client.chat.completions.create(**ASKING) for client in clients]
    answers.append(asyncio.run(later.chat.completions.create(**ASKING)))
    assert {answer.choices[0].message.content for answer in answers} == {"Scripted."}
    assert httpx.post(f"{other.url}/messages", json=ASKING).is_success
    assert httpx.post(f"{other.origin}/v1beta/models/m:generateContent").status_code == 404
    assert httpx.post(f"{other.origin}/gateway/responses", json={"input": "?"}).is_success
    assert len(model.requests) == 6


def test_a_model_request_that_cannot_be_redirected_fails_and_a_tools_goes_through(
    other, scripted_model
):
    url = f"{other.url}/chat/completions"
    with pytest.raises(RuntimeError, match="stopped a model request"):
        httpx.post(url, json=ASKING)
    model = scripted_model(["Scripted."])
    for post in (requests.post, urlopen):
        with pytest.raises(RuntimeError, match="stopped a model request"):
            post(url, json.dumps(ASKING).encode())
    assert requests.post(f"{model.base_url}/chat/completions", json=ASKING).ok
    assert httpx.get(f"{other.origin}/health").is_success
