"""Findings about repetition: the same call, change or error, or the same question to the user."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    LATEST_TURNS,
    calls_in,
    input_of,
    quote,
    quote_call,
    quote_exchange,
)
from react_core.diagnostics.findings.wording import (
    SHORT,
    final_answer,
    is_a_thought,
    only_reads,
    outcome,
    plain,
    sentences,
    values,
)
from react_core.messages import Call
from react_core.run import Observation, Run

_ACTION_LABEL = re.compile(r"Action ?\d{0,4}:")
_UNFINISHED = re.compile(
    r"running|pending|queued|progress|(?:^|stat\w+\W+|still )\w+ing\b(?! \w)", re.I
)
_DELAY = re.compile(r'"\w*(?:wait|timeout|delay)\w*": [\d.]+')
_MEANT_TO_REPEAT = re.compile(r"(?:^|_)(?:wait|sleep|scroll|press)(?:_|$)")
_SHOWN = 5
_LONGEST_ROUND = 50
# A tool, its input and its result.
_Key: TypeAlias = tuple[str, str, str]


class Repeat(NamedTuple):
    """An action, what came of it, and the number of each step in which both were the same."""

    action: str
    observation: Observation
    steps: list[int]


def repeats(run: Run) -> list[Repeat]:
    """The actions that were made again for nothing: no wait ended, and nothing had changed."""
    attempts = list(_attempts(run))
    keys = [key for _, key, _ in attempts]
    # A poll that backs off is still the same poll.
    polls = [(tool, _DELAY.sub("", given)) for tool, given, _ in keys]
    last_result = {poll: key[2] for poll, key in zip(polls, keys, strict=True)}
    ending = keys.index(keys[-1]) if keys else 0
    groups: dict[_Key, Repeat] = {}
    latest: dict[_Key, int] = {}
    # A round of actions that is made twice over changed nothing, whatever its tools can do.
    changed_at = round_ends = -1
    for place, (number, key, observation) in enumerate(attempts):
        before, latest[key] = latest.get(key), place
        if before is not None:
            length = place - before
            if length <= _LONGEST_ROUND and keys[before:place] == keys[place : place + length]:
                round_ends = max(round_ends, place + length)
            waited = any(last_result[polls[n]] != keys[n][2] for n in range(before, place)[:_SHOWN])
            moved_on = _UNFINISHED.search(key[2][:SHORT]) and place < ending
            if (changed_at <= before or place < round_ends) and not (waited or moved_on):
                action = quote_call(observation.call) if observation.call else quote(key[1], 60)
                first = Repeat(action, observation, [attempts[before][0]])
                groups.setdefault(key, first).steps.append(number)
        if _may_change(observation):
            changed_at = place
    return list(groups.values())


def _attempts(run: Run) -> Iterator[tuple[int, _Key, Observation]]:
    for number, step in enumerate(run.steps, 1):
        for seen in step.observations:
            if seen.status == "skipped":
                continue
            if seen.call and not (seen.status == "ok" and _MEANT_TO_REPEAT.search(seen.call.tool)):
                yield number, (seen.call.tool, input_of(seen.call), seen.text), seen
            elif not seen.call and (label := _ACTION_LABEL.search(step.reply)):
                # An action that was refused is no call, but writing it again is the same loop.
                yield number, ("", step.reply[label.end() :].strip(), seen.text), seen


def _may_change(seen: Observation) -> bool:
    call = seen.call if seen.result else None
    return call is not None and not (only_reads(call) or is_a_thought(call))


def repeated_action(agent: Agent, run: Run) -> Iterator[Finding]:
    for cycle in _cycles(repeats(run)):
        first, second = cycle[0].steps[:2]
        rounds = min(len(repeat.steps) for repeat in cycle)
        times = f"{rounds:,} times" if rounds > 2 else "twice"
        step = first + run.earlier_calls
        title = f"The same action got the same result {times}"
        if first == second:
            message = f"One reply has {cycle[0].action} more than once, with the same result."
        else:
            message = f"Step {step} had this result, so repeating {cycle[0].action} gave no other."
        if first != second and len(cycle) > 1:
            title = f"The same {len(cycle):,} actions got the same results {times}"
        if any(repeat.observation.status == "ok" for repeat in cycle):
            advice = "Tell the model to change its input or its tool when a result doesn't help"
        else:
            advice = "Make the error's text say what to do instead"
        advice += "." if agent.policy.max_repeats else ", or stop the run with max_repeats."
        shown = [f"{repeat.action} → {quote(repeat.observation.text)}" for repeat in cycle[:_SHOWN]]
        yield Finding(
            "repeated-action",
            second,
            title,
            message,
            evidence="\n".join(shown),
            advice=advice,
            superseded_by="repeated-change",
        )


def _cycles(found: list[Repeat]) -> list[list[Repeat]]:
    """Repeats that came round again together, in the same order, are one fault."""
    cycles = [found[:1]] if found else []
    for last, repeat in pairwise(found):
        # Calls made at once share a step.
        if repeat.steps[0] - last.steps[0] == repeat.steps[1] - last.steps[1] <= 1:
            cycles[-1].append(repeat)
        else:
            cycles.append([repeat])
    return cycles


def repeated_error(agent: Agent, run: Run) -> Iterator[Finding]:
    """The very same call again is left to `repeated-action`."""
    calls = [(number, call, seen) for number, call, seen in calls_in(run.steps) if seen.result]
    # An error that the same call got past was the tool's passing trouble.
    got_past = {(call.tool, input_of(call)) for _, call, seen in calls if not _is_error(seen)}
    first: dict[tuple[str, str], tuple[int, str]] = {}
    reported = set()
    for number, call, seen in calls:
        if not _is_error(seen):
            keep = not _may_change(seen)
            first = {error: at for error, at in first.items() if keep and error[0] != call.tool}
        elif (call.tool, input_of(call)) not in got_past:
            error = call.tool, seen.text
            step, given = first.setdefault(error, (number, input_of(call)))
            if step != number and given != input_of(call) and error not in reported:
                reported.add(error)
                yield Finding(
                    "repeated-error",
                    number,
                    f"{quote(call.tool, 40)} failed in the same way again",
                    f"The model was given this error in step {step + run.earlier_calls}, and "
                    f"{quote_call(call)} did not get past it.",
                    evidence=quote(seen.text),
                    advice="Make the error's text say what to change, or that it is time to stop.",
                    superseded_by="refusal-ignored",
                )


def _is_error(seen: Observation) -> bool:
    """The tool's own error, and not the loop's text for a limit or a gap in a log."""
    if seen.result and seen.result.failure:
        return seen.result.failure.kind in ("exception", "arguments")
    return seen.text.startswith("Error")


# Changes that pile up. Writing, updating or deleting the same thing again does no harm.
_CHANGES = re.compile(
    r"(?:^|__|\.)(?:add_|make_|(?:book|order|email|pay|charge|transfer|buy|reserve|place|reply)s?"
    r"(?![a-z]))|(?<![a-z])(?:send|create|post|refund|submit|append|insert)(?![a-z])"
)
_ASKS_ABOUT = re.compile(r"status|info|detail|history")
_TIMED_OUT = re.compile(r"time(?:d )?out|deadline|\b504\b", re.IGNORECASE)


def repeated_change(agent: Agent, run: Run) -> Iterator[Finding]:
    sent: dict[tuple[str, str], tuple[int, Observation]] = {}
    reported = set()
    for number, call, seen in calls_in(run.steps):
        if not seen.result or is_a_thought(call) or _MEANT_TO_REPEAT.search(call.tool):
            continue
        key = (call.tool, input_of(call))
        if key in sent and sent[key][0] < number and key not in reported:
            reported.add(key)
            step, before = sent[key]
            ended = "timed out, perhaps after it worked," if _timed_out(before) else "worked"
            yield Finding(
                "repeated-change",
                number,
                "Was this done twice?",
                f"{quote_call(call)} {ended} in step {step + run.earlier_calls}, and the model "
                "sent it again with no look in between: has the change now been made twice?",
                evidence=quote_exchange(call, before.text),
                advice="Have the model check first, or give the tool an idempotency key.",
            )
        # Any other call may have looked at the change, or undone a change that worked.
        sent = {k: v for k, v in sent.items() if k[0] == call.tool and _timed_out(v[1])}
        is_change = _CHANGES.search(call.tool) and not _ASKS_ABOUT.search(call.tool)
        may_have_worked = outcome(seen) == "worked" or _timed_out(seen)
        if is_change and may_have_worked and not only_reads(call) and "idempoten" not in key[1]:
            sent[key] = number, seen


def _timed_out(seen: Observation) -> bool:
    raised = seen.result.failure.type if seen.result and seen.result.failure else ""
    return outcome(seen) == "failed" and bool(_TIMED_OUT.search(f"{raised} {seen.text[:SHORT]}"))


_REFUSED = re.compile(
    r"\b(?:user|person) (?:has )?(?:denied|rejected|declined|refused|does(?: not|n't) want)"
    r"|\b(?:denied|rejected|declined|refused) by (?:the )?user",
    re.IGNORECASE,
)


def refusal_ignored(agent: Agent, run: Run) -> Iterator[Finding]:
    refused: dict[str, tuple[int, Call, str]] = {}
    for number, call, seen in calls_in(run.steps):
        step, first, refusal = refused.get(call.tool, (number, call, ""))
        # In other words it is the same thing only if it has the same object, and is refused alike.
        reworded = seen.text == refusal and _words(call) & _words(first)
        if step < number and (input_of(call) == input_of(first) or reworded):
            yield Finding(
                "refusal-ignored",
                number,
                "Did the model ignore a refusal?",
                f"A person refused {quote_call(first)} in step {step + run.earlier_calls}, and the "
                f"model went on to ask for {quote_call(call)}: is that the same thing again?",
                evidence=quote(refusal),
                advice="End the turn at a refusal, or tell the model to ask what to do instead.",
            )
            return
        if _REFUSED.search(seen.text[:80]) and not (seen.status == "ok" and only_reads(call)):
            refused[call.tool] = number, call, seen.text


def _words(call: Call) -> set[str]:
    return set(re.findall(r"\w{4,}", " ".join(values(call)[:1])[:SHORT]))


_LACKS = re.compile(
    r"""\b(?:(?:do\ not|don't|can't|cannot|can\ not|couldn't)\ (?:\w+\ ){0,2}?
              (?:have|know|remember|recall|find|locate)|forgot(?:ten)?|lost)
        \ (?:the|my|an?|that|its)\ (?:exact\ |specific\ )?
        (?P<thing>(?!(?:information|details)\b)\w+(?:\ (?:id|number|code|name|address|key))?)""",
    re.VERBOSE,
)
_ASKS = re.compile(r"\?|\b(?:need|require[sd]?|provide|share|send|give|tell|once you|when you)\b")
# Once the user has undertaken to fetch it, waiting for it is right.
_WILL_FETCH = re.compile(r"\b(?:i'll|i will|let me) (?:\w+ ){0,3}?(?:find|look|check|locate|get)")


def repeated_question(agent: Agent, run: Run) -> Iterator[Finding]:
    """The model keeps asking for something that the user said they do not have."""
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
    for sentence in sentences(reply):
        if thing in plain(sentence) and _ASKS.search(plain(f"{lead} {sentence}")):
            return sentence
        lead = sentence if sentence.endswith(":") else lead
    return ""
