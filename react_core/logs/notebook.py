"""Take the printed output of each cell out of a Jupyter notebook. Its code is never read."""

from __future__ import annotations

import re
from typing import Any

from react_core.errors import InputError
from react_core.formats.partial_json import load_partial
from react_core.json_text import load
from react_core.logs.labels import TRACEBACK

_START = re.compile(r'\s*+\{\s*+"(?:cells|metadata|nbformat|nbformat_minor)"\s*+:')


def recognises(text: str) -> bool:
    return bool(_START.match(text)) and '"cell_type"' in text


def outputs(text: str, notes: list[str]) -> list[str]:
    """One text for each cell that printed anything."""
    try:
        notebook = load(text, strict=False)
    except ValueError as error:
        notebook = _load_truncated(text, error)
        notes.append("The notebook is cut off: expected its JSON to go on.")
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list):
        raise InputError("expected a Jupyter notebook, which is JSON with a list of `cells`")
    printed = [text for cell in cells for text in _streams(_list(cell, "outputs"))]
    if not any(printed):
        raise InputError("expected a notebook with outputs; run it and save it, then import it")
    return [text for text in printed if text]


def _load_truncated(text: str, error: ValueError) -> Any:
    # Damage in the middle would lose all that follows it, so only a missing end is repaired.
    at_the_end = "\n" not in text[getattr(error, "pos", 0) :].strip()
    try:
        if at_the_end and _START.match(text):
            return load_partial(text.rstrip())
    except ValueError:
        pass
    raise InputError(f"expected a Jupyter notebook, but this is not valid JSON: {error}")


def _streams(outputs: list[Any]) -> tuple[str, str]:
    """Standard error is kept apart, or a warning would land in the middle of a reply."""
    errors = [isinstance(output, dict) and output.get("name") == "stderr" for output in outputs]
    texts = list(zip(map(_text, outputs), errors, strict=True))
    return "".join([t for t, error in texts if not error]), "".join([t for t, e in texts if e])


def _text(output: Any) -> str:
    match output:
        case {"output_type": "error", "ename": str(name), "evalue": str(message)}:
            return f"{TRACEBACK}:\n{name}: {message}\n"
        case {"text": text}:
            return _joined(text)
        case {"data": {"text/plain": text}}:
            return _joined(text) + "\n"
    return ""


def _joined(text: Any) -> str:
    parts = text if isinstance(text, list) else [text]
    return "".join([part for part in parts if isinstance(part, str)])


def _list(holder: Any, key: str) -> list[Any]:
    found = holder.get(key) if isinstance(holder, dict) else None
    return found if isinstance(found, list) else []
