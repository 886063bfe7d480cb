"""Rewrite Python that the sandbox lacks into Python that it has, or into a refusal on its line."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from react_core.tools.sandbox.shims import gaps
from react_core.tools.sandbox.shims.syntax import (
    assign,
    call,
    function,
    helper,
    last_name,
    load,
    strings,
)
from react_core.tools.source import Function, defined_names

_BUILT_IN_TYPES = (str, bytes, list, dict, set, Counter, defaultdict, deque)
# These read all that they are given, so an eager generator expression does no harm.
_EXHAUSTING = {"sum", "min", "max", "sorted", "list", "tuple", "set", "dict", "join", "Counter"}
# The interpreter accepts these special methods and then never calls them.
_IGNORED = frozenset(
    f"__{name}__"
    for name in """bool len lt le gt ge ne format getattr getattribute setattr delattr get set
    reversed""".split()  # noqa: SIM905
)


def lower(tree: ast.Module) -> ast.Module:
    lowered: ast.Module = _Lowering(tree).visit(tree)
    return lowered


def _refusal(feature: str, node: ast.stmt | ast.expr) -> ast.Expr:
    refuse = ast.Expr(call("errors.refuse", *gaps.missing_feature(feature), node.lineno))
    return ast.copy_location(refuse, node)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """What is under a node, short of any nested function."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, Function | ast.Lambda):
            yield child
            yield from _in_scope(child)


def _is_simple(member: ast.stmt) -> bool:
    match member:
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()) | ast.Expr(ast.Constant()):
            return True
    return isinstance(member, ast.Pass)


def _unsupported_member(node: ast.ClassDef) -> ast.Expr | None:
    if node.keywords:
        return _refusal("metaclasses", node)
    for member in node.body:
        if isinstance(member, Function):
            decorators = [last_name(decorator) for decorator in member.decorator_list]
            if decorators not in ([], ["staticmethod"], ["property"]):
                return _refusal(f"@{decorators[0]}", member.decorator_list[0])
            if member.name in _IGNORED:
                return _refusal(member.name, member)
        elif not _is_simple(member):
            return _refusal("this statement in a class", member)
    return None


class _Lowering(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        nodes = list(ast.walk(tree))
        # A built-in name keeps its meaning only if the source never gives it another.
        self._rebound = defined_names(nodes)
        self._properties = {
            node.name
            for node in nodes
            if isinstance(node, Function) and "property" in map(last_name, node.decorator_list)
        }
        self._called = {node.func for node in nodes if isinstance(node, ast.Call)}
        self._exhausted = {
            node.args[0]
            for node in nodes
            if isinstance(node, ast.Call) and node.args and last_name(node) in _EXHAUSTING
        }
        self._looped = {
            node.iter for node in nodes if isinstance(node, ast.For | ast.comprehension)
        }
        # The class and the name of `self`, in the method that is being visited.
        self._method: tuple[str, str] | None = None

    def _built_in(self, node: ast.expr) -> str:
        return node.id if isinstance(node, ast.Name) and node.id not in self._rebound else ""

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        # Functions have no __name__ here, so there is nothing for `wraps` to copy.
        node.decorator_list = [one for one in node.decorator_list if last_name(one) != "wraps"]
        for inner in _in_scope(node):
            if isinstance(inner, ast.Yield | ast.YieldFrom):
                node.body = [_refusal("yield", inner)]
                break
        node.returns = None
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        annotation, node.annotation = node.annotation, ast.Constant(None)
        self.generic_visit(node)
        node.annotation = annotation
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        # A pattern only looks like an expression, so nothing in it can become a call.
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_TryStar(self, node: ast.TryStar) -> ast.AST:
        return _refusal("except*", node)

    def visit_AsyncWith(self, node: ast.AsyncWith) -> ast.AST:
        return _refusal("async with", node)

    def visit_AsyncFor(self, node: ast.AsyncFor) -> ast.AST:
        return _refusal("async for", node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if refusal := _unsupported_member(node):
            # Still a class statement, so that it is known which name is left undefined.
            node.body, node.bases, node.keywords = [ast.Pass()], [], []
            node.decorator_list = [refusal.value]
            return node
        outer, members, node.body = self._method, node.body, []
        self.generic_visit(node)
        for member in members:
            wrappers = []
            if isinstance(member, Function):
                wrappers, member.decorator_list = member.decorator_list, []
                first = member.args.args[:1] if member.name != "__new__" else []
                self._method = (node.name, first[0].arg) if first else None
            node.body.append(self.visit(member))
            if wrappers and isinstance(member, Function):
                wrapper = "Property" if last_name(wrappers[0]) == "property" else "Static"
                node.body.append(assign(member.name, call(f"extras.{wrapper}", load(member.name))))
        self._method = outer
        return node

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        self.generic_visit(node)
        statements: list[ast.stmt] = []
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                return [_refusal("del", node)]
            key = target.slice
            if isinstance(key, ast.Slice):
                key = call("extras.part", key.lower, key.upper, key.step)
            deletion = ast.Expr(call("extras.delete", target.value, call("errors.key", key)))
            statements.append(ast.copy_location(deletion, node))
        return statements

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        if node in self._exhausted or any(
            isinstance(inner, ast.NamedExpr | ast.Await) for inner in ast.walk(node)
        ):
            return node
        outermost = node.generators[0]
        items, outermost.iter = outermost.iter, ast.List([load("_item_")], ast.Load())
        return call(
            "extras.lazily", items, function("_item_", ast.ListComp(node.elt, node.generators))
        )

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = self._built_in(node.func)
        self.generic_visit(node)
        if name == "object":
            node.func = helper("extras.Object")
        elif name == "getattr":
            node.func = helper("extras.get_attribute")
        elif last_name(node) == "strptime" and "strptime" not in self._rebound and node.args:
            node.args = [ast.Starred(call("extras.date_and_format", *node.args), ast.Load())]
        elif name in ("zip", "enumerate", "reversed") and node not in self._looped:
            return call("extras.iterator", node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = node.value
        if isinstance(owner, ast.Call) and self._built_in(owner.func) == "super":
            if node in self._called and (len(owner.args) == 2 or self._method):
                place = owner.args or [load(name) for name in self._method or ()]
                return call("extras.inherited", *place, node.attr)
            return node
        self.generic_visit(node)
        is_property = node.attr in self._properties
        if not isinstance(node.ctx, ast.Load):
            if is_property:
                node.value = call("extras.settable", node.value, node.attr)
            return node
        types = [kind.__name__ for kind in _BUILT_IN_TYPES if hasattr(kind, node.attr)]
        if types and (node in self._called or node.attr.startswith("_")):
            return node
        if not (types or is_property):
            return node
        method = ast.Call(
            ast.Attribute(load("_self_"), node.attr, ast.Load()),
            [ast.Starred(load("_a_"), ast.Load())],
            [ast.keyword(None, load("_k_"))],
        )
        calling = function("_self_", method, rest=True)
        return call("extras.attribute", node.value, node.attr, strings(types), calling)
