"""Rewrite source so that exceptions in the sandbox behave as in CPython, and know their line.

`raise` wraps a stand-in exception in a carrier and `except` unwraps it (see guest/errors.py).
The interpreter forgets an exception's line at the first `try`, so each statement notes its own.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Sequence
from typing import Any

from react_core.tools.sandbox.shims.imports import mend_imports
from react_core.tools.sandbox.shims.lowering import lower
from react_core.tools.sandbox.shims.syntax import assign, call, helper, last_name, load, strings
from react_core.tools.source import TOO_DEEP, Function, SourceError, bound_names

_LINE = "_line_"
_NOTED_LINE = re.compile(rf"{_LINE} :?= (\d+)")
_MISSING_EXCEPTIONS = frozenset(
    """BlockingIOError BrokenPipeError BufferError ChildProcessError ConnectionAbortedError
    ConnectionError ConnectionRefusedError ConnectionResetError DeprecationWarning EOFError
    EnvironmentError FloatingPointError FutureWarning GeneratorExit IOError IndentationError
    InterruptedError ProcessLookupError ReferenceError RuntimeWarning StopAsyncIteration
    SystemError TabError UnicodeError UserWarning Warning""".split()  # noqa: SIM905
)


def rewrite(tree: ast.Module) -> str:
    """Code for Interpreter.define to run. The tree is used up."""
    try:
        tree = lower(mend_imports(tree))
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        statements = _Exceptions().top_level(tree.body)
        return ast.unparse(ast.Module([*_supplied(names), *statements], []))
    except (RecursionError, MemoryError):
        raise SourceError(TOO_DEEP) from None


def original_line(code: str, line: int) -> int | None:
    """The line in the source of a line in its rewritten code."""
    noted = _NOTED_LINE.findall("\n".join(code.split("\n")[:line]))
    return int(noted[-1]) if noted else None


def _supplied(names: set[str]) -> list[ast.stmt]:
    """Definitions of the built-in names that the source uses and the interpreter lacks."""
    supplied: list[ast.stmt] = [
        assign(name, call("exceptions.stand_in", name, True))
        for name in sorted(names & _MISSING_EXCEPTIONS)
    ]
    supplied += [assign(name, helper("errors.exit")) for name in sorted(names & {"exit", "quit"})]
    if shimmed := sorted(names & {"callable", "hasattr"}):
        supplied.append(ast.ImportFrom("_extras_", [ast.alias(name) for name in shimmed], 0))
    if "_extras_" in names:
        supplied.append(ast.Import([ast.alias("_extras_")]))
    return supplied


def _names_an_exception(name: str) -> bool:
    built_in = getattr(builtins, name, None)
    is_built_in = isinstance(built_in, type) and issubclass(built_in, BaseException)
    return is_built_in or name.endswith("Error") or name == "InvalidOperation"


def _note(line: int) -> ast.stmt:
    return assign(_LINE, ast.Constant(line))


def _noting(line: int, test: ast.expr) -> ast.expr:
    """Note the line in a test, which for `elif` and `while` has no statement before it."""
    noted = ast.NamedExpr(ast.Name(_LINE, ast.Store()), ast.Constant(line))
    return ast.BoolOp(ast.And(), [noted, test])


def _catch_all(body: list[ast.stmt], handler: list[ast.stmt], name: str = "_native_") -> ast.Try:
    return ast.Try(body, [ast.ExceptHandler(helper("errors.Native"), name, handler)], [], [])


def _keeping_line(body: list[ast.stmt]) -> list[ast.stmt]:
    return [_catch_all(body, [ast.Raise(call("errors.passing", load("_native_"), load(_LINE)))])]


def _one_name_each(statement: ast.stmt) -> Sequence[ast.stmt]:
    """Split an import, so that one missing name does not take the others with it."""
    if isinstance(statement, ast.Import):
        return [ast.copy_location(ast.Import([name]), statement) for name in statement.names]
    if isinstance(statement, ast.ImportFrom):
        module, level = statement.module, statement.level
        return [
            ast.copy_location(ast.ImportFrom(module, [name], level), statement)
            for name in statement.names
            if module != "__future__"
        ]
    return [statement]


class _Exceptions(ast.NodeTransformer):
    def __init__(self) -> None:
        # The variables that hold the exceptions being handled here, innermost last.
        self._handling: list[str] = []
        self._assigned: list[ast.expr] = []

    def top_level(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        guarded: list[ast.stmt] = []
        defined: set[str] = set()
        for statement in [part for whole in statements for part in _one_name_each(whole)]:
            # If a name has an older value, using it would not bring a put-off gap to light.
            names = bound_names(statement)
            fresh = strings(names if defined.isdisjoint(names) else [])
            defined.update(names)
            assigning = isinstance(statement, ast.Assign | ast.AnnAssign)
            failed = call("errors.at_top_level", load("_native_"), load(_LINE), fresh, assigning)
            guarded.append(_catch_all(self._block([statement]), [ast.Expr(failed)]))
        return guarded

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        block: list[ast.stmt] = []
        for statement in statements:
            if not isinstance(statement, ast.If | ast.While):
                block.append(_note(statement.lineno))
            visited = self.visit(statement)
            block += visited if isinstance(visited, list) else [visited]
        return block

    def _visit_around(self, node: Any, *blocks: str) -> None:
        """Visit a compound statement, noting lines in the named blocks."""
        originals = {name: getattr(node, name) for name in blocks}
        for name in blocks:
            setattr(node, name, [])
        self.generic_visit(node)
        for name, statements in originals.items():
            setattr(node, name, self._block(statements))

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        self._visit_around(node, "body", "orelse")
        node.test = _noting(node.lineno, node.test)
        return node

    visit_While = visit_If

    def visit_For(self, node: ast.For) -> ast.AST:
        self._visit_around(node, "body", "orelse")
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        self._visit_around(node, "body")
        node.body = _keeping_line(node.body)
        return node

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        # A pattern cannot hold a call, so the stand-ins that it names get variables first.
        before: list[ast.stmt] = []
        for pattern in [inner for case in node.cases for inner in ast.walk(case.pattern)]:
            if isinstance(pattern, ast.MatchClass) and _names_an_exception(last_name(pattern.cls)):
                variable = f"_class{len(before)}_"
                before.append(assign(variable, self.visit(pattern.cls)))
                pattern.cls = load(variable)
        self.generic_visit(node)
        return [*before, node]

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        guard = node.guard and self.visit(node.guard)
        return ast.match_case(node.pattern, guard, self._block(node.body))

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        outer, self._handling = self._handling, []
        self._visit_around(node, "body")
        self._handling = outer
        node.body = [_note(node.lineno), *_keeping_line(node.body)]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        node.bases = [
            base if isinstance(base, ast.Starred) else call("exceptions.stand_in", base)
            for base in node.bases
        ]
        if "__exit__" in [name for member in node.body for name in bound_names(member)]:
            node.body.append(assign("__exit__", call("errors.for_exit", load("__exit__"))))
        return node

    def visit_Try(self, node: ast.Try) -> list[ast.stmt]:
        body = self._block(node.body)
        if node.handlers:
            error = f"_error{len(self._handling)}_"
            unwrap = assign(error, call("errors.caught", load("_native_"), load(_LINE)))
            # Unwrapped first, because a `try` in a handler reuses the name of the carrier.
            attempt = _catch_all(body, [unwrap, *self._handlers(node.handlers, error)])
            attempt.orelse = self._block(node.orelse)
            body = [attempt]
        if node.finalbody:
            body = [ast.Try(_keeping_line(body), [], [], self._block(node.finalbody))]
        return body

    def _handlers(self, handlers: list[ast.ExceptHandler], error: str) -> list[ast.stmt]:
        otherwise: list[ast.stmt] = [ast.Raise(call("errors.carrier", load(error), 0))]
        self._handling.append(error)
        for handler in reversed(handlers):
            named = set(map(last_name, ast.walk(handler.type))) if handler.type else set()
            classes = [self.visit(handler.type)] if handler.type else []
            binding = [assign(handler.name, load(error))] if handler.name else []
            test = _noting(handler.lineno, call("errors.matches", load(error), *classes))
            otherwise = [ast.If(test, [*binding, *self._block(handler.body)], otherwise)]
            if named & {"ImportError", "ModuleNotFoundError"}:
                otherwise.insert(0, assign(error, call("errors.optional_import", load(error))))
        self._handling.pop()
        return otherwise

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        self.generic_visit(node)
        handling = load(self._handling[-1]) if self._handling else None
        if not (error := node.exc or handling):
            return node
        cause = [node.cause] if node.cause else []
        return ast.Raise(call("errors.carrier", error, node.lineno, handling, *cause))

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        error = call("exceptions.failed_assertion", *([node.msg] if node.msg else []))
        failing = ast.Raise(call("errors.carrier", error, node.lineno))
        return ast.If(ast.UnaryOp(ast.Not(), node.test), [failing], [])

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        # Storing an item raises no KeyError, so its key need not be noted.
        self._assigned = node.targets
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if (node.module, [alias.name for alias in node.names]) == ("sys", ["exit"]):
            return assign(bound_names(node)[0], helper("errors.exit"))
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if isinstance(node.ctx, ast.Load) and _names_an_exception(node.id):
            return call("exceptions.stand_in", node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        path = (last_name(node.value), node.attr)
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        if path == ("sys", "exit"):
            return call("errors.exit_of", node.value)
        if path == ("re", "error") or _names_an_exception(node.attr):
            return call("exceptions.stand_in", node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if node not in self._assigned and not any(isinstance(part, ast.Slice) for part in parts):
            node.slice = call("errors.key", node.slice)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name, is_method = last_name(node), isinstance(node.func, ast.Attribute)
        self.generic_visit(node)
        if node.args and not isinstance(node.args[0], ast.Starred):
            if name in ("eval", "exec") and not is_method:
                node.args = [ast.Starred(call("errors.evaluating", name, *node.args), ast.Load())]
            elif name in ("pop", "remove") and is_method:
                node.args[0] = call("errors.key", node.args[0])
        return node
