"""Make one chat of a stream of states, updates or requests, which shows it many times over."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from react_core.agent import Tool
from react_core.logs import labels, make
from react_core.logs.logged import Crash, LoggedMessage, Messages, check_run_count
from react_core.logs.providers import instructions_of, tools_of
from react_core.logs.providers.common import Item, text_of


@dataclass(slots=True)
class Chat:
    """The messages of one conversation, and what the log says beside them."""

    messages: Messages = field(default_factory=list)
    # Where it starts. This also stands for a message that has no lines of its own.
    line: int = 0
    tools: list[Tool] = field(default_factory=list)
    instructions: str = ""
    model: str = ""
    expected_answer: str | None = None
    crash: Crash | None = None
    notes: list[str] = field(default_factory=list)
    # Whether a user message after a cut-off answer is the agent's refusal, and no new question.
    refuses_cut_off: bool = False
    # Whether its program is unknown, so that what may be a call in an unknown form is refused.
    is_anonymous: bool = False
    # False for messages that stand alone, such as one to a line.
    is_list: bool = True
    # Whether it is one of a thread's saved states, which are listed latest first.
    is_snapshot: bool = False
    # Whether its last messages were printed alone, so that the whole list may follow.
    was_continued: bool = False

    @classmethod
    def of_request(cls, request: Item) -> Chat:
        """With the tools, instructions and so on of a request, and none of its messages."""
        error = request.get("traceback") or request.get("exception") or request.get("error")
        return cls(
            tools=tools_of(request),
            instructions=instructions_of(request),
            model=model if isinstance(model := request.get("model"), str) else "",
            expected_answer=text_of(request.get("gt_answer")) or None,
            crash=labels.crash_in(error) if isinstance(error, str) else None,
        )

    def absorb(self, later: Chat) -> bool:
        """Add a chat that continues this one, or that repeats it and then continues."""
        last, has_question = self.messages[-1], any(m.role == "user" for m in later.messages)
        answered = last.role == "assistant" and not last.calls and not last.partial
        continued = not (self.is_list or later.is_list) or not (answered or has_question)
        if self.crash or not (continued or later.is_list):
            return False
        if continued:
            self.messages += later.messages
        else:
            own, theirs = with_whole_replies(self.messages), with_whole_replies(later.messages)
            pairs = zip(own, theirs, strict=False)
            # A repeat that adds nothing is another run that went the same way.
            is_same_run = len(theirs) + self.was_continued > len(own) or later.is_snapshot
            if not is_same_run or any(_identity(one) != _identity(other) for one, other in pairs):
                return False
            # The first copy of a reply is kept, because only it has the finish reason.
            self.messages = own + theirs[len(own) :]
        self.was_continued, self.crash = continued, later.crash
        for name in ("tools", "instructions", "model", "expected_answer"):
            setattr(self, name, getattr(later, name) or getattr(self, name))
        return True

    def resume(self, later: Chat) -> bool:
        """Add a request whose history was trimmed or summarised, but has this chat's last calls."""
        last = next((m for m in reversed(self.messages) if m.calls), LoggedMessage(""))
        for place, message in enumerate(later.messages[:-1]):
            if last.calls and last.calls[0].id and _identity(message) == _identity(last):
                at = len(self.messages) - self.messages[::-1].index(last)
                self.messages[at:] = later.messages[place + 1 :]
                said = "The history that was sent here is not the whole run so far."
                self.messages.insert(-1, make.mark("compaction", said))
                return True
        return False


def merge_repeats(chats: Iterable[Chat]) -> list[Chat]:
    kept: list[Chat] = []
    for chat in chats:
        if not (kept and kept[-1].absorb(chat)):
            check_run_count(kept)
            kept.append(chat)
    return kept


def with_whole_replies(messages: Messages) -> Messages:
    """Some APIs give a reply as several items, which are joined here."""
    whole: Messages = []
    for partial, group in groupby(messages, lambda message: message.partial):
        parts = list(group)
        whole += [make.joined(parts, "\n")] if partial else parts
    return whole


def _identity(message: LoggedMessage) -> object:
    """What stays the same each time that a program prints a message."""
    return message.role, message.text, message.call_id, [(c.tool, c.id) for c in message.calls]
