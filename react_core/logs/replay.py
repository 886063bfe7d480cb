"""Turn a logged run into a scenario whose script and tools say what the log said."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from react_core import limits
from react_core.agent import Tool
from react_core.diagnostics.wrappers import get_format
from react_core.formats.native import NATIVE, is_cut_off
from react_core.logs.endings import add_lost_reply, end_as_logged, place_crash
from react_core.logs.fitting import fit_limits, share_that_fits, shrink
from react_core.logs.logged import LoggedRun, Seen, Turn
from react_core.logs.reading import Reading, choose
from react_core.logs.recording import recorded, refusals_of, tools_shown
from react_core.observe import CUT_OFF
from react_core.run import Act, Decision, Finish, Malformed
from react_core.scenario.goal import with_right_answer
from react_core.scenario.load import load_data
from react_core.scenario.schema import MOST_FOLLOW_UPS, Scenario
from react_core.tools.recorded import tool_behind

_BAD_JSON = "Error: the arguments of {tool} are not a JSON object."
_LONGEST_DESCRIPTION = 1_900
_LONGEST_TITLE = 80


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
    unknown, refusals = refusals_of(run, decisions)
    ending = end_as_logged(run, decisions, unknown)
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
            "tool_schemas": run.tools or tools_shown(run, decisions, unknown),
            "earlier": run.earlier,
            "recorded": recorded(run, decisions, unknown),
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
