"""The public functions: the textbook `run_react`, and ways to make an agent and run a scenario.

Some imports wait until they are called, so that `import react_core` needs no other package.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from react_core import stopping
from react_core.agent import Agent, Toolbox
from react_core.formats.classic import CLASSIC
from react_core.models.scripted import FunctionModel, Scripted
from react_core.policy import Policy
from react_core.run import Run
from react_core.tools.functions import Functions
from react_core.trace import finish


def run_react(
    llm: Callable[[str], object],
    tools: Mapping[str, Callable[[str], object]],
    question: str,
    max_steps: int = 10,
) -> tuple[str | None, list[str]]:
    """Call `llm` until it answers or `max_steps` calls are made. Return (answer, transcript)."""
    agent = Agent(FunctionModel(llm), CLASSIC, Functions(tools), Policy(max_steps))
    run = finish(agent, start(agent, question))
    return run.answer, run.transcript


def make_agent(
    model: Callable[[str], object] | Sequence[str],
    tools: Mapping[str, Callable[..., object]] | str,
    *,
    max_steps: int | None = None,
    format: str = "classic",
    reader: str = "strict",
    thoughts: str = "dense",
    instructions: str = "auto",
    policy: Mapping[str, Any] | None = None,
    approvals: Sequence[str] = (),
) -> Agent:
    """`model` is a function of the prompt, or a list of replies. `tools` maps names to
    functions, async or not, or is source for the sandbox. The rest are a scenario file's keys.
    """
    from react_core.scenario.build import build_agent
    from react_core.scenario.load import load_data
    from react_core.tools.sandbox import Sandbox

    _check_kinds(model, tools)
    scenario = load_data(
        {
            "question": "",
            "replies": [],
            "max_steps": max_steps,
            "format": format,
            "reader": reader,
            "thoughts": thoughts,
            "instructions": instructions,
            "policy": dict(policy or {}),
            "approvals": list(approvals),
        }
    )
    toolbox: Toolbox = Sandbox(tools) if isinstance(tools, str) else Functions(tools)
    agent = build_agent(scenario, lambda _source: toolbox)
    if not isinstance(tools, str):
        # The caller's own functions are not a stranger's, and may rightly be slow.
        agent = replace(agent, policy=replace(agent.policy, max_tool_seconds=None))
    return replace(agent, model=FunctionModel(model) if callable(model) else Scripted(tuple(model)))


def _check_kinds(model: object, tools: object) -> None:
    is_script = isinstance(model, list | tuple) and all(isinstance(reply, str) for reply in model)
    if not (is_script or callable(model)):
        raise TypeError("model must be a function of the prompt, or a list of strings")
    if not isinstance(tools, str | Mapping):
        raise TypeError("tools must be a dict of functions by name, or Python source")
    if inspect.iscoroutinefunction(model):
        raise TypeError("model is an async function, and only a tool may be one")


def start(agent: Agent, question: str) -> Run:
    """A run with the question in it, and no steps yet."""
    return stopping.start(agent, question)


def findings_of(agent: Agent, run: Run) -> list[dict[str, Any]]:
    """What has gone wrong in the run so far, as `run --json` lists it."""
    from react_core.diagnostics.findings import find
    from react_core.scenario.report import finding_data
    from react_core.trace import Part, Trace

    return [finding_data(found) for found in find(Trace.ending_with(Part("", agent, run)))]


def import_log(source: str | PathLike[str] | Sequence[Any]) -> list[dict[str, Any]]:
    """A scenario for each run in a log, given as its path, its text or a list of messages.

    Raises ValueError, with the cause and the place, for a log that cannot be read.
    """
    import json
    from pathlib import Path

    from react_core import limits
    from react_core.logs import import_runs
    from react_core.scenario.text import read_file

    if isinstance(source, PathLike) or (isinstance(source, str) and _is_path(source)):
        imported = import_runs(read_file(Path(source), limits.IMPORT_BYTES))
    elif isinstance(source, str):
        imported = import_runs(source)
    else:
        imported = import_runs(json.dumps(source, default=_as_plain))
    return [run.scenario.as_data() for run in imported.runs]


def _is_path(source: str) -> bool:
    """Any log has a line break or a brace."""
    return "\n" not in source and "{" not in source and "Message(" not in source


def _as_plain(value: Any) -> object:
    """The SDKs' messages are pydantic models, or dataclasses that print all their fields."""
    return value.model_dump() if hasattr(value, "model_dump") else repr(value)


def run_scenario(scenario: str | PathLike[str] | Mapping[str, Any]) -> dict[str, Any]:
    """Run a scenario file, or a dict with its keys, and return what `run --json` prints.

    Raises ValueError, with the cause and the place, for a scenario that cannot be used.
    """
    from pathlib import Path

    from react_core.scenario.evaluation import evaluate
    from react_core.scenario.load import load_data, load_file

    loaded = load_data(scenario) if isinstance(scenario, Mapping) else load_file(Path(scenario))
    return evaluate(loaded).report()
