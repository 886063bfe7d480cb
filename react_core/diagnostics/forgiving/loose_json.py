"""Read JSON as models write it: any quotes, bare keys, comments, and commas spare or missing.

A repair library always returns something, and so would complete a cut-off input. This stops and
says where, and it tells where a value ends, which the underlining needs.
"""

from __future__ import annotations

import re
from typing import Any

from react_core.diagnostics.forgiving.moves import Fault
from react_core.formats.partial_json import MAX_DEPTH, end_of_valid_start, load

_GAP = re.compile(r"(?:\s++|(?://|\#)[^\n]*+|/\*[^*]{0,200}+\*/)*+")
_KEY = re.compile(r"""(["'“‘]?)([\w \\-]{1,60}+)["'”’]?\s*+[:=]""")
_BARE_VALUE = re.compile(r"[^,{}\[\]\n\"`]++")
_CLOSING_QUOTE = {'"': '"', "'": "'", "“": "”", "‘": "’"}
_QUOTE_OR_ESCAPE = re.compile(r"""\\.|["'”’]""", re.DOTALL)
# A quote ends its string only if the JSON goes on from there. Any other is part of the text.
_GOES_ON = re.compile(
    r"""\s*+(?:[,;]\s*+)?(?:[}\]](?![ ]?\w)|```|\Z|//|/\*|\#[ ]|["'“‘][\w \\-]{1,60}+["'”’]\s*+:)
      | \s*+,\s*+\w{1,60}+\s*+[:=] | [ \r]*+\n\s*+\w{1,60}+: | \s*+}""",
    re.VERBOSE,
)
_NEXT_ITEM = re.compile(r"\s*+[,\]]")
_ESCAPE = re.compile(r"""(?P<valid>\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\'|["\\]""")
_PYTHON_WORDS = {"None": None, "True": True, "False": False}


class Unreadable(ValueError):
    def __init__(self, at: int, cut_off: bool) -> None:
        self.at, self.cut_off = at, cut_off


def read_json(text: str, start: int) -> tuple[Any, int, list[Fault]]:
    """The value that begins at `start`, where it ends, and what was wrong with it."""
    if (end := end_of_valid_start(text, [], start)) > start:
        try:
            return load(text[start:end], strict=False), end, []
        except ValueError:  # a number with thousands of digits
            raise Unreadable(end, cut_off=False) from None
    reader = _Reader(text, start)
    return reader.value(0), reader.at, reader.faults


class _Reader:
    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at
        self.faults: list[Fault] = []

    def value(self, depth: int, in_list: bool = False) -> Any:
        first = self._peek()
        if depth > MAX_DEPTH // 2:
            raise Unreadable(self.at, cut_off=False)
        if first == "{":
            return self._object(depth + 1)
        if first == "[":
            return self._list(depth + 1)
        return self._string(in_list) if first in _CLOSING_QUOTE else self._bare()

    def _object(self, depth: int) -> dict[str, Any]:
        doubled = self.text.startswith("{{", self.at)
        if doubled:
            self._note("doubled braces", self.at, self.at + 2)
        self.at += 1 + doubled
        members: dict[str, Any] = {}
        while self._peek() != "}":
            key = _KEY.match(self.text, self.at)
            if not key:
                raise self._stuck()
            if key[1] != '"':
                self._note(_quotes(key[1]), self.at, key.end() - 1)
            elif "\\" in key[2]:
                self._note("a backslash in a key", *key.span(2))
            self.at = key.end()
            members[key[2].strip()] = self.value(depth)
            end = self.at
            # With every value whole, the outermost brace is all that can be missing.
            whole = depth == 1 and self.text[end - 1] in "\"'}"
            if whole and self._peek() in ("", "`"):
                self._note("no closing brace", end - 1, end)
                self.at = end
                return members
            self._comma("}", end)
        self.at += 1 + (doubled and self.text.startswith("}}", self.at))
        return members

    def _list(self, depth: int) -> list[Any]:
        self.at += 1
        items = []
        while self._peek() != "]":
            items.append(self.value(depth, in_list=True))
            self._comma("]", self.at)
        self.at += 1
        return items

    def _comma(self, closer: str, end: int) -> None:
        """Step over the comma that should follow the value which ends at `end`."""
        if self._peek() == ";":
            self._note("a semicolon for a comma", self.at, self.at + 1)
            self.at += 1
        elif self._peek() == ",":
            comma, self.at = self.at, self.at + 1
            if self._peek() == closer:
                self._note("a comma too many", comma, comma + 1)
        elif self._peek() != closer:
            self._note("a comma missing", end - 1, end)

    def _string(self, in_list: bool) -> str:
        text, start = self.text, self.at
        if text.startswith('"""', start) and (end := text.find('"""', start + 3)) > 0:
            self.at = end + 3
            self._note("triple quotes", start, self.at)
            return text[start + 3 : end]
        goes_on = _NEXT_ITEM if in_list else _GOES_ON
        inner_quotes = 0
        for quote in _QUOTE_OR_ESCAPE.finditer(text, start + 1):
            if quote[0] != _CLOSING_QUOTE[text[start]]:
                continue
            if goes_on.match(text, quote.end()):
                break
            inner_quotes += quote[0] == '"'
            self._note("a quote inside a string that is not escaped", *quote.span())
        else:
            raise Unreadable(len(text), cut_off=True)
        self.at = quote.end()
        if inner_quotes % 2:  # no telling which of them ends the string
            raise Unreadable(self.at, cut_off=False)
        if text[start] != '"':
            self._note(_quotes(text[start]), start, self.at)
        escaped = _ESCAPE.sub(_mend_escape, text[start + 1 : self.at - 1])
        if text[start] == '"' and escaped != text[start + 1 : self.at - 1] and not inner_quotes:
            self._note("a backslash that starts no escape", start, self.at)
        return str(load(f'"{escaped}"', strict=False))

    def _bare(self) -> Any:
        word = _BARE_VALUE.match(self.text, self.at)
        if not word:
            raise self._stuck()
        self.at = word.end()
        try:
            return load(word[0])
        except ValueError:
            self._note("a value with no quotes", *word.span())
            return _PYTHON_WORDS.get(word[0].strip(), word[0].strip())

    def _peek(self) -> str:
        """The next character after any space and comments; empty at the end."""
        gap = _GAP.match(self.text, self.at)
        if gap and gap[0].strip():
            self._note("a comment", *gap.span())
        self.at = gap.end() if gap else self.at
        return self.text[self.at : self.at + 1]

    def _stuck(self) -> Unreadable:
        return Unreadable(self.at, cut_off=self.text.find("}", self.at) < 0)

    def _note(self, what: str, start: int, end: int) -> None:
        self.faults.append(Fault("json-syntax", ((start, end),), what))


def _quotes(quote: str) -> str:
    return {"": "a key with no quotes", "'": "single quotes"}.get(quote, "curly quotes")


def _mend_escape(match: re.Match[str]) -> str:
    return match["valid"] or ("'" if match[0] == "\\'" else "\\" + match[0])
