"""Explain why a strict reader refused a reply, and write the reply as it should have been."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise

from react_core.agent import Tools
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.moves import Interpretation, ReplyFault, trimmed
from react_core.diagnostics.forgiving.normalise import as_keywords, as_text
from react_core.formats.base import StrictFormat, same
from react_core.json_text import Span
from react_core.messages import Call, edit_reply, parse_reply
from react_core.run import Act, Decision, Finish, Malformed

_RANK = {kind: rank for rank, kind in enumerate(FAULTS)}
_MOST_SPANS = 50
_LONGEST_DETAIL = 40
_STEP_NUMBER = re.compile(r"(?:Thought|Action) (\d{1,9}):")
_LABEL_COLON = re.compile(r"(Action(?: \d+)?(?: Input)?|Answer|Observation|Follow up|answer is):")
_TAG_OR_FENCE = re.compile(r"<(/?(?:tool|tool_input|final_answer|observation))>|```\w*")


def diagnose(
    format: StrictFormat, reply: str, tools: Tools, refusal: Malformed, reading: Interpretation
) -> Malformed:
    """A reader that explains its own refusal has the last word."""
    fault = cause(reading, format) or _beside_the_move(reply, reading, format)
    title, hint = describe_fault(fault, format)
    alike = [
        span for each in (fault, *reading.faults) if each.kind == fault.kind for span in each.spans
    ]
    fix, spans = correct(format, reply, reading, tools), tidy_spans(refusal.spans or alike)
    if refusal.hint:
        title, hint = refusal.title or FAULTS["no-match"].title, refusal.hint
    return Malformed(refusal.code, spans, hint, title, fix)


def _beside_the_move(reply: str, reading: Interpretation, format: StrictFormat) -> ReplyFault:
    """The cause of a refusal that is no fault of the move itself."""
    start, end = reading.chosen.span if reading.chosen else (0, len(reply))
    rest = trimmed(reply, end, end + len(reply[end:].partition("\n")[0]))
    if rest[0] < rest[1] and "text-after" in format.refuses:
        return ReplyFault("text-after", (rest,), reply[slice(*rest)])
    if reading.chosen and format.json_in_text:
        return ReplyFault("around-the-json", (trimmed(reply, 0, start or len(reply)),))
    return ReplyFault("no-match", (trimmed(reply, 0, len(reply)),))


def cause(reading: Interpretation, format: StrictFormat) -> ReplyFault | None:
    """The first-listed fault among those that stop this format's strict reader."""
    fatal = [f for f in reading.faults if FAULTS[f.kind].universal or f.kind in format.refuses]
    return min(fatal, key=lambda fault: _RANK[fault.kind], default=None)


def describe_fault(fault: ReplyFault, format: StrictFormat) -> tuple[str, str]:
    """A title and a sentence."""
    kind = FAULTS[fault.kind]
    sentence = fill(kind.sentence, fault, format)
    return fill(kind.title, fault, format), sentence.removesuffix(".") + "."


def fill(template: str, fault: ReplyFault, format: StrictFormat) -> str:
    is_quoted = fault.kind not in ("cut-off", "json-syntax")
    detail = shorten(fault.detail) if is_quoted else fault.detail
    call = re.split(",? or ", format.usage)[0]
    return template.format(detail=detail, format=format.name, usage=format.usage, call=call)


def shorten(text: str, limit: int = _LONGEST_DETAIL) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def tidy_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Sorted, with none empty or overlapping, and at most `_MOST_SPANS`."""
    ordered = sorted({span for span in spans if span[0] < span[1]})[:_MOST_SPANS]
    apart = [(start, min(end, after)) for (start, end), (after, _) in pairwise(ordered)]
    return tuple(span for span in [*apart, *ordered[-1:]] if span[0] < span[1])


def correct(
    format: StrictFormat, reply: str, reading: Interpretation, tools: Tools, number: int = 0
) -> str | None:
    """The least changed reply that the strict reader reads as the model meant it."""
    if reading.meant is None:
        return None
    number = number or (int(found[1]) if (found := _STEP_NUMBER.search(reply)) else 1)
    meant, thought = with_inputs_for(format, reading.meant, tools), reading.thought
    before = reply[: reading.moves[0].span[0]] if reading.moves else ""
    labelled = format.spell_thought(thought, number)
    is_plain = before.split() in (thought.split(), labelled.split())
    least = None
    if format.chat and isinstance(meant, Act):
        least = with_calls(reply, thought, meant.calls, number)
    elif not format.chat and is_plain and before.endswith("\n"):
        least = before + (format.spell(meant, "", number) or "")
    for fix in chain([least], spellings(format, meant, thought, number)):
        if fix and fix != reply and same(format.read(fix, tools), meant):
            return fix
    return None


def with_calls(reply: str, text: str, calls: Sequence[Call], number: int) -> str:
    """The native reply with this text and these calls. A missing or repeated id is replaced."""
    taken = {call.id for call in calls}
    by_id: dict[str, Call] = {}
    for place, call in enumerate(calls, 1):
        if not call.id or call.id in by_id:
            ids = (f"call_{number}_{n}" for n in count(place))
            call = replace(call, id=next(id for id in ids if id not in taken))
            taken.add(call.id)
        by_id[call.id] = call
    message = parse_reply(reply)
    return edit_reply(
        reply,
        text=message.text if message.text.strip() == text else text,
        calls=tuple(by_id.values()),
        # Where the calls were not under `tool_calls`, an unknown key may be what held them.
        other=message.other if message.calls else {},
    )


def spellings(
    format: StrictFormat, decision: Act | Finish, thought: str, number: int
) -> Iterator[str | None]:
    """With the thought as it is, then with nothing in it that looks like syntax, then without."""
    yield format.spell(decision, thought, number)
    harmless = _TAG_OR_FENCE.sub(lambda match: match[1] or "", _LABEL_COLON.sub(r"\1", thought))
    if format.json_in_text:
        harmless = re.sub(r"[][{}]", "", harmless)
    yield format.spell(decision, harmless.strip(), number)
    yield format.spell(decision, "", number)


def with_inputs_for(format: StrictFormat, decision: Act | Finish, tools: Tools) -> Act | Finish:
    """The same decision, with its inputs in the form that this format carries."""
    if isinstance(decision, Finish):
        return decision
    reshape = as_keywords if format.chat else as_text
    return Act(tuple(replace(c, input=reshape(c.tool, c.input, tools)) for c in decision.calls))


def equivalent(one: Decision | None, other: Decision | None, tools: Tools) -> bool:
    """The same but for blank space at the ends, and for whether a lone argument is named."""
    return _comparable(one, tools) == _comparable(other, tools)


def _comparable(decision: Decision | None, tools: Tools) -> object:
    if isinstance(decision, Finish):
        return decision.answer.strip()
    if not isinstance(decision, Act):
        return decision
    inputs = [(call.tool, as_text(call.tool, call.input, tools)) for call in decision.calls]
    return [(tool, given.strip() if isinstance(given, str) else given) for tool, given in inputs]
