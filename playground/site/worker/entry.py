"""What python-worker.js calls: the engine, hosted in the browser."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playground.engine import Host, ToolRunner, Visitor, as_json, respond
from playground.site.worker.toolbox import BrowserPython, BrowserToolbox, Machine, TimedRe
from react_core.errors import InputError
from react_core.scenario.load import load_file

# A teacher's own scenarios and pack, laid out alike for `publish` and for the worker.
SCENARIOS = "site/scenarios"
COURSE = "site/course"


def host_of(root: Path, tools: ToolRunner) -> Host:
    own = tuple(map(load_file, sorted((root / SCENARIOS).glob("*.toml"))))
    course = None
    if (root / COURSE).is_dir():
        from playground.teaching.lessons.pack import load_pack

        course = load_pack(root / COURSE)
    return Host(tools, opening=own[0] if own else None, examples=own, course=course)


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
