"""The JSON schema that a parameter's annotation stands for. It is read, never evaluated."""

from __future__ import annotations

import ast
from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

_SCALARS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_LISTS = {"list", "sequence", "iterable", "collection", "set", "frozenset", "tuple"}
_DICTS = {"dict", "mapping", "mutablemapping"}
_SPECIAL_FORMS = {"any", "object", "nonetype", "optional", "union", "annotated", "literal"}


def annotation_schema(annotation: str, unknown: Schema) -> Schema:
    """`unknown` stands in for a type that is absent, or is none of JSON's."""
    try:
        return _schema(ast.parse(annotation.strip(), mode="eval").body, unknown)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return dict(unknown)


def unread_types(annotation: str) -> list[str]:
    """The names in an annotation that stand for no JSON type, so that nothing checks them."""
    try:
        return _unread(ast.parse(annotation.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [annotation] if annotation else []


def _unread(node: ast.expr) -> list[str]:
    if isinstance(node, ast.BinOp):
        return _unread(node.left) + _unread(node.right)
    if isinstance(node, ast.Constant):
        return unread_types(node.value) if isinstance(node.value, str) else []
    name, inner = _generic(node)
    if name not in {*_SCALARS, *_LISTS, *_DICTS, *_SPECIAL_FORMS}:
        return [ast.unparse(node)]
    types = {"literal": [], "annotated": inner[:1]}.get(name, inner)
    return [unread for each in types for unread in _unread(each)]


def _schema(node: ast.expr | None, unknown: Schema) -> Schema:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return annotation_schema(node.value, unknown)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _union([node.left, node.right], unknown)
    name, inner = _generic(node)
    match name, inner:
        case "none" | "nonetype", []:
            return {"type": "null"}
        case "optional", [only]:
            return _union([only, ast.Constant(None)], unknown)
        case "union", [_, *_]:
            return _union(inner, unknown)
        case "annotated", [first, *_]:
            return _schema(first, unknown)
        case "literal", [_, *_]:
            return _literal([ast.literal_eval(value) for value in inner], unknown)
        case "tuple", [*_, last] if getattr(last, "value", None) is not ...:
            items = [_schema(item, unknown) for item in inner]
            sized = {"prefixItems": items, "minItems": len(items), "maxItems": len(items)}
            return {"type": "array", "items": _any_of(items), **sized}
    if name in _LISTS:
        # OpenAI refuses an array that does not say what its items are.
        return {"type": "array", "items": _schema(inner[0] if inner else None, unknown)}
    if name in _DICTS:
        values = _schema(inner[1], {}) if len(inner) == 2 else {}
        return {"type": "object", **({"additionalProperties": values} if values else {})}
    return {"type": _SCALARS[name]} if name in _SCALARS else dict(unknown)


def _generic(node: ast.expr | None) -> tuple[str, list[ast.expr]]:
    """`typing.List[int]` is "list", and the node of `int`."""
    match node:
        case ast.Subscript(value=outer, slice=ast.Tuple(elts=several)):
            return _generic(outer)[0], several
        case ast.Subscript(value=outer, slice=one):
            return _generic(outer)[0], [one]
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lower(), []
        case ast.Constant(value=None):
            return "none", []
    return "", []


def _union(nodes: list[ast.expr], unknown: Schema) -> Schema:
    return _any_of([_schema(node, unknown) for node in nodes])


def _any_of(schemas: list[Schema]) -> Schema:
    flat = [choice for schema in schemas for choice in schema.get("anyOf", [schema])]
    choices = list({repr(choice): choice for choice in flat}.values())
    if {} in choices:
        return {}
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def _literal(values: list[object], unknown: Schema) -> Schema:
    types = {type(value).__name__ for value in values}
    if not types <= {*_SCALARS, "NoneType"}:
        return dict(unknown)
    shared = _SCALARS.get(types.pop()) if len(types) == 1 else None
    return {"type": shared, "enum": values} if shared else {"enum": values}
