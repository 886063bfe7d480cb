"""The names and figures that a model has been shown, and those that follow by arithmetic."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, permutations
from typing import Self

from react_core.agent import Agent
from react_core.diagnostics.findings.effects import SHORT, outcome
from react_core.diagnostics.findings.transcript import input_of
from react_core.diagnostics.findings.wording import OPENING, sentences
from react_core.run import Observation, Run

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


# Words match by their starts, so that Norway supports Norway's and Europe supports European.
_STEM = 5
_LETTERS = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d[\d,]{0,24}(?:\.\d{1,18})?")
_ACCENT = re.compile("[\u0300-\u036f]")
_BARE_NUMBER = re.compile(r"\W*[\d.,]+\W*")
_ITEM_BREAK = re.compile(r"[,;\n]| and ")
_CLOCK = re.compile(r"\b\d\d?:\d\d\b")
_PER_CENT = re.compile(r"%|per ?cent", re.IGNORECASE)
_CALLS_FOR_A_SUM = re.compile(
    r"""\d\ ?[*×x/+=%] | \d\ - | \bhow\ (?:much|long|old|far)
      | \b(?:total|divid|multipl|subtract|averag|differ|combin|remain|increas|decreas|chang|drop
          |convert|cost|doubl|gr[eo]w)
      | \b(?:sum(?:s|med|ming)?|add(?:s|ed|ing)?|plus|minus|times|mean|(?:al)?together|than|between
          |left|each|per|rose|fell|half(?!\ an?\ )|ratio|age|in\ all)\b""",
    re.VERBOSE,
)
_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty"""
_ORDER = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
_SPELLED = {word: n for words in (_COUNTING, _ORDER) for n, word in enumerate(words.split())}
_SPELLED |= {"dozen": 12, "half": 2, "twice": 2, "double": 2, "doubled": 2, "doubling": 2}
# The constant in a sum that the model shows, as in "87 * 2".
_CONSTANT = re.compile(r"(?:\d ?[*×x/+]|\d -|times|plus|minus|divided by) ?(\d{1,4}(?:\.\d{1,6})?)")
# Bounds on the figures that arithmetic and rounding are tried on: the latest ones.
_OPERANDS = 16
_ROUNDED = 400
_MANY_FIGURES = 2 * _OPERANDS


class KnownFacts:
    """An index of the opening and the observations, built only as far as it is asked about."""

    def __init__(self, agent: Agent, run: Run) -> None:
        self._run = run
        self._instructions = agent.instructions
        self._steps_read = -1
        self._stems: set[str] = set()
        self._values: set[float] = set()
        self._latest: deque[float] = deque(maxlen=_ROUNDED)
        self._operands: deque[float] = deque(maxlen=_OPERANDS)
        self._counts: set[float] = set()
        self._kinds: set[str] = set()
        self._any_call = False
        self._any_clock = False
        self._per_cent = False

    def after(self, steps: int) -> Self:
        """Index the run up to this many steps. Later calls may only ask for more steps."""
        if self._steps_read < 0:
            self._steps_read = 0
            self._index(self._instructions)
            for entry in self._run.opening:
                self._read(entry.text)
        unread = self._run.steps[self._steps_read : steps]
        self._steps_read += len(unread)
        observations = [observation for step in unread for observation in step.observations]
        self._any_call = self._any_call or any(observation.result for observation in observations)
        # Older ones could only supply operands that the latest would push out.
        self._index(" ".join([observation.text for observation in observations[:-_OPERANDS]]))
        for observation in observations[-_OPERANDS:]:
            self._read_observation(observation)
        return self

    def has_name(self, name: str) -> bool:
        return not self._stems.isdisjoint(stems(name))

    def has_figure(self, figure: Figure) -> bool:
        return not self._values.isdisjoint(figure.values) or figure.rounds_from(self._latest)

    def without_long_sums(self, text: str) -> str:
        """Where there are more figures than arithmetic is tried on, a total cannot be checked."""
        if len(self._values) <= _MANY_FIGURES:
            return text
        return "\n".join(
            [one for one in sentences(text) if not _CALLS_FOR_A_SUM.search(one.lower())]
        )

    def unexplained(self, text: str, working: str = "") -> list[Figure]:
        """The figures in `text` that were neither seen nor worked out, there or in `working`."""
        if self._any_clock and "time" in self._kinds:
            text = _CLOCK.sub(" ", text)  # a start and a duration may give any time of day
        said = f"{working} {text}"
        per_cent = self._per_cent or bool(_PER_CENT.search(said))
        constants = [*map(float, _CONSTANT.findall(said)), *_spelled(working)]
        # With no call, nothing has checked the model's working, so none of it is built on.
        trusted = constants[:_OPERANDS] if self._any_call else []
        known = list(dict.fromkeys([*self._operands, *trusted]))

        # Among many figures some sum hits almost any other, so there must be a sign of one.
        asked = self._run.question[:OPENING]
        may_add_up = len(known) <= FEW or bool(_CALLS_FOR_A_SUM.search(f"{asked} {said}".lower()))

        def converts(figure: Figure) -> bool:
            wanted = kinds(figure.unit) or kinds(f"{asked} {text}")
            # A few bare figures may be in any unit, but a time does not convert to a temperature.
            wanted = wanted if len(known) <= FEW else wanted & self._kinds
            return any(figure.rounds_from(conversions(known, kind)) for kind in wanted)

        def explained(figure: Figure) -> bool:
            if self.has_figure(figure) or figure.values[0] in (0, *known):
                return True
            follows = (
                figure.values[0] in self._counts
                or converts(figure)
                or self._is_sum_of_two(figure.values[0])
                or (may_add_up and figure.rounds_from(sums(known)))
                or (per_cent and figure.rounds_from(percentages(known)))
            )
            if follows and self._any_call:
                known.append(figure.values[0])
            return follows

        for figure in figures(working)[:_OPERANDS]:
            explained(figure)
        return [figure for figure in figures(text)[:_OPERANDS] if not explained(figure)]

    def _is_sum_of_two(self, value: float) -> bool:
        known = self._values
        return len(known) > _MANY_FIGURES and any(round(value - one, 6) in known for one in known)

    def _read_observation(self, observation: Observation) -> None:
        if (
            observation.call
            and observation.status == "ok"
            and _BARE_NUMBER.fullmatch(observation.text[:40])
        ):
            # A calculator has already done its sum on these, and its result stands for them.
            used = {figure.values[0] for figure in figures(input_of(observation.call)[:SHORT])}
            if len(used) > 1:
                kept = [value for value in self._operands if value not in used]
                self._operands = deque(kept, maxlen=_OPERANDS)
        self._read(observation.text)
        if observation.call and outcome(observation) == "worked":
            # A result is about whatever was asked for, even if it does not repeat the name.
            self._stems |= stems(input_of(observation.call)[:SHORT])
            breaks = sum(1 for _ in islice(_ITEM_BREAK.finditer(observation.text), 50))
            self._counts.update(range(1, breaks + 2) if breaks else (1,))
            self._counts.add(observation.text.strip().count("\n") + 1)

    def _read(self, text: str) -> None:
        spelled = self._index(text)
        start = text[:OPENING]
        values = [figure.values[0] for figure in figures(start)]
        self._latest.extend(values)
        self._operands.extend([*spelled, *values])
        self._kinds |= kinds(start)
        self._any_clock = self._any_clock or bool(_CLOCK.search(start))
        self._per_cent = self._per_cent or bool(_PER_CENT.search(start))

    def _index(self, text: str) -> list[int]:
        """Note every word and number, and return the numbers that were spelled out."""
        text = " ".join(dict.fromkeys(text.split()))
        words = set(_LETTERS.findall(_folded(text)))
        self._stems.update([word[:_STEM] for word in words])
        spelled = sorted(_SPELLED[word] for word in words & _SPELLED.keys())
        self._values.update(spelled)
        for digits in _DIGITS.findall(text):
            # A comma may group thousands, or part the cells of a table.
            cells = [float(cell) for cell in (digits.replace(",", ""), *digits.split(",")) if cell]
            self._values.update(cells)
            if "." in digits or cells[0] > 2100:
                self._latest.append(cells[0])
        return spelled


def _spelled(text: str) -> list[int]:
    return [_SPELLED[word] for word in _LETTERS.findall(text.lower()) if word in _SPELLED]


def stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _LETTERS.findall(_folded(text)) if len(word) > 1}


def _folded(text: str) -> str:
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return text.lower()
