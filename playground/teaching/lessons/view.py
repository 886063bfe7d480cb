"""A course as the page shows it, with its Markdown as plain data. The checks are not sent."""

from __future__ import annotations

import hashlib
import json
import re
from functools import cache, lru_cache
from typing import Any, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from playground.teaching.lessons.checks import Missing
from playground.teaching.lessons.pack import Blank, Lesson, MultipleChoice, Pack, reply_number

# A string, or {"tag", "children"} with an "href" for a link or a "start" for a list.
Node: TypeAlias = str | dict[str, Any]
# A web address, or a page or a lesson of this app.
_LINK = re.compile(r"https?://[^/].*|(/[a-z-]*)?#[\w=/-]+|/[a-z-]*", re.IGNORECASE)
_JUDGED_BY = {"check", "prediction", "question", "blank", "may_change"}


@lru_cache(maxsize=4)
def pack_view(pack: Pack) -> dict[str, Any]:
    lessons = [_lesson_view(pack, lesson) for lesson in pack.lessons.values()]
    return {"id": pack.id, "title": pack.title, "lessons": lessons}


def missing_view(missing: Missing) -> dict[str, Any]:
    return {
        "sentence": missing.sentence,
        "text": blocks(missing.sentence),
        "detail": missing.detail,
        "number": missing.number,
    }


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
