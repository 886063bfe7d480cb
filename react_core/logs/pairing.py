"""Make a run's steps from its replies, with each result beside its call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from react_core.json_text import parse_literal
from react_core.logs import make
from react_core.logs.logged import (
    INTERRUPTED,
    NEXT_QUESTION,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
    Messages,
    numbered,
)
from react_core.logs.providers.common import as_dict, text_of
from react_core.logs.providers.frameworks import STRUCTURED_OUTPUT
from react_core.messages import Call, write_reply
from react_core.run import Mark

USUAL_FINISHES = ("", "stop", "tool_calls", "function_call")
_UNKNOWN = "the log does not show each call's own result"
_MOST_COMPARED = 20


def add_steps(run: LoggedRun, steps: list[Messages]) -> None:
    """Each of `steps` is a reply, then the results or the user message that it got."""
    last = steps[-1][0] if steps else None
    if (
        last
        and not last.calls
        and (last.finish_reason == "pause_turn" or run.ending == INTERRUPTED)
    ):
        steps.pop()
        said = f"The model had not finished this reply: {last.text or last.reasoning}"
        run.marks.append(Mark(len(steps), "message", said))
    if any(reply.calls for reply, *_ in steps):
        run.formats = ("native",)
    # The log says how the run ended, so no model was to be sent the last step's results.
    is_over = run.ending.how not in ("refused", "cut-off") and run.ending != NEXT_QUESTION
    remarked = defaultdict(list)
    for number, (reply, *responses) in enumerate(steps, 1):
        feedback = next((each for each in responses if each.role == "user"), None)
        results, strays = _pair(reply.calls, [each for each in responses if each.role == "tool"])
        if number == len(steps) and is_over:
            results = [result or make.unknown_result("", []) for result in results]
        crashed = run.crash and number == len(steps)
        ids = [call.id for call in reply.calls if call.id]
        remarks = {
            "two calls share an id": len(set(ids)) < len(ids),
            _UNKNOWN: any(result and result.mark for result in results),
            "a call has no result": None in results and not (feedback or crashed),
        }
        if len(results) == 1 and results[0] and results[0].text.startswith(STRUCTURED_OUTPUT):
            remarks["the arguments of the output tool are shown as the answer"] = True
            reply, results = replace(reply, text=reply.calls[0].arguments, calls=()), []
        text = native_reply(reply) if run.is_chat else reply.text
        if text == reply.text and (reply.reasoning or reply.finish_reason not in USUAL_FINISHES):
            remarks["a text format has no place for the reasoning or the finish reason"] = True
        results = [feedback] if feedback else results
        run.steps.append(LoggedStep(text, results, reply.lines, not feedback, reply.tokens))
        for remark in filter(remarks.get, remarks):
            remarked[remark].append(number)
        run.marks += [Mark(number, "unknown", f"{_UNKNOWN.capitalize()}.")] * remarks[_UNKNOWN]
        run.marks += [unmatched(number, result) for result in strays]
    placed = (replace(each, after=min(each.after, len(steps))) for each in run.marks)
    run.marks = sorted(placed, key=lambda each: each.after)
    if count := sum([each.kind == "unmatched-result" for each in run.marks]):
        run.notes.append(f"Results that answer no call: {count:,}.")
    run.notes += [f"In {numbered('step', at)}, {remark}." for remark, at in remarked.items()]


def _pair(calls: Sequence[Call], results: Messages) -> tuple[list[LoggedMessage | None], Messages]:
    """Each call's result, and the results that answer no call.

    Results may come in any order. Those that nothing tells apart answer their calls in turn.
    """
    paired: list[LoggedMessage | None] = [None] * len(calls)
    strays: Messages = []
    # By id, then by tool, and then any call will do for a result that names no tool.
    for way in range(3):
        waiting, offered = defaultdict(list), defaultdict(list)
        for place, call in enumerate(calls):
            if paired[place] is None:
                waiting[(call.id, call.tool, "any")[way]].append(place)
        for each in results:
            offered[(each.call_id, each.tool, "" if each.tool else "any")[way]].append(each)
        results = []
        for key, group in offered.items():
            if not (key and (places := waiting.get(key))):
                results += group
                continue
            if len(group) < len(places) and (named := _named_by(calls, places, group)):
                places = named
            elif len(group) < len(places):
                group = [make.unknown_result("", [each.text for each in group])] * len(places)
            for place, result in zip(places, group, strict=False):
                paired[place] = result
            strays += group[len(places) :]
    return paired, strays + results


def _named_by(calls: Sequence[Call], places: list[int], results: Messages) -> list[int]:
    """For each result, the one call whose arguments it repeats. Empty if any is in doubt."""
    values = {
        place: [text_of(v).lower() for v in as_dict(parse_literal(calls[place].arguments)).values()]
        for place in (places if len(places) <= _MOST_COMPARED else ())
    }
    chosen = []
    for result in results:
        text = result.text[:2_000].lower()
        named = [at for at, own in values.items() if own and all(value in text for value in own)]
        if len(named) != 1 or named[0] in chosen:
            return []
        chosen += named
    return chosen


def native_reply(reply: LoggedMessage) -> str:
    finish_reason = "" if reply.finish_reason in USUAL_FINISHES else reply.finish_reason
    is_only_text = not (reply.calls or reply.reasoning or reply.extra_content or finish_reason)
    # Our own export keeps a message with a broken call as text, which must read as that message.
    if is_only_text and "tool_calls" in reply.text:
        return reply.text
    return write_reply(replace(reply, finish_reason=finish_reason))


def unmatched(after: int, result: LoggedMessage) -> Mark:
    name = result.call_id or result.tool
    return Mark(after, "unmatched-result", f"{name}: {result.text}" if name else result.text)
