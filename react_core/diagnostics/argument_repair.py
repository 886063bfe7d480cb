"""Work out the arguments that a call should have had, when they do not fit its tool."""

import csv
import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from react_core.agent import Tool
from react_core.arguments import argument_errors, by_name, convert, schema_of
from react_core.diagnostics.forgiving.loose_json import read_json
from react_core.json_text import dump, load
from react_core.messages import Unreadable
from react_core.run import ArgumentError, Observation

_MOST_ERRORS = 10
_PLURAL = re.compile(r"(?<![su])s$|list|array|data|^(?:people|children)$", re.IGNORECASE)


def repaired_arguments(tool: Tool, given: str | Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Arguments that fit, made only from the values given. None if that takes a new value."""
    arguments = _from_text(tool, given) if isinstance(given, str) else dict(given)
    for _ in range(_MOST_ERRORS):
        wrong = argument_errors(tool, arguments)
        if not wrong:
            return arguments
        better = (
            a for a in _tries(tool, arguments, wrong) if len(argument_errors(tool, a)) < len(wrong)
        )
        if (found := next(better, None)) is None:
            break
        arguments = found
    return None


def wrapped_in_list(tool: Tool, given: str | Mapping[str, Any]) -> tuple[ArgumentError, ...]:
    """A lone value in a list, for a parameter that has no annotation and a name in the singular."""
    wrong = () if tool.guessed else argument_errors(replace(tool, schema=schema_of(tool)), given)
    match [error for error in wrong if isinstance(error.value, list)]:
        case [ArgumentError(value=[str() | int() | float()]) as only] if not _PLURAL.search(
            only.place
        ):
            return (only,)
    return ()


def _from_text(tool: Tool, text: str) -> dict[str, Any]:
    """`2, 3`, `a=2, b=3` or an object, for a tool that needs more than the one text."""
    whole = dict(by_name(tool, text))
    wrong = argument_errors(tool, text)
    # Where the other inputs are optional, a bare comma may be part of a number: 1,000.
    is_list = wrong and len(tool.parameters) > 1 and ", " in text
    if not (is_list or any(error.kind == "missing" for error in wrong)):
        return whole
    written = text.strip() if text.lstrip().startswith("{") else f"{{{text}}}"
    with suppress(ValueError):
        named: dict[str, Any] = read_json(written, 0)[0]
        if named and named.keys() <= set(_names(tool)):
            return named
    with suppress(csv.Error):
        parts = next(csv.reader([text.strip()], skipinitialspace=True))
        if len(parts) <= len(names := _names(tool)):
            typed = {p.name for p in tool.parameters if p.annotation}
            pairs = zip(names, map(str.strip, parts), strict=False)
            return {name: part if name in typed else _number(part) for name, part in pairs}
    return whole


def _names(tool: Tool) -> list[str]:
    listed = schema_of(tool).get("properties")
    return list(listed) if isinstance(listed, dict) else []


def _number(text: str) -> object:
    with suppress(ValueError):
        return value if type(value := load(text)) in (int, float) else text
    return text


def _tries(
    tool: Tool, arguments: dict[str, Any], wrong: tuple[ArgumentError, ...]
) -> Iterator[dict[str, Any]]:
    first = next((error for error in wrong if error.kind == "value"), wrong[0])
    if first.kind == "value":
        values = _other_values(first.value)
        yield from (_with(arguments, first.path, value) for value in values)
        yield dict(convert(tool, arguments).arguments)
        return
    unused = [name for name in _names(tool) if name not in arguments]
    unknown = [name for name in arguments if name not in _names(tool)]
    is_only_gap = len(unknown) == sum(error.kind == "missing" for error in wrong) == 1
    for name in unknown[:_MOST_ERRORS]:
        if isinstance(inner := arguments[name], dict) and len(arguments) == 1:
            yield inner  # {"arguments": {…}}
        gaps = [str(error.path[0]) for error in wrong if error.kind == "missing"]
        for right in gaps if is_only_gap else difflib.get_close_matches(name[:80], unused, n=1):
            yield {right if key == name else key: value for key, value in arguments.items()}
    yield {name: value for name, value in arguments.items() if name not in unknown}


def _other_values(value: Any) -> Iterator[Any]:
    """The same value with its wrapping taken off, or put on."""
    if isinstance(value, list | dict) and len(value) == 1:
        yield from value.values() if isinstance(value, dict) else value
    elif isinstance(value, str):
        with suppress(ValueError):
            yield load(value)
        yield from (value.lower(), value.upper())
    elif type(value) in (int, float):
        yield dump(value)
    if value is not None:
        yield [value]


def _with(arguments: dict[str, Any], path: tuple[str | int, ...], value: Any) -> dict[str, Any]:
    copy = deepcopy(arguments)
    holder: Any = copy
    with suppress(LookupError, TypeError):
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = value
    return copy


_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?")
_ARITHMETIC_ON_TEXT = re.compile(
    r"'str' and '(?:int|float)'|'(?:int|float)' and 'str'|operand.*'str' and 'str'"
    r'|concatenate str \(not "(?:int|float)"|multiply sequence|real number, not str'
    r"|'str' object cannot be interpreted|type str doesn't define __round__"
)


def used_as_numbers(tool: Tool, observation: Observation) -> list[str]:
    """Unannotated parameters that were given a number as text, if arithmetic on text raised."""
    call, result = observation.call, observation.result
    if not call or not result or result.recorded or isinstance(call, Unreadable):
        return []
    raised = result.failure and result.failure.type == "TypeError"
    if not (raised and _ARITHMETIC_ON_TEXT.search(result.text[:300])):
        return []
    given = by_name(tool, call.input)
    return [
        p.name
        for p in tool.parameters
        if not p.annotation and isinstance(text := given.get(p.name), str)
        if _NUMBER.fullmatch(text)
    ]


def with_numbers(tool: Tool, names: Collection[str]) -> Tool:
    """The tool as if those parameters were annotated."""
    annotated = (replace(p, annotation="float") if p.name in names else p for p in tool.parameters)
    return replace(tool, parameters=tuple(annotated)) if names else tool
