"""Take the text that follows a label, or that a tag encloses, as a move's input or answer."""

from __future__ import annotations

import re

from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.marks import Mark
from react_core.diagnostics.forgiving.moves import Move, trimmed
from react_core.diagnostics.forgiving.values import ELISION
from react_core.formats.xml_tags import unescape
from react_core.run import Span

# A closing tag that lacks only its last letters still shows that the text is whole.
_CLOSING_TAG = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "action": r"</ ?(?:tool|action)(?:[ _]?name)? ?>|(?=<)",
        "input": r"</ ?(?:(?:tool|action)?[ _-]?input|tool|arg\w+|parameters|query) ?>"
        r"|</tool\w*+\s*+\Z",
        "answer": r"</ ?(?:final[ _-]?)?(?:answer|response) ?>|</final\w*+\s*+\Z",
        "observation": r"</[\w ]{0,13}(?:observation|result|output|response|obs|answer)s?>"
        r"|(?=<tool>|<final_answer>)",
    }.items()
}
_DANGLING_OPERATOR = re.compile(r"[\d)] [-+*/]")
_OPENING_QUOTE = re.compile(r"\"|'(?!\d\ds)")
_SPACE = re.compile(r"\s*+")


def skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def element(text: str, tag: Mark) -> tuple[Span, int | None]:
    """The span of the text in a tag, and where its closing tag ends, if anything ends it."""
    closing = _CLOSING_TAG[tag.kind].search(text, tag.end)
    if not closing:
        return trimmed(text, tag.end, len(text)), None
    span = trimmed(text, tag.end, closing.start())
    return span, closing.end() if closing[0] else span[1]


def take_body(layout: Layout, move: Move, mark: Mark) -> None:
    text = layout.text
    if mark.form == "tag":
        _take_element(text, move, mark)
        return
    if mark.kind == "answer":
        end = layout.answer_end(mark.end)
    else:
        end = layout.input_end(mark.end, one_line=mark.form == "inline")
    start, end = trimmed(text, mark.end, end)
    move.span = (move.span[0], end if start < end else mark.end)
    take_open_ended(text, move, (start, end), mark)


def _take_element(text: str, move: Move, tag: Mark) -> None:
    span, end = element(text, tag)
    move.span = (move.span[0], end or len(text))
    move.value, move.value_span = unescape(text[slice(*span)]), span
    if end is None:
        move.blame("cut-off", (tag.start, span[1]), detail=f"its <{tag.word}> tag")
    elif not text.endswith(f"</{tag.word}>", 0, end):
        move.blame("closing-tag", (span[1], end))


def take_open_ended(text: str, move: Move, span: Span, label: Mark) -> None:
    start, end = span
    value = text[start:end]
    first, line_break, rest = value.partition("\n")
    if label.unclosed and first.rstrip().endswith(label.unclosed):
        value = first.rstrip().removesuffix(label.unclosed) + line_break + rest
        move.blame("markdown", (start + len(value), end), detail=label.word)
    move.value, move.value_span = value, span
    is_answer = move.kind == "answer"
    if _looks_cut_off(value, is_answer) and skip_space(text, end) == len(text):
        move.blame("cut-off", span, detail="its answer" if is_answer else "its input")


def _looks_cut_off(value: str, is_answer: bool) -> bool:
    if value.endswith(" the") or is_answer:
        return value.endswith(" the")
    text = value.replace(":(", "")
    unclosed = any(text.count(pair[0]) > text.count(pair[1]) for pair in ("()", "[]", "{}"))
    opens_a_quote = bool(_OPENING_QUOTE.match(text)) and not ELISION.match(text)
    in_quotes = opens_a_quote and text.count(text[0]) == 1
    dangling = bool(_DANGLING_OPERATOR.fullmatch(text[-3:]))
    return (unclosed and not text.endswith('"')) or in_quotes or dangling or text.count("```") == 1
