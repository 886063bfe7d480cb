"""Describe a field for the form in static/editor/rules.js."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def field(key: str, label: str, kind: str, hint: str = "", **extra: object) -> dict[str, Any]:
    """`kind` is text, paragraph, code, names, lines, number or flag. A dotted key is nested."""
    return {"key": key, "label": label, "kind": kind, "hint": hint, **extra}


def choice(key: str, label: str, options: Mapping[str, str], **extra: Any) -> dict[str, Any]:
    return field(key, label, "choice", options=list(options.items()), **extra)
