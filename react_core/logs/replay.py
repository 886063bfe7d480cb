"""Turn a logged run into a scenario whose script, tools and ending are the log's."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from react_core import limits
from react_core.agent import Tool
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.formats.native import NATIVE
from react_core.logs.chat import CALLS_AS_TEXT
from react_core.logs.inference import (
    ParserChoice,
    calls_with_results,
    choose_parser,
    infer_refusals,
    recorded_calls,
    shows_no_call,
    tools_never_run,
)
from react_core.logs.logged import (
    CUT_SHORT,
    STEP_LIMIT,
    End,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
)
from react_core.messages import Call, Unreadable, parse_reply
from react_core.observe import CUT_OFF
from react_core.policy import Policy
from react_core.run import Act, Decision, Finish, Malformed
from react_core.scenario.goal import with_right_answer
from react_core.scenario.load import load_data
from react_core.scenario.schema import MOST_FOLLOW_UPS, Scenario
from react_core.tools.recorded import tool_from_call

_BAD_JSON = "Error: the arguments of {tool} are not a JSON object."
_LONGEST_DESCRIPTION = 1_900
_LONGEST_TITLE = 80
# Steps to spare, so that a fork can go on past the log's end.
_SPARE_STEPS = 5
_STEP_LIMIT_ERRORS = ("GraphRecursionError", "MaxTurnsExceeded", "UsageLimitExceeded")
# The model's server refused the request. That may be because a call had no result.
_SERVER_ERROR = re.compile(
    r"API|BadRequest|RateLimit|ModelHTTP|^ClientError|InvalidArgument|InvalidRequest|InternalServer"
)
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
    parser = choose_parser(run, format)
    decisions = _parse_replies(run, parser)
    if not run.steps:
        return None
    if format is None and shows_no_call(run, parser, decisions):
        raise InputError(f"line {run.steps[0].lines[0] + 1}: {CALLS_AS_TEXT}")
    if parser.reader == "forgiving" and "reader" not in run.settings:
        run.notes.append("The log's loop took replies that the strict reader refuses.")
    if run.question is None:
        run.notes.append("The log does not give the question.")
    _attribute_crash(run, decisions)
    unknown, refusals = infer_refusals(run, decisions)
    ending = _ending(run, decisions, unknown, from_log)
    run.notes[:] = dict.fromkeys(run.notes)
    description = " ".join([f"Imported from {source}.", *run.notes])
    counted = any(step.tokens for step in run.steps)
    scenario = load_data(
        {
            "title": _title(run),
            "description": limits.cut(description, _LONGEST_DESCRIPTION),
            "question": run.question or "",
            "question_label": run.label,
            "max_steps": min(max(len(run.steps) + _SPARE_STEPS, Policy().max_steps), limits.STEPS),
            **ending,
            **run.settings,
            **asdict(parser),
            "replies": [step.reply for step in run.steps],
            "policy": run.policy,
            "expect": {"answer": run.expected_answer},
            "strategy": _conversation(run, decisions),
            "tool_schemas": run.tools or tools_never_run(run, decisions, unknown),
            "earlier": run.earlier,
            "recorded": recorded_calls(run, decisions, unknown),
            "marks": [asdict(each) for each in run.marks],
            "tokens": [list(step.tokens) for step in run.steps] if counted else [],
            "refusals": [
                {"reply": reply, "call": id, "observation": text}
                for (reply, id), text in refusals.items()
            ],
        }
    )
    expected = (run.expected_answer or "").strip()
    return with_right_answer(scenario, expected) if expected else scenario


def _parse_replies(run: LoggedRun, parser: ParserChoice) -> list[Decision]:
    """Parse each reply as the replay will, and drop what the replay cannot show."""
    tools: dict[str, Tool] = {}
    if run.ending.how == "submitted":
        tools["final_answer"] = tool_from_call(Call("final_answer", {}))
    # Parsing can depend on the tools, and the replay knows them all from its first step.
    for step in run.steps:
        if isinstance(decision := parser.decide(step.reply, tools), Act):
            for call in decision.calls:
                tools.setdefault(call.tool, tool_from_call(call))
    decisions = [
        _with_loop_rules(run, step, parser.decide(step.reply, tools)) for step in run.steps
    ]
    for number, (step, decision) in enumerate(zip(run.steps, decisions, strict=True), 1):
        if run.replies_are_whole and not isinstance(decision, Act):
            _drop_calls_not_run(run, number, decision)
        calls = decision.calls if isinstance(decision, Act) else ()
        # What follows an answer, such as "Episode finished", has no place in a replay.
        del step.results[0 if isinstance(decision, Finish) else max(len(calls), 1) :]

    last = run.steps[-1]
    if isinstance(decisions[-1], Malformed) and not any(last.results):
        write = get_format(parser.format).write
        if run.answer and (reply := write(Finish(run.answer), "", len(run.steps))):
            run.notes.append("The last reply is rewritten as the answer that the log took it for.")
            last.reply, decisions[-1] = reply, Finish(run.answer)
        elif run.ending == CUT_SHORT and not run.replies_are_whole:
            run.notes.append("The last reply is incomplete, and is set aside.")
            del run.steps[-1], decisions[-1]
    answers = [n for n, decision in enumerate(decisions[:-1], 1) if isinstance(decision, Finish)]
    if answers := [n for n in answers if n not in run.follow_ups]:
        run.notes.append(f"Step {answers[0]} reads as an answer here, though the log goes on.")
    return decisions


def _with_loop_rules(run: LoggedRun, step: LoggedStep, decision: Decision) -> Decision:
    """A loop may refuse a cut-off reply, or run the good calls of one that has a broken call."""
    if run.policy.get("on_cut_off") and parse_reply(step.reply).cut_off:
        return CUT_OFF
    answered = any(result and not result.raised for result in step.results)
    if step.paired and isinstance(decision, Malformed) and answered:
        calls = parse_reply(step.reply).decoded_calls() if decision.code == "bad-message" else ()
        if calls:
            run.policy["bad_json_text"] = _BAD_JSON
            return Act(calls)
    return decision


def _drop_calls_not_run(run: LoggedRun, number: int, decision: Decision) -> None:
    """In our loop, a reply that is refused or that answers runs none of its calls."""
    step = run.steps[number - 1]
    results = list(filter(None, step.results))
    if len(step.results) > 1 and results:
        if isinstance(decision, Malformed):
            said = (
                "one bad call has the whole reply refused, with all of its results as the refusal"
            )
            text = "\n".join([result.text for result in results])
            lines = [line for result in results for line in result.lines]
            step.results = [LoggedMessage("tool", text, refused=True, lines=lines)]
        else:
            said = "a call gives the answer, so the other calls' results are set aside"
        run.notes.append(f"In step {number}, {said}.")
    elif isinstance(decision, Malformed) and not results and step is not run.steps[-1]:
        run.notes.append(f"The log shows nothing sent back for step {number}; the refusal is ours.")


def _conversation(run: LoggedRun, decisions: Sequence[Decision]) -> dict[str, Any]:
    if not run.follow_ups:
        return {}
    # An answer ends a turn even if the model went on unasked.
    unasked = {
        n: "" for n, decision in enumerate(decisions[:-1], 1) if isinstance(decision, Finish)
    }
    questions = sorted((unasked | run.follow_ups).items())[:MOST_FOLLOW_UPS]
    return {
        "name": "conversation",
        "follow_ups": [question for _, question in questions],
        "memory": "everything",
        "interruptions": [step for step, _ in questions if step not in unasked],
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
        run.notes.append(
            f"The log lacks the reply of step {len(run.steps)}. Its call is rebuilt from the "
            "exception, which does not give the arguments."
        )


def _attribute_crash(run: LoggedRun, decisions: Sequence[Decision]) -> None:
    """Make the exception that ended the program the result of the call that raised it."""
    if not (crash := run.crash):
        return
    last, decision = run.steps[-1], decisions[-1]
    run.notes.append(f"The log ends with {crash}".removesuffix(".") + ".")
    run.ending = End("crashed", f"The log ends with {crash}")
    if crash.type in _STEP_LIMIT_ERRORS:
        run.ending = STEP_LIMIT
    elif crash.type == "KeyboardInterrupt":
        run.ending = run.ending._replace(how="interrupted")
    elif _SERVER_ERROR.search(crash.type):
        run.ending = run.ending._replace(how="refused")
    if run.ending.how != "crashed":
        return
    if isinstance(decision, Malformed) and not any(last.results):
        last.results = [LoggedMessage("tool", str(crash), refused=True, raised=crash.type)]
    if not isinstance(decision, Act):
        return
    last.results += [None] * (len(decision.calls) - len(last.results))
    waiting = {n: call for n, call in enumerate(decision.calls) if last.results[n] is None}
    words = set(re.findall(r"[\w-]+", f"{crash.message} {crash.traceback}"))
    suspects = [n for n, call in waiting.items() if call.tool in words] or list(waiting)
    if suspects:
        last.results[suspects[0]] = LoggedMessage("tool", crash.message, raised=crash.type)
    if len(suspects) > 1:
        run.notes.append("The log does not show which call raised it, so the first stands for all.")


def _ending(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str], from_log: bool
) -> dict[str, Any]:
    """Make the replay stop as the log did: change `run.policy`, and return the scenario's keys."""
    steps, last = len(run.steps), decisions[-1]
    result = next(filter(None, reversed(run.steps[-1].results)), None)
    unanswered = isinstance(last, Malformed) and not result and run.replies_are_whole
    if isinstance(last, Finish) or "max_steps" in run.settings:
        return {}
    if isinstance(last, Act) and result and run.answer is not None and result.text == run.answer:
        tool = last.calls[-1].tool
        run.policy["answer_tools"] = [tool]
        run.notes.append(f"The result of {tool[:60]} was returned as the answer.")
        return {}
    end, keys = run.ending, {}
    if end == STEP_LIMIT:
        keys["max_steps"] = steps
    elif end.how in ("crashed", "refused") or (unanswered and end == CUT_SHORT):
        silent = f"The log ends at step {steps}, whose reply got nothing back."
        if rule := _rule_that_aborts(run, decisions, unknown):
            run.policy[rule] = "abort"
            crashed = end != CUT_SHORT
            run.notes.append(f"An exception ended the run at step {steps}." if crashed else silent)
            return {}
        if not end.reason:
            end = End("crashed", silent if unanswered else "The log ends with an exception.")
    elif end == CUT_SHORT:
        if not from_log:
            return {}  # an agent's requests just stop, so whoever recorded them says how it ended
        end = End("cut-off", f"The log is cut off at step {steps}.")
        run.notes.append(f"{end.reason[:-1]}: expected an answer or the run's end.")
        if None in run.steps[-1].results:
            run.notes.append("If the program raised there, paste its traceback too.")
    reason = limits.cut(end.reason, _LONGEST_DESCRIPTION)
    return {**keys, "ending": {**end._asdict(), "after": steps, "stop": end.stop, "reason": reason}}


def _rule_that_aborts(run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]) -> str:
    """The policy key that aborts at the last step's failure and at no earlier step, or ""."""
    if isinstance(decisions[-1], Malformed):
        earlier = any(isinstance(decision, Malformed) for decision in decisions[:-1])
        earlier |= "bad_json_text" in run.policy or decisions[-1] is CUT_OFF
        result = next(filter(None, run.steps[-1].results), None)
        return "" if earlier or (result and not result.raised) else "on_malformed"
    calls = calls_with_results(run, decisions)
    before = [(call, result) for step, call, result in calls if step is not run.steps[-1]]
    fatal = next(
        (call for _, call, result in calls[len(before) :] if result and result.raised), None
    )
    if fatal is None or isinstance(fatal, Unreadable):
        return ""
    if fatal.tool in unknown:
        return "" if any(call.tool in unknown for call, _ in before) else "on_unknown_tool"
    return "on_tool_error" if all(result or c.tool in unknown for c, result in before) else ""


def _check_limits(run: LoggedRun) -> None:
    place = f"line {run.lines[0] + 1}"
    if len(run.steps) > limits.STEPS:
        raise InputError(
            f"{place}: this run has {len(run.steps):,} steps; the limit is {limits.STEPS:,}"
        )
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
