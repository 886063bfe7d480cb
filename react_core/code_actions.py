"""Run a reply's code in a sandbox of its own, and each call that it makes through the loop.

Code cannot be paused there. So it stops at a call, the loop makes that call, and the code starts
again from the same variables and files, with one more result known. Only its last attempt counts.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from react_core import limits, observe
from react_core.agent import Agent, Toolbox
from react_core.dispatch import UseTool, run_calls
from react_core.messages import Call, CallFromCode
from react_core.run import Act, Decision, Failure, Finish, Observation, Reply, Result, Run, Step
from react_core.stopping import repeats_too_often
from react_core.tools.cache import Cache
from react_core.tools.source import encodable
from react_core.tools.toolbox import changes_state

_Outcome: TypeAlias = tuple[Decision, tuple[Observation], object]
"""What the reply came to, its one observation, and the tools' state after its calls."""

PROGRAM = Path(__file__).parent / "tools" / "code_program.py"
_RAISES = {"blocked": "PermissionError", "denied": "PermissionError", "bad-arguments": "TypeError"}
# The results that each piece of code last had. They are tried first, and then checked against the
# real ones, so that after an edit the steps that follow take one attempt each.
_guesses: Cache[list[dict[str, Any]]] = Cache(2**23, lambda known: len(repr(known)))


def run_code(
    open_sandbox: Callable[[], Toolbox],
    agent: Agent,
    run: Run,
    reply: str,
    act: Act,
    use_tool: UseTool,
) -> _Outcome:
    sandbox, code, state = open_sandbox(), act.calls[0], run.state
    earlier = (seen.variables for step in reversed(run.steps) for seen in step.observations)
    if (before := next(filter(None, earlier), None)) is None:
        tools = {name: [p.name for p in t.parameters] for name, t in agent.toolbox.tools.items()}
        before = sandbox.call(None, Call("begin", {"tools": tools}))[1]
    request = {"code": code.input, "filename": f"<step {len(run.steps) + 1}>"}
    key = json.dumps(request).encode()
    made: list[Observation] = []
    known: list[dict[str, Any]] = []
    sent, seconds = _guesses.get(key) or [], 0.0

    def ended(seen: Observation, after: object = before) -> _Outcome:
        decision = Finish(seen.result.text) if seen.final and seen.result else act
        return decision, (replace(seen, calls=tuple(made), variables=after),), state

    def stopped(why: str) -> _Outcome:
        result = Result(why, Failure("limit", "RuntimeError"), seconds=seconds)
        return ended(_observed(agent, code, result))

    while True:
        result, after = sandbox.call(before, Call("run", {**request, "known": sent}))
        result, calls, final, slept = _read(result)
        # A wait passes at once, so only those of the last attempt count.
        seconds += max(result.seconds - slept, 0)
        for text, call in calls[len(known) :]:
            so_far = run.extended(Step(Reply(reply), reply, act, tuple(made), (), state))
            used_up = len(made) == limits.CODE_CALLS or seconds > limits.RUN_TOOL_SECONDS
            if used_up or repeats_too_often(agent.policy, so_far):
                return stopped(f"the code was stopped before call {len(made) + 1} of this step")
            (seen,), state = run_calls(agent, so_far, reply, [call], use_tool)
            made.append(seen)
            if not seen.appended:  # The run ends, or waits, at this call.
                return ended(replace(seen, call=code, result=None, converted=None, approval=""))
            if call.tool in agent.policy.answer_tools and seen.status == "ok" and seen.result:
                return ended(_observed(agent, code, Result(seen.result.text), final=True))
            known.append(_as_known(text, seen))
            if known[-1:] != sent[len(known) - 1 : len(known)]:
                break
        if known != sent:
            sent = known.copy()
        elif changes_state(result) and [text for text, _ in calls] != [k["call"] for k in known]:
            return stopped("the code made other calls when it was run again")
        else:
            _guesses.put(key, known if calls else [])
            result = replace(result, seconds=seconds + slept)
            return ended(_observed(agent, code, result, final), after)


def _read(result: Result) -> tuple[Result, list[tuple[str, Call]], bool, float]:
    """An attempt's result, its calls, whether it answered, and how long it slept."""
    if result.failure:
        said, failure = result.text.replace("the tool", "the code"), result.failure
        return replace(result, text=said, failure=replace(failure, line=None)), [], False, 0
    # The code can tamper with its report, so no value is taken as it comes.
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        report = json.loads(result.text)
        calls: list[tuple[str, Call]] = []
        for text in report["calls"]:
            tool, given = json.loads(text)
            given = given if type(given) is str else {**given}
            calls.append((text, CallFromCode(str(tool), given)))
        name, said, line = report.get("error", (None, report.get("answer", ""), None))
        error = Failure("exception", str(name), int(line or 0) or None) if name else None
        result = replace(result, text=encodable(str(said)), failure=error)
        return result, calls, "answer" in report, max(0, float(report["slept"]))
    why = f"the code's calls and answer pass {limits.OBSERVATION_CHARACTERS:,} characters"
    return replace(result, text=why, failure=Failure("limit", "ValueError")), [], False, 0


def _as_known(call: str, seen: Observation) -> dict[str, Any]:
    """Code gets a result whole: `max_observation` bounds only what the model reads."""
    result = seen.result or Result(seen.text)
    raises = result.failure.type if result.failure else _RAISES.get(seen.status)
    return {"call": call, "text": result.text, "literal": result.literal, "raises": raises}


def _observed(agent: Agent, code: Call, result: Result, final: bool = False) -> Observation:
    error = f"{result.failure.type}: {result.text}" if result.failure else ""
    text = "\n".join(filter(None, [result.printed.removesuffix("\n"), error]))
    seen = (observe.tool_error if error else observe.returned)(agent, code, result)
    return replace(seen, text=observe.capped(agent, text), final=final)
