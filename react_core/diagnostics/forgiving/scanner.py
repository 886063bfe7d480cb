"""Walk a reply's marks in order, and turn them into moves."""

import re
from bisect import bisect_left
from functools import cached_property

from react_core.diagnostics.forgiving.calls import (
    element,
    read_body,
    read_call,
    read_open_ended,
    skip_space,
)
from react_core.diagnostics.forgiving.layout import Layout, makes_a_move, only_introduces
from react_core.diagnostics.forgiving.loose_json import MOVE_KEY, read_object
from react_core.diagnostics.forgiving.marks import Mark
from react_core.diagnostics.forgiving.moves import Move, ReplyFault, trimmed
from react_core.diagnostics.forgiving.normalise import (
    is_finish,
    tool_before_input,
    tool_in_phrase,
    tool_named,
)
from react_core.diagnostics.forgiving.tokens import read_tokens
from react_core.formats.self_ask import the_one_tool
from react_core.json_text import Span, load

_NAME_WITH_INPUT = re.compile(r"""\w++(?:\[(.++)|\((['"].++))""")


class Scanner:
    """`lenient` also counts what is a move only in a reply that makes no other."""

    def __init__(self, layout: Layout, lenient: bool) -> None:
        self.layout, self.text, self.tools = layout, layout.text, layout.tools
        self.lenient = lenient
        self.moves: list[Move] = []
        # Text is read once: a mark before this place is inside an earlier move.
        self.at = 0

    def scan(self) -> list[Move]:
        readers = {
            "action": self._action,
            "input": self._lone_input,
            "answer": self._answer,
            "follow_up": self._follow_up,
            "observation": self._observation,
            "object": self._object,
            "tokens": self._tokens,
            "stop": self._stop,
            "turn": self._stop,
        }
        for mark in self.layout.marks:
            if mark.start >= self.at and mark.kind in readers:
                previous = self.moves[-1] if self.moves else None
                if makes_a_move(self.layout, mark, previous, self.lenient):
                    readers[mark.kind](mark)
        return self._unlabelled() + self.moves

    def _unlabelled(self) -> list[Move]:
        """A move that has no mark, in the text before the first one that has."""
        first = self.moves[0] if self.moves else None
        end = first.span[0] if first else len(self.text)
        if first and first.kind == "call":
            return []
        if tagged := _tool_as_tag(self.layout, end):
            return tagged
        if not self.lenient or (first and first.kind == "answer"):
            return []
        return _encoded_object(self.text, end) or _bare_call(self.layout, end)

    def _add(self, move: Move, mark: Mark) -> None:
        move.faults[:0] = mark.faults
        if mark.numbered and move.style not in ("numbered", "action-input"):
            move.add_fault("label-number", (mark.start, mark.end))
        move.set_off = mark.set_off or self.layout.is_fenced(mark.start)
        self.moves.append(move)
        self.at = max(move.span[1], mark.end)

    def _action(self, mark: Mark) -> None:
        following = self.layout.label_after(mark.end)
        given = following if following and following.kind == "input" else None
        if mark.form == "tag":
            move = self._tagged_call(mark, given)
        elif given and _is_a_name(self.text[mark.end : given.start]):
            move = Move("call", (mark.start, mark.end), "action-input")
            self._name(move, trimmed(self.text, mark.end, given.start), mark)
            self._input(move, given)
        else:
            move = None if only_introduces(self.layout, mark) else self._one_line_call(mark)
        if move is None:
            return
        if move.value is None and self.moves and self.moves[-1].style == "lone-input":
            early = self.moves.pop()
            move.span = (early.span[0], move.span[1])
            move.style = "xml" if mark.form == "tag" else "action-input"
            move.value, move.value_span = early.value, early.value_span
            move.faults += early.faults[:-1]
            move.add_fault("input-first", early.span)
        self._add(move, mark)

    def _one_line_call(self, mark: Mark) -> Move | None:
        layout, text, inline = self.layout, self.text, mark.form == "inline"
        move = Move("call", (mark.start, mark.end), "numbered" if mark.numbered else "classic")
        start = skip_space(text, mark.end)
        limit = max(start, layout.next_label(mark.end))
        if (inline or mark.weak) and (line_end := text.find("\n", start, limit)) >= 0:
            limit = line_end
        read_call(text, move, start, limit, lambda at: layout.input_end(at, inline))
        if mark.form == "line" and not mark.weak:
            self._bare_input(move, start, limit)
        if move.name and "\n" in text[mark.end : start]:
            move.add_fault("below-label", (mark.start, start))
        if move.value_span and move.value_span[1] == move.span[1] and move.style != "classic":
            read_open_ended(text, move, move.value_span, mark)
        if inline and any(fault.kind == "text-after" for fault in move.faults):
            self.at = move.span[1]  # a sentence that goes on past the call only mentions it
            return None
        return move

    def _bare_input(self, move: Move, start: int, limit: int) -> None:
        """`Action: price apple`, unless a name was found with an input marked in some way."""
        line = self.text[start:limit].partition("\n")[0].rstrip()
        if tool_named(move.name, self.tools) or (
            move.value and tool_in_phrase(move.name, self.tools)
        ):
            return
        if name := tool_before_input(line, self.tools):
            move.name, move.name_span = name, (start, start + len(name))
            given = line[len(name) :].lstrip().removeprefix("for ").lstrip()
            move.value_span = start + len(line) - len(given), start + len(line)
            move.value, move.span, move.faults = given, (move.span[0], move.value_span[1]), []
            kind = "no-brackets" if "[input]" in self.layout.format.usage else "input-unmarked"
            move.add_fault(kind, move.value_span, detail=name)

    def _tagged_call(self, mark: Mark, given: Mark | None) -> Move | None:
        """None if the tag is only mentioned, as in "I will use the <tool> tag"."""
        span, end = element(self.text, mark)
        is_closed = end != span[1]
        if not is_closed and not given:
            return None
        move = Move("call", (mark.start, end or len(self.text)), "xml")
        self._name(move, span, mark)
        if end is None:
            move.add_fault("cut-off", detail=f"its <{mark.word}> tag")
        elif not is_closed or not self.text.endswith(f"</{mark.word}>", 0, end):
            move.add_fault("closing-tag", (mark.start, end))
        elif span[0] > mark.end or not self.text.startswith("<", span[1]):
            move.add_fault("name-dressed", (mark.end, end), detail=f" {move.name} ")
        if mark.name:  # <tool name="search">input</tool>
            move.name, move.value, move.value_span = mark.name, move.name or None, span
        elif not given and end and _NAME_WITH_INPUT.fullmatch(move.name):
            read_call(self.text, move, *span, lambda at: at)
            move.span, move.style = (mark.start, end), "classic"
        if given:
            self._input(move, given)
        return move

    def _name(self, move: Move, span: Span, mark: Mark) -> None:
        move.name_span, move.name = span, self.text[slice(*span)].removesuffix(mark.unclosed)

    def _input(self, move: Move, mark: Mark) -> None:
        read_body(self.layout, move, mark)
        move.faults += mark.faults
        # Action: search[one thing], then Action Input: another
        inner = _NAME_WITH_INPUT.fullmatch(move.name)
        if inner and str(move.value).strip("\"'") != (inner[1] or inner[2]).strip("\"'])"):
            move.add_fault("unclear-input", move.name_span, move.value_span)

    def _lone_input(self, mark: Mark) -> None:
        move = Move("nothing", (mark.start, mark.end), "lone-input")
        read_body(self.layout, move, mark)
        self._add(move, mark)
        move.add_fault("input-without-action", (mark.start, mark.end))

    def _answer(self, mark: Mark) -> None:
        is_self_ask = mark.word.lower().startswith("so")
        style = "xml" if mark.form == "tag" else "self-ask" if is_self_ask else "classic"
        move = Move("answer", (mark.start, mark.end), style)
        last = mark
        again = self.layout.mark_after(mark.end)
        if again and again.kind == "answer" and skip_space(self.text, mark.end) >= again.start:
            last = again if again.form != "tag" != mark.form else mark
        read_body(self.layout, move, last)
        self._add(move, mark)

    def _follow_up(self, mark: Mark) -> None:
        if mark.form != "tag":
            move = Move("call", (mark.start, mark.end), "self-ask", the_one_tool(self.tools))
            read_body(self.layout, move, mark)
            self._add(move, mark)

    def _observation(self, mark: Mark) -> None:
        if mark.form == "tag":
            span, closed = element(self.text, mark)
            end = closed or span[1]
        else:
            end = self.layout.observation_end(mark)
        if end > mark.end or self.layout.mark_after(mark.end):
            self._add(Move("observation", trimmed(self.text, mark.start, end)), mark)

    @cached_property
    def _move_keys(self) -> list[int]:
        return [*(key.start() for key in MOVE_KEY.finditer(self.text)), len(self.text)]

    def _object(self, mark: Mark) -> None:
        limit = self.layout.next_label(mark.end)
        if self._move_keys[bisect_left(self._move_keys, mark.start)] < limit:
            moves, end = read_object(self.text, mark.start, limit)
            for move in moves:
                self._add(move, mark)
            self.at = end

    def _tokens(self, mark: Mark) -> None:
        name = mark.end - len(mark.name), mark.end
        self._add(read_tokens(self.text, mark.start, name, self.tools), mark)

    def _stop(self, mark: Mark) -> None:
        move = Move("stop", trimmed(self.text, mark.start, mark.end))
        kind = "runs-on" if mark.kind == "turn" else "stop-remnant"
        move.add_fault(kind, detail=self.text[slice(*move.span)])
        self.moves.append(move)


def _is_a_name(text: str) -> bool:
    """False when the input's label stands inside a call's own brackets or quotes."""
    return text.count("[") <= text.count("]") and text.count('"') % 2 == 0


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


def _bare_call(layout: Layout, end: int) -> list[Move]:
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
            move.add_fault("no-action-label" if is_last else "call-in-prose", line.span(2))
            return [] if any(fault.kind == "text-after" for fault in move.faults) else [move]
    return []


def _tool_as_tag(layout: Layout, end: int) -> list[Move]:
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
    move.add_fault("tool-as-tag", opening, closing.span(), detail=tag[1])
    return [move]


def _encoded_object(text: str, end: int) -> list[Move]:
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
    faults = [ReplyFault("json-in-string", ((start, start + 1), (stop - 1, stop)))]
    faults += [ReplyFault(fault.kind, (span,), fault.detail) for fault in moves[0].faults]
    found = moves[0]
    return [Move(found.kind, span, found.style, found.name, value=found.value, faults=faults)]
