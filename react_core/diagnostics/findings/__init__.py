"""Find what went wrong in a trace: one small check for each failure mode.

A check is a function of an agent and a run that yields findings. To add one, write it in a file
here and list it in `CODES` in finding.py. transcript.py, wording.py and facts.py hold
what the checks share. A check that looks at one step at a time can use `per_step`.

Several checks guess from English wording. A false alarm teaches the wrong thing, so each of those
reports nothing when in doubt, and words its title as a question.
"""

from dataclasses import replace
from functools import cache
from math import inf
from pkgutil import resolve_name

from react_core.diagnostics.findings.finding import CODES, Check, Finding
from react_core.trace import Trace

# By the kind of a log's mark, the findings at its step that would rest on what the log lacks.
_UNSURE = {
    "unknown": ("repeated-action", "repeated-change", "observation-ignored"),
    "guess": (
        *("bad-arguments", "no-thought", "observation-ignored", "instruction-in-observation"),
        *("stray-text", "text-dropped", "repaired", "invented-observation", "action-ignored"),
    ),
}


@cache
def checks() -> list[Check]:
    names = dict.fromkeys([*CODES.values(), "parsing.refused_in_log"])
    return [resolve_name(f"{__name__}.{name}") for name in names]


def find(trace: Trace) -> list[Finding]:
    """Every finding in step order, with steps counted through the whole trace."""
    marks = [mark for part in trace.parts[:1] for mark in part.agent.log.marks]
    unsure = {(mark.after, code) for mark in marks for code in _UNSURE.get(mark.kind, ())}
    findings = [
        replace(found, step=found.step + part.run.earlier_calls) if found.step else found
        for part in trace.parts
        for check in checks()
        for found in check(part.agent, part.run)
        # A summary is not written in the format, and the loop reads no action in it.
        if not (found.step and part.run.steps[found.step - 1].context.demand)
    ]
    findings = [found for found in findings if (found.step, found.code) not in unsure]
    return sorted(findings, key=lambda found: found.step or inf)
