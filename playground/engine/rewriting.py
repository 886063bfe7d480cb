"""Rewrite a script into a format. What each reply is written in is read from the reply."""

from __future__ import annotations

from collections import Counter
from typing import Any

from react_core.agent import Format, Tools
from react_core.diagnostics.convert import convert
from react_core.diagnostics.review import review
from react_core.diagnostics.wrappers import get_format, strict_of
from react_core.errors import InputError
from react_core.formats import NAMES
from react_core.formats.native import is_message
from react_core.run import Malformed
from react_core.scenario.schema import ReactiveReply, Scenario


def rewritten_script(scenario: Scenario, name: str, tools: Tools) -> dict[str, Any]:
    """The replies in the format `name`, the formats they came from, and which ones changed."""
    if name not in NAMES:
        raise InputError(f"there is no format called {name}")
    target = get_format(name, "strict", scenario.thoughts)
    formats = [get_format(each, "strict", scenario.thoughts) for each in NAMES]
    readers = _readers([t for entry in scenario.replies for t in _texts(entry)], formats, tools)
    # An answer such as `Final Answer: 4` fits several formats, so the other replies decide.
    votes = Counter(format for listed in readers.values() for format in listed)
    sources: list[str] = []
    changed: set[int] = set()
    left_alone: set[int] = set()

    def rewritten(reply: str, number: int) -> str:
        candidates = sorted(readers[reply], key=lambda format: -votes[format])
        if target in candidates and _is_sound(reply, target, tools):
            return reply
        if scenario.reader == "forgiving":
            likeliest = max(candidates or formats, key=lambda format: votes[format])
            candidates.append(get_format(likeliest.name, "forgiving", scenario.thoughts))
        for source in candidates:
            if (result := convert(reply, source, target, tools, number)) not in (None, reply):
                sources.append(source.name)
                changed.add(number)
                return str(result)
        left_alone.update([] if target in candidates else [number])
        return reply

    def entry(reply: str | ReactiveReply, number: int) -> object:
        if isinstance(reply, str):
            return rewritten(reply, number)
        rules = [
            {**rule.model_dump(exclude_defaults=True), "reply": rewritten(rule.reply, number)}
            for rule in reply.rules
        ]
        return {"rules": rules, "default": rewritten(reply.default, number)}

    return {
        "replies": [entry(reply, number) for number, reply in enumerate(scenario.replies, 1)],
        "sources": list(dict.fromkeys(sources)),
        "changed": sorted(changed),
        "leftAlone": sorted(left_alone),
    }


def _texts(entry: str | ReactiveReply) -> list[str]:
    return [entry] if isinstance(entry, str) else [*(r.reply for r in entry.rules), entry.default]


def _readers(replies: list[str], formats: list[Format], tools: Tools) -> dict[str, list[Format]]:
    """The formats that accept each reply."""

    def accepts(format: Format, reply: str) -> bool:
        is_thought = reply.startswith("Thought")  # which only the sparse wrapper accepts
        read = format.parse if is_thought else strict_of(format).read
        return not isinstance(read(reply, tools), Malformed)

    in_text = {
        reply: [] if is_message(reply) else [f for f in formats if not f.chat and accepts(f, reply)]
        for reply in replies
    }
    # A chat format takes any text for an answer, but among labelled replies that is a faulty one.
    is_chat = any(map(is_message, replies)) or not any(in_text.values())
    return {
        reply: listed or [f for f in formats if f.chat and is_chat and accepts(f, reply)]
        for reply, listed in in_text.items()
    }


def _is_sound(reply: str, format: Format, tools: Tools) -> bool:
    return not review(format, tools, reply, format.parse(reply, tools), 1)
