"""The Course page's messages: lessons with their Markdown as plain data, and each edit's check."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from playground.engine import running
from playground.engine.host import Visitor
from playground.engine.running import Answer, Draft
from playground.teaching.lessons.checks import Missing, still_missing
from playground.teaching.lessons.pack import (
    Blank,
    Lesson,
    MultipleChoice,
    Pack,
    courses,
    reply_number,
)
from react_core.errors import InputError
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.schema import Scenario

# A string, or {"tag", "children"} with an "href" for a link or a "start" for a list.
Node: TypeAlias = str | dict[str, Any]
# A web address, or a page or a lesson of this app.
_LINK = re.compile(r"https?://[^/].*|(/[a-z-]*)?#[\w=/-]+|/[a-z-]*", re.IGNORECASE)
_JUDGED_BY = {"check", "prediction", "question", "blank", "may_change"}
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
    host = visitor.host

    def evaluate(scenario: Scenario) -> Evaluation:
        is_on_screen = scenario == shown.scenario and not (wait or host.has_side_effects(scenario))
        return shown if is_on_screen else host.evaluate_isolated(scenario)

    missing = [Missing("The server no longer has this lesson. Reload the page.")]
    try:
        for pack in (pack for pack in courses(host.course) if lesson in pack.lessons):
            missing = still_missing(pack.lessons[lesson], shown.scenario, choice, evaluate, answers)
    except InputError as error:
        missing = [Missing("The check could not be run.", str(error))]
    views = [{**asdict(each), "text": blocks(each.sentence)} for each in missing]
    return {**running.run_answer(visitor, shown, pinned, known), "lesson": lesson, "missing": views}


@lru_cache(maxsize=4)
def pack_view(pack: Pack) -> dict[str, Any]:
    lessons = [_lesson_view(pack, lesson) for lesson in pack.lessons.values()]
    return {"id": pack.id, "title": pack.title, "lessons": lessons}


def _lesson_view(pack: Pack, lesson: Lesson) -> dict[str, Any]:
    text, start = lesson.text, lesson.start.as_data()
    # The key changes with the starting scenario, so that saved edits do not hide a new one.
    identity = json.dumps(lesson.start.identity(), sort_keys=True)
    digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
    checks = text.model_dump_json(include=_JUDGED_BY, exclude_defaults=True)
    return {
        "id": lesson.id,
        "checks": hashlib.sha256(checks.encode()).hexdigest()[:16],
        "key": f"course/{pack.id}/{lesson.id}/{digest}",
        "title": text.title,
        "text": blocks(text.text),
        "task": blocks(text.task),
        "hints": [blocks(hint) for hint in text.hints],
        "takeaway": blocks(text.takeaway or ""),
        "prediction": {**_question_view(text.prediction), "why": blocks(text.prediction.why)},
        "questions": [_question_view(question) for question in text.question],
        "blanks": [_blank_view(blank) for blank in text.blank],
        "start": start,
        "solution": lesson.solution.as_data(),
        "mayChange": text.may_change,
        "beTheModel": text.be_the_model,
        "checksPrediction": any(check.predicted for check in text.check),
    }


def _question_view(asked: MultipleChoice) -> dict[str, Any]:
    """A choice is stored and sent as the pack wrote it, and shown as its label."""
    return {
        "question": blocks(asked.question),
        "choices": asked.choices,
        "labels": [inline(choice) for choice in asked.choices],
        "answer": asked.answer,
    }


def _blank_view(blank: Blank) -> dict[str, Any]:
    return {
        "question": blocks(blank.question),
        "choices": blank.choices,
        # They go into the scenario as they are, so they are not Markdown.
        "labels": [[choice] for choice in blank.choices],
        "key": blank.fills if blank.rule else f"replies.{reply_number(blank.fills) - 1}",
    }


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return _LINK.fullmatch(url) is not None


def blocks(text: str) -> list[Node]:
    """Paragraphs, lists and fenced code, with links, `code` and **bold** in them."""
    return _children(_tree(text))


def links(text: str) -> list[str]:
    return [str(node.attrs["href"]) for node in _tree(text).walk() if node.type == "link"]


def inline(text: str) -> list[Node]:
    """Only `code` and **bold**, for the label of a control."""
    return _children(SyntaxTreeNode(_parser().parseInline(text)))


def _tree(text: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(_parser("list", "fence", "link", "autolink").parse(text))


@cache
def _parser(*rules: str) -> MarkdownIt:
    return _Parser("zero").enable(["backticks", "emphasis", *rules])


def _children(parent: SyntaxTreeNode) -> list[Node]:
    return [node for child in parent.children for node in _nodes(child)]


def _nodes(node: SyntaxTreeNode) -> list[Node]:
    if node.type == "text":
        return [node.content] if node.content else []
    if node.type == "code_inline":
        return [{"tag": "code", "children": [node.content]}]
    if node.type == "fence":
        return [{"tag": "pre", "children": [node.content.removesuffix("\n")]}]
    if node.type == "inline" or node.hidden:
        return _children(node)
    if node.type in ("em", "strong") and node.markup != "**":
        # In a lesson these are more often 2*3*4 or __init__ than emphasis.
        return [node.markup, *_children(node), node.markup]
    attributes = {name: value for name, value in node.attrs.items() if name in ("href", "start")}
    return [{"tag": node.tag, **attributes, "children": _children(node)}]
