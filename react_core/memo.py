"""Each edit runs the whole script again, and nearly all of its texts are as they were."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

from react_core.agent import Tool, Tools

Others = ParamSpec("Others")
Value = TypeVar("Value")

_LONGEST = 400
_MOST = 4096
_LONGEST_REPLY = 4_000
_MOST_TOOL_SETS = 64


def remembered(
    function: Callable[Concatenate[str, Others], Value],
) -> Callable[Concatenate[str, Others], Value]:
    """For a pure function of a text. Long texts are not kept, so the memory stays small."""
    cached = cast(Callable[..., Value], lru_cache(_MOST)(function))

    @wraps(function)
    def recall(text: str, /, *others: Others.args, **named: Others.kwargs) -> Value:
        return (cached if len(text) <= _LONGEST else function)(text, *others, **named)

    return recall


def remembered_with_tools(
    function: Callable[Concatenate[str, Tools, Others], Value],
) -> Callable[Concatenate[str, Tools, Others], Value]:
    """For a pure function of a reply and the tools.

    Each edit builds the tools anew, and a log's can be large, so an entry holds only their token.
    """

    entry: Callable[..., list[Value]] = lru_cache(_MOST)(lambda *key, **named: [])

    @wraps(function)
    def recall(reply: str, tools: Tools, /, *others: Others.args, **named: Others.kwargs) -> Value:
        if len(reply) > _LONGEST_REPLY:
            return function(reply, tools, *others, **named)
        if not (kept := entry(reply, _token(tuple(tools.items())), *others, **named)):
            kept.append(function(reply, tools, *others, **named))
        return kept[0]

    return recall


@lru_cache(_MOST_TOOL_SETS)
def _token(tools: tuple[tuple[str, Tool], ...]) -> object:
    return object()
