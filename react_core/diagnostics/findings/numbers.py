"""Parameters with no annotation that, going by what came of a call, wanted a number."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from react_core.agent import Tool
from react_core.arguments import by_name
from react_core.run import Observation, Unreadable

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?")
_ARITHMETIC_ON_TEXT = re.compile(
    r"'str' and '(?:int|float)'|'(?:int|float)' and 'str'|operand.*'str' and 'str'"
    r'|concatenate str \(not "(?:int|float)"|multiply sequence|real number, not str'
    r"|'str' object cannot be interpreted|type str doesn't define __round__"
)


def used_as_numbers(tool: Tool, seen: Observation) -> list[str]:
    """The tool tripped over arithmetic on their text, or `*` repeated it, or `+` joined it."""
    call, result = seen.call, seen.result
    if not call or not result or result.recorded or isinstance(call, Unreadable):
        return []
    given = by_name(tool, call.input)
    texts = {
        p.name: text
        for p in tool.parameters
        if not p.annotation and isinstance(text := given.get(p.name), str)
        if _NUMBER.fullmatch(text)
    }
    if failure := result.failure:
        tripped = failure.type == "TypeError" and _ARITHMETIC_ON_TEXT.search(result.text[:300])
        return list(texts) if tripped else []
    if len(texts) > 1 and result.text == "".join(texts.values()):
        return list(texts)
    return [name for name, text in texts.items() if _repeats(result.text, text)]


def with_numbers(tool: Tool, names: Collection[str]) -> Tool:
    """The tool as if those parameters were annotated."""
    annotated = (replace(p, annotation="float") if p.name in names else p for p in tool.parameters)
    return replace(tool, parameters=tuple(annotated)) if names else tool


def _repeats(result: str, text: str) -> bool:
    return len(result) > len(text) and not result.replace(text, "")
