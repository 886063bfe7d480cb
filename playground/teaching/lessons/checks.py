"""Judge a learner's scenario: that only the allowed parts changed, and what its run does."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeAlias

from playground.teaching.lessons.pack import Blank, Check, Lesson, LessonText, reply_number
from react_core.messages import same_reply
from react_core.run import Step
from react_core.scenario.answers import read_answer, tokens, without_numbers
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.schema import Scenario
from react_core.tools.source import SourceError

Evaluate: TypeAlias = Callable[[Scenario], Evaluation]
"""Runs a scenario. The host supplies it, and so chooses where a lesson's tools run."""

_KEYS = {
    "question": {"question"},
    "replies": {"replies"},
    "tools": {"tools", "builtins", "tables", "recorded"},
}
_LABELS = {"version", "title", "description", "recorded_from", "expect", "goal", "now"}
_KEYS["rules"] = set(Scenario.model_fields).difference(_LABELS, *_KEYS.values())
_OWN_WORDS = "Choose from the list under **Your task**. A script cannot understand other words."
_NOT_PLAIN = (
    "The check can't tell whether that answer is right. "
    "Give a plain one: what the task asks for, and nothing more."
)
# Marks that do not change a statement's meaning, as a question mark, `<` or `~` would.
_PUNCTUATION = ", ; : . ! ( ) – —"


@dataclass(frozen=True)
class Missing:
    sentence: str
    # What was measured, where the learner cannot read it off the transcript.
    detail: str = ""
    # Which [[check]] this is, counting from 1; None if it is not one of them.
    number: int | None = None
    # Whether it is about another run than the one on screen.
    hidden: bool = False


def still_missing(
    lesson: Lesson,
    scenario: Scenario,
    choice: str | None,
    evaluate: Evaluate,
    answers: Sequence[str | None] = (),
) -> list[Missing]:
    """Empty once the lesson is done. Raises InputError if the scenario cannot be run.

    `choice` is the prediction, and `answers` are to the lesson's questions, in order.
    """
    text = lesson.text
    scenario = _without_invisible_edits(text, lesson.start, scenario)
    allowed = _allowed_part(text, lesson.start, scenario)
    own = evaluate(allowed)
    # An edit to another part, such as a comment in a tool, counts only if it alters the run.
    if allowed != scenario and _events(evaluate(scenario)) != _events(own):
        return [Missing(_out_of_bounds(text, scenario, allowed))]
    for blank in text.blank:
        if _filling(blank, scenario) not in (*blank.choices, _filling(blank, lesson.start)):
            return [Missing(_OWN_WORDS)]

    missing, given = [], dict(enumerate(answers, 1))
    for number, question in enumerate(text.question, 1):
        if given.get(number) not in question.choices:
            missing.append(Missing(f"Question {number} has no answer yet."))
        elif given[number] != question.answer:
            missing.append(Missing(f"Question {number} is not right yet. {question.missing}"))
    runs = {("", ""): own}
    for number, check in enumerate(text.check, 1):
        variant = check.script or "", check.add_to_tools or ""
        try:
            result = runs[variant] = runs.get(variant) or evaluate(varied(lesson, allowed, check))
        except SourceError as error:  # What the check adds needs a name that the learner removed.
            missing.append(Missing(check.missing, error.message, number, any(variant)))
            continue
        accepted = _accepts_answer(lesson, check, result, evaluate)
        if accepted is False or not _holds(check, result, choice == text.prediction.answer):
            missing.append(Missing(check.missing, _detail(check, result), number, any(variant)))
        elif accepted is None:
            missing.append(Missing(_NOT_PLAIN, number=number))
    return missing


def _events(result: Evaluation) -> object:
    return result.trace.transcript, result.trace.stop, result.trace.answer


def varied(lesson: Lesson, scenario: Scenario, check: Check) -> Scenario:
    script = lesson.scripts[check.script] if check.script else scenario
    tools = f"{scenario.tools}\n{check.add_to_tools}" if check.add_to_tools else scenario.tools
    other = {"question": script.question, "replies": script.replies, "goal": script.goal}
    return scenario.model_copy(update={**other, "approvals": script.approvals, "tools": tools})


def _holds(check: Check, result: Evaluation, predicted: bool) -> bool:
    trace = result.trace
    seen = [each for step in trace.steps for each in step.all_observations]
    codes = {found.code for found in result.findings}
    tests = (
        not check.predicted or predicted,
        not check.ran or _ran(check, trace.steps),
        all(each.call.tool != check.never_ran for each in seen if each.call and each.result),
        check.stop in (None, trace.stop),
        codes.issuperset(check.findings or ()),
        codes.isdisjoint(check.no_findings or ()),
        not check.most_steps or len(trace.steps) <= check.most_steps,
        not check.most_characters or trace.characters_sent <= check.most_characters,
    )
    return all(tests)


def _accepts_answer(
    lesson: Lesson, check: Check, result: Evaluation, evaluate: Evaluate
) -> bool | None:
    """The tests that turn on the answer's wording. None if it is not plain enough to tell."""

    def answer_of(scenario: Scenario) -> str:
        return _answer(evaluate(varied(lesson, scenario, check)))

    answer, verdict = _answer(result), result.verdict
    tests: list[bool | None] = []
    if check.task_done and verdict and verdict.status == "cannot-tell":
        # The pack's author vouches for the solution's wording.
        tests.append(answer == answer_of(lesson.solution) or None)
    elif check.task_done:
        tests.append(bool(verdict and verdict.done))
    if check.answer_has or check.answer_is:
        plainly = _judge_typed(lesson.text, check, answer, result.scenario.question)
        is_typed = answer and not check.script and lesson.text.learner_writes_replies
        if is_typed and plainly is not None:
            tests.append(plainly)
        elif is_typed and answer not in map(answer_of, (lesson.start, lesson.solution)):
            tests.append(None)
        else:
            # The author wrote both this answer and the test, so the test applies literally.
            tests += [has(answer, words) for words in check.answer_has or ()]
            tests.append(not check.answer_is or _words(answer, check) in _wordings(check))
    return _all(tests)


def _judge_typed(text: LessonText, check: Check, answer: str, question: str) -> bool | None:
    wanted = [words for each in text.check for words in each.answer_has or ()]
    tests = [
        read_answer(answer, [words], (), question, [*check.ignoring, *wanted])
        for words in check.answer_has or ()
    ]
    if check.answer_is and (said := _words(answer, check)) not in _wordings(check):
        other_numbers = without_numbers(said) in map(without_numbers, _wordings(check))
        other_value = read_answer(answer, check.answer_is, (), question, check.ignoring) is False
        tests.append(False if other_numbers or other_value else None)
    return _all(tests)


def _all(tests: Sequence[bool | None]) -> bool | None:
    return False if False in tests else None if None in tests else True


def _answer(result: Evaluation) -> str:
    return (result.trace.answer or "") if result.trace.stop == "answered" else ""


def _words(answer: str, check: Check) -> list[str]:
    ignored = set(tokens(" ".join([_PUNCTUATION, *check.ignoring])))
    return [word for word in tokens(answer, money=True) if word not in ignored]


def _wordings(check: Check) -> list[list[str]]:
    return [_words(wording, check) for wording in check.answer_is or ()]


def _ran(check: Check, steps: Sequence[Step]) -> bool:
    """Whether one call meets all that the check asks of a call. A tool that raised did run."""
    awaited = check.after or []
    for step in steps:
        ran = [(s.call, s.result) for s in step.all_observations if s.call and s.result]
        runs = [(call, "" if result.failure else result.text) for call, result in ran]
        for call, text in () if awaited else runs:
            given = call.input if isinstance(call.input, str) else str(list(call.input.values()))
            if (
                call.tool == check.ran
                and all(has(given, words) for words in check.given or ())
                and (not check.returned or has(text, check.returned))
            ):
                return True
        awaited = [words for words in awaited if not any(has(text, words) for _, text in runs)]
    return False


def _detail(check: Check, result: Evaluation) -> str:
    trace = result.trace
    if (check.script or check.add_to_tools) and trace.reason:
        return trace.reason
    if check.task_done and trace.verdict and trace.verdict.status in ("not-done", "broken"):
        return trace.verdict.why
    return f"The run sends {trace.characters_sent:,} characters." if check.most_characters else ""


def _allowed_part(text: LessonText, start: Scenario, scenario: Scenario) -> Scenario:
    """The scenario, with whatever the learner may not change put back as it started."""
    may_change = [*text.may_change, *(blank.fills for blank in text.blank)]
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
    if "policy" in kept:
        rules = {blank.rule: _filling(blank, scenario) for blank in text.blank if blank.rule}
        kept["policy"] = start.policy.model_copy(update=rules)
    return scenario.model_copy(update={**kept, "goal": start.goal})


def _without_invisible_edits(text: LessonText, start: Scenario, scenario: Scenario) -> Scenario:
    """Undo edits that leave one of the lesson's own texts saying the same.

    These are white space at its end, and the spacing of a native reply's JSON.
    """
    own = [choice for blank in text.blank for choice in blank.choices]
    own += [reply for reply in start.replies if isinstance(reply, str)]

    def restored(typed: object, original: object) -> object:
        if not isinstance(typed, str):
            return typed
        candidates = [original, *own] if isinstance(original, str) else own
        same = (c for form in (typed, typed.rstrip()) for c in candidates if same_reply(form, c))
        return next(same, typed)

    originals = dict(enumerate(start.replies))
    replies = [restored(reply, originals.get(n)) for n, reply in enumerate(scenario.replies)]
    rules = {b.rule: restored(_filling(b, scenario), None) for b in text.blank if b.rule}
    policy = scenario.policy.model_copy(update=rules)
    return scenario.model_copy(update={"replies": replies, "policy": policy})


def _filling(blank: Blank, scenario: Scenario) -> object:
    """The scenario's value for this blank, or None if it has no such reply."""
    if blank.rule:
        return getattr(scenario.policy, blank.rule)
    return dict(enumerate(scenario.replies, 1)).get(reply_number(blank.fills))


def _out_of_bounds(text: LessonText, scenario: Scenario, allowed: Scenario) -> str:
    def listed(parts: list[str]) -> str:
        return " and ".join(part if part not in _KEYS else f"the {part}" for part in parts)

    changed = [
        part
        for part, keys in _KEYS.items()
        if any(getattr(scenario, key) != getattr(allowed, key) for key in keys)
    ]
    if changed == ["replies"] and any(map(reply_number, text.may_change)):
        # Finding the reply to change may be the task, so it is not named.
        pairs = enumerate(zip_longest(scenario.replies, allowed.replies), 1)
        number = next(number for number, (now, then) in pairs if now != then)
        return f"Reply {number} is not one to change in this lesson. Undo that, or start over."
    if text.may_change:
        bounds = f"Change only {listed(text.may_change)}"
    else:
        bounds = "Only choose from the list" if text.blank else "Leave the scenario as it is"
    return f"{bounds} in this lesson. Undo your change to {listed(changed)}, or start over."


def has(text: str, words: str) -> bool:
    """In any letter case, and whole: 87 is in "£87.", "87.0" and "87km", not "187" or "87.5"."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    end = r"(?:\.0+)?(?![.,]?\d)" if words.rstrip()[-1].isdigit() else r"(?!\w)"
    return re.search(rf"(?<!\w)(?<!\d[.,]){pattern}{end}", text, re.IGNORECASE) is not None
