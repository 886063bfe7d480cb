"""The figures in a text, and whether one of them follows from others by arithmetic."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

_FIGURE = re.compile(
    r"""(?<![\w.])(?P<whole>\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18}(?!\d))(?:\.(?P<part>\d{1,18}))?
        (?:\ ?(?P<scale>thousand|million|billion|trillion|bn|k|m)\b)?
        (?P<clock>(?=:\d\d|\ ?[ap]\.?m\b))?
        (?=(?P<unit>\ ?°?[a-z]{0,12}))""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SCALES |= {"k": 1e3, "m": 1e6, "bn": 1e9}
# For each kind of quantity, its units and the factors between them. Degrees have formulas.
_KINDS: dict[str, tuple[str, tuple[float, ...]]] = {
    "temperature": ("[cfk]|celsius|fahrenheit|kelvin|degrees?", ()),
    "length": (
        "[kcm]?m|mi|ft|mph|kph|miles?|feet|foot|inch(?:es)?|(?:kilo|centi)?met(?:er|re)s?",
        (100, 1e3, 1.609344, 3.28084, 2.54),
    ),
    "weight": ("k?g|lbs?|oz|kilos?|(?:kilo)?grams?|pounds?|ounces?", (1e3, 2.20462, 28.3495)),
    "volume": ("m?l|lit(?:er|re)s?|gallons?", (1e3, 3.78541)),
    "time": ("m?s|secs?|mins?|h|seconds?|minutes?|hours?|days?|weeks?", (1e3, 60, 3600, 24, 7)),
    "data": ("[kmg]i?b|(?:kilo|mega|giga)?bytes", (1e3, 1e6, 1e9, 1024, 1024**2, 1024**3)),
    "money": ("cents?|pence|dollars?|euros?|usd|eur", (100,)),
}
_UNIT = re.compile(
    "(?<![a-z'’])(?:{})(?![a-z])".format(
        "|".join(f"(?P<{kind}>{units})" for kind, (units, _) in _KINDS.items())
    )
)
_MILLIONS = re.compile(r"(?<=\d)M\b")
# From many figures almost any other can be reached, so longer sums are tried only on a few.
FEW = 5


@dataclass(frozen=True, slots=True)
class Figure:
    text: str
    # What it may stand for: `5m` is five metres or five million, and `2 pm` is also 14.
    values: tuple[float, ...]
    # For each value, how far off another may be and still round to it.
    margins: tuple[float, ...]
    # The word after it, which may be its unit.
    unit: str

    def rounds_from(self, others: Iterable[float]) -> bool:
        ranges = [(v - m, v + m) for v, m in zip(self.values, self.margins, strict=True)]
        return any(low <= abs(other) <= high for other in others for low, high in ranges)


def figures(text: str) -> list[Figure]:
    return [_figure(match) for match in _FIGURE.finditer(text)]


def _figure(match: re.Match[str]) -> Figure:
    whole, part = match["whole"].replace(",", ""), match["part"] or ""
    value = float(f"{whole}.{part}")
    margin = 0.5001 / 10 ** len(part)
    if not part and len(whole) > 2 and not 1000 < value < 2100:
        # 8,800 may be 8,849 rounded, but 1900 is more often a year.
        zeros = len(whole) - len(whole.rstrip("0"))
        margin = max(margin, min(0.5 * 10**zeros, value / 20))
    scale, unit = match["scale"] or "", match["unit"]
    if factor := _SCALES.get(scale.lower()):
        if match[0].endswith((" m", " K")):  # set apart, these are more often metres and kelvin
            return Figure(match[0], (value, value * factor), (margin, margin * factor), scale)
        return Figure(match[0], (value * factor, value), (margin * factor, margin), unit)
    if match["clock"] is not None:
        return Figure(match[0], (value, (value + 12) % 24), (margin, margin), unit)
    return Figure(match[0], (value,), (margin,), unit)


def kinds(text: str) -> set[str]:
    """The kinds of quantity whose units a text names."""
    text = _MILLIONS.sub("", text).lower().replace("°", " degrees ").replace("$", " dollars ")
    return {str(unit.lastgroup) for unit in _UNIT.finditer(text)}


def conversions(known: Sequence[float], kind: str) -> Iterator[float]:
    for a in known:
        if kind == "temperature":
            yield from (a * 9 / 5 + 32, 32 - a * 9 / 5, (a - 32) * 5 / 9, a + 273.15, a - 273.15)
        if kind in ("time", "length"):
            yield from (*divmod(a, 60), *divmod(a, 24), *divmod(a, 12))
        for factor in _KINDS[kind][1]:
            yield from (a * factor, a / factor)


def sums(known: Sequence[float]) -> Iterator[float]:
    if known:
        yield from (sum(known), sum(known) / len(known))
    for a, b in combinations(known, 2):
        yield from (a + b, a - b, a * b)
        if 1000 < a < 2100 and 1000 < b < 2100:
            yield abs(a - b) - 1  # an age, before the birthday
        if a and b:
            yield from (max(a, b) / min(a, b), _if_exact((a + b) / 2))
            yield from (_if_exact(a * b / 100), _if_exact(a / b), _if_exact(b / a))
    if len(known) <= FEW:
        for a, b, c in permutations(known, 3):
            yield from (a + b + c, a + b - c, a - b - c, a * b + c, a * b - c, (a + b) * c)
            yield from (a * b * c, _if_exact((a + b + c) / 3), _if_exact((a + b) / (c or 1)))
        for a, b, c, d in permutations(known, 4):
            yield a * b + c * d


def percentages(known: Sequence[float]) -> Iterator[float]:
    """Shares and changes in per cent, and amounts after a percentage is added or taken off."""
    for a, b in permutations(known, 2):
        yield from (a * b / 100, a * (1 + b / 100), a * (1 - b / 100))
        if b:
            yield from (100 * a / b, 100 * (a - b) / b, 100 * a / (a + b))
    yield from (100 * a for a in known)


def _if_exact(value: float) -> float:
    """A quotient that only rounds to a figure is too easily a coincidence."""
    return value if abs(value * 100 - round(value * 100)) < 1e-6 else float("inf")
