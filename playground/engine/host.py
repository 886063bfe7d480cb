"""What whoever started the program has allowed, and the visitor to whom it is allowed."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from react_core import limits
from react_core.agent import Agent, Model
from react_core.models.scripted import end_of_script
from react_core.scenario.build import OpenTools, build_agent
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.schema import Scenario

if TYPE_CHECKING:
    from playground.teaching.classroom import Classroom
    from playground.teaching.lessons.pack import Pack
    from react_core.logs import Imported
    from react_core.tools.builtin.wikipedia import Wikipedia

CALLS_A_MINUTE = 20
# More than any one page shows at once.
_MOST_KEPT_RUNS = 12

MayCall: TypeAlias = Callable[[], bool]
"""Spends one call of a visitor's allowance, or returns False if there is none left."""


@dataclass(frozen=True)
class ToolRunner:
    """Where tool code runs: somewhere that is safe for a stranger's, unless the host trusts it."""

    isolated: OpenTools
    trusted: OpenTools | None = None
    seconds_a_run: float = limits.RUN_TOOL_SECONDS


@dataclass(frozen=True)
class ModelServer:
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Host:
    """The defaults treat visitors as strangers, which is what a bare `streamlit run` gets."""

    tools: ToolRunner
    # Only this machine can reach the page, so a visitor may type a model server's address.
    local: bool = False
    opening: Scenario | None = None
    # Listed ahead of the bundled examples.
    examples: tuple[Scenario, ...] = ()
    # The drill's folder that it was started on.
    drill: Path | None = None
    course: Pack | None = None
    wikipedia: Wikipedia | None = None
    model: ModelServer | None = None
    calls_a_minute: int = CALLS_A_MINUTE
    # The addresses at which other machines reach the page.
    room: tuple[str, ...] = ()
    # A proxy stands in front, and says who each visitor is.
    proxied: bool = False
    # What the teacher's board shows. With none, there is no board.
    classroom: Classroom | None = None
    # A public playground for share links to point at.
    share_url: str | None = None
    # Whether the sandbox is being compiled for this machine, so that a run would have to wait.
    compiling: Callable[[], bool] = lambda: False

    @property
    def trusted(self) -> bool:
        return self.tools.trusted is not None

    @property
    def own_examples(self) -> dict[str, Scenario]:
        """By a name that no bundled example has."""
        return {f"own/{number}": each for number, each in enumerate(self.examples, 1)}

    def has_side_effects(self, scenario: Scenario) -> bool:
        """Whether its tools reach beyond the sandbox, and so must never run half typed."""
        uses_network = self.wikipedia is not None and "wikipedia" in scenario.builtins
        return uses_network or (self.trusted and bool(scenario.tools.strip()))

    def agent(self, scenario: Scenario, then: Model = end_of_script) -> Agent:
        """Raises SourceError if the scenario's tool code cannot be defined."""
        tools = self.tools
        agent = build_agent(
            scenario, tools.trusted or tools.isolated, then, self.wikipedia, tools.isolated
        )
        return replace(agent, policy=replace(agent.policy, max_tool_seconds=tools.seconds_a_run))

    def evaluate_isolated(self, scenario: Scenario) -> Evaluation:
        """For a run that nobody asked for by a click, such as a lesson's check."""
        isolated = self.tools.isolated
        return evaluate(scenario, build_agent(scenario, isolated, sandbox=isolated))


class UploadNeeded(Exception):
    """The engine lacks the file that a message names. The page sends it, and asks again."""


class Visitor:
    """One open page. It holds only caches by content, so losing it loses nobody's work."""

    def __init__(self, host: Host, local: bool = False, may_call: MayCall = lambda: True) -> None:
        wikipedia = host.wikipedia and host.wikipedia.allowing(may_call)
        self.host = replace(host, wikipedia=wikipedia)
        # Whether the visitor is at this very machine.
        self.local = local
        self.may_call = may_call
        # The latest file that the page sent, under the page's name for it.
        self.uploads: dict[str, bytearray] = {}
        # The runs in that file, if it is a log, with the way in which it was read.
        self.logs: dict[tuple[str, str], Imported] = {}
        self.kept: deque[Evaluation] = deque(maxlen=_MOST_KEPT_RUNS)

    def uploaded(self, file: str) -> bytes:
        if file not in self.uploads:
            raise UploadNeeded
        return bytes(self.uploads[file])

    def keep_if_unrepeatable(self, evaluation: Evaluation) -> None:
        """A run with side effects is made only on a click, but is shown and exported again."""
        if self.host.has_side_effects(evaluation.scenario):
            self.kept.appendleft(evaluation)

    def kept_run(self, scenario: Scenario) -> Evaluation | None:
        return next((kept for kept in self.kept if kept.scenario == scenario), None)
