"""Each built-in tool takes one string, which a call may give bare or by name."""

from __future__ import annotations

from react_core.agent import Tool
from react_core.messages import Call
from react_core.run import Result
from react_core.tools.toolbox import wrong_arguments


def only_argument(tool: Tool, call: Call) -> str | Result:
    """The string, or the failure of a call that gave something else."""
    if isinstance(call.input, str):
        return call.input
    name = tool.parameters[0].name
    value = call.input.get(name)
    if len(call.input) == 1 and isinstance(value, str):
        return value
    return wrong_arguments(f"{tool.name}() takes one argument, the string '{name}'")
