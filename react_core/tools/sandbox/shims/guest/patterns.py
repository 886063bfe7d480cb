"""What tool code gets for `re`. This file runs in the sandbox, as `_re_`.

The interpreter's own module has another engine's idea of `$` and of a replacement.
"""

import re as _native
from re import ASCII, DOTALL, IGNORECASE, MULTILINE, NOFLAG, Match, error, escape  # noqa: F401
from typing import Any

A, I, M, S = ASCII, IGNORECASE, MULTILINE, DOTALL  # noqa: E741
PatternError = error
X = VERBOSE = 64
U = UNICODE = 32

_ESCAPE_OR_SET = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"
_IN_TEMPLATE = r"(?s)\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-7]{3})|(\d\d?)|(.|\Z))"
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\"}


class Pattern:
    """Holds only text, since the interpreter's functions cache what they compile."""

    def __init__(self, pattern: Any, flags: int) -> None:
        if isinstance(pattern, bytes):
            raise NotImplementedError("a bytes pattern")
        if not isinstance(pattern, str):
            raise TypeError("first argument must be string or compiled pattern")
        self.pattern, self._flags = pattern, flags & ~UNICODE
        self.flags = flags if flags & ASCII else flags | UNICODE

    def __repr__(self) -> str:
        return repr(_native.compile(self.pattern, self._flags))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return False
        return (self.pattern, self.flags) == (other.pattern, other.flags)

    def __hash__(self) -> int:
        return hash(self.pattern)

    def _for(self, string: Any, span: object = None) -> str:
        """In CPython, `$` also matches before a final newline. Allowing for that is slower."""
        if span:
            raise NotImplementedError("a pattern's pos and endpos; slice the string")
        if "$" not in self.pattern or not (isinstance(string, str) and string.endswith("\n")):
            return self.pattern
        comment = "|#.*" if self.flags & VERBOSE or self.pattern.startswith("(?x") else ""
        tokens = _native.findall(rf"{_ESCAPE_OR_SET}{comment}|[\s\S]", self.pattern)
        return "".join([r"(?:$|(?=\n\Z))" if token == "$" else token for token in tokens])

    def search(self, string: Any, *span: int, **named: int) -> Any:
        return _native.search(self._for(string, span or named), string, self._flags)

    def match(self, string: Any, *span: int, **named: int) -> Any:
        return _native.match(self._for(string, span or named), string, self._flags)

    def fullmatch(self, string: Any, *span: int, **named: int) -> Any:
        return _native.fullmatch(self._for(string, span or named), string, self._flags)

    def findall(self, string: Any, *span: int, **named: int) -> Any:
        return _native.findall(self._for(string, span or named), string, self._flags)

    def finditer(self, string: Any, *span: int, **named: int) -> Any:
        return iter(_native.finditer(self._for(string, span or named), string, self._flags))

    def split(self, string: Any, maxsplit: int = 0) -> Any:
        return _native.split(self._for(string), string, maxsplit=maxsplit, flags=self._flags)

    def sub(self, repl: Any, string: Any, count: int = 0) -> Any:
        if isinstance(repl, str) and "\\" not in repl:
            return _native.sub(self._for(string), repl, string, count=count, flags=self._flags)
        return self.subn(repl, string, count)[0]

    def subn(self, repl: Any, string: Any, count: int = 0) -> Any:
        replace = _template(repl) if isinstance(repl, str) else repl
        matches = list(self.finditer(string))[: max(count, 0) if count else None]
        parts, end = [], 0
        for found in matches:
            replacement = replace(found)
            parts += [string[end : found.start()], "" if replacement is None else replacement]
            end = found.end()
        return "".join([*parts, string[end:]]), len(matches)


def compile(pattern: Any, flags: int = 0) -> Pattern:
    made = _pattern(pattern, flags)
    _native.compile(made.pattern, made._flags)  # A bad pattern fails here, not at its first use.
    return made


def _pattern(pattern: Any, flags: int) -> Pattern:
    if not isinstance(pattern, Pattern):
        return Pattern(pattern, flags)
    if flags:
        raise ValueError("cannot process flags argument with a compiled pattern")
    return pattern


def search(pattern: Any, string: Any, flags: int = 0) -> Any:
    return _pattern(pattern, flags).search(string)


def match(pattern: Any, string: Any, flags: int = 0) -> Any:
    return _pattern(pattern, flags).match(string)


def fullmatch(pattern: Any, string: Any, flags: int = 0) -> Any:
    return _pattern(pattern, flags).fullmatch(string)


def findall(pattern: Any, string: Any, flags: int = 0) -> Any:
    return _pattern(pattern, flags).findall(string)


def finditer(pattern: Any, string: Any, flags: int = 0) -> Any:
    return _pattern(pattern, flags).finditer(string)


def split(pattern: Any, string: Any, maxsplit: int = 0, flags: int = 0) -> Any:
    return _pattern(pattern, flags).split(string, maxsplit)


def sub(pattern: Any, repl: Any, string: Any, count: int = 0, flags: int = 0) -> Any:
    return _pattern(pattern, flags).sub(repl, string, count)


def subn(pattern: Any, repl: Any, string: Any, count: int = 0, flags: int = 0) -> Any:
    return _pattern(pattern, flags).subn(repl, string, count)


def _template(text: str) -> Any:
    """A function from a match to its replacement."""
    # Text, and for each group its name or number and where it is in the template.
    parts: list[Any] = []
    end = 0
    for found in _native.finditer(_IN_TEMPLATE, text):
        name, octal, number, letter = found.groups()
        parts.append(text[end : found.start()])
        end = found.end()
        if group := name or number:
            position = found.start() + len("\\g<" if name else "\\")
            parts.append((int(group) if group.isdigit() else group, position))
        elif octal:
            parts.append(chr(int(octal, 8)))
        elif letter and (letter in _ESCAPES or not (letter.isascii() and letter.isalpha())):
            parts.append(_ESCAPES.get(letter, found[0]))
        else:
            what = found[0] if letter else "(end of pattern)"
            raise error(f"bad escape {what} at position {found.start()}")
    parts.append(text[end:])
    return lambda found: "".join([p if isinstance(p, str) else _group(found, *p) for p in parts])


def _group(found: Any, group: Any, position: int) -> Any:
    if isinstance(group, int) and group > len(found.groups()):
        raise error(f"invalid group reference {group} at position {position}")
    return found[group] or ""
