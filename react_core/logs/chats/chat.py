"""A chat as a log shows it, and how the several that a program printed of one run are joined."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from react_core.agent import Tool
from react_core.logs.logged import Crash, check_room
from react_core.logs.providers.message import Message, joined


class Entry(NamedTuple):
    message: Message
    lines: list[int]


@dataclass(slots=True)
class Chat:
    entries: list[Entry] = field(default_factory=list)
    # False for messages that stand alone, such as one to a line.
    listed: bool = True
    tools: list[Tool] = field(default_factory=list)
    instructions: str = ""
    model: str = ""
    right_answer: str | None = None
    crash: Crash | None = None
    # Whether the words after a cut-off answer are the agent's, and not a new question.
    refuses_cut_off: bool = False
    # Whether it is one of a thread's saved states, which are listed latest first.
    is_snapshot: bool = False
    # Whether its last messages came on their own, so that the whole may yet be shown again.
    was_continued: bool = False
    notes: list[str] = field(default_factory=list)
    # Lines that belong to the chat, and to none of its messages.
    lines: list[int] = field(default_factory=list)

    def replies_joined(self) -> list[Entry]:
        """The entries, with the items of each reply made one message."""
        entries: list[Entry] = []
        for partial, group in groupby(self.entries, lambda entry: entry.message.partial):
            items = list(group)
            entries += [joined_entries(items)] if partial else items
        return entries

    def take_in(self, later: Chat) -> bool:
        """Add a chat that goes on from this one, or that repeats it and then goes on."""
        if self.crash:
            return False
        if continued := self._is_continued_by(later):
            self.entries += later.entries
        elif later.listed:
            own, theirs = self.replies_joined(), later.replies_joined()
            pairs = zip(own, theirs, strict=False)
            # Otherwise, one that adds nothing is another run that went the same way.
            is_same_run = len(theirs) + self.was_continued > len(own) or later.is_snapshot
            if not is_same_run or any(_gist(one) != _gist(other) for one, other in pairs):
                return False
            # A reply as it first came has its finish reason, which is not sent back.
            self.entries = own + theirs[len(own) :]
            self.lines += [line for entry in theirs[: len(own)] for line in entry.lines]
        else:
            return False
        self.was_continued = continued
        self.tools = later.tools or self.tools
        self.instructions = later.instructions or self.instructions
        self.model = later.model or self.model
        self.right_answer = later.right_answer or self.right_answer
        self.crash = later.crash
        self.lines += later.lines
        return True

    def _is_continued_by(self, later: Chat) -> bool:
        if not self.listed and not later.listed:
            return True
        last = self.entries[-1].message
        answered = last.role == "assistant" and not last.calls and not last.partial
        return not answered and all(entry.message.role != "user" for entry in later.entries)


def without_repeats(chats: Iterable[Chat]) -> list[Chat]:
    """A stream of states, of updates or of requests shows one run many times over."""
    kept: list[Chat] = []
    for chat in chats:
        if not (kept and kept[-1].take_in(chat)):
            check_room(kept)
            kept.append(chat)
    return kept


def joined_entries(entries: list[Entry]) -> Entry:
    message = joined([entry.message for entry in entries], "\n")
    return Entry(message, [line for entry in entries for line in entry.lines])


def _gist(entry: Entry) -> object:
    message = entry.message
    return message.role, message.text, message.call_id, [(c.name, c.id) for c in message.calls]
