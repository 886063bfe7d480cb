"""What a caller may give to `player`, `editor` and `show`: a scenario, or a log."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from playground.engine.opening import SCRIPT_KEY
from react_core import import_log
from react_core.scenario.load import load_data, load_file, load_text
from react_core.scenario.schema import Scenario

Source: TypeAlias = str | PathLike[str] | Mapping[str, Any] | Sequence[Any]


def load_source(source: Source) -> tuple[Scenario, str]:
    """The scenario, and a note for the reader if the source has other runs too."""
    if isinstance(source, Mapping):
        return load_data(source), ""
    # A scenario's replies look like a transcript, so it must be told apart first.
    if isinstance(source, str) and SCRIPT_KEY.search(source):
        return load_text(source), ""
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".toml":
        return load_file(Path(source)), ""
    *others, last = import_log(source)
    note = f"This is the last of {len(others) + 1} runs in the log. import_log gives each of them."
    return load_data(last), note if others else ""
