"""Read tool source without running it: its syntax, its tools, and the arguments they take."""

from __future__ import annotations

import ast
import json
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from react_core import limits
from react_core.agent import Parameter, Tool
from react_core.errors import InputError
from react_core.run import Call

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

FILENAME = "<tools>"
# Not "__main__", so that a demonstration at the foot of the source does not run.
MODULE_NAME = "tools"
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
_as_json = json.JSONEncoder(ensure_ascii=False).encode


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


def parse(source: str) -> ast.Module:
    """The syntax tree of source that CPython accepts. Anything else is a SourceError."""
    if len(source) > limits.TEXT_CHARACTERS:
        raise SourceError(f"The source is over its limit of {limits.TEXT_CHARACTERS:,} characters.")
    if found := _UNREADABLE.search(source):
        line = len(_NEWLINE.findall(source, 0, found.start())) + 1
        raise SourceError(f"SyntaxError: invalid character U+{ord(found[0]):04X}", line)
    source = with_plain_spaces(source)
    try:
        # Only a full compilation sees mistakes such as `return` outside a function.
        compiled(source)
        tree: ast.Module = compiled(source, flags=ast.PyCF_ONLY_AST)
    except SyntaxError as error:
        raise SourceError(f"{type(error).__name__}: {error.msg}", error.lineno or None) from None
    except (RecursionError, MemoryError):
        raise SourceError(TOO_DEEP) from None
    return tree


def bound_names(node: ast.AST) -> list[str]:
    """The names that an import, a def, a class or a plain assignment defines."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [target.id for target in targets if isinstance(target, ast.Name)]
    if isinstance(node, ast.Import | ast.ImportFrom):
        names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
        return [name for name in names if name != "*"]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    return []


def defined_names(nodes: Sequence[ast.AST]) -> set[str]:
    """Every name that these nodes give a value, in any scope."""
    names = {name for node in nodes for name in bound_names(node)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    names |= {node.name or "" for node in nodes if isinstance(node, ast.ExceptHandler)}
    return names | {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}


class Signatures:
    """The tools that a source defines, in its order."""

    def __init__(self, tree: ast.Module) -> None:
        functions = {
            node.name: node
            for node in tree.body
            if isinstance(node, Function) and not node.name.startswith("_")
        }
        try:
            self.tools = {name: _describe(node) for name, node in functions.items()}
        except RecursionError:
            raise SourceError(TOO_DEEP) from None
        self._headers = {name: _header(node) for name, node in functions.items()}
        self._positional = {
            name
            for name, node in functions.items()
            if node.args.posonlyargs or node.args.args or node.args.vararg
        }

    def request(self, call: Call) -> str:
        """JSON for [tool, arguments, keywords]. Raises CPython's TypeError if they do not fit."""
        arguments: list[str] = []
        keywords: dict[str, Any] = {}
        parameters = self.tools[call.tool].parameters
        if not isinstance(call.input, str):
            keywords = dict(call.input)
        elif call.tool in self._positional:
            arguments = [call.input]
        elif parameters:
            keywords = {parameters[0].name: call.input}
        elif call.input.strip():
            arguments = [call.input]
        self._empty_function(call.tool)(*arguments, **keywords)
        try:
            request = _as_json([call.tool, arguments, keywords])
        except (RecursionError, ValueError) as error:
            raise TypeError(f"{call.tool}() cannot be given these arguments: {error}") from None
        return encodable(request)

    def _empty_function(self, name: str) -> Callable[..., None]:
        """A function with the tool's parameters and none of its code, for CPython to bind."""
        header = self._headers[name]
        if not isinstance(header, str):
            return header
        namespace: dict[str, Callable[..., None]] = {}
        exec(compiled(header), {}, namespace)
        self._headers[name] = namespace[name]
        return namespace[name]


def _describe(function: Function) -> Tool:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + [*given.defaults]
    parameters = tuple(
        Parameter(parameter.arg, default is None, _annotation(parameter.annotation))
        for parameter, default in zip(
            [*positional, *given.kwonlyargs], [*defaults, *given.kw_defaults], strict=True
        )
    )
    description = encodable(ast.get_docstring(function) or "")
    return Tool(function.name, description, parameters, takes_more=given.kwarg is not None)


def _annotation(node: ast.expr | None) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return encodable(node.value)
    return ast.unparse(node) if node else ""


def _header(function: Function) -> str | Callable[..., None]:
    """The function's definition with nothing left in it but names."""
    given, nothing = function.args, ast.Constant(None)
    names = ast.arguments(
        posonlyargs=[ast.arg(parameter.arg) for parameter in given.posonlyargs],
        args=[ast.arg(parameter.arg) for parameter in given.args],
        vararg=given.vararg and ast.arg(given.vararg.arg),
        kwonlyargs=[ast.arg(parameter.arg) for parameter in given.kwonlyargs],
        kw_defaults=[default and nothing for default in given.kw_defaults],
        kwarg=given.kwarg and ast.arg(given.kwarg.arg),
        defaults=[nothing] * len(given.defaults),
    )
    return f"def {function.name}({ast.unparse(names)}): pass"
