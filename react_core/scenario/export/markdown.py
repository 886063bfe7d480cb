"""A trace as Markdown, for an issue or a report. No text of the run can become markup."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from react_core.diagnostics.findings.finding import Finding
from react_core.run import Entry
from react_core.scenario.schema import Scenario
from react_core.trace import Trace

# Marks anywhere, what would start a list or an underline, and what GitHub would make a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$@]|^[-+=]|(?<=\d)[.)](?= |$)|:(?=\S)|(?<=www)\.", re.I)


def as_markdown(scenario: Scenario, trace: Trace, findings: Sequence[Finding]) -> str:
    return "\n\n".join(filter(None, _blocks(scenario, trace, findings))) + "\n"


def _blocks(scenario: Scenario, trace: Trace, findings: Sequence[Finding]) -> Iterator[str]:
    by_step: dict[int | None, list[Finding]] = {}
    for finding in findings:
        by_step.setdefault(finding.step, []).append(finding)

    yield f"# {_inline(scenario.title) or 'A ReAct run'}"
    yield _inline(scenario.description)
    if scenario.recorded_from:
        yield f"Replies recorded from {_inline(scenario.recorded_from)}."
    for part in trace.parts:
        if part.label:
            yield f"## {_inline(part.label)}"
        yield from map(_piece, part.run.new_opening)
        for number, step in enumerate(part.run.steps, part.run.earlier_calls + 1):
            yield f"{'###' if part.label else '##'} Step {number}"
            yield from map(_piece, step.entries)
            yield from map(_finding, by_step.get(number, []))

    yield "## Outcome"
    if verdict := trace.verdict:
        yield f"**{verdict.label}.** {_inline(verdict.why)}"
    yield f"Stop: `{trace.stop}`. {_inline(trace.reason)}".rstrip() if trace.stop else "Not over."
    yield "No answer." if trace.answer is None else f"Answer:\n\n{_fenced(trace.answer)}"
    yield from map(_finding, by_step.get(None, []))


def _piece(entry: Entry) -> str:
    return f"**{entry.author.capitalize()}**\n\n{_fenced(entry.text)}"


def _finding(finding: Finding) -> str:
    words = _inline(f"{finding.message} {finding.advice}")
    said = f"> **Finding** `{finding.code}`: {_inline(finding.title)}\n>\n> {words}"
    return said if finding.fix is None else f"{said}\n\nCorrected:\n\n{_fenced(finding.fix)}"


def _fenced(text: str) -> str:
    """Only a run of backticks as long as the fence can close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
