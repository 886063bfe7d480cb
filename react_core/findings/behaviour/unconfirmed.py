"""The instructions ask for the user's consent to a change, and the user never saw this one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.findings.behaviour.calls import may_change, values
from react_core.findings.behaviour.conversation import earlier_turns
from react_core.findings.behaviour.quoting import quote, quote_call
from react_core.findings.behaviour.results import outcome
from react_core.findings.finding import Finding
from react_core.run import Call, Run

_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) ")
_CONSENT = re.compile(r"\b(?:confirm|approv|consent|permission|go-ahead)|\bask\b", re.I)
_OF_THE_USER = re.compile(r"\b(?:user|customer|client|caller|human|me|my)\b", re.I)
_BEFOREHAND = re.compile(r"\b(?:before|first|prior to|never\b.*\bwithout|only after)\b", re.I)
_WAIVED = re.compile(
    r"\b(?:no need|(?:not|n't|never) (?:\w+ ){0,2}(?:ask|confirm|need|wait))", re.I
)
_AGREES = re.compile(r"\b(?:yes|yep|yeah|ok|okay|sure|confirm\w*|proceed|go ahead|do it)\b", re.I)
_IDENTIFIER = re.compile(r"(?=.*[A-Za-z])(?=.*\d)[\w#-]{4,60}|[A-Z]{5,20}|#?\d{4,20}")
_AMOUNT = re.compile(r"\d{2,12}(?:\.\d+)?")


def unconfirmed_change(agent: Agent, run: Run) -> Iterator[Finding]:
    changes = [
        (number, seen.call, outcome(seen) == "failed")
        for number, step in enumerate(run.steps, 1)
        for seen in step.observations
        if seen.call and seen.result and may_change(seen.call)
    ]
    if not changes or not (rule := _rule_in(agent.instructions)):
        return
    turns = earlier_turns(agent, run)
    known = " ".join([run.question, *(f"{turn.question} {turn.answer}" for turn in turns)])
    known = re.sub(r"(?<=\d),(?=\d{3})", "", known).lower()
    refused: dict[str, Call] = {}
    for number, call, failed in changes:
        if before := refused.get(call.tool):
            unseen = _new_amounts(call, before, known)
            cause = "After a refusal the model put {} in {}, a figure that the user never saw"
        else:
            unseen = [] if _AGREES.search(run.question) else _unseen_targets(call, known)
            cause = "The user never saw {}, and the model went ahead with {}"
        if unseen:
            yield Finding(
                "unconfirmed-change",
                number,
                "Did the user agree to this?",
                f"{cause.format(quote(unseen[0], 40), quote_call(call))}: "
                "should it have asked first, as its instructions say?",
                evidence=quote(rule, 300),
                advice="Enforce it in code: have the tool wait for the user to approve the call.",
            )
            return
        if failed:
            refused.setdefault(call.tool, call)


def _rule_in(instructions: str) -> str | None:
    for sentence in _SENTENCE_END.split(instructions):
        words = sentence[:400]
        demands = all(part.search(words) for part in (_CONSENT, _OF_THE_USER, _BEFOREHAND))
        if demands and not _WAIVED.search(words):
            return words.lstrip("-* ")
    return None


def _new_amounts(call: Call, before: Call, known: str) -> list[str]:
    changed = [value for value in values(call) if value not in values(before)]
    shown = {float(figure) for figure in _AMOUNT.findall(known)}
    return [value for value in changed if _AMOUNT.fullmatch(value) and float(value) not in shown]


def _unseen_targets(call: Call, known: str) -> list[str]:
    """One thing may go by two names, so a call counts only if none of its ids was shown."""
    ids = [value for value in values(call) if _IDENTIFIER.fullmatch(value)]
    return [] if any(value.lower().lstrip("#") in known for value in ids) else ids


CHECKS = (unconfirmed_change,)
