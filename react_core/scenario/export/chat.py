"""A trace as JSON Lines in the chat fine-tuning shape."""

from __future__ import annotations

import json
from typing import Any

from react_core.models.chat import tool_schema
from react_core.run import Entry
from react_core.scenario.report import task_report
from react_core.trace import Part, Trace


def as_chat_line(trace: Trace) -> str:
    """One line for each run of the trace, with no newline after the last."""
    task = task_report(trace) if trace.verdict else {}
    return "\n".join(json.dumps(_chat(part) | task) for part in trace.parts)


def _chat(part: Part) -> dict[str, Any]:
    agent = part.agent
    system = [{"role": "system", "content": agent.instructions}] if agent.instructions else []
    chat: dict[str, Any] = {"messages": [*system, *map(_message, part.run.entries)]}
    if agent.format.chat and agent.toolbox.tools:
        chat["tools"] = [tool_schema(tool) for tool in agent.toolbox.tools.values()]
    return chat


def _message(entry: Entry) -> Any:
    if entry.message:
        return entry.message.to_openai()
    # Training learns from the assistant's turns alone, so no observation may be one.
    return {"role": "assistant" if entry.author == "model" else "user", "content": entry.text}
