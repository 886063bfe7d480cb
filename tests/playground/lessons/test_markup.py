"""A lesson's Markdown becomes plain data, and nothing in it becomes markup by accident."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.teaching.lessons.page import blocks, inline


def node(tag, *children, **attributes):
    return {"tag": tag, **attributes, "children": list(children)}


def everything(nodes):
    for each in nodes:
        yield each
        if isinstance(each, dict):
            yield from everything(each["children"])


def words(nodes):
    return "".join(each for each in everything(nodes) if isinstance(each, str))


def test_lists_links_and_code_blocks():
    text = "Do:\n\n- **this**\n- [that](#retry)\n\n3. `x`\n\n```python\nif a:\n    b **c**\n```"
    assert blocks(text) == [
        node("p", "Do:"),
        node(
            "ul", node("li", node("strong", "this")), node("li", node("a", "that", href="#retry"))
        ),
        node("ol", node("li", node("code", "x")), start=3),
        node("pre", "if a:\n    b **c**"),
    ]


@pytest.mark.parametrize(
    "href", ["https://example.com/a?b=c#d", "HTTP://example.com", "/", "/compare", "/course#a-1"]
)
def test_a_link_leads_to_the_web_or_within_the_app(href):
    assert blocks(f"[here]({href})") == [node("p", node("a", "here", href=href))]


@pytest.mark.parametrize(
    "text",
    [
        "[a](javascript:void)",
        "[a](data:text/html,x)",
        "[a](//example.com)",
        "[a](notes.md)",
        "<mailto:a@example.com>",
        "<b>x</b> &amp; y",
        "calc[2*3*4] in __init__ and _this_",
        r"C:\_new\*",
        "# one\n> two\n===",
        "price[tea](cake)",
    ],
)
def test_all_else_is_shown_as_typed(text):
    assert {each["tag"] for each in everything(blocks(text)) if isinstance(each, dict)} == {"p"}
    assert words(blocks(text)) == text


def test_text_indented_with_its_toml_is_still_a_paragraph():
    assert blocks("    One.\r\n\r\n    Two.") == [node("p", "One."), node("p", "Two.")]


def test_a_label_has_no_list_or_link():
    assert inline("1. [a](#b) `c`") == ["1. [a](#b) ", node("code", "c")]


PIECES = [
    "*",
    "**",
    "_",
    "`",
    "```",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "  ",
    "[a]",
    "(#b)",
    "(c:d)",
    "!",
    "e",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_known_tags_and_loses_no_word(text):
    nodes = blocks(text)
    tags = {each["tag"] for each in everything(nodes) if isinstance(each, dict)}
    assert tags <= {"p", "ul", "ol", "li", "pre", "code", "strong", "a"}
    # What follows an opening fence names a language.
    assert "```" in text or words(nodes).count("e") == text.count("e")
