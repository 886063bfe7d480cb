"""The names in a text, told from other words by their capitals."""

from __future__ import annotations

import re

from react_core.diagnostics.findings.behaviour.wording import word_set

_NAME_PART = r"[^\W\d_a-z][\w'’-]{0,40}"
_CAPITALS = re.compile(rf"(?<![\w'’-]){_NAME_PART}(?: {_NAME_PART}){{0,6}}")
_CODE = re.compile(r"(?=.*\d)[A-Z][A-Z\d-]{3,}")
_STANDS_ALONE = re.compile(r"[.!*]*$|, [A-Z]| (?:is|was|wrote|won|did) ")
# An answer may say French where a page said France, and no spelling links the two.
_NATIONALITY = re.compile(r"\w+(?:ish|ese|ian|ican)|French|Dutch|Swiss|Greek|Welsh|German|Thai")
_NOT_NAMES = word_set(
    """a about according after all also an and answer approximately around as at based because both
    but by currently done each error every final finally for from good great he her here his
    however i if in it its my neither next no nobody none not note nothing nowhere now of okay on
    one only or our perfect please result roughly she since so someone sorry step success summary
    sure thanks that the their then there therefore these they this those to today tomorrow total
    unknown we what when which while with yes yesterday you your observation action thought true
    false supports refutes enough info mr mrs ms dr celsius fahrenheit kelvin euro euros dollars
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    monday tuesday wednesday thursday friday saturday sunday"""
)


def names(text: str, *, may_open: bool = False) -> list[str]:
    """Any word may open a sentence, so a lone one there counts only if `may_open` is set."""
    found = []
    for match in _CAPITALS.finditer(text):
        written = match[0].split()
        words = [word for word in written if _could_be_a_name(word)]
        before = text[max(0, match.start() - 6) : match.start()].rstrip(" *_\"'“(")
        opens = (
            before[-1:] in ("", ".", "!", "?", ":", "\n", "-", "•", "#") and words == written[:1]
        )
        is_label = text[match.end() : match.end() + 3].lstrip("*").startswith(":")
        alone = may_open and not before and _STANDS_ALONE.match(text, match.end())
        name = " ".join(words)
        if not name or is_label or _NATIONALITY.fullmatch(name):
            continue
        if not opens or alone or _CODE.fullmatch(name):
            found.append(name)
    return found


def _could_be_a_name(word: str) -> bool:
    stem = re.split("['’]", word)[0]
    is_abbreviation = stem.rstrip("s").isupper() and len(stem) <= 5 and not _CODE.fullmatch(stem)
    return word[0].isupper() and not is_abbreviation and stem.lower() not in _NOT_NAMES
