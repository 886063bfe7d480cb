"""Take off what a logger, a terminal or a mail program put in front of every line."""

from __future__ import annotations

import re
from collections import Counter

COLOUR = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")

_NO_BREAK_LABEL = re.compile(
    r"(?:Question|Claim|Thought|Action|Observation|Final)(?: \d+)?:?\u00a0|Answer:\u00a0"
    r"|=\u00a0\w++\u00a0Message|[\"'](?:role|messages|type|parts|attributes)[\"']:\u00a0|,\u00a0(?:AIMessage|ModelResponse)\("
    r"|^\u00a0[\u00a0 ]*+(?:Thought|Action|Observation|\"role\")",
    re.MULTILINE,
)

_CALENDAR = r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
_LEVEL = r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|CRITICAL)\b"
# A margin holds a time, a date, a count of seconds or a level, or is a container's `name |`.
_STAMP = re.compile(
    rf"\d:\d\d|\d{{4}}[-/]\d\d[-/]\d\d|\d{{10}}|^\s*\[ *\+?\d+\.\d+s?\]|{_LEVEL}|^[\w.-]+ *\|$"
    r"|^[> ]+$"
)
# Where a line's own text is known to begin: at a label, or at a line of JSON.
_OWN_TEXT = re.compile(
    r"(?<![\w\"'])(?:\x1b\[[0-9;]{1,12}m)*+"
    r"(?:(?:Thought|Action(?: Input)?|Observation)(?: \d+)?:|Final Answer:|Follow up:"
    r"|Question:|Claim:"
    r"|Intermediate answer:|So the final answer is:|<(?:tool|final_answer|observation)>"
    r"|> (?:Entering new|Finished chain)|Invoking: `|(?:You    |Model  |Rules  )"
    r"""|\[?\{?["'](?:role|messages|type|parts|attributes|trace_id|cell_type|cells)["']:"""
    r"|={3,}+ \w++ Message =)"
)
_VARIES = re.compile(rf"(\d+)|({_CALENDAR}|\b[AP]M\b)|([ \t]+)|(.)")
_WIDEST = 160
_MOST_SHAPES = 8
_SAMPLE = 2_000


def without_margins(lines: list[str]) -> list[str]:
    return _unindented(_unstamped(_unpadded(lines)))


def with_ordinary_spaces(text: str) -> str:
    """A no-break space at a label shows that a web page or a mail program replaced them."""
    replaced = "\u00a0" in text and _NO_BREAK_LABEL.search(text)
    return text.replace("\u00a0", " ") if replaced else text


def _unpadded(lines: list[str]) -> list[str]:
    """A terminal pads every line that is copied from it. One line's spaces are its own."""
    padded = [line[-1] in " \t" for line in lines[:_SAMPLE] if line.strip()]
    if len(padded) > 2 and sum(padded) >= 0.8 * len(padded):
        return [line.rstrip(" \t") for line in lines]
    return lines


def _margins(lines: list[str]) -> list[str]:
    """What stands before the label, on the first lines that have one."""
    margins = []
    for line in lines:
        if found := _OWN_TEXT.search(line, 0, _WIDEST):
            margins.append(line[: found.start()])
            if len(margins) == _SAMPLE:
                break
    return margins


def _unstamped(lines: list[str]) -> list[str]:
    """Learn the margin's shape from labelled lines, so that a time in the text itself stays."""
    margins = _margins(lines)
    stamped = [margin for margin in margins if _STAMP.search(margin.rstrip()) and '"' not in margin]
    if not stamped or len(stamped) < margins.count("") / 2 or len(stamped) < len(margins) / 4:
        return lines
    counts: Counter[str] = Counter()
    gaps: dict[str, int] = {}
    for margin in stamped:
        shape, gap = _shape(margin.rstrip()), len(margin) - len(margin.rstrip())
        counts[shape] += 1
        gaps[shape] = min(gap, gaps.get(shape, gap))
    common = [shape for shape, _ in counts.most_common(_MOST_SHAPES)]
    # A shape that only adds to another has some of the line's own text in it.
    general = {shape: _at_any_level(shape) for shape in common}
    shapes = [
        rf"{shape}[ \t]{{0,{gaps[shape]}}}"
        for shape, own in general.items()
        if not any(other != own and own.startswith(other) for other in general.values())
    ]
    pattern = re.compile("|".join([*shapes, *map(_at_any_level, shapes)]))
    return [line[found.end() :] if (found := pattern.match(line)) else line for line in lines]


def _at_any_level(shape: str) -> str:
    return re.sub(_LEVEL, lambda _: _LEVEL, shape)


def _shape(margin: str) -> str:
    """A pattern for this margin at any other time."""

    def widen(part: re.Match[str]) -> str:
        return ("", r"\d++", "[A-Z][A-Za-z]{1,2}", "", re.escape(part[0]))[part.lastindex or 0]

    # Numbers are padded with spaces, so any number of them may stand between two words.
    words = re.split(r"[ \t]+|(?<=\[)", margin)
    return r"[ \t]*+".join(_VARIES.sub(widen, word) for word in words)


def _unindented(lines: list[str]) -> list[str]:
    """Only what all labelled lines share goes: one indented label is a model's mistake."""
    # Selecting text often misses the first line's indentation.
    indents = [margin for margin in _margins(lines[1:]) if not margin.strip()]
    indent = min(indents, key=len, default="")
    if not indent:
        return lines
    return [line.removeprefix(indent) if line.strip() else line[len(indent) :] for line in lines]
