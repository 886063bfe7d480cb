"""Read tool source without running it."""

import ast
import re
import threading
import warnings
from typing import Any

from react_core import limits
from react_core.agent import Parameter, Tool
from react_core.errors import InputError
from react_core.tools.guest import FILENAME, Json, signature, tool_functions

TOO_DEEP = "The code is nested too deeply to be read."

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_NEWLINE = re.compile("\r\n?|\n")
_ODD_SPACE_IN_CODE = re.compile(
    r"""
      \#[^\r\n]*
    | (?P<long>\"{3}|'{3}) (?:\\.|.)*? (?:(?P=long)|\Z)
    | (?P<short>["']) (?:\\.|.)*? (?:(?P=short)|\n|\Z)
    | (?P<space>[\xa0\u2000-\u200a\u202f\u205f\u3000])
    | (?P<invisible>[\u200b\u2060\ufeff])
    """,
    re.VERBOSE | re.DOTALL,
)
# Building syntax trees in two threads at once can raise SystemError in CPython 3.11.
_COMPILER = threading.Lock()
warnings.filterwarnings("ignore", module=FILENAME)


class SourceError(InputError):
    """The tools' source could not be defined. `line` counts from 1 in that source.

    `kind` is that of the Failure, if the source got as far as running.
    """

    def __init__(
        self, message: str, line: int | None = None, advice: str = "", kind: str | None = None
    ) -> None:
        place = f"line {line} of `tools`" if line else "`tools`"
        said = f"{message.removesuffix('.')}. {advice}" if advice else message
        super().__init__(f"{place}: {said}")
        self.message, self.line, self.advice, self.kind = message, line, advice, kind


def encodable(text: str) -> str:
    """Replace lone surrogates, which no UTF-8 file, pipe or page can carry."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def with_plain_spaces(source: str) -> str:
    """Code copied from a web page has no-break spaces. Those in its strings are left alone."""
    if source.isascii():
        return source
    plain = {"space": " ", "invisible": ""}
    return _ODD_SPACE_IN_CODE.sub(lambda found: plain.get(found.lastgroup or "", found[0]), source)


def compiled(source: str | ast.Module, mode: str = "exec", flags: int = 0) -> Any:
    with _COMPILER:
        return compile(source, FILENAME, mode, flags, dont_inherit=True)


def checked(source: str) -> str:
    """The source as it is to be compiled. Raises SourceError if it is no text that could be."""
    if len(source) > (limit := limits.SOURCE_CHARACTERS):
        raise SourceError(f"The source is over its limit of {limit:,} characters.")
    if found := _UNREADABLE.search(source):
        line = len(_NEWLINE.findall(source, 0, found.start())) + 1
        raise SourceError(f"SyntaxError: invalid character U+{ord(found[0]):04X}", line)
    return with_plain_spaces(source)


def parse(source: str) -> ast.Module:
    """The syntax tree of source that this Python accepts. Anything else is a SourceError."""
    source = checked(source)
    try:
        # Only a full compilation sees mistakes such as `return` outside a function.
        compiled(source)
        tree: ast.Module = compiled(source, flags=ast.PyCF_ONLY_AST)
    except SyntaxError as error:
        raise SourceError(f"{type(error).__name__}: {error.msg}", error.lineno or None) from None
    except (RecursionError, MemoryError):
        raise SourceError(TOO_DEEP) from None
    return tree


def tools_in(source: str) -> dict[str, Tool]:
    """The tools that a source would define. Raises SourceError."""
    try:
        return {node.name: tool_of(signature(node)) for node in tool_functions(parse(source))}
    except RecursionError:
        raise SourceError(TOO_DEEP) from None


def tool_of(described: Json) -> Tool:
    """The tool that `guest.signature` describes."""
    parameters = tuple(
        Parameter(encodable(name), bool(required), encodable(annotation))
        for name, required, annotation in described["parameters"]
    )
    name, description = encodable(described["name"]), encodable(described["description"])
    return Tool(name, description, parameters, takes_more=bool(described["takes_more"]))
