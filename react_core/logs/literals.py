"""Parse the values that a program printed, as JSON or as Python's `repr`. Nothing is executed.

`json` and `ast` give nothing for text that is cut off or stands among other lines, `json` gives no
positions, and `ast` refuses `<Role.USER: 'user'>` and needs hundreds of bytes for each character.
"""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from react_core.errors import InputError
from react_core.json_text import load, parse_literal
from react_core.logs import labels
from react_core.logs.logged import Crash

# A string as JSON or Python prints it.
QUOTED = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
# `str` of a LangChain message gives its fields with no class, brackets or commas.
_FIELDS = r"""\bcontent=(?=['"\[])"""
FIELDS_ONLY = "FieldsOnly"
_PRINTED_OBJECT = re.compile(rf"{_FIELDS}|[A-Z]\w*+\(\w++=")
_OUTSIDE = re.compile(
    rf"""(?P<crash>{labels.CRASH_START})
    | ^[^\n'"\[{{(]{{0,80}}?(?P<fields>{_FIELDS}[^\n]*+)
    | (?<![\w.])(?P<raised>{labels.EXCEPTION_NAME})\((?P<said>{QUOTED})\)$
    | (?P<open>[\[{{]|(?<![\w.])[A-Z]\w*+\()""",
    re.MULTILINE | re.VERBOSE,
)
_INSIDE = re.compile(
    rf"""(?P<string>(?<!\w)b?(?:"{{3}}(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"{{3}})?|{QUOTED}))
    | (?P<mark>[,:]) | (?P<close>[]}})]) | (?P<crash>{labels.CRASH_START})
    | (?P<open>[\[{{(]|[A-Za-z_][\w.]*+\() | (?P<keyword>\w++=) | (?P<word>[-\w][-+\w.]*+)
    | <[\w.]++:\ (?P<member>{QUOTED}|\d++)> | (?P<opaque><[^<>\n]{{0,200}}>)
    # A string that is never closed takes the rest of its line, so that no text is read twice.
    | (?P<other>(?<!\w)["'][^\n]*+|\S)""",
    re.MULTILINE | re.VERBOSE,
)
# pprint breaks a long string into several, one to a line.
_NEXT_PIECE = re.compile(rf"[ \t]*+\n\s*+({QUOTED})")
_CONSTANTS = {word(value): value for value in (None, True, False) for word in (repr, json.dumps)}
# What `print` makes of JSON in bytes, and a notebook of JSON in a string.
_QUOTED_JSON = re.compile(rf"""(?:[^"'\[{{\n]{{0,200}}?\b(?=b'))?(?=b?['"][\[{{])(b?{QUOTED})""")
TOO_DEEP = "expected chat messages, but the JSON is nested too deeply"
_DEEPEST = 10_000
_LONGEST_CALL = 200
_LARGE = 500_000


class PrintedObject(dict[str, Any]):
    """A dict, or a printed object such as `Function(name='f')`, with its place in the text."""

    __slots__ = ("broken", "class_name", "end", "start")
    start: int
    # None if the text stops inside it.
    end: int | None
    # Empty for a dict.
    class_name: str
    # Whether it has a syntax error.
    broken: bool


def class_of(value: object) -> str:
    """The name of its class, if the log printed it as `Class(key=value)`."""
    return value.class_name if isinstance(value, PrintedObject) else ""


class Literals(NamedTuple):
    """The outermost values and the tracebacks in a text, each after where it starts and ends."""

    # A value that the text cuts off has no end.
    values: list[tuple[int, int | None, Any]]
    crashes: list[tuple[int, int, Crash]]


class _OpenBracket:
    """A list or an object whose closing bracket is still to come."""

    __slots__ = ("expects", "key", "opener", "start", "value")

    def __init__(self, opener: str, start: int) -> None:
        self.opener, self.start, self.key, self.expects = opener, start, "", "key"
        self.value: list[Any] | PrintedObject = []
        if opener not in ("[", "("):
            self.value = made = PrintedObject()
            made.start, made.end, made.class_name, made.broken = start, None, opener[:-1], False

    def add(self, value: Any) -> None:
        holder = self.value
        if isinstance(holder, list):
            holder.append(value)
        elif self.expects == "value":
            holder[self.key], self.expects = value, ","
        elif self.expects == "key" and not holder.class_name and not isinstance(value, dict | list):
            self.key, self.expects = str(value), ":"
            holder[self.key] = None
        else:
            # A positional argument, or else a value that is out of place.
            holder[f"#{len(holder)}"] = value
            holder.broken |= not holder.class_name or self.expects != "key"

    def mark(self, mark: str) -> None:
        if mark == ",":
            self.expects, self.key = "key", ","
        elif mark == self.expects:
            self.expects = "value"
        elif mark[-1] == "=" and (self.expects == "key" or self.opener == f"{FIELDS_ONLY}("):
            self.key, self.expects = mark[:-1], "value"
        elif isinstance(self.value, PrintedObject):
            self.value.broken = True

    def closed(self, text: str, end: int) -> Any:
        value = self.value
        if isinstance(value, list):
            return value[0] if self.opener == "(" and len(value) == 1 and not self.key else value
        value.end = end
        # Such as `Decimal('1.5')` or a date, which are best shown as they were printed.
        is_plain = "#0" in value and not any(isinstance(v, dict | list) for v in value.values())
        if value.class_name and is_plain and end - value.start <= _LONGEST_CALL:
            return text[value.start : end]
        return value


def find_literals(text: str) -> Literals:
    found = Literals([], [])
    stack: list[_OpenBracket] = []
    at = next_line = 0
    while token := (_INSIDE if stack else _OUTSIDE).search(text, at):
        kind, at = token.lastgroup, token.end()
        # Trying once a line keeps the time linear.
        if kind == "open" and not stack and at > next_line:
            is_first, next_line = not next_line, labels.line_end(text, at)
            if whole := _json_at(text, token.start(), next_line, is_first):
                found.values.append(whole)
                at = whole[1]
                continue
        if kind == "string":
            pieces = [_string(token[0])]
            while more := _NEXT_PIECE.match(text, at):
                pieces.append(_string(more[1]))
                at = more.end()
            stack[-1].add("".join(pieces))
        elif kind == "fields":
            found.values.append((token.start(), at, object_in(token[kind], token.start())))
        elif kind == "said":
            found.crashes.append((token.start(), at, Crash(token["raised"], _string(token[kind]))))
        elif kind in ("mark", "keyword", "other"):
            stack[-1].mark(token[0])
        elif kind == "open":
            if len(stack) >= _DEEPEST:
                raise InputError(TOO_DEEP)
            stack.append(_OpenBracket(token[0], token.start()))
        elif kind == "close":
            value = (bracket := stack.pop()).closed(text, at)
            stack[-1].add(value) if stack else found.values.append((bracket.start, at, value))
        elif kind == "crash":
            found.values.extend(_cut_off(stack))
            crash, at = labels.crash_at(text, token.start())
            found.crashes.append((token.start(), at, crash))
        else:
            stack[-1].add(_scalar(token[kind or 0]))
    found.values.extend(_cut_off(stack))
    return found


def _json_at(text: str, start: int, line_end: int, is_first: bool) -> tuple[int, int, Any] | None:
    """JSON that fills its line, or a large file. `json` is faster, but gives no inner positions."""

    def placed(value: Any) -> Any:
        if isinstance(value, dict):
            made = PrintedObject({key: placed(inner) for key, inner in value.items()})
            made.start, made.end, made.class_name, made.broken = start, start + 1, "", False
            return made
        return list(map(placed, value)) if isinstance(value, list) else value

    for end in (line_end, len(text)) if is_first and len(text) > _LARGE else (line_end,):
        with suppress(ValueError):
            return start, end, placed(load(text[start:end]))
    return None


def object_in(printed: str, start: int) -> PrintedObject | None:
    """An object as `str`, or `json.dumps(…, default=str)`, writes it."""
    if not _PRINTED_OBJECT.match(printed):
        return None
    whole = f"{FIELDS_ONLY}({printed})" if printed.startswith("content=") else printed
    match find_literals(whole).values:
        case [(_, int(), PrintedObject() as value)]:
            value.start, value.end = start, start + 1
            return value
    return None


def _cut_off(stack: list[_OpenBracket]) -> list[tuple[int, None, Any]]:
    while len(stack) > 1:
        inner = stack.pop().value
        stack[-1].add(inner)
    return [(stack[0].start, None, stack.pop().value)] if stack else []


def _scalar(word: str) -> Any:
    if word[0] in "'\"":
        return _string(word)
    if word[0] in "-0123456789":
        with suppress(ValueError):
            return load(word)
    return _CONSTANTS.get(word, word)


def _string(quoted: str) -> str:
    if "\\" not in quoted and quoted[0] != "b" and not quoted.startswith('"""'):
        return quoted[1:-1]
    with suppress(ValueError):
        return str(load(quoted, strict=False))
    try:
        with warnings.catch_warnings(action="ignore"):
            value: str | bytes = ast.literal_eval(quoted)
    except (ValueError, SyntaxError):
        return quoted[1:-1]
    data = value if isinstance(value, bytes) else value.encode(errors="replace")
    return data.decode(errors="replace")


def unquote_json_lines(text: str) -> str:
    """Replace each line that is JSON inside quotes with the JSON. Line numbers are kept."""
    lines = ((line, _QUOTED_JSON.fullmatch(line)) for line in text.split("\n"))
    return "\n".join(_string(it[1]).replace("\n", " ") if it else line for line, it in lines)


def value_of(key: str, line: str) -> str | None:
    """The value of a key in a printed dict, as text."""
    found = re.search(rf"""["']{key}["']\s*+:\s*+({QUOTED}|-?\d[\d.]*+)""", line)
    value = parse_literal(found[1]) if found else None
    return None if value is None else str(value)
