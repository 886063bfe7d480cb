"""The options that several commands share: where tools run, Wikipedia, and a live model."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from playground.engine.host import ModelServer, ToolRunner
from react_core import limits
from react_core.errors import InputError
from react_core.tools.builtin.wikipedia import ENGLISH_WIKIPEDIA, Wikipedia
from react_core.tools.sandbox import Sandbox
from react_core.tools.trusted import Trusted

TrustedFlag = Annotated[
    bool,
    typer.Option("--trusted", help="Run tools in full CPython, with your files and network."),
]
ToolSeconds = Annotated[
    float | None,
    typer.Option(metavar="N", min=0.01, help="With --trusted: the time limit of one call."),
]
ToolMegabytes = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="With --trusted: the memory limit of one call."),
]
WikipediaFlag = Annotated[
    bool, typer.Option("--wikipedia", help="Let the built-in search and lookup call Wikipedia.")
]
WikipediaUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="The api.php of another MediaWiki site to call.")
]
ModelName = Annotated[
    str | None, typer.Option(metavar="NAME", help="With --base-url: the model to ask.")
]
Course = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Teach this pack, not the bundled course.")
]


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


def choose_model(base_url: str | None, model: str | None) -> ModelServer | None:
    if base_url is None and model is None:
        return None
    if base_url is None or model is None:
        raise InputError("a live model needs both --base-url and --model")
    return ModelServer(base_url, model, os.environ.get("OPENAI_API_KEY"))
