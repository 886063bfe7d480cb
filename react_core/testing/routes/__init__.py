"""The APIs that the stand-in serves: what each refuses, and how it writes a reply.

An error that a provider has too is in that provider's words, since agents match on them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Protocol

from react_core.json_text import dump
from react_core.logs.providers.common import Json
from react_core.messages import Message
from react_core.trace import CHARACTERS_PER_TOKEN

_LONGEST_FRAGMENT = 24
# OpenAI's code for a prompt that is too long.
OVERFLOW = "context_length_exceeded"


@dataclass(eq=False)
class HttpError(Exception):
    message: str
    status: int = 400
    param: str | None = None
    code: str | None = None
    retry_after: float | None = None


class Rejected(HttpError):
    """The real provider would refuse this request too."""


class Impossible(HttpError):
    """The real provider could not send this reply."""


@dataclass(frozen=True, slots=True)
class Completion:
    """A reply that the stand-in sends, with the rest of what a response says."""

    reply: Message
    number: int
    request: Json
    # The stop sequence at which the reply was cut, if it was.
    stop_sequence: str | None = None
    # Whether the reply's text is the model's reason for declining.
    declines: bool = False
    usage: tuple[int, int] | None = None

    @property
    def model(self) -> str:
        return str(self.request.get("model") or "stand-in")

    @property
    def tokens(self) -> tuple[int, int]:
        """Those read and those written."""
        written = self.reply.text + "".join(call.arguments for call in self.reply.calls)
        return self.usage or (count_tokens(self.request), count_tokens(written))


class Route(Protocol):
    """One of this package's modules."""

    def check(self, request: Json, stored: Mapping[str, Sequence[str]]) -> None:
        """Raises HttpError. `stored` has the call ids of each response and conversation."""

    def response(self, completion: Completion) -> Json: ...

    def stream(self, completion: Completion) -> Iterator[str]:
        """The response as server-sent events."""

    def error(self, error: HttpError) -> Json: ...


def count_tokens(sent: str | Json) -> int:
    return ceil(len(sent if isinstance(sent, str) else dump(sent)) / CHARACTERS_PER_TOKEN)


def fragments(text: str) -> list[str]:
    """At least two, so that a stream can be cut in the middle."""
    size = min(ceil(len(text) / 2), _LONGEST_FRAGMENT) or 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def named_event(data: Json) -> str:
    return f"event: {data['type']}\ndata: {dump(data)}\n\n"


def unsupported(what: str) -> HttpError:
    return HttpError(f"The stand-in does not support {what}.")


def messages_in(request: Json) -> list[Json]:
    messages = request.get("messages")
    if not (isinstance(messages, list) and messages):
        raise Rejected("`messages` must be a list that is not empty.", param="messages")
    for place, message in enumerate(messages):
        if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
            raise Rejected(f"`messages[{place}]` must be an object with a `role`.")
    return messages
