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


@cache
def checks() -> list[Check]:
    return [resolve_name(f"{__name__}.{name}") for name in dict.fromkeys(CODES.values())]


def find(trace: Trace) -> list[Finding]:
    """Every finding in step order, with steps counted through the whole trace."""
    findings = [
        replace(found, step=found.step + part.run.earlier_calls) if found.step else found
        for part in trace.parts
        for check in checks()
        for found in check(part.agent, part.run)
        # A summary is not written in the format, and the loop reads no action in it.
        if not (found.step and part.run.steps[found.step - 1].context.demand)
    ]
    return sorted(findings, key=lambda found: found.step or inf)
