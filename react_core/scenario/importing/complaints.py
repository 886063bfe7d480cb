"""What a log with no list of tools still shows of them, in the errors that the model was sent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from react_core.arguments import convert
from react_core.formats.partial_json import dump
from react_core.providers.message import described
from react_core.run import Call
from react_core.scenario.importing.logged import Seen
from react_core.scenario.schema import ToolSchema
from react_core.tools.recorded import reads_as_error

_DESCRIPTION = "Guessed from the log's calls and errors."
_LONGEST_ERROR = 4_000
_MOST_CALLS = 50
_TYPES = {
    **{name: name for name in ("integer", "number", "string", "boolean")},
    "list": "array",
    "dictionary": "object",
}
_MISSING = ("Field required", "Missing required argument")
_UNEXPECTED = ("Extra inputs", "Unexpected keyword argument")
_RULE = rf"({'|'.join(_MISSING + _UNEXPECTED)}|Input should be a valid (?:{'|'.join(_TYPES)}))"
# Pydantic's errors as pydantic-ai lists them, as LangGraph words them, and as Python prints them.
_LISTED = re.compile(
    rf"""["']loc["']:\s*+[\[(]\s*+["'](\w++)["'],?\s*+[\])],\s*+.msg.: ?.{_RULE}"""
)
_WORDED = re.compile(rf"^ ?(\w++): {_RULE}", re.MULTILINE)
_PRINTED = re.compile(rf"^(\w++)\n  {_RULE}", re.MULTILINE)
_OFFER = re.compile(r"try one of \[([^\]\n]*+)\]|Available tools: ((?:'[\w.-]++'(?:, )?)++)")


def tools_offered(refusals: Iterable[str]) -> list[str]:
    """The real tools, where the refusal of an unknown one names them."""
    offers = (_OFFER.search(text[:_LONGEST_ERROR]) for text in refusals)
    lists = (offer[1] or offer[2] or "" for offer in offers if offer)
    return [name.strip("'") for names in lists for name in names.split(", ") if name]


def schema_shown(tool: str, calls: Sequence[tuple[Call, Seen | None]]) -> ToolSchema | None:
    """None unless a validation error shows a rule, and no call that worked goes against it."""
    given = [(call.input, seen) for call, seen in calls if not isinstance(call.input, str)]
    properties: dict[str, Any] = {name: {} for arguments, _ in given for name in arguments}
    schema: dict[str, Any] = {"type": "object", "properties": properties, "required": []}
    worked: list[Mapping[str, Any]] = []
    rules: dict[tuple[str, str], None] = {}
    for arguments, seen in given:
        if seen and (seen.failed or reads_as_error(seen.text)):
            broken = _rules_broken(tool, seen.text[:_LONGEST_ERROR])
            rules |= {
                (n, rule): None for n, rule in broken if (n in arguments) != (rule in _MISSING)
            }
        elif seen and not seen.raised:
            worked.append(arguments)
    if not rules:
        return None
    for name, rule in rules:
        if rule in _MISSING:
            properties.setdefault(name, {})
            schema["required"].append(name)
        elif rule in _UNEXPECTED:
            properties.pop(name, None)
            schema["additionalProperties"] = False
        else:
            kind = _TYPES[rule.rpartition(" ")[2]]
            is_optional = any(arguments.get(name, "") is None for arguments in worked)
            properties[name] = {"type": [kind, "null"] if is_optional else kind}
    guess = described(tool, _DESCRIPTION, schema)
    if any(convert(guess, arguments).misfits for arguments in worked[:_MOST_CALLS]):
        return None
    return ToolSchema(name=tool, description=_DESCRIPTION, parameters=dump(schema))


def _rules_broken(tool: str, error: str) -> Iterator[tuple[str, str]]:
    yield from _LISTED.findall(error)
    if error.startswith("Error invoking tool "):
        yield from _WORDED.findall(error)
    # A tool may use pydantic for its own ends, and then the error names another model.
    if re.search(rf"validation errors? for (?:call\[)?{re.escape(tool)}", error, re.IGNORECASE):
        yield from _PRINTED.findall(error)
