"""Where the page can get the browser's Python, for code that the sandbox cannot run."""

from __future__ import annotations

from playground.engine.running import Answer
from playground.engine.visitor import Visitor
from react_core.errors import InputError


def is_offered(visitor: Visitor) -> bool:
    """Only somebody at the host's own machine can make it download anything."""
    python = visitor.host.browser_python
    return python is not None and (python.ready or visitor.local)


def get(visitor: Visitor) -> Answer:
    """The size of each of its `archives` by address. Until the host has them, its `progress`."""
    if not (visitor.host.browser_python and is_offered(visitor)):
        raise InputError("The host has not got full Python. It needs `serve --full-python`.")
    return visitor.host.browser_python.poll()
