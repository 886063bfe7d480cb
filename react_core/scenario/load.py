"""Read a scenario, or say exactly what is wrong with it and where."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from react_core import limits
from react_core.errors import InputError
from react_core.scenario.mistakes import explain_keys, explain_syntax
from react_core.scenario.schema import VERSION, Scenario
from react_core.scenario.text import read_file

# tomllib takes quadratic time and memory over a key with many dots, and ours have one at most.
# The other branches step over strings and comments, which may hold anything.
_QUOTED = r""" "(?:[^"\\\n]|\\.)*+"? | '[^'\n]*+'? """
_TOKEN = re.compile(
    rf"""  '{{3}} (?:[^']|'(?!''))*+ '{{0,5}}  |  "{{3}} (?:[^"\\]|\\[\s\S]|"(?!""))*+ "{{0,5}}
    | (?P<deep> (?: (?>[\w-]+|{_QUOTED}) [ \t]*+ \. [ \t]*+ ){{8}} )
    | {_QUOTED} | [\w-]+ | \#.* """,
    re.VERBOSE,
)


def load_file(path: Path) -> Scenario:
    return load_text(read_file(path, limits.SCENARIO_BYTES))


def load_text(text: str) -> Scenario:
    return load_data(parse_toml(text), text)


def parse_toml(text: str) -> dict[str, Any]:
    if match := next((token for token in _TOKEN.finditer(text) if token["deep"]), None):
        line = text.count("\n", 0, match.start()) + 1
        raise InputError(f"line {line}: a key is nested too deeply")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(explain_syntax(str(error), text)) from error
    except RecursionError as error:
        raise InputError("a list or table is nested too deeply") from error
    except ValueError as error:
        raise InputError("a number has too many digits") from error


def load_data(data: Mapping[str, Any], text: str = "") -> Scenario:
    """`text` is the file that the data came from, if any, so that a message can name a line."""
    version = data.get("version", VERSION)
    if type(version) is not int:
        raise InputError("`version` must be a whole number, without quotes")
    if version > VERSION:
        raise InputError(
            f"`version` is newer than {VERSION}, the latest that this program reads; "
            "upgrade react-playground to open it"
        )
    try:
        return Scenario.model_validate(dict(data))
    except ValidationError as error:
        raise InputError(explain_keys(error, Scenario, text)) from error
