"""The right number in the wrong company: "230 minutes" for 230 C, or "June 1926" for May 1926."""

from __future__ import annotations

import re
from collections.abc import Sequence

_MONTH = r"(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:(?P<before>{_DAY}) (?:of )?)?{_MONTH},? "
    rf"(?:(?P<after>{_DAY}),? |of )?(?P<year>\d{{4}})\b"
)
_NUMBER = r"(?<![\d.])(\d{1,15}(?:\.\d{1,15})?) ?"
_MEASURES = [
    re.compile(rf"{_NUMBER}(?:{units})s?(?![a-z])")
    for units in (
        "c|f|celsius|fahrenheit|kelvin|degree",
        "sec|second|min|minute|hour|day|week|month|year",
        "k?g|gram|kilo|kilogram|oz|ounce|lb|tonne",
        "ml|lit(?:re|er)|gallon",
        "[kcm]m|(?:kilo|centi)?met(?:re|er)|mile|feet",
        "%|percent|per cent",
        "dollar|euro",
        "watt",
    )
]


def misqualified(text: str, right: Sequence[str]) -> list[str]:
    """The parts of the text that contradict a fuller right wording. All are in lower case."""
    dates = [date for wording in right for date in _DATE.finditer(wording)]
    measures = {measure for wording in right for measure, _ in _measures(wording)}
    numbers = {number for number, _ in measures}
    found = []
    for date in _DATE.finditer(text):
        known = [each for each in dates if each["year"] == date["year"]]
        if known and not any(_may_be(date, each) for each in known):
            found.append(date[0])
    for (number, kind), words in _measures(text):
        if number in numbers and (number, kind) not in measures:
            found.append(words)
    return list(dict.fromkeys(found))[:20]


def _measures(text: str) -> list[tuple[tuple[str, int], str]]:
    """Each number with the kind of its unit, and as it was written."""
    kinds = enumerate(_MEASURES)
    return [((found[1], kind), found[0]) for kind, each in kinds for found in each.finditer(text)]


def _may_be(date: re.Match[str], known: re.Match[str]) -> bool:
    days = {int(day.rstrip("stndrh")) for d in (date, known) if (day := d["before"] or d["after"])}
    return date["month"] == known["month"] and len(days) < 2
