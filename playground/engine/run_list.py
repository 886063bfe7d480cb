"""The runs of an imported log, with their outcomes and findings, to sort, filter and pick from."""

from __future__ import annotations

from playground.engine.display import summary
from playground.engine.host import Host
from playground.engine.running import Answer
from react_core.diagnostics.findings import find
from react_core.errors import InputError
from react_core.logs import KINDS, Imported
from react_core.scenario.schema import Scenario

# Each run is replayed to find its outcome, while the rest of a room waits its turn.
_STEPS_AT_ONCE = 500
_MOST_SET_ASIDE = 200


def listing(log: Imported, host: Host) -> Answer:
    """With the first rows. The page asks for the others until it has `runs` of them."""
    return {
        "runs": len(log.runs),
        "readAs": KINDS[log.kind],
        "notes": log.notes,
        "setAside": [f"{n}: {line[:200]}" for n, line in log.set_aside[:_MOST_SET_ASIDE]],
        "setAsideCount": len(log.set_aside),
        "rows": rows_after(log, 0, host),
    }


def rows_after(log: Imported, known: int, host: Host) -> list[Answer]:
    rows: list[Answer] = []
    steps = 0
    while steps < _STEPS_AT_ONCE and (number := known + len(rows) + 1) <= len(log.runs):
        scenario = numbered(log, number)
        rows.append(_row(number, scenario, host))
        steps += len(scenario.replies)
    return rows


def numbered(log: Imported, number: int) -> Scenario:
    if not 1 <= number <= len(log.runs):
        raise InputError(f"the log has no run {number}")
    return log.runs[number - 1].scenario


def _row(number: int, scenario: Scenario, host: Host) -> Answer:
    trace = host.play_isolated(scenario)
    findings, done = find(trace), trace.verdict and trace.verdict.done
    return {
        "number": number,
        "title": scenario.title,
        "question": scenario.question[:200],
        "turns": len(trace.parts),
        "steps": len(trace.steps),
        "outcome": summary.headline(trace),
        "tone": summary.tone(trace, findings),
        "verdict": None if done is None else "right answer" if done else "wrong answer",
        "findings": list(dict.fromkeys(finding.code for finding in findings)),
    }
