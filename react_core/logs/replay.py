"""Turn a logged run into a scenario whose script, tools and ending are the log's."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from react_core import limits
from react_core.agent import Tool
from react_core.diagnostics.wrappers import get_format
from react_core.formats.native import NATIVE
from react_core.logs.inference import (
    ParserChoice,
    calls_with_results,
    choose_parser,
    infer_refusals,
    infer_tools,
    recorded_calls,
)
from react_core.logs.logged import LoggedMessage, LoggedRun, LoggedStep
from react_core.messages import Call, Unreadable, parse_reply
from react_core.observe import CUT_OFF
from react_core.policy import Policy
from react_core.run import Act, Decision, Finish, Malformed
from react_core.scenario.goal import with_right_answer
from react_core.scenario.load import load_data
from react_core.scenario.save import data_to_toml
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
# Leaves room for the mark that shows the cut.
_LONGEST_TEXT = limits.TEXT_CHARACTERS - 100
_SHORTEST_RESULT = 200
# An escape or an emoji takes up to this many bytes of a file.
_MOST_BYTES_A_CHARACTER = 6
_BYTES_AN_ENTRY = 150


def to_scenario(run: LoggedRun, source: str, format: str | None = None) -> Scenario | None:
    """None if the run has no whole step. What cannot be replayed is taken out of `run`."""
    _add_lost_reply(run)
    _truncate_to_limits(run)
    if not run.steps:
        return None
    parser = choose_parser(run, format)
    decisions = _parse_replies(run, parser)
    if not run.steps:
        return None
    if parser.reader == "forgiving" and "reader" not in run.settings:
        run.notes.append("The log's loop took replies that the strict reader refuses.")
    if run.question is None:
        run.notes.append("The log does not give the question.")
    _attribute_crash(run, decisions)
    scenario = _scenario(run, source, parser, decisions)
    while (share := _share_that_fits(scenario)) < 1 and _shrink(run, share):
        scenario = _scenario(run, source, parser, decisions[: len(run.steps)])
    return scenario


def _scenario(
    run: LoggedRun, source: str, parser: ParserChoice, decisions: list[Decision]
) -> Scenario:
    unknown, refusals = infer_refusals(run, decisions)
    ending = _ending(run, decisions, unknown)
    run.notes[:] = dict.fromkeys(run.notes)
    description = " ".join([f"Imported from {source}.", *run.notes])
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
            "tool_schemas": run.tools or infer_tools(run, decisions, unknown),
            "earlier": run.earlier,
            "recorded": recorded_calls(run, decisions, unknown),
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
            last.reply, decisions[-1] = reply[: limits.TEXT_CHARACTERS], Finish(run.answer)
        elif run.ending == "cut-off" and not run.replies_are_whole:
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
    run.ending = "step-limit" if crash.type in _STEP_LIMIT_ERRORS else "crashed"
    if run.ending == "step-limit" or _SERVER_ERROR.search(crash.type):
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


def _ending(run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]) -> dict[str, Any]:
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
    elif run.ending == "step-limit":
        return {"max_steps": steps, "ending": {"after": steps, "stop": "step-limit"}}
    elif run.ending == "crashed" or unanswered:
        silent = f"The log ends at step {steps}, whose reply got nothing back."
        if rule := _rule_that_aborts(run, decisions, unknown):
            run.policy[rule] = "abort"
            crashed = run.ending == "crashed"
            run.notes.append(f"An exception ended the run at step {steps}." if crashed else silent)
        elif run.crash or unanswered:
            reason = f"The log ends with {run.crash}" if run.crash else silent
            return {"ending": {"after": steps, "stop": "aborted", "reason": reason}}
    else:
        run.notes.append(
            f"The log is cut off at step {steps}: expected an answer or the run's end."
        )
        if None in run.steps[-1].results:
            run.notes.append("If the program raised there, paste its traceback too.")
    return {}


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


def _truncate_to_limits(run: LoggedRun) -> None:
    if len(run.steps) > limits.STEPS:
        run.notes.append(f"Of {len(run.steps):,} steps, only the first {limits.STEPS:,} are kept.")
        _keep_steps(run, limits.STEPS)

    def fit(text: str) -> str:
        if len(text) <= limits.TEXT_CHARACTERS:
            return text
        note = f"Text of over {limits.TEXT_CHARACTERS:,} characters is cut."
        run.notes += [] if note in run.notes else [note]
        return limits.cut(text, _LONGEST_TEXT)

    run.question = run.question and fit(run.question)
    run.follow_ups = {step: fit(question) for step, question in run.follow_ups.items()}
    if "instructions" in run.settings:
        run.settings["instructions"] = fit(run.settings["instructions"])
    for step in run.steps:
        step.reply = fit(step.reply)
        _change_results(step, fit)


def _share_that_fits(scenario: Scenario) -> float:
    """How much of the scenario a file can hold: 1 or more for all of it."""
    texts = [scenario.question, scenario.instructions, *scenario.strategy.follow_ups]
    texts += [str(reply) for reply in scenario.replies]
    texts += [entry.text for entry in scenario.earlier]
    texts += [
        (c.observation or "") + c.tool + c.input + (c.arguments or "") for c in scenario.recorded
    ]
    texts += [refusal.reply + refusal.observation for refusal in scenario.refusals]
    texts += [tool.description + (tool.parameters or "") for tool in scenario.tool_schemas]
    most = _MOST_BYTES_A_CHARACTER * sum(map(len, texts)) + _BYTES_AN_ENTRY * len(texts)
    if most < limits.FILE_BYTES:
        return 1
    return limits.FILE_BYTES / len(data_to_toml(scenario.as_data()).encode())


def _shrink(run: LoggedRun, share: float) -> bool:
    """Cut the longest results, or else the last steps, or else the earlier turns and schemas."""
    results = [result for step in run.steps for result in step.results if result]
    lengths = sorted([len(result.text) for result in results], reverse=True)
    total = sum(lengths) + sum([2 * len(step.reply) for step in run.steps])
    # A little more than is needed, so that one pass is enough and there is room for edits.
    excess, cap, longest = total * (1 - 0.95 * share), 0, 0
    for count, length in enumerate([*lengths, 0]):
        if count and longest - count * length >= excess:
            cap = int((longest - excess) / count)
            break
        longest += length
    if cap >= _SHORTEST_RESULT:
        what = f"results of over {cap:,} characters are cut"
        for step in run.steps:
            _change_results(step, lambda text: limits.cut(text, cap))
    elif len(run.steps) > 1:
        _keep_steps(run, max(int(len(run.steps) * 0.95 * share), 1))
        what = f"only the first {len(run.steps):,} steps are kept"
    elif run.earlier or run.tools:
        run.earlier, run.tools = [], []
        what = "the earlier turns and the tools' schemas are left out"
    else:
        return False
    run.notes.append(f"To fit a scenario's {limits.FILE_BYTES / 1e6:g} MB, {what}.")
    return True


def _change_results(step: LoggedStep, change: Callable[[str], str]) -> None:
    for place, result in enumerate(step.results):
        if result and (text := change(result.text)) != result.text:
            step.results[place] = replace(result, text=text)


def _keep_steps(run: LoggedRun, steps: int) -> None:
    del run.steps[steps:]
    run.follow_ups = {step: text for step, text in run.follow_ups.items() if step < steps}
    run.ending, run.answer, run.crash = "step-limit", None, None
