"""A draft with a mistake in it, as a file that opens again so that it can be mended."""

from __future__ import annotations

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from playground.engine.running import Draft
from react_core.scenario.load import load_data, parse_toml
from react_core.scenario.save import data_to_toml
from react_core.scenario.schema import Scenario

DRAFT_MARK = "# A draft with a mistake in it. Open it on the page to mend it.\n"
_OUT_OF_BOUNDS = ("less_than", "greater_than", "too_long", "string_too_long", "string_pattern")


def save_draft(draft: Draft) -> str:
    return DRAFT_MARK + data_to_toml(draft)


def load_draft(text: str) -> Draft:
    """Raises InputError for a mistake that the page has no field for."""
    data = parse_toml(text)
    try:
        Scenario.model_validate(data)
    except ValidationError as error:
        if all(map(_can_be_typed, error.errors())):
            return data
    return load_data(data, text).as_data()


def _can_be_typed(mistake: ErrorDetails) -> bool:
    kind, value = mistake["type"], mistake["input"]
    in_a_list = kind == "literal_error" and mistake["loc"][:2] == ("expect", "findings")
    fraction = kind == "int_type" and isinstance(value, float) and abs(value) < 1e300
    table_name = (kind, mistake["loc"]) == ("value_error", ("tables",)) and all(
        isinstance(table, str) for table in value.values()
    )
    return kind.startswith(_OUT_OF_BOUNDS) or in_a_list or fraction or table_name
