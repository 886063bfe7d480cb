"""Work out, from one request and the next, what an agent told the model about a reply."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from react_core.logs.labels import observation_in
from react_core.logs.providers.message import Message, objects
from react_core.logs.providers.outgoing import Json, Outgoing
from react_core.logs.providers.reading import history_of, read_item

# Words after an observation that prompt the next reply.
_PROMPTING = re.compile(r"\nThought(?: \d+)?:\Z")


@dataclass(frozen=True, slots=True)
class Exchange:
    request: Json
    # The reply as the script has it, and as it was sent. None if the request was refused.
    written: str
    reply: Outgoing | None


def messages_of(request: Json) -> list[Message]:
    return [message for item in objects(history_of(request)) for message in read_item(item) or ()]


def response_to(exchange: Exchange, request: Json) -> list[Message]:
    """What the next request has that is new, and is not the model's own.

    Agents rewrite, drop and trim what the model said, so the reply is not looked for first.
    """
    before, after = _without_prompt(exchange.request), _without_prompt(request)
    replies = [place for place, message in enumerate(after) if message.role == "assistant"]
    if request.get("previous_response_id") or request.get("conversation"):
        new = after
    elif _said(after[: len(before)]) == _said(before):
        new = after[len(before) :]
    elif replies:
        new = after[replies[-1] :]
    elif exchange.reply and before and after:
        return _in_one_prompt(before[-1].text, exchange.reply.content.strip(), after[-1])
    else:
        new = after
    return [_unlabelled(message) for message in new if message.role != "assistant"]


def _without_prompt(request: Json) -> list[Message]:
    """The system prompt may change at each step, as it does when it tells the time."""
    messages = messages_of(request)
    first = next((n for n, message in enumerate(messages) if message.role != "system"), 0)
    return messages[first:]


def _said(messages: list[Message]) -> list[tuple[str, str, str]]:
    return [(message.role, message.text, message.call_id) for message in messages]


def _in_one_prompt(before: str, reply: str, after: Message) -> list[Message]:
    """A text agent sends its whole transcript as one message, which grows."""
    grown = after.text.removeprefix(before.rstrip())
    if reply and reply in grown:
        split = grown.rpartition if grown == after.text else grown.partition
        grown = split(reply)[2]
    text = _PROMPTING.sub("", grown.strip()).strip()
    return [_unlabelled(Message(after.role, text))] if text else []


def _unlabelled(message: Message) -> Message:
    labelled = message.role == "user" and observation_in(message.text)
    return replace(message, text=labelled[1]) if labelled else message
