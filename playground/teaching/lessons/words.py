"""Find a pack's words in a run's text. Nothing here guesses at what a sentence means."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal

_TOKEN = re.compile(r"(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)|([^\W\d]+|\S)")
# Marks that leave a plain statement as it is. A question mark, `<` or `~` does not.
_ORNAMENTS = ". , ; : ! ( ) \" ' “ ” ‘ ’ * ` ° £ $ € – —"
# What keyboards offer in place of a degree sign.
_DEGREES = str.maketrans({"º": "°", "˚": "°", "℃": "°C", "℉": "°F"})


def has(text: str, words: str) -> bool:
    """In any letter case, and whole: 87 is in "£87.", "87.0" and "87km", not "187" or "87.5"."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    end = r"(?:\.0+)?(?![.,]?\d)" if words.rstrip()[-1].isdigit() else r"(?!\w)"
    return re.search(rf"(?<!\w)(?<!\d[.,]){pattern}{end}", text, re.IGNORECASE) is not None


def says_only(text: str, words: str, ignoring: Iterable[str]) -> bool:
    """The same words and numbers in the same order, apart from case, marks and `ignoring`."""
    ignored = set(_tokens(" ".join([_ORNAMENTS, *ignoring])))
    said, wanted = ([t for t in _tokens(each) if t not in ignored] for each in (text, words))
    return said == wanted


def _tokens(text: str) -> list[Decimal | str]:
    found = _TOKEN.findall(text.translate(_DEGREES).casefold())
    return [Decimal(number.replace(",", "")) if number else word for number, word in found]
