"""A prompt that dictates every step, which leaves an agent nothing to decide."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from playground.teaching.prompts.outline import Outline, Passage, words
from playground.teaching.prompts.tool_list import ToolList

_SEVERAL = 3
_IN_TURN = re.compile(
    r"\b(?:start by|begin by|first|second|third|then|next|after that|afterwards"
    r"|finally|last(?:ly|,))(?!\w)"
)
_NEXT_STEP = re.compile(rf"{_IN_TURN.pattern}|, ")
_LEAVES_A_CHOICE = re.compile(
    r"\b(?:if|unless|depend\w*|decide|choose|pick|whichever|needed|necessary|repeat|until|may"
    r"|otherwise|think|thought|reason|observation|prefer|when)\b"
    r"|^\W*(?:\d+\W+)?(?:never|do not|don't|only)\b"
)
_INSISTS = re.compile(r"\b(?:exact(?:ly)?|in (?:this |that )?order|deviate|always follow)\b")
_IN_ORDER = re.compile(
    r"\b(?:(?:in|this|following|exact) (?:order|sequence)|one after (?:the |an)other)\b"
    r"(?! to| of)[^:]{0,30}:"
)
_CALLS = re.compile(r"\b(?:call|calling|run|invoke)\b")
_WORD = re.compile(r"[\w-]+")


def dictated_steps(prompt: Outline, tools: ToolList) -> Passage | None:
    """The first of several steps in a fixed order, two or more of which each name a call."""
    # A step may say "search" for web_search, or "read" for read_file.
    names = tools.names | {part for name in tools.names for part in re.split("[_ ]", name)}
    insists = any(
        "step" in (text := words(sentence)) and _INSISTS.search(text)
        for sentence in prompt.sentences
    )
    for first, steps in (*_in_lists(prompt, tools), *_in_prose(prompt.sentences)):
        if len(steps) < _SEVERAL or any(_LEAVES_A_CHOICE.search(step) for step in steps):
            continue
        calls = [s for s in steps if _CALLS.search(s) or not names.isdisjoint(_WORD.findall(s))]
        if len(calls) >= 2 or insists:
            return first
    return None


def _in_lists(prompt: Outline, tools: ToolList) -> Iterator[tuple[Passage, list[str]]]:
    def is_step(index: int) -> bool:
        line = prompt.lines[index]
        return bool(line.bullet) and line.start not in tools.entries

    for listed, group in groupby(range(len(prompt.lines)), is_step):
        if listed:
            places = list(group)
            lines = [prompt.lines[index] for index in places]
            # Bullets have no order, unless the line above them says so.
            if not (places[0] and _IN_ORDER.search(words(prompt.lines[places[0] - 1]))):
                lines = [line for line in lines if any(map(str.isdigit, line.bullet))]
            if lines:
                yield lines[0], [words(line) for line in lines]


def _in_prose(sentences: Sequence[Passage]) -> Iterator[tuple[Passage, list[str]]]:
    def is_step(sentence: Passage) -> bool:
        text = words(sentence)
        return bool(_IN_TURN.search(text) or re.match(r"step \d", text))

    for sentence in sentences:
        if lead := _IN_ORDER.search(text := words(sentence)):
            yield sentence, text[lead.end() :].split(", ")
    for ordered, group in groupby(sentences, is_step):
        if ordered:
            told = list(group)
            steps = [step for sentence in told for step in _NEXT_STEP.split(words(sentence))]
            # "Do this first" sets a priority. It takes a later step to make a sequence.
            if any(set(_IN_TURN.findall(words(sentence))) != {"first"} for sentence in told):
                yield told[0], [step for step in steps if len(step.split()) > 1]
