"""Findings about the thought between two actions: there is none, or it ignores the result."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from react_core.agent import Agent
from react_core.diagnostics.findings.facts import KnownFacts, figures
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    calls_in,
    input_of,
    quote,
    quote_call,
    span_at,
    thought_of,
)
from react_core.diagnostics.findings.wording import (
    SHORT,
    admits_trouble,
    is_a_thought,
    outcome,
    plain,
    statements,
    topics,
)
from react_core.diagnostics.wrappers import Sparse, strict_of
from react_core.memo import remembered
from react_core.run import Act, Finish, Run, Step

_SEVERAL = 3


def no_thought(agent: Agent, run: Run) -> Iterator[Finding]:
    if isinstance(agent.format, Sparse) or not strict_of(agent.format).thought_label:
        return
    # A model that thinks by calling a tool spends a step on it, so its thoughts are sparse.
    if any(is_a_thought(call) for _, call, _ in calls_in(run.steps)):
        return

    def is_bare(step: Step) -> bool:
        return isinstance(step.decision, Act) and not thought_of(agent, step.reply)

    number = 1
    for bare, group in groupby(run.steps, is_bare):
        steps = list(group)
        if bare and len(steps) >= _SEVERAL:
            yield Finding(
                "no-thought",
                number,
                f"{len(steps):,} actions in a row have no thought",
                "The model acted without saying what it had learned, so nothing in the "
                "transcript keeps track of the goal or shows why it chose each action.",
                evidence=", ".join(quote_call(call) for _, call, _ in calls_in(steps[:_SEVERAL])),
                advice='Ask for a thought before each action, or set thoughts = "sparse".',
            )
        number += len(steps)


_REPORTS = re.compile(
    r"\b(?:search|results?|tool|observation|page|calc\w*) (?:says?|shows?|returned|gave|confirms)\b"
    r"|\b(?:result is|i got) \d"
)
_WORKED = re.compile(r"\b(?:that|it) (?:worked|succeeded)\b|\bsuccessfully\b")
_HAS_IT = re.compile(r"\b(?:i found|now i have|i now have) the (\w+)")
_IS_DONE = re.compile(r"(?:(\w*) (?:is|was|has been) |^)(\w{3,20}(?=ed)|sen(?=t))\w+\W*$")
# Each row is two states that exclude each other.
_OPPOSITES = (
    ("in stock|available", "out of stock|sold out|unavailable"),
    ("open", "closed"),
    ("pass|passed|passing", "failed|failing"),
    ("on time", "delayed|cancelled"),
    ("online", "offline"),
    ("approved", "denied|rejected|declined"),
    ("sunny", "rain|raining|rainy"),
    ("paid", "unpaid|overdue"),
)
_STATES = [re.compile(rf"\b(?:(?P<first>{first})|{second})\b") for first, second in _OPPOSITES]
_NEGATION = re.compile(r"\b(?:not|no|never|none|false|null|0)\b|n't")
# Comparing a figure with all that came before is the one costly test, so a run gets only so many.
_COMPARISONS = 20


def observation_ignored(agent: Agent, run: Run) -> Iterator[Finding]:
    comparisons, earlier, unread = 0, set[tuple[int, bool]](), list[str]()
    for number, (before, step) in enumerate(pairwise(run.steps), 2):
        seen = before.observations[0] if before.observations else None
        unread += (one.text[:SHORT] for one in before.observations)
        # After several calls at once, there is no telling which result a sentence is about.
        if not (seen and seen.call) or len(before.observations) > 1 or len(seen.text) > SHORT:
            continue
        while unread:
            earlier |= _states(unread.pop())
        thought = thought_of(agent, step.reply)
        answer = step.decision.answer if isinstance(step.decision, Finish) else ""
        said, asked = f"{thought}\n{answer}", f"{seen.call.tool} {input_of(seen.call)[:SHORT]}"
        wrong = [c for c in statements(said) if _denies(c, said, seen.text, asked, earlier)]
        if outcome(seen) != "worked":
            sought = f"{asked} {thought_of(agent, before.reply)}"
            wrong += [c for c in statements(thought) if _assumes_success(c, seen.text, sought)]
            wrong = [] if admits_trouble(said) else wrong
        elif comparisons < _COMPARISONS and (clause := _misquote(said, seen.text, answer)):
            comparisons += 1
            wrong += [clause] if KnownFacts(agent, run, number - 1).unexplained(clause) else []
        for clause in wrong[:1]:
            yield Finding(
                "observation-ignored",
                number,
                "Did the model read the observation?",
                f"The observation was “{quote(seen.text, 80)}”, yet the model went on with "
                f"“{quote(clause, 80)}”: is it following what it expected, not what happened?",
                evidence=f"{quote(seen.text)} → {quote(clause)}",
                advice="Edit this thought to restate the result, and ask for that in the prompt.",
                spans=span_at(step.reply.find(clause), clause),
            )


def _assumes_success(clause: str, error: str, sought: str) -> bool:
    """`sought` is the failed call, and the thought behind it."""
    text = plain(clause)
    if done := _IS_DONE.search(text):
        return done[2] in plain(sought) or done[1] == sought.partition(" ")[0]
    if thing := _HAS_IT.search(text):
        return thing[1] in plain(sought)
    if _REPORTS.search(text):
        # Reporting what the error itself says is reading it.
        return not (topics(text) & topics(error)) - topics(f"result {sought}")
    return bool(_WORKED.search(text))


@remembered
def _misquote(said: str, observed: str, answer: str) -> str | None:
    """A clause with another figure in place of the result's only one, which is never used."""
    shown = list(figures(observed))
    if len(shown) != 1 or any(figure.rounds_from([shown[0].value]) for figure in figures(said)):
        return None
    for clause in statements(said):
        alike = clause in answer and any(len(f.text) == len(shown[0].text) for f in figures(clause))
        if _REPORTS.search(plain(clause)) or (alike and observed.strip() == shown[0].text):
            return clause
    return None


@remembered
def _states(text: str) -> frozenset[tuple[int, bool]]:
    """The row and the side of each state that the text names."""
    words = plain(text).replace("_", " ")
    rows = enumerate(_STATES)
    return frozenset((row, bool(m["first"])) for row, state in rows for m in state.finditer(words))


def _denies(
    clause: str, said: str, observed: str, asked: str, earlier: set[tuple[int, bool]]
) -> bool:
    """Whether the clause says the opposite of the result, and speaks of nothing else."""
    text, result = plain(clause), plain(observed)
    if not (_states(clause) or " not " in result) or _NEGATION.search(text):
        return False
    if " not " in result and text.rstrip(".") == result.replace(" not ", " ").rstrip("."):
        return True
    for row, side in _states(clause):
        # A reply that names the observed state has read it, whatever else it says.
        opposed = (row, not side) in _states(observed) - _states(said)
        # An earlier result may be what the clause is about. "2 failed, 40 passed" is a failure.
        excused = (row, side) in earlier and not (side and re.search(r"[1-9]\d* failed", result))
        asserted = re.search(r"(?:\b(?:is|are)|'s) (?:\w+ )?$|tests $", _STATES[row].split(text)[0])
        same_subject = topics(_STATES[row].sub("", text)) <= topics(f"{observed} {asked}")
        if opposed and asserted and same_subject and not (excused or _NEGATION.search(result)):
            return True
    return False
