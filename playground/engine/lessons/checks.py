"""Judge a learner's scenario by what happens when it runs."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from playground.engine.display import summary
from playground.engine.lessons.pack import Lesson
from playground.engine.lessons.schema import Check
from react_core.cost import prompt_sizes
from react_core.errors import InputError
from react_core.findings import find
from react_core.scenario.schema import Scenario
from react_core.tools.source import SourceError
from react_core.trace import Trace

Play: TypeAlias = Callable[[Scenario], Trace]
"""Runs a scenario. The host supplies it, and so chooses where a lesson's tools run."""

_KEYS = {
    "question": {"question"},
    "replies": {"replies"},
    "tools": {"tools", "builtins", "tables", "recorded"},
}
_LABELS = {"version", "title", "description", "recorded_from", "expect"}
_KEYS["rules"] = set(Scenario.model_fields).difference(_LABELS, *_KEYS.values())


@dataclass(frozen=True)
class Missing:
    sentence: str
    # What was measured, where the learner cannot read it off the transcript.
    detail: str = ""
    # Which [[check]] this is, counting from 1; None if the checks were not reached.
    number: int | None = None


def still_missing(
    lesson: Lesson, scenario: Scenario, choice: str | None, play: Play
) -> list[Missing]:
    """Empty once the lesson is done. Raises InputError if the scenario cannot be run."""
    allowed = _allowed_part(lesson, scenario)
    runs: dict[str | None, Trace] = {None: run(allowed, play)}
    # An edit to another part, such as a comment in a tool, counts only if it alters the run.
    if allowed != scenario and _events(run(scenario, play)) != _events(runs[None]):
        return [_out_of_bounds(lesson, scenario, allowed)]
    for file, script in lesson.scripts.items():
        other = {"question": script.question, "replies": script.replies}
        runs[file] = run(allowed.model_copy(update=other), play)
    predicted = choice == lesson.text.prediction.answer
    return [
        Missing(check.missing, _detail(check, runs[check.script]), number)
        for number, check in enumerate(lesson.text.check, 1)
        if not _holds(check, runs[check.script], predicted)
    ]


def run(scenario: Scenario, play: Play) -> Trace:
    try:
        return play(scenario)
    except SourceError as error:
        place = f"line {error.line} of `tools`" if error.line else "`tools`"
        raise InputError(f"{place}: {error.message} {error.advice}".rstrip()) from error


def _allowed_part(lesson: Lesson, scenario: Scenario) -> Scenario:
    """The scenario, with whatever the learner may not change put back as it started."""
    start, may_change = lesson.start, lesson.text.may_change
    kept = {
        key: getattr(start, key)
        for part, keys in _KEYS.items()
        if part not in may_change
        for key in keys
    }
    if "replies" in kept:
        edited = dict(enumerate(scenario.replies, 1))
        kept["replies"] = [
            edited.get(number, reply) if f"reply {number}" in may_change else reply
            for number, reply in enumerate(start.replies, 1)
        ]
    return scenario.model_copy(update=kept)


def _events(trace: Trace) -> object:
    return trace.transcript, trace.stop, trace.answer


def _out_of_bounds(lesson: Lesson, scenario: Scenario, allowed: Scenario) -> Missing:
    def listed(parts: list[str]) -> str:
        return " and ".join(part if part not in _KEYS else f"the {part}" for part in parts)

    changed = [
        part
        for part, keys in _KEYS.items()
        if any(getattr(scenario, key) != getattr(allowed, key) for key in keys)
    ]
    may_change = lesson.text.may_change
    bounds = f"Change only {listed(may_change)}" if may_change else "Leave the scenario as it is"
    return Missing(
        f"{bounds} in this lesson. Undo your change to {listed(changed)}, or start over."
    )


def _holds(check: Check, trace: Trace, predicted: bool) -> bool:
    seen = [each for step in trace.steps for each in step.observations]
    # A tool that raised did run. One that was blocked, unknown or only written about did not.
    runs = [(each.call.tool, each.result) for each in seen if each.call and each.result]
    returned = [result.text for tool, result in runs if tool == check.ran and not result.failure]
    answer = trace.answer if trace.stop == "answered" else None
    codes = {found.code for found in find(trace)} if check.findings or check.no_findings else set()
    tests = (
        not check.predicted or predicted,
        not check.ran or any(tool == check.ran for tool, _ in runs),
        not check.returned or any(_has(text, check.returned) for text in returned),
        all(tool != check.never_ran for tool, _ in runs),
        all(_has(answer or "", words) for words in check.answer_has or ()),
        check.stop in (None, trace.stop),
        codes.issuperset(check.findings or ()),
        codes.isdisjoint(check.no_findings or ()),
        not check.most_steps or len(trace.steps) <= check.most_steps,
        not check.most_characters or _characters_sent(trace) <= check.most_characters,
    )
    return all(tests)


def _has(text: str, words: str) -> bool:
    """In any letter case, and whole: 87 is in "£87.", "87.0" and "87km", not "187" or "87.5"."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    end = r"(?:\.0+)?(?![.,]?\d)" if words.rstrip()[-1].isdigit() else r"(?!\w)"
    return re.search(rf"(?<!\w)(?<!\d[.,]){pattern}{end}", text, re.IGNORECASE) is not None


def _characters_sent(trace: Trace) -> int:
    # The last size of each run is that of a prompt which was never sent.
    sizes = (size for part in trace.parts for size in prompt_sizes(part.agent, part.run)[:-1])
    return sum(size.characters for size in sizes)


def _detail(check: Check, trace: Trace) -> str:
    if check.script:
        return f"That run: {summary.headline(trace)}. {trace.reason}".strip()
    if check.most_characters:
        return f"This run sends {_characters_sent(trace):,} characters."
    return ""
