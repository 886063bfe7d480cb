"""The ways in which models write a tool's name and its input on one line."""

from __future__ import annotations

import re
from collections.abc import Callable

from react_core.diagnostics.forgiving.moves import Move, trimmed

_HEAD = re.compile(
    r"""(?P<wrap>```\w{0,20}\s++|[`*"]{0,3})
    (?P<name>[<\['"]?[\w$][^\n\[({:=|,—–"“`*]{0,120}?(?:[\]"](?=[ ]?[\[(—]))?[`*]{0,3})
    (?: (?P<gap>[ \t]{0,9}|[ \r]{0,9}\n(?=[\[{]))(?P<bracket>[\[({【<])
      | (?P<dash>[ ]{0,9}[—–]|[ ](?:--?|[-=]>|→)(?=\s)|--)
      | (?P<other>[ ]with[ ](?:the[ ])?(?:input|query):?|[ ]?[:=|]|,?(?=[ ]["“'`])|(?=[ ]\d)
                 |[ \r]{0,9}\n(?=```\w*\s++\S)))""",
    re.VERBOSE,
)
_CLOSER = {"[": "]", "(": ")", "{": "}", "【": "】", "<": ">"}
_BRACKETS = {
    opener: re.compile(f"[{re.escape(opener + closer)}]") for opener, closer in _CLOSER.items()
}
_TAIL = re.compile(r"[^\n]{0,400}")
_TAIL_ENDS = re.compile(
    r"<\||</s>|<e|\[/INST|```|\**(?:Observ|Action(?: \d+)?:|Final Answer:|Thought(?: \d+)?:)"
)
_ANOTHER_CALL = re.compile(r"[ ,;&]*(?:and |then |and then )?(\w+)[\[(]")
_CHANGES_THE_CALL = re.compile(
    r"\(| *(?:[+*/^%\[]\S| ?[-+*/^%x] ?[\d(]|or\b|but\b|if\b|unless\b|\?)"
)


def read_call(
    text: str, move: Move, start: int, limit: int, body_end: Callable[[int], int]
) -> None:
    """Fill in the move from the call at `start`. `body_end` says where open-ended text stops."""
    head = _HEAD.match(text, start, limit)
    if not head:
        line_end = text.find("\n", start, limit)
        move.name_span = trimmed(text, start, limit if line_end < 0 else line_end)
        move.name = text[slice(*move.name_span)]
        move.span = (move.span[0], move.name_span[1])
        return
    move.name_span = trimmed(text, *head.span("name"))
    move.name = text[slice(*move.name_span)]
    if head["wrap"]:
        move.blame("call-markup", head.span("wrap"))
    if head["bracket"]:
        _read_brackets(text, move, head, limit)
        return
    move.style = "em-dash" if "—" in (head["dash"] or "") else ""
    if not move.style:
        separator = trimmed(text, head.end("name"), head.end())
        move.blame("separator", separator, detail=text[slice(*separator)] or "a space")
    start, end = trimmed(text, head.end(), body_end(head.end()))
    move.span = (move.span[0], max(end, head.end()))
    if (wrap := head["wrap"]) and wrap not in move.name and text.endswith(wrap, start, end):
        end -= len(wrap)
    move.value, move.value_span = text[start:end], (start, end)


def _read_brackets(text: str, move: Move, head: re.Match[str], limit: int) -> None:
    opener, opens = head["bracket"], head.start("bracket")
    if move.name.startswith("[") and not move.name.endswith("]"):  # [search[input]]
        limit = max(opens + 1, text.rfind("]", opens, limit))
    closes = _closing_bracket(text, opens, limit)
    if closes is None:
        end = trimmed(text, opens, limit)[1]
        move.span = (move.span[0], end)
        mismatched = text[end - 1] in ")]}" and text.count(text[end - 1], opens, end) == 1
        if mismatched and not any(other in text[opens + 1 : end] for other in "([{"):
            move.value, move.value_span = text[opens + 1 : end - 1], (opens + 1, end - 1)
            move.blame("mismatched-brackets", (opens, opens + 1), (end - 1, end))
        else:
            move.blame(
                "cut-off", (opens, end), detail=f"its input, before the closing {_CLOSER[opener]}"
            )
        return

    brackets = ((opens, opens + 1), (closes, closes + 1))
    move.value_span = trimmed(text, opens + 1, closes)
    if opener == "{" and ":" in text[opens:closes]:
        move.value_span = (opens, closes + 1)
    move.value = text[slice(*move.value_span)]
    move.span = (move.span[0], closes + 1)
    if opener != "[":
        move.style = ""
        move.blame(
            "round-brackets" if opener == "(" else "other-brackets", *brackets, detail=opener
        )
        if re.fullmatch(r"""("[^"]*+"|'[^']*+')\s*+,.++""", move.value, re.DOTALL):
            move.blame("unclear-input", move.value_span)
    elif head["gap"]:
        move.blame("space-before-bracket", head.span("gap"))
    if (line_break := text.find("\n", opens, closes)) >= 0:
        move.blame("input-lines", (line_break, closes + 1))
    _read_tail(text, move, closes + 1, limit)


def _closing_bracket(text: str, opens: int, limit: int) -> int | None:
    opener, depth = text[opens], 0
    closer = _CLOSER[opener]
    for bracket in _BRACKETS[opener].finditer(text, opens, limit):
        depth += 1 if bracket[0] == opener else -1
        if depth == 0:
            # A spare closing bracket later on the line shows that this one was part of the input.
            tail = _tail(text, bracket.end(), limit)
            spare = tail.count(closer) > tail.count(opener)
            return bracket.end() + tail.rindex(closer) if spare else bracket.start()
    # Likewise, the input may hold a spare opening bracket, as in [0, 1).
    line = text[opens:limit].partition("\n")[0].rstrip()
    is_spare = opener == "[" and (line.count(")") > line.count("(") or "[ " in line[1:])
    return opens + len(line) - 1 if is_spare and line.endswith(closer) else None


def _tail(text: str, start: int, limit: int) -> str:
    line = _TAIL.match(text, start, limit)
    return _TAIL_ENDS.split(line[0], maxsplit=1)[0] if line else ""


def _read_tail(text: str, move: Move, start: int, limit: int) -> None:
    """Judge whatever follows the closing bracket on its line."""
    tail = _tail(text, start, limit)
    if not tail.strip():
        return
    span = trimmed(text, start, start + len(tail))
    move.span = (move.span[0], span[1])
    if not tail.strip(' \r`*_"'):
        move.blame("call-markup", span)
    elif _CHANGES_THE_CALL.match(tail):
        move.blame("unclear-input", span)
    elif _ANOTHER_CALL.match(tail):
        move.blame("several-actions", span)
    else:
        move.blame("text-after", span, detail=tail.strip())
