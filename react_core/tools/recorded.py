"""Tools that replay a log. Nothing runs: each call gets the result that was recorded for it."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from react_core.agent import Parameter, Tool, Toolbox, Tools
from react_core.messages import Call
from react_core.run import Failure, Result

_Key: TypeAlias = tuple[str, str]

_ERROR_WORDS = re.compile(
    r"\s*+(?:(?:\w++\.)*+(?:[A-Z]\w*?)?(?:Error|Exception)(?::\s|\(['\"])|(?:ERROR|error): "
    r"|Error (?:invoking|executing|calling|running) |An error occurred while "
    r"|Traceback \(most recent call last\)|<tool_use_error>)"
)
_ERROR_KEY = re.compile(r"""["'](?:error|is_?[eE]rror|status|success|ok)["']\s*+:""")
# Python's parser needs hundreds of bytes of memory for each character.
_LONGEST_LITERAL = 20_000
_NEVER = "this call was never recorded"


@dataclass(frozen=True, slots=True)
class _ReplayState:
    real: object = None
    replayed: Mapping[_Key, int] = field(default_factory=dict)


class RecordedTools:
    """A tool that `real` defines takes the place of the recorded tool of that name.

    A log's "Web Search" is no name for a function, so `web_search` replaces it.
    """

    concurrent = False

    def __init__(
        self,
        recording: Iterable[tuple[Call, Result | None]],
        real: Toolbox,
        declared: Iterable[Tool] = (),
    ) -> None:
        """A result is None where the log has none. `declared` are the tools that the log lists."""
        self._real = real
        self._results: dict[_Key, list[Result | None]] = {}
        tools = {tool.name: tool for tool in declared}
        for call, result in recording:
            self._results.setdefault(_key(call), []).append(result)
            tools.setdefault(call.tool, tool_from_call(call))
        by_key = {_name_key(name): name for name in real.tools}
        self._overrides = {
            name: override for name in tools if (override := by_key.get(_name_key(name)))
        } | {name: name for name in real.tools}
        self.tools: Tools = tools | {
            name: replace(real.tools[override], name=name)
            for name, override in self._overrides.items()
        }

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        before = state if isinstance(state, _ReplayState) else _ReplayState()
        if override := self._overrides.get(call.tool):
            result, real = self._real.call(before.real, replace(call, tool=override))
            return result, _ReplayState(real, before.replayed)
        key = _key(call)
        results, used = self._results.get(key, []), before.replayed.get(key, 0)
        had = used - results[:used].count(None)
        text = (
            f"this repeat was never recorded: the log has the call {_times(had)}" if had else _NEVER
        )
        if used == len(results):
            return Result(text, Failure("unrecorded", "NotRecorded"), recorded=True), before
        missing = Result(_NEVER, Failure("unanswered", "NotRecorded"), recorded=True)
        return results[used] or missing, _ReplayState(
            before.real, {**before.replayed, key: used + 1}
        )


def reads_as_error(text: str) -> bool:
    """Whether a result says that it is an error, in its first words or as an object's flag."""
    if not text.lstrip().startswith("{"):
        return bool(_ERROR_WORDS.match(text))
    value = _object_in(text) if _ERROR_KEY.search(text) else {}
    return (
        any(map(value.get, ("error", "isError", "is_error")))
        or value.get("status") in ("error", "ERROR")
        or value.get("success") is False
        or value.get("ok") is False
    )


def _object_in(text: str) -> dict[str, object]:
    for read in (json.loads, ast.literal_eval)[: 1 + (len(text) <= _LONGEST_LITERAL)]:
        with (
            warnings.catch_warnings(action="ignore"),
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        ):
            return value if isinstance(value := read(text.strip()), dict) else {}
    return {}


def tool_from_call(call: Call) -> Tool:
    """A tool with no schema, whose parameters are guessed from one call."""
    names = ["input"] if isinstance(call.input, str) else call.input
    return Tool(call.tool, "Replays a recorded result.", tuple(map(Parameter, names)), guessed=True)


def tool_from_schema(name: object, description: object, schema: object) -> Tool:
    """The tool that a log lists. Any of these may be of the wrong type."""
    schema = schema if isinstance(schema, dict) else {}
    required, properties = schema.get("required"), schema.get("properties")
    needed = set(map(str, required)) if isinstance(required, list) else set()
    names = properties if isinstance(properties, dict) else {}
    parameters = tuple(Parameter(key, key in needed) for key in names)
    return Tool(str(name or ""), str(description or ""), parameters, dict(schema) or None)


def _name_key(name: str) -> str:
    """Equal for names that differ only in case and punctuation."""
    return "".join(filter(str.isalnum, name.lower()))


def _times(count: int) -> str:
    return "only once" if count == 1 else f"only {count} times"


def _key(call: Call) -> _Key:
    return call.tool, json.dumps(call.input, sort_keys=True)
