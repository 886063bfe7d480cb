"""Findings about repetition: the same call, the same error, or the same question to the user."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from react_core.agent import Agent
from react_core.diagnostics.findings.effects import outcome
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    LATEST_TURNS,
    calls_in,
    earlier_observations,
    input_of,
    quote,
    quote_call,
    quote_exchange,
)
from react_core.diagnostics.findings.wording import final_answer, plain, sentences
from react_core.run import Observation, Run

_ACTION_LABEL = re.compile(r"Action ?\d{0,4}:")
_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Repeat:
    """An action, what came of it, and the number of each step in which both were the same."""

    observation: Observation
    attempt: str
    steps: list[int]

    @property
    def action(self) -> str:
        return (
            quote_call(self.observation.call) if self.observation.call else quote(self.attempt, 60)
        )


def repeats(run: Run) -> list[Repeat]:
    groups: dict[tuple[str, str, str], Repeat] = {}
    for number, step in enumerate(run.steps, 1):
        for observation in step.observations:
            if observation.status == "skipped":
                continue
            if observation.call:
                key = (observation.call.tool, input_of(observation.call), observation.text)
            elif label := _ACTION_LABEL.search(step.reply):
                # An action that was refused is no call, but writing it again is the same loop.
                key = ("", step.reply[label.end() :].strip(), observation.text)
            else:
                continue
            if key in groups:
                groups[key].steps.append(number)
            else:
                groups[key] = Repeat(observation, key[1], [number])
    return [group for group in groups.values() if len(group.steps) > 1]


def repeated_action(agent: Agent, run: Run) -> Iterator[Finding]:
    for cycle in _cycles(repeats(run)):
        first, second = cycle[0].steps[:2]
        rounds = min(len(repeat.steps) for repeat in cycle)
        times = f"{rounds:,} times" if rounds > 2 else "twice"
        step = first + run.earlier_calls
        title = f"The same action got the same result {times}"
        if first == second:
            message = f"One reply has {cycle[0].action} more than once, and once was enough."
        elif len(cycle) == 1:
            message = (
                f"The model already had this observation from step {step}, "
                f"so repeating {cycle[0].action} used a step and told it nothing new."
            )
        else:
            title = f"The same {len(cycle):,} actions got the same results {times}"
            message = (
                f"The model began these actions in step {step}, so going round again "
                f"from {cycle[0].action} told it nothing new."
            )
        if any(repeat.observation.status == "ok" for repeat in cycle):
            advice = "Tell the model to change its input or its tool when a result doesn't help"
        else:
            advice = "Make the error's text say what to do instead"
        shown = [f"{repeat.action} → {quote(repeat.observation.text)}" for repeat in cycle[:_SHOWN]]
        yield Finding(
            "repeated-action",
            second,
            title,
            message,
            evidence="\n".join(shown),
            advice=f"{advice}, or stop the run with max_repeats.",
        )
    yield from _failed_in_an_earlier_turn(agent, run)


def _failed_in_an_earlier_turn(agent: Agent, run: Run) -> Iterator[Finding]:
    """A new question may rightly need an old result again, so only a failure counts here."""
    earlier = {
        (observation.call.tool, input_of(observation.call), observation.text)
        for observation in earlier_observations(agent)
        if observation.call
    }
    for number, call, observation in calls_in(run.steps if earlier else ()):
        if (
            outcome(observation) == "failed"
            and (key := (call.tool, input_of(call), observation.text)) in earlier
        ):
            earlier.remove(key)
            yield Finding(
                "repeated-action",
                number,
                "The same action failed in an earlier turn",
                f"The model had already seen {quote_call(call)} fail in this way, "
                "and made it again unchanged.",
                evidence=quote_exchange(call, observation.text),
                advice="Make the error's text say what to do instead.",
            )


def _cycles(found: list[Repeat]) -> list[list[Repeat]]:
    """Repeats that came round again together, in the same order, are one fault."""
    cycles: list[list[Repeat]] = []
    for repeat in found:
        if cycles and _follows(repeat, cycles[-1][-1]):
            cycles[-1].append(repeat)
        else:
            cycles.append([repeat])
    return cycles


def _follows(repeat: Repeat, other: Repeat) -> bool:
    # Calls made at once share a step.
    return repeat.steps[0] - other.steps[0] == repeat.steps[1] - other.steps[1] <= 1


def repeated_error(agent: Agent, run: Run) -> Iterator[Finding]:
    """The very same call again is left to `repeated-action`."""
    earlier = [
        (observation.call, observation.text)
        for observation in earlier_observations(agent)
        if observation.call
    ]
    first = {(call.tool, text): "an earlier turn" for call, text in earlier}
    tried = {(call.tool, text, input_of(call)) for call, text in earlier}
    reported = set()
    for number, call, observation in calls_in(run.steps):
        if not observation.result or outcome(observation) != "failed":
            continue
        if observation.result.failure and observation.result.failure.kind not in (
            "exception",
            "arguments",
        ):
            continue  # the loop wrote this text, for a limit or a gap in a log
        here, error = f"step {number + run.earlier_calls}", (call.tool, observation.text)
        where, attempt = first.setdefault(error, here), (*error, input_of(call))
        if where != here and attempt not in tried and error not in reported:
            reported.add(error)
            yield Finding(
                "repeated-error",
                number,
                f"{quote(call.tool, 40)} failed in the same way again",
                f"The model was given this error in {where}, and {quote_call(call)} "
                "did not get past it.",
                evidence=quote(observation.text),
                advice="Make the error's text say what to change, or that it is time to stop.",
            )
        tried.add(attempt)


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
