"""The OpenAI Agents SDK's own objects: a result, an exception's `run_data`, or a saved state."""

from __future__ import annotations

from react_core.logs.chat import Chat, runs_in
from react_core.logs.literals import PrintedObject
from react_core.logs.log import Log
from react_core.logs.logged import LoggedMessage, LoggedRun
from react_core.logs.providers.common import Item, as_dict, dicts_in, text_of
from react_core.logs.readers.message_list import messages_in


def recognises(log: Log) -> bool:
    return "raw_item" in log.text and bool(log.find(_is_result))


def read(log: Log) -> list[LoggedRun]:
    chats = [_chat(result, log) for result in log.find(_is_result)]
    return runs_in([chat for chat in chats if chat.messages], log)


def _is_result(value: Item) -> bool:
    return isinstance(_new_items(value), list) and bool(_input(value))


def _new_items(result: Item) -> object:
    return result.get("new_items", result.get("generated_items"))


def _input(result: Item) -> object:
    return result.get("input", result.get("original_input"))


def _chat(result: PrintedObject, log: Log) -> Chat:
    """A result repeats each item in several of its fields, so only two fields are read."""
    asked, items = _input(result), dicts_in(_new_items(result))
    agents = [as_dict(item.get("agent")) for item in items]
    tools = {
        text_of(tool.get("name")): {**tool, "parameters": tool["params_json_schema"]}
        for agent in agents
        for tool in dicts_in(agent.get("tools"))
        if "params_json_schema" in tool
    }
    instructions = agents[0].get("instructions") if agents else None
    chat = Chat.of_request({"tools": list(tools.values()), "instructions": instructions})
    if isinstance(asked, str):
        chat.messages.append(LoggedMessage("user", asked, lines=[log.line_at(result.start)]))
    chat.messages += messages_in([*dicts_in(asked), *items], log)
    chat.lines = log.lines_between(result.start, result.end)
    return chat
