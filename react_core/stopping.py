"""How a run begins, and every way in which the policy ends one."""

from collections.abc import Sequence
from dataclasses import replace

from react_core.agent import Agent, Ended, Request, Waiting
from react_core.messages import parse_reply
from react_core.policy import Policy
from react_core.run import Entry, Finish, Observation, Run, Step, Stop, Think

OVERFLOW = "The next prompt is too long"


def start(
    agent: Agent, question: str, *, preface: Sequence[Entry] = (), earlier_calls: int = 0
) -> Run:
    """A run with no steps yet. `preface` is what the model reads ahead of the question."""
    asked = agent.format.question(agent.question_label, question)
    earlier_entries = [entry for turn in agent.earlier for entry in turn.entries]
    opening = (*earlier_entries, *map(agent.format.render_text, preface), asked)
    run = Run(question, opening, earlier_calls=earlier_calls, earlier_entries=len(earlier_entries))
    return _at_limit(agent, run, "step-limit") if agent.policy.max_steps <= 0 else run


def stop_if_due(agent: Agent, run: Run) -> Run:
    policy, latest = agent.policy, run.steps[-1]
    answer = latest.decision.answer if isinstance(latest.decision, Finish) else None
    if run.limit_reached and latest.context.demand:
        return run
    if run.limit_reached:
        return run.stopped(run.limit_reached, _limit_reason(policy, run, run.limit_reached), answer)
    if answer is not None:
        return run.stopped("answered", answer=answer)

    if (text := _text_taken_as_answer(agent, latest)) is not None:
        who = policy.framework.name if policy.framework else "The loop"
        what = "the reply's text" if text else "an empty answer"
        reason = f"{who} finds no call to make, and returns {what} with no error."
        return run.stopped("answered", reason, text)

    for seen in latest.observations:
        if seen.status == "waiting":
            return run.stopped("waiting", f"{seen.why}.")
        if seen.fatal:
            return run.stopped("aborted", _abort_reason(policy, seen))
    for seen in latest.observations:
        tool = seen.call.tool if seen.call else None
        if tool in policy.answer_tools and seen.status == "ok" and seen.result:
            reason = f"The rules make the result of {tool} the answer."
            return run.stopped("answered", reason, seen.result.text)

    if policy.max_transcript is not None and run.size > policy.max_transcript:
        megabytes = policy.max_transcript / 1e6
        return run.stopped("aborted", f"The transcript passed its limit of {megabytes:g} MB.")
    if repeats_too_often(policy, run):
        return run.stopped("aborted", f"The same call was made {policy.max_repeats} times.")
    if len(run.steps) >= policy.max_steps:
        return _at_limit(agent, run, "step-limit")
    if _past(run.tool_seconds, policy.max_tool_seconds) or _past(run.seconds, policy.time_limit):
        return _at_limit(agent, run, "time-limit")
    return run


def without_reply(agent: Agent, run: Run, ended: Ended | Waiting) -> Run:
    if isinstance(ended, Waiting):
        return run
    if run.limit_reached and ended.stop == "script-ended":
        return run.stopped(run.limit_reached, _limit_reason(agent.policy, run, run.limit_reached))
    return run.stopped(ended.stop, ended.reason, ended.answer)


def refuse_too_long(request: Request) -> Ended | None:
    policy, context = request.agent.policy, request.context
    if not policy.context_limit or context.characters <= policy.context_limit:
        return None
    effect = "A provider would refuse it"
    if policy.on_overflow != "abort":
        effect = f"There is no older step to {policy.on_overflow} that would make it fit"
    size = f"{context.characters:,} characters, and context_limit is {policy.context_limit:,}"
    return Ended("aborted", f"{OVERFLOW}: it has {size}. {effect}.")


def exception_at_end(policy: Policy, run: Run) -> str:
    """The name of what a real program would have raised, if anything."""
    if run.stop == "step-limit" and run.answer is None:
        return policy.exception_for("step-limit")
    last = run.steps[-1].observations if run.steps and run.stop == "aborted" else ()
    return next((seen.raised for seen in last if seen.fatal), "")


def _text_taken_as_answer(agent: Agent, step: Step) -> str | None:
    """Where a reply that is no answer leaves the policy nothing to do."""
    if isinstance(step.decision, Think) or not all(seen.merged for seen in step.observations):
        return None
    message = parse_reply(step.reply)
    text = message.text.strip() if agent.format.chat and not message.broken else ""
    return text if text or not step.observations else None


def _past(seconds: float, limit: float | None) -> bool:
    return limit is not None and seconds >= limit


def _at_limit(agent: Agent, run: Run, limit: Stop) -> Run:
    policy = agent.policy
    if policy.on_limit == "ask" and run.steps:
        demand = agent.format.render_text(Entry("loop", policy.last_call_text))
        latest = replace(run.steps[-1], entries=(*run.steps[-1].entries, demand))
        return replace(run, steps=(*run.steps[:-1], latest), limit_reached=limit)
    answer = policy.limit_answer if policy.on_limit == "say" else None
    return run.stopped(limit, _limit_reason(policy, run, limit), answer)


def _limit_reason(policy: Policy, run: Run, limit: Stop) -> str:
    if limit == "step-limit":
        reached = f"The run reached max_steps, which is {policy.max_steps}."
        if policy.framework and policy.on_limit == "stop":
            raised = policy.exception_for(limit)
            return f"{reached} {policy.framework.name} raises {raised} at its limit."
        return reached
    if _past(run.tool_seconds, policy.max_tool_seconds):
        return f"The tools used up their {policy.max_tool_seconds:g} s for this run."
    return f"The run reached its time limit of {policy.time_limit:g} s."


def _abort_reason(policy: Policy, seen: Observation) -> str:
    if not (policy.framework and seen.raised):
        return f"{seen.why}, and the rules say to abort."
    passed_on = seen.result and seen.result.failure and seen.result.failure.type == seen.raised
    effect = "lets it end the run" if passed_on else f"raises {seen.raised}"
    return f"{seen.why}. {policy.framework.name} {effect}."


def repeats_too_often(policy: Policy, run: Run) -> bool:
    """Whether the run has made one of its latest step's calls `max_repeats` times."""
    if not policy.max_repeats:
        return False
    made = [seen.call for step in run.steps for seen in step.all_observations if seen.call]
    latest = [seen.call for seen in run.steps[-1].all_observations if seen.call]
    # Comparing the inputs first is much faster than comparing keys alone.
    same = ([c for c in made if c.input == call.input and c.key == call.key] for call in latest)
    return any(len(calls) >= policy.max_repeats for calls in same)
