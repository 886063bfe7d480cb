"""A trace in the terminal: who wrote each line, and each finding at its step."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from playground.cli.common import printable
from playground.engine.display import summary
from react_core.findings.finding import Finding
from react_core.run import Piece
from react_core.trace import Trace

_COLOURS = {"you": "default", "model": "blue", "tool": "green", "loop": "yellow"}
_TONES = {"good": "green", "warn": "yellow", "bad": "red", "none": "default"}
_MARGIN = 7


def print_trace(heading: str, trace: Trace, findings: Sequence[Finding]) -> None:
    page = Text()
    page.append(f"{printable(heading)}\n", "bold underline")
    by_step: dict[int | None, list[Finding]] = {}
    for finding in findings:
        by_step.setdefault(finding.step, []).append(finding)

    for part in trace.parts:
        if part.label:
            page.append(f"\n{printable(part.label)}\n", "bold")
        _add_pieces(page, part.run.opening)
        for number, step in enumerate(part.run.steps, part.run.earlier_calls + 1):
            page.append(f"\nStep {number}\n", "dim")
            _add_pieces(page, step.pieces)
            _add_findings(page, by_step.get(number, []))

    page.append("\n")
    _add_findings(page, by_step.get(None, []))
    colour = _TONES[summary.tone(trace, findings)]
    detail = summary.detail(trace, findings)
    page.append(printable(summary.headline(trace)), f"bold {colour}")
    page.append(printable(f" · {detail}\n" if detail else "\n"))
    if verdict := trace.verdict:
        colour = _TONES[summary.task_tone(verdict)]
        page.append(summary.task_headline(trace, verdict), f"bold {colour}")
        page.append(printable(f" · {verdict.why}\n"))
    Console().print(page, soft_wrap=True)


def _add_pieces(page: Text, pieces: Sequence[Piece]) -> None:
    for piece in pieces:
        colour = _COLOURS[piece.author]
        page.append(piece.author.capitalize().ljust(_MARGIN), f"bold {colour}")
        page.append(_indented(piece.text), colour)


def _add_findings(page: Text, findings: Sequence[Finding]) -> None:
    for finding in findings:
        page.append("!".ljust(_MARGIN) + _indented(f"{finding.code}: {finding.title}"), "bold red")
        lines = [finding.message, finding.advice, finding.fix and f"Fixed:\n{finding.fix}"]
        page.append(" " * _MARGIN + _indented("\n".join(filter(None, lines))))


def _indented(text: str) -> str:
    return printable(text).replace("\n", "\n" + " " * _MARGIN) + "\n"
