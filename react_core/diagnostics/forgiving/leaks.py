"""Calls in a model's own tool-call markup, which a server should have turned into `tool_calls`.

markers.py finds where one begins. Its arguments are JSON, a tag for each, or a Python call.
"""

import re
from contextlib import suppress
from typing import Any

from react_core.agent import Tool, Tools
from react_core.arguments import argument_errors
from react_core.diagnostics.forgiving.loose_json import JsonError, read_json, read_object
from react_core.diagnostics.forgiving.markers import NAMED_CALL
from react_core.diagnostics.forgiving.moves import Move, trimmed
from react_core.diagnostics.forgiving.normalise import tool_named
from react_core.json_text import Span, dump, load

# What opens a list of calls, in JSON or in Python, that name their own tools.
_OPENS_A_LIST = r"""
    <(?:\w{1,20}[:_])?(?:tool_?calls?|function_calls?)>
  | <\|(?:tool_calls?(?:_start)?|python_(?:tag|start)|start_action|tools_prefix|plugin)\|>
  | \[TOOL_CALLS\] | ```tool_c(?:ode|all) | \bfunctools(?=\[) | \A(?=\s*+\[[\w.]++\()"""
_HEAD = re.compile(
    rf"""{NAMED_CALL}
      | (?i:{_OPENS_A_LIST})\s*+(?:```json\s*+)?\[?\s*+(?=\{{|[\w.]{{1,80}}+\()""",
    re.VERBOSE,
)
_MARKER = r"""
    <[|｜][^<>\n]{1,40}> | <\w{1,20}\|> | </[^<>\n]{1,40}> | \[/?TOOL_CALLS\] | \]<\]minimax\[>\[
  | <(?:\w{1,20}[:_])?(?:tool|function)_?calls?> | <(?:start|end)_function_call>
  | (?<=\|>)(?:assistant|function|tools?|call|response) | (?<=｜>)function | ```"""
_MARKERS = re.compile(rf"(?:\s*+(?:{_MARKER}))*+", re.VERBOSE)
_LEADING_MARKERS = re.compile(rf"(?:(?:{_MARKER})\s*+)++\Z", re.VERBOSE)
_NEXT_IN_LIST = re.compile(r"\s*+[,;]?\s*+(?=\{|[\w.]{1,80}+\()")
_END_OF_LIST = re.compile(r"\s*+\]|")
_NAME_AS_KEY = re.compile(r'\{\s*+"([\w.-]{1,80}+)"\s*+:\s*+(?=\{)')
_PYTHON_CALL = re.compile(r"(print\()?([\w.]{1,80}+)\(")

# Between a name and its arguments: more markers, an id or a fence, but no end of the call.
_TO_ARGUMENTS = re.compile(
    r"""(?:(?!</(?!name>|function>\{)|<\|close|<\|call\|)[^{]){0,70}?
        (?=\{|<[^<>\n]{0,12}param(?:eter)?[= ]|<arg_key>
          |<\|open\|>argument|\]<\]minimax\[>\[<\w)""",
    re.VERBOSE,
)
_END_OF_HEAD = re.compile(r"""["']?(?:[ ]index="\d+")?>?""")
_PARAMETER = re.compile(
    r"""\s*+(?: <[^<>\n]{0,12}param(?:eter)?(?:=|[ ]name=)["']?([\w.-]++)["']?([^<>\n]{0,40})>
              | <arg_key>([\w.-]++)</arg_key>\s*+<arg_value>
              | <\|open\|>argument[ ]key="([\w.-]++)"([^<>\n]{0,40})<\|sep\|>
              | \]<\]minimax\[>\[<([\w.-]++)>)""",
    re.VERBOSE,
)
_PARAMETER_END = re.compile(
    r"</[^<>\n]{0,12}(?:param(?:eter)?|arg_value)>|<\|close\|>argument<\|sep\|>"
    r"|\]<\]minimax\[>\[</[\w.-]++>"
)
_NOT_TEXT = re.compile(r'string="false"|type="(?!string)')
_GEMMA_STRING = re.compile(r'(<\|"\|>|<escape>)(.*?)(?:\1|\Z)', re.DOTALL)
_STRING_OR_BRACKET = re.compile(
    rf"""{_GEMMA_STRING.pattern}|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|[][(){{}}]""",
    re.DOTALL,
)


def leaked_calls(text: str, tools: Tools) -> list[Move]:
    """Every such call in a message's text, except where the text only shows the markup."""
    moves: list[Move] = []
    at = 0
    while head := _HEAD.search(text, at):
        if head["name"]:
            found = [read_tokens(text, head.start(), head.span("name"), tools)]
        else:
            found = _read_list(text, head.end(), tools)
        if not found:
            at = max(head.end(), at + 1)
            continue
        leading = _LEADING_MARKERS.search(text, max(at, head.start() - 120), head.start())
        found[0].span = (leading or head).start(), found[0].span[1]
        at = max(head.end(), _after_markers(text, found[-1].span[1]))
        found[-1].span = found[-1].span[0], at
        moves += found
    if moves and text[at:].strip():  # words follow, so it takes a real tool and no backtick
        start = moves[0].span[0]
        is_quoted = text.startswith("`", start) or text.count("`", 0, start) % 2
        return [] if is_quoted or not tool_named(moves[0].name, tools) else moves
    return moves


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _after_markers(text: str, at: int) -> int:
    """Past the markers that close a call, and short of any that open the next."""
    end = _after(_MARKERS, text, at)
    following = _HEAD.search(text, at, end + 120)
    return min(end, following.start()) if following else end


def read_tokens(text: str, start: int, name: Span, tools: Tools) -> Move:
    """A call such as <function=calc>{…}</function>, whose marker names the tool."""
    move = Move("call", (start, name[1]), "", text[slice(*name)], name)
    gap = _TO_ARGUMENTS.match(text, name[1])
    at = gap.end() if gap else _after(_END_OF_HEAD, text, name[1])
    move.add_fault("call-tokens", trimmed(text, start, at))
    try:
        if not gap:
            move.value = {} if _after(_MARKERS, text, at) > at else None
        elif not text.startswith("{", at):
            tool = tools.get(tool_named(move.name, tools) or "")
            move.value, at = _tagged_arguments(text, at, tool)
        elif text.endswith("call:", 0, name[0]):
            move.value, at = _bracketed_arguments(text, at)
        else:
            move.value, at, _ = read_json(text, at)
    except JsonError as error:
        at = max(at, error.at)
        move.add_fault(error.kind, detail="its arguments")
    move.span = start, _after_markers(text, at)
    return move


def _read_list(text: str, at: int, tools: Tools) -> list[Move]:
    moves: list[Move] = []
    while found := _read_item(text, at, tools):
        moves += found
        if not (more := _NEXT_IN_LIST.match(text, found[-1].span[1])):
            break
        at = more.end()
    if moves:
        moves[-1].span = moves[-1].span[0], _after(_END_OF_LIST, text, moves[-1].span[1])
    return moves


def _read_item(text: str, at: int, tools: Tools) -> list[Move]:
    if call := _PYTHON_CALL.match(text, at):
        move = Move("call", call.span(), "native", call[2], call.span(2))
        try:
            move.value, end = _bracketed_arguments(text, call.end() - 1)
        except JsonError as error:
            end = error.at
            move.add_fault(error.kind, detail="its arguments")
        move.span = at, end + bool(call[1] and text.startswith(")", end))
        return [move]
    moves, end = read_object(text, at, len(text))
    if not moves and (key := _NAME_AS_KEY.match(text, at)):  # {"search": {"query": "kites"}}
        with suppress(JsonError):
            given = read_json(text, key.end())[0]
            return [Move("call", (at, end), "native", key[1], key.span(1), given)]
    return [move for move in moves if move.kind == "call"]


def _bracketed_arguments(text: str, start: int) -> tuple[Any, int]:
    """Python's (city="Oslo") and ("Oslo"), or Gemma's {city:<escape>Oslo<escape>}."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            break
    else:
        raise JsonError(len(text), cut_off=True)
    inner = _GEMMA_STRING.sub(lambda string: dump(string[2]), text[start + 1 : token.start()])
    is_named = not inner.strip() or re.match(r"""\s*+(?:\w++\s*+[=:]|"\w++":)""", inner)
    written = f"{{{inner}}}" if is_named else inner.strip()
    with suppress(JsonError):
        value, end, _ = read_json(written, 0)
        if end == len(written):
            return value if isinstance(value, str | dict) else dump(value), token.end()
    raise JsonError(token.end(), cut_off=False)


def _tagged_arguments(text: str, at: int, tool: Tool | None) -> tuple[dict[str, Any], int]:
    arguments: dict[str, Any] = {}
    typed = set()
    while opening := _PARAMETER.match(text, at):
        closing = _PARAMETER_END.search(text, opening.end())
        if not closing:
            raise JsonError(len(text), cut_off=True)
        if _PARAMETER.search(text[opening.end() : closing.start()].replace(" ", "_")):
            raise JsonError(closing.end(), cut_off=False)
        name = next(filter(None, opening.groups()))
        arguments[name] = text[opening.end() : closing.start()].strip()
        if _NOT_TEXT.search(opening[0]):
            typed.add(name)
        at = closing.end()
    # Between tags every value looks like text, and a server goes by the tool's schema.
    wrong = argument_errors(tool, arguments) if tool else ()
    for name in typed | {str(m.path[0]) for m in wrong if m.kind == "value" and m.path}:
        with suppress(ValueError):
            value = arguments[name]
            arguments[name] = load(value.lower() if value in ("True", "False") else value)
    return arguments, at
