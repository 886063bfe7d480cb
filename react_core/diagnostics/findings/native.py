"""Findings about a message as a whole: its calls' ids, their results, and how it ended."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from react_core.agent import Agent
from react_core.diagnostics.diagnosis import shorten, tidy_spans, with_calls
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import quote_exchange
from react_core.messages import Call, Message, edit_reply, parse_reply
from react_core.run import Act, Finish, Run, Step

_LAST_WORDS = 12
_MOST_CALLS = 5


def duplicate_id(agent: Agent, run: Run) -> Iterator[Finding]:
    """Only within one reply: many servers number the calls of each reply from the start."""
    for number, step in enumerate(run.steps, 1):
        if not (agent.format.chat and step.reply.count('"id"') > 1):
            continue
        message = parse_reply(step.reply)
        uses = Counter(call.id for call in message.calls if call.id)
        for id, count in [(id, count) for id, count in uses.items() if count > 1][:_MOST_CALLS]:
            # An exact copy of a call, id and all, is that call sent twice.
            calls = list(dict.fromkeys(message.calls))
            yield Finding(
                "duplicate-id",
                number,
                f"{'Two' if count == 2 else count} calls share one id",
                f"A result names its call only by id, so with “{shorten(id)}” used again nothing "
                "says which result is whose. A loop that keeps calls by id runs only one of them, "
                "and some servers refuse the next request.",
                shorten(id),
                "Give each call an id of its own before running it.",
                tidy_spans(call.id.span for call in message.call_fields if call.id.text == id),
                with_calls(step.reply, message.text, calls, number),
            )


def is_where_log_stops(agent: Agent, run: Run, number: int) -> bool:
    """A log that is cut off before any of a step's results does not show what became of them."""
    if (agent.log.ending, run.stop, number) != ("cut-off", "script-ended", len(run.steps)):
        return False
    failures = (seen.result and seen.result.failure for seen in run.steps[-1].observations)
    return all(failure and failure.kind == "unanswered" for failure in failures)


def call_unanswered(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, step in enumerate(run.steps, 1):
        lost = [
            (place, observation.call)
            for place, observation in enumerate(step.observations)
            if observation.call and observation.result and observation.result.failure
            if observation.result.failure.kind == "unanswered"
        ]
        if is_where_log_stops(agent, run, number):
            return
        fields = parse_reply(step.reply).call_fields if lost and agent.format.chat else ()
        for place, call in lost[:_MOST_CALLS]:
            spelled = shorten(f"{call.tool}({call.arguments})", 200)
            yield Finding(
                "call-unanswered",
                number,
                f"A call of {shorten(call.tool)} has no result",
                f"The log has the call {spelled} but no result for it, so it does not show "
                "what came of it. Most servers refuse a request that leaves a call unanswered.",
                spelled,
                "Send one result for every call, even one that failed or was not run.",
                tidy_spans(c.name.span for c in fields[place : place + 1]),
            )


def result_unmatched(agent: Agent, run: Run) -> Iterator[Finding]:
    title, advice = "A result answers no call", "Keep or drop a call and its result together."
    for mark in agent.log.marks:
        step = mark.after - run.earlier_calls
        if mark.kind == "unmatched-result" and bool(run.earlier_calls) <= step <= len(run.steps):
            message = "The log has this result and no call for it. Most servers refuse that."
            errors = [
                m.text for m in agent.log.marks if m.kind == "error" and m.after >= mark.after
            ]
            errors += [run.reason] if agent.log.ending == "refused" else []
            message += f" After it, the log has: {errors[0]}" if errors else ""
            yield Finding("result-unmatched", step or None, title, message, mark.text, advice)
    # Only a log can pair them wrongly, and not where it is known to leave the pairing out.
    unknown = {mark.after - run.earlier_calls for mark in agent.log.marks if mark.kind == "unknown"}
    for number, made in enumerate(run.steps, 1):
        logged = [
            (seen.call, seen.text)
            for seen in made.observations[: 4 * _MOST_CALLS]
            if seen.call and seen.result and seen.result.recorded and number not in unknown
        ]
        for (one, its), (other, others) in combinations(logged, 2):
            if _answers(its, other, one) and _answers(others, one, other):
                yield Finding(
                    "result-unmatched",
                    number,
                    "Two results have changed places",
                    "Each result names the other call's argument, and not its own.",
                    f"{quote_exchange(one, its)}\n{quote_exchange(other, others)}",
                    "Give each call an id, and pair the results by id, not by their order.",
                )
                break


def _answers(result: str, call: Call, instead_of: Call) -> bool:
    """Whether the result gives back an argument that only `call` has, by name or as its subject."""
    if isinstance(call.input, str) or isinstance(instead_of.input, str):
        return False

    def names(key: str, value: object) -> bool:
        given = re.escape(str(value)[:200])
        keyed = rf"\b{re.escape(key)}\W{{1,4}}{given}(?![\w.-])"
        subject = rf"|^{given}:? \S" if isinstance(value, str) else ""
        return bool(given and re.search(keyed + subject, result[:1_000]))

    return call.tool == instead_of.tool and any(
        names(key, value) and not names(key, instead_of.input[key])
        for key, value in call.input.items()
        if key in instead_of.input
    )


def cut_off(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, step in enumerate(run.steps, 1):
        if not (agent.format.chat and "finish_reason" in step.reply):
            continue
        if not (message := parse_reply(step.reply)).cut_off:
            continue
        arguments = (call.arguments for call in message.call_fields)
        texts = [] if message.broken else [message.reasoning_field, message.text_field, *arguments]
        last = next((field for field in reversed(texts) if field.text), None)
        end = len(last.text) if last else 0
        yield Finding(
            "cut-off",
            number,
            "The token limit cut the reply off",
            f"finish_reason is “length”: the model had not finished. {_effect(step)}",
            last.text[-200:] if last else "",
            "Check finish_reason before reading a reply; raise the limit, or ask for less at once.",
            tidy_spans([last.to_reply((max(0, end - _LAST_WORDS), end))]) if last else (),
            _finished(message, run.steps[number : number + 1]),
        )


def _effect(step: Step) -> str:
    if isinstance(step.decision, Finish):
        return "The loop took the fragment for the whole answer."
    if isinstance(step.decision, Act):
        return "The loop went on with the calls that were whole, and any others are lost."
    return "Nothing came of the fragment."


def _finished(cut: Message, later: Sequence[Step]) -> str | None:
    """The lost words are known only if the model's next reply begins the same way."""
    if not later or (again := parse_reply(later[0].reply)).cut_off or cut.broken or again.broken:
        return None
    if not cut.calls:
        begun = cut.text.strip()
        return again.raw if begun and again.text.startswith(begun) else None
    *whole, last = cut.calls
    # With calls that begin alike, the one in the same place is the likeliest.
    for call in (*again.calls[len(whole) :], *again.calls[: len(whole)]):
        if call.tool == last.tool and call.arguments.startswith(last.arguments):
            calls = (*whole, replace(last, input=call.input))
            return edit_reply(cut.raw, calls=calls, finish_reason="")
    return None
