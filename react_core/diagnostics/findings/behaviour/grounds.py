"""What a model had to go on: its opening entries, and the observations up to some step."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from itertools import islice

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.figures import (
    FEW,
    Figure,
    conversions,
    figures,
    kinds,
    percentages,
    sums,
)
from react_core.diagnostics.findings.behaviour.quoting import input_of
from react_core.diagnostics.findings.behaviour.results import SHORT, outcome
from react_core.diagnostics.findings.behaviour.wording import OPENING
from react_core.run import Observation, Run

# Words match by their starts, so that Norway supports Norway's and Europe supports European.
_STEM = 5
_LETTERS = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d[\d,]{0,24}(?:\.\d{1,18})?")
_ACCENT = re.compile("[\u0300-\u036f]")
_BARE_NUMBER = re.compile(r"\W*[\d.,]+\W*")
_ITEM_BREAK = re.compile(r"[,;\n]| and ")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) ")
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
_CROWD = 2 * _OPERANDS


class Grounds:
    """Reads each observation once, and only when it is first asked about."""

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

    def after(self, steps: int) -> Grounds:
        """Move on to what was known after this many steps. There is no going back."""
        if self._steps_read < 0:
            self._steps_read = 0
            self._index(self._instructions)
            for entry in self._run.opening:
                self._read(entry.text)
        unread = self._run.steps[self._steps_read : steps]
        self._steps_read += len(unread)
        observations = [seen for step in unread for seen in step.observations]
        self._any_call = self._any_call or any(seen.result for seen in observations)
        # Older ones could only supply operands that the latest would push out.
        self._index(" ".join([seen.text for seen in observations[:-_OPERANDS]]))
        for seen in observations[-_OPERANDS:]:
            self._read_observation(seen)
        return self

    def has_name(self, name: str) -> bool:
        return not self._stems.isdisjoint(stems(name))

    def has_figure(self, figure: Figure) -> bool:
        return not self._values.isdisjoint(figure.values) or figure.rounds_from(self._latest)

    def without_long_sums(self, text: str) -> str:
        """Where there are more figures than arithmetic is tried on, a total cannot be checked."""
        if len(self._values) <= _CROWD:
            return text
        sentences = _SENTENCE_END.split(text)
        return "\n".join([one for one in sentences if not _CALLS_FOR_A_SUM.search(one.lower())])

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
                or self._is_two_of_a_crowd(figure.values[0])
                or (may_add_up and figure.rounds_from(sums(known)))
                or (per_cent and figure.rounds_from(percentages(known)))
            )
            if follows and self._any_call:
                known.append(figure.values[0])
            return follows

        for figure in figures(working)[:_OPERANDS]:
            explained(figure)
        return [figure for figure in figures(text)[:_OPERANDS] if not explained(figure)]

    def _is_two_of_a_crowd(self, value: float) -> bool:
        seen = self._values
        return len(seen) > _CROWD and any(round(value - one, 6) in seen for one in seen)

    def _read_observation(self, seen: Observation) -> None:
        if seen.call and seen.status == "ok" and _BARE_NUMBER.fullmatch(seen.text[:40]):
            # A calculator has already done its sum on these, and its result stands for them.
            used = {figure.values[0] for figure in figures(input_of(seen.call)[:SHORT])}
            if len(used) > 1:
                kept = [value for value in self._operands if value not in used]
                self._operands = deque(kept, maxlen=_OPERANDS)
        self._read(seen.text)
        if seen.call and outcome(seen) == "worked":
            # A result is about whatever was asked for, even if it does not repeat the name.
            self._stems |= stems(input_of(seen.call)[:SHORT])
            breaks = sum(1 for _ in islice(_ITEM_BREAK.finditer(seen.text), 50))
            self._counts.update(range(1, breaks + 2) if breaks else (1,))
            self._counts.add(seen.text.strip().count("\n") + 1)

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
