"""Run the draft that a page sent, or say why it was not run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Literal, TypeAlias, TypedDict

from playground.engine import bundled
from playground.engine.host import Visitor
from playground.engine.run_view import (
    MissingResult,
    RunView,
    missing_result,
    run_view,
    without_known_steps,
)
from react_core.agent import Agent, Model, Toolbox, Tools
from react_core.diagnostics.convert import blank_reply
from react_core.errors import InputError
from react_core.fork import written_before
from react_core.messages import Call
from react_core.models.scripted import Scripted, end_of_script, wait_for_person
from react_core.run import Result
from react_core.scenario.build import build_agent, build_script
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.load import load_data
from react_core.scenario.schema import Scenario
from react_core.tools.source import SourceError, tools_in
from react_core.trace import Trace

Draft: TypeAlias = dict[str, Any]
"""A scenario's keys as the page holds them, mistakes and all."""
Answer: TypeAlias = dict[str, Any]
ProblemKind: TypeAlias = Literal["scenario", "tools", "consent"]
"""A mistake in the scenario's keys or in its tool code, or tools that wait for a click."""

_NOT_SETUP = {"replies", "approvals", "title", "description", "recorded_from", "expect"}


class Problem(TypedDict):
    kind: ProblemKind
    message: str
    line: int | None


class NotRun(InputError):
    def __init__(self, kind: ProblemKind, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.view = Problem(kind=kind, message=message, line=line)


class RunAnswer(TypedDict, total=False):
    """Either `problem`, or all the other keys."""

    problem: Problem
    view: RunView
    digests: list[str]
    # The name and description of each.
    tools: list[tuple[str, str]]
    # The text that a new reply starts with.
    starter: str
    missingResult: MissingResult | None
    # The numbers of the replies that are unchanged from the pinned run, but follow an edit.
    writtenBefore: list[int]
    # The time that the tools read, if they read any.
    clock: str | None
    warnings: list[str]


class DescribedTools:
    """A toolbox that is read from the source and runs none of it. Every result is empty."""

    concurrent = False

    def __init__(self, source: str, now: object = None) -> None:
        self.tools: Tools = tools_in(source)

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        return Result(""), state


def run(
    visitor: Visitor,
    draft: Draft,
    pinned: Draft | None = None,
    wait: bool = False,
    go: bool = False,
    known: Sequence[str] = (),
) -> RunAnswer:
    """The answer to an edit. `known` is the `digests` of the answer that the page last had."""
    try:
        return run_answer(visitor, run_draft(visitor, draft, go, wait), pinned, known)
    except NotRun as reason:
        return {"problem": reason.view}


def run_draft(
    visitor: Visitor, draft: Mapping[str, Any], go: bool = False, wait: bool = False
) -> Evaluation:
    """`go` says that the visitor clicked to run tools with side effects, this once.
    `wait` makes the run wait for a person when the script is used up.
    """
    try:
        scenario = load_data(draft)
        if visitor.host.compiling() and scenario == bundled.opening():
            return _opening_without_the_sandbox()
        if go or not visitor.host.has_side_effects(scenario):
            then = wait_for_person if wait else end_of_script
            evaluation = evaluate(scenario, agent_for(visitor, scenario, then))
            visitor.keep_if_unrepeatable(evaluation)
            return evaluation
    except SourceError as error:
        raise NotRun("tools", f"{error.message} {error.advice}".strip(), error.line) from error
    except InputError as error:
        raise NotRun("scenario", str(error)) from error
    if earlier := visitor.kept_run(scenario):
        return earlier
    raise NotRun("consent", "These tools reach outside the sandbox, so they wait for you.")


def agent_for(visitor: Visitor, scenario: Scenario, then: Model) -> Agent:
    """A paused run is resumed by playing it again, which must not repeat a real tool's calls."""
    if not visitor.host.has_side_effects(scenario):
        return visitor.host.agent(scenario, then)
    if visitor.kept and _resumes(scenario, paused := visitor.kept[0]):
        model = Scripted(build_script(scenario.replies), then)
        agent = replace(paused.agent, model=model, approvals=scenario.approvals, on_text=None)
    else:
        agent = visitor.host.agent(scenario, then)
    return replace(agent, toolbox=_Journal(agent.toolbox))


def _resumes(scenario: Scenario, kept: Evaluation) -> bool:
    """Whether it only adds the reply or the decision that the kept run was waiting for."""
    old = kept.scenario
    return (
        kept.trace.stop in (None, "waiting")
        and scenario.replies[: len(old.replies)] == old.replies
        and scenario.approvals[: len(old.approvals)] == old.approvals
        and (scenario.replies, scenario.approvals) != (old.replies, old.approvals)
        and scenario.model_dump(exclude=_NOT_SETUP) == old.model_dump(exclude=_NOT_SETUP)
    )


class _Journal:
    """Notes what each call gives. Made from another journal, it first gives those results again."""

    concurrent = False

    def __init__(self, toolbox: Toolbox) -> None:
        self.tools, self._made = toolbox.tools, 0
        self._real: Toolbox = toolbox
        self._results: list[tuple[Result, object]] = []
        if isinstance(toolbox, _Journal):
            self._real, self._results = toolbox._real, toolbox._results[:]

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        if self._made == len(self._results):
            self._results.append(self._real.call(state, call))
        self._made += 1
        return self._results[self._made - 1]


def run_answer(
    visitor: Visitor, evaluation: Evaluation, pinned: Draft | None, known: Sequence[str]
) -> RunAnswer:
    scenario, agent, trace = evaluation.scenario, evaluation.agent, evaluation.trace
    tools, shown = agent.toolbox.tools, run_view(evaluation)
    shown["steps"], digests = without_known_steps(shown["steps"], known)
    old_replies = []
    if pinned:
        # Without `go`, since marking replies is no reason to run trusted code.
        with suppress(NotRun):
            old_replies = written_before(run_draft(visitor, at_time_of(trace, pinned)).trace, trace)
    return {
        "view": shown,
        "digests": digests,
        "tools": [(tool.name, tool.description) for tool in tools.values()],
        "starter": blank_reply(agent.format, tools, len(scenario.replies) + 1),
        "missingResult": missing_result(scenario, trace),
        "writtenBefore": old_replies,
        "clock": f"{clock:%Y-%m-%dT%H:%M:%SZ}" if (clock := trace.clock) else None,
        "warnings": evaluation.warnings,
    }


def at_time_of(trace: Trace, draft: Draft) -> Draft:
    """So that two runs which are compared do not differ just because time has passed."""
    return {"now": trace.clock, **draft} if trace.clock and draft.get("version") != 1 else draft


@cache
def _opening_without_the_sandbox() -> Evaluation:
    """Safe because its tools and its replies are both ours."""
    from react_core.tools.trusted import Trusted

    return evaluate(bundled.opening(), build_agent(bundled.opening(), Trusted))
