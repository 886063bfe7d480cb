"""Evaluate a scenario: its run, findings and verdict, for the page, command line and library."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from react_core.agent import Agent
from react_core.arguments import unread_types
from react_core.diagnostics.findings import find
from react_core.diagnostics.findings.finding import Finding
from react_core.scenario import report
from react_core.scenario.build import build_agent, play
from react_core.scenario.schema import Scenario
from react_core.trace import Trace, Verdict


@dataclass(frozen=True)
class Evaluation:
    """A scenario, the agent that ran it, and what came of that."""

    scenario: Scenario
    agent: Agent
    trace: Trace

    @cached_property
    def findings(self) -> list[Finding]:
        return find(self.trace)

    @property
    def verdict(self) -> Verdict | None:
        return self.trace.verdict

    @property
    def warnings(self) -> list[str]:
        """Annotations that the policy would check arguments against, if it understood them."""
        if self.agent.policy.check_arguments == "off":
            return []
        return [
            f"{tool.name}: the type {name} is not understood, so {parameter.name} is not checked "
            "or converted. Use str, int, float, bool, list, dict or Literal."
            for tool in self.agent.toolbox.tools.values()
            for parameter in tool.parameters
            for name in unread_types(parameter.annotation)[:1]
        ]

    def report(self) -> dict[str, Any]:
        """What `run --json` prints."""
        return report.report(self.trace, self.findings)

    def unmet(self) -> list[str]:
        """One sentence for each part of the scenario's [expect] that the run did not meet."""
        return report.unmet(self.scenario.expect, self.trace, self.findings)


def evaluate(scenario: Scenario, agent: Agent | None = None) -> Evaluation:
    """Run the scenario, with the agent that it describes unless one is given."""
    agent = agent or build_agent(scenario)
    return Evaluation(scenario, agent, play(scenario, agent))
