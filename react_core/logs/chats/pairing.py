"""Give each result of a reply to the call that it answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from react_core.logs.chats.chat import Entry
from react_core.logs.logged import literal
from react_core.logs.providers.message import Message, ToolCall, mapping, text_of

_MOST_COMPARED = 20
# What a call and its result have in common, the surest first.
_LINKS: tuple[tuple[Callable[[ToolCall], str], Callable[[Message], str]], ...] = (
    (lambda call: call.id, lambda result: result.call_id),
    (lambda call: call.name, lambda result: result.tool),
    (lambda call: "any", lambda result: "" if result.tool else "any"),
)


class Pairing(NamedTuple):
    # For each call, in order.
    results: list[Entry | None]
    strays: list[Entry]
    guessed: bool


def pair(calls: Sequence[ToolCall], results: list[Entry]) -> Pairing:
    """Results may come in any order. Those that nothing tells apart answer their calls in turn."""
    placed: list[Entry | None] = [None] * len(calls)
    strays: list[Entry] = []
    guessed = False
    for of_call, of_result in _LINKS:
        waiting, offered = defaultdict(list), defaultdict(list)
        for place, call in enumerate(calls):
            if placed[place] is None:
                waiting[of_call(call)].append(place)
        for entry in results:
            offered[of_result(entry.message)].append(entry)
        results = []
        for link, entries in offered.items():
            places = waiting.get(link) if link else None
            if not places:
                results += entries
                continue
            if len(entries) < len(places):
                guessed, places = True, _likeliest(calls, places, entries)
            for place, entry in zip(places, entries, strict=False):
                placed[place] = entry
            strays += entries[len(places) :]
    return Pairing(placed, strays + results, guessed)


def _likeliest(calls: Sequence[ToolCall], places: list[int], entries: list[Entry]) -> list[int]:
    """With too few results for the calls, each goes to the call whose arguments it mentions."""
    if len(places) > _MOST_COMPARED:
        return places
    values = {
        place: [text_of(v).lower() for v in mapping(literal(calls[place].arguments)).values()]
        for place in places
    }
    chosen = []
    for entry in entries:
        text = entry.message.text[:2_000].lower()
        best = max(values, key=lambda place: sum([value in text for value in values[place]]))
        chosen.append(best)
        del values[best]
    return chosen
