"""What a policy checks in a reply's calls before any tool runs."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

from react_core import observe
from react_core.agent import Agent, Message
from react_core.policy import Fault, Framework
from react_core.run import Call, Observation, Run, Unreadable

Screened: TypeAlias = Call | Observation
"""The call to make, with its arguments converted, or else what is said in place of its result."""


class Screening:
    """The checks on one reply."""

    def __init__(self, agent: Agent, run: Run, reply: str) -> None:
        self._agent, self._policy, self._run, self._reply = agent, agent.policy, run, reply

    def of(self, calls: Sequence[Call]) -> list[Screened]:
        screened = [self._check(call) for call in calls]
        framework = self._policy.framework
        if framework is None:
            return screened
        message = self._agent.format.message(self._reply, framework.lenient_json)
        if message and framework.merges_repeats:
            screened = self._merged(message, calls, screened)
        # A framework looks the whole reply over first, so one fatal call stops all the others.
        for place, seen in self._fatal(framework, message, calls, screened):
            others = [observe.skipped(call, "another call ended the run") for call in calls]
            return [*others[:place], seen, *others[place + 1 :]]
        return screened

    def within_retries(self, seen: Observation) -> Observation:
        """A failure that would go back to the model is fatal once its retries are used up."""
        most = self._policy.max_retries
        if most is None or not _is_retry(seen) or self._retries[_subject(seen)] < most:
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
            failed = {_subject(seen) for seen in step.observations if _is_retry(seen)}
            for tool in {_subject(s) for s in step.observations if s.status == "ok"} - failed:
                del retries[tool]
            retries.update(failed)
        return retries

    def _check(self, call: Call) -> Screened:
        agent, policy, tools = self._agent, self._policy, self._agent.toolbox.tools
        if call.tool in policy.blocked_tools:
            return observe.blocked(agent, call)
        unreadable = isinstance(call, Unreadable)
        # Where a broken call is no call at all, its name is never looked up.
        if call.tool not in tools and not (unreadable and policy.on_malformed != "observe"):
            return observe.unknown_tool(agent, call) if policy.framework else call
        if policy.check_arguments == "off" and not unreadable:
            return call
        # Imported here so that `import react_core` needs no other package.
        from react_core import arguments

        if unreadable:
            misfit = arguments.json_misfit(str(call.input))
            seen = observe.bad_json(agent, call, misfit)
            if misfit.code == "dict_type" and (raised := policy.exception_for("not-an-object")):
                return observe.fatal(seen, "A call's arguments are JSON but no object", raised)
            return seen
        tool, exact = tools[call.tool], policy.check_arguments == "convert-exact-names"
        converted = arguments.convert(tool, call.input, drop_unexpected=not exact, as_json=exact)
        if converted.argument_errors:
            return observe.bad_arguments(agent, call, converted.argument_errors)
        unchanged = _spelled(converted.arguments) == _spelled(arguments.by_name(tool, call.input))
        return call if unchanged else replace(call, input=converted.arguments)

    def _merged(
        self, message: Message, calls: Sequence[Call], screened: Sequence[Screened]
    ) -> list[Screened]:
        earlier = (seen.call for step in self._run.steps for seen in step.observations)
        by_id = {call.id: call for call in earlier if call}
        merged: list[Screened] = []
        for call, checked in zip(calls, screened, strict=True):
            first = by_id.get(call.id) if call.id in message.ids else None
            by_id.setdefault(call.id, call)
            if first is None or _is_fatal(checked):
                merged.append(checked)
            elif (first.tool, _spelled(first.input)) == (call.tool, _spelled(call.input)):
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
        screened: Sequence[Screened],
    ) -> Iterator[tuple[int, Observation]]:
        """The places of the calls that end the run, in the order in which they are found."""
        if message and "duplicate-id" in framework.raises and not framework.merges_repeats:
            ids = set()
            for place, call in enumerate(calls):
                if call.id in ids:
                    why = f"Two calls in one reply have the id {call.id}"
                    yield place, self._refused(call, why, "duplicate-id")
                ids.add(call.id)
        cut_short = message and message.ends_inside_call and "cut-off-call" in framework.raises
        if cut_short and isinstance(last := screened[-1], Observation):
            raised = framework.raises["cut-off-call"]
            yield len(calls) - 1, observe.fatal(last, "The reply was cut off in a call", raised)
        for place, checked in enumerate(screened):
            if isinstance(checked, Observation) and _is_fatal(seen := self.within_retries(checked)):
                yield place, seen

    def _refused(self, call: Call, why: str, fault: Fault) -> Observation:
        seen = Observation(f"{why}.", "refused", call)
        return observe.fatal(seen, why, self._policy.exception_for(fault))


def _is_fatal(screened: Screened) -> bool:
    return isinstance(screened, Observation) and screened.fatal


def _is_retry(seen: Observation) -> bool:
    return seen.appended and seen.status not in ("ok", "blocked")


def _subject(seen: Observation) -> str | None:
    return seen.call.tool if seen.call else None


def _spelled(arguments: object) -> str:
    """Python holds 1, 1.0 and True equal, and a tool does not."""
    return json.dumps(arguments, sort_keys=True)
