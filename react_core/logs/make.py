"""Make the messages that a reader gives, from values of any type, and join them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from react_core.logs.logged import End, LoggedMessage, Messages
from react_core.logs.providers.common import as_dict, content_text, text_of
from react_core.messages import Call
from react_core.run import MarkKind

_FINISH_REASONS = {
    **dict.fromkeys(("end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("tool_use", "tool_call"), "tool_calls"),
    **dict.fromkeys(("max_tokens", "max_output_tokens", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("refusal", "safety"), "content_filter"),
}
_COUNT = re.compile(r"(\d{1,15})(?:\.0+)?")
_TOKEN_KEYS = (
    ("input_tokens", "output_tokens"),
    ("prompt_tokens", "completion_tokens"),
    ("inputTokens", "outputTokens"),
    ("promptTokenCount", "candidatesTokenCount"),
    ("input", "output"),
)
# Anthropic leaves these out of its count of input.
_CACHE_KEYS = ("cache_read_input_tokens", "cache_creation_input_tokens")


def words(role: object, text: object = "") -> LoggedMessage:
    return LoggedMessage(text_of(role), text_of(text))


def thought(text: object) -> LoggedMessage:
    return LoggedMessage("assistant", reasoning=text_of(text))


def call(name: object, given: object, id: object = "", extra: object = None) -> LoggedMessage:
    made = Call(text_of(name), "{}" if given is None else text_of(given), text_of(id), extra)
    return LoggedMessage("assistant", calls=(made,))


def result(given: object, id: object, tool: object = "", failed: Any = False) -> LoggedMessage:
    text = "[]" if given == [] else content_text(given)
    return LoggedMessage("tool", text, call_id=text_of(id), tool=text_of(tool), failed=bool(failed))


def unknown_result(call_id: str, texts: list[str]) -> LoggedMessage:
    """For a call whose result the log leaves out, or has among `texts` with no sign of where."""
    which = "which of this output is this call's" if texts else "this call's result"
    text = "\n".join([f"[The log does not show {which}.]", *texts])
    return LoggedMessage("tool", text, call_id=call_id, refused=False, mark="unknown")


def mark(kind: MarkKind, *texts: str) -> LoggedMessage:
    return LoggedMessage("mark", "\n".join(filter(None, texts)), mark=kind)


def sub_agent(messages: list[LoggedMessage]) -> LoggedMessage:
    """One mark for all that a sub-agent was told, called and got back."""
    said = []
    for message in messages:
        said.append(message.text and f"{message.mark or message.role}: {message.text}")
        said += [f"call: {each.tool} {each.arguments}" for each in message.calls]
    return mark("sub-agent", *said)


def end(how: End) -> LoggedMessage:
    return LoggedMessage("end", end=how)


def submitted(answer: str) -> LoggedMessage:
    return end(End("submitted", "The agent submitted its work with its last call.", answer))


def merged(
    parts: Iterable[LoggedMessage], role: str, why: object = "", model: object = "", **more: Any
) -> Messages:
    """Join neighbouring parts that have one role. A final reply gets the other arguments.

    This can give several messages, since a tool that the provider runs returns inside the reply.
    """
    messages: Messages = []
    for own_role, group in groupby(parts, lambda part: part.role):
        own = list(group)
        messages += own if own_role == "tool" else [joined(own)]
    *first, last = messages or [words(role)]
    if last.role == "assistant":
        last = replace(last, finish_reason=finish_reason(why), model=text_of(model), **more)
    return [*first, last]


def joined(parts: Sequence[LoggedMessage], separator: str = "") -> LoggedMessage:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[-1],
        text=separator.join([part.text for part in parts if part.text]),
        calls=tuple([each for part in parts for each in part.calls]),
        reasoning="\n".join([part.reasoning for part in parts if part.reasoning]),
        finish_reason=next((p.finish_reason for p in reversed(parts) if p.finish_reason), ""),
        tokens=next((part.tokens for part in reversed(parts) if part.tokens), ()),
        lines=parts[0].lines,
    )


def logged(messages: Messages | None, usage: object = None, lines: Sequence[int] = ()) -> Messages:
    """The messages of one item of a log. Words that came beside a result start no new run."""
    made = [replace(message, lines=lines) if lines else message for message in messages or ()]
    if any(message.role == "tool" for message in made):
        made = [replace(m, role="mark", mark="message") if m.role == "user" else m for m in made]
    if made and (counts := tokens(usage)):
        made[-1] = replace(made[-1], tokens=counts)
    return made


def finish_reason(word: object) -> str:
    """In OpenAI's words."""
    return _FINISH_REASONS.get(word := text_of(word).lower(), word)


def tokens(usage: object) -> tuple[int, ...]:
    """The input and output tokens in any provider's `usage`, or nothing."""
    numbers = ((key, _COUNT.fullmatch(str(n))) for key, n in as_dict(usage).items())
    counts = {key: int(number[1]) for key, number in numbers if number}
    for read, written in _TOKEN_KEYS:
        if read in counts and written in counts:
            return counts[read] + sum(counts.get(key, 0) for key in _CACHE_KEYS), counts[written]
    return ()
