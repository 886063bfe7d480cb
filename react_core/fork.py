"""Where two traces of one script part, and which replies were written before that was known."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from react_core.messages import reply_key
from react_core.run import Act, Step
from react_core.stopping import exception_at_end
from react_core.trace import Trace, prompt_sizes

After: TypeAlias = Literal["nothing", "reply", "step"]


@dataclass(frozen=True, slots=True)
class Parting:
    # Counted from 1; 0 when the two differ before any step.
    step: int
    cause: str
    # How much of that step the two runs share.
    after: After = "nothing"


def first_difference(left: Trace, right: Trace) -> Parting | None:
    """In what happens. A script does not read its prompts, so those can differ sooner."""
    if left.parts[0].run.question != right.parts[0].run.question:
        return Parting(0, "the question differs")
    left_steps, right_steps = left.steps, right.steps
    for number, (one, other) in enumerate(zip(left_steps, right_steps, strict=False), 1):
        if difference := _difference(one, other):
            return Parting(number, *difference)
    shared = min(len(left_steps), len(right_steps))
    after: After = "step" if shared else "nothing"
    if len(left_steps) != len(right_steps):
        return Parting(shared, "one run stops and the other goes on", after)
    if _ending(left) != _ending(right):
        return Parting(shared, "the runs end differently", after)
    if left.verdict != right.verdict:
        return Parting(shared, "the task is judged differently", after)
    return None


def prompt_difference(left: Trace, right: Trace) -> Parting | None:
    """The first prompt that differs in more than what the earlier steps put into it."""
    for number, (one, other) in enumerate(zip(_frames(left), _frames(right), strict=False), 1):
        for cause, value in one.items():
            if other[cause] != value:
                return Parting(number, cause)
    return None


def written_before(pinned: Trace, edited: Trace) -> list[int]:
    """The steps after the fork whose replies were written for the pinned run."""
    parting = first_difference(pinned, edited)
    if parting is None:
        return []
    old = {_said(step, step.raw_reply.text) for step in pinned.steps}
    numbered = enumerate(edited.steps, 1)
    return [
        n for n, step in numbered if n > parting.step and _said(step, step.raw_reply.text) in old
    ]


def _said(step: Step, reply: str) -> Hashable:
    """A native reply is compared as a message, and one in a text format letter for letter."""
    return reply_key(reply) if step.entries[0].message else reply


def _difference(one: Step, other: Step) -> tuple[str, After] | None:
    if one.reply != other.reply and _said(one, one.reply) != _said(other, other.reply):
        return "the replies differ", "nothing"
    theirs = _effects(other)
    for cause, value in _effects(one).items():
        if theirs[cause] != value:
            return cause, "reply"
    if _after_reply(one) != _after_reply(other):
        return "the loop has different last words for the model", "step"
    return None


def _effects(step: Step) -> dict[str, object]:
    """What a reply led to, each part under the words for a difference in it."""
    seen, made = step.observations, step.tool_calls
    ran = [(s.call.tool, s.converted or s.call.input) for s in made if s.call and s.result]
    told = [s.text for s in seen if s.appended]
    # Code gives its answer by running, and not by how it is read.
    read_as = Act if seen and seen[0].final else type(step.decision)
    return {
        "the same reply is read differently": read_as,
        "one loop takes the reply for the answer, and the other does not": not seen,
        "one loop aborts, and the other goes on": any(s.fatal for s in seen),
        "the same reply makes different calls": json.dumps(ran, sort_keys=True),
        "the observations differ": told,
        "the observations are labelled differently": _after_reply(step)[: len(told)],
    }


def _after_reply(step: Step) -> list[str]:
    """Without a call's id, which may be made from how the reply is spaced."""
    return [entry.message.text if entry.message else entry.text for entry in step.entries[1:]]


def _ending(trace: Trace) -> tuple[object, ...]:
    last = trace.parts[-1]
    return trace.stop, trace.answer, trace.reason, exception_at_end(last.agent.policy, last.run)


def _frames(trace: Trace) -> Iterator[dict[str, object]]:
    """For each model call, all that is sent around the steps, keyed as `_effects` is."""
    for part in trace.parts:
        agent, run = part.agent, part.run
        tools = list(agent.toolbox.tools.values()) if agent.format.chat else []
        opening = [entry.sent for entry in run.opening]
        for number, size in enumerate(prompt_sizes(agent, run)[:-1], 1):
            stop = agent.format.stop_sequence(number) if agent.policy.stop_sequence else None
            yield {
                "the instructions are not the same": agent.instructions,
                "the tools are described differently": tools,
                "the question, or what comes ahead of it, is not the same": opening,
                "one shows the model fewer of its earlier steps": number - size.steps_hidden,
                "the stop sequences are not the same": stop,
            }
