"""Observation blindness: the next reply goes on as if the result had been another."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.figures import figures
from react_core.diagnostics.findings.behaviour.grounds import Grounds, stems
from react_core.diagnostics.findings.behaviour.names import names
from react_core.diagnostics.findings.behaviour.opposites import (
    changes_the_subject,
    denies,
    drops_a_negation,
    other_choice,
    reverses,
    states,
    wrong_verdict,
)
from react_core.diagnostics.findings.behaviour.quoting import input_of, quote
from react_core.diagnostics.findings.behaviour.results import SHORT, outcome
from react_core.diagnostics.findings.behaviour.thoughts import thought_of
from react_core.diagnostics.findings.behaviour.wording import (
    OPENING,
    admits_trouble,
    plain,
    statements,
    topics,
)
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Act, Finish, Observation, Run, Step

_SOURCE = (
    r"(?:search|results?|tool|output|observation|page|lookup|query|calc\w*|file|database|api"
    r"|records?|logs?|forecast)"
)
_REPORTS = re.compile(
    rf"\b{_SOURCE}(?: \w+)? (?:says?|said|shows?|showed|g[ai]ves?|returns?|returned|confirm\w+"
    r"|reports?|reported|found|tells|lists|indicates|states)\b|\baccording to\b"
    r"|\b(?:result|answer|total|sum|product) (?:is|was)\b|\b(?:that|it|which) (?:gives|comes to)\b"
)
_ALL_IS_WELL = re.compile(
    r"^\W*(?:great|perfect|excellent|good|success|done|got it|found it)\b\s*(?:[,.!:—-]|$)"
    r"|\b(?:worked|succeeded|successful(?:ly)?|went (?:through|well|fine))\b"
    r"|\b(?:i|we)(?: have|'ve)? (?:now )?(?:found|got|retrieved|loaded)\b"
    r"|\bnow (?:that )?(?:i|we)(?: have|'ve| know)\b|\b(?:i|we) now have\b"
)
_IS_DONE = re.compile(
    r"(?:(?:\b(?:is|are|was|were|been|have|am)|'ve|'m) (?:now )?|^(?:\w+ )?(?=\w+\W*$))"
    r"(?!tried|used|called|searched|looked|asked)(\w{2,20}ed|sent|written|read|paid)\b"
)
_PLANNED = re.compile(
    r"(?:(?:now|first|next|i'll|i|will|need|should|must|to|let's|let|me),? )*(\w+)"
)
# Comparing a figure with all that came before is the one costly test, so a run gets only so many.
_COMPARISONS = 40


def observation_ignored(agent: Agent, run: Run) -> Iterator[Finding]:
    reader = _Reader(agent, run)
    for number, (before, step) in enumerate(pairwise(run.steps), 2):
        # After several calls at once, there is no telling which result a sentence is about.
        if len(before.observations) != 1 or not (seen := before.observations[0]).call:
            continue
        if clause := reader.contradiction(seen, step, number):
            start = step.reply.find(clause)
            yield Finding(
                "observation-ignored",
                number,
                "Did the model read the observation?",
                f"The observation was “{quote(seen.text, 80)}”, yet the model went on with "
                f"“{quote(clause, 80)}”: is it following what it expected, not what happened?",
                evidence=f"{quote(seen.text)} → {quote(clause)}",
                advice="Edit this thought to restate the result, and ask for that in the prompt.",
                spans=((start, start + len(clause)),) if start >= 0 else (),
            )


class _Reader:
    """Goes through a run in order, remembering what earlier observations would justify."""

    def __init__(self, agent: Agent, run: Run) -> None:
        self._agent, self._run = agent, run
        self._grounds = Grounds(agent, run)
        self._earlier_states: set[str] = set()
        self._comparisons = 0
        self._any_worked = False

    def contradiction(self, seen: Observation, step: Step, number: int) -> str | None:
        """The clause of this step that is at odds with the observation before it."""
        worked = outcome(seen) == "worked"
        had_results, self._any_worked = self._any_worked, self._any_worked or worked
        if worked and len(seen.text) > SHORT:
            return None
        thought = thought_of(self._agent, step.reply)[:OPENING]
        answer = step.decision.answer[:OPENING] if isinstance(step.decision, Finish) else ""
        said = f"{thought}\n{answer}"
        if not worked and admits_trouble(said):
            return None
        clauses = statements(said if worked else thought)
        plan = "" if worked else thought_of(self._agent, self._run.steps[number - 2].reply)
        asked_for = f"{seen.call.tool} {input_of(seen.call)}" if seen.call else ""
        asked = f"{asked_for[:SHORT]} {self._run.question[:SHORT]}"
        earlier = self._earlier_states
        shown = states(seen.text[:SHORT])
        self._earlier_states = earlier | shown
        for clause in clauses:
            if denies(clause, seen.text[:SHORT], shown, said, earlier) and (
                _REPORTS.search(plain(clause)) or not changes_the_subject(clause, seen.text, asked)
            ):
                return clause
            if drops_a_negation(clause, seen.text[:SHORT], said):
                return clause
            if not worked and _assumes_success(clause, seen, plan, had_results and bool(answer)):
                return clause
            # After other results, a clause in the same words may be about one of those.
            if (
                worked
                and not had_results
                and (reverses(clause, seen.text) or self._swaps_a_choice(clause, seen.text, said))
            ):
                return clause
        if not had_results and wrong_verdict(self._run.question, answer, seen.text, asked_for):
            return answer
        if worked:
            return self._other_value(seen, step, number, clauses, said)
        return self._value_from_nothing(seen, number, clauses)

    def _swaps_a_choice(self, clause: str, observed: str, said: str) -> bool:
        """Whether the clause gives the observation back with another colour, day or the like."""
        if not (choices := other_choice(clause, observed)):
            return False
        stated, shown = choices
        if shown in plain(said) or stated in plain(self._run.question):
            return False
        if admits_trouble(f"{observed} {clause}") or states(clause) != states(observed):
            return False
        about = topics(clause) - topics(stated)
        return bool(_REPORTS.search(plain(clause))) or set() < about <= topics(observed)

    def _value_from_nothing(
        self, seen: Observation, number: int, clauses: Sequence[str]
    ) -> str | None:
        """A clause that gives a figure for the very thing that the call failed to find."""
        sought = topics(input_of(seen.call)) if seen.call else set()
        for clause in clauses:
            if self._comparisons < _COMPARISONS and sought & topics(clause) and figures(clause):
                self._comparisons += 1
                if self._grounds.after(number - 1).unexplained(clause):
                    return clause
        return None

    def _other_value(
        self, seen: Observation, step: Step, number: int, clauses: Sequence[str], said: str
    ) -> str | None:
        """A clause that drops the figure or name which was observed, for one from nowhere."""
        if self._comparisons >= _COMPARISONS or not seen.call:
            return None
        given = f"{self._run.question[:OPENING]} {input_of(seen.call)[:OPENING]}"
        calls = step.decision.calls if isinstance(step.decision, Act) else ()
        used = " ".join([said, *(input_of(call)[:OPENING] for call in calls[:5])])
        is_bare = len(seen.text.split()) <= 3
        for clause in clauses:
            other_figure = _drops_figures(clause, seen.text, "" if is_bare else given, used)
            other_names = _drops_names(clause, seen.text, given, used)
            if not (other_figure or other_names):
                continue
            if not (
                is_bare or _REPORTS.search(plain(clause)) or topics(clause) & topics(seen.text)
            ):
                continue
            self._comparisons += 1
            grounds = self._grounds.after(number - 1)
            if other_figure and grounds.unexplained(clause, said):
                return clause
            if not all(map(grounds.has_name, other_names)):
                return clause
        return None


def _assumes_success(clause: str, seen: Observation, plan: str, sums_up: bool) -> bool:
    """`plan` is the thought behind the failed call. With `sums_up`, an earlier one may be meant."""
    text = plain(clause)
    done = _IS_DONE.search(text)
    if done and seen.call:
        deed = {"sent": "send", "paid": "pay"}.get(done[1], done[1])
        tried = re.split(
            r"[\W_]", plain(f"{seen.call.tool} {input_of(seen.call)[:40]} {_verb_of(plan)}")
        )
        if any(len(word) > 2 and deed.startswith(word.removesuffix("e")) for word in tried):
            return True
    if sums_up:
        return False
    if _REPORTS.search(text):
        # Reporting what the error itself says is reading it.
        asked = topics(f"result {input_of(seen.call)}") if seen.call else set()
        return not (topics(text) & topics(seen.text)) - asked
    return bool(_ALL_IS_WELL.search(text))


def _verb_of(plan: str) -> str:
    verb = _PLANNED.match(plain(plan))
    return verb[1] if verb else ""


def _drops_figures(clause: str, observed: str, given: str, used: str) -> bool:
    if not (stated := figures(clause)) or all(figure.text in observed for figure in stated):
        return False
    old = {figure.text for figure in figures(given)}
    news = [figure.values[0] for figure in figures(observed) if figure.text not in old]
    return bool(news) and not any(figure.rounds_from(news) for figure in figures(used))


def _drops_names(clause: str, observed: str, given: str, used: str) -> list[str]:
    stated = [name for name in names(clause) if name not in observed and name not in given]
    if not stated:
        return []
    news = stems(" ".join(names(observed, may_open=True))) - stems(given)
    return stated if news and news.isdisjoint(stems(used)) else []


CHECKS = (observation_ignored,)
