"""Two runs side by side, and how they differ: what happens, what is sent, and what it costs."""

import json
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import TypedDict

from playground.engine import bundled
from playground.engine.host import Visitor
from playground.engine.run_view import RunView, run_view
from playground.engine.running import Draft, NotRun, Problem, at_time_of, run_draft
from playground.engine.summary import count, shared_start
from react_core.agent import Request
from react_core.arguments import schema_of
from react_core.fork import Parting, first_difference, prompt_difference, written_before
from react_core.limits import cut
from react_core.scenario.evaluation import Evaluation
from react_core.trace import Trace

_OPENING_EXAMPLE = "divide-by-zero"
# Matching lines takes quadratic time, and nobody reads more than this.
_MOST_LINES = 300
_LONGEST_LINE = 2_000
_CONTEXT = 2


class Side(TypedDict, total=False):
    view: RunView
    problem: Problem


class FirstDifference(TypedDict):
    step: int
    sentence: str
    # How many of that step's entries are the same on both sides.
    under: int


class DiffBlock(TypedDict, total=False):
    """A stretch of lines on each side, or a note of lines that are left out."""

    texts: list[str]
    changed: bool
    note: str


class PromptDiff(TypedDict):
    step: int
    sentence: str
    blocks: list[DiffBlock]


class Comparison(TypedDict, total=False):
    """Has only `sides` unless both of them ran."""

    sides: list[Side]
    parting: FirstDifference | None
    prompts: PromptDiff | None
    cost: str | None
    writtenBefore: list[int]


def setup(visitor: Visitor) -> dict[str, Draft]:
    return {"example": bundled.examples()[_OPENING_EXAMPLE].scenario.as_data()}


def compare(
    visitor: Visitor, drafts: tuple[Draft, Draft], fork: bool = False, go: bool = False
) -> Comparison:
    sides: list[Side] = []
    runs: list[Evaluation] = []
    for draft in drafts:
        try:
            runs.append(run_draft(visitor, at_time_of(runs[0].trace, draft) if runs else draft, go))
        except NotRun as reason:
            sides.append({"problem": reason.view})
        else:
            sides.append({"view": run_view(runs[-1])})
    if len(runs) < 2:
        return {"sides": sides}
    left, right = (run.trace for run in runs)
    return {
        "sides": sides,
        "parting": _parting_view(*runs),
        "prompts": _prompts_view(left, right),
        "cost": _cost_sentence(left, right),
        "writtenBefore": written_before(left, right) if fork else [],
    }


def _cost_sentence(*traces: Trace) -> str | None:
    (left_calls, left), (right_calls, right) = ((len(t.steps), t.characters_sent) for t in traces)
    if (left_calls, left) == (right_calls, right):
        return None
    calls = count(left_calls, "model call")
    if left_calls != right_calls:
        calls += f" against {right_calls:,}"
    return f"The cost differs: {calls}, with {left:,} characters of prompt against {right:,}."


def _parting_view(*runs: Evaluation) -> FirstDifference | None:
    left, right = (run.trace for run in runs)
    if (parting := first_difference(left, right)) is None:
        # The same steps can be judged differently, as when one side asks for a thought in each.
        one, other = ({(f.step or len(left.steps), f.code) for f in run.findings} for run in runs)
        if one == other:
            return None
        step, code = min(one ^ other)
        parting = Parting(step, f"only one has the finding {code}", "step")
    step, under = parting.step, int(parting.after == "reply")
    when = f"at step {step}" if step else "before any step"
    if parting.after == "step" and step:
        under = shared_start(*([e.text for e in t.steps[step - 1].entries] for t in (left, right)))
        when = f"after step {step}"
    return {"step": step, "under": under, "sentence": f"First difference, {when}: {parting.cause}."}


def _prompts_view(left: Trace, right: Trace) -> PromptDiff | None:
    if (parting := prompt_difference(left, right)) is None:
        return None
    step = parting.step
    return {
        "step": step,
        "sentence": f"The prompts differ at step {step}: {parting.cause}.",
        "blocks": list(_blocks(_sent(left, step), _sent(right, step))),
    }


def _sent(trace: Trace, number: int) -> list[str]:
    """All that goes to the model for that step, line by line."""
    for part in trace.parts:
        if number <= len(part.run.steps):
            break
        number -= len(part.run.steps)
    agent = part.agent
    request = Request(agent, replace(part.run, steps=part.run.steps[: number - 1]))
    lines = request.prompt.split("\n")
    for tool in agent.toolbox.tools.values() if agent.format.chat else ():
        lines.append(f"[tool] {tool.name}: {tool.description} {json.dumps(schema_of(tool))}")
    if request.stop_sequence:
        lines.append(f"[stop sequence] {json.dumps(request.stop_sequence)}")
    return lines


def _blocks(left: list[str], right: list[str]) -> Iterator[DiffBlock]:
    shared = shared_start(left, right)
    start = max(0, shared - _CONTEXT) if shared > _MOST_LINES // 2 else 0
    if start:
        yield {"note": f"{count(start, 'line')} the same"}
    one, other = (lines[start : start + _MOST_LINES] for lines in (left, right))
    for tag, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        if tag == "equal" and b - a > 3 * _CONTEXT:
            yield _block(False, *[one[a : a + _CONTEXT]] * 2)
            yield {"note": f"{count(b - a - 2 * _CONTEXT, 'line')} the same"}
            yield _block(False, *[one[b - _CONTEXT : b]] * 2)
        else:
            yield _block(tag != "equal", one[a:b], other[c:d])
    if max(len(left), len(right)) > start + _MOST_LINES:
        yield {"note": "The rest is not compared here."}


def _block(changed: bool, *sides: list[str]) -> DiffBlock:
    texts = ["\n".join(cut(line, _LONGEST_LINE) for line in lines) for lines in sides]
    return {"changed": changed, "texts": texts}
