"""Walk a reply's markers in order, and read the move that each begins."""

import re
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from react_core.diagnostics.forgiving.layout import Layout, makes_a_move, only_introduces
from react_core.diagnostics.forgiving.leaks import leaked_calls, read_tokens
from react_core.diagnostics.forgiving.loose_json import MOVE_KEY, read_object
from react_core.diagnostics.forgiving.markers import Marker
from react_core.diagnostics.forgiving.moves import Move, trimmed
from react_core.diagnostics.forgiving.normalise import (
    ELISION,
    is_finish,
    tool_before_input,
    tool_in_phrase,
    tool_named,
)
from react_core.formats.self_ask import the_one_tool
from react_core.formats.xml_tags import unescape
from react_core.json_text import Span, load

_SPACE = re.compile(r"\s*+")
_NAME_WITH_INPUT = re.compile(r"""\w++(?:\[(.++)|\((['"].++))""")
_NAME_ATTRIBUTE = re.compile(r""" name=["']([\w.-]+)""", re.IGNORECASE)
_BARE_CALL = re.compile(r"^[ \t]*+([\w.]{1,80}+|Final Answer)[\[(]", re.MULTILINE)
_BARE_ELEMENT = re.compile(r"^[ \t]*+(<([\w.-]{1,80}+)>)", re.MULTILINE)
_ARGUMENT_TAG = re.compile(r"\s*+<(\w{1,60}+)>([^<]*+)</\1>\s*+")
_ENCODED_OBJECT = re.compile(r'^[ \t]*+("\{(?:\\n|[ ])*+\\"(?:[^"\\\n]++|\\.)*+")', re.MULTILINE)
_ONLY_CLOSERS = re.compile(r"(?:[\s`)\]]|<[/|][\w|]{1,20}>)*+")
# A closing tag that lacks only its last letters still shows that the text is whole.
_CLOSING_TAG = {
    "action": r"</ ?(?:tool|action)(?:[ _]?name)? ?>|(?=<)",
    "input": r"</ ?(?:(?:tool|action)?[ _-]?input|tool|arg\w+|parameters|query) ?>"
    r"|</tool\w*+\s*+\Z",
    "answer": r"</ ?(?:final[ _-]?)?(?:answer|response) ?>|</final\w*+\s*+\Z",
    "observation": r"</[\w ]{0,13}(?:observation|result|output|response|obs|answer)s?>"
    r"|(?=<tool>|<final_answer>)",
}


class Scanner:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.text, self.tools = layout, layout.text, layout.tools
        # Text is read once: a marker before this place is inside an earlier move.
        self.at = 0

    def scan(self, lenient: bool) -> list[Move]:
        """`lenient` also counts what is a move only in a reply that makes no other."""
        moves: list[Move] = []
        for marker in self.layout.markers:
            previous = moves[-1] if moves else None
            if marker.start < self.at or not makes_a_move(self.layout, marker, previous, lenient):
                continue
            for move in self._read(marker):
                if marker.kind == "action" and moves and _takes_input(move, moves[-1]):
                    moves.pop()
                move.faults[:0] = marker.faults if move.kind != "stop" else ()
                if marker.numbered and move.style not in ("numbered", "action-input"):
                    move.add_fault("label-number", (marker.start, marker.end))
                move.set_off = marker.set_off or self.layout.is_fenced(marker.start)
                self.at = max(self.at, move.span[1])
                moves.append(move)
        # A call may have no marker, in the text before the first move that has.
        kind, end = (moves[0].kind, moves[0].span[0]) if moves else ("", len(self.text))
        bare = self._bare_element(end) if kind != "call" else []
        if lenient and kind not in ("call", "answer"):
            bare = bare or self._encoded_object(end) or leaked_calls(self.text[:end], self.tools)
            bare = bare or self._bare_call(end)
        return bare + moves

    def _read(self, marker: Marker) -> list[Move]:
        span, is_tag = (marker.start, marker.end), marker.form == "tag"
        match marker.kind:
            case "action":
                return self._action(marker)
            case "object":
                return self._object(marker)
            case "tokens":
                name = marker.end - len(marker.word), marker.end
                return [read_tokens(self.text, marker.start, name, self.tools)]
            case "answer":
                style = "self-ask" if marker.word.lower().startswith("so") else "classic"
                move = Move("answer", span, "xml" if is_tag else style)
                again = self.layout.marker_after(marker.end)
                if again and again.kind == "answer" and self._skip_space(marker.end) >= again.start:
                    marker = marker if is_tag or again.form == "tag" else again  # a doubled label
                self._body(move, marker)
            case "follow_up" if not is_tag:
                self._body(move := Move("call", span, "self-ask", the_one_tool(self.tools)), marker)
            case "input":
                self._body(move := Move("call", span), marker)
                move.add_fault("input-without-action", span)
            case "observation":
                if is_tag:
                    end = self._element(marker)[1] or len(self.text)
                else:
                    end = self.layout.observation_end(marker)
                move = Move("observation", trimmed(self.text, marker.start, end))
            case "stop" | "turn":
                move = Move("stop", trimmed(self.text, *span))
                kind = "runs-on" if marker.kind == "turn" else "stop-remnant"
                move.add_fault(kind, detail=self.text[slice(*move.span)])
            case _:
                return []
        return [move]

    def _skip_space(self, at: int) -> int:
        space = _SPACE.match(self.text, at)
        return space.end() if space else at

    @cached_property
    def _move_keys(self) -> list[int]:
        return [*(key.start() for key in MOVE_KEY.finditer(self.text)), len(self.text)]

    def _object(self, marker: Marker) -> list[Move]:
        limit = self.layout.next_label(marker.end)
        if self._move_keys[bisect_left(self._move_keys, marker.start)] >= limit:
            return []
        moves, self.at = read_object(self.text, marker.start, limit)
        return moves

    def _action(self, marker: Marker) -> list[Move]:
        following = self.layout.label_after(marker.end)
        given = following if following and following.kind == "input" else None
        between = self.text[marker.end : given.start] if given else ""
        if marker.form == "tag":
            name, end = self._element(marker)
            if end == name[1] and not given:
                return []  # the tag is only mentioned, as in "I will use the <tool> tag"
            move = Move("call", (marker.start, end or len(self.text)), "xml")
            self._check_closing_tag(move, marker, name, end)
            if named := _NAME_ATTRIBUTE.search(self.text, marker.start, marker.end):
                move.value, move.value_span = self.text[slice(*name)] or None, name
                name = named.span(1)
            elif not given and _NAME_WITH_INPUT.fullmatch(self.text, *name):
                if (head := _HEAD.match(self.text, *name)) and head["bracket"]:
                    whole = move.span
                    _read_brackets(self.text, move, head, name[1])
                    move.span, move.style, name = whole, "classic", head.span("name")
            elif end and self.text[marker.end : end].partition("<")[0] != self.text[slice(*name)]:
                move.add_fault(
                    "name-dressed", (marker.end, end), detail=f" {self.text[slice(*name)]} "
                )
        # An input's label may stand inside a call's own brackets or quotes.
        elif given and between.count("[") <= between.count("]") and between.count('"') % 2 == 0:
            name = trimmed(self.text, marker.end, given.start)
            move = Move("call", (marker.start, marker.end), "action-input")
        else:
            return [] if only_introduces(self.layout, marker) else self._one_line_call(marker)
        move.name_span, move.name = name, self.text[slice(*name)].removesuffix(marker.unclosed)
        if given:
            self._body(move, given)
            move.faults += given.faults
            # Action: search[one thing], then Action Input: another
            inner = _NAME_WITH_INPUT.fullmatch(move.name)
            if inner and str(move.value).strip("\"'") != (inner[1] or inner[2]).strip("\"'])"):
                move.add_fault("unclear-input", move.name_span, move.value_span)
        return [move]

    def _one_line_call(self, marker: Marker) -> list[Move]:
        text, inline = self.text, marker.form == "inline"
        move = Move(
            "call", (marker.start, marker.end), "numbered" if marker.numbered else "classic"
        )
        start = self._skip_space(marker.end)
        limit = max(start, self.layout.next_label(marker.end))
        line_end = found if (found := text.find("\n", start, limit)) >= 0 else limit
        head = _HEAD.match(text, start, line_end if inline or marker.weak else limit)
        move.name_span = trimmed(text, *head.span("name") if head else (start, line_end))
        move.name = text[slice(*move.name_span)]
        move.span = marker.start, move.name_span[1]
        if head and head["wrap"]:
            move.add_fault("call-markup", head.span("wrap"))
        if head and head["bracket"]:
            _read_brackets(text, move, head, head.endpos)
        elif head:
            self._after_separator(move, head, marker)
        if not (inline or marker.weak):
            self._bare_input(move, trimmed(text, start, line_end))
        if move.name and "\n" in text[marker.end : start]:
            move.add_fault("below-label", (marker.start, start))
        self.at = move.span[1]
        # A sentence that goes on past the call only mentions it.
        return [] if inline and move.has("text-after") else [move]

    def _after_separator(self, move: Move, head: re.Match[str], label: Marker) -> None:
        """An input after a dash, a colon or the like, which no bracket closes."""
        text, wrap = self.text, head["wrap"]
        end = self.layout.input_end(head.end(), one_line=label.form == "inline")
        self._open_ended(move, label, head.end(), end)
        move.style = "em-dash" if "—" in (head["dash"] or "") else ""
        if not move.style:
            separator = trimmed(text, head.end("name"), head.end())
            move.add_fault("separator", separator, detail=text[slice(*separator)] or "a space")
        if wrap not in move.name:
            move.value = str(move.value).removesuffix(wrap)

    def _bare_input(self, move: Move, line: Span) -> None:
        """`Action: price apple`, unless a name was found with an input marked in some way."""
        words, (start, end) = self.text[slice(*line)], line
        is_marked = move.value and tool_in_phrase(move.name, self.tools)
        if is_marked or tool_named(move.name, self.tools):
            return
        if name := tool_before_input(words, self.tools):
            given = words[len(name) :].lstrip().removeprefix("for ").lstrip()
            move.name, move.name_span = name, (start, start + len(name))
            move.value, move.value_span = given, (end - len(given), end)
            move.span, move.faults = (move.span[0], end), []
            kind = "no-brackets" if "[input]" in self.layout.format.usage else "input-unmarked"
            move.add_fault(kind, move.value_span, detail=name)

    def _body(self, move: Move, marker: Marker) -> None:
        """Read the input or the answer that follows a label, or stands in a tag."""
        if marker.form == "tag":
            span, end = self._element(marker)
            move.span = move.span[0], end or len(self.text)
            move.value, move.value_span = unescape(self.text[slice(*span)]), span
            self._check_closing_tag(move, marker, span, end)
        elif marker.kind == "answer":
            self._open_ended(
                move, marker, marker.end, self.layout.text_end(marker.end, is_answer=True)
            )
        else:
            end = self.layout.input_end(marker.end, one_line=marker.form == "inline")
            self._open_ended(move, marker, marker.end, end)

    def _open_ended(self, move: Move, label: Marker, after: int, limit: int) -> None:
        span = start, end = trimmed(self.text, after, limit)
        value = self.text[start:end]
        first, line_break, rest = value.partition("\n")
        if label.unclosed and first.rstrip().endswith(label.unclosed):
            value = first.rstrip().removesuffix(label.unclosed) + line_break + rest
            move.add_fault("markdown", (start + len(value), end), detail=label.word)
        move.span = move.span[0], end if start < end else after
        move.value, move.value_span = value, span
        if move.kind == "call" and _is_left_open(value) and self._skip_space(end) == len(self.text):
            move.add_fault("cut-off", span, detail="its input")

    def _element(self, tag: Marker) -> tuple[Span, int | None]:
        """The span of the text in a tag, and where its closing tag ends, if anything ends it."""
        closing = re.compile(_CLOSING_TAG[tag.kind], re.IGNORECASE).search(self.text, tag.end)
        span = trimmed(self.text, tag.end, closing.start() if closing else len(self.text))
        return span, closing and (closing.end() if closing[0] else span[1])

    def _check_closing_tag(self, move: Move, tag: Marker, inside: Span, end: int | None) -> None:
        if end is None:
            move.add_fault("cut-off", (tag.start, inside[1]), detail=f"its <{tag.word}> tag")
        elif not self.text.endswith(f"</{tag.word}>", 0, end):
            move.add_fault("closing-tag", (inside[1], end))

    def _bare_call(self, end: int) -> list[Move]:
        """A call of a real tool that has a line to itself."""
        for line in _BARE_CALL.finditer(self.text, 0, end):
            head = _HEAD.match(self.text, line.start(1), end)
            if head and (tool_named(line[1], self.tools) or is_finish(line[1], self.tools)):
                move = Move("call", line.span(), "", line[1], line.span(1))
                _read_brackets(self.text, move, head, min(end, self.layout.next_label(line.end())))
                is_last = _ONLY_CLOSERS.fullmatch(self.text, move.span[1], end)
                move.add_fault("no-action-label" if is_last else "call-in-prose", line.span(1))
                return [] if move.has("text-after") else [move]
        return []

    def _encoded_object(self, end: int) -> list[Move]:
        """An object that was turned into JSON twice, and so stands inside a string."""
        string = _ENCODED_OBJECT.search(self.text, 0, end)
        if string and _ONLY_CLOSERS.fullmatch(self.text, string.end(), end):
            with suppress(ValueError):
                (move,), stop = read_object(inner := load(string[1]).rstrip(), 0, len(inner))
                # Places in the decoded text are not places in the reply.
                span = first, last = string.span(1)
                faults = [replace(fault, spans=(span,)) for fault in move.faults]
                move = replace(move, span=span, name_span=None, value_span=None, faults=faults)
                move.add_fault("json-in-string", (first, first + 1), (last - 1, last))
                return [move] if stop == len(inner) else []
        return []

    def _bare_element(self, end: int) -> list[Move]:
        """`<search>text</search>`, or the same with a tag for each argument inside it."""
        text = self.text
        tag = next((t for t in _BARE_ELEMENT.finditer(text, 0, end) if t[2] in self.tools), None)
        closing = tag and re.compile(f"</{re.escape(tag[2])}>").search(text, tag.end(), end)
        if not tag or not closing or not _ONLY_CLOSERS.fullmatch(text, closing.end(), end):
            return []
        inside = trimmed(text, tag.end(), closing.start())
        body = text[slice(*inside)]
        move = Move("call", (tag.start(1), closing.end()), "", tag[2], tag.span(2), body, inside)
        if body and not _ARGUMENT_TAG.sub("", body):
            move.value = {name: value.strip() for name, value in _ARGUMENT_TAG.findall(body)}
        move.add_fault("tool-as-tag", tag.span(1), closing.span(), detail=tag[2])
        return [move]


def _is_left_open(text: str) -> bool:
    """Whether an input ends with a bracket, a quote, a fence or a phrase still open."""
    text = text.replace(":(", "")
    unclosed = any(text.count(opener) > text.count(closer) for opener, closer in ("()", "[]", "{}"))
    opens_a_quote = re.match(r"\"|'(?!\d\ds)", text) and not ELISION.match(text)
    in_quotes = bool(opens_a_quote) and text.count(text[0]) == 1
    dangling = bool(re.search(r"(?:[\d)] [-+*/]| the)\Z", text[-4:]))
    return (unclosed and not text.endswith('"')) or in_quotes or dangling or text.count("```") == 1


_HEAD = re.compile(
    r"""(?P<wrap>```\w{0,20}\s++|[`*"]{0,3})
    (?P<name>[<\['"]?[\w$][^\n\[({:=|,—–"“`*]{0,120}?(?:[\]"](?=[ ]?[\[(—]))?[`*]{0,3})
    (?: (?P<gap>[ \t]{0,9}|[ \r]{0,9}\n(?=[\[{]))(?P<bracket>[\[({<])
      | (?P<dash>[ ]{0,9}[—–]|[ ](?:--?|[-=]>|→)(?=\s)|--)
      | (?P<other>[ ]with[ ](?:the[ ])?(?:input|query):?|[ ]?[:=|]|,?(?=[ ]["“'`])|(?=[ ]\d)
                 |[ \r]{0,9}\n(?=```\w*\s++\S)))""",
    re.VERBOSE,
)
_CLOSER = {"[": "]", "(": ")", "{": "}", "<": ">"}
# The rest of a call's line, short of anything that begins another move.
_TAIL = re.compile(
    r"""(?:(?!<\||</s>|<e|\[/INST|```
              |\**(?:Observ|Final\ Answer:|(?:Action|Thought)(?:\ \d+)?:))[^\n]){0,400}""",
    re.VERBOSE,
)
_ANOTHER_CALL = re.compile(r"[ ,;&]*(?:and |then |and then )?(\w+)[\[(]")
_CHANGES_THE_CALL = re.compile(
    r"\(| *(?:[+*/^%\[]\S| ?[-+*/^%x] ?[\d(]|or\b|but\b|if\b|unless\b|\?)"
)


def _takes_input(call: Move, before: Move) -> bool:
    """Give a call with no input the one that was written just ahead of it."""
    if call.value is not None or not before.has("input-without-action"):
        return False
    call.span = before.span[0], call.span[1]
    call.style = "xml" if call.style == "xml" else "action-input"
    call.value, call.value_span = before.value, before.value_span
    call.faults += before.faults[:-1]
    call.add_fault("input-first", before.span)
    return True


def _read_brackets(text: str, move: Move, head: re.Match[str], limit: int) -> None:
    opener, opens = head["bracket"], head.start("bracket")
    if move.name.startswith("[") and not move.name.endswith("]"):  # [search[input]]
        limit = max(opens + 1, text.rfind("]", opens, limit))
    closes = _closing_bracket(text, opens, limit)
    if closes is None:
        move.span = move.span[0], trimmed(text, opens, limit)[1]
        detail = f"its input, before the closing {_CLOSER[opener]}"
        move.add_fault("cut-off", (opens, move.span[1]), detail=detail)
        return
    is_object = opener == "{" and ":" in text[opens:closes]
    move.value_span = (opens, closes + 1) if is_object else trimmed(text, opens + 1, closes)
    move.value, brackets = text[slice(*move.value_span)], f"{opener}…{text[closes]}"
    if brackets != "[…]":
        move.style = move.style if opener == "[" else ""
        kind = "round-brackets" if brackets == "(…)" else "other-brackets"
        move.add_fault(kind, (opens, opens + 1), (closes, closes + 1), detail=brackets)
        if re.fullmatch(r"""("[^"]*+"|'[^']*+')\s*+,.++""", move.value, re.DOTALL):
            move.add_fault("unclear-input", move.value_span)
    elif head["gap"]:
        move.add_fault("space-before-bracket", head.span("gap"))
    if (line_break := text.find("\n", opens, closes)) >= 0:
        move.add_fault("input-lines", (line_break, closes + 1))

    tail = _tail(text, closes + 1, limit).rstrip()
    move.span = move.span[0], closes + 1 + len(tail)
    span = trimmed(text, closes + 1, move.span[1])
    if tail and not tail.strip(' \r`*_"'):
        move.add_fault("call-markup", span)
    elif _CHANGES_THE_CALL.match(tail):
        move.add_fault("unclear-input", span)
    elif _ANOTHER_CALL.match(tail):
        move.add_fault("several-actions", span)
    elif tail:
        move.add_fault("text-after", span, detail=tail.strip())


def _closing_bracket(text: str, opens: int, limit: int) -> int | None:
    opener, closer, depth = text[opens], _CLOSER[text[opens]], 0
    for bracket in re.compile(f"[{re.escape(opener + closer)}]").finditer(text, opens, limit):
        depth += 1 if bracket[0] == opener else -1
        if depth == 0:
            # A spare closing bracket later on the line shows that this one was part of the input.
            tail = _tail(text, bracket.end(), limit)
            spare = tail.count(closer) > tail.count(opener)
            return bracket.end() + tail.rindex(closer) if spare else bracket.start()
    # Likewise, the input may hold a spare opening one, as in [0, 1), or the wrong kind may end it.
    line = text[opens:limit].partition("\n")[0].rstrip()
    is_spare = opener == "[" and (line.count(")") > line.count("(") or "[ " in line[1:])
    is_wrong = re.fullmatch(r".[^][(){}]*+[])}]", text[opens:limit].rstrip())
    if is_wrong or (is_spare and line.endswith(closer)):
        return opens + len(is_wrong[0] if is_wrong else line) - 1
    return None


def _tail(text: str, start: int, limit: int) -> str:
    return line[0] if (line := _TAIL.match(text, start, limit)) else ""
