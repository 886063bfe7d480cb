"""A log's text: taken out of a notebook, cleaned, and parsed once for all the readers."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from react_core.errors import InputError
from react_core.formats.partial_json import load_partial
from react_core.json_text import load
from react_core.logs.labels import TRACEBACK
from react_core.logs.literals import Literals, PrintedObject, find_literals, unquote_json_lines
from react_core.logs.providers.common import as_dict, as_list, dicts_in

ANSI_CODE = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]")

_NO_BREAK_LABEL = re.compile(
    r"(?:Question|Claim|Thought|Action|Observation|Final)(?: \d+)?:?\u00a0|Answer:\u00a0"
    r"|=\u00a0\w++\u00a0Message|[\"'](?:role|messages|type|parts|attributes)[\"']:\u00a0|,\u00a0(?:AIMessage|ModelResponse)\("
    r"|^\u00a0[\u00a0 ]*+(?:Thought|Action|Observation|\"role\")",
    re.MULTILINE,
)

_CALENDAR = r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
_LEVEL = r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|CRITICAL)\b"
# A prefix holds a time, a date, a count of seconds or a level, or is a container's `name |`.
_LOGGER_PREFIX = re.compile(
    rf"\d:\d\d|\d{{4}}[-/]\d\d[-/]\d\d|\d{{10}}|^\s*\[ *\+?\d+\.\d+s?\]|{_LEVEL}|^[\w.-]+ *\|$"
    r"|^[> ]+$"
)
# Where a line's own text is known to begin: at a label, or at a line of JSON.
_CONTENT_START = re.compile(
    r"(?<![\w\"'])(?:\x1b\[[0-9;]{1,12}m)*+"
    r"(?:(?:Thought|Action(?: Input)?|Observation)(?: \d+)?:|Final Answer:|Follow up:"
    r"|Question:|Claim:"
    r"|Intermediate answer:|So the final answer is:|<(?:tool|final_answer|observation)>"
    r"|> (?:Entering new|Finished chain)|Invoking: `|(?:You    |Model  |Rules  )"
    r"""|\[?\{?["'](?:role|messages|type|parts|attributes|trace_id|cell_type|cells)["']:"""
    r"|={3,}+ \w++ Message =)"
)
_VARIES = re.compile(rf"(\d+)|({_CALENDAR}|\b[AP]M\b)|([ \t]+)|(.)")
_MOST_LINES = 10_000_000
_WIDEST = 160
_MOST_SHAPES = 8
_SAMPLE = 2_000

_NOTEBOOK_START = re.compile(r'\s*+\{\s*+"(?:cells|metadata|nbformat|nbformat_minor)"\s*+:')


class Log:
    """A log's text, with the damage of saving, logging and pasting undone.

    Lines are counted from 0. Each view of the text is computed once, whichever readers use it.
    """

    def __init__(self, text: str, kind: str = "auto") -> None:
        # The kind that the user said it is, and the lines that a reader has accounted for.
        self.kind, self.claimed = kind, set[int]()
        # Files that were joined end to end have a byte-order mark at each joint.
        text = re.sub(r"\r\n?", "\n", text).replace("\n\ufeff", "\n").removeprefix("\ufeff")
        if text.count("\n") > _MOST_LINES:
            raise InputError(f"the log has more than the limit of {_MOST_LINES:,} lines")
        # A no-break space at a label shows that a web page or a mail program replaced the spaces.
        if "\u00a0" in text and _NO_BREAK_LABEL.search(text):
            text = text.replace("\u00a0", " ")
        lines = text.removesuffix("\n").split("\n")
        self.lines = _without_indent(_without_timestamps(_without_padding(lines)))
        self.text = "\n".join(self.lines)

    @cached_property
    def plain(self) -> str:
        """The text without colour codes."""
        return ANSI_CODE.sub("", self.text)

    @cached_property
    def literals(self) -> Literals:
        """The JSON and Python values, and the tracebacks, that stand in the text."""
        return find_literals(self._unquoted)

    def find(self, test: Callable[[PrintedObject], bool]) -> list[PrintedObject]:
        """The outermost objects that pass the test, at any depth, in the order of the text."""
        found, waiting = [], [value for _, _, value in reversed(self.literals.values)]
        while waiting:
            value = waiting.pop()
            if isinstance(value, PrintedObject) and test(value):
                found.append(value)
            elif isinstance(value, dict | list):
                waiting += reversed(value.values() if isinstance(value, dict) else value)
        return found

    def records(self, test: Callable[[PrintedObject], bool]) -> list[PrintedObject]:
        """The outermost objects, or those of an outermost list, if any of them passes the test.

        Raises InputError for a damaged one. Only the last of several lines may be cut off.
        """
        values = self.literals.values
        if not any(test(each) for _, _, value in values for each in _objects(value)):
            return []
        records = []
        for start, end, value in values:
            for each in _objects(value):
                if each.end and not each.broken:
                    records.append(each)
                elif not records or each.end or self.line_at(start) < len(self.lines) - 1:
                    line = self.line_at(each.start) + 1
                    raise InputError(f"line {line}: the JSON that starts here is cut off or broken")
            self.claim(start, end if _objects(value) else None)
        return records

    def line_at(self, offset: int) -> int:
        """The line of a `start` or an `end` in `literals`."""
        return bisect_left(self._line_ends, offset)

    def claim(self, start: int, end: int | None) -> None:
        """Account for a value's lines, unless the end of the log cuts it off."""
        self.claimed.update(range(self.line_at(start), self.line_at(end - 1) + 1) if end else ())

    @cached_property
    def _unquoted(self) -> str:
        return unquote_json_lines(self.plain)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self._unquoted)]


def _objects(value: object) -> list[PrintedObject]:
    return [each for each in as_list(value) if isinstance(each, PrintedObject)]


def _without_padding(lines: list[str]) -> list[str]:
    """Text copied from a terminal has spaces after nearly every line. Otherwise they are kept."""
    padded = [line[-1] in " \t" for line in lines[:_SAMPLE] if line.strip()]
    if len(padded) > 2 and sum(padded) >= 0.8 * len(padded):
        return [line.rstrip(" \t") for line in lines]
    return lines


def _prefixes(lines: list[str]) -> list[str]:
    """What stands before the label, on the first lines that have one."""
    labelled = filter(None, (_CONTENT_START.search(line, 0, _WIDEST) for line in lines))
    return [label.string[: label.start()] for label in islice(labelled, _SAMPLE)]


def _without_timestamps(lines: list[str]) -> list[str]:
    """Remove a logger's prefix. It is learned from labelled lines, so a time in the text stays."""
    prefixes = _prefixes(lines)
    stamped = [
        each for each in prefixes if _LOGGER_PREFIX.search(each.rstrip()) and '"' not in each
    ]
    if not stamped or len(stamped) < prefixes.count("") / 2 or len(stamped) < len(prefixes) / 4:
        return lines
    counts: Counter[str] = Counter()
    gaps: dict[str, int] = {}
    for prefix in stamped:
        shape, gap = _prefix_pattern(prefix.rstrip()), len(prefix) - len(prefix.rstrip())
        counts[shape] += 1
        gaps[shape] = min(gap, gaps.get(shape, gap))
    common = [shape for shape, _ in counts.most_common(_MOST_SHAPES)]
    # A pattern that extends another would also remove some of the line's own text.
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


def _prefix_pattern(prefix: str) -> str:
    """A pattern that matches this prefix with any other date and time."""

    def widen(part: re.Match[str]) -> str:
        return ("", r"\d++", "[A-Z][A-Za-z]{1,2}", "", re.escape(part[0]))[part.lastindex or 0]

    # Numbers are padded with spaces, so any number of them may stand between two words.
    words = re.split(r"[ \t]+|(?<=\[)", prefix)
    return r"[ \t]*+".join(_VARIES.sub(widen, word) for word in words)


def _without_indent(lines: list[str]) -> list[str]:
    """Remove the indent that all labelled lines share. One indented label is a model's mistake."""
    # Selecting text often misses the first line's indentation.
    indents = [prefix for prefix in _prefixes(lines[1:]) if not prefix.strip()]
    indent = min(indents, key=len, default="")
    if not indent:
        return lines
    return [line.removeprefix(indent) if line.strip() else line[len(indent) :] for line in lines]


def is_notebook(text: str) -> bool:
    return bool(_NOTEBOOK_START.match(text)) and '"cell_type"' in text


def notebook_outputs(text: str, notes: list[str]) -> list[str]:
    """One text for each cell that printed anything. The code is never read."""
    try:
        notebook = load(text, strict=False)
    except ValueError as error:
        notebook = _load_truncated(text, error)
        notes.append("The notebook is cut off: expected its JSON to go on.")
    printed = []
    for cell in dicts_in(as_dict(notebook).get("cells")):
        # Standard error is kept apart, or a warning would land in the middle of a reply.
        for is_error in (False, True):
            own = (
                o for o in dicts_in(cell.get("outputs")) if (o.get("name") == "stderr") == is_error
            )
            printed.append("".join(map(_output_text, own)))
    if not any(printed):
        raise InputError("expected a notebook with outputs; run it and save it, then import it")
    return [text for text in printed if text]


def _load_truncated(text: str, error: ValueError) -> Any:
    # Damage in the middle would lose all that follows it, so only a missing end is repaired.
    with suppress(ValueError):
        if _NOTEBOOK_START.match(text) and "\n" not in text[getattr(error, "pos", 0) :].strip():
            return load_partial(text.rstrip())
    raise InputError(f"expected a Jupyter notebook, but this is not valid JSON: {error}")


def _output_text(output: Any) -> str:
    match output:
        case {"output_type": "error", "ename": str(name), "evalue": str(message)}:
            return f"{TRACEBACK}:\n{name}: {message}\n"
        case {"text": text} | {"data": {"text/plain": text}}:  # a string, or a list of lines
            joined = "".join([part for part in as_list(text) if isinstance(part, str)])
            return joined if "text" in output else f"{joined}\n"
    return ""
