"""Read JSON as models write it, and the calls and answers in it.

Any quotes, bare keys, comments, and spare or missing commas are accepted.
A repair library always returns something, and so would complete a cut-off input. This stops and
says where, and it tells where a value ends, which the underlining needs.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from json import JSONDecodeError
from typing import Any

from react_core.diagnostics.forgiving.moves import Move, ReplyFault, Value, trimmed
from react_core.formats.partial_json import end_of_valid_start
from react_core.json_text import MAX_DEPTH, Span, dump, load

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


class JsonError(ValueError):
    def __init__(self, at: int, cut_off: bool) -> None:
        self.at, self.kind = at, "cut-off" if cut_off else "bad-json"


def read_json(text: str, start: int) -> tuple[Any, int, list[ReplyFault]]:
    """The value that begins at `start`, where it ends, and what was wrong with it."""
    if (end := end_of_valid_start(text, [], start)) > start:
        try:
            return load(text[start:end], strict=False), end, []
        except ValueError:  # a number with thousands of digits
            raise JsonError(end, cut_off=False) from None
    parser = _LooseJsonParser(text, start)
    return parser.value(0), parser.at, parser.faults


class _LooseJsonParser:
    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at
        self.faults: list[ReplyFault] = []

    def value(self, depth: int, in_list: bool = False) -> Any:
        first = self._peek()
        if depth > MAX_DEPTH // 2:
            raise JsonError(self.at, cut_off=False)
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
            raise JsonError(len(text), cut_off=True)
        self.at = quote.end()
        if inner_quotes % 2:  # no telling which of them ends the string
            raise JsonError(self.at, cut_off=False)
        if text[start] != '"':
            self._note(_quotes(text[start]), start, self.at)
        escaped = _ESCAPE.sub(_repair_escape, text[start + 1 : self.at - 1])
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

    def _stuck(self) -> JsonError:
        return JsonError(self.at, cut_off=self.text.find("}", self.at) < 0)

    def _note(self, what: str, start: int, end: int) -> None:
        self.faults.append(ReplyFault("json-syntax", ((start, end),), what))


def _quotes(quote: str) -> str:
    return {"": "a key with no quotes", "'": "single quotes"}.get(quote, "curly quotes")


def _repair_escape(match: re.Match[str]) -> str:
    return match["valid"] or ("'" if match[0] == "\\'" else "\\" + match[0])


# Keys are compared in lower case, with everything but letters taken out.
_NAME_KEYS = ("action", "tool", "toolname", "actionname", "function", "functionname", "name")
_INPUT_KEYS = ("actioninput", "toolinput", "input", "arguments", "args", "parameters", "params")
_ANSWER_KEYS = ("finalanswer", "answer")
_THOUGHT_KEYS = ("thought", "thoughts", "reasoning", "content")
_BOOKKEEPING = ("id", "type", "role", "index", "observation", *_THOUGHT_KEYS)

MOVE_KEY = re.compile(
    r"""(?:action|tool|tool_?name|tool_calls|function|final[ _]?answer|answer|name)["'”’]?\s*+:""",
    re.IGNORECASE,
)
_OBSERVATION = re.compile(r'"observation"\s*+:\s*+(?:"(?:[^"\\]++|\\.)++"|-?[\d.]++)')


def read_object(text: str, start: int, limit: int) -> tuple[list[Move], int]:
    """The moves in the object at `start`, and where it ends. `limit` ends a broken one."""
    try:
        data, end, faults = read_json(text, start)
    except JsonError as error:
        move = Move("call", (start, max(error.at, limit)), "json")
        near = (max(start, error.at - 12), min(len(text), error.at + 1))
        move.add_fault(error.kind, near, detail="its JSON object")
        return [move], move.span[1]
    moves = list(_moves_in(data, (start, end), nested=False))
    for move in moves[:1]:
        _narrow(text, move)
        move.faults += faults
        thoughts = (value for key, value in data.items() if _plain(key) in _THOUGHT_KEYS)
        move.thought = next((value for value in thoughts if isinstance(value, str)), "")
    if moves and "observation" in data and (invented := _OBSERVATION.search(text, start, end)):
        moves.append(Move("observation", invented.span()))
    return moves, end


def _narrow(text: str, move: Move) -> None:
    """Point at a name, an input or a key inside the object, where it can be found as written."""

    def place(part: Value, last: bool = False) -> Span | None:
        written = dump(part)[1:-1] if isinstance(part, str) else dump(part)
        find = text.rfind if last else text.find
        for quote in ('"', "'", ""):
            if written and (at := find(quote + written + quote, *move.span)) >= 0:
                return at + len(quote), at + len(quote + written)
        return None

    move.name_span, move.value_span = place(move.name), place(move.value or "", last=True)
    for index, fault in enumerate(move.faults):
        if fault.kind == "json-keys" and (key := place(fault.detail)):
            move.faults[index] = replace(fault, spans=(key,))


def _plain(key: str) -> str:
    return re.sub(r"[^a-z]", "", key.lower())


def _moves_in(data: Any, span: Span, nested: bool) -> Iterator[Move]:
    if isinstance(data, list):
        for item in data:
            yield from _moves_in(item, span, nested)
    if not isinstance(data, dict):
        return
    keys = {_plain(key): key for key in data}
    name_key = next((keys[k] for k in _NAME_KEYS if isinstance(data.get(keys.get(k)), str)), None)
    input_key = next((keys[k] for k in _INPUT_KEYS if k in keys), None)
    if name_key and (input_key or _plain(name_key) != "name"):
        yield _call(data, name_key, input_key, span, nested)
    else:
        for value in data.values():
            yield from _moves_in(value, span, nested=True)
    for key in _ANSWER_KEYS:
        if data.get(keys.get(key)) not in (None, "") and not (name_key and not input_key):
            answer = Move("answer", span, "json", value=_value(data[keys[key]]))
            answer.add_fault("json-keys", detail=keys[key])
            yield answer


def _call(
    data: dict[str, Any], name_key: str, input_key: str | None, span: Span, nested: bool
) -> Move:
    move = Move("call", span, "json", data[name_key])
    if input_key:
        move.value = _value(data[input_key])
    else:  # the arguments may stand beside the name
        rest = {k: v for k, v in data.items() if k != name_key and _plain(k) not in _BOOKKEEPING}
        move.value = rest or None
    if _plain(name_key) == "name" and input_key in ("arguments", "parameters"):
        move.style = "native"
        if isinstance(move.value, str):  # the OpenAI shape holds its arguments inside a string
            objects, faults = read_arguments(move.value)
            move.value = objects[0] if objects else move.value
            faults = [ReplyFault("bad-json", (), "its arguments")] if objects[1:] else faults
            move.faults += [replace(fault, spans=(span,)) for fault in faults[:1]]
    elif nested:
        move.add_fault("json-nested")
    elif name_key != "action" or (move.value is not None and input_key != "action_input"):
        wrong = name_key if name_key != "action" else input_key or next(iter(rest))
        move.add_fault("json-keys", detail=wrong)
    elif input_key and not isinstance(data[input_key], str | dict | None):
        move.add_fault("json-input-type")
    if input_key and isinstance(data[input_key], list) and len(data[input_key]) != 1:
        move.add_fault("unclear-input")
    return move


def _value(value: Any) -> Value:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if isinstance(value, str | dict | None) else dump(value)


_NEXT_OBJECT = re.compile(r"\s*+,?\s*+(?=\{)")


def read_arguments(text: str) -> tuple[list[dict[str, Any]], list[ReplyFault]]:
    """The objects in arguments that are not valid JSON, if they can be told, and the faults."""
    whole = start, end = trimmed(text, 0, len(text))
    if not text.startswith("{", start):
        return [], [ReplyFault("arguments-not-object", (whole,))]
    objects: list[dict[str, Any]] = []
    faults, at = [], start
    try:
        while following := _NEXT_OBJECT.match(text, at):
            value, at, slips = read_json(text, following.end())
            if objects:
                faults.append(ReplyFault("run-together", ((following.end(), at),)))
            objects.append(value)
            faults += slips
    except JsonError as error:
        near = max(start, error.at - 12), min(end, error.at + 1)
        return [], [ReplyFault(error.kind, (near,), "its arguments")]
    if text[at:].strip(" \n}"):
        return [], [ReplyFault("bad-json", (trimmed(text, at, end),), "its arguments")]
    if at < end:
        faults.append(ReplyFault("json-syntax", (trimmed(text, at, end),), "a brace too many"))
    try:
        load(text)
    except JSONDecodeError as error:
        raw = (error.pos, error.pos + 1)
        faults = faults or [ReplyFault("json-syntax", (raw,), "a line break or tab in a string")]
    except ValueError:
        return [], [ReplyFault("bad-json", (whole,), "its arguments")]
    return objects, faults
