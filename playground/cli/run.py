"""`react-playground run`"""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import (
    FAILED_CHECK,
    UNUSABLE,
    ToolMegabytes,
    ToolSeconds,
    TrustedFlag,
    WikipediaFlag,
    WikipediaUrl,
    choose_tools,
    choose_wikipedia,
    complain,
)
from playground.cli.live_model import LiveModel, choose_live_model
from playground.cli.printing import StepPrinter, print_trace
from playground.engine.host import Host
from react_core import limits
from react_core.diagnostics.findings import find
from react_core.errors import InputError
from react_core.models.scripted import end_of_script
from react_core.scenario.build import play
from react_core.scenario.load import load_text
from react_core.scenario.mistakes import line_of
from react_core.scenario.report import report, unmet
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
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --base-url: the model to ask.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="With --base-url: save the scenario with the model's replies as its script.",
            readable=False,
        ),
    ] = None,
    wikipedia: WikipediaFlag = False,
    wikipedia_url: WikipediaUrl = None,
    trusted: TrustedFlag = False,
    tool_seconds: ToolSeconds = None,
    tool_megabytes: ToolMegabytes = None,
) -> None:
    """Run scenarios, and print each transcript with its findings.

    Exits 0 when every file ran, 1 when an [expect] failed, 2 when a file could not be used
    or a live model failed.
    """
    host = Host(
        choose_tools(trusted, tool_seconds, tool_megabytes),
        wikipedia=choose_wikipedia(wikipedia, wikipedia_url),
    )
    live = choose_live_model(base_url, model, record, files)
    raise typer.Exit(max([_run_file(file, host, as_json, live) for file in files]))


def _run_file(file: Path, host: Host, as_json: bool, live: LiveModel | None) -> int:
    try:
        text = read_file(file, limits.FILE_BYTES)
        scenario = load_text(text)
        if live:
            scenario = scenario.model_copy(update={"replies": []})
        agent = host.agent(scenario, live or end_of_script)
    except InputError as error:
        complain(file, _placed(error, text) if isinstance(error, SourceError) else error)
        return UNUSABLE

    heading = f"{scenario.title} ({file})" if scenario.title else str(file)
    printer = StepPrinter(heading) if live and not as_json else None
    trace = play(scenario, replace(agent, on_run=printer.show if printer else None))
    findings = find(trace)
    if as_json:
        typer.echo(json.dumps({"file": str(file), **report(trace, findings)}))
    elif printer:
        printer.conclude(trace, findings)
    else:
        print_trace(heading, trace, findings)
    if live and not live.conclude(file, scenario, trace):
        return UNUSABLE
    if (verdict := trace.verdict) and verdict.status == "broken":
        complain(file, verdict.why)
        return UNUSABLE
    if verdict and verdict.status == "other-task":
        complain(file, f"{verdict.why} To judge this task by it, delete `goal.written_for`.")
    failures = unmet(scenario.expect, trace, findings)
    for failure in failures:
        complain(file, failure)
    return FAILED_CHECK if failures else 0


def _placed(error: SourceError, text: str) -> str:
    """With the line in the file too, where `tools` starts on a line of its own."""
    key_line = line_of(text, ["tools"])
    if error.line and key_line and text.split("\n")[key_line - 1].endswith(("'''", '"""')):
        return f"line {key_line + error.line}, which is {error}"
    return str(error)
