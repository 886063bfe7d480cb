"""A lesson's Markdown as plain data, from which the page builds elements.

A node is a string, or `{"tag", "children"}` with an `href` for a link or a `start` for a list.
"""

from __future__ import annotations

import re
from functools import cache
from typing import Any, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Node: TypeAlias = str | dict[str, Any]

# A web address, or a page or a lesson of this app.
_LINK = re.compile(r"https?://[^/].*|(/[a-z-]*)?#[\w=/-]+|/[a-z-]*", re.IGNORECASE)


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
