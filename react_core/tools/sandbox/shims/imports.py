"""Rewrite the uses of `re` and `typing`, which the interpreter has, but not as CPython has them."""

from __future__ import annotations

import ast

from react_core.tools.sandbox.shims.syntax import assign, call, helper, load, strings

# What `collections.abc` has in common with the interpreter's `typing`.
_ABSTRACT = {"Callable", "Generator", "Iterable", "Iterator", "Mapping", "Sequence"}
# Bases that give a class nothing but a meaning for a type checker.
_HOLLOW = ("typing.Generic", "typing.Protocol")


def mend_imports(tree: ast.Module) -> ast.Module:
    imports = _Imports()
    imports.visit(tree)
    if imports.names:
        _Uses(imports.names).visit(tree)
    return tree


class _Imports(ast.NodeVisitor):
    """Point `re` at guest/patterns.py, and note what is taken from it and from `typing`."""

    def __init__(self) -> None:
        # The full name that each name stands for, such as "typing" or "re.Pattern".
        self.names: dict[str, str] = {}

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            if alias.name in ("re", "typing"):
                self.names[alias.asname or alias.name] = alias.name
            if alias.name == "re":
                alias.name, alias.asname = "_re_", alias.asname or "re"

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        if node.module == "collections.abc" and {one.name for one in node.names} <= _ABSTRACT:
            node.module = "typing"
        if node.module in ("re", "typing"):
            for alias in node.names:
                self.names[alias.asname or alias.name] = f"{node.module}.{alias.name}"
        if node.module == "re":
            node.module = "_re_"


class _Uses(ast.NodeTransformer):
    """The interpreter's `typing` has only markers, which cannot be called or derived from."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = names
        self._typed = any(name.startswith("typing") for name in names.values())
        # The classes that take a type in brackets, which the interpreter allows no plain class.
        self._generic = {"re.Pattern", *_HOLLOW}

    def _full_name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self._names.get(name, name)
            case ast.Attribute(ast.Name(module), member):
                return f"{self._names.get(module, module)}.{member}"
        return ""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if isinstance(node.ctx, ast.Load) and self._full_name(node.value) in self._generic:
            return node.value
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        subscripted = [base.value for base in node.bases if isinstance(base, ast.Subscript)]
        if self._generic & set(map(self._full_name, subscripted)):
            self._generic.add(node.name)
        self.generic_visit(node)
        node.bases = [base for base in node.bases if self._full_name(base) not in _HOLLOW]
        kinds = [self._full_name(base) for base in node.bases]
        fields = _fields(node)
        if fields is None or kinds not in (["typing.TypedDict"], ["typing.NamedTuple"]):
            return node
        if kinds == ["typing.TypedDict"]:
            return ast.copy_location(assign(node.name, helper("extras.TypedDict")), node)
        defaults = [value for value in fields.values() if value]
        if defaults and None in list(fields.values())[-len(defaults) :]:
            return node
        given = strings(list(fields)), ast.List(defaults, ast.Load())
        made = call("extras.named_tuple", node.name, *given)
        return ast.copy_location(assign(node.name, made), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(function) if self._full_name(function) == "typing.TypeVar":
                return load("object")
            case ast.Call(ast.Name("isinstance" | "issubclass" as test), [value, classes]) if (
                self._typed
            ):
                return call("extras.belongs", load(test), value, classes)
        return node


def _fields(node: ast.ClassDef) -> dict[str, ast.expr | None] | None:
    """Each field with its default, or None if the class is more than its fields."""
    fields: dict[str, ast.expr | None] = {}
    for member in node.body:
        match member:
            case ast.AnnAssign(ast.Name(name), value=default):
                fields[name] = default
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                return None
    return None if node.decorator_list else fields
