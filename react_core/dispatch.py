"""Run the calls of a reply that the policy allows, and say why not for the rest."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import TypeAlias

from react_core import observe
from react_core.agent import Agent
from react_core.json_text import is_json
from react_core.messages import Call, Message, UnreadableCall, parse_reply
from react_core.policy import Fault, Framework
from react_core.run import Malformed, Observation, Run

UseTool: TypeAlias = Callable[[Agent, object, Call], tuple[Observation, object]]
Answered: TypeAlias = tuple[tuple[Observation, ...], object]
"""The observations, and the tools' state after them."""
Checked: TypeAlias = Call | Observation
"""The call to make, with its arguments converted, or else what is said in place of its result."""

_MAX_THREADS = 16
_FILTERED = Malformed(
    "filtered",
    hint="The provider's content filter stopped the model, and the rules refuse such a reply.",
    title="The reply was filtered",
)


def refuse_unfinished(agent: Agent, reply: str) -> Malformed | None:
    """The rules may refuse a reply that a token limit or a content filter stopped."""
    policy = agent.policy
    refuses = policy.on_cut_off != "accept" or policy.exception_for("filtered")
    if not (message := refuses and _message(agent, reply)):
        return None
    if message.finish_reason == "content_filter" and policy.exception_for("filtered"):
        return _FILTERED
    return observe.CUT_OFF if message.cut_off and policy.on_cut_off != "accept" else None


def run_calls(
    agent: Agent, run: Run, reply: str, calls: Sequence[Call], use_tool: UseTool
) -> Answered:
    """Answer a reply's calls in order."""
    policy, checks = agent.policy, _Checks(agent, run, reply)

    def answer(call: Call, checked: Checked, state: object) -> tuple[Observation, object]:
        if isinstance(checked, Observation):
            seen = checked
        else:
            if checked.tool not in policy.ask_before or checked.tool not in agent.toolbox.tools:
                seen, state = use_tool(agent, state, checked)
            elif (decision := next(checks.decisions, None)) == "yes":
                seen, state = use_tool(agent, state, checked)
                seen = replace(seen, approval=decision)
            else:
                seen = observe.unapproved(checked, decision)
            if checked is not call:
                seen = replace(seen, call=call, converted=checked.input)
        if seen.status in ("unknown-tool", "malformed") and reply in policy.refusals:
            seen = replace(seen, text=policy.refusals.get(call.id + reply, policy.refusals[reply]))
        return checks.fatal_past_retries(seen), state

    pairs = list(zip(calls, checks.check_all(calls), strict=True))
    state, seconds, size = run.state, run.tool_seconds, run.size
    asks = any(call.tool in policy.ask_before for call in calls)
    if len(calls) > 1 and not (run.limit_reached or asks) and agent.toolbox.concurrent:
        # These all start at once, so no limit can be checked between them.
        # Imported here because it would double the time that `import react_core` takes.
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(len(calls), _MAX_THREADS)) as threads:
            running = [threads.submit(copy_context().run, answer, a, b, state) for a, b in pairs]
            return tuple(each.result()[0] for each in running), state

    observations: list[Observation] = []
    most_size = policy.max_transcript or inf
    for call, checked in pairs:
        # One reply can hold thousands of calls, so the limits are checked between them.
        if run.limit_reached or seconds >= (policy.max_tool_seconds or inf) or size > most_size:
            observations.append(observe.skipped(call, "a limit was reached"))
            continue
        seen, state = answer(call, checked, state)
        size += len(seen.text)
        seconds += seen.result.seconds if seen.result else 0.0
        observations.append(seen)
        if seen.status == "waiting":
            why = "an earlier call is waiting for approval"
            observations += [observe.skipped(later, why) for later in calls[len(observations) :]]
            break
    return tuple(observations), state


def answer_malformed(
    agent: Agent, run: Run, reply: str, refusal: Malformed, use_tool: UseTool
) -> Answered:
    """Answer a reply that the format refused. With no observation, its text is the answer."""
    policy, framework = agent.policy, agent.policy.framework
    checks = _Checks(agent, run, reply)
    if refusal is observe.CUT_OFF:
        if (seen := observe.cut_off(agent)).fatal:
            seen = replace(seen, raised=policy.exception_for("cut-off"))
        return (checks.fatal_past_retries(seen),), run.state
    seen = observe.malformed(agent, reply, refusal)
    if refusal is _FILTERED:
        seen = observe.fatal(seen, refusal.title, policy.exception_for("filtered"))
    if seen.fatal:
        return (seen,), run.state
    finishes = policy.on_malformed == "finish"
    message = _message(agent, reply)

    if message and message.calls and policy.bad_json_text and refusal.code == "bad-message":
        calls = message.decoded_calls(bool(framework and framework.lenient_json))
        observations, state = run_calls(agent, run, reply, calls, use_tool)
        no_call = all(isinstance(call, UnreadableCall) for call in calls)
        if not (finishes and no_call) or any(seen.fatal for seen in observations):
            return observations, state
    elif framework and not (message.calls or message.text.strip() if message else reply.strip()):
        has_space = bool(message and message.text)
        if message and message.cut_off and not has_space and "cut-off-empty" in framework.raises:
            why = "The reply was cut off before its first word"
            return (observe.fatal(seen, why, framework.raises["cut-off-empty"]),), run.state
        filtered = message and message.finish_reason == "content_filter" and not has_space
        if filtered and (raised := policy.exception_for("filtered-empty")):
            return (observe.fatal(seen, _FILTERED.title, raised),), run.state
        finishes |= framework.empty_is_answer or has_space
    return () if finishes else (checks.fatal_past_retries(seen),), run.state


def _message(agent: Agent, reply: str) -> Message | None:
    """None in a text format, and for a message that no server would send."""
    return message if agent.format.chat and not (message := parse_reply(reply)).broken else None


class _Checks:
    """What the policy checks in one reply's calls before any tool runs."""

    def __init__(self, agent: Agent, run: Run, reply: str) -> None:
        self._agent, self._policy, self._run, self._reply = agent, agent.policy, run, reply
        self.decisions = iter(agent.approvals[run.approvals_used :])

    def check_all(self, calls: Sequence[Call]) -> list[Checked]:
        checked = [self._check(call) for call in calls]
        framework = self._policy.framework
        if framework is None:
            return checked
        message = _message(self._agent, self._reply)
        if message and framework.merges_repeats:
            checked = self._merged(message, calls, checked)
        # A framework looks the whole reply over first, so one fatal call stops all the others.
        for place, seen in self._fatal(framework, message, calls, checked):
            others = [observe.skipped(call, "another call ended the run") for call in calls]
            return [*others[:place], seen, *others[place + 1 :]]
        return checked

    def fatal_past_retries(self, seen: Observation) -> Observation:
        """A failure that would go back to the model is fatal once its retries are used up."""
        most = self._policy.max_retries
        if most is None or not _is_retry(seen) or self._retries[_tool_name(seen)] < most:
            return seen
        used = f"with no retry left (max_retries is {most})"
        if seen.call is None:
            why = f"The reply had no call and no answer, {used}"
            return observe.fatal(seen, why, self._policy.exception_for("reply-retries"))
        why = f"A call of {seen.call.tool} failed {used}"
        return observe.fatal(seen, why, self._policy.exception_for("tool-retries"))

    @cached_property
    def _retries(self) -> Counter[str | None]:
        """For each tool, the steps in which it failed since one in which it only worked."""
        retries: Counter[str | None] = Counter()
        for step in self._run.steps:
            failed = {_tool_name(seen) for seen in step.all_observations if _is_retry(seen)}
            for tool in {_tool_name(s) for s in step.all_observations if s.status == "ok"} - failed:
                del retries[tool]
            retries.update(failed)
        return retries

    def _check(self, call: Call) -> Checked:
        agent, policy, tools = self._agent, self._policy, self._agent.toolbox.tools
        if call.tool in policy.blocked_tools:
            return observe.blocked(agent, call)
        unreadable = isinstance(call, UnreadableCall)
        # Where a broken call is no call at all, its name is never looked up.
        if call.tool not in tools and not (unreadable and policy.on_malformed != "observe"):
            return observe.unknown_tool(agent, call) if policy.framework else call
        if policy.check_arguments == "off" and not unreadable:
            return call
        # Imported here so that `import react_core` needs no other package.
        from react_core import arguments

        if unreadable:
            error = arguments.json_error(str(call.input))
            seen = observe.bad_json(agent, call, error)
            if error.code == "dict_type" and (raised := policy.exception_for("not-an-object")):
                return observe.fatal(seen, "A call's arguments are JSON but no object", raised)
            return seen
        tool, exact = tools[call.tool], policy.check_arguments == "convert-exact-names"
        converted = arguments.convert(tool, call.input, drop_unexpected=not exact, as_json=exact)
        if converted.argument_errors:
            return observe.bad_arguments(agent, call, converted.argument_errors)
        changed = replace(call, input=converted.arguments)
        return (
            call
            if changed.key == Call(call.tool, arguments.by_name(tool, call.input)).key
            else changed
        )

    def _merged(
        self, message: Message, calls: Sequence[Call], checked: Sequence[Checked]
    ) -> list[Checked]:
        earlier = (seen.call for step in self._run.steps for seen in step.observations)
        by_id = {call.id: call for call in earlier if call}
        written_ids = {call.id for call in message.calls}
        merged: list[Checked] = []
        for call, one in zip(calls, checked, strict=True):
            first = by_id.get(call.id) if call.id in written_ids else None
            by_id.setdefault(call.id, call)
            if first is None or _is_fatal(one):
                merged.append(one)
            elif first.key == call.key:
                seen = observe.skipped(call, "the same call with the same id was already made")
                merged.append(replace(seen, merged=True))
            else:
                why = f"The id {call.id} was used again for another call"
                merged.append(self._refused(call, why, "duplicate-id"))
        return merged

    def _fatal(
        self,
        framework: Framework,
        message: Message | None,
        calls: Sequence[Call],
        checked: Sequence[Checked],
    ) -> Iterator[tuple[int, Observation]]:
        """The places of the calls that end the run, in the order in which they are found."""
        if message and "duplicate-id" in framework.raises and not framework.merges_repeats:
            ids = set()
            for place, call in enumerate(calls):
                if call.id in ids:
                    why = f"Two calls in one reply have the id {call.id}"
                    yield place, self._refused(call, why, "duplicate-id")
                ids.add(call.id)
        raised, last = framework.raises.get("cut-off-call"), checked[-1]
        if raised and message and _ends_inside_call(message) and isinstance(last, Observation):
            yield len(calls) - 1, observe.fatal(last, "The reply was cut off in a call", raised)
        for place, one in enumerate(checked):
            if isinstance(one, Observation) and _is_fatal(seen := self.fatal_past_retries(one)):
                yield place, seen

    def _refused(self, call: Call, why: str, fault: Fault) -> Observation:
        seen = Observation(f"{why}.", "refused", call)
        return observe.fatal(seen, why, self._policy.exception_for(fault))


def _ends_inside_call(message: Message) -> bool:
    return bool(message.cut_off and message.calls and not is_json(message.calls[-1].arguments))


def _is_fatal(checked: Checked) -> bool:
    return isinstance(checked, Observation) and checked.fatal


def _is_retry(seen: Observation) -> bool:
    return seen.appended and seen.status not in ("ok", "blocked", "denied")


def _tool_name(seen: Observation) -> str | None:
    return seen.call.tool if seen.call else None
