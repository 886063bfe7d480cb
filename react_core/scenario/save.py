"""Write a scenario as TOML that is pleasant to read and keeps every character.

Written by hand because the TOML libraries either lose a carriage return or escape every newline.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from react_core import limits
from react_core.errors import InputError
from react_core.scenario.schema import Scenario

# Characters that a literal string cannot hold, or that an editor would hide or rewrite.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
_DATE_AND_TIME = re.compile(r"(19|2[01])\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")


def to_toml(scenario: Scenario) -> str:
    text = data_to_toml(scenario.as_data())
    if len(text.encode()) > (limit := limits.SCENARIO_BYTES):
        raise InputError(f"the scenario is larger than the limit of {limit / 1e6:g} MB")
    return text


def data_to_toml(data: Mapping[str, Any]) -> str:
    """Checks nothing, so that a draft with a mistake in it can be saved too."""
    keys, tables = [], []
    for key, value in data.items():
        if isinstance(value, dict):
            tables.append(f"\n[{key}]\n{_pairs(value)}")
        elif key in ("tool_schemas", "earlier", "recorded", "refusals", "marks"):
            tables += [f"\n[[{key}]]\n{_pairs(entry)}" for entry in value]
        elif key == "replies":
            keys.append("replies = [\n" + "".join(f"{_reply(r)},\n" for r in value) + "]\n")
        elif key == "now" and _DATE_AND_TIME.fullmatch(str(value)):
            keys.append(f"now = {value}\n")
        elif key == "tools":
            keys.append(f"tools = {_block(value, own_line=True)}\n")
        else:
            keys.append(_pairs({key: value}))
    return "".join(keys + tables)


def file_stem(scenario: Scenario) -> str:
    return re.sub(r"\W+", "-", scenario.title.lower())[:60].strip("-") or "scenario"


def _pairs(table: Mapping[str, Any]) -> str:
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _reply(entry: str | Mapping[str, Any]) -> str:
    if isinstance(entry, str):
        return _block(entry)
    rules = "".join(f"  {_value(rule)},\n" for rule in entry["rules"])
    return f"{{ rules = [\n{rules}], default = {_block(entry['default'], own_line=True)} }}"


def _value(value: Any) -> str:
    if isinstance(value, str):
        return _block(value, own_line=True) if "\n" in value else _quoted(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_value(inner)}' for key, inner in value.items())} }}"
    return json.dumps(value)


def _block(text: str, own_line: bool = False) -> str:
    # TOML drops a newline that directly follows the opening quotes.
    opening = "\n" if own_line or text.startswith("\n") else ""
    if "'''" in text or text.endswith("'") or _NEEDS_ESCAPE.search(text):
        lines = "\n".join(_quoted(line)[1:-1] for line in text.split("\n"))
        return f'"""{opening}{lines}"""'
    return f"'''{opening}{text}'''"


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)
