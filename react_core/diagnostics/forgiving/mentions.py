"""Tell a label that makes a move from one that the model only mentions."""

from __future__ import annotations

import re

from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.marks import Mark
from react_core.diagnostics.forgiving.moves import Move

_SENTENCE_END = re.compile(r"(?:[.!?]|Thought(?: \d+)?:)[ *]*\Z")
_GAP = re.compile(r"[\s,]{0,8}")
_HEDGE = re.compile(
    r"""["'`“‘]\Z
      | \b(?:not|no|never|cannot|\w+n't|before|until|later|would|could|if|when|once)\b
        [^.!?\n]*\Z""",
    re.IGNORECASE | re.VERBOSE,
)


def makes_a_move(layout: Layout, mark: Mark, previous: Move | None, lenient: bool) -> bool:
    """`lenient` also counts what is a move only in a reply that makes no other."""
    if mark.kind in ("stop", "turn"):
        return previous is not None
    if mark.weak:
        return _weak_label_counts(layout, mark, previous, lenient)
    if mark.form == "line":
        return mark.kind != "follow_up" or lenient or layout.is_real_call(mark)
    if previous and _GAP.fullmatch(layout.text, previous.span[1], mark.start):
        return True
    if mark.form == "inline":
        return _inline_label_counts(layout, mark, previous, lenient)
    if lenient:
        return True
    before = layout.before(mark.start)
    if before.endswith(("`", '"', "'")) and not before.endswith("```"):
        return False
    anywhere = mark.form == "tag" and layout.counts_anywhere("<tool>")
    return anywhere or layout.starts_line(mark.start)


def _weak_label_counts(layout: Layout, mark: Mark, previous: Move | None, lenient: bool) -> bool:
    if mark.kind == "action":
        return lenient and layout.is_real_call(mark)
    if mark.word.lower().startswith("so"):  # with no colon, it is prose in any other format
        return not layout.format.names_tools and (lenient or previous is not None)
    after_a_call = previous is not None and previous.kind == "call"
    return mark.kind != "input" and (after_a_call or (lenient and mark.kind == "answer"))


def _inline_label_counts(layout: Layout, mark: Mark, previous: Move | None, lenient: bool) -> bool:
    before = layout.before(mark.start)
    new_sentence = bool(_SENTENCE_END.search(before))
    unhedged = lenient and not _HEDGE.search(before)
    if mark.kind == "answer":
        anywhere = unhedged and layout.counts_anywhere("Final Answer:")
        return anywhere or (new_sentence and (lenient or previous is not None))
    is_call = mark.kind in ("action", "follow_up") and layout.is_real_call(mark)
    return is_call and (new_sentence or unhedged)


def only_introduces(layout: Layout, label: Mark) -> bool:
    """Whether `Action:` is only a heading for the JSON object or the tag that comes next."""
    between, at = "", label.end
    following = layout.mark_after(at)
    if following and following.kind == "fence":
        between, at = layout.text[at : following.start], following.end
        following = layout.mark_after(at)
    if not following or not (following.kind in ("object", "tokens") or following.form == "tag"):
        return False
    between += layout.text[at : following.start]
    if not between.strip(" \t\r\n[`"):
        return True
    on_its_own_line = between.rstrip(" ").endswith("\n") and "[" not in between
    return on_its_own_line and layout.is_real_call(following)
