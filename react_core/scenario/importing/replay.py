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
from react_core.policy import Policy
from react_core.run import Act, Call, Decision, Finish, Malformed
from react_core.scenario.goal import with_right_answer
from react_core.scenario.importing.logged import LoggedRun, Seen, named
from react_core.scenario.importing.reading import Reading, choose, names_no_tool
from react_core.scenario.load import load_data
from react_core.scenario.schema import Scenario
from react_core.tools.recorded import tool_behind

_ERROR = Policy().tool_error_text.removesuffix("{error}")
# Leaves room for the mark that says so.
_LONGEST_TEXT = limits.TEXT_CHARACTERS - 100
_LONGEST_DESCRIPTION = 1_900
_LONGEST_TITLE = 80
# Steps to spare, so that a fork can go on past the log's end.
_ROOM = 5


def to_scenario(run: LoggedRun, source: str, format: str | None = None) -> Scenario | None:
    """None if the run has no whole step. What cannot be replayed is taken out of `run`."""
    _fit_limits(run)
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
    max_steps = _end(run, decisions[-1])
    recorded, refusals = _record(run, decisions)
    description = " ".join([f"Imported from {source}.", *run.notes])
    scenario = load_data(
        {
            "title": _title(run),
            "description": limits.cut(description, _LONGEST_DESCRIPTION),
            "question": run.question or "",
            "question_label": run.label,
            "max_steps": max_steps,
            **run.settings,
            **asdict(reading),
            "replies": [turn.reply for turn in run.turns],
            "policy": run.policy,
            "expect": {"answer": run.right_answer},
            "recorded": recorded,
            "refusals": [{"reply": key, "observation": text} for key, text in refusals.items()],
        }
    )
    right = (run.right_answer or "").strip()
    return with_right_answer(scenario, right) if right else scenario


def _fit_limits(run: LoggedRun) -> None:
    if len(run.turns) > limits.STEPS:
        run.notes.append(f"Of {len(run.turns):,} steps, only the first {limits.STEPS:,} are kept.")
        del run.turns[limits.STEPS :]
        run.ending, run.answer = "over", None

    def fit(text: str) -> str:
        if len(text) <= limits.TEXT_CHARACTERS:
            return text
        note = f"Text of over {limits.TEXT_CHARACTERS:,} characters is cut."
        run.notes += [] if note in run.notes else [note]
        return limits.cut(text, _LONGEST_TEXT)

    run.question = run.question and fit(run.question)
    if "instructions" in run.settings:
        run.settings["instructions"] = fit(run.settings["instructions"])
    for turn in run.turns:
        turn.reply = fit(turn.reply)
        for seen in filter(None, turn.seen):
            seen.text = fit(seen.text)


def _decide(run: LoggedRun, reading: Reading) -> list[Decision]:
    """Read each reply as the replay will."""
    tools: dict[str, Tool] = {}
    # A reading can depend on the tools, and the replay knows them all from its first step.
    for turn in run.turns:
        if isinstance(decision := reading.decide(turn.reply, tools), Act):
            for call in decision.calls:
                tools.setdefault(call.tool, tool_behind(call))
    decisions = [reading.decide(turn.reply, tools) for turn in run.turns]
    for turn, decision in zip(run.turns, decisions, strict=True):
        calls = decision.calls if isinstance(decision, Act) else ()
        # What follows an answer, such as "Episode finished", has no place in a replay.
        del turn.seen[0 if isinstance(decision, Finish) else max(len(calls), 1) :]

    last = run.turns[-1]
    if isinstance(decisions[-1], Malformed) and not any(last.seen):
        write = get_format(reading.format).write
        if run.answer and (reply := write(Finish(run.answer), "", len(run.turns))):
            run.notes.append("The last reply is rewritten as the answer that the log took it for.")
            last.reply, decisions[-1] = reply[: limits.TEXT_CHARACTERS], Finish(run.answer)
        elif run.ending == "cut-off":
            run.notes.append("The last reply is incomplete, and is set aside.")
            del run.turns[-1], decisions[-1]
    answers = [n for n, decision in enumerate(decisions[:-1], 1) if isinstance(decision, Finish)]
    if answers:
        run.notes.append(f"Step {answers[0]} reads as an answer here, though the log goes on.")
    return decisions


def _end(run: LoggedRun, last: Decision) -> int:
    """Set the rules so that the replay stops as the log did, and return `max_steps`."""
    steps = len(run.turns)
    roomy = min(max(steps + _ROOM, Policy().max_steps), limits.STEPS)
    seen = next(filter(None, reversed(run.turns[-1].seen)), None)
    if isinstance(last, Finish) or "max_steps" in run.settings:
        return roomy
    if isinstance(last, Act) and seen and run.answer is not None and seen.text == run.answer:
        tool = last.calls[-1].tool
        run.policy["answer_tools"] = [tool]
        run.notes.append(f"The result of {tool[:60]} was returned as the answer.")
    elif run.ending == "crashed" and (isinstance(last, Malformed) or (seen and seen.raised)):
        run.policy["on_malformed" if isinstance(last, Malformed) else "on_tool_error"] = "abort"
        run.notes.append(f"An exception ended the run at step {steps}.")
    elif run.ending == "over":
        return steps
    elif run.ending == "cut-off":
        run.notes.append(
            f"The log is cut off at step {steps}: expected an answer or the run's end."
        )
    return roomy


def _record(
    run: LoggedRun, decisions: Sequence[Decision]
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """What each call gave, and the words that refused each reply."""
    calls = [
        (turn.reply, call, seen)
        for turn, decision in zip(run.turns, decisions, strict=True)
        if isinstance(decision, Act)
        for call, seen in zip_longest(decision.calls, turn.seen)
    ]
    ran = {call.tool for _, call, seen in calls if seen and not names_no_tool(call.tool, seen)}
    unknown = {call.tool for _, call, seen in calls if seen} - ran
    refusals: dict[str, str] = {}
    for reply, call, seen in calls:
        # A reply has one refusal, so other words for its second call must replay as a result.
        if seen and call.tool in unknown and refusals.setdefault(reply, seen.text) != seen.text:
            unknown.discard(call.tool)

    reworded = []
    for number, (turn, decision) in enumerate(zip(run.turns, decisions, strict=True), 1):
        if isinstance(decision, Malformed) and turn.seen and (seen := turn.seen[0]):
            reworded += [number] if refusals.setdefault(turn.reply, seen.text) != seen.text else []
    if reworded:
        run.notes.append(f"In {named('step', reworded)}, a repeated reply gets its first refusal.")
    aborts = run.policy.get("on_tool_error") == "abort"
    return [_entry(c, seen, aborts) for _, c, seen in calls if c.tool not in unknown], refusals


def _entry(call: Call, seen: Seen | None, aborts: bool) -> dict[str, Any]:
    given = call.input
    entry = {"input": given} if isinstance(given, str) else {"arguments": dump(dict(given))}
    if seen is None:
        return {"tool": call.tool, **entry}
    if seen.raised:
        error, text = seen.raised, seen.text
    elif seen.text.startswith(_ERROR) and not aborts:
        # The loop puts the same word back in front, and the step shows as the failure it was.
        error, text = "Error", seen.text.removeprefix(_ERROR)
    else:
        return {"tool": call.tool, **entry, "observation": seen.text}
    return {"tool": call.tool, **entry, "observation": text, "error": error}


def _title(run: LoggedRun) -> str:
    if not run.question:
        return f"Run at line {run.lines[0] + 1}"
    title = " ".join(run.question[: 2 * _LONGEST_TITLE].split())
    title = f"{run.label} {run.number}: {title}" if run.number else title
    return title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"
