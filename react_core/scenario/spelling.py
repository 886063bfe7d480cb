"""Compare English texts: give words and numbers one spelling, and check units and dates."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_TO_99 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(_SMALL.split()[1:10])}))?"
_TO_99 += rf"|{_SMALL.replace(' ', '|')})\b"
# In "the one that", "one" is not a number.
_A_PRONOUN = r"(?<=\bthe )one (?:that|which|who|with|you|i|we)\b"
_SPELLED = re.compile(rf"\b(?!{_A_PRONOUN})({_TO_99})( hundred\b)?(?:(?(2)(?: and)?) ({_TO_99}))?")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALED = re.compile(
    rf"(?<![\d.])(\d{{1,9}}(?:\.\d{{1,9}})?) ({'|'.join(_SCALES)})\b"
    r"(?:(?<=thousand)(?: and)? (\d{1,3})(?!\.?\d))?"
)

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


def plain(text: str, question: str = "") -> str:
    """The text without case, accents or emphasis, and with each number in one spelling.

    If `question` asks how many million, "2 million" is left as it is.
    """
    text = unicodedata.normalize("NFKD", text.replace("º", "°").casefold()).replace("’", "'")
    text = re.sub(r"(?<=\d)\*+(?=\d)", " times ", text)
    text = re.sub('[\u0300-\u036f\x00-\x08*_`"“”]', "", text).replace("−", "-")
    text = re.sub(r"[^\S\n]+", " ", text.replace("°", " ")).strip().replace(" & ", " and ")
    text = re.sub(r"\bany(?:thing|where|one) but\b", "not", text)
    text = re.sub(r"\bcan't|\bcannot", "can not", text).replace("won't", "will not")
    return _in_digits(text.replace("n't", " not").replace("it's", "it is"), question.casefold())


def _in_digits(text: str, question: str) -> str:
    # Separators of thousands, the .0 of a whole number, and the 0 of 09:05.
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b(?!\.\d)|(?<![\d.:])0(?=\d:\d\d)", "", text)
    text = re.sub(r"(?<![^\s$£€(=-])(?=\.\d)", "0", _SPELLED.sub(_small_number, text))
    units = {scale for scale in _SCALES if scale in question}
    text = _SCALED.sub(lambda found: found[0] if found[2] in units else _large_number(found), text)
    return re.sub(r"(?<![\d)] )\b(?:minus|negative) (?=\d)|(?<![\w)])-[$£€](?=\d)", "-", text)


def _small_number(spelled: re.Match[str]) -> str:
    first, rest = (sum(_VALUES[w] for w in re.findall(r"\w+", spelled[n] or "")) for n in (1, 3))
    # "Nineteen twenty-six" is a year.
    if spelled[2] or (first > 10 and rest >= 10):
        return str(first * 100 + rest)
    return f"{first} {rest}" if spelled[3] else str(first)


def _large_number(scaled: re.Match[str]) -> str:
    number = Decimal(scaled[1]) * _SCALES[scaled[2]] + int(scaled[3] or 0)
    return f"{number.normalize():f}"


def misqualified(text: str, right: Sequence[str]) -> list[str]:
    """Right numbers with a wrong unit or date, such as "230 minutes" for 230 C.

    All the texts must be in lower case.
    """
    dates = [date for wording in right for date in _DATE.finditer(wording)]
    measures = {measure for wording in right for measure, _ in _measures(wording)}
    numbers = {number for number, _ in measures}
    found = []
    for date in _DATE.finditer(text):
        known = [each for each in dates if each["year"] == date["year"]]
        if known and not any(_same_date(date, each) for each in known):
            found.append(date[0])
    for (number, kind), words in _measures(text):
        if number in numbers and (number, kind) not in measures:
            found.append(words)
    return list(dict.fromkeys(found))[:20]


def _measures(text: str) -> list[tuple[tuple[str, int], str]]:
    """Each number with the kind of its unit, and as it was written."""
    kinds = enumerate(_MEASURES)
    return [((found[1], kind), found[0]) for kind, each in kinds for found in each.finditer(text)]


def _same_date(date: re.Match[str], known: re.Match[str]) -> bool:
    days = {int(day.rstrip("stndrh")) for d in (date, known) if (day := d["before"] or d["after"])}
    return date["month"] == known["month"] and len(days) < 2
