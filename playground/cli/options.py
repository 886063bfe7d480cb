"""The options that several commands share: where tools run, Wikipedia, and a live model."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import flag, option
from playground.engine.host import ModelServer, ToolRunner
from playground.server.addresses import is_loopback
from react_core import limits
from react_core.errors import InputError
from react_core.tools.builtin.wikipedia import ENGLISH_WIKIPEDIA, Wikipedia
from react_core.tools.sandbox import Sandbox
from react_core.tools.trusted import Trusted

TrustedFlag = Annotated[
    bool, flag("--trusted", "Run tools in full CPython, with your files and network.")
]
ToolSeconds = Annotated[
    float | None, option("N", "With --trusted: the time limit of one call.", min=0.01)
]
ToolMegabytes = Annotated[
    int | None, option("N", "With --trusted: the memory limit of one call.", min=1)
]
WikipediaFlag = Annotated[
    bool, flag("--wikipedia", "Let the built-in search and lookup call Wikipedia.")
]
WikipediaUrl = Annotated[
    str | None, option("URL", "The api.php of another MediaWiki site to call.")
]
ModelName = Annotated[str | None, option("NAME", "With --base-url: the model to ask.")]
KeyVariable = Annotated[
    str | None, option("NAME", "With --base-url: the variable that holds its key.")
]
Course = Annotated[Path | None, option("DIR", "Teach this pack, not the bundled course.")]


def choose_tools(trusted: bool, seconds: float | None, megabytes: int | None) -> ToolRunner:
    if not trusted:
        if seconds or megabytes:
            raise InputError("--tool-seconds and --tool-megabytes need --trusted")
        return ToolRunner(Sandbox)
    seconds, megabytes = seconds or limits.CALL_SECONDS, megabytes or limits.CALL_MEGABYTES
    # A longer call would otherwise use up the whole run's time at once.
    seconds_a_run = limits.RUN_TOOL_SECONDS * max(1, seconds / limits.CALL_SECONDS)
    return ToolRunner(
        Sandbox, partial(Trusted, seconds=seconds, megabytes=megabytes), seconds_a_run
    )


def choose_wikipedia(allowed: bool, api_url: str | None) -> Wikipedia | None:
    if not (allowed or api_url):
        return None
    contact = os.environ.get("WIKIPEDIA_CONTACT", "")
    wikipedia = Wikipedia(api_url or ENGLISH_WIKIPEDIA, contact=contact)
    if wikipedia.advice_on_rate:
        typer.echo(wikipedia.advice_on_rate, err=True)
    return wikipedia


def choose_model(
    base_url: str | None, model: str | None, key_env: str | None
) -> ModelServer | None:
    if base_url is None and model is None and key_env is None:
        return None
    if base_url is None or model is None:
        raise InputError("a live model needs both --base-url and --model")
    key = os.environ.get(key_env or "OPENAI_API_KEY")
    if key_env and not key:
        raise InputError("--key-env takes the name of a variable, and that one is not set")
    if key and not (key_env or _is_meant_for_openai_key(base_url)):
        note = "OPENAI_API_KEY is not sent to this server. If it needs a key, use --key-env NAME."
        typer.echo(note, err=True)
        key = None
    return ModelServer(base_url, model, key)


def _is_meant_for_openai_key(base_url: str) -> bool:
    import httpx  # slow to load, and most runs have no live model

    with suppress(httpx.InvalidURL):
        url = httpx.URL(base_url)
        is_openai = url.scheme == "https" and f".{url.host}".endswith(".api.openai.com")
        if is_openai or is_loopback(url.host):
            return True
        own = httpx.URL(os.environ.get("OPENAI_BASE_URL", ""))
        return (url.scheme, url.netloc) == (own.scheme, own.netloc)
    return False
