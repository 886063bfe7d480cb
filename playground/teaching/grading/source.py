"""Read a learner's source, and put the harness into it without losing count of its lines."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import TypeVar

from react_core.tools.source import (
    TOO_DEEP,
    Function,
    SourceError,
    bound_names,
    parse,
    with_plain_spaces,
)

Node = TypeVar("Node", bound=ast.AST)

PREFIX = "_grader_"
ENTRY = "grader_entry"
PARAMETERS = ("llm", "tools", "question", "max_steps")
SIGNATURE = f"run_react({', '.join(PARAMETERS)})"


class Program:
    """The source with the harness in it. Raises SourceError if it has no usable `run_react`."""

    def __init__(self, source: str) -> None:
        source = re.sub("\r\n?", "\n", with_plain_spaces(source))
        tree = parse(source)
        try:
            _check_definition(tree)
            lines = _prepared(source, tree).split("\n")
        except RecursionError:
            raise SourceError(TOO_DEEP) from None
        # The harness goes first, as top-level code may need it, but `__future__` must lead.
        futures = [node for node in tree.body if getattr(node, "module", "") == "__future__"]
        self._head = (futures[-1].end_lineno or 0) if futures else 0
        self.text = "\n".join([*lines[: self._head], *_harness(), *lines[self._head :]])

    def own_line(self, line: int | None) -> int | None:
        """The learner's line for a line of `text`, or None if it is the harness's."""
        if line is None or line <= self._head:
            return line
        line -= len(_harness())
        return line if line > self._head else None


@cache
def _harness() -> list[str]:
    """The lines of harness.py, with a prefix on each global name so that none is the learner's."""
    tree = parse((files("playground.teaching.grading") / "harness.py").read_text(encoding="utf-8"))
    names = {name for node in tree.body for name in bound_names(node)}
    # The learner may also give a new meaning to `list` or `type`.
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id.islower()}
    built_in = sorted(used & vars(builtins).keys())
    names.update(built_in)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id = PREFIX + node.id
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in names:
            node.name = PREFIX + node.name
        elif isinstance(node, ast.alias):
            node.asname = PREFIX + node.name
    entry = f"def {ENTRY}(request): return {PREFIX}play(run_react, request)"
    kept = [f"{PREFIX}{name} = {name}" for name in built_in]
    return [*kept, *ast.unparse(tree).split("\n"), entry]


def _prepared(source: str, tree: ast.Module) -> str:
    """Put harness.turn into each `while`, and harness.leaving into run_react's `return`s."""
    insertions: list[tuple[int, int, str]] = []

    def after(node: ast.expr | ast.stmt, text: str) -> None:
        insertions.append((node.end_lineno or 0, node.end_col_offset or 0, text))

    def around(node: ast.expr, opening: str, closing: str) -> None:
        insertions.append((node.lineno, node.col_offset, opening))
        after(node, closing)

    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            around(node.test, f" {PREFIX}turn({node.lineno}) and (", ")")
        elif isinstance(node, ast.FunctionDef) and node.name == "run_react":
            for leave in _own(node, ast.Return):
                if leave.value:
                    around(leave.value, f" {PREFIX}leaving({leave.lineno}, (", "))")
                else:
                    after(leave, f" {PREFIX}leaving({leave.lineno})")
    # Columns count bytes.
    lines = source.encode().split(b"\n")
    for number, column, text in sorted(insertions, reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:column] + text.encode() + line[column:]
    return b"\n".join(lines).decode()


def _own(function: ast.AST, kind: type[Node]) -> Iterator[Node]:
    """The nodes of one kind in a function, short of any function inside it."""
    for child in ast.iter_child_nodes(function):
        if isinstance(child, kind):
            yield child
        if not isinstance(child, Function | ast.Lambda):
            yield from _own(child, kind)


def _check_definition(tree: ast.Module) -> None:
    definitions = [node for node in tree.body if "run_react" in bound_names(node)]
    if definitions:
        last = definitions[-1]
        if isinstance(last, Function) and not last.decorator_list and (fault := _misfit(last)):
            raise SourceError(f"{fault} Write: def {SIGNATURE}:", last.lineno)
        return
    for statement in tree.body:
        for node in ast.walk(statement):
            if "run_react" not in bound_names(node):
                continue
            if isinstance(statement, Function | ast.ClassDef):
                message = f"run_react is inside {statement.name}. Define it at the top level."
                raise SourceError(message, getattr(node, "lineno", None))
            return  # Under an `if` or a `try`, so only running it will tell.
    functions = {node.name: node.lineno for node in tree.body if isinstance(node, Function)}
    for near in get_close_matches("run_react", functions, 1, 0.5):
        raise SourceError(f"There is no run_react. Should {near} have that name?", functions[near])
    raise SourceError(f"There is no function {SIGNATURE}.")


def _misfit(function: Function) -> str:
    given = function.args
    names = tuple(parameter.arg for parameter in [*given.posonlyargs, *given.args])
    if isinstance(function, ast.AsyncFunctionDef):
        return "run_react must be a plain function, not async."
    if any(_own(function, ast.Yield)) or any(_own(function, ast.YieldFrom)):
        return "run_react must return its result, not yield it."
    too_few = len(names) < len(PARAMETERS) and not given.vararg
    if too_few or len(names) - len(given.defaults) > len(PARAMETERS) or None in given.kw_defaults:
        return "run_react must take four arguments, by position."
    if names[:4] != PARAMETERS and set(names[:4]) == set(PARAMETERS):
        return "The parameters of run_react are in the wrong order."
    return ""
