"""The registry of formats. A new one is a file in readers/ and an entry here."""

from functools import cache
from importlib import import_module

from react_core.agent import Format
from react_core.formats.readers.base import StrictFormat

# Loaded on demand, as is the diagnosis, so that `run_react` pays only for `classic`.
_READERS = {
    "classic": "classic.CLASSIC",
    "numbered": "numbered.NUMBERED",
    "action-input": "action_input.ACTION_INPUT",
    "em-dash": "em_dash.EM_DASH",
    "json": "json_blob.JSON",
    "xml": "xml_tags.XML",
    "native": "native.NATIVE",
    "self-ask": "self_ask.SELF_ASK",
}
NAMES = tuple(_READERS)


@cache
def get_strict(name: str) -> StrictFormat:
    module, constant = _READERS[name].split(".")
    strict: StrictFormat = getattr(import_module(f"{__name__}.readers.{module}"), constant)
    return strict


@cache
def get_format(name: str, reader: str = "strict", thoughts: str = "dense") -> Format:
    from react_core.formats.wrappers import Diagnosed, Forgiving, Sparse

    for value, allowed in (
        (name, NAMES),
        (reader, ("strict", "forgiving")),
        (thoughts, ("dense", "sparse")),
    ):
        if value not in allowed:
            raise ValueError(f"{value!r} is not one of {', '.join(allowed)}")
    format = (Forgiving if reader == "forgiving" else Diagnosed)(get_strict(name))
    return Sparse(format) if thoughts == "sparse" else format
