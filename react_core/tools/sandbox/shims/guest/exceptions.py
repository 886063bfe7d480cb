"""Stand-ins for the built-in exceptions. This file runs in the sandbox, as `_exceptions_`.

The interpreter's own exceptions hold one string and cannot be subclassed. Rewritten code sees
these plain classes under the same names, so isinstance, attributes and subclasses just work.
"""

from typing import Any

# The classes that the interpreter lacks, each with its base.
_BASES: dict[str, Any] = {
    "BlockingIOError": OSError,
    "BrokenPipeError": "ConnectionError",
    "BufferError": Exception,
    "ChildProcessError": OSError,
    "ConnectionAbortedError": "ConnectionError",
    "ConnectionError": OSError,
    "ConnectionRefusedError": "ConnectionError",
    "ConnectionResetError": "ConnectionError",
    "DeprecationWarning": "Warning",
    "EOFError": Exception,
    "FloatingPointError": ArithmeticError,
    "FutureWarning": "Warning",
    "GeneratorExit": BaseException,
    "IndentationError": SyntaxError,
    "InterruptedError": OSError,
    "ProcessLookupError": OSError,
    "ReferenceError": Exception,
    "RuntimeWarning": "Warning",
    "StopAsyncIteration": Exception,
    "SystemError": Exception,
    "TabError": "IndentationError",
    "UnicodeError": ValueError,
    "UserWarning": "Warning",
    "Warning": Exception,
}
# Numbered as on Linux, so that a scenario gives the same run everywhere.
_BY_ERRNO: dict[int, Any] = {
    1: PermissionError,
    2: FileNotFoundError,
    13: PermissionError,
    17: FileExistsError,
    20: NotADirectoryError,
    21: IsADirectoryError,
    32: "BrokenPipeError",
    103: "ConnectionAbortedError",
    104: "ConnectionResetError",
    110: TimeoutError,
    111: "ConnectionRefusedError",
}
# Where the interpreter itself tells exceptions apart, as at the end of an iterator.
_CARRIERS = (StopIteration, AttributeError, IndexError, Exception)
_made: dict[Any, Any] = {}


def _new(cls: Any, *args: Any, **keywords: Any) -> Any:
    if cls is _made.get(OSError) and len(args) > 1 and isinstance(args[0], int):
        cls = stand_in(_BY_ERRNO.get(args[0], OSError), True)
    error = object.__new__(cls)
    error.args = args
    return error


def _init(self: Any, *args: Any, **keywords: Any) -> None:
    if keywords:
        raise TypeError(f"{type(self).__name__}() takes no keyword arguments")
    self.args = args


def _str(self: Any) -> str:
    if len(self.args) == 1:
        return str(self.args[0])
    return str(self.args) if self.args else ""


def _repr(self: Any) -> str:
    return f"{type(self).__name__}({', '.join([repr(part) for part in self.args])})"


def _add_note(self: Any, note: str) -> None:
    self.__notes__ = [*getattr(self, "__notes__", []), note]


def _key_str(self: Any) -> str:
    return repr(self.args[0]) if len(self.args) == 1 else _str(self)


def _os_init(self: Any, *args: Any) -> None:
    self.args = args
    if 2 <= len(args) <= 5:
        self.errno, self.strerror, self._numbered_ = args[0], args[1], True
        if len(args) > 2 and args[2] is not None:
            self.filename, self.args = args[2], args[:2]


def _os_str(self: Any) -> str:
    if not self._numbered_:
        return _str(self)
    text = f"[Errno {self.errno}] {self.strerror}"
    return text if self.filename is None else f"{text}: {self.filename!r}"


def _exit_init(self: Any, *args: Any) -> None:
    self.args = args
    self.code = args[0] if len(args) == 1 else args or None


def _stop_init(self: Any, *args: Any) -> None:
    self.args = args
    self.value = args[0] if args else None


def _json_init(self: Any, msg: str, doc: str, pos: int) -> None:
    self.msg, self.doc, self.pos = msg, doc, pos
    self.lineno, self.colno = doc.count("\n", 0, pos) + 1, pos - doc.rfind("\n", 0, pos)
    self.args = (f"{msg}: line {self.lineno} column {self.colno} (char {pos})",)


def _import_init(self: Any, *args: Any, name: Any = None, path: Any = None) -> None:
    self.args, self.name, self.path = args, name, path


def _decode_init(self: Any, encoding: str, data: bytes, start: int, end: int, reason: str) -> None:
    self.encoding, self.start, self.end, self.reason = encoding, start, end, reason
    where = f"bytes in position {start}-{end - 1}"
    if start < len(data) and end == start + 1:
        where = f"byte 0x{data[start]:02x} in position {start}"
    self.args = (f"'{encoding}' codec can't decode {where}: {reason}",)


_MEMBERS: dict[str, dict[str, Any]] = {
    "BaseException": {
        "__new__": _new,
        "__init__": _init,
        "__str__": _str,
        "__repr__": _repr,
        "add_note": _add_note,
        "__cause__": None,
        "__context__": None,
        "__suppress_context__": False,
        "_line_": 0,
        "_by_interpreter_": False,
        "_carrier_": BaseException,
    },
    "KeyError": {"__str__": _key_str},
    "OSError": {
        "__init__": _os_init,
        "__str__": _os_str,
        "errno": None,
        "strerror": None,
        "filename": None,
        "_numbered_": False,
    },
    "SystemExit": {"__init__": _exit_init},
    "StopIteration": {"__init__": _stop_init},
    "ImportError": {"__init__": _import_init},
    "UnicodeDecodeError": {"__init__": _decode_init},
    "JSONDecodeError": {"__init__": _json_init},
}


def stand_in(value: Any, by_name: bool = False) -> Any:
    """The stand-in for one of the interpreter's exception classes. Other values are unchanged."""
    if by_name and isinstance(value, str):
        if value in ("IOError", "EnvironmentError"):
            return stand_in(OSError)
    elif not (isinstance(value, type) and issubclass(value, BaseException)):
        return value
    if value not in _made:
        _made[value] = _make(value)
    return _made[value]


def _make(native: Any) -> Any:
    if isinstance(native, str):
        name, bases = native, [_BASES[native]]
    elif native in (UnicodeDecodeError, UnicodeEncodeError):
        name, bases = native.__name__, ["UnicodeError"]
    else:
        name, bases = native.__name__, [base for base in native.__bases__ if base is not object]
    members = dict(_MEMBERS.get(name, {}))
    if native in _CARRIERS:
        members["_carrier_"] = native
    return type(name, tuple([stand_in(base, True) for base in bases]), members)


def converted(native: Any, kind: Any, message: str) -> Any:
    """The stand-in for an exception that the interpreter raised."""
    error = _new(kind, *([message] if native.args else []))
    error._by_interpreter_ = True
    if isinstance(native, StopIteration):
        error.value = None
    elif isinstance(native, SyntaxError):
        error.msg = message.partition(" (<string>")[0]
    elif type(native).__name__ == "JSONDecodeError" and ": line " in message:
        error.msg, _, place = message.rpartition(": line ")
        words = place.rstrip(")").split()
        error.lineno, error.colno, error.pos = int(words[0]), int(words[2]), int(words[4])
    return error


failed_assertion = stand_in(AssertionError)
Root = stand_in(BaseException)
