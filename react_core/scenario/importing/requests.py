"""Turn the last request that an agent sent a model, which has its whole run, into a scenario."""

from __future__ import annotations

from react_core.errors import InputError
from react_core.formats.readers.native import envelope
from react_core.providers.message import Item, Message, mapping
from react_core.providers.reading import history_of, read_item
from react_core.scenario.importing import labels
from react_core.scenario.importing.chats.chat import Entry
from react_core.scenario.importing.chats.finding import described_by, no_message
from react_core.scenario.importing.chats.runs import runs_of
from react_core.scenario.importing.conversations import as_wholes, remember
from react_core.scenario.importing.replay import to_scenario
from react_core.scenario.schema import Scenario


def from_request(body: Item, reply: str | None = None, output: str = "") -> Scenario:
    """`reply` is the answer to the request, as a script holds it. `output` is what the agent
    printed, in which a traceback shows how it crashed.

    Raises InputError if there is no reply at all.
    """
    messages = [
        m for item in history_of(body) for m in read_item(mapping(item)) or [no_message(item)]
    ]
    if reply is not None:
        written = envelope(reply)
        messages += read_item({**written, "role": "assistant"} if written else {}) or [
            Message("assistant", reply)
        ]
    return from_messages(messages, body, output)


def from_messages(messages: list[Message], body: Item, output: str = "") -> Scenario:
    """The whole conversation. Only the tools, instructions and model are taken from `body`."""
    chat = described_by(body)
    chat.entries = [Entry(message, [0]) for message in messages]
    chat.crash = labels.crash_in(output) if labels.TRACEBACK in output else None
    chat.refuses_cut_off = True
    runs = runs_of(chat)
    remember(runs)
    for whole in reversed(as_wholes(runs)):
        if scenario := to_scenario(whole, "an agent's request"):
            return scenario
    raise InputError("the request holds no reply of the model's")
