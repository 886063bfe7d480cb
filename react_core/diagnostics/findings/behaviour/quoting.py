"""Short quotations from a run, for evidence and messages."""

from __future__ import annotations

import json

from react_core.run import Call

_QUOTE = 160


def quote(text: str, limit: int = _QUOTE) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 2 * limit].split())
    whole = len(line) <= limit and len(text) <= 2 * limit
    return line if whole else f"{line[:limit].rstrip()}…"


def input_of(call: Call) -> str:
    """A call's input as text, the same whatever order its keywords came in."""
    if isinstance(call.input, str):
        return call.input
    return json.dumps(dict(call.input), ensure_ascii=False, sort_keys=True, default=str)


def quote_call(call: Call) -> str:
    return f"{quote(call.tool, 40)}[{quote(input_of(call), 60)}]"


def counted(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"
