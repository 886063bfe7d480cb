"""Tell the sandbox's gaps from mistakes in the code, by asking what CPython would have done."""

from __future__ import annotations

import ast
import builtins
import importlib
import json
import re
import sys
from collections.abc import Callable
from datetime import datetime
from difflib import get_close_matches
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import cache
from io import TextIOWrapper
from types import FunctionType
from typing import TypeAlias

from react_core import limits
from react_core.tools.source import compiled, defined_names

Gap: TypeAlias = tuple[str, str]
"""What the sandbox lacks, and what to write instead."""

# The only modules that the host ever imports to answer a question about tool code.
MODULES = frozenset(
    """asyncio base64 binascii bisect collections colorsys copy csv dataclasses datetime decimal
    fnmatch functools hashlib itertools json keyword math operator os pathlib posixpath random re
    stat statistics string sys time tomllib typing unicodedata""".split()  # noqa: SIM905
)

_TRUSTED = "On your own machine, --trusted runs full Python."
_OTHER_WAY = "Write this line another way."
_NO_NETWORK = "There is no network here: return made-up data from a dict."
_NO_FILES = "Keep the contents in a module-level dict, keyed by file name."
_NO_PROCESSES = "Return the output that you want to simulate."
_PLAIN_METHOD = "Write a plain method, and call it."
_ADVICE = {
    name: advice
    for names, advice in {
        "socket ssl requests httpx aiohttp smtplib wikipedia openai": _NO_NETWORK,
        "subprocess multiprocessing system popen": _NO_PROCESSES,
        "shutil tempfile glob shelve": _NO_FILES,
        "io": "Use a string, or a list of lines.",
        "threading concurrent queue": "Do the work in order, in a plain loop.",
        "sqlite3 pandas": "Keep the rows in a list of dicts.",
        "numpy scipy sympy fractions": "Use lists, with math, decimal or statistics.",
        "ast compile": "Pass the text to eval, which is safe in the sandbox.",
        "collections": "Import Callable, Iterable, Mapping or Sequence from typing.",
        "enum": "Use plain constants.",
        "logging warnings traceback pprint": "Use print, whose output is shown beside the call.",
        "difflib": "Compare lower-case strings, or count the words that they share.",
        "heapq": "Use sorted, min, or bisect.insort.",
        "textwrap": "Use slices, split and join.",
        "uuid secrets": "Use a counter, or the random module.",
        "zoneinfo pytz": "Use datetime.timezone with a fixed offset.",
        "abc contextlib": "Write a plain class.",
        "TypedDict OrderedDict": "Use a plain dict, or a dataclass.",
        "NamedTuple": "Write it as a class with only fields, or use a dataclass.",
        "__import__ importlib": "Use an import statement, such as `import math`.",
        "globals vars dir __dict__ asdict": "Build a dict of the names that you need.",
        "input": "Take the text as the tool's parameter.",
        "bytearray memoryview": "Use bytes, or a list of numbers.",
        "delattr": "Set the attribute to None.",
        "super": "Name the base class, as in Base.method(self).",
        "classmethod": "Write a function outside the class.",
        "__doc__ __name__ __qualname__": "Write the text out as a string.",
        "translate maketrans": "Use replace, or re.sub.",
    }.items()
    for name in names.split()
}
_SYNTAX = {
    "yield": "Build a list and return it.",
    "del": "Only items can be deleted. Set a variable or an attribute to None.",
    "except*": "Use a plain except.",
    "async with": "Await the two methods yourself, around a try.",
    "async for": "Await a list, and loop over that.",
    "metaclasses": "Write a plain class.",
    "this statement in a class": "Move it out of the class.",
}
_UNSUPPORTED = re.compile(
    r"[Mm]onty|not yet (support|implement)|does not support .* yet|_SpecialForm|"
    r"cannot create '(object|property)' instances|in this environment"
)
_ARGUMENTS = re.compile(
    r"(?P<type>\w+)\.(?P<method>[a-z_]+)\(\) "
    r"(takes .*\((?P<count>\d+) given\)|got an unexpected keyword argument '(?P<keyword>\w+)')"
)
_SAMPLES: dict[str, Callable[[], object]] = {
    **{kind.__name__: kind for kind in (str, list, dict, set, frozenset)},
    "JSONDecoder": json.JSONDecoder,
    "JSONEncoder": json.JSONEncoder,
}
_QUOTED = re.compile(r"'([\w.]+)'")


def judge(name: str, message: str, evaluated: tuple[str, str] | None) -> tuple[str, str, str]:
    """The type, message and advice for an error that the interpreter raised.

    `evaluated` is the mode and text of the latest eval or exec. A mistake has no advice.
    """
    if name == "SyntaxError" and evaluated and len(evaluated[1]) <= limits.TEXT_CHARACTERS:
        return _syntax_error(message, *evaluated)
    message = message[:1_000]
    return name, *(_gap(name, message) or (message, ""))


def type_has(name: str, attribute: str) -> bool:
    """Whether the type of that name has an attribute in CPython."""
    return hasattr(_types().get(name, _Plain), attribute)


def free_names(mode: str, text: str) -> list[str]:
    """The names that code for eval or exec reads and never defines."""
    try:
        nodes = list(ast.walk(compiled(text.lstrip(" \t"), mode, ast.PyCF_ONLY_AST)))
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        return []
    bound = defined_names(nodes)
    return [node.id for node in nodes if isinstance(node, ast.Name) and node.id not in bound]


def date_error(text: str, form: str) -> str:
    try:
        datetime.strptime(text[:200], form[:200])
    except (ValueError, re.error) as error:
        return str(error)
    return ""


def missing_feature(feature: str) -> Gap:
    """For what can be seen in the source, such as `yield`, a decorator or a special method."""
    return _lacks(feature, _SYNTAX.get(feature) or _ADVICE.get(feature.strip("@"), _PLAIN_METHOD))


def unsupported(message: str, advice: str = _OTHER_WAY) -> Gap:
    """For a refusal in the interpreter's own words."""
    if "subclassing" in message:
        advice = "Keep the value in an attribute of a plain class."
    return f"the sandbox cannot run this: {message}", f"{advice} {_TRUSTED}"


def _lacks(thing: str, advice: str) -> Gap:
    return f"the sandbox does not support {thing}", f"{advice} {_TRUSTED}"


def _gap(name: str, message: str) -> Gap | None:
    quoted = _QUOTED.findall(message)
    if name == "PermissionError":
        return _lacks("files", _NO_FILES)
    if name == "LookupError" and _is_encoding(encoding := message.rpartition(": ")[2]):
        return _lacks(f"the encoding {encoding}", "Use utf-8 or ascii.")
    if name == "TypeError" and _cpython_takes_the_arguments(message):
        return unsupported(message, "Leave that argument out, and do its work yourself.")
    if name == "RuntimeError" and quoted[:1] in (["os.environ"], ["os.getenv"]):
        return _lacks("environment variables", "Keep the setting in a module-level variable.")
    if name == "ModuleNotFoundError" and quoted:
        return _missing_module(quoted[0])
    if name == "ImportError" and len(quoted) == 2:
        return _missing_member(quoted[1], quoted[0])
    if name == "NameError" and quoted and hasattr(builtins, quoted[0]):
        return _lacks(quoted[0], _ADVICE.get(quoted[0], _OTHER_WAY))
    if name == "AttributeError" and len(quoted) == 2 and " has no attribute " in message:
        if message.startswith("module "):
            return _missing_member(*quoted)
        return _missing_attribute(quoted[0], quoted[1], setting="setting new" in message)
    if name == "NotImplementedError" or _UNSUPPORTED.search(_QUOTED.sub(_keep_types, message)):
        return unsupported(message)
    return None


def _keep_types(quoted: re.Match[str]) -> str:
    """A quoted word may be the user's own, such as a class called Monty."""
    return quoted[0] if quoted[1] in ("object", "property", "typing._SpecialForm") else ""


def _is_encoding(name: str) -> bool:
    name = normalize_encoding(name.lower())
    return name in aliases or name in aliases.values() or name == "unicode_escape"


def _cpython_takes_the_arguments(complaint: str) -> bool:
    """Some built-in methods take fewer arguments here, so try the same call on the real one."""
    found = _ARGUMENTS.match(complaint)
    if not found or found["type"] not in _SAMPLES:
        return False
    arguments = [None] * min(int(found["count"] or 0), 9)
    keywords = {found["keyword"]: None} if found["keyword"] else {}
    try:
        getattr(_SAMPLES[found["type"]](), found["method"])(*arguments, **keywords)
    except Exception as error:
        # Any other complaint is about the None, so the arguments themselves were taken.
        return not re.search(r"given\)|, got \d|keyword|missing|needs an", str(error))
    return True


def _missing_module(module: str) -> Gap:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package in _ADVICE:
        return _lacks(f"the module {module}", _ADVICE.get(package, "Do without this module."))
    near = "".join(f" Or did you mean {m}?" for m in get_close_matches(module, MODULES, 1, 0.75))
    return _lacks(f"the package {module}", f"It has only part of the standard library.{near}")


def _missing_member(module: str, member: str) -> Gap | None:
    module = "re" if module == "_re_" else module
    if module in MODULES and hasattr(importlib.import_module(module), member):
        return _lacks(f"{module}.{member}", _ADVICE.get(member, _OTHER_WAY))
    return None


def _missing_attribute(owner: str, attribute: str, setting: bool) -> Gap | None:
    owner = owner.rpartition(".")[2]
    if owner == "function" and setting:
        return _lacks("attributes on functions", "Keep the value in a module-level variable.")
    if type_has(owner, attribute):
        return _lacks(f"{owner}.{attribute}", _ADVICE.get(attribute, _OTHER_WAY))
    return None


class _Plain:
    """Has what any class that the user writes would have."""

    __qualname__ = __traceback__ = ""


@cache
def _types() -> dict[str, type]:
    unnamed: list[type] = [FunctionType, TextIOWrapper, type(iter([0])), type({}.keys())]
    found = {kind.__name__: kind for kind in unnamed}
    for module in ("pathlib", "random", "re", "decimal", "datetime", "collections", "builtins"):
        members = vars(importlib.import_module(module)).values()
        found |= {member.__name__: member for member in members if isinstance(member, type)}
    return found


def _syntax_error(message: str, mode: str, text: str) -> tuple[str, str, str]:
    """The interpreter's parser words its errors differently, so ask CPython's."""
    try:
        compiled(text.lstrip(" \t") if mode == "eval" else text, mode, ast.PyCF_ONLY_AST)
    except SyntaxError as error:
        where = "" if error.lineno is None else f" (<string>, line {error.lineno})"
        return type(error).__name__, f"{error.msg}{where}", ""
    except (RecursionError, MemoryError, ValueError):
        return "SyntaxError", message, ""
    return "SyntaxError", *unsupported(message)
