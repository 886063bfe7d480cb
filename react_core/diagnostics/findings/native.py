"""Findings about a message as a whole: its calls' ids, their results, and how it ended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from react_core.agent import Agent
from react_core.diagnostics.diagnosis import shorten, tidy_spans
from react_core.diagnostics.fields import Fields, fields_of, with_calls
from react_core.diagnostics.findings.finding import Finding
from react_core.formats.native import is_cut_off
from react_core.formats.partial_json import dump
from react_core.run import Act, Finish, Run, Step

_LAST_WORDS = 12
_MOST_CALLS = 5


def duplicate_id(agent: Agent, run: Run) -> Iterator[Finding]:
    """Only within one reply: many servers number the calls of each reply from the start."""
    for number, step in enumerate(run.steps, 1):
        may_repeat = agent.format.chat and step.reply.count('"id"') > 1
        if not (may_repeat and (fields := fields_of(step.reply))):
            continue
        uses = Counter(call.id.text for call in fields.calls if call.id.text)
        for id, count in [(id, count) for id, count in uses.items() if count > 1][:_MOST_CALLS]:
            calls = [call.as_written for call in fields.calls]
            yield Finding(
                "duplicate-id",
                number,
                f"{'Two' if count == 2 else count} calls share one id",
                f"A result names its call only by id, so with “{shorten(id)}” used again nothing "
                "says which result is whose. A loop that keeps calls by id runs only one of them, "
                "and some servers refuse the next request.",
                shorten(id),
                "Give each call an id of its own before running it.",
                tidy_spans(call.id.span for call in fields.calls if call.id.text == id),
                with_calls(step.reply, fields.content.text, calls, number),
            )


def call_unanswered(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, step in enumerate(run.steps, 1):
        lost = [
            (place, observation.call)
            for place, observation in enumerate(step.observations)
            if observation.call and observation.result and observation.result.failure
            if observation.result.failure.kind == "unanswered"
        ]
        fields = fields_of(step.reply) if lost and agent.format.chat else None
        for place, call in lost[:_MOST_CALLS]:
            given = call.input if isinstance(call.input, str) else dump(call.input)
            spelled = shorten(f"{call.tool}({given})", 200)
            yield Finding(
                "call-unanswered",
                number,
                f"A call of {shorten(call.tool)} has no result",
                f"The log has the call {spelled} but no result for it, so the model never learned "
                "what came of it. Most servers refuse a request that leaves a call unanswered.",
                spelled,
                "Send one result for every call, even one that failed or was not run.",
                tidy_spans(c.name.span for c in fields.calls[place : place + 1]) if fields else (),
            )


def cut_off(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, step in enumerate(run.steps, 1):
        if not (agent.format.chat and is_cut_off(step.reply)):
            continue
        fields = fields_of(step.reply)
        texts = (
            [fields.reasoning, fields.content, *(call.arguments for call in fields.calls)]
            if fields
            else []
        )
        last = next((field for field in reversed(texts) if field.text), None)
        end = len(last.text) if last else 0
        yield Finding(
            "cut-off",
            number,
            "The token limit cut the reply off",
            f"finish_reason is “length”: the model had not finished. {_effect(step)}",
            last.text[-200:] if last else "",
            "Check finish_reason before reading a reply; raise the limit, or ask for less at once.",
            (last.to_reply((max(0, end - _LAST_WORDS), end)),) if last else (),
            _finished(step.reply, fields, run.steps[number : number + 1], number),
        )


def _effect(step: Step) -> str:
    if isinstance(step.decision, Finish):
        return "The loop took the fragment for the whole answer."
    if isinstance(step.decision, Act):
        return "The loop went on with the calls that were whole, and any others are lost."
    return "Nothing came of the fragment."


def _finished(reply: str, fields: Fields | None, later: Sequence[Step], number: int) -> str | None:
    """The lost words are known only if the model's next reply begins the same way."""
    again = fields_of(later[0].reply) if later and not is_cut_off(later[0].reply) else None
    if not (fields and again):
        return None
    if not fields.calls:
        begun = fields.content.text.strip()
        return later[0].reply if begun and again.content.text.startswith(begun) else None
    *whole, cut = (call.as_written for call in fields.calls)
    for call in again.calls:
        if call.name.text == cut.tool and call.arguments.text.startswith(str(cut.input)):
            return with_calls(reply, fields.content.text, [*whole, call.as_written], number)
    return None
