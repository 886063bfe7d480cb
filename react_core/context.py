"""Choose what the next prompt holds, when the rules do not let it hold the whole run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from react_core.messages import parse_reply
from react_core.run import Context, Entry, Reply, Run, Step, Think

if TYPE_CHECKING:
    from react_core.agent import Agent, Request


def fit(agent: Agent, run: Run) -> Context:
    """The last prompt and the newest step, less what the window or the limit leaves out.

    It is larger than the limit only if it cannot be made to fit.
    """
    policy, steps = agent.policy, run.steps
    context = _grown(agent, run)
    start, end, size = context.start, context.end, context.characters
    limit = policy.context_limit
    # The newest step is never trimmed: the model would not learn what its last call did.
    while (policy.window and end - start > policy.window) or (
        limit and size > limit and policy.on_overflow == "trim" and end - start > 1
    ):
        size -= length(steps[start].sent)
        start += 1
    if limit and size > limit and policy.on_overflow == "summarise":
        # The request for a summary must fit too, so it covers only the oldest steps.
        demand = agent.format.render_text(Entry("loop", policy.summary_text))
        asking = size + length([demand])
        for last in range(end - 1, start, -1):
            asking -= length(steps[last].sent)
            if asking <= limit and any(step.sent for step in steps[start:last]):
                return Context(start, last, asking, context.summary, demand)
    return Context(start, end, size, context.summary)


def prompts(agent: Agent, run: Run) -> list[Context]:
    """One for each step, and one more for the prompt that would come next."""
    return [*(step.context for step in run.steps), fit(agent, run)]


def summary_step(request: Request, reply: Reply) -> Step:
    """A reply that was asked for as a summary is not searched for an action."""
    entries = request.agent.format.render(request.number, reply.text, ())[:1]
    return Step(reply, reply.text, Think(), (), entries, request.run.state, request.context)


def length(entries: Iterable[Entry]) -> int:
    """Each is followed by a line break."""
    return sum([len(entry.sent) + 1 for entry in entries])


def _grown(agent: Agent, run: Run) -> Context:
    instructions = len(agent.instructions) + 2 if agent.instructions else 0
    if run.steps and not (last := run.steps[-1].context).demand:
        size = last.characters + length(run.steps[-1].sent)
        return Context(last.start, len(run.steps), size, last.summary)
    opening = Context(characters=instructions + length(run.opening) - 1)
    if not run.steps:
        return opening
    text, start = run.steps[-1].reply, run.steps[-1].context.end
    if agent.format.chat and not (message := parse_reply(text)).broken:
        text = message.text
    summary = agent.format.render_text(Entry("loop", f"Summary of the earlier steps: {text}"))
    size = length([summary]) + sum(length(step.sent) for step in run.steps[start:])
    return Context(start, len(run.steps), opening.characters + size, summary)
