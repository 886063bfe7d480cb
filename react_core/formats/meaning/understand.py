"""The way in: what a reply plainly means, given the format that was asked for."""

from react_core.agent import Tools
from react_core.formats.meaning.messages import understand_message
from react_core.formats.meaning.moves import Reading
from react_core.formats.meaning.text import understand_text
from react_core.formats.readers.base import StrictFormat


def understand(reply: str, format: StrictFormat, tools: Tools) -> Reading:
    if format.chat:
        return understand_message(reply, tools)
    return understand_text(reply, format, tools)
