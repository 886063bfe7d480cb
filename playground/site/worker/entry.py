"""What python-worker.js calls: the engine, hosted in the browser."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playground.engine import ToolRunner, Visitor, as_json, respond
from playground.site.site_content import host_of
from playground.site.worker.timed_re import TimedRe
from playground.site.worker.toolbox import BrowserPython, BrowserToolbox, Machine
from react_core.errors import InputError


def start(machine: Machine) -> Callable[[str], str]:
    """A function from a message to its answer, both as JSON."""
    # A file that tool code writes must not take the place of a module.
    sys.path[:] = filter(None, sys.path)
    sys.modules["regex"] = TimedRe(machine)  # type: ignore[assignment]
    host = host_of(Path("/"), ToolRunner(partial(BrowserToolbox, BrowserPython(machine))))
    visitor = Visitor(host, local=True)
    # While the visitor is still reading, so that their first edit is as quick as the rest.
    respond({"kind": "run", "draft": {"question": "?", "replies": ["Final Answer: ."]}}, visitor)
    return lambda message: as_json(_answer(json.loads(message), visitor))


def _answer(message: dict[str, Any], visitor: Visitor) -> dict[str, Any]:
    if message["kind"] != "live-call":
        return respond(message, visitor)
    from playground.site.worker.live import next_call

    del message["kind"]
    try:
        return next_call(visitor.host, **message)
    except InputError as error:
        return {"error": str(error)}
