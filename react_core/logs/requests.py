"""Turn the messages that passed between an agent and a model into a scenario."""

from __future__ import annotations

from react_core.errors import InputError
from react_core.formats import get_strict
from react_core.logs import labels
from react_core.logs.chats.chat import Entry
from react_core.logs.chats.runs import runs_of
from react_core.logs.chats.search import described_by
from react_core.logs.conversations import as_wholes, remember
from react_core.logs.providers.message import Item, Message
from react_core.logs.replay import to_scenario
from react_core.scenario.schema import Scenario


def from_messages(
    messages: list[Message], body: Item, output: str = "", format: str | None = None
) -> Scenario:
    """The whole conversation. Only the tools, instructions and model are taken from `body`.

    `output` is what the agent printed, in which a traceback shows how it crashed. Raises
    InputError if there is no reply at all.
    """
    chat = described_by(body)
    chat.entries = [Entry(message, [0]) for message in messages]
    chat.crash = labels.crash_in(output) if labels.TRACEBACK in output else None
    chat.refuses_cut_off = True
    runs = runs_of(chat)
    remember(runs)
    is_chat = format is not None and get_strict(format).chat
    for whole in reversed(as_wholes(runs)):
        if is_chat:
            # Whatever came back for a broken call, it is not for us to say that it was repaired.
            whole.settings |= {"format": format, "reader": "strict", "thoughts": "dense"}
        if scenario := to_scenario(whole, "an agent's requests", None if is_chat else format):
            return scenario
    raise InputError("the request holds no reply of the model's")
