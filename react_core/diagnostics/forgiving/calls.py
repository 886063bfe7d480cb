"""Read what follows a label or a tag: a tool's name and input, or an answer."""

import re
from collections.abc import Callable

from react_core.diagnostics.forgiving.layout import Layout
from react_core.diagnostics.forgiving.marks import Mark
from react_core.diagnostics.forgiving.moves import Move, trimmed
from react_core.diagnostics.forgiving.normalise import ELISION
from react_core.formats.xml_tags import unescape
from react_core.json_text import Span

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
        move.add_fault("call-markup", head.span("wrap"))
    if head["bracket"]:
        _read_brackets(text, move, head, limit)
        return
    move.style = "em-dash" if "—" in (head["dash"] or "") else ""
    if not move.style:
        separator = trimmed(text, head.end("name"), head.end())
        move.add_fault("separator", separator, detail=text[slice(*separator)] or "a space")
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
            move.add_fault("mismatched-brackets", (opens, opens + 1), (end - 1, end))
        else:
            move.add_fault(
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
        move.add_fault(
            "round-brackets" if opener == "(" else "other-brackets", *brackets, detail=opener
        )
        if re.fullmatch(r"""("[^"]*+"|'[^']*+')\s*+,.++""", move.value, re.DOTALL):
            move.add_fault("unclear-input", move.value_span)
    elif head["gap"]:
        move.add_fault("space-before-bracket", head.span("gap"))
    if (line_break := text.find("\n", opens, closes)) >= 0:
        move.add_fault("input-lines", (line_break, closes + 1))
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
        move.add_fault("call-markup", span)
    elif _CHANGES_THE_CALL.match(tail):
        move.add_fault("unclear-input", span)
    elif _ANOTHER_CALL.match(tail):
        move.add_fault("several-actions", span)
    else:
        move.add_fault("text-after", span, detail=tail.strip())


# A closing tag that lacks only its last letters still shows that the text is whole.
_CLOSING_TAG = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "action": r"</ ?(?:tool|action)(?:[ _]?name)? ?>|(?=<)",
        "input": r"</ ?(?:(?:tool|action)?[ _-]?input|tool|arg\w+|parameters|query) ?>"
        r"|</tool\w*+\s*+\Z",
        "answer": r"</ ?(?:final[ _-]?)?(?:answer|response) ?>|</final\w*+\s*+\Z",
        "observation": r"</[\w ]{0,13}(?:observation|result|output|response|obs|answer)s?>"
        r"|(?=<tool>|<final_answer>)",
    }.items()
}
_DANGLING_OPERATOR = re.compile(r"[\d)] [-+*/]")
_OPENING_QUOTE = re.compile(r"\"|'(?!\d\ds)")
_SPACE = re.compile(r"\s*+")


def skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def element(text: str, tag: Mark) -> tuple[Span, int | None]:
    """The span of the text in a tag, and where its closing tag ends, if anything ends it."""
    closing = _CLOSING_TAG[tag.kind].search(text, tag.end)
    if not closing:
        return trimmed(text, tag.end, len(text)), None
    span = trimmed(text, tag.end, closing.start())
    return span, closing.end() if closing[0] else span[1]


def read_body(layout: Layout, move: Move, mark: Mark) -> None:
    text = layout.text
    if mark.form == "tag":
        _read_element(text, move, mark)
        return
    if mark.kind == "answer":
        end = layout.answer_end(mark.end)
    else:
        end = layout.input_end(mark.end, one_line=mark.form == "inline")
    start, end = trimmed(text, mark.end, end)
    move.span = (move.span[0], end if start < end else mark.end)
    read_open_ended(text, move, (start, end), mark)


def _read_element(text: str, move: Move, tag: Mark) -> None:
    span, end = element(text, tag)
    move.span = (move.span[0], end or len(text))
    move.value, move.value_span = unescape(text[slice(*span)]), span
    if end is None:
        move.add_fault("cut-off", (tag.start, span[1]), detail=f"its <{tag.word}> tag")
    elif not text.endswith(f"</{tag.word}>", 0, end):
        move.add_fault("closing-tag", (span[1], end))


def read_open_ended(text: str, move: Move, span: Span, label: Mark) -> None:
    start, end = span
    value = text[start:end]
    first, line_break, rest = value.partition("\n")
    if label.unclosed and first.rstrip().endswith(label.unclosed):
        value = first.rstrip().removesuffix(label.unclosed) + line_break + rest
        move.add_fault("markdown", (start + len(value), end), detail=label.word)
    move.value, move.value_span = value, span
    is_answer = move.kind == "answer"
    if _looks_cut_off(value, is_answer) and skip_space(text, end) == len(text):
        move.add_fault("cut-off", span, detail="its answer" if is_answer else "its input")


def _looks_cut_off(value: str, is_answer: bool) -> bool:
    if value.endswith(" the") or is_answer:
        return value.endswith(" the")
    text = value.replace(":(", "")
    unclosed = any(text.count(pair[0]) > text.count(pair[1]) for pair in ("()", "[]", "{}"))
    opens_a_quote = bool(_OPENING_QUOTE.match(text)) and not ELISION.match(text)
    in_quotes = opens_a_quote and text.count(text[0]) == 1
    dangling = bool(_DANGLING_OPERATOR.fullmatch(text[-3:]))
    return (unclosed and not text.endswith('"')) or in_quotes or dangling or text.count("```") == 1
