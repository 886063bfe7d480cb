"""Put the errors of tomllib and pydantic into words that name the cause and the place."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

_MOST_SHOWN = 5
_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")
_LOOKALIKES = {
    "“”„‘’": "a curly quote, which a slide or a word processor put in place of a straight one",
    "\u00a0\u202f\u2007\u2009\u3000": "a no-break space in place of an ordinary one",
    "\u200b\u200e\u200f\u2060\ufeff": "an invisible character",
}
_KINDS = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list in [square brackets]",
    "model_type": "a table",
}


def explain_syntax(message: str, text: str) -> str:
    position = _POSITION.search(message)
    cause = _POSITION.sub("", message)[:200]
    lines = text.split("\n")
    if not (position and position[1]):
        return f"line {len(lines)}: the file ends inside a string or a list ({cause})"
    number, column = int(position[1]), int(position[2])
    nearby = lines[number - 1][column - 1 : column + 1]
    for characters, meaning in _LOOKALIKES.items():
        if any(character in characters for character in nearby):
            return f"line {number}, column {column}: there is {meaning}; type it again"
    if text.lstrip().startswith(("{", "<")):
        cause = "a scenario is a TOML file, and this looks like JSON or a web page"
    if re.match(r"(?:Question|Thought|Action|Claim)[ \d]*:|.*> Entering new", lines[number - 1]):
        cause = "this looks like an agent's log; the import command makes a scenario of it"
    if lines[number - 1].startswith("```"):
        cause = "this is a Markdown code fence; delete it and its partner"
    return f"line {number}, column {column}: not valid TOML: {cause}"


def explain_keys(error: ValidationError, root: type[BaseModel], text: str = "") -> str:
    # A misspelt or misplaced key is also a missing one, and is the more useful to hear of first.
    details = sorted(error.errors(include_url=False), key=lambda d: d["type"] == "missing")
    messages = [_explain(detail, root, text) for detail in details[:_MOST_SHOWN]]
    if len(details) > _MOST_SHOWN:
        messages.append(f"and {len(details) - _MOST_SHOWN:,} more")
    return "\n".join(messages)


def line_of(text: str, path: Sequence[str | int]) -> int | None:
    """The line on which a key is set, looking under each table of its path in turn."""
    position, key = None, None
    for name in path:
        if isinstance(name, str):
            key = re.compile(rf"""^[ \t]*+\[*+["']?{re.escape(name)}["']?[ \t]*+[=\].]""", re.M)
        # A number picks one of the [[tables]] that the name before it found.
        skipped = name if isinstance(name, int) else 0
        if key and (match := next(islice(key.finditer(text, position or 0), skipped, None), None)):
            position = match.start()
    return None if position is None else text.count("\n", 0, position) + 1


def _explain(detail: ErrorDetails, root: type[BaseModel], text: str) -> str:
    location = [part for part in detail["loc"] if part != "[key]"]
    if location[:1] == ["replies"] and len(location) > 2:
        del location[2]  # pydantic's tag for the kind of reply, which is no key of the file
    names = [part for part in location if isinstance(part, str)]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p[:60]}" for p in location)[1:]
    line = line_of(text, location)
    place = f"line {line}: " if line else ""
    if detail["type"] == "extra_forbidden":
        return f"{place}unknown key `{key}`{_suggestion(names, root)}"
    return f"{place}`{key}` {_fault(detail)}"


def _fault(detail: ErrorDetails) -> str:
    kind, context, given = detail["type"], detail.get("ctx", {}), detail["input"]
    if kind in _KINDS:
        quoted_number = kind in ("int_type", "float_type") and isinstance(given, str)
        how = ", without quotes" if quoted_number else ""
        return f"must be {_KINDS[kind]}{how}, not {_quoted(given)}"
    match kind:
        case "missing":
            return "is required"
        case "literal_error":
            return f"must be {context['expected']}, not {_quoted(given)}"
        case "string_too_long":
            return f"has {len(given):,} characters; the limit is {context['max_length']:,}"
        case "too_long":
            return f"has {len(given):,} entries; the limit is {context['max_length']:,}"
        case "less_than_equal":
            return f"is {_quoted(given)}; the limit is {context['le']:,}"
        case "string_pattern_mismatch":
            return "is not a usable name: use letters, digits and _"
        case "value_error":
            return str(context["error"])
        case _:
            return detail["msg"].removeprefix("Input ")


def _quoted(given: object) -> str:
    try:
        return f"{given!r:.60}"
    except (ValueError, RecursionError):
        return "a value too large to show"


def _suggestion(names: Sequence[str], root: type[BaseModel]) -> str:
    *tables, name = names
    if tables and name in root.model_fields:
        return f": `{name}` is a top-level key that has slipped under [{tables[0]}]; move it up"
    model = root
    for table in tables:
        model = next(_models(model.model_fields[table].annotation))
    for table, field in model.model_fields.items():
        inner = field.annotation
        if isinstance(inner, type) and issubclass(inner, BaseModel) and name in inner.model_fields:
            return f": it belongs under [{table}]"
    if nearest := difflib.get_close_matches(name[:60].lower(), model.model_fields, 1, 0.7):
        return f"; the nearest known key is `{nearest[0]}`"
    return "; the known keys are " + ", ".join(f"`{known}`" for known in model.model_fields)


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models(inner)
