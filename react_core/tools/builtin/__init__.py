"""Tools that a scenario can switch on."""

from collections.abc import Callable, Collection, Mapping, Sequence

from react_core.agent import Tool, Toolbox, Tools
from react_core.messages import Call
from react_core.run import Result
from react_core.tools.toolbox import wrong_arguments


def with_builtins(
    toolbox: Toolbox,
    names: Collection[str],
    tables: Mapping[str, str],
    wikipedia: Toolbox | None,
    open_sandbox: Callable[[str], Toolbox],
) -> Toolbox:
    """A tool that `toolbox` has already is kept. Raises InputError for a table that is not CSV."""
    # Imported here because they import `only_argument` from this module.
    from react_core.tools.builtin.sql import Sql
    from react_core.tools.builtin.wikipedia import WikipediaOff

    toolboxes = [toolbox]
    if "sql" in names:
        toolboxes.append(Sql(tables, open_sandbox))
    if "wikipedia" in names:
        toolboxes.append(wikipedia or WikipediaOff())
    return _Combined(toolboxes)


class _Combined:
    """The first toolbox with a name answers to it. The state is one state for each toolbox."""

    concurrent = False

    def __init__(self, toolboxes: Sequence[Toolbox]) -> None:
        self._toolboxes = toolboxes
        self._owners: dict[str, int] = {}
        for index, toolbox in enumerate(toolboxes):
            for name in toolbox.tools:
                self._owners.setdefault(name, index)
        self.tools: Tools = {name: toolboxes[i].tools[name] for name, i in self._owners.items()}

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        states: list[object] = list(state) if isinstance(state, tuple) else []
        states = states or [None] * len(self._toolboxes)
        owner = self._owners[call.tool]
        result, states[owner] = self._toolboxes[owner].call(states[owner], call)
        return result, tuple(states)


def only_argument(tool: Tool, call: Call) -> str | Result:
    """The one string that a built-in tool takes, bare or by name; or else the call's failure."""
    if isinstance(call.input, str):
        return call.input
    name = tool.parameters[0].name
    value = call.input.get(name)
    if len(call.input) == 1 and isinstance(value, str):
        return value
    return wrong_arguments(f"{tool.name}() takes one argument, the string '{name}'")
