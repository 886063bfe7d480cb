"""Judge a learner's scenario by what happens when it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from playground.engine import summary
from playground.teaching.lessons.bounds import (
    allowed_part,
    filling,
    out_of_bounds,
    without_stray_space,
)
from playground.teaching.lessons.pack import Lesson
from playground.teaching.lessons.schema import Check
from playground.teaching.lessons.words import has, says_only
from react_core.diagnostics.findings import find
from react_core.errors import InputError
from react_core.run import Call, Step
from react_core.scenario.schema import Scenario
from react_core.tools.source import SourceError
from react_core.trace import Trace, prompt_sizes

Play: TypeAlias = Callable[[Scenario], Trace]
"""Runs a scenario. The host supplies it, and so chooses where a lesson's tools run."""

_OWN_WORDS = "Choose from the list under **Your task**. A script cannot understand other words."


@dataclass(frozen=True)
class Missing:
    sentence: str
    # What was measured, where the learner cannot read it off the transcript.
    detail: str = ""
    # Which [[check]] this is, counting from 1; None if it is not one of them.
    number: int | None = None


def still_missing(
    lesson: Lesson,
    scenario: Scenario,
    choice: str | None,
    play: Play,
    answers: Sequence[str | None] = (),
) -> list[Missing]:
    """Empty once the lesson is done. Raises InputError if the scenario cannot be run.

    `choice` is the prediction, and `answers` are to the lesson's questions, in order.
    """
    text = lesson.text
    scenario = without_stray_space(text, lesson.start, scenario)
    allowed = allowed_part(text, lesson.start, scenario)
    own = run(allowed, play)
    # An edit to another part, such as a comment in a tool, counts only if it alters the run.
    if allowed != scenario and _events(run(scenario, play)) != _events(own):
        return [Missing(out_of_bounds(text, scenario, allowed))]
    for blank in text.blank:
        if filling(blank, scenario) not in (*blank.choices, filling(blank, lesson.start)):
            return [Missing(_OWN_WORDS)]

    missing = list(_wrong_answers(lesson, answers))
    runs = {("", ""): own}
    for number, check in enumerate(text.check, 1):
        variant = check.script or "", check.add_to_tools or ""
        if variant not in runs:
            runs[variant] = run(_varied(lesson, allowed, check), play)
        if not _holds(check, runs[variant], choice == text.prediction.answer):
            missing.append(Missing(check.missing, _detail(check, runs[variant]), number))
    return missing


def run(scenario: Scenario, play: Play) -> Trace:
    try:
        return play(scenario)
    except SourceError as error:
        place = f"line {error.line} of `tools`" if error.line else "`tools`"
        raise InputError(f"{place}: {error.message} {error.advice}".rstrip()) from error


def _events(trace: Trace) -> object:
    return trace.transcript, trace.stop, trace.answer


def _wrong_answers(lesson: Lesson, answers: Sequence[str | None]) -> Iterator[Missing]:
    given = dict(enumerate(answers, 1))
    for number, question in enumerate(lesson.text.question, 1):
        if given.get(number) not in question.choices:
            yield Missing(f"Question {number} has no answer yet.")
        elif given[number] != question.answer:
            yield Missing(f"Question {number} is not right yet. {question.missing}")


def _varied(lesson: Lesson, scenario: Scenario, check: Check) -> Scenario:
    script = lesson.scripts[check.script] if check.script else scenario
    tools = f"{scenario.tools}\n{check.add_to_tools}" if check.add_to_tools else scenario.tools
    other = {"question": script.question, "replies": script.replies, "goal": script.goal}
    return scenario.model_copy(update={**other, "tools": tools})


def _holds(check: Check, trace: Trace, predicted: bool) -> bool:
    steps = [_tool_runs(step) for step in trace.steps]
    answer = (trace.answer if trace.stop == "answered" else None) or ""
    codes = {found.code for found in find(trace)} if check.findings or check.no_findings else set()
    tests = (
        not check.predicted or predicted,
        not check.task_done or bool(trace.verdict and trace.verdict.done),
        not check.ran or _ran(check, steps),
        all(call.tool != check.never_ran for runs in steps for call, _ in runs),
        all(has(answer, words) for words in check.answer_has or ()),
        not check.answer_is or any(says_only(answer, a, check.ignoring) for a in check.answer_is),
        check.stop in (None, trace.stop),
        codes.issuperset(check.findings or ()),
        codes.isdisjoint(check.no_findings or ()),
        not check.most_steps or len(trace.steps) <= check.most_steps,
        not check.most_characters or _characters_sent(trace) <= check.most_characters,
    )
    return all(tests)


def _tool_runs(step: Step) -> list[tuple[Call, str]]:
    """Each call that ran, and what it returned.

    A tool that raised did run. One that was blocked, unknown or only written about did not.
    """
    return [
        (seen.call, "" if seen.result.failure else seen.result.text)
        for seen in step.observations
        if seen.call and seen.result
    ]


def _ran(check: Check, steps: list[list[tuple[Call, str]]]) -> bool:
    """Whether one call meets all that the check asks of a call."""
    awaited = check.after or []
    for runs in steps:
        for call, returned in () if awaited else runs:
            given = call.input if isinstance(call.input, str) else str(list(call.input.values()))
            if (
                call.tool == check.ran
                and all(has(given, words) for words in check.given or ())
                and (not check.returned or has(returned, check.returned))
            ):
                return True
        awaited = [words for words in awaited if not any(has(text, words) for _, text in runs)]
    return False


def _characters_sent(trace: Trace) -> int:
    # The last size of each run is that of a prompt which was never sent.
    sizes = (size for part in trace.parts for size in prompt_sizes(part.agent, part.run)[:-1])
    return sum(size.characters for size in sizes)


def _detail(check: Check, trace: Trace) -> str:
    if check.script or check.add_to_tools:
        return f"That run: {summary.headline(trace)}. {trace.reason}".strip()
    if check.task_done and trace.verdict:
        return trace.verdict.why
    if check.most_characters:
        return f"This run sends {_characters_sent(trace):,} characters."
    return ""
