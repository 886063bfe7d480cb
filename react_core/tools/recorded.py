"""Tools that replay a log. Nothing runs: each call gets the result that was recorded for it."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from react_core.agent import Parameter, Tool, Toolbox, Tools
from react_core.json_text import parse_literal
from react_core.messages import Call
from react_core.run import Failure, Result

_Key: TypeAlias = tuple[str, str]

_ERROR_WORDS = re.compile(
    r"\s*+(?:(?:\w++\.)*+(?:[A-Z]\w*?)?(?:Error|Exception)(?::\s|\(['\"])|(?:ERROR|error): "
    r"|Error (?:invoking|executing|calling|running) |An error occurred while "
    r"|Traceback \(most recent call last\)|<tool_use_error>"
    # A shell tool's exit code, after any lines of the header that Codex puts first.
    r"|(?:(?:Chunk ID|Wall time|Command): .*+\n|<exception>.*+\n){0,3}"
    r"(?:<returncode>|Exit code:? |Process exited with code )-?[1-9])"
)
_ERROR_KEY = re.compile(
    r"""["'](?:error|is_?[eE]rror|status|success|ok|exit_?[cC]ode|returncode)["']\s*+:"""
)
_LONGEST_LITERAL = 20_000
_EXIT_KEYS = ("exit_code", "exitCode", "returncode")
_NEVER = "this call was never recorded"


@dataclass(frozen=True, slots=True)
class _ReplayState:
    real: object = None
    # The recorded calls before this place are used up, less those that were passed over. A count
    # for each call would make every step's state as large as the log.
    place: int = 0
    passed_over: frozenset[int] = frozenset()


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
        self._results: list[Result | None] = []
        self._places: dict[_Key, list[int]] = {}
        tools = {tool.name: tool for tool in declared}
        for call, result in recording:
            self._places.setdefault(_key(call), []).append(len(self._results))
            self._results.append(result)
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
            return result, replace(before, real=real)
        places, passed_over = self._places.get(_key(call), []), before.passed_over
        following = bisect_left(places, before.place)
        if passed_over and (earlier := passed_over.intersection(places[:following])):
            place = min(earlier)
            after = replace(before, passed_over=passed_over - {place})
        elif following < len(places):
            place = places[following]
            if place > before.place:
                passed_over = passed_over.union(range(before.place, place))
            after = _ReplayState(before.real, place + 1, passed_over)
        else:
            had = sum([self._results[place] is not None for place in places])
            again = f"this repeat was never recorded: the log has the call {_times(had)}"
            failure = Failure("unrecorded", "NotRecorded")
            return Result(again if had else _NEVER, failure, recorded=True), before
        missing = Result(_NEVER, Failure("unanswered", "NotRecorded"), recorded=True)
        return self._results[place] or missing, after


def reads_as_error(text: str) -> bool:
    """Whether a result says that it is an error, in its first words or as an object's flag."""
    if not text.lstrip().startswith("{"):
        return bool(_ERROR_WORDS.match(text))
    value = parse_literal(text, _LONGEST_LITERAL) if _ERROR_KEY.search(text) else None
    if not isinstance(value, dict):
        return False
    facts = {**inner, **value} if isinstance(inner := value.get("metadata"), dict) else value
    return (
        any(map(value.get, ("error", "isError", "is_error")))
        or value.get("status") in ("error", "ERROR")
        or value.get("success") is False
        or value.get("ok") is False
        or any(type(code) is int and code != 0 for code in map(facts.get, _EXIT_KEYS))
    )


def tool_from_call(call: Call) -> Tool:
    """A tool with no schema, whose parameters are guessed from one call."""
    names = ["input"] if isinstance(call.input, str) else call.input
    return Tool(call.tool, "", tuple(map(Parameter, names)), guessed=True)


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
