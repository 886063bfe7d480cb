"""Place the exception that ended a program at the step of its chat that caused it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from react_core.formats.readers.native import NATIVE
from react_core.run import Act, Call, Decision, Malformed
from react_core.scenario.importing.logged import LoggedRun, Seen, Turn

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
