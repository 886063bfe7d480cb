"""A tool's JSON schema, whether arguments fit it, and what pydantic's lax mode makes of them."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from pydantic_core import ErrorDetails, SchemaError, SchemaValidator, ValidationError, core_schema

from react_core.agent import Tool
from react_core.run import ArgumentError

# A log's schema can refer to itself, or to a part of itself twice at every level.
_MOST_NODES = 2_000
_MOST_DEPTH = 20
_NUMBER_BOUNDS = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
}
_TEXT_BOUNDS = {"minLength": "min_length", "maxLength": "max_length"}
_LIST_BOUNDS = {"minItems": "min_length", "maxItems": "max_length"}

Schema: TypeAlias = dict[str, Any]

_SCALARS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_LISTS = {"list", "sequence", "iterable", "collection", "set", "frozenset", "tuple"}
_DICTS = {"dict", "mapping", "mutablemapping"}
_SPECIAL_FORMS = {"any", "object", "nonetype", "optional", "union", "annotated", "literal"}


@dataclass(frozen=True, slots=True)
class Converted:
    """The arguments as the tool would get them, unless there are `argument_errors`."""

    arguments: Mapping[str, Any]
    argument_errors: tuple[ArgumentError, ...] = ()


def schema_of(tool: Tool) -> Schema:
    """The JSON schema to send a model. A value of no known type is asked for as text."""
    return dict(tool.schema) if tool.schema is not None else _derived(tool, {"type": "string"})


def by_name(tool: Tool, given: str | Mapping[str, Any]) -> Mapping[str, Any]:
    """A text format passes one text, which goes to the first parameter."""
    if not isinstance(given, str):
        return given
    listed = (tool.schema or {}).get("properties")
    names = [p.name for p in tool.parameters] or (list(listed) if isinstance(listed, dict) else [])
    if names:
        return {names[0]: given}
    return {"input": given} if given.strip() else {}


def argument_errors(tool: Tool, given: str | Mapping[str, Any]) -> tuple[ArgumentError, ...]:
    """What does not fit as it stands: "21" is no integer. An unknown type takes anything."""
    annotations = [parameter.annotation for parameter in tool.parameters]
    if isinstance(given, str) and tool.schema is None and annotations in ([""], ["str"]):
        return ()  # the commonest call by far, and checking it is not cheap
    return _validate(tool, given, strict=True, drop_unexpected=False).argument_errors


def convert(
    tool: Tool,
    given: str | Mapping[str, Any],
    *,
    drop_unexpected: bool = False,
    as_json: bool = False,
) -> Converted:
    """Pydantic's lax mode: "21" becomes 21 for an integer, and 21 stays no string.

    `as_json` words and orders the errors as pydantic does when it is given JSON text.
    """
    return _validate(tool, given, strict=False, drop_unexpected=drop_unexpected, as_json=as_json)


def json_error(text: str) -> ArgumentError:
    """Why a native call's arguments are no JSON object."""
    try:
        SchemaValidator(core_schema.dict_schema()).validate_json(text)
    except ValidationError as error:
        return _argument_error(error.errors(include_url=False)[0])
    return ArgumentError((), "json_invalid", "Invalid JSON: recursion limit exceeded", text)


def _derived(tool: Tool, unknown: Schema) -> Schema:
    return {
        "type": "object",
        "properties": {p.name: annotation_schema(p.annotation, unknown) for p in tool.parameters},
        "required": [p.name for p in tool.parameters if p.required],
    }


def _validate(
    tool: Tool,
    given: str | Mapping[str, Any],
    *,
    strict: bool,
    drop_unexpected: bool,
    as_json: bool = False,
) -> Converted:
    schema = tool.schema
    if schema is None:
        derived = {**_derived(tool, {}), "additionalProperties": tool.takes_more}
        schema = {} if tool.guessed else derived
    arguments = dict(by_name(tool, given))
    validator = _validator(json.dumps({**schema, "type": "object"}), strict, drop_unexpected)
    try:
        if as_json:
            return Converted(validator.validate_json(json.dumps(arguments)))
        return Converted(validator.validate_python(arguments))
    except ValidationError as error:
        return Converted(arguments, tuple(map(_argument_error, error.errors(include_url=False))))


def _argument_error(error: ErrorDetails) -> ArgumentError:
    return ArgumentError(error["loc"], error["type"], error["msg"], error["input"])


@lru_cache(maxsize=256)
def _validator(schema: str, strict: bool, drop_unexpected: bool) -> SchemaValidator:
    root = json.loads(schema)
    try:
        return SchemaValidator(_Translation(root, strict, drop_unexpected).of(root, 0))
    except SchemaError:  # as for half of a surrogate pair in a name
        return SchemaValidator(core_schema.any_schema())


class _Translation:
    """From JSON Schema to pydantic's. What it cannot read it lets through, and so never accuses."""

    def __init__(self, root: Schema, strict: bool, drop_unexpected: bool) -> None:
        self._root, self._strict, self._drop_unexpected = root, strict, drop_unexpected
        self._nodes = 0

    def of(self, schema: Any, depth: int) -> Any:
        self._nodes += 1
        if not isinstance(schema, dict) or depth > _MOST_DEPTH or self._nodes > _MOST_NODES:
            return core_schema.any_schema()
        translated = self._of(schema, depth + 1)
        return core_schema.nullable_schema(translated) if schema.get("nullable") else translated

    def _of(self, schema: Schema, depth: int) -> Any:
        match schema:
            case {"$ref": str(reference)}:
                return self.of(self._referred(reference), depth)
            case {"const": str() | int() | float() as value}:
                return core_schema.literal_schema([value])
            case {"enum": [_, *_] as values}:
                return core_schema.literal_schema(list(values))
            case {"type": [_, *_] as names}:
                return self._either([{**schema, "type": name} for name in names], depth)
            case {"type": str(name)}:
                return self._typed(name.lower(), schema, depth)  # Gemini writes "STRING"
            case {"anyOf": [_, *_] as choices} | {"oneOf": [_, *_] as choices}:
                return self._either(list(choices), depth)
            case {"allOf": [only]}:
                return self.of(only, depth)
        return core_schema.any_schema()

    def _referred(self, reference: str) -> object:
        found: object = self._root
        for key in reference.split("/")[1:]:
            found = found.get(key) if isinstance(found, dict) else None
        return found if reference.startswith("#") else None

    def _either(self, choices: list[Any], depth: int) -> Any:
        translated = [self.of(choice, depth) for choice in choices]
        others = [choice for choice in translated if choice["type"] != "none"] or translated
        union = others[0]
        if len(others) > 1:
            # One error for the value, in place of one for each type that it is not.
            message = "Input should fit one of the types that the parameter allows"
            union = core_schema.union_schema(
                others, custom_error_type="union_type", custom_error_message=message
            )
        return core_schema.nullable_schema(union) if len(others) < len(translated) else union

    def _typed(self, name: str, schema: Schema, depth: int) -> Any:
        strict = self._strict
        match name:
            case "string":
                return core_schema.str_schema(**_lengths(schema, _TEXT_BOUNDS))
            case "integer":
                integer = core_schema.int_schema(strict=strict, **_bounds(schema, (int,)))
                return core_schema.no_info_before_validator_function(_whole, integer)
            case "number":
                return core_schema.float_schema(strict=strict, **_bounds(schema, (int, float)))
            case "boolean":
                return core_schema.bool_schema(strict=strict)
            case "null":
                return core_schema.none_schema()
            case "array" if isinstance(places := schema.get("prefixItems"), list):
                items = [self.of(item, depth) for item in places]
                if schema.get("maxItems") == len(places):
                    return core_schema.tuple_schema(items)
                return core_schema.list_schema()
            case "array":
                item = self.of(schema.get("items"), depth)
                return core_schema.list_schema(item, **_lengths(schema, _LIST_BOUNDS))
            case "object":
                return self._object(schema, depth)
        return core_schema.any_schema()

    def _object(self, schema: Schema, depth: int) -> Any:
        listed, required = schema.get("properties"), schema.get("required")
        needed = [n for n in required if isinstance(n, str)] if isinstance(required, list) else []
        properties = dict(listed) if isinstance(listed, dict) else {}
        properties |= {name: None for name in needed if name not in properties}
        optional = properties.keys() - needed
        fields = {
            name: core_schema.typed_dict_field(self.of(value, depth), required=name not in optional)
            for name, value in properties.items()
        }
        more = schema.get("additionalProperties")
        if more is False and "patternProperties" not in schema:
            return core_schema.typed_dict_schema(
                fields, extra_behavior="ignore" if self._drop_unexpected else "forbid"
            )
        extras = self.of(more, depth)
        return core_schema.typed_dict_schema(fields, extra_behavior="allow", extras_schema=extras)


def _whole(value: object) -> object:
    """2.0 is an integer to JSON Schema, and Gemini writes every number that way."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _bounds(schema: Schema, types: tuple[type, ...]) -> dict[str, Any]:
    given = {ours: schema.get(key) for key, ours in _NUMBER_BOUNDS.items()}
    return {key: n for key, n in given.items() if _is_small(n, types)}


def _lengths(schema: Schema, names: Mapping[str, str]) -> dict[str, Any]:
    given: dict[str, Any] = {ours: schema.get(key) for key, ours in names.items()}
    return {key: n for key, n in given.items() if _is_small(n, (int,)) and 0 <= n < 2**31}


def _is_small(number: Any, types: tuple[type, ...]) -> bool:
    return type(number) in types and abs(number) < 2**63


def annotation_schema(annotation: str, unknown: Schema) -> Schema:
    """Read, never evaluated. `unknown` stands in for a type that is absent, or is not JSON's."""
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
