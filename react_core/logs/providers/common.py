"""Read a message's JSON, in which any value may be missing or of the wrong type."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from react_core.json_text import dump

Json: TypeAlias = dict[str, Any]
Item: TypeAlias = Mapping[str, Any]
"""A message, or a part of one, in its provider's shape."""

_ROLES = {"developer": "system", "human": "user", "function": "tool"}
_ROLES |= dict.fromkeys(("model", "ai"), "assistant")
_MEDIA = ("image", "image_url", "audio", "video", "file", "document", "refusal")
_MEDIA_KEYS = {"source", "data", "base64", "input_audio", "file_id", "file_data", "file_url"}


def role_of(item: Item) -> str:
    role = text_of(item.get("role")).strip().lower()
    return _ROLES.get(role, role)


def text_of(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else dump(value)


def content_text(content: object) -> str:
    """A part that is not text, such as an image, is shown as its type in brackets."""
    parts = dicts_in(content)
    if parts == content and all(_is_content_part(part) for part in parts):
        return "".join([part_text(part) for part in parts])
    return text_of(content)


def part_text(part: Item) -> str:
    text = part.get("text") or part.get("refusal") or part.get("text", f"[{part.get('type')}]")
    return text_of(text)


def _is_content_part(part: Item) -> bool:
    """Having a `type` is not enough, since a tool may return a list of such objects."""
    kind = text_of(part.get("type")).removeprefix("input_").removeprefix("output_")
    if kind.endswith("text"):
        return "text" in part
    return kind in _MEDIA and not part.keys().isdisjoint({*_MEDIA_KEYS, *_MEDIA})


def as_dict(value: object) -> Item:
    return value if isinstance(value, dict) else {}


def dicts_in(value: object) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
