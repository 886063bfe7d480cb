"""What CPython itself makes of a tool, as the standard for the sandbox."""

import asyncio
import inspect
import traceback
from pathlib import Path

from react_core.messages import Call
from react_core.tools.sandbox import Sandbox


def snippets(name):
    """A file of sources, each under a `## title` line and defining `tool()`."""
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return dict(block.split("\n", 1) for block in text.split("## ")[1:])


def in_cpython(source):
    namespace = {"__name__": "tools"}
    exec(compile(source, "<expected>", "exec"), namespace)
    try:
        value = namespace["tool"]()
        return str(asyncio.run(value) if inspect.iscoroutine(value) else value), None
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == "<expected>"][-1]
        return str(error), ("exception", type(error).__name__, line)


def call(source, given="", toolbox=Sandbox):
    return toolbox(source).call(None, Call("tool", given))[0]


def in_sandbox(source):
    result = call(source)
    failure = result.failure
    return result.text, failure and (failure.kind, failure.type, failure.line)
