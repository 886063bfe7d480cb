"""`react-playground run`"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from playground.cli import options
from playground.cli.common import (
    FAILED_CHECK,
    UNUSABLE,
    check_record,
    complain,
    using,
    write_keeping_old,
)
from playground.cli.printing import StepPrinter, print_run
from playground.engine.host import Host, ModelServer
from react_core import limits
from react_core.agent import Ended, Request
from react_core.errors import InputError
from react_core.models.live import STOPPED, Live
from react_core.models.scripted import end_of_script
from react_core.run import Reply
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.load import load_text
from react_core.scenario.mistakes import line_of
from react_core.scenario.recorded import with_new_replies
from react_core.scenario.save import to_toml
from react_core.scenario.text import read_file
from react_core.tools.source import SourceError


def run(
    files: Annotated[list[Path], typer.Argument(help="Scenario files.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a file.")] = False,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Take replies from this OpenAI-compatible server instead of the script. "
            "Its key, if it needs one, is OPENAI_API_KEY.",
        ),
    ] = None,
    model: options.ModelName = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="With --base-url: save the scenario with the model's replies as its script.",
            readable=False,
        ),
    ] = None,
    wikipedia: options.WikipediaFlag = False,
    wikipedia_url: options.WikipediaUrl = None,
    trusted: options.TrustedFlag = False,
    tool_seconds: options.ToolSeconds = None,
    tool_megabytes: options.ToolMegabytes = None,
) -> None:
    """Run scenarios, and print each transcript with its findings.

    Exits 0 when every file ran, 1 when an [expect] failed, 2 when a file could not be used
    or a live model failed.
    """
    host = Host(
        options.choose_tools(trusted, tool_seconds, tool_megabytes),
        wikipedia=options.choose_wikipedia(wikipedia, wikipedia_url),
    )
    server = options.choose_model(base_url, model)
    if record:
        if not server:
            raise InputError("a live model needs both --base-url and --model")
        if len(files) > 1:
            raise InputError("--record saves one scenario, so give one file to run")
        check_record(record, files[0])
    live = _LiveModel(server, record) if server else None
    raise typer.Exit(max([_run_file(file, host, as_json, live) for file in files]))


def _run_file(file: Path, host: Host, as_json: bool, live: _LiveModel | None) -> int:
    try:
        text = read_file(file, limits.SCENARIO_BYTES)
        scenario = load_text(text)
        if live:
            scenario = scenario.model_copy(update={"replies": []})
        agent = host.agent(scenario, live or end_of_script)
    except InputError as error:
        complain(file, _with_file_line(error, text) if isinstance(error, SourceError) else error)
        return UNUSABLE

    heading = f"{scenario.title} ({file})" if scenario.title else str(file)
    printer = StepPrinter(heading) if live and not as_json else None
    result = evaluate(scenario, replace(agent, on_run=printer.show if printer else None))
    if as_json:
        typer.echo(json.dumps({"file": str(file), **result.report()}))
    elif printer:
        printer.conclude(result)
    else:
        print_run(heading, result)
    for warning in result.warnings:
        complain(file, warning)
    if live and not live.conclude(file, result):
        return UNUSABLE
    if (verdict := result.verdict) and verdict.status == "broken":
        complain(file, verdict.why)
        return UNUSABLE
    if verdict and verdict.status == "other-task":
        complain(file, f"{verdict.why} To judge this task by it, delete `goal.written_for`.")
    failures = result.unmet()
    for failure in failures:
        complain(file, failure)
    return FAILED_CHECK if failures else 0


def _with_file_line(error: SourceError, text: str) -> str:
    """Add the error's line in the file, which is known if `tools` starts on a line of its own."""
    key_line = line_of(text, ["tools"])
    if error.line and key_line and text.split("\n")[key_line - 1].endswith(("'''", '"""')):
        return f"line {key_line + error.line}, which is {error}"
    return str(error)


class _LiveModel:
    """Warns once, reports a failure, and records the replies."""

    def __init__(self, server: ModelServer, record: Path | None) -> None:
        self._live = Live(server.base_url, server.model, server.api_key)
        self._name, self._record = server.model, record
        self._failed = self._warned = False

    def __call__(self, request: Request) -> Reply | Ended:
        try:
            reply = self._live(request)
        except KeyboardInterrupt:
            # Like the page's Stop button, Ctrl-C keeps the steps so far.
            self._live.cancel()
            reply = Ended("aborted", STOPPED)
        self._failed = isinstance(reply, Ended)
        if isinstance(reply, Reply) and reply.note and not self._warned:
            self._warned = True
            typer.echo(reply.note, err=True)
        return reply

    def conclude(self, file: Path, result: Evaluation) -> bool:
        """Report a failure and save the recording. False if the model failed."""
        failed, self._failed = self._failed, False
        if failed:
            complain(file, result.trace.reason)
        if self._record and not result.trace.steps:
            complain(self._record, "not written, because the model gave no reply")
        elif self._record:
            with using(self._record):
                text = to_toml(with_new_replies(result.scenario, result.trace, self._name))
                write_keeping_old(self._record, text.encode())
        return not failed
