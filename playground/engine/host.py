"""What whoever started the program has allowed. No scenario or visitor can change it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from react_core import limits
from react_core.agent import Agent, Model
from react_core.models.scripted import end_of_script
from react_core.scenario.build import build_agent
from react_core.scenario.schema import Scenario
from react_core.tools.trusted import Trusted

if TYPE_CHECKING:
    from playground.engine.lessons.pack import Pack
    from react_core.tools.builtin.wikipedia import Wikipedia

CALLS_A_MINUTE = 20


@dataclass(frozen=True)
class ModelServer:
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class TrustedLimits:
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Host:
    """The defaults treat visitors as strangers, which is what a bare `streamlit run` gets."""

    trusted: TrustedLimits | None = None
    # Only this machine can reach the page, so a visitor may type a model server's address.
    local: bool = False
    opening: Scenario | None = None
    course: Pack | None = None
    wikipedia: Wikipedia | None = None
    model: ModelServer | None = None
    calls_a_minute: int = CALLS_A_MINUTE
    # The addresses at which other machines reach the page.
    room: tuple[str, ...] = ()
    # A proxy stands in front, and says who each visitor is.
    proxied: bool = False

    def has_side_effects(self, scenario: Scenario) -> bool:
        """Whether its tools reach beyond the sandbox, and so must never run half typed."""
        uses_network = self.wikipedia is not None and "wikipedia" in scenario.builtins
        return uses_network or (self.trusted is not None and bool(scenario.tools.strip()))

    def agent(self, scenario: Scenario, then: Model = end_of_script) -> Agent:
        """Raises SourceError if the scenario's tool code cannot be defined."""
        if (trusted := self.trusted) is None:
            return build_agent(scenario, then=then, wikipedia=self.wikipedia)
        open_tools = partial(Trusted, seconds=trusted.seconds, megabytes=trusted.megabytes)
        agent = build_agent(scenario, open_tools, then, self.wikipedia)
        allowance = limits.RUN_TOOL_SECONDS * max(1, trusted.seconds / limits.CALL_SECONDS)
        return replace(agent, policy=replace(agent.policy, max_tool_seconds=allowance))


_current = Host()


def current() -> Host:
    return _current


def configure(host: Host) -> None:
    """Called by `serve` before it starts Streamlit in this same process."""
    global _current
    _current = host
