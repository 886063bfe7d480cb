"""The Course page: a lesson beside the real editor and player, checked on every edit."""

from collections.abc import Sequence

from playground.engine import running
from playground.engine.host import Host, Visitor
from playground.engine.running import Answer, Draft
from playground.teaching.lessons.checks import Missing, still_missing
from playground.teaching.lessons.pack import courses
from playground.teaching.lessons.view import missing_view, pack_view
from react_core.errors import InputError
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.schema import Scenario

_SANDBOX_ONLY = (
    "A lesson's tools run only in the sandbox, and this server runs tools in full Python. "
    "Start it again without --trusted to take the course."
)


def setup(visitor: Visitor) -> Answer:
    if visitor.host.trusted:
        raise InputError(_SANDBOX_ONLY)
    return {"packs": [pack_view(pack) for pack in courses(visitor.host.course)]}


def run(
    visitor: Visitor,
    lesson: str,
    draft: Draft,
    choice: str | None = None,
    answers: Sequence[str | None] = (),
    pinned: Draft | None = None,
    wait: bool = False,
    go: bool = False,
    known: Sequence[str] = (),
) -> Answer:
    try:
        shown = running.run_draft(visitor, draft, go, wait)
    except running.NotRun as reason:
        return {"problem": reason.view, "lesson": lesson, "missing": None}
    missing = map(missing_view, _missing(visitor.host, shown, lesson, choice, answers, wait))
    answer = running.run_answer(visitor, shown, pinned, known)
    return {**answer, "lesson": lesson, "missing": list(missing)}


def _missing(
    host: Host,
    shown: Evaluation,
    name: str,
    choice: str | None,
    answers: Sequence[str | None],
    wait: bool,
) -> list[Missing]:
    pack = next((pack for pack in courses(host.course) if name in pack.lessons), None)
    if pack is None:
        return [Missing("The server no longer has this lesson. Reload the page.")]

    def evaluate(scenario: Scenario) -> Evaluation:
        is_on_screen = scenario == shown.scenario and not (wait or host.has_side_effects(scenario))
        return shown if is_on_screen else host.evaluate_isolated(scenario)

    try:
        return still_missing(pack.lessons[name], shown.scenario, choice, evaluate, answers)
    except InputError as error:
        return [Missing("The check could not be run.", str(error))]
