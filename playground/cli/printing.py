"""A trace in the terminal: who wrote each line, and each finding at its step."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from playground.engine import summary
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Entry, Run
from react_core.scenario.evaluation import Evaluation
from react_core.terminal import printable

_COLOURS = {"you": "default", "model": "blue", "tool": "green", "loop": "yellow"}
_TONES = {"good": "green", "warn": "yellow", "bad": "red", "none": "default"}
_MARGIN = 7


def print_run(heading: str, result: Evaluation) -> None:
    page = _heading(heading)
    by_step: dict[int | None, list[Finding]] = {}
    for finding in result.findings:
        by_step.setdefault(finding.step, []).append(finding)
    for part in result.trace.parts:
        _add_opening(page, part.label, part.run)
        _add_steps(page, part.run, 0, by_step)
    page.append("\n")
    _add_findings(page, by_step.get(None, []))
    _add_ending(page, result)
    Console().print(page, soft_wrap=True)


class StepPrinter:
    """Prints each step as it is taken. Findings need the whole trace, so they come last."""

    def __init__(self, heading: str) -> None:
        self._console = Console(soft_wrap=True)
        self._console.print(_heading(heading), end="")
        self._latest: Run | None = None

    def show(self, label: str, run: Run) -> None:
        page, latest = Text(), self._latest
        if latest is None or latest.stop:
            _add_opening(page, label, run)
        _add_steps(page, run, len(latest.steps) if latest and not latest.stop else 0, {})
        self._latest = run
        self._console.print(page, end="")

    def conclude(self, result: Evaluation) -> None:
        page = Text("\n")
        for step, found in groupby(result.findings, lambda finding: finding.step):
            page.append(f"At step {step}\n" if step else "", "dim")
            _add_findings(page, list(found))
            page.append("\n")
        _add_ending(page, result)
        self._console.print(page)


def _heading(heading: str) -> Text:
    return Text.assemble((f"{printable(heading)}\n", "bold underline"))


def _add_opening(page: Text, label: str, run: Run) -> None:
    if label:
        page.append(f"\n{printable(label)}\n", "bold")
    _add_entries(page, run.new_opening)


def _add_steps(
    page: Text, run: Run, first: int, findings: Mapping[int | None, Sequence[Finding]]
) -> None:
    for number, step in enumerate(run.steps[first:], run.earlier_calls + first + 1):
        page.append(f"\nStep {number}\n", "dim")
        _add_entries(page, step.entries)
        _add_findings(page, findings.get(number, []))


def _add_ending(page: Text, result: Evaluation) -> None:
    trace, findings = result.trace, result.findings
    colour = _TONES[summary.tone(trace, findings)]
    detail = summary.detail(trace, findings)
    page.append(printable(summary.headline(trace)), f"bold {colour}")
    page.append(printable(f" · {detail}\n" if detail else "\n"))
    if verdict := trace.verdict:
        colour = _TONES[summary.task_tone(verdict)]
        page.append(summary.task_headline(trace, verdict), f"bold {colour}")
        page.append(printable(f" · {verdict.why}\n"))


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
