"""Turn what happened in a step into the observation that the policy prescribes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import replace
from math import inf
from typing import TypeAlias

from react_core.agent import Agent
from react_core.limits import cut
from react_core.run import Call, Malformed, Observation, Result, Run

UseTool: TypeAlias = Callable[[Agent, object, Call], tuple[Observation, object]]

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MAX_THREADS = 16
_SKIPPED = "Not run: a limit was reached."
_LANGCHAIN_MESSAGES = {
    "missing-action": "Invalid Format: Missing 'Action:' after 'Thought:'",
    "missing-action-input": "Invalid Format: Missing 'Action Input:' after 'Action:'",
}


def returned(agent: Agent, call: Call, result: Result) -> Observation:
    return Observation(_capped(agent, result.text), "ok", call, result)


def tool_error(agent: Agent, call: Call, result: Result) -> Observation:
    policy = agent.policy
    error_type = result.failure.type if result.failure else ""
    text = _fill(agent, policy.tool_error_text, tool=call.tool, error=result.text, type=error_type)
    appended = policy.on_tool_error == "observe"
    return Observation(_capped(agent, text), "tool-error", call, result, appended)


def unknown_tool(agent: Agent, call: Call) -> Observation:
    text = _fill(agent, agent.policy.unknown_tool_text, tool=call.tool)
    appended = agent.policy.on_unknown_tool == "observe"
    return Observation(text, "unknown-tool", call, appended=appended)


def malformed(agent: Agent, reply: str, decision: Malformed) -> Observation:
    policy = agent.policy
    theirs = _LANGCHAIN_MESSAGES.get(decision.code, "Invalid or incomplete response")
    text = _fill(agent, policy.malformed_text, cause=decision.hint, langchain_message=theirs)
    appended = policy.on_malformed == "observe"
    return Observation(policy.refusals.get(reply, text), "malformed", appended=appended)


def each(
    agent: Agent, run: Run, reply: str, calls: Sequence[Call], use_tool: UseTool
) -> tuple[tuple[Observation, ...], object]:
    """Answer a reply's calls in order, passing on to `use_tool` those that the policy allows."""
    policy = agent.policy

    def answer(call: Call, state: object) -> tuple[Observation, object]:
        if call.tool in policy.blocked_tools:
            text = _fill(agent, policy.blocked_text, tool=call.tool)
            return Observation(text, "blocked", call), state
        seen, state = use_tool(agent, state, call)
        if seen.status == "unknown-tool" and reply in policy.refusals:
            seen = replace(seen, text=policy.refusals[reply])
        return seen, state

    state, seconds, size = run.state, run.tool_seconds, run.size
    if len(calls) > 1 and not run.last_call and agent.toolbox.concurrent:
        # Imported here because it would double the time that `import react_core` takes.
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(len(calls), _MAX_THREADS)) as threads:
            running = [threads.submit(copy_context().run, answer, call, state) for call in calls]
            return tuple(each.result()[0] for each in running), state

    observations, most_size = [], policy.max_transcript or inf
    for call in calls:
        # One reply can hold thousands of calls, so the limits are checked between them.
        if run.last_call or seconds >= (policy.max_tool_seconds or inf) or size > most_size:
            observations.append(Observation(_SKIPPED, "skipped", call, appended=False))
            continue
        seen, state = answer(call, state)
        size += len(seen.text)
        seconds += seen.result.seconds if seen.result else 0.0
        observations.append(seen)
    return tuple(observations), state


def _capped(agent: Agent, text: str) -> str:
    cap = agent.policy.max_observation
    return cut(text, cap) if cap else text


def _fill(agent: Agent, template: str, **values: str) -> str:
    """Not str.format: a template is the user's text, and its other braces must stay."""
    values["usage"] = agent.format.usage
    if "{tools}" in template:
        values["tools"] = ", ".join(agent.toolbox.tools)
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)
