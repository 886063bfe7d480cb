"""What a log with no list of tools still shows of them, in the errors that the model was sent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from react_core.arguments import convert
from react_core.formats.partial_json import dump
from react_core.logs.logged import Seen
from react_core.logs.providers.message import described
from react_core.run import Call
from react_core.scenario.schema import ToolSchema
from react_core.tools.recorded import reads_as_error

_Path: TypeAlias = tuple[str | int, ...]

_DESCRIPTION = "Guessed from the log's calls and errors."
_LONGEST_ERROR = 4_000
_MOST_CALLS = 50
_MOST_DEPTH = 8
_TYPES = {
    **{name: name for name in ("integer", "number", "string", "boolean")},
    "list": "array",
    "dictionary": "object",
}
_MISSING = ("Field required", "Missing required argument")
_UNEXPECTED = ("Extra inputs", "Unexpected keyword argument")
_RULE = rf"({'|'.join(_MISSING + _UNEXPECTED)}|Input should be a valid (?:{'|'.join(_TYPES)}))"
# Pydantic's errors as pydantic-ai lists them, as LangGraph words them, and as Python prints them.
_LISTED = re.compile(rf"""["']loc["']:\s*+[\[(]([^])]{{1,200}}+)[])],\s*+.msg.: ?.{_RULE}""")
_WORDED = re.compile(rf"^ ?([\w.]++): {_RULE}", re.MULTILINE)
_PRINTED = re.compile(rf"^([\w.]++)\n  {_RULE}", re.MULTILINE)
_OFFER = re.compile(r"try one of \[([^\]\n]*+)\]|Available tools: ((?:'[\w.-]++'(?:, )?)++)")


def tools_offered(refusals: Iterable[str]) -> list[str]:
    """The real tools, where the refusal of an unknown one names them."""
    offers = (_OFFER.search(text[:_LONGEST_ERROR]) for text in refusals)
    lists = (offer[1] or offer[2] or "" for offer in offers if offer)
    return [name.strip("'") for names in lists for name in names.split(", ") if name]


def schema_shown(tool: str, calls: Sequence[tuple[Call, Seen | None]]) -> ToolSchema | None:
    """None unless a validation error shows a rule, and no call that worked goes against it."""
    given = [(call.input, seen) for call, seen in calls if not isinstance(call.input, str)]
    rules: dict[tuple[_Path, str], None] = {}
    worked: list[Mapping[str, Any]] = []
    for arguments, seen in given:
        if seen and (seen.failed or reads_as_error(seen.text)):
            for place, rule in _rules_broken(tool, seen.text[:_LONGEST_ERROR]):
                if path := _path_in(arguments, re.findall(r"\w+", place), rule in _MISSING):
                    rules[path, rule] = None
        elif seen and not seen.raised:
            worked.append(arguments)
    if not rules:
        return None
    names: dict[str, Any] = {name: {} for arguments, _ in given for name in arguments}
    schema = {"type": "object", "properties": names}
    for path, rule in rules:
        is_optional = any(arguments.get(str(path[0]), "") is None for arguments in worked)
        _add_rule(schema, path, rule, is_optional)
    guess = described(tool, _DESCRIPTION, schema)
    if any(convert(guess, arguments).argument_errors for arguments in worked[:_MOST_CALLS]):
        return None
    return ToolSchema(name=tool, description=_DESCRIPTION, parameters=dump(schema))


def _path_in(value: Any, words: list[str], is_missing: bool) -> _Path:
    """Empty if the error is not about these arguments, or names one type of a union."""
    path: list[str | int] = []
    for number, word in enumerate(words[:_MOST_DEPTH], 1):
        key: str | int = word
        if isinstance(value, list) and word in map(str, range(len(value))):
            key = int(word)
        elif not isinstance(value, Mapping):
            return ()
        elif word not in value:
            return (*path, word) if is_missing and number == len(words) else ()
        path.append(key)
        value = value[key]
    return tuple(path) if len(path) == len(words) and not is_missing else ()


def _add_rule(schema: dict[str, Any], path: _Path, rule: str, is_optional: bool) -> None:
    holder = part = schema
    for key in path:
        holder = part
        if isinstance(key, int):
            holder.setdefault("type", "array")
            part = holder.setdefault("items", {})
        else:
            holder.setdefault("type", "object")
            part = holder.setdefault("properties", {}).setdefault(key, {})
    if rule in _MISSING:
        holder.setdefault("required", []).append(path[-1])
    elif rule not in _UNEXPECTED:
        part["type"] = _TYPES[rule.rpartition(" ")[2]]
    elif holder is schema:  # deeper down, the names that are allowed are not known
        del schema["properties"][path[0]]
        schema["additionalProperties"] = False
    if is_optional and (top := schema["properties"].get(path[0])):
        top["nullable"] = True


def _rules_broken(tool: str, error: str) -> Iterator[tuple[str, str]]:
    yield from _LISTED.findall(error)
    if error.startswith("Error invoking tool "):
        yield from _WORDED.findall(error)
    # A tool may use pydantic for its own ends, and then the error names another model.
    if re.search(rf"validation errors? for (?:call\[)?{re.escape(tool)}", error, re.IGNORECASE):
        yield from _PRINTED.findall(error)
