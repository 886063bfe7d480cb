"""The real source of the loop, and the line that does each part of a step."""

from __future__ import annotations

import inspect
import re
from functools import cache
from typing import Any

from react_core import loop

_SIGNPOST = re.compile(r"\s*# ([A-Z][a-z ]+):")


@cache
def loop_code() -> dict[str, Any]:
    """A comment such as `# Unknown tool: …` names the line after it `unknown-tool`."""
    source = inspect.getsource(loop)
    lines = {
        match[1].lower().replace(" ", "-"): number + 1
        for number, line in enumerate(source.split("\n"), 1)
        if (match := _SIGNPOST.match(line))
    }
    return {"source": source.rstrip("\n"), "lines": lines}
