"""An answer whose figures or names came from nowhere in the run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.conversation import earlier_observations
from react_core.diagnostics.findings.behaviour.figures import figures
from react_core.diagnostics.findings.behaviour.grounds import Grounds, stems
from react_core.diagnostics.findings.behaviour.names import names
from react_core.diagnostics.findings.behaviour.quoting import quote
from react_core.diagnostics.findings.behaviour.thoughts import thought_of
from react_core.diagnostics.findings.behaviour.wording import OPENING, final_answer, plain
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Run

_ASKS_FOR_A_NAME = re.compile(
    r"\b(?:who|whom|whose|where|name|named|called|capital|author|which|what (?:\w+ ){0,3}?"
    r"(?:city|town|country|state|river|mountain|company|team|film|book|band|planet|language))\b"
)
_OWNS_UP = re.compile(
    r"\b(?:(?:could|can|did|do|was) ?(?:not|n't)|can't|unable to|not able to) "
    r"(?:be |able to )?(?:find|found|verif|confirm|check|look|reach|get|know|determine|answer)"
    r"|\b(?:unverified|unconfirmed|from memory|my (?:own )?knowledge|a guess|sorry|failed)\b"
)
# Numbers that are no claim about the world: a list's, a step's, and a count of the model's tries.
_BOOKKEEPING = re.compile(
    r"(?:^|(?<=\s))\(?\d{1,2}[.)](?= [*_]{0,2}\w)(?<!is \d\.)|\b(?:step|observation) \d+|\[\d+\]"
    r"|\b\d+ (?:\w+ )?(?:tries|attempts|searches|calls|sources|steps|checks)\b",
    re.IGNORECASE,
)


def unsupported_answer(agent: Agent, run: Run) -> Iterator[Finding]:
    answer = final_answer(run)
    # With no tools, the model's memory is the only source there could be.
    if not answer or not agent.toolbox.tools or _OWNS_UP.search(plain(answer)):
        return
    claimed = _BOOKKEEPING.sub(" ", answer)
    named = names(claimed, may_open=bool(_ASKS_FOR_A_NAME.search(plain(run.question))))
    if not (named or figures(claimed)):
        return
    grounds = Grounds(agent, run).after(len(run.steps))
    working = thought_of(agent, run.steps[-1].reply)[-OPENING:]
    checkable = grounds.without_long_sums(claimed)
    unexplained = [figure.text for figure in grounds.unexplained(checkable, working)]
    # In real conversations a new name is nearly always a code written out, or a heading.
    unseen = [] if earlier_observations(agent) else _unseen(named, claimed, grounds, run.question)
    missing = [*unexplained, *unseen]
    if not missing:
        return
    listed = ", ".join(list(dict.fromkeys(missing))[:5])
    start = run.steps[-1].reply.rfind(missing[0])
    yield Finding(
        "unsupported-answer",
        len(run.steps),
        f"Where did {quote(missing[0], 40)} come from?",
        f"No observation has {listed}, and nor does the question: "
        "did the model recall or invent what it should have looked up?",
        evidence=quote(answer),
        advice="Check it with a tool, and tell the model to answer only from what it observed.",
        spans=((start, start + len(missing[0])),) if start >= 0 else (),
    )


def _unseen(named: list[str], answer: str, grounds: Grounds, question: str) -> list[str]:
    unseen = [name for name in named if not grounds.has_name(name)]
    asked = stems(question[:OPENING])
    observed = any(grounds.has_name(name) and asked.isdisjoint(stems(name)) for name in named)
    observed = observed or any(
        figure.text not in question and grounds.has_figure(figure) for figure in figures(answer)
    )
    if not observed:
        return unseen
    # Beside something that was observed, a lone name is mostly a gloss, as in "Lyon, France".
    return [name for name in unseen if f"by {name}" in answer or _is_full(name, answer)]


def _is_full(name: str, answer: str) -> bool:
    gloss = rf"(?:,|\(|\bin|\bthe) ?{re.escape(name)}|{re.escape(name)} \([A-Z]+\)"
    return " " in name and not re.search(gloss, answer)


CHECKS = (unsupported_answer,)
