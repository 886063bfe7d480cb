"""The presets, and what a policy did to a run, in plain words."""

from __future__ import annotations

from difflib import get_close_matches

from react_core.limits import cut
from react_core.policy import PRESETS
from react_core.run import Malformed
from react_core.stopping import exception_at_end
from react_core.trace import Trace

STANDS_FOR = {
    "classic": "the textbook loop",
    "langchain": "AgentExecutor",
    "langgraph": "create_agent",
    "openai-agents": "Runner.run",
    "pydantic-ai": "Agent.run",
}
_MOST_NAMES = 3
_LONGEST_NAME = 40


def proved(preset: str) -> str:
    """Such as "pydantic-ai-slim 2.82.0". Empty for a preset that pins no release."""
    framework = PRESETS[preset].framework
    return ", ".join(map(" ".join, framework.proved.items())) if framework else ""


def preset_hint(preset: str) -> str:
    releases = proved(preset)
    return releases and f"Proved against {releases}, with native calls and default settings."


def framework_exception(trace: Trace) -> str:
    """What the real framework would have raised, if the trace is of one and ends that way."""
    last = trace.parts[-1]
    ended_so = last.agent.policy.framework and last.run.stop == trace.stop
    return exception_at_end(last.agent.policy, last.run) if ended_so else ""


def ends_silently(trace: Trace) -> bool:
    """Whether a reply that held no answer was returned as one."""
    steps = trace.parts[-1].run.steps
    if trace.stop != "answered" or not steps:
        return False
    last = steps[-1]
    refused = isinstance(last.decision, Malformed) or bool(last.observations)
    return refused and all(seen.merged for seen in last.observations)


def unmatched_names(trace: Trace) -> dict[str, str]:
    """For each setting that lists a name which is no tool's, a sentence that says so."""
    tools = {name for part in trace.parts for name in part.agent.toolbox.tools}
    policy = trace.parts[0].agent.policy
    notes = {}
    for key, names, role in (
        ("policy.blocked_tools", policy.blocked_tools, "is blocked"),
        ("policy.answer_tools", policy.answer_tools, "should give the answer"),
    ):
        unmatched = [name for name in names if name not in tools][:_MOST_NAMES]
        if unmatched and tools:
            notes[key] = " ".join(_unmatched(name, role, tools) for name in unmatched)
    return notes


def _unmatched(name: str, role: str, tools: set[str]) -> str:
    name = cut(name, _LONGEST_NAME)
    nearest = get_close_matches(name.lower(), sorted(tools), n=1)
    offer = f" Did you mean {nearest[0]}?" if nearest else ""
    return f"“{name}” {role}, but no tool has that name.{offer}"
