"""A native message as its text and its calls, with the underlines moved into each part."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from react_core.diagnostics.fields import Field, fields_of
from react_core.diagnostics.findings.finding import Finding
from react_core.formats.native import is_cut_off, is_message

# A longer message is shown as it was written.
_MOST_CALLS = 50


def message_view(reply: str, findings: Sequence[Finding] = ()) -> dict[str, Any] | None:
    """None for plain text, and for a message that is too broken to take apart."""
    fields = fields_of(reply) if is_message(reply) else None
    if fields is None or len(fields.calls) > _MOST_CALLS:
        return None

    def view(field: Field) -> dict[str, Any]:
        faults = []
        for finding in findings:
            spans = [(a, b) for a, b in map(field.from_reply, finding.spans) if a < b]
            faults += [{"code": finding.code, "spans": spans}] if spans else []
        return {"text": field.text, "faults": faults} if faults else {"text": field.text}

    return {
        "reasoning": view(fields.reasoning),
        "content": view(fields.content),
        "calls": [
            {"id": view(call.id), "name": view(call.name), "arguments": view(call.arguments)}
            for call in fields.calls
        ],
        "cutOff": is_cut_off(reply),
    }
