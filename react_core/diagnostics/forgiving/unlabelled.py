"""Moves that no mark announces. Each is looked for before `end`, where the marked ones begin."""

from __future__ import annotations

import re

from react_core.diagnostics.forgiving.calls import read_call
from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.moves import Fault, Move, trimmed
from react_core.diagnostics.forgiving.names import is_finish, tool_named
from react_core.diagnostics.forgiving.objects import read_object
from react_core.formats.partial_json import load

_BARE_CALL = re.compile(
    r"^[ \t]*+(?:<\|python_tag\|>|<tool_call>)?(\[|print\()?([\w.]{1,80}+|Final Answer)[\[(]",
    re.MULTILINE,
)
_ONLY_CLOSERS = re.compile(r"(?:[\s`)\]]|<[/|][\w|]{1,20}>)*+")
_OPENING_TAG = re.compile(r"^[ \t]*+<([\w.-]{1,80}+)>", re.MULTILINE)
_ARGUMENT_TAG = re.compile(r"\s*+<(\w{1,60}+)>([^<]*+)</\1>\s*+")
_OBJECT_IN_A_STRING = re.compile(
    r'^[ \t]*+("\{(?:\\n|[ ])*+\\"(?:[^"\\\n]++|\\.)*+")', re.MULTILINE
)


def bare_call(layout: Layout, end: int) -> list[Move]:
    """A line that is nothing but a call of a real tool."""
    text, tools = layout.text, layout.tools
    for line in _BARE_CALL.finditer(text, 0, end):
        if tool_named(line[2], tools) or is_finish(line[2], tools):
            move = Move("call", line.span())
            limit = min(end, layout.next_label(line.end()))
            if line[1]:  # [search(query="x")] or print(search(query="x"))
                closer = "]" if line[1] == "[" else ")"
                limit = max(line.end(), text.rfind(closer, 0, limit))
            read_call(text, move, line.start(2), limit, lambda at: at)
            is_last = _ONLY_CLOSERS.fullmatch(text, min(end, move.span[1]), end)
            move.blame("no-action-label" if is_last else "call-in-prose", line.span(2))
            return [] if any(fault.kind == "text-after" for fault in move.faults) else [move]
    return []


def tool_as_tag(layout: Layout, end: int) -> list[Move]:
    """`<search>text</search>`, or the same with a tag for each argument inside it."""
    text = layout.text
    tag = next((t for t in _OPENING_TAG.finditer(text, 0, end) if t[1] in layout.tools), None)
    closing = tag and re.compile(f"</{re.escape(tag[1])}>").search(text, tag.end(), end)
    if not tag or not closing or not _ONLY_CLOSERS.fullmatch(text, closing.end(), end):
        return []
    opening, inside = (tag.start(1) - 1, tag.end()), trimmed(text, tag.end(), closing.start())
    body = text[slice(*inside)]
    move = Move("call", (opening[0], closing.end()), "", tag[1], tag.span(1), body, inside)
    if body and not _ARGUMENT_TAG.sub("", body):
        move.value = {name: value.strip() for name, value in _ARGUMENT_TAG.findall(body)}
    move.blame("tool-as-tag", opening, closing.span(), detail=tag[1])
    return [move]


def encoded_object(text: str, end: int) -> list[Move]:
    """An object that was turned into JSON twice, and so stands inside a string."""
    string = _OBJECT_IN_A_STRING.search(text, 0, end)
    if not string or not _ONLY_CLOSERS.fullmatch(text, string.end(), end):
        return []
    try:
        inner = load(string[1]).rstrip()
    except ValueError:
        return []
    moves, stop = read_object(inner, 0, len(inner))
    if len(moves) != 1 or stop < len(inner):
        return []
    # Places in the decoded text are not places in the reply.
    span = start, stop = string.span(1)
    faults = [Fault("json-in-string", ((start, start + 1), (stop - 1, stop)))]
    faults += [Fault(fault.kind, (span,), fault.detail) for fault in moves[0].faults]
    found = moves[0]
    return [Move(found.kind, span, found.style, found.name, value=found.value, faults=faults)]
