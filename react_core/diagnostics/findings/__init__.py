"""Find what went wrong in a trace: one small check for each failure mode."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from importlib import import_module
from math import inf

from react_core.diagnostics.findings.finding import CODES, Check, Finding
from react_core.trace import Trace


@cache
def checks() -> list[Check]:
    modules = [import_module(f"{__name__}.{name}") for name in dict.fromkeys(CODES.values())]
    return [check for module in modules for check in module.CHECKS]


def find(trace: Trace) -> list[Finding]:
    """Every finding in step order, with steps counted through the whole trace."""
    findings = [
        replace(found, step=found.step + part.run.earlier_calls) if found.step else found
        for part in trace.parts
        for check in checks()
        for found in check(part.agent, part.run)
    ]
    return sorted(findings, key=lambda found: found.step or inf)
