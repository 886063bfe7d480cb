"""Which tool a name plainly stands for. A near miss is never mended: that would be a guess."""

from __future__ import annotations

import re

from react_core.agent import Tools
from react_core.diagnostics.forgiving.moves import Move
from react_core.diagnostics.forgiving.values import is_placeholder

_DRESSING = " \t\r\n*`'\"“”‘’[]<>().,:;"
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_NOTHING = re.compile(
    r"(?:none|null|nil|n/?a|nothing|not (?:needed|required|applicable|necessary)"
    r"|no(?:[ _-](?:further |more )?(?:action|tool|op)s?\w*|$)|[-–—]+$)(?!\w)",
    re.IGNORECASE,
)
_FINISH = re.compile(r"finish|(?:final[ _-]?)?answer|final(?:[ _]response)?", re.IGNORECASE)
# The only words that may stand before a tool's name, and those that may come next after it.
_BEFORE = re.compile(
    r"(?:(?:i|we|ll|will|should|need|to|let|s|me|now|use|using|call|calling|run|invoke|the|tool"
    r"|function|am|m|going|must|want|first|next|try) )*"
)
_AFTER = ("tool", "function", "action", "to", "for", "with", "again", "the")
_DOUBT = {"or", "not", "no", "never", "instead", "maybe", "unless"}
_LONGEST_PHRASE = 200


def tool_named(name: str, tools: Tools) -> str | None:
    """The tool with this name, give or take letter case, separators, markup and a namespace."""
    if name in tools:
        return name
    key = _key(name.strip(_DRESSING + "_"))
    for spelling in (key, re.sub(r"^(?:functions|tools|defaultapi)\.|(?:tool|\.call)$", "", key)):
        matches = [tool for tool in tools if _key(tool) == spelling]
        if len(matches) == 1:
            return matches[0]
    return None


def _key(name: str) -> str:
    return re.sub(r"[ _\\-]", "", name.lower())


def tool_in_phrase(phrase: str, tools: Tools) -> str | None:
    """The tool in words such as "Use the search tool", if they can mean no other."""
    if len(phrase) > _LONGEST_PHRASE:
        return None
    words = _WORD.findall(phrase.lower())
    named = [(place, tool) for place, word in enumerate(words) if (tool := tool_named(word, tools))]
    if len({tool for _, tool in named}) != 1 or _DOUBT.intersection(words):
        return None
    place, tool = named[0]
    before, after = "".join(f"{word} " for word in words[:place]), words[place + 1 :]
    has_aside = re.search(rf"{re.escape(words[place])}\W*(?:[(\[\n#:]| [-–—] )", phrase.lower())
    fits = _BEFORE.fullmatch(before) and (not after or after[0] in _AFTER or has_aside)
    return tool if fits else None


def tool_before_input(line: str, tools: Tools) -> str | None:
    """The first word of a line such as `price apple`, if the rest can only be that tool's input."""
    first, _, rest = line.partition(" ")
    words = _WORD.findall(rest[:_LONGEST_PHRASE].lower())
    if not (words and tool_named(first, tools)) or tool_named(line, tools) or "[" in line:
        return None
    is_choice = words[0] in (*_DOUBT, "and", "then") or tool_named(words[0], tools)
    is_about_the_tool = words[0] in _AFTER and (words[0] != "for" or len(words) == 1)
    return None if is_choice or is_about_the_tool else first


def is_finish(name: str, tools: Tools) -> bool:
    return name not in tools and bool(_FINISH.fullmatch(name.strip(_DRESSING)))


def is_nothing(name: str, tools: Tools) -> bool:
    return name not in tools and bool(_NOTHING.match(name.strip(_DRESSING + "_")))


def settle_name(move: Move, tools: Tools) -> None:
    """Give a call its tool's real name, or find that it is an answer, or no call at all."""
    name = move.name
    if name in tools:
        return
    shown = " ".join(name[:_LONGEST_PHRASE].split())
    if is_finish(name, tools):
        move.kind = "answer" if move.value else "nothing"
        own_name = {"numbered": "finish", "json": "Final Answer", "native": "final_answer"}
        if own_name.get(move.style) not in (name, name.lower()) or not move.value:
            kind = "answer-as-action" if move.value else "empty-answer"
            move.blame(kind, move.name_span, detail=shown)
    elif tool := tool_named(name, tools) or tool_in_phrase(name, tools):
        move.name = tool
        if not (move.style == "numbered" and name.lower() == tool.lower()):
            kind = "name-case" if name.lower() == tool.lower() else "name-dressed"
            move.blame(kind, move.name_span, detail=shown)
    elif is_nothing(name, tools):
        move.kind = "nothing"
        move.blame("action-none", move.name_span, detail=shown)
    elif is_placeholder(name, is_name=True):
        move.blame("placeholder", move.name_span, detail=shown)
    elif not shown:
        move.kind = "call" if move.value else "nothing"
        move.blame("empty-action")
    elif not _WORD.fullmatch(name):
        move.blame("unclear-name", move.name_span, detail=shown)
    elif move.style in ("classic", "numbered") and not re.fullmatch(r"\w+", name):
        move.blame("name-characters", move.name_span, detail=shown)
