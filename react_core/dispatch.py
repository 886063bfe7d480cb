"""Answer a reply: pass on the calls that the policy allows, and say why not for the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import replace
from math import inf
from typing import TypeAlias

from react_core import observe
from react_core.agent import Agent
from react_core.run import Call, Malformed, Observation, Run, Unreadable
from react_core.screening import Screened, Screening

UseTool: TypeAlias = Callable[[Agent, object, Call], tuple[Observation, object]]
Answered: TypeAlias = tuple[tuple[Observation, ...], object]
"""The observations, and the tools' state after them."""

_MAX_THREADS = 16


def refused_as_cut_off(agent: Agent, reply: str) -> Malformed | None:
    message = agent.policy.on_cut_off != "accept" and agent.format.message(reply)
    return observe.CUT_OFF if message and message.cut_off else None


def each(agent: Agent, run: Run, reply: str, calls: Sequence[Call], use_tool: UseTool) -> Answered:
    """Answer a reply's calls in order."""
    policy, screening = agent.policy, Screening(agent, run, reply)

    def answer(call: Call, screened: Screened, state: object) -> tuple[Observation, object]:
        if isinstance(screened, Observation):
            seen = screened
        else:
            seen, state = use_tool(agent, state, screened)
            if screened is not call:
                seen = replace(seen, call=call, converted=screened.input)
        if seen.status in ("unknown-tool", "malformed") and reply in policy.refusals:
            seen = replace(seen, text=policy.refusals.get(call.id + reply, policy.refusals[reply]))
        return screening.within_retries(seen), state

    checked = list(zip(calls, screening.of(calls), strict=True))
    state, seconds, size = run.state, run.tool_seconds, run.size
    if len(calls) > 1 and not run.last_call and agent.toolbox.concurrent:
        # Imported here because it would double the time that `import react_core` takes.
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(len(calls), _MAX_THREADS)) as threads:
            running = [threads.submit(copy_context().run, answer, a, b, state) for a, b in checked]
            return tuple(each.result()[0] for each in running), state

    observations, most_size = [], policy.max_transcript or inf
    for call, screened in checked:
        # One reply can hold thousands of calls, so the limits are checked between them.
        if run.last_call or seconds >= (policy.max_tool_seconds or inf) or size > most_size:
            observations.append(observe.skipped(call, "a limit was reached"))
            continue
        seen, state = answer(call, screened, state)
        size += len(seen.text)
        seconds += seen.result.seconds if seen.result else 0.0
        observations.append(seen)
    return tuple(observations), state


def unread(agent: Agent, run: Run, reply: str, refusal: Malformed, use_tool: UseTool) -> Answered:
    """Answer a reply that the format refused. With no observation, its text is the answer."""
    policy, framework = agent.policy, agent.policy.framework
    screening = Screening(agent, run, reply)
    if refusal is observe.CUT_OFF:
        return (screening.within_retries(observe.cut_off(agent)),), run.state
    seen = observe.malformed(agent, reply, refusal)
    if seen.fatal:
        return (seen,), run.state
    finishes = policy.on_malformed == "finish"
    message = agent.format.message(reply, bool(framework and framework.lenient_json))

    if message and message.calls and policy.bad_json_text and refusal.code == "bad-message":
        observations, state = each(agent, run, reply, message.calls, use_tool)
        no_call = all(isinstance(call, Unreadable) for call in message.calls)
        if not (finishes and no_call) or any(seen.fatal for seen in observations):
            return observations, state
    elif framework and not (message.calls or message.content.strip() if message else reply.strip()):
        has_space = bool(message and message.content)
        if message and message.cut_off and not has_space and "cut-off-empty" in framework.raises:
            why = "The reply was cut off before its first word"
            return (observe.fatal(seen, why, framework.raises["cut-off-empty"]),), run.state
        finishes |= framework.empty_is_answer or has_space
    return () if finishes else (screening.within_retries(seen),), run.state
