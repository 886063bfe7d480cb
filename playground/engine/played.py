"""A scenario with its run, as the pages keep and compare it."""

from __future__ import annotations

from dataclasses import dataclass

from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Finding
from react_core.scenario.schema import Scenario
from react_core.trace import Trace


@dataclass(frozen=True)
class Played:
    scenario: Scenario
    agent: Agent
    trace: Trace
    findings: list[Finding]
