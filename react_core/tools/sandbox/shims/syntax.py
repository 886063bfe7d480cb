"""Small builders of syntax trees, for the rewrites."""

from __future__ import annotations

import ast


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def helper(path: str) -> ast.Attribute:
    """A name from a module in guest/, such as "errors.caught"."""
    module, name = path.split(".")
    return ast.Attribute(load(f"_{module}_"), name, ast.Load())


def call(path: str, *arguments: ast.expr | str | int | None) -> ast.Call:
    given = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    return ast.Call(helper(path), given, [])


def assign(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)


def strings(values: list[str]) -> ast.List:
    return ast.List([ast.Constant(value) for value in values], ast.Load())


def function(first: str, body: ast.expr, rest: bool = False) -> ast.Lambda:
    """`lambda first: body`, which with `rest` also takes `*_a_, **_k_`."""
    more, keywords = (ast.arg("_a_"), ast.arg("_k_")) if rest else (None, None)
    return ast.Lambda(ast.arguments([], [ast.arg(first)], more, [], [], keywords, []), body)


def last_name(node: ast.AST | None) -> str:
    """The `b` of `b`, `a.b` or `a.b(c)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")
