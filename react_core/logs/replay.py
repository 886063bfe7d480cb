"""Turn a logged run into a scenario whose script, tools and ending are the log's."""

import re
from dataclasses import asdict
from typing import Any

from react_core import limits
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.formats.native import NATIVE
from react_core.logs import inference
from react_core.logs.logged import CUT_SHORT, STEP_LIMIT, End, LoggedMessage, LoggedRun, LoggedStep
from react_core.messages import Call, UnreadableCall
from react_core.observe import CUT_OFF
from react_core.policy import Policy
from react_core.run import Act, Finish, Malformed, Mark
from react_core.scenario.goal import with_right_answer
from react_core.scenario.load import load_data
from react_core.scenario.schema import MOST_FOLLOW_UPS, RecordedCall, Scenario
from react_core.tools.recorded import reads_as_error

_LONGEST_DESCRIPTION = 1_900
_LONGEST_TITLE = 80
# Steps to spare, so that a fork can go on past the log's end.
_SPARE_STEPS = 5
_STEP_LIMIT_ERRORS = ("GraphRecursionError", "MaxTurnsExceeded", "UsageLimitExceeded")
# The Agents SDK raises this before it has kept the reply.
_TOOL_NOT_FOUND = re.compile(r"Tool (\S{1,200}) not found in agent")


def to_scenario(
    run: LoggedRun, source: str, format: str | None = None, *, from_log: bool = False
) -> Scenario | None:
    """None if the run has no whole step. What cannot be replayed is taken out of `run`."""
    _add_lost_reply(run)
    _check_limits(run)
    if not run.steps:
        return None
    parser = inference.decide_steps(run, format)
    _drop_unplayable(run, parser.format)
    if not run.steps:
        return None
    if run.question is None:
        run.notes.append("The log does not give the question.")
    _attribute_crash(run)
    unknown = inference.unknown_tools(run)
    refusals = inference.refusals(run, unknown)
    ending = _ending(run, unknown, from_log)
    run.notes[:] = dict.fromkeys(run.notes)
    description = " ".join([f"Imported from {source}.", *run.notes])
    counted = any(step.tokens for step in run.steps)
    ran = (
        (c, r) for c, r in run.calls if c.tool not in unknown and not isinstance(c, UnreadableCall)
    )
    scenario = load_data(
        {
            "title": _title(run),
            "description": limits.cut(description, _LONGEST_DESCRIPTION),
            "question": run.question or "",
            "question_label": run.label,
            "max_steps": min(max(len(run.steps) + _SPARE_STEPS, Policy().max_steps), limits.STEPS),
            **ending,
            **run.settings,
            **parser._asdict(),
            "replies": [step.reply for step in run.steps],
            "policy": run.policy,
            "expect": {"answer": run.expected_answer},
            "strategy": _conversation(run) if run.follow_ups else {},
            "tool_schemas": run.tools or inference.tools_never_run(run, unknown),
            "earlier": run.earlier,
            "recorded": [_recorded(call, result, run) for call, result in ran],
            "marks": [asdict(each) for each in run.marks],
            "tokens": [list(step.tokens) for step in run.steps] if counted else [],
            "refusals": refusals,
        }
    )
    expected = (run.expected_answer or "").strip()
    return with_right_answer(scenario, expected) if expected else scenario


def _drop_unplayable(run: LoggedRun, format: str) -> None:
    last = run.steps[-1]
    for number, step in enumerate(run.steps, 1):
        if not isinstance(step.decision, Finish):
            del step.results[len(step.calls) or 1 :]
            continue
        if len(step.results) > 1 and any(step.results):
            said = "a call gives the answer, so the other calls' results are set aside"
            run.notes.append(f"In step {number}, {said}.")
        elif step is not last and number not in run.follow_ups:
            run.notes.append(f"Step {number} reads as an answer here, though the log goes on.")
        # What follows an answer, such as "Episode finished", has no place in a replay.
        step.results.clear()
    if isinstance(last.decision, Malformed) and not last.result:
        answer = Finish(run.answer or "")
        if run.answer and (reply := get_format(format).write(answer, "", len(run.steps))):
            run.notes.append("The last reply is rewritten as the answer that the log took it for.")
            last.reply, last.decision = reply, answer
        elif run.ending == CUT_SHORT and not (run.replies_are_whole or run.crash):
            run.notes.append("The last reply is incomplete, and is set aside.")
            run.steps.pop()
    for number, step in enumerate(run.steps[:-1] if run.replies_are_whole else (), 1):
        if isinstance(step.decision, Malformed) and not step.result:
            run.notes.append(
                f"The log shows nothing sent back for step {number}; the refusal is ours."
            )


def _recorded(call: Call, result: LoggedMessage | None, run: LoggedRun) -> dict[str, Any]:
    entry = RecordedCall.keys_of(call)
    if result is None:
        return entry
    if result.raised:
        entry["error"] = result.raised
    elif reads_as_error(result.text) and not result.mark:
        # The rule that aborts at the last step must not abort at this one.
        entry["status"] = "error" if run.policy.get("on_tool_error") == "abort" else "auto"
    elif result.failed:
        entry["status"] = "error"
    return {**entry, "observation": result.text}


def _conversation(run: LoggedRun) -> dict[str, Any]:
    # An answer ends a turn even if the model went on unasked.
    answers = {n: "" for n, s in enumerate(run.steps[:-1], 1) if isinstance(s.decision, Finish)}
    questions = sorted((answers | run.follow_ups).items())[:MOST_FOLLOW_UPS]
    return {
        "name": "conversation",
        "follow_ups": [question for _, question in questions],
        "memory": "everything",
        "interruptions": [step for step, _ in questions if step not in answers],
    }


def _title(run: LoggedRun) -> str:
    if not run.question:
        return f"Run at line {run.lines[0] + 1}"
    title = " ".join(run.question[: 2 * _LONGEST_TITLE].split())
    title = f"{run.label} {run.number}: {title}" if run.number else title
    return title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"


def _add_lost_reply(run: LoggedRun) -> None:
    missing = run.crash and _TOOL_NOT_FOUND.match(run.crash.message)
    if missing and not (run.steps and None in run.steps[-1].results):
        reply = NATIVE.spell(Act((Call(missing[1], {}),)), "", len(run.steps) + 1)
        run.steps.append(LoggedStep(reply or "", [None]))
        said = "Its call is rebuilt from the exception, which does not give the arguments."
        run.notes.append(f"The log lacks the reply of step {len(run.steps)}. {said}")
        run.marks.append(Mark(len(run.steps), "guess", f"The log lacks this reply. {said}"))


def _attribute_crash(run: LoggedRun) -> None:
    """Make the exception that ended the program the result of the call that raised it."""
    if not (crash := run.crash):
        return
    last, reason = run.steps[-1], f"The log ends with {crash}"
    run.notes.append(reason.removesuffix(".") + ".")
    run.ending = STEP_LIMIT if crash.type in _STEP_LIMIT_ERRORS else End.at(crash.type, reason)
    # A text loop asks the model nothing until the tool has returned.
    if last.calls and not (last.result or run.replies_are_whole) and run.ending.how == "refused":
        run.ending = End("crashed", reason)
    if run.ending.how != "crashed":
        return
    if isinstance(last.decision, Malformed) and not last.result:
        last.results = [LoggedMessage("tool", str(crash), refused=True, raised=crash.type)]
    waiting = {n: call for n, (call, result) in enumerate(last.calls) if result is None}
    words = set(re.findall(r"[\w-]+", f"{crash.message} {crash.traceback}"))
    if suspects := [n for n, call in waiting.items() if call.tool in words] or list(waiting):
        last.results = [result for _, result in last.calls]
        last.results[suspects[0]] = LoggedMessage("tool", crash.message, raised=crash.type)
    if len(suspects) > 1:
        run.notes.append("The log does not show which call raised it, so the first stands for all.")


def _ending(run: LoggedRun, unknown: set[str], from_log: bool) -> dict[str, Any]:
    """Make the replay stop as the log did: change `run.policy`, and return the scenario's keys."""
    steps, last, end, keys = len(run.steps), run.steps[-1], run.ending, {}
    unanswered = isinstance(last.decision, Malformed) and not last.result and run.replies_are_whole
    if isinstance(last.decision, Finish) or "max_steps" in run.settings:
        return {}
    if last.calls and last.result and last.result.text == run.answer:
        run.policy["answer_tools"] = [tool := last.calls[0][0].tool]
        run.notes.append(f"The result of {tool[:60]} was returned as the answer.")
        return {}
    if end == STEP_LIMIT:
        keys["max_steps"] = steps
    elif end.how in ("crashed", "refused") or (unanswered and end == CUT_SHORT):
        silent = f"The log ends at step {steps}, whose reply got nothing back."
        if rule := _rule_that_aborts(run, unknown):
            run.policy[rule] = "abort"
            crashed = end != CUT_SHORT
            run.notes.append(f"An exception ended the run at step {steps}." if crashed else silent)
            return {}
        end = end if end.reason else End("crashed", silent)
    elif end == CUT_SHORT:
        if not from_log:
            return {}  # an agent's requests just stop, so whoever recorded them says how it ended
        end = End("cut-off", f"The log is cut off at step {steps}.")
        run.notes.append(f"{end.reason[:-1]}: expected an answer or the run's end.")
        if None in last.results:
            run.notes.append("If the program raised there, paste its traceback too.")
    reason = limits.cut(end.reason, _LONGEST_DESCRIPTION)
    return {**keys, "ending": {**end._asdict(), "after": steps, "stop": end.stop, "reason": reason}}


def _rule_that_aborts(run: LoggedRun, unknown: set[str]) -> str:
    """The policy key that aborts at the last step's failure and at no earlier step, or ""."""
    *steps, last = run.steps
    if isinstance(last.decision, Malformed):
        earlier = any(isinstance(step.decision, Malformed) for step in steps)
        earlier |= "bad_json_text" in run.policy or last.decision is CUT_OFF
        return "" if earlier or (last.result and not last.result.raised) else "on_malformed"
    before = [each for step in steps for each in step.calls]
    fatal = next((call for call, result in last.calls if result and result.raised), None)
    if fatal is None or isinstance(fatal, UnreadableCall):
        return ""
    if fatal.tool in unknown:
        return "" if any(call.tool in unknown for call, _ in before) else "on_unknown_tool"
    return "on_tool_error" if all(result or c.tool in unknown for c, result in before) else ""


def _check_limits(run: LoggedRun) -> None:
    place, steps = f"line {run.lines[0] + 1}", len(run.steps)
    if steps > limits.STEPS:
        raise InputError(f"{place}: this run has {steps:,} steps; the limit is {limits.STEPS:,}")
    size = sum([len(each.text) for each in run.marks])
    for number, step in enumerate(run.steps, 1):
        lengths = [len(step.reply), *(len(result.text) for result in step.results if result)]
        size += sum(lengths)
        if max(lengths) > limits.TEXT_CHARACTERS:
            raise InputError(
                f"{place}: step {number} has a reply or result of {max(lengths):,} characters; "
                f"the limit is {limits.TEXT_CHARACTERS:,}"
            )
    if size > limits.SCENARIO_BYTES:
        limit = f"{limits.SCENARIO_BYTES / 1e6:g} MB"
        raise InputError(f"{place}: this run is larger than a scenario's limit of {limit}")
