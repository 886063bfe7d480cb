"""Read untrusted JSON, and build a message from its parts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeAlias

from react_core.json_text import dump
from react_core.logs.logged import LoggedMessage
from react_core.messages import Call

Json: TypeAlias = dict[str, Any]
Item: TypeAlias = Mapping[str, Any]
"""A message, or a part of one, in its provider's shape. Any value may be of the wrong type."""
Messages: TypeAlias = list[LoggedMessage]

_ROLES = {"developer": "system", "human": "user", "function": "tool"}
_ROLES |= dict.fromkeys(("model", "ai"), "assistant")
_FINISH_REASONS = {
    **dict.fromkeys(("end_turn", "stop_sequence"), "stop"),
    **dict.fromkeys(("tool_use", "tool_call"), "tool_calls"),
    **dict.fromkeys(("max_tokens", "max_output_tokens", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("refusal", "safety"), "content_filter"),
}
_TOKEN_KEYS = (
    ("input_tokens", "output_tokens"),
    ("prompt_tokens", "completion_tokens"),
    ("inputTokens", "outputTokens"),
    ("promptTokenCount", "candidatesTokenCount"),
    ("input", "output"),
)
# Anthropic leaves these out of its count of input.
_CACHE_KEYS = ("cache_read_input_tokens", "cache_creation_input_tokens")
_MEDIA = ("image", "image_url", "audio", "video", "file", "document", "refusal")
_MEDIA_KEYS = {"source", "data", "base64", "input_audio", "file_id", "file_data", "file_url"}


def words(role: object, text: object = "") -> LoggedMessage:
    return LoggedMessage(text_of(role), text_of(text))


def thought(text: object) -> LoggedMessage:
    return LoggedMessage("assistant", reasoning=text_of(text))


def tool_call(name: object, given: object, id: object = "", extra: object = None) -> LoggedMessage:
    call = Call(text_of(name), "{}" if given is None else text_of(given), text_of(id), extra)
    return LoggedMessage("assistant", calls=(call,))


def tool_result(given: object, id: object, tool: object = "", failed: Any = False) -> LoggedMessage:
    text = "[]" if given == [] else content_text(given)
    return LoggedMessage("tool", text, call_id=text_of(id), tool=text_of(tool), failed=bool(failed))


def merge_parts(
    parts: Iterable[LoggedMessage], role: str, why: object = "", model: object = "", **more: Any
) -> Messages:
    """Join neighbouring parts that have one role. A final reply gets the other arguments.

    This can give several messages, since a tool that the provider runs returns inside the reply.
    """
    messages: Messages = []
    for own_role, group in groupby(parts, lambda part: part.role):
        own = list(group)
        messages += own if own_role == "tool" else [join_messages(own)]
    *first, last = messages or [words(role)]
    if last.role == "assistant":
        last = replace(last, finish_reason=finish_reason(why), model=text_of(model), **more)
    return [*first, last]


def join_messages(parts: Sequence[LoggedMessage], separator: str = "") -> LoggedMessage:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[-1],
        text=separator.join([part.text for part in parts if part.text]),
        calls=tuple([call for part in parts for call in part.calls]),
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
    if made and (tokens := tokens_in(usage)):
        made[-1] = replace(made[-1], tokens=tokens)
    return made


def finish_reason(word: object) -> str:
    """In OpenAI's words."""
    return _FINISH_REASONS.get(word := text_of(word).lower(), word)


def role_of(item: Item) -> str:
    role = text_of(item.get("role")).strip().lower()
    return _ROLES.get(role, role)


def text_of(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else dump(value)


def content_text(content: object) -> str:
    """A part that is not text, such as an image, is shown as its type in brackets."""
    parts = dicts_in(content)
    if parts == content and all(_is_content_part(part) for part in parts):
        return "".join([part_text(part) for part in parts])
    return text_of(content)


def part_text(part: Item) -> str:
    text = part.get("text") or part.get("refusal") or part.get("text", f"[{part.get('type')}]")
    return text_of(text)


def _is_content_part(part: Item) -> bool:
    """Having a `type` is not enough, since a tool may return a list of such objects."""
    kind = text_of(part.get("type")).removeprefix("input_").removeprefix("output_")
    if kind.endswith("text"):
        return "text" in part
    return kind in _MEDIA and not part.keys().isdisjoint({*_MEDIA_KEYS, *_MEDIA})


def tokens_in(usage: object) -> tuple[int, ...]:
    """The input and output tokens in any provider's `usage`, or nothing."""
    numbers = ((key, n) for key, n in as_dict(usage).items() if type(n) in (int, float))
    counts = {key: int(n) for key, n in numbers if 0 <= n < 1e15}
    for read, written in _TOKEN_KEYS:
        if read in counts and written in counts:
            return counts[read] + sum(counts.get(key, 0) for key in _CACHE_KEYS), counts[written]
    return ()


def as_dict(value: object) -> Item:
    return value if isinstance(value, dict) else {}


def dicts_in(value: object) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
