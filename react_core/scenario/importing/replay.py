"""Turn a logged run into a scenario whose script and tools say what the log said."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from react_core import limits
from react_core.agent import Tool
from react_core.formats import get_format
from react_core.formats.partial_json import dump
from react_core.formats.readers.native import NATIVE, is_cut_off
from react_core.observe import CUT_OFF
from react_core.policy import Policy
from react_core.run import Act, Call, Decision, Finish, Malformed, Unreadable
from react_core.scenario.goal import with_right_answer
from react_core.scenario.importing.crashes import add_lost_reply, place_crash
from react_core.scenario.importing.fitting import fit_limits, share_that_fits, shrink
from react_core.scenario.importing.logged import LoggedRun, Seen, Turn, named
from react_core.scenario.importing.reading import Reading, choose, names_no_tool
from react_core.scenario.load import load_data
from react_core.scenario.schema import MOST_FOLLOW_UPS, Scenario, ToolSchema
from react_core.tools.recorded import reads_as_error, tool_behind

_BAD_JSON = "Error: the arguments of {tool} are not a JSON object."
_LONGEST_DESCRIPTION = 1_900
_LONGEST_TITLE = 80
# Steps to spare, so that a fork can go on past the log's end.
_ROOM = 5


def to_scenario(run: LoggedRun, source: str, format: str | None = None) -> Scenario | None:
    """None if the run has no whole step. What cannot be replayed is taken out of `run`."""
    add_lost_reply(run)
    fit_limits(run)
    if not run.turns:
        return None
    reading = choose(run, format)
    decisions = _decide(run, reading)
    if not run.turns:
        return None
    if reading.reader == "forgiving" and "reader" not in run.settings:
        run.notes.append("The log's loop took replies that the strict reader refuses.")
    if run.question is None:
        run.notes.append("The log does not give the question.")
    place_crash(run, decisions)
    scenario = _scenario(run, source, reading, decisions)
    while (share := share_that_fits(scenario)) < 1 and shrink(run, share):
        scenario = _scenario(run, source, reading, decisions[: len(run.turns)])
    return scenario


def _scenario(run: LoggedRun, source: str, reading: Reading, decisions: list[Decision]) -> Scenario:
    unknown, refusals = _refusals(run, decisions)
    ending = _end(run, decisions, unknown)
    aborts = run.policy.get("on_tool_error") == "abort"
    calls = [(c, seen) for _, c, seen in _calls(run, decisions) if not isinstance(c, Unreadable)]
    run.notes[:] = dict.fromkeys(run.notes)
    description = " ".join([f"Imported from {source}.", *run.notes])
    scenario = load_data(
        {
            "title": _title(run),
            "description": limits.cut(description, _LONGEST_DESCRIPTION),
            "question": run.question or "",
            "question_label": run.label,
            **ending,
            **run.settings,
            **asdict(reading),
            "replies": [turn.reply for turn in run.turns],
            "policy": run.policy,
            "expect": {"answer": run.right_answer},
            "strategy": _conversation(run, decisions),
            "tool_schemas": run.tools or _never_run(run, decisions, unknown),
            "earlier": run.earlier,
            "recorded": [_entry(c, seen, aborts) for c, seen in calls if c.tool not in unknown],
            "refusals": [
                {"reply": reply, "call": id, "observation": text}
                for (reply, id), text in refusals.items()
            ],
        }
    )
    right = (run.right_answer or "").strip()
    return with_right_answer(scenario, right) if right else scenario


def _decide(run: LoggedRun, reading: Reading) -> list[Decision]:
    """Read each reply as the replay will."""
    tools: dict[str, Tool] = {}
    # A reading can depend on the tools, and the replay knows them all from its first step.
    for turn in run.turns:
        if isinstance(decision := reading.decide(turn.reply, tools), Act):
            for call in decision.calls:
                tools.setdefault(call.tool, tool_behind(call))
    decisions = [_as_loop_does(run, turn, reading.decide(turn.reply, tools)) for turn in run.turns]
    for number, (turn, decision) in enumerate(zip(run.turns, decisions, strict=True), 1):
        if run.whole_replies and not isinstance(decision, Act):
            _without_calls(run, number, decision)
        calls = decision.calls if isinstance(decision, Act) else ()
        # What follows an answer, such as "Episode finished", has no place in a replay.
        del turn.seen[0 if isinstance(decision, Finish) else max(len(calls), 1) :]

    last = run.turns[-1]
    if isinstance(decisions[-1], Malformed) and not any(last.seen):
        write = get_format(reading.format).write
        if run.answer and (reply := write(Finish(run.answer), "", len(run.turns))):
            run.notes.append("The last reply is rewritten as the answer that the log took it for.")
            last.reply, decisions[-1] = reply[: limits.TEXT_CHARACTERS], Finish(run.answer)
        elif run.ending == "cut-off" and not run.whole_replies:
            run.notes.append("The last reply is incomplete, and is set aside.")
            del run.turns[-1], decisions[-1]
    answers = [n for n, decision in enumerate(decisions[:-1], 1) if isinstance(decision, Finish)]
    if answers := [step for step in answers if step not in run.follow_ups]:
        run.notes.append(f"Step {answers[0]} reads as an answer here, though the log goes on.")
    return decisions


def _as_loop_does(run: LoggedRun, turn: Turn, decision: Decision) -> Decision:
    """A loop that answered the calls of a reply with broken arguments took them one by one."""
    if run.policy.get("on_cut_off") and is_cut_off(turn.reply):
        return CUT_OFF
    answered = any(seen and not seen.raised for seen in turn.seen)
    if turn.paired and isinstance(decision, Malformed) and answered:
        message = NATIVE.message(turn.reply) if decision.code == "bad-message" else None
        if message and message.calls:
            run.policy["bad_json_text"] = _BAD_JSON
            return Act(message.calls)
    return decision


def _without_calls(run: LoggedRun, number: int, decision: Decision) -> None:
    """Here a reply that is refused, or that answers, runs none of its calls."""
    turn = run.turns[number - 1]
    results = list(filter(None, turn.seen))
    if len(turn.seen) > 1 and results:
        if isinstance(decision, Malformed):
            said = (
                "one bad call has the whole reply refused, with all of its results as the refusal"
            )
            text = "\n".join([seen.text for seen in results])
            turn.seen = [Seen(text, True, lines=[n for seen in results for n in seen.lines])]
        else:
            said = "a call gives the answer, so the other calls' results are set aside"
        run.notes.append(f"In step {number}, {said}.")
    elif isinstance(decision, Malformed) and not results and turn is not run.turns[-1]:
        run.notes.append(f"The log shows nothing sent back for step {number}; the refusal is ours.")


def _never_run(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]
) -> list[ToolSchema]:
    """Tools that only a broken call names. Without them, the call would be to an unknown tool."""
    calls = [call for _, call, _ in _calls(run, decisions)]
    recorded = {call.tool for call in calls if not isinstance(call, Unreadable)}
    for turn, decision in zip(run.turns, decisions, strict=True):
        if run.whole_replies and isinstance(decision, Malformed):
            calls += message.calls if (message := NATIVE.message(turn.reply)) else ()
    names = dict.fromkeys(call.tool for call in calls)
    return [ToolSchema(name=name) for name in names if name not in recorded and name not in unknown]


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


def _end(run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]) -> dict[str, Any]:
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
    return roomy


def _rule_that_aborts(run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]) -> str:
    """For the last step's failure, if it was fatal and the rule would spare every earlier step."""
    if isinstance(decisions[-1], Malformed):
        earlier = any(isinstance(decision, Malformed) for decision in decisions[:-1])
        earlier |= "bad_json_text" in run.policy or decisions[-1] is CUT_OFF
        seen = next(filter(None, run.turns[-1].seen), None)
        return "" if earlier or (seen and not seen.raised) else "on_malformed"
    calls = _calls(run, decisions)
    before = [(call, seen) for turn, call, seen in calls if turn is not run.turns[-1]]
    fatal = next((call for _, call, seen in calls[len(before) :] if seen and seen.raised), None)
    if fatal is None or isinstance(fatal, Unreadable):
        return ""
    if fatal.tool in unknown:
        return "" if any(call.tool in unknown for call, _ in before) else "on_unknown_tool"
    return "on_tool_error" if all(seen or c.tool in unknown for c, seen in before) else ""


def _calls(run: LoggedRun, decisions: Sequence[Decision]) -> list[tuple[Turn, Call, Seen | None]]:
    return [
        (turn, call, seen)
        for turn, decision in zip(run.turns, decisions, strict=True)
        if isinstance(decision, Act)
        for call, seen in zip_longest(decision.calls, turn.seen)
    ]


def _refusals(
    run: LoggedRun, decisions: Sequence[Decision]
) -> tuple[set[str], dict[tuple[str, str], str]]:
    """The names that were called and are no tool's, and the words that refused each reply."""
    calls = _calls(run, decisions)
    declared = {tool.name for tool in run.tools}
    unknown, ran = set(), set(declared)
    for _, call, seen in calls:
        if seen and isinstance(call, Unreadable):
            seen = Seen(seen.text)  # it was refused in any case, so only the words can tell
        fails = not seen or seen.raised or seen.failed or reads_as_error(seen.text)
        if (seen and names_no_tool(call.tool, seen)) or (declared and fails):
            unknown.add(call.tool)
        elif seen and not seen.raised and not isinstance(call, Unreadable):
            ran.add(call.tool)
    unknown -= ran
    refusals: dict[tuple[str, str], str] = {}
    reworded = []
    for number, (turn, decision) in enumerate(zip(run.turns, decisions, strict=True), 1):
        if isinstance(decision, Malformed) and turn.seen and (seen := turn.seen[0]):
            first = refusals.setdefault((turn.reply, ""), seen.text)
            reworded += [number] if first != seen.text else []
        for call, seen in (
            zip(decision.calls, turn.seen, strict=False) if isinstance(decision, Act) else ()
        ):
            if not seen or not (call.tool in unknown or isinstance(call, Unreadable)):
                continue
            if refusals.setdefault((turn.reply, ""), seen.text) == seen.text:
                continue
            # Words that no refusal has a place for must replay as a result.
            if refusals.setdefault((turn.reply, call.id), seen.text) != seen.text:
                unknown.discard(call.tool)
    if reworded:
        run.notes.append(f"In {named('step', reworded)}, a repeated reply gets its first refusal.")
    return unknown, refusals


def _entry(call: Call, seen: Seen | None, aborts: bool) -> dict[str, Any]:
    given = call.input
    entry = {"input": given} if isinstance(given, str) else {"arguments": dump(dict(given))}
    if seen is None:
        return {"tool": call.tool, **entry}
    if seen.raised:
        entry["error"] = seen.raised
    elif reads_as_error(seen.text):
        # The rule that aborts at the last step must not abort at this one.
        entry["status"] = "error" if aborts else "auto"
    elif seen.failed:
        entry["status"] = "error"
    return {"tool": call.tool, **entry, "observation": seen.text}


def _title(run: LoggedRun) -> str:
    if not run.question:
        return f"Run at line {run.lines[0] + 1}"
    title = " ".join(run.question[: 2 * _LONGEST_TITLE].split())
    title = f"{run.label} {run.number}: {title}" if run.number else title
    return title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"
