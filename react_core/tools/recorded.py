"""Tools that replay a log. Nothing runs: each call gets the result that was recorded for it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from react_core.agent import Parameter, Tool, Toolbox, Tools
from react_core.run import Call, Failure, Result

_Key: TypeAlias = tuple[str, str]


@dataclass(frozen=True, slots=True)
class _State:
    real: object = None
    replayed: Mapping[_Key, int] = field(default_factory=dict)


class Recorded:
    """A tool that `real` defines takes the place of the recorded tool of that name.

    A log's "Web Search" is no name for a function, so `web_search` stands in for it.
    """

    concurrent = False

    def __init__(self, recording: Iterable[tuple[Call, Result | None]], real: Toolbox) -> None:
        self._real = real
        self._results: dict[_Key, list[Result]] = {}
        tools: dict[str, Tool] = {}
        for call, result in recording:
            results = self._results.setdefault(_key(call), [])
            if result is not None:
                results.append(result)
            tools.setdefault(call.tool, tool_behind(call))
        by_spelling = {_spelling(name): name for name in real.tools}
        self._stand_ins = {
            name: stand_in for name in tools if (stand_in := by_spelling.get(_spelling(name)))
        } | {name: name for name in real.tools}
        self.tools: Tools = tools | {
            name: replace(real.tools[stand_in], name=name)
            for name, stand_in in self._stand_ins.items()
        }

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        before = state if isinstance(state, _State) else _State()
        if stand_in := self._stand_ins.get(call.tool):
            result, real = self._real.call(before.real, replace(call, tool=stand_in))
            return result, _State(real, before.replayed)
        key = _key(call)
        results, used = self._results.get(key, []), before.replayed.get(key, 0)
        if used < len(results):
            return results[used], _State(before.real, {**before.replayed, key: used + 1})
        text = (
            f"this repeat was never recorded: the log has the call {_times(used)}"
            if results
            else "this call was never recorded"
        )
        is_logged = key in self._results and not results
        failure = Failure("unanswered" if is_logged else "unrecorded", "NotRecorded")
        return Result(text, failure, recorded=True), before


def tool_behind(call: Call) -> Tool:
    """All that one call shows of its tool."""
    names = ["input"] if isinstance(call.input, str) else call.input
    return Tool(call.tool, "Replays a recorded result.", tuple(map(Parameter, names)), guessed=True)


def _spelling(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _times(count: int) -> str:
    return "only once" if count == 1 else f"only {count} times"


def _key(call: Call) -> _Key:
    return call.tool, json.dumps(call.input, sort_keys=True)
