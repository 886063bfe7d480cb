"""`react-playground run`"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from playground.cli import options
from playground.cli.common import (
    FAILED_CHECK,
    UNUSABLE,
    argument,
    check_record,
    complain,
    flag,
    option,
    using,
    write_keeping_old,
)
from playground.engine import summary
from playground.engine.host import Host, ModelServer
from playground.engine.step_view import LONG_RUN, step_view
from react_core import limits
from react_core.agent import Ended, Request
from react_core.diagnostics.findings.finding import Finding
from react_core.errors import InputError
from react_core.models.scripted import end_of_script
from react_core.run import Entry, Mark, Reply, Run
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.export import calls_of_code
from react_core.scenario.load import load_text
from react_core.scenario.mistakes import line_of
from react_core.scenario.recorded import with_new_replies
from react_core.scenario.save import to_toml
from react_core.scenario.text import read_file
from react_core.terminal import printable
from react_core.tools.source import SourceError

_COLOURS = {"you": "default", "model": "blue", "tool": "green", "loop": "yellow"}
_TONES = {"good": "green", "warn": "yellow", "bad": "red", "none": "default"}
_MARGIN = 7
_OUTLINE_COLUMNS = (12, 50, 32)


def run(
    files: Annotated[list[Path], argument("Scenario files.")],
    as_json: Annotated[bool, flag("--json", "Print a line of JSON a file.")] = False,
    full: Annotated[
        bool, flag("--full", "Print a long run's transcript, not its outline.")
    ] = False,
    base_url: Annotated[
        str | None,
        option("URL", "Take replies from this OpenAI-compatible server instead of the script."),
    ] = None,
    model: options.ModelName = None,
    key_env: options.KeyVariable = None,
    record: Annotated[
        Path | None,
        option(
            "FILE", "With --base-url: save the scenario with the model's replies as its script."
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
    server = options.choose_model(base_url, model, key_env)
    if record:
        if not server:
            raise InputError("a live model needs both --base-url and --model")
        if len(files) > 1:
            raise InputError("--record saves one scenario, so give one file to run")
        check_record(record, files[0])
    live = _LiveModel(server, record) if server else None
    raise typer.Exit(max([_run_file(file, host, as_json, full, live) for file in files]))


class _LiveModel:
    """Warns once, reports a failure, and records the replies."""

    def __init__(self, server: ModelServer, record: Path | None) -> None:
        from react_core.models.live import Live  # slow to load, and most runs have no live model

        self._live = Live(server.base_url, server.model, server.api_key)
        self._name, self._record = server.model, record
        self._failed = self._warned = False

    def __call__(self, request: Request) -> Reply | Ended:
        try:
            reply = self._live(request)
        except KeyboardInterrupt:
            # Like the page's Stop button, Ctrl-C keeps the steps so far.
            from react_core.models.live import STOPPED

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


def _run_file(file: Path, host: Host, as_json: bool, full: bool, live: _LiveModel | None) -> int:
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
    printer = None if as_json else Printer(heading)
    result = evaluate(scenario, replace(agent, on_run=printer.show if printer and live else None))
    if printer:
        printer.conclude(result, full)
    else:
        typer.echo(json.dumps({"file": str(file), **result.report()}))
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


class Printer:
    """Prints a trace when it is over, or each step as it is taken if `show` is told of them."""

    def __init__(self, heading: str) -> None:
        self._console = Console(soft_wrap=True)
        self._console.print(Text(printable(heading), "bold underline"))
        self._latest: Run | None = None
        # Those not yet printed, by step. There are none until the trace is over.
        self._findings: dict[int | None, list[Finding]] = {}
        self._marks: dict[int, list[Mark]] = {}

    def show(self, label: str, run: Run) -> None:
        page, shown = Text(), 0
        if self._latest and not self._latest.stop:
            shown = len(self._latest.steps)
        else:
            page.append(f"\n{printable(label)}\n" if label else "", "bold")
            _add_entries(page, run.new_opening)
            _add_marks(page, self._marks.pop(0, []))
        for number, step in enumerate(run.steps[shown:], run.earlier_calls + shown + 1):
            page.append(f"\nStep {number}\n", "dim")
            _add_entries(page, step.entries[:1])
            if made := calls_of_code(step):
                page.append("Calls".ljust(_MARGIN) + _indented(made), "dim")
            _add_entries(page, step.entries[1:])
            _add_findings(page, self._findings.pop(number, []))
            _add_marks(page, self._marks.pop(number, []))
        self._latest = run
        self._console.print(page, end="")

    def _outline(self, label: str, run: Run) -> None:
        page = Text(f"\n{printable(label)}\n" if label else "")
        _add_entries(page, run.opening[-1:])
        _add_marks(page, self._marks.pop(0, []), brief=True)
        for number, step in enumerate(run.steps, run.earlier_calls + 1):
            view = step_view(step, self._findings.get(number, []), outlined=True)
            line, flag = view["line"], "" if view["tone"] == "good" else "! "
            texts = ", ".join(line["tools"]), line["gist"], flag + line["outcome"]
            row = "  ".join(map(_cell, texts, _OUTLINE_COLUMNS)).rstrip()
            page.append(f"{number:<{_MARGIN}}{row}\n", _TONES[view["tone"]] if flag else "")
            _add_marks(page, self._marks.pop(number, []), brief=True)
        self._console.print(page, end="")

    def conclude(self, result: Evaluation, full: bool) -> None:
        brief = not (full or self._latest) and len(result.trace.steps) > LONG_RUN
        for mark in result.agent.log.marks:
            self._marks.setdefault(mark.after, []).append(mark)
        for finding in result.findings:
            self._findings.setdefault(finding.step, []).append(finding)
        for part in () if self._latest else result.trace.parts:
            (self._outline if brief else self.show)(part.label, part.run)
        page = Text("\n")
        for step, found in self._findings.items():
            page.append(f"At step {step}\n" if step else "", "dim")
            _add_findings(page, found)
            page.append("\n" if step else "")
        _add_ending(page, result)
        page.append("This is an outline. --full prints the transcript.\n" if brief else "", "dim")
        self._console.print(page)


def _add_ending(page: Text, result: Evaluation) -> None:
    trace, findings = result.trace, result.findings
    colour = _TONES[summary.tone(trace, findings)]
    detail = summary.detail(trace, findings)
    page.append(printable(summary.headline(trace)), f"bold {colour}")
    page.append(printable(f" · {detail}\n" if detail else "\n"))
    if trace.stop == "waiting":
        page.append('To go on, add "yes" or "no: a reason" to the file\'s approvals.\n', "dim")
    if verdict := trace.verdict:
        colour = _TONES[summary.task_tone(verdict)]
        page.append(summary.task_headline(trace, verdict), f"bold {colour}")
        page.append(printable(f" · {verdict.why}\n"))
    if tokens := result.agent.log.tokens:
        read, written = map(sum, zip(*tokens.values(), strict=True))
        steps = summary.count(len(tokens), "step")
        page.append(f"The log counts {read:,} input and {written:,} output tokens in {steps}.\n")


def _add_marks(page: Text, marks: Sequence[Mark], brief: bool = False) -> None:
    for mark in marks:
        text = f"{mark.kind}: {mark.text}".removesuffix(": ")
        text = _cell(text, sum(_OUTLINE_COLUMNS)).rstrip() if brief else text
        page.append("Log".ljust(_MARGIN) + _indented(text), "dim")


def _cell(text: str, width: int) -> str:
    cell = Text(printable(" ".join(text.split())))
    cell.truncate(width, overflow="ellipsis", pad=True)
    return cell.plain


def _add_entries(page: Text, entries: Sequence[Entry]) -> None:
    for entry in entries:
        colour = _COLOURS[entry.author]
        page.append(entry.author.capitalize().ljust(_MARGIN), f"bold {colour}")
        page.append(_indented(entry.text), colour)


def _add_findings(page: Text, findings: Sequence[Finding]) -> None:
    codes = {finding.code for finding in findings}
    for finding in (found for found in findings if found.superseded_by not in codes):
        page.append("!".ljust(_MARGIN) + _indented(f"{finding.code}: {finding.title}"), "bold red")
        lines = [finding.message, finding.advice, finding.fix and f"Fixed:\n{finding.fix}"]
        page.append(" " * _MARGIN + _indented("\n".join(filter(None, lines))))


def _indented(text: str) -> str:
    return printable(text).replace("\n", "\n" + " " * _MARGIN) + "\n"
