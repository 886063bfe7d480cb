"""Functions that stand in for a log's tools, so that a test runs no real one."""

import builtins
import json
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from keyword import iskeyword
from typing import Any

from react_core.logs.providers.common import as_dict
from react_core.scenario.schema import RecordedCall, Scenario, ToolSchema

_TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def recorded_tools(runs: Sequence[Scenario]) -> dict[str, Callable[..., str]]:
    calls = [call for run in runs for call in run.recorded]
    tools = {call.tool: ToolSchema(name=call.tool) for call in calls}
    tools |= {tool.name: tool for run in runs for tool in run.tool_schemas}
    return {name: _stub(tool, [c for c in calls if c.tool == name]) for name, tool in tools.items()}


def _stub(tool: ToolSchema, calls: list[RecordedCall]) -> Callable[..., str]:
    """A call that the log has several times gets each result in turn, and then the last again."""

    def stub(*values: object, **named: object) -> str:
        same = [call for call in calls if _is_same(call, values, named)]
        if not same or same[0].observation is None:
            raise LookupError(f"The log has no result for this call of {tool.name}.")
        if len(same) > 1 and same[1].observation is not None:
            calls.remove(same[0])
        return _result(same[0], same[0].observation)

    # Frameworks describe a tool to the model from these.
    stub.__name__ = stub.__qualname__ = tool.name
    stub.__doc__ = tool.description or tool.name
    if parameters := _parameters(tool, calls):
        stub.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        stub.__annotations__ = {each.name: each.annotation for each in parameters}
    return stub


def _parameters(tool: ToolSchema, calls: list[RecordedCall]) -> list[Parameter]:
    schema = json.loads(tool.parameters or "{}")
    used = dict.fromkeys(name for call in calls for name in as_dict(call.call.input))
    properties, required = as_dict(schema.get("properties")) or used, schema.get("required") or ()
    if not all(name.isidentifier() and not iskeyword(name) for name in properties):
        return []
    return [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD,
            default=Parameter.empty if name in required else None,
            annotation=_TYPES.get(str(as_dict(properties[name]).get("type")), Any),
        )
        for name in sorted(properties, key=lambda name: name not in required)
    ]


def _is_same(call: RecordedCall, values: Sequence[object], named: dict[str, object]) -> bool:
    logged = call.call.input
    if isinstance(logged, str):
        return [*values, *named.values()] == [logged]
    given = {name: value for name, value in named.items() if value is not None}
    wanted = {name: value for name, value in logged.items() if value is not None}
    unnamed = [value for name, value in wanted.items() if name not in given]
    passed = [value for value in values if value is not None]
    is_rest = len(passed) == len(unnamed) and all(value in unnamed for value in passed)
    return is_rest and given.items() <= wanted.items()


def _result(call: RecordedCall, text: str) -> str:
    # An object such as {"success": false} is a failure that the tool returned.
    if call.error is None and (call.status != "error" or text.lstrip().startswith("{")):
        return text
    name = call.error or "RuntimeError"
    known = getattr(builtins, name, None)
    is_builtin = isinstance(known, type) and issubclass(known, Exception)
    raise (known if is_builtin else type(name, (Exception,), {}))(text)  # type: ignore[misc]
