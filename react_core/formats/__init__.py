"""The registry of formats. A new one is a file in this folder and an entry here."""

from functools import cache
from importlib import import_module

from react_core.formats.base import StrictFormat

# Loaded on demand, so that `run_react` pays only for `classic`.
FORMATS = {
    "classic": "classic.CLASSIC",
    "numbered": "numbered.NUMBERED",
    "action-input": "action_input.ACTION_INPUT",
    "em-dash": "em_dash.EM_DASH",
    "json": "json_blob.JSON",
    "xml": "xml_tags.XML",
    "native": "native.NATIVE",
    "self-ask": "self_ask.SELF_ASK",
    "code": "code.CODE",
}
NAMES = tuple(FORMATS)


@cache
def get_strict(name: str) -> StrictFormat:
    module, constant = FORMATS[name].split(".")
    strict: StrictFormat = getattr(import_module(f"{__name__}.{module}"), constant)
    return strict
