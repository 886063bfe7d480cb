"""The names and figures that a model has been shown, and those that may follow by arithmetic."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, pairwise, permutations

from react_core.agent import Agent
from react_core.diagnostics.findings.transcript import input_of
from react_core.run import Run

_FIGURE = re.compile(
    r"""(?<![\w.])(?P<whole>\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18}(?!\d))(?:\.(?P<part>\d{1,18}))?
        (?P<scale>\ ?(?:thousand|[mb]illion)\b|(?:k|m|bn)\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"t": 1e3, "k": 1e3, "m": 1e6, "b": 1e9}
_DIGITS = re.compile(r"\d{1,18}(?:\.\d{1,18})?")
_LETTERS = re.compile(r"[^\W_]+")
_DATE_OR_TIME = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d|\d/\d\d?/\d|\d ?[ap]m\b|\b1\d{9}\b")
_RECORDS = re.compile(r"""["']: ?\[|^\[[\[{("'\d]|\}\n\{""", re.MULTILINE)
_UNIT_FACTORS = (100, 1e3, 1e6, 1e9, 2**10, 2**20, 2**30, 60, 3600, 24, 1.609344, 3.28084, 2.20462)
# From more figures than this, almost any other can be worked out, so none is doubted.
_MOST_OPERANDS = 12
_FEW = 5
_SPELLED = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


@dataclass(frozen=True, slots=True)
class Figure:
    text: str
    value: float
    # How far off another may be and still round to it.
    margin: float
    # `5m` is five metres or five million.
    scale: float

    def rounds_from(self, others: Iterable[float]) -> bool:
        return any(
            abs(abs(other) / scale - self.value) <= self.margin
            for other in others
            for scale in {1, self.scale}
        )


def figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        whole, part = match["whole"].replace(",", ""), match["part"] or ""
        value, margin = float(f"{whole}.{part}"), 0.5001 / 10 ** len(part)
        if not part and len(whole) > 2 and not 1000 < value < 2100:
            # 8,800 may be 8,849 rounded, but 1900 is more often a year.
            zeros = len(whole) - len(whole.rstrip("0"))
            margin = max(margin, min(0.5 * 10**zeros, value / 20))
        scale = _SCALES.get((match["scale"] or "").strip()[:1].lower(), 1)
        yield Figure(match[0], value, margin, scale)


class KnownFacts:
    """What the model had been given, or had itself sent, in a run's first `steps` steps."""

    def __init__(self, agent: Agent, run: Run, steps: int) -> None:
        calls = [(s.call, s) for step in run.steps[:steps] for s in step.all_observations if s.call]
        self._results = "\n".join([observation.text for _, observation in calls])
        self._data = "\n".join([*(entry.text for entry in run.opening), self._results])
        self._asked = _LETTERS.findall(run.question.lower())
        self._sent = "\n".join([input_of(call) for call, seen in calls if not seen.final])
        self._all = "\n".join([agent.instructions, self._data, self._sent])
        # A calculator has done its sum on these, and its result stands for them.
        self._sums = [call for call, seen in calls if _DIGITS.fullmatch(seen.text)]
        # Records are there to be counted, added up and put into the model's own words.
        self.has_records = bool(_RECORDS.search(self._results))

    def has_name(self, name: str) -> bool:
        return not stems(self._all).isdisjoint(stems(name))

    def unexplained(self, text: str) -> list[Figure]:
        """The figures in `text` that were not seen, and are no count, sum or change of unit."""
        known = [one.value * one.scale for one in islice(figures(self._data), _MOST_OPERANDS + 1)]
        # A date or a time can be written, and counted from, in too many ways.
        if len(known) > _MOST_OPERANDS or self.has_records or _DATE_OR_TIME.search(self._data):
            return []
        known += [_SPELLED.index(word) + 2 for word in _SPELLED if word in self._asked][:2]
        sent = [one.value for one in islice(figures(self._sent), _FEW) if one.value not in known]
        known += sent[: max(0, _FEW - len(known))]
        seen = {0.0, *known, *map(float, _DIGITS.findall(self._all))}
        sums = ([*figures(input_of(call)[:200])] for call in self._sums)
        used = {figure.value for given in sums if len(given) > 1 for figure in given}
        known = [value for value in known if value not in used]
        most_items = len(_LETTERS.findall(self._results))
        missing = []
        for figure in list(figures(text))[:_MOST_OPERANDS]:
            is_share = f"{figure.text}%" in text
            is_count = figure.text.isdigit() and figure.value <= most_items and not is_share
            if not (is_count or figure.rounds_from(chain(seen, _worked_out(known, is_share)))):
                missing.append(figure)
            elif len(known) < _MOST_OPERANDS and figure.value not in known:
                known.append(figure.value)
        return missing


def _worked_out(known: Sequence[float], is_share: bool) -> Iterator[float]:
    for a, b in permutations(known, 2):
        yield from (a - b, a * b, a / (b or 1))
        if 1000 < b < a < 2100:
            yield a - b - 1  # an age, before the birthday
        if is_share:
            yield from (100 * a / (b or 1), 100 * (a - b) / (b or 1), 100 * a / (a + b or 1))
    for a in (*known, sum(known)):
        yield 2 * a - sum(known)  # what is left of it after all the others
        yield from (a * 9 / 5 + 32, 32 - a * 9 / 5, (a - 32) * 5 / 9, a - 273.15, a % 60)
        yield from (a * factor**power for factor in _UNIT_FACTORS for power in (1, -1))
    # The total of any of them, or of any quantities times the prices beside them.
    for terms in (known, [a * b for a, b in pairwise(known)]):
        for size in range(2, len(terms) + 1):
            yield from map(sum, combinations(terms, size))
    # The mean of a column of records.
    for start, width in ((start, width) for start in range(len(known)) for width in (1, 2, 3)):
        yield sum(known[start::width]) / len(known[start::width])
    if len(known) <= _FEW:
        yield from (a * factor for a in known for factor in (2, 0.5))
        for a, b in permutations(known, 2):
            yield from (a * b / 100, a + a * b / 100, a - a * b / 100)
        for a, b, c in permutations(known, 3):
            yield from (a + b - c, a - b - c, a * b + c, a * b - c, (a + b) * c, a * b * c)
            yield from ((a + b) / (c or 1), a * b * (1 + c / 100), a * b * (1 - c / 100))


def stems(text: str) -> set[str]:
    """Words match by their starts, so that Europe supports European."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    return {word[:5] for word in _LETTERS.findall(bare) if len(word) > 1}
