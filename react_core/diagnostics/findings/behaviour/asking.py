"""A conversation that stalls: the model keeps asking for what the user said they do not have."""

from __future__ import annotations

import re
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.conversation import LATEST_TURNS
from react_core.diagnostics.findings.behaviour.quoting import quote
from react_core.diagnostics.findings.behaviour.wording import final_answer, plain
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Run

_LACKS = re.compile(
    r"""\b(?:(?:do\ not|don't|can't|cannot|can\ not|couldn't)\ (?:\w+\ ){0,2}?
              (?:have|know|remember|recall|find|locate)|forgot(?:ten)?|lost)
        \ (?:the|my|an?|that|its)\ (?:exact\ |specific\ )?
        (?P<thing>(?!(?:information|details)\b)\w+(?:\ (?:id|number|code|name|address|key))?)""",
    re.VERBOSE,
)
_ASKS = re.compile(r"\?|\b(?:need|require[sd]?|provide|share|send|give|tell|once you|when you)\b")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) ")
# Once the user has undertaken to fetch it, waiting for it is right.
_WILL_FETCH = re.compile(r"\b(?:i'll|i will|let me) (?:\w+ ){0,3}?(?:find|look|check|locate|get)")


def repeated_question(agent: Agent, run: Run) -> Iterator[Finding]:
    if not agent.earlier or len(run.steps) != 1 or not (answer := final_answer(run)):
        return
    exchanges = [(run.question, answer)]
    for turn in reversed(agent.earlier[-LATEST_TURNS:]):
        if len(turn.steps) != 1:
            break
        exchanges.insert(0, (turn.question, turn.answer or ""))
    for place, (said, _) in enumerate(exchanges):
        if not (lacks := _LACKS.search(plain(said))):
            continue
        requests = [_request_for(lacks["thing"], reply) for _, reply in exchanges[place:]]
        promised = any(_WILL_FETCH.search(plain(words)) for words, _ in exchanges[place:])
        if requests[-1] and sum(map(bool, requests)) == 2 and not promised:
            yield Finding(
                "repeated-question",
                1,
                "Is the conversation going in circles?",
                f"The user said “{lacks[0]}”, and the model has asked for it twice since "
                "with no call: is there another way to find it, or to do without?",
                evidence=f"{quote(said)} → {quote(requests[-1])}",
                advice="Tell the model what to try when the user lacks a detail, such as a search.",
            )
        return


def _request_for(thing: str, reply: str) -> str:
    """The sentence that asks for it, or its line in a list of things asked for."""
    lead = ""
    for sentence in _SENTENCE_END.split(reply):
        if thing in plain(sentence) and _ASKS.search(plain(f"{lead} {sentence}")):
            return sentence
        lead = sentence if sentence.endswith(":") else lead
    return ""


CHECKS = (repeated_question,)
