"""Make a replay end as its log did, with any exception at the step that caused it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from react_core import limits
from react_core.formats.native import NATIVE
from react_core.logs.logged import LoggedRun, Seen, Turn
from react_core.logs.recording import calls_of
from react_core.observe import CUT_OFF
from react_core.policy import Policy
from react_core.run import Act, Call, Decision, Finish, Malformed, Unreadable

# Steps to spare, so that a fork can go on past the log's end.
_ROOM = 5
_LIMITS = ("GraphRecursionError", "MaxTurnsExceeded", "UsageLimitExceeded")
# The model's server refused the request. That may be because a call had no result.
_FROM_THE_SERVER = re.compile(
    r"API|BadRequest|RateLimit|ModelHTTP|^ClientError|InvalidArgument|InvalidRequest|InternalServer"
)
# The Agents SDK raises this before it has kept the reply.
_NO_SUCH_TOOL = re.compile(r"Tool (\S{1,200}) not found in agent")


def add_lost_reply(run: LoggedRun) -> None:
    missing = run.crash and _NO_SUCH_TOOL.match(run.crash.message)
    if missing and not (run.turns and None in run.turns[-1].seen):
        reply = NATIVE.spell(Act((Call(missing[1], {}),)), "", len(run.turns) + 1)
        run.turns.append(Turn(reply or "", [None]))
        run.notes.append(
            f"The log lacks the reply of step {len(run.turns)}. Its call is rebuilt from the "
            "exception, which does not give the arguments."
        )


def place_crash(run: LoggedRun, decisions: Sequence[Decision]) -> None:
    if not (crash := run.crash):
        return
    last, decision = run.turns[-1], decisions[-1]
    run.notes.append(f"The log ends with {crash}".removesuffix(".") + ".")
    run.ending = "over" if crash.type in _LIMITS else "crashed"
    if run.ending == "over" or _FROM_THE_SERVER.search(crash.type):
        return
    if isinstance(decision, Malformed) and not any(last.seen):
        last.seen = [Seen(str(crash), refused=True, raised=crash.type)]
    if not isinstance(decision, Act):
        return
    last.seen += [None] * (len(decision.calls) - len(last.seen))
    waiting = {n: call for n, call in enumerate(decision.calls) if last.seen[n] is None}
    words = set(re.findall(r"[\w-]+", f"{crash.message} {crash.traceback}"))
    suspects = [n for n, call in waiting.items() if call.tool in words] or list(waiting)
    if suspects:
        last.seen[suspects[0]] = Seen(crash.message, raised=crash.type)
    if len(suspects) > 1:
        run.notes.append("The log does not show which call raised it, so the first stands for all.")


def end_as_logged(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]
) -> dict[str, Any]:
    """Set the rules so that the replay stops as the log did, and return the keys that do too."""
    steps, last = len(run.turns), decisions[-1]
    roomy = {"max_steps": min(max(steps + _ROOM, Policy().max_steps), limits.STEPS)}
    seen = next(filter(None, reversed(run.turns[-1].seen)), None)
    unanswered = isinstance(last, Malformed) and not seen and run.whole_replies
    if isinstance(last, Finish) or "max_steps" in run.settings:
        return roomy
    if isinstance(last, Act) and seen and run.answer is not None and seen.text == run.answer:
        tool = last.calls[-1].tool
        run.policy["answer_tools"] = [tool]
        run.notes.append(f"The result of {tool[:60]} was returned as the answer.")
    elif run.ending == "over":
        return {"max_steps": steps, "ending": {"after": steps, "stop": "step-limit"}}
    elif run.ending == "crashed" or unanswered:
        silent = f"The log ends at step {steps}, whose reply got nothing back."
        if rule := _rule_that_aborts(run, decisions, unknown):
            run.policy[rule] = "abort"
            crashed = run.ending == "crashed"
            run.notes.append(f"An exception ended the run at step {steps}." if crashed else silent)
        elif run.crash or unanswered:
            reason = f"The log ends with {run.crash}" if run.crash else silent
            return roomy | {"ending": {"after": steps, "stop": "aborted", "reason": reason}}
    else:
        run.notes.append(
            f"The log is cut off at step {steps}: expected an answer or the run's end."
        )
        if None in run.turns[-1].seen:
            run.notes.append("If the program raised there, paste its traceback too.")
    return roomy


def _rule_that_aborts(run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]) -> str:
    """For the last step's failure, if it was fatal and the rule would spare every earlier step."""
    if isinstance(decisions[-1], Malformed):
        earlier = any(isinstance(decision, Malformed) for decision in decisions[:-1])
        earlier |= "bad_json_text" in run.policy or decisions[-1] is CUT_OFF
        seen = next(filter(None, run.turns[-1].seen), None)
        return "" if earlier or (seen and not seen.raised) else "on_malformed"
    calls = calls_of(run, decisions)
    before = [(call, seen) for turn, call, seen in calls if turn is not run.turns[-1]]
    fatal = next((call for _, call, seen in calls[len(before) :] if seen and seen.raised), None)
    if fatal is None or isinstance(fatal, Unreadable):
        return ""
    if fatal.tool in unknown:
        return "" if any(call.tool in unknown for call, _ in before) else "on_unknown_tool"
    return "on_tool_error" if all(seen or c.tool in unknown for c, seen in before) else ""
