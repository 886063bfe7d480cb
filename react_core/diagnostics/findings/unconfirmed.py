"""The instructions ask for the user's consent to a change, and the user did not see this one."""

import re
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    LATEST_TURNS,
    calls_in,
    input_of,
    quote,
    quote_call,
    users_words,
)
from react_core.diagnostics.findings.wording import (
    effect_of,
    only_looks,
    outcome,
    sentences,
    values,
)
from react_core.messages import Call
from react_core.run import Run

_CONSENT = re.compile(r"\b(?:confirm|approv|consent|permission|go-ahead)|\bask\b", re.I)
_OF_THE_USER = re.compile(r"\b(?:user|customer|client|caller|human|me|my)\b", re.I)
_BEFOREHAND = re.compile(r"\b(?:before|first|prior to|never\b.*\bwithout|only after)\b", re.I)
_WAIVED = re.compile(
    r"\b(?:no need|(?:not|n't|never) (?:\w+ ){0,2}(?:ask|confirm|need|wait))", re.I
)
_AGREES = re.compile(r"\b(?:yes|yep|yeah|ok|okay|sure|confirm\w*|proceed|go ahead|do it)\b", re.I)
_HANDS_OFF = re.compile("human|agent|handoff", re.I)
_ANY_CHANGE = re.compile(r"\b(?:act(?:ing|ions?)?|chang\w+|proceed\w*|doing|tools?|calls?)\b", re.I)
_FIGURE = re.compile(r"\d{1,12}(?:\.\d+)?")
_NAMED_SUM = re.compile(r'(?:amount|price|cost|fee)(?:_[a-z]+)?": "?(\d{1,12}(?:\.\d+)?)', re.I)


def unconfirmed_change(agent: Agent, run: Run) -> Iterator[Finding]:
    if not (rule := _rule_in(agent.instructions)):
        return
    # A conversation that keeps no steps has its earlier answers only in the opening.
    answers = [turn.answer or "" for turn in agent.earlier[-LATEST_TURNS:]]
    answers = answers or [entry.text for entry in run.opening if entry.author == "model"]
    told = re.sub(r"(?<=\d),(?=\d{3})", "", "\n".join([users_words(run), *answers]))
    shown = {0.0, *map(float, _FIGURE.findall(told))}
    agreed, looked = bool(_AGREES.search(run.question)), False
    refused: dict[str, Call] = {}
    for number, call, observation in calls_in(run.steps):
        if not observation.result:
            continue
        looked = looked or only_looks(call)
        if not _needs_consent(call, rule):
            continue
        if unseen := _unseen_sums(call, refused.get(call.tool), shown):
            cause = f"{quote_call(call)} has {unseen[0]} in it, a sum that the user never saw"
        elif looked and not agreed:
            cause = f"The model went from looking things up straight to {quote_call(call)}"
        else:
            if outcome(observation) == "failed":
                refused.setdefault(call.tool, call)
            continue
        yield Finding(
            "unconfirmed-change",
            number,
            "Did the user agree to this?",
            f"{cause}: should it have asked first, as its instructions say?",
            evidence=quote(rule, 300),
            advice="Enforce it in code: have the tool wait for the user to approve the call.",
        )
        return


def _rule_in(instructions: str) -> str | None:
    for sentence in sentences(instructions):
        words = sentence[:400]
        demands = all(part.search(words) for part in (_CONSENT, _OF_THE_USER, _BEFOREHAND))
        if demands and not _WAIVED.search(words):
            return words.lstrip("-* ")
    return None


def _needs_consent(call: Call, rule: str) -> bool:
    """A change of a kind that the rule names, or of any kind if it speaks of changes in general."""
    verb, effect = effect_of(call)
    if not verb or only_looks(call) or _HANDS_OFF.search(call.tool):
        return False
    return bool(_ANY_CHANGE.search(rule)) or any(
        re.search(rf"\b{word[:5]}", rule, re.I) for word in effect
    )


def _unseen_sums(call: Call, refused: Call | None, shown: set[float]) -> list[str]:
    """A figure is taken for a sum if it is named as one, or was changed to get past a refusal."""
    sums = _NAMED_SUM.findall(input_of(call))
    if refused:
        before = values(refused)
        sums += [one for one in values(call) if _FIGURE.fullmatch(one) and one not in before]
    # A payment is often sent in cents.
    return [one for one in sums if shown.isdisjoint((float(one), float(one) / 100))]
