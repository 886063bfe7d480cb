"""The Agents SDK's own objects: a run's result, an exception's `run_data`, or a saved state."""

from __future__ import annotations

from typing import Any

from react_core.logs.providers.message import Item, Message, mapping, objects, text_of
from react_core.logs.providers.reading import read_item


def read(item: Item, class_name: str = "") -> list[Message] | None:
    return read_item(mapping(item["raw_item"])) if "raw_item" in item else None


def request_in(run: Item) -> dict[str, Any] | None:
    """A run holds each of its items several times over, and this request has each once."""
    items = run.get("new_items", run.get("generated_items"))
    if not isinstance(items, list) or not (asked := run.get("input", run.get("original_input"))):
        return None
    agents = [mapping(item.get("agent")) for item in objects(items)]
    tools = {
        text_of(tool.get("name")): {**tool, "parameters": tool["params_json_schema"]}
        for agent in agents
        for tool in objects(agent.get("tools"))
        if "params_json_schema" in tool
    }
    return {
        "question": asked if isinstance(asked, str) else None,
        "input": [*objects(asked), *items],
        "tools": list(tools.values()),
        "instructions": agents[0].get("instructions") if agents else None,
    }
