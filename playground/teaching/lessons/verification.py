"""Prove that a lesson can be done, is not done already, and cannot be done lazily."""

from collections.abc import Collection

from playground.engine import summary
from playground.teaching.lessons.checks import Evaluate, Missing, still_missing, varied
from playground.teaching.lessons.pack import LESSON, SOLUTION, START, Lesson, naming
from playground.teaching.lessons.page import links
from react_core.scenario.schema import Scenario


def faults(lesson: Lesson, evaluate: Evaluate) -> list[str]:
    """One line for each fault, naming its file. Raises InputError for a file that cannot run."""

    def judge(file: str, scenario: Scenario, *, knowing: bool = True) -> list[Missing]:
        choice = lesson.text.prediction.answer if knowing else None
        answers = [question.answer for question in lesson.text.question if knowing]
        with naming(f"{lesson.id}/{file}"):
            return still_missing(lesson, scenario, choice, evaluate, answers)

    # Each file alone first, so that a broken one is not blamed on another that borrows from it.
    tools: set[str] = set()
    files = {START: lesson.start, SOLUTION: lesson.solution, **lesson.scripts}
    for file, scenario in files.items():
        with naming(f"{lesson.id}/{file}"):
            tools.update(*(part.agent.toolbox.tools for part in evaluate(scenario).trace.parts))

    changes = lesson.text.changes_the_scenario
    found = [
        f"{LESSON}: `check[{number}].{key}` is {name!r}, but the lesson has no such tool"
        for number, check in enumerate(lesson.text.check, 1)
        for key, name in (("ran", check.ran), ("never_ran", check.never_ran))
        if name and name not in tools
    ]
    # Where there is something to change, right answers alone must not be enough.
    if not judge(START, lesson.start, knowing=changes):
        found.append(f"{START}: it passes every check, so the learner has nothing to do")
    found += [
        f"{SOLUTION if changes else START}: {_why_unsolved(lesson, missing, evaluate)}"
        for missing in judge(SOLUTION, lesson.solution)
    ]
    found += [
        f"{file}: it passes every check, but a lazy solution must fail"
        for file, scenario in lesson.lazy.items()
        if not judge(file, scenario)
    ]
    return [f"{lesson.id}/{line}" for line in found]


def dead_links(lesson: Lesson, lessons: Collection[str]) -> list[str]:
    """One line for each link to a lesson that does not exist."""
    text = lesson.text
    prose = {"text": text.text, "task": text.task, "takeaway": text.takeaway or ""}
    prose |= {f"hints[{n}]": hint for n, hint in enumerate(text.hints, 1)}
    prose |= {f"prediction.{key}": getattr(text.prediction, key) for key in ("question", "why")}
    for name in ("question", "blank", "check"):
        for n, table in enumerate(getattr(text, name), 1):
            written = table.model_dump(include={"question", "missing"})
            prose |= {f"{name}[{n}].{key}": words for key, words in written.items()}
    return [
        f"{lesson.id}/{LESSON}: `{key}` links to {link!r}, but there is no such lesson"
        for key, words in prose.items()
        for link in links(words)
        if link.startswith(("#", "/course#")) and link.partition("#")[2] not in lessons
    ]


def _why_unsolved(lesson: Lesson, missing: Missing, evaluate: Evaluate) -> str:
    """A failed check, with details of the run, since the pack's author does not see the run."""
    said = " ".join(f"{missing.sentence} {missing.detail}".split())
    if missing.number is None:
        return f"it goes beyond `may_change` or a blank's `choices`: {said}"
    check = lesson.text.check[missing.number - 1]
    if not missing.detail:
        trace = evaluate(varied(lesson, lesson.solution, check)).trace
        results = [
            f"{seen.call.tool} gave {seen.result.text!r:.60}"
            for step in trace.steps
            for seen in step.observations
            if seen.call and seen.result and seen.call.tool == check.ran
        ]
        said += f" ({'; '.join([*results[:3], summary.headline(trace)])})"
    return f"`check[{missing.number}]` fails: {said}"
