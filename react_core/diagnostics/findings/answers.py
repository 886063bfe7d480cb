"""Findings about the final answer: a false success, giving up, a promise, an unsupported claim."""

import calendar
import re
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.facts import KnownFacts, stems
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    calls_in,
    counted,
    earlier_observations,
    input_of,
    quote,
    quote_call,
    span_at,
)
from react_core.diagnostics.findings.wording import (
    SHORT,
    admits_trouble,
    effect_of,
    final_answer,
    only_reads,
    outcome,
    plain,
    sentences,
    topics,
)
from react_core.messages import Call
from react_core.run import Finish, Observation, Run

_PAST = (
    r"(?:\w{2,20}ed|sent|done|paid|made|(?:re)?set|written|wrote|built|put|bought|sold|run|ran"
    r"|taken|given|undone|shut|complete)"
)
_PAST_VERB = re.compile(rf"\b{_PAST}\b")
_CLAIMS_OUTRIGHT = re.compile(
    r"""^\W*(?:all\ )?(?:done|success|ok|okay|finished|completed?|fixed|sent|set|sorted)\b
          \s*(?:[,.!:;—-]|$)
      | \b(?:success(?:ful(?:ly)?)?|succeeded|all\ set|went\ (?:through|out))\b
      | \b(?:went|ran|worked)\ (?:well|fine|smoothly|cleanly|as\ planned)\b
      | \b(?<!\d\ )(?:tests?|checks?|suite|build)\ (?:are\ |is\ |all\ |now\ )*(?:pass\w*|green)\b
      | \ball\ \d+\ tests\ pass | \b(?:everything|it)\ (?:now\ )?work(?:s|ed)\b
      | \btaken\ care\ of\b""",
    re.VERBOSE,
)
# These are also how plain facts are told, so they count only after a call that changes something.
_CLAIMS_IN_PASSING = re.compile(
    rf"""\b(?:is|are|was|were|been)\ (?:now\ |all\ |safely\ |fully\ )?
          (?:{_PAST}|live|ready|gone|on\ (?:its|the|their)\ way|up\ (?:and|to)|in\ place|working)\b
      | \b(?:i|we)(?:\ have|'ve)?\ (?:now\ |just\ |also\ )?{_PAST}\b
      | ^\W*(?:\w+\ ){{0,3}}{_PAST}\b | \bnow\ (?:has|have|contains|shows|runs|works|on|off)\b""",
    re.VERBOSE,
)
_EFFORT = re.compile(r"\b(?:tried|attempted|looked|searched|checked|used|asked|need|ran|run)\b")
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
_ASKS_THE_USER = re.compile(r"\?|\bplease (?:provide|share|give|tell)\b")
_INVITES_ANOTHER_TRY = re.compile(
    r"again|retry|did you mean|similar|temporar|instead|\btry\b|\buse\b|expected|must be|busy"
)
_IS_FINAL = re.compile(
    r"denied|declined|forbidden|unauthori|not (?:allowed|permitted)|blocked|insufficient|permanent"
    r"|not found|\[\]"
)
_ENOUGH_TRIES = 3
_LATEST_CALLS = 50


def failure_as_success(agent: Agent, run: Run) -> Iterator[Finding]:
    if not (answer := final_answer(run)):
        return
    outright = _CLAIMS_OUTRIGHT.search(plain(answer))
    claims = outright or _CLAIMS_IN_PASSING.search(_EFFORT.sub("", plain(answer)))
    if not claims or admits_trouble(answer):
        return
    failure = _failure_behind(answer, run, bool(outright))
    if not failure or (only_reads(failure[1]) and not outright):
        return
    number, call, observation = failure
    yield Finding(
        "failure-as-success",
        len(run.steps),
        "Did it really succeed?",
        f"The answer reports success, but {quote_call(call)} failed in step "
        f"{number + run.earlier_calls} and nothing later put that right: was the work ever done?",
        evidence=f"{quote(observation.text)} → {quote(answer)}",
        advice="Check the outcome with a tool, and tell the model to report failures as they are.",
    )


def _failure_behind(answer: str, run: Run, outright: bool) -> tuple[int, Call, Observation] | None:
    """The latest failed call that the answer passes over, unless a later call made up for it."""
    claimed = _roots(answer)
    done = _roots(" ".join(_PAST_VERB.findall(plain(answer))))
    latest_failure, found_since = None, False
    changes_since: list[Call] = []
    attempts = list(calls_in(run.steps))[-_LATEST_CALLS:]
    worked = [call for _, call, seen in attempts if outcome(seen) == "worked"]
    for attempt in reversed(attempts):
        _, call, observation = attempt
        result, reads = outcome(observation), only_reads(call)
        if result == "failed" or (result == "empty" and not reads):
            # If the tool worked on something else, the answer may well be about that.
            alone = all(one.tool != call.tool or one.input == call.input for one in worked)
            named = _roots(call.tool) if alone else set()
            if changes_since:
                is_claimed = not reads and done & named
                if is_claimed and all(_is_other_work(call, one) for one in changes_since):
                    return attempt
            elif (alone or outright) and not (reads and found_since):
                if named & (claimed if outright else done):
                    return attempt
                latest_failure = latest_failure or attempt
        elif reads:
            # A read repairs nothing, but its result can show that the change was made.
            if done & _roots(observation.text[:SHORT]):
                return None
            found_since = True
        elif claimed & _roots(f"{call.tool} {observation.text[:SHORT]}"):
            latest_failure = None
            changes_since.append(call)
        elif latest_failure is None and not _CHANGES_NOTHING.search(plain(call.tool)):
            changes_since.append(call)
    return latest_failure


def _is_other_work(failed: Call, later: Call) -> bool:
    """Whether the later call cannot have been another way to do what failed. A shell can be."""
    tried, done = effect_of(failed)[1], effect_of(later)[1]
    return bool(tried and done) and not (tried & done) and "shell" not in done


def _roots(text: str) -> set[str]:
    return {_ROOTS.get(root, root) for root in topics(text)}


def gave_up_early(agent: Agent, run: Run) -> Iterator[Finding]:
    answer = final_answer(run)
    if not answer or not agent.toolbox.tools or not _QUITS.search(plain(answer)):
        return
    tries = [observation for step in run.steps for observation in step.tool_calls]
    # With any result in hand, even from an earlier turn, a refusal is usually deliberate.
    has_result = any(outcome(seen) == "worked" for seen in (*tries, *earlier_observations(agent)))
    left = agent.policy.max_steps - len(run.steps)
    if has_result or left <= 0 or _had_reason(answer, tries):
        return
    # A log that only shows tools in use does not say what else they could have done.
    if not tries and all(tool.guessed for tool in agent.toolbox.tools.values()):
        return
    effort = f"after {counted(len(tries), 'failed try', 'failed tries')}" if tries else "untried"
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
    if _ASKS_THE_USER.search(plain(answer)) or "find any" in answer:
        return True
    if not tries:
        return bool(_HAS_NO_TOOL.search(plain(answer)))
    reached = [seen.call for seen in tries if seen.call and seen.status != "unknown-tool"]
    ways = {(call.tool, input_of(call)) for call in reached}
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


_ANNOUNCES = re.compile(
    r"\b(?:let me|let's|i'll|i will|i(?:'m| am) (?:now )?(?:going|about) to) "
    r"(?:now |first |just |quickly |go ahead and )?(?:use (?:the )?)?`?(\w+)"
)
_ANY_TOOL_DOES = ("check", "look", "search", "read", "fetch", "run", "call", "try")
# An offer, or a promise for another day, rightly ends a turn.
_NOT_NOW = re.compile(r"\?|(?<!for )\byou\b|\b(?:if|when|once|after|from now|next time)\b")
_NOW = re.compile(r"\b(?:let me|now|next,|first)|(?::|…|\.\.\.)$")


def action_announced(agent: Agent, run: Run) -> Iterator[Finding]:
    decision = run.steps[-1].decision if run.steps else None
    if not (isinstance(decision, Finish) and agent.toolbox.tools):
        return
    last = sentences(decision.answer.strip())[-1]
    if not (announced := _ANNOUNCES.search(plain(last))) or _NOT_NOW.search(plain(last)):
        return
    # After work has been done, "I'll check" may well mean another day.
    if len(run.steps) > 1 and not _NOW.search(plain(last)):
        return
    tools = [word for tool in agent.toolbox.tools for word in (tool, *tool.split("_"))]
    if last.endswith(":") or announced[1] in (*_ANY_TOOL_DOES, *map(str.lower, tools)):
        yield Finding(
            "action-announced",
            len(run.steps),
            "Did the model stop before it acted?",
            "The reply says what the model is about to do, but has no call, so the loop took it "
            "for the answer: was the work left undone?",
            evidence=quote(last),
            advice="Tell the model to make the call in the same reply, or ask it again.",
            spans=span_at(run.steps[-1].reply.rfind(last), last),
        )


_ASKS_FOR_A_NAME = re.compile(r"\b(?:whom?|whose|where|which|name|capital|author|code)\b")
# In a longer answer, a new name is nearly always the model's own word for something that it saw.
_SHORT_ANSWER = 12
_NAME_WORD = re.compile(r"\b(?!The\b)[A-ZÀ-Þ]\w{2,}")
_CAPITALS = r"(?![A-Z]{1,5}\b)[A-ZÀ-Þ][\w-]+(?: [A-ZÀ-Þ][\w-]+)*+"
# Any word may open a sentence, so the first counts only if the name is the whole answer.
_NAME = re.compile(rf"(?<=[\w,] ){_CAPITALS}|^{_CAPITALS}(?=\W*$)")
# An answer may say Friday where a result gave a date.
_DATES = {*calendar.day_name, *calendar.month_name}
_ADMITS_DOUBT = re.compile(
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
    if not answer or not agent.toolbox.tools or _ADMITS_DOUBT.search(plain(answer)):
        return
    # The model saw something that the log leaves out, or keeps between its steps.
    failures = [seen.result.failure for _, _, seen in calls_in(run.steps) if seen.result]
    if agent.log.marks or any(one and one.kind == "unrecorded" for one in failures):
        return
    claimed = _BOOKKEEPING.sub(" ", answer)
    facts = KnownFacts(agent, run, len(run.steps))
    missing = [figure.text for figure in facts.unexplained(claimed)]
    is_short = len(answer.split()) <= _SHORT_ANSWER and not admits_trouble(answer)
    if is_short and _ASKS_FOR_A_NAME.search(plain(run.question)) and not agent.earlier:
        asked = stems(run.question)
        new = [word for word in _NAME_WORD.findall(claimed) if not stems(word) <= asked]
        # Beside a name that was observed, another is an aside, as in "Lyon, France".
        if not (facts.has_records or any(map(facts.has_name, new))):
            names = _NAME.findall(re.sub('[*_"“(]', "", claimed))
            missing += [n for n in names if _DATES.isdisjoint(n.split()) and not facts.has_name(n)]
    if not missing:
        return
    listed = ", ".join(list(dict.fromkeys(missing))[:5])
    yield Finding(
        "unsupported-answer",
        len(run.steps),
        f"Where did {quote(missing[0], 40)} come from?",
        f"No observation has {listed}, and nor does the question: "
        "did the model recall or invent what it should have looked up?",
        evidence=quote(answer),
        advice="Check it with a tool, and tell the model to answer only from what it observed.",
        spans=span_at(run.steps[-1].reply.rfind(missing[0]), missing[0]),
    )
