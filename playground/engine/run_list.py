"""The runs of an imported log, with their outcomes and findings, to filter and pick from."""

from __future__ import annotations

from playground.engine.display import summary
from playground.engine.host import Host
from playground.engine.running import Answer
from react_core.errors import InputError
from react_core.findings import find
from react_core.scenario.importing import KINDS, Imported
from react_core.scenario.report import unmet
from react_core.scenario.schema import Scenario

# Each run is replayed to find its outcome, while the rest of a room waits its turn.
_MOST_RUNS = 2_000
_MOST_SET_ASIDE = 200


def listing(log: Imported, host: Host) -> Answer:
    runs = log.runs[:_MOST_RUNS]
    notes = [f"{summary.count(len(runs), 'run')}, read as: {KINDS[log.kind]}.", *log.notes]
    if len(log.runs) > len(runs):
        notes.insert(1, f"The log has {len(log.runs):,} runs; the import command reads them all.")
    return {
        "notes": notes,
        "setAside": [f"{n}: {line[:200]}" for n, line in log.set_aside[:_MOST_SET_ASIDE]],
        "setAsideCount": len(log.set_aside),
        "rows": [_row(number, run.scenario, host) for number, run in enumerate(runs, 1)],
    }


def numbered(log: Imported, number: int) -> Scenario:
    if not 1 <= number <= len(log.runs):
        raise InputError(f"the log has no run {number}")
    return log.runs[number - 1].scenario


def _row(number: int, scenario: Scenario, host: Host) -> Answer:
    trace = host.play_isolated(scenario)
    findings, expect = find(trace), scenario.expect
    tags = list(dict.fromkeys(finding.code for finding in findings)) or ["no findings"]
    if trace.verdict and trace.verdict.done is not None:
        tags.insert(0, "right answer" if trace.verdict.done else "wrong answer")
    elif expect.answer is not None:
        tags.insert(0, "wrong answer" if unmet(expect, trace, findings) else "right answer")
    return {
        "number": number,
        "title": scenario.title,
        "question": scenario.question[:200],
        "outcome": summary.headline(trace),
        "tags": tags,
    }
