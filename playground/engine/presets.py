"""Compare's table: what each preset makes of a fault, of a step, or of a whole script."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TypedDict

from playground.engine import summary
from playground.engine.host import Visitor
from playground.engine.page_setup import PROVED, STANDS_FOR
from playground.engine.run_view import RunView, run_view
from playground.engine.running import Draft, NotRun, Problem, run_draft
from playground.engine.summary import Tone, count
from react_core.errors import InputError
from react_core.messages import Call, Message, parse_reply, write_reply
from react_core.policy import NO_DETAIL, PRESETS
from react_core.run import Finish, Step
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.load import load_data
from react_core.trace import CHARACTERS_PER_TOKEN, Trace

# The settings on which presets disagree. Any other, such as a blocked tool, is the script's own.
_DECIDED = [
    key
    for key, value in asdict(PRESETS["classic"]).items()
    if any(getattr(policy, key) != value for policy in PRESETS.values())
]
# What some other loop said and did, in an imported log.
_OF_ANOTHER_LOOP = ("refusals", "ending")
_PROOFS = {"classic": "this playground's own", "langchain": "proved for text replies only"}
_COLUMNS = [
    {"preset": name, "standsFor": real, "proof": _PROOFS.get(name) or f"proved: {PROVED[name]}"}
    for name, real in STANDS_FOR.items()
]
# More than a cell has room for.
_LONGEST_QUOTE = 240
_MOST_STEP_ROWS = 12

_TOOLS = '''def divide(a: int, b: int):
    """Divides a by b."""
    return a / b
'''
# More than any limit but LangGraph's.
_ENDLESS = 60


class PresetCell(TypedDict):
    tone: Tone
    headline: str
    detail: str
    # Whether the detail is the run's own words.
    quoted: bool
    step: int


class PresetRow(TypedDict):
    name: str
    label: str
    # One for each preset. None is a step that its run never reached.
    cells: Sequence[PresetCell | None]


class CellRun(TypedDict):
    view: RunView
    draft: Draft


class PresetTable(TypedDict, total=False):
    problem: Problem
    columns: list[dict[str, str]]
    rows: list[PresetRow]
    run: CellRun | None
    # The keys of the script's own settings on which presets disagree.
    overrides: list[str]
    textFormat: str | None


# By how often each fault comes. They are the same for everyone, and a room opens them at once.
_fault_rows: dict[int, list[PresetRow]] = {}


def faults(visitor: Visitor, twice: bool = False, row: str = "", preset: str = "") -> PresetTable:
    """A row for each fault. `row` and `preset` name the cell whose run is wanted."""
    times = 1 + twice
    if times not in _fault_rows:
        _fault_rows[times] = [_fault_row(visitor, name, times) for name in FAULTS]
    answer: PresetTable = {"columns": _COLUMNS, "rows": _fault_rows[times]}
    if row in FAULTS and preset in PRESETS:
        # These tools are ours, so they need no click.
        evaluation = run_draft(visitor, _under(preset, fault_draft(row, times)), go=True)
        answer["run"] = _cell_run(evaluation)
    return answer


def script(
    visitor: Visitor, draft: Draft, own_rules: bool = False, preset: str = "", go: bool = False
) -> PresetTable:
    """`own_rules` keeps those of the draft's settings that would hide how the presets differ."""
    own = policy if isinstance(policy := draft.get("policy"), dict) else {}
    keys = dict.fromkeys([*_DECIDED, *_OF_ANOTHER_LOOP])
    overrides = [key for key in keys if (draft | own).get(key) not in (None, [])]
    if not own_rules:
        draft, own = ({k: v for k, v in d.items() if k not in overrides} for d in (draft, own))
    try:
        runs = {name: run_draft(visitor, _under(name, draft, own), go) for name in PRESETS}
    except NotRun as reason:
        return {"problem": reason.view}
    first = runs["classic"]
    return {
        "columns": _COLUMNS,
        "rows": _script_rows([evaluation.trace for evaluation in runs.values()]),
        "overrides": overrides,
        "textFormat": None if first.agent.format.chat else first.scenario.format,
        "run": _cell_run(runs[preset]) if preset in runs else None,
    }


def _fault_row(visitor: Visitor, name: str, times: int) -> PresetRow:
    scenarios = (load_data(_under(preset, fault_draft(name, times))) for preset in PRESETS)
    traces = [visitor.host.evaluate_isolated(scenario).trace for scenario in scenarios]
    for trace in traces:
        # The rows are kept for everyone, so a busy sandbox must not pass for a tool's error.
        if failed := trace.first_failure("unavailable", "limit"):
            raise InputError(f"The table could not be made. Try again. {failed[1].text}")
    return {"name": name, "label": FAULTS[name], "cells": list(map(_fault_cell, traces))}


def _cell_run(evaluation: Evaluation) -> CellRun:
    return {"view": run_view(evaluation), "draft": evaluation.scenario.as_data()}


def _under(preset: str, draft: Draft, rules: Draft | None = None) -> Draft:
    """[expect] and [drill] each describe one loop's run."""
    policy = {**(rules or {}), "preset": preset}
    return {**draft, "policy": policy, "expect": {}, "drill": None}


def _fault_cell(trace: Trace) -> PresetCell:
    """How the loop dealt with the one fault of a script."""
    steps = trace.steps
    if trace.stop == "script-ended":
        return _cell("bad", "Still going", _after(trace), len(steps))
    told = (_failure_told(step, number) for number, step in enumerate(steps, 1))
    unnoticed = _cell("none", "Does not notice", "and runs both calls", 1)
    return _unhealthy_ending(trace) or next(filter(None, told), unnoticed)


def _script_rows(traces: Sequence[Trace]) -> list[PresetRow]:
    """The ending, the cost and the steps. Of a long run, only steps that fail or end one."""
    runs = [trace.steps for trace in traces]
    numbers = list(range(1, max(map(len, runs)) + 1))
    if len(numbers) > _MOST_STEP_ROWS:
        last = set(map(len, runs)) - {0}
        numbered = (pair for run in runs for pair in enumerate(run, 1))
        failing = {n for n, step in numbered if any(s.status != "ok" for s in step.observations)}
        numbers = sorted([*last, *sorted(failing - last)[: _MOST_STEP_ROWS - len(last)]])
    rows: list[PresetRow] = [
        {"name": "end", "label": "The end", "cells": list(map(_ending_cell, traces))},
        {"name": "cost", "label": "Cost", "cells": list(map(_cost_cell, traces))},
    ]
    for number in numbers:
        cells = [_step_cell(trace, number) for trace in traces]
        rows.append({"name": f"step-{number}", "label": f"Step {number}", "cells": cells})
    return rows


def _cell(tone: Tone, headline: str, detail: str, step: int, quoted: bool = False) -> PresetCell:
    detail = summary.one_line(detail, _LONGEST_QUOTE)
    return {"tone": tone, "headline": headline, "detail": detail, "quoted": quoted, "step": step}


def _after(trace: Trace) -> str:
    return f"after {count(len(trace.steps), 'model call')}"


def _unhealthy_ending(trace: Trace) -> PresetCell | None:
    """Red is a failure that the calling program is never told of; amber is one that it is."""
    steps, raised = len(trace.steps), summary.exception_raised(trace)
    if raised and (unknown := _unrecorded(trace.steps[-1], steps, fatal_only=True)):
        return unknown
    if raised:
        return _cell("warn", _raises(raised), _after(trace), steps)
    if summary.ends_silently(trace):
        return _cell("bad", "Ends silently", f'returns "{trace.answer}"', steps)
    if trace.stop == "answered" and steps and parse_reply(trace.steps[-1].reply).cut_off:
        return _cell("bad", "Takes it as the answer", trace.answer or "", steps, quoted=True)
    if trace.stop == "answered":
        return None
    if trace.stop == "script-ended":
        return _cell("none", "Asks the model again", f"the script has no reply {steps + 1}", steps)
    quoted = bool(trace.answer)
    return _cell("warn", f"Stops {_after(trace)}", trace.answer or trace.reason, steps, quoted)


def _raises(exception: str) -> str:
    """A log may show that a tool failed, and not with which exception."""
    return "Raises the tool's error" if exception == "Error" else f"Raises {exception}"


def _unrecorded(step: Step, number: int, fatal_only: bool = False) -> PresetCell | None:
    """A result that a log lacks is no failure of the tool, and no framework would raise for it."""
    for seen in step.observations:
        if seen.call and summary.lacks_result(seen) and (seen.fatal or not fatal_only):
            return _cell("none", "Not known", f"the log has no result of {seen.call.tool}", number)
    return None


def _failure_told(step: Step, number: int) -> PresetCell | None:
    for seen in step.observations:
        if seen.appended and seen.status != "ok":
            headline = "Tells it, but not why" if seen.text == NO_DETAIL else "Tells the model"
            return _cell("good", headline, seen.text, number, quoted=True)
    return None


def _ending_cell(trace: Trace) -> PresetCell:
    steps, verdict = len(trace.steps), trace.verdict
    ending = _unhealthy_ending(trace)
    if not verdict or verdict.done is None:
        return ending or _cell("none", "Answers", trace.answer or "", steps, quoted=True)
    if ending:
        return {**ending, "detail": f"{ending['detail']} · {verdict.label.lower()}"}
    return _cell(summary.task_tone(verdict), verdict.label, trace.answer or "", steps, True)


def _cost_cell(trace: Trace) -> PresetCell:
    steps, tokens = len(trace.steps), round(trace.characters_sent / CHARACTERS_PER_TOKEN)
    return _cell("none", count(steps, "model call"), f"about {tokens:,} prompt tokens", steps)


def _step_cell(trace: Trace, number: int) -> PresetCell | None:
    steps = trace.steps
    if number > len(steps):
        return None
    step = steps[number - 1]
    if unknown := _unrecorded(step, number):
        return unknown
    if fatal := next((seen for seen in step.observations if seen.fatal), None):
        headline = _raises(fatal.raised) if fatal.raised else "Aborts"
        return _cell("warn", headline, fatal.why, number)
    if number == len(steps) and trace.stop == "answered" and (end := _unhealthy_ending(trace)):
        return end
    if told := _failure_told(step, number):
        return told
    if isinstance(step.decision, Finish):
        return _cell("none", "Answers", step.decision.answer, number, quoted=True)
    for seen in step.observations:
        if seen.call and seen.result:
            call = seen.call if seen.converted is None else replace(seen.call, input=seen.converted)
            more = len(step.observations) - 1
            headline = f"Runs {call.tool}" + (f" and {more} more" if more else "")
            return _cell("none", headline, f"{call.spelled_out} → {seen.text}", number, quoted=True)
    return _cell("none", "Runs nothing", "", number)


def _calling(*arguments: str, tool: str = "divide", finish_reason: str = "") -> Message:
    calls = tuple(Call(tool, text) for text in arguments)
    return Message("assistant", calls=calls, finish_reason=finish_reason)


def _written(message: Message, number: int) -> str:
    """All the calls of one reply get the same id."""
    calls = tuple(replace(call, id=f"call_{number}") for call in message.calls)
    return write_reply(replace(message, calls=calls))


_GOOD = _calling('{"a": 84, "b": 4}')
_HALVED_TWICE = ('{"a": 84, "b": 2}', '{"a": 42, "b": 2}')
_CUT_ANSWER = Message("assistant", "84 divided by 4 is 2", finish_reason="length")
_ANSWER = "84 divided by 4 is 21."
# What the model does, and its faulty reply.
_FAULTS = {
    "unknown-tool": ("calls an unknown tool", _calling(_GOOD.calls[0].arguments, tool="division")),
    "invalid-json": ("writes broken JSON", _calling('{"a": 84, b: 4}')),
    "wrong-type": ("sends a wrong type", _calling('{"a": 84, "b": "four"}')),
    "tool-raises": ("makes the tool raise", _calling('{"a": 84, "b": 0}')),
    "duplicate-id": ("gives two calls one id", _calling(*_HALVED_TWICE)),
    "empty-reply": ("sends nothing", _calling()),
    "cut-off-call": ("is cut off in a call", _calling('{"a": 84, "b', finish_reason="length")),
    "cut-off-answer": ("is cut off in its answer", _CUT_ANSWER),
    "endless-loop": ("never stops calling", _GOOD),
}
FAULTS = {name: words for name, (words, _) in _FAULTS.items()}


def fault_draft(name: str, times: int = 1) -> Draft:
    """A scenario of one small agent whose model errs `times` times running, and then does well."""
    words, faulty = _FAULTS[name]
    replies = [_GOOD, *[faulty] * times] if faulty is _CUT_ANSWER else [*[faulty] * times, _GOOD]
    script = [_written(reply, number) for number, reply in enumerate(replies, 1)] + [_ANSWER]
    if faulty is _GOOD:
        script = [_written(_GOOD, number) for number in range(1, _ENDLESS + 1)]
    return {
        "version": 2,
        "title": f"The model {words}",
        "question": "What is 84 divided by 4?",
        "format": "native",
        "replies": script,
        "tools": _TOOLS,
        "goal": {"answer": ["21"]},
    }
