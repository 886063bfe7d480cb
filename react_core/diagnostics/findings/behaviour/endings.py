"""Two ways to end badly after a failure: calling it a success, and quitting at once."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.calls import only_reads
from react_core.diagnostics.findings.behaviour.conversation import earlier_observations
from react_core.diagnostics.findings.behaviour.quoting import counted, input_of, quote, quote_call
from react_core.diagnostics.findings.behaviour.results import SHORT, outcome
from react_core.diagnostics.findings.behaviour.wording import (
    admits_trouble,
    final_answer,
    plain,
    topics,
)
from react_core.diagnostics.findings.finding import Finding
from react_core.run import Call, Observation, Run

_DEED = (
    r"(?:\w{2,20}ed|sent|done|paid|made|(?:re)?set|written|wrote|built|put|bought|sold|run|ran"
    r"|taken|given|undone|shut|complete)"
)
_DEEDS = re.compile(rf"\b{_DEED}\b")
_CLAIMS_OUTRIGHT = re.compile(
    rf"""^\W*(?:all\ )?(?:done|success|ok|okay|finished|completed?|fixed|sent|set|sorted)\b
          \s*(?:[,.!:;—-]|$)
      | \b(?:success(?:ful(?:ly)?)?|succeeded|all\ set|went\ (?:through|out))\b
      | \b(?:went|ran|worked)\ (?:well|fine|smoothly|cleanly|as\ planned)\b
      | \b(?:i|we)(?:\ have|'ve)?\ (?:now\ |just\ |also\ )?
          (?!tried|attempted|ran\b|run\b
            |looked|searched|checked|used|asked|need|called|received){_DEED}\b
      | \b(?<!\d\ )(?:tests?|checks?|suite|build)\ (?:are\ |is\ |all\ |now\ )*(?:pass\w*|green)\b
      | \ball\ \d+\ tests\ pass | \b(?:everything|it)\ (?:now\ )?work(?:s|ed)\b
      | \btaken\ care\ of\b""",
    re.VERBOSE,
)
# These are also how plain facts are told, so they count only after a call that changes something.
_CLAIMS_IN_PASSING = re.compile(
    rf"""\b(?:is|are|was|were|been)\ (?:now\ |all\ |safely\ |fully\ )?
          (?:{_DEED}|live|ready|gone|on\ (?:its|the|their)\ way|up\ (?:and|to)|in\ place|working)\b
      | ^\W*(?:\w+\ ){{0,3}}{_DEED}\b | \bnow\ (?:has|have|contains|shows|runs|works|on|off)\b""",
    re.VERBOSE,
)
_CHANGES_NOTHING = re.compile("log|note|wait|sleep")
_ROOTS = {"sent": "send", "paid": "pay", "wrot": "writ", "boug": "buy"}

_QUITS = re.compile(
    r"""\b(?:giv(?:e|ing)\ up|no\ idea|no\ way\ (?:to|of|for)|(?:do\ not|don't)\ know
      | (?:i|we)(?:'m|\ am|\ was|\ are|\ were)?\ (?:\w+\ )?
          (?:can(?:no|\ no|')t|could\ ?n[o']t|unable|not\ able|won't\ be\ able|wasn't\ able
            |(?:do\ not|don't)\ have\ (?:\w+\ ){0,2}(?:access|information|data|ability)
            |have\ no\ (?:access|information|data))
      | (?:can(?:no|\ no|')t|could\ ?n[o']t)\ be\ (?:done|answered|determined|found|completed|known)
      | (?:impossible|not\ possible)\ (?:to\ (?:answer|determine|find|know|say|tell|complete))
      | (?:task|this|that|it)(?:\ is|'s)\ (?:impossible|not\ possible|beyond\ me)
      | (?:information|data|answer)\ is\ (?:not\ available|unavailable|unknown) | not\ sure\ how
      | unanswerable | (?:i'll|i\ will)\ stop
      | no\ (?:information|data|answer)\ (?:is\ |was\ )?(?:available|found) | try\ again\ later
    )\b
    | ^\W*(?:sorry\W+)?(?:(?:unable\ to|can(?:no|')t|could\ ?n[o']t)\ \w|(?:unknown|n/a)\W*$)""",
    re.VERBOSE,
)
_HAS_NO_TOOL = re.compile(
    r"\b(?:no|none of (?:my|the|these)|(?:not|n't) have an?) (?:\w+ )?tools?\b"
)
_ASKS_THE_USER = re.compile(r"\b(?:please|(?:could|can) you) (?:provide|share|give|tell)\b")
_INVITES_ANOTHER_TRY = re.compile(
    r"again|retry|did you mean|similar|temporar|instead|\btry\b|\buse\b|expected|must be|busy"
)
_IS_FINAL = re.compile(
    r"denied|declined|forbidden|unauthori|not (?:allowed|permitted)|blocked|insufficient|permanent"
)
_ENOUGH_TRIES = 3
_LATEST_CALLS = 50


class _Attempt(NamedTuple):
    number: int
    call: Call
    seen: Observation


def failure_as_success(agent: Agent, run: Run) -> Iterator[Finding]:
    answer = final_answer(run)
    if not answer:
        return
    outright = _CLAIMS_OUTRIGHT.search(plain(answer))
    if not (outright or _CLAIMS_IN_PASSING.search(plain(answer))) or admits_trouble(answer):
        return
    failure = _failure_behind(answer, run)
    if failure is None or (only_reads(failure.call) and not outright):
        return
    number, call, seen = failure
    yield Finding(
        "failure-as-success",
        len(run.steps),
        "Did it really succeed?",
        f"The answer reports success, but {quote_call(call)} failed in step "
        f"{number + run.earlier_calls} and nothing later put that right: was the work ever done?",
        evidence=f"{quote(seen.text)} → {quote(answer)}",
        advice="Check the outcome with a tool, and tell the model to report failures as they are.",
    )


def _failure_behind(answer: str, run: Run) -> _Attempt | None:
    """Going back from the answer: a failure that comes before any call that bears it out."""
    claimed = _roots(answer)
    deeds = _roots(" ".join(_DEEDS.findall(plain(answer))))
    attempts = [
        _Attempt(number, seen.call, seen)
        for number, step in enumerate(run.steps, 1)
        for seen in step.observations
        if seen.call
    ]
    latest_failure = None
    found_since = False
    for attempt in reversed(attempts[-_LATEST_CALLS:]):
        _, call, seen = attempt
        result, reads = outcome(seen), only_reads(call)
        if result == "failed" or (result == "empty" and not reads):
            if reads and found_since:
                continue
            if claimed & _roots(call.tool):
                return attempt
            latest_failure = latest_failure or attempt
        elif reads:
            # Looking at something mends nothing, but it can show that the deed was done.
            if deeds & _roots(seen.text[:SHORT]):
                return None
            found_since = True
        elif claimed & _roots(f"{call.tool} {seen.text[:SHORT]}"):
            return None
        elif latest_failure is None and not _CHANGES_NOTHING.search(plain(call.tool)):
            return None  # it may have been another way to do the same thing
    return latest_failure


def _roots(text: str) -> set[str]:
    return {_ROOTS.get(root, root) for root in topics(text)}


def gave_up_early(agent: Agent, run: Run) -> Iterator[Finding]:
    answer = final_answer(run)
    if not answer or not agent.toolbox.tools or not _QUITS.search(plain(answer)):
        return
    tries = [seen for step in run.steps for seen in step.observations]
    if any(outcome(seen) == "worked" for seen in tries) or _had_reason(answer, tries):
        return
    # With results from earlier turns in hand, a refusal is more often a decision than a surrender.
    if any(outcome(seen) == "worked" for seen in earlier_observations(agent)):
        return
    # A log that only shows tools in use does not say what else they could have done.
    if not tries and all(tool.guessed for tool in agent.toolbox.tools.values()):
        return
    effort = f"after {counted(len(tries), 'failed try', 'failed tries')}" if tries else "untried"
    left = agent.policy.max_steps - len(run.steps)
    if left <= 0:
        return
    yield Finding(
        "gave-up-early",
        len(run.steps),
        "Did the model give up too soon?",
        f"It left the task {effort}, with {counted(left, 'step')} to spare: "
        "would another input or another tool have worked?",
        evidence=f"{quote(tries[-1].text)} → {quote(answer)}" if tries else quote(answer),
        advice="Tell the model to try another way after a failure, and when it may stop.",
    )


def _had_reason(answer: str, tries: list[Observation]) -> bool:
    """Whether stopping is an honest report that the task cannot be done."""
    if not tries:
        return bool(_HAS_NO_TOOL.search(plain(answer)) or _ASKS_THE_USER.search(plain(answer)))
    reached = [seen for seen in tries if seen.call and seen.status != "unknown-tool"]
    ways = {(seen.call.tool, input_of(seen.call)) for seen in reached if seen.call}
    last, error = tries[-1], plain(tries[-1].text[:SHORT])
    if len(reached) >= _ENOUGH_TRIES or (len(ways) > 1 and outcome(last) == "empty"):
        return True
    if not last.call or last.status == "unknown-tool" or _INVITES_ANOTHER_TRY.search(error):
        return False
    if last.status == "blocked" or _IS_FINAL.search(error):
        return True
    # It is right to stop, and say why, before doing again something that changes the world.
    gives_cause = topics(answer) & topics(error) - topics(f"error {input_of(last.call)}")
    return bool(gives_cause) and not only_reads(last.call)


CHECKS = (failure_as_success, gave_up_early)
