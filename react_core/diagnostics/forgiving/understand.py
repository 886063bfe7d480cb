"""The entry point: what a reply plainly means, given the format that was asked for."""

from react_core.agent import Tools
from react_core.diagnostics.forgiving.moves import STYLES, Interpretation
from react_core.diagnostics.forgiving.native import understand_message
from react_core.diagnostics.forgiving.text import understand_text
from react_core.formats.base import StrictFormat
from react_core.memo import remembered_with_tools
from react_core.run import Act, Finish


def understand(reply: str, format: StrictFormat, tools: Tools) -> Interpretation:
    """The reading is shared between callers, and must not be changed."""
    return _understand(reply, tools, format)


@remembered_with_tools
def _understand(reply: str, tools: Tools, format: StrictFormat) -> Interpretation:
    if format.chat:
        return understand_message(reply, tools)
    if format.name not in STYLES and isinstance(read := format.read(reply, tools), Act | Finish):
        # A syntax that the scanner does not know means what its own reader says.
        before = reply.partition(format.spell(read, "", 1) or reply)[0].strip()
        return Interpretation(read, before.removeprefix(format.thought_label), ())
    return understand_text(reply, format, tools)
