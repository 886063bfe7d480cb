"""Turn what happened in a step into the observation that the policy prescribes."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from react_core import limits
from react_core.agent import Agent
from react_core.messages import Call
from react_core.run import ArgumentError, Malformed, Observation, Result

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_LANGCHAIN_MESSAGES = {
    "missing-action": "Invalid Format: Missing 'Action:' after 'Thought:'",
    "missing-action-input": "Invalid Format: Missing 'Action Input:' after 'Action:'",
}
CUT_OFF = Malformed(
    "refused-cut-off",
    hint="The model was stopped by a token limit, and the rules refuse such a reply.",
    title="The reply was cut off",
)


def returned(agent: Agent, call: Call, result: Result) -> Observation:
    return Observation(capped(agent, result.text), "ok", call, result)


def tool_error(agent: Agent, call: Call, result: Result) -> Observation:
    if result.failure and result.failure.verbatim:
        return Observation(capped(agent, result.text), "tool-error", call, result)
    policy = agent.policy
    error_type = result.failure.type if result.failure else ""
    text = _fill(agent, policy.tool_error_text, tool=call.tool, error=result.text, type=error_type)
    seen = Observation(capped(agent, text), "tool-error", call, result)
    if policy.on_tool_error == "observe":
        return seen
    return fatal(seen, f"{call.tool} raised {error_type}", error_type)


def unknown_tool(agent: Agent, call: Call) -> Observation:
    policy = agent.policy
    seen = Observation(_fill(agent, policy.unknown_tool_text, tool=call.tool), "unknown-tool", call)
    if policy.on_unknown_tool == "observe":
        return seen
    return fatal(seen, f"There is no tool called {call.tool}", policy.exception_for("unknown-tool"))


def blocked(agent: Agent, call: Call) -> Observation:
    return Observation(_fill(agent, agent.policy.blocked_text, tool=call.tool), "blocked", call)


def unapproved(call: Call, decision: str | None) -> Observation:
    """`decision` is a denial, or None while the person has yet to decide."""
    if decision is None:
        why = f"The call of {call.tool} needs a person's approval"
        return Observation(f"{why}.", "waiting", call, appended=False, why=why)
    reason = decision.partition(":")[2].strip()
    text = f"The user denied this call of {call.tool}" + (f": {reason}" if reason else ".")
    return Observation(text, "denied", call, approval=decision)


def skipped(call: Call, why: str) -> Observation:
    return Observation(f"Not run: {why}.", "skipped", call, appended=False, why=why)


def bad_arguments(
    agent: Agent, call: Call, argument_errors: Sequence[ArgumentError]
) -> Observation:
    text = _fill_errors(agent, agent.policy.bad_arguments_text, call, argument_errors)
    return Observation(text, "bad-arguments", call)


def bad_json(agent: Agent, call: Call, error: ArgumentError) -> Observation:
    text = _fill_errors(agent, agent.policy.bad_json_text, call, [error])
    return Observation(text, "malformed", call)


def malformed(agent: Agent, reply: str, decision: Malformed) -> Observation:
    policy = agent.policy
    theirs = _LANGCHAIN_MESSAGES.get(decision.code, "Invalid or incomplete response")
    text = _fill(agent, policy.malformed_text, cause=decision.hint, langchain_message=theirs)
    seen = Observation(policy.refusals.get(reply, text), "malformed")
    return fatal(seen, "The reply was malformed") if policy.on_malformed == "abort" else seen


def cut_off(agent: Agent) -> Observation:
    seen = Observation(_fill(agent, agent.policy.cut_off_text), "malformed")
    return fatal(seen, CUT_OFF.title) if agent.policy.on_cut_off == "abort" else seen


def fatal(seen: Observation, why: str, raised: str = "") -> Observation:
    """The run ends here, and the model reads nothing."""
    return replace(seen, appended=False, why=why, raised=raised)


def capped(agent: Agent, text: str) -> str:
    cap = agent.policy.max_observation
    return limits.cut(text, cap) if cap else text


def _fill_errors(
    agent: Agent, template: str, call: Call, argument_errors: Sequence[ArgumentError]
) -> str:
    lines = [(".".join(map(str, error.path)), error.message) for error in argument_errors]
    listed = [
        {"type": m.code, "loc": m.path, "msg": m.message, "input": m.value} for m in argument_errors
    ]
    # As pydantic-ai does, the first parameter's value is not spelled out again for the others.
    outermost = [item for item, m in zip(listed, argument_errors, strict=True) if len(m.path) <= 1]
    for error in outermost[1:]:
        if error["input"] == outermost[0]["input"]:
            del error["input"]
    text = _fill(
        agent,
        template,
        tool=call.tool,
        id=call.id,
        arguments=repr(call.input),
        errors="\n".join(": ".join(filter(None, line)) for line in lines),
        errors_json=json.dumps(listed, ensure_ascii=False, separators=(",", ":")),
    )
    return capped(agent, limits.cut(text, limits.OBSERVATION_CHARACTERS))


def _fill(agent: Agent, template: str, **values: str) -> str:
    """Not str.format: a template is the user's text, and its other braces must stay."""
    values["usage"] = agent.format.usage
    if "tools}" in template:
        values["tools"] = ", ".join(agent.toolbox.tools)
        values["quoted_tools"] = ", ".join(map(repr, sorted(agent.toolbox.tools)))
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)
