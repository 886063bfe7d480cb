"""The program inside WebAssembly. hatch_build.py builds it, with CPython, into one component.

The top level runs once, in that build, and each instance starts from the memory that it leaves.
"""

import asyncio
import gc
import importlib.abc
import importlib.machinery
import importlib.resources.abc
import io
import json
import os
import re
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import guest  # type: ignore[import-not-found]
import tzdata  # type: ignore[import-untyped]
import wit_world  # type: ignore[import-not-found]

# A module that is imported here costs nothing later. Any other is compiled in each instance.
_READY = """
abc argparse array base64 bisect calendar cmath collections colorsys concurrent.futures configparser
contextlib copy csv dataclasses datetime decimal difflib dis email.message email.parser email.policy
email.utils encodings.ascii encodings.cp1252 encodings.cp437 encodings.idna encodings.latin_1
encodings.unicode_escape encodings.utf_8_sig enum fnmatch fractions functools glob graphlib gzip
hashlib heapq hmac html.parser http inspect ipaddress itertools logging math mimetypes operator
pickle pprint queue re secrets shlex shutil sqlite3 statistics string struct tempfile textwrap
tomllib typing unicodedata urllib.parse urllib.request uuid xml.etree.ElementTree zipfile zoneinfo
annotationlib _ast_unparse _strptime
"""
_BATCH_SECONDS = 0.05
_NOT_LIBRARY = ("test", "idlelib", "tkinter", "turtledemo", "ensurepip", "pydoc_data")


class Library(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """The library's files exist only during the build, so they are served from memory."""

    def __init__(self) -> None:
        standard, zones = Path(json.__file__).parents[1], Path(tzdata.__file__).parent
        found = [(standard, path) for path in standard.rglob("*.py")]
        found += [(zones.parent, path) for path in zones.rglob("*") if path.suffix != ".pyc"]
        self.files = {
            name: zlib.compress(path.read_bytes(), 1)
            for root, path in found
            if (name := path.relative_to(root).as_posix()).partition("/")[0] not in _NOT_LIBRARY
            and path.is_file()
        }

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if not (file := self.get_filename(name)):
            return None
        spec = importlib.machinery.ModuleSpec(name, self, origin=file)
        spec.submodule_search_locations = [] if file.endswith("/__init__.py") else None
        spec.has_location = True
        return spec

    def get_filename(self, name: str) -> str:
        stem = name.replace(".", "/")
        return next((f for f in (f"{stem}/__init__.py", f"{stem}.py") if f in self.files), "")

    def get_data(self, path: str) -> bytes:
        if path not in self.files:
            raise FileNotFoundError(path)
        return zlib.decompress(self.files[path])

    def get_resource_reader(self, package: str) -> "Resources":
        return Resources(package.replace(".", "/"))


class Resources(importlib.resources.abc.ResourceReader):
    """How `zoneinfo` reads a time zone."""

    def __init__(self, folder: str) -> None:
        self._prefix = f"{folder}/"

    def open_resource(self, resource: str) -> io.BytesIO:
        return io.BytesIO(_library.get_data(self._prefix + resource))

    def resource_path(self, resource: str) -> str:
        raise FileNotFoundError(resource)

    def is_resource(self, path: str) -> bool:
        return self._prefix + path in _library.files

    def contents(self) -> Iterator[str]:
        inside = (name for name in _library.files if name.startswith(self._prefix))
        return (name.removeprefix(self._prefix) for name in inside)


_library = Library()
del sys.modules["tzdata"]
for _name in _READY.split():
    __import__(_name)
sys.meta_path.insert(2, _library)
sys.path.clear()
asyncio.events.new_event_loop = asyncio.new_event_loop = guest.event_loop
_stopwatch = time.perf_counter
_guest = guest.IsolatedGuest(
    lambda text: wit_world.keep_printed(json.dumps(text)), wit_world.set_clock
)
_surroundings = _guest.surroundings()
_surroundings.__enter__()
# A collection would write to every page of the memory that the instances share.
gc.freeze()


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    def answer(self, request: str) -> str:
        asked = json.loads(request)
        if "source" in asked:
            os.environ["HOME"] = guest.FOLDER
            os.chdir(guest.FOLDER)
            # Only where it may be needed, since it makes SQLite's date functions slow.
            if re.search("localtime|'utc'", asked["source"], re.IGNORECASE):
                vars(sqlite3)["connect"] = _connect_with_local_time
        return json.dumps(_answer_batch(asked) if "calls" in asked else _guest.answer(asked))


def _connect_with_local_time(*arguments: Any, **options: Any) -> Any:
    """This SQLite gives NULL for 'localtime', and the tools' local time is UTC."""
    database, calendar = (
        sqlite3.dbapi2.connect(*arguments, **options),
        sqlite3.Connection(":memory:"),
    )

    def in_utc(function: str, *given: object) -> Any:
        values = [value for value in given if str(value).lower() not in ("localtime", "utc")]
        blanks = ", ".join("?" * len(values))
        return calendar.execute(f"SELECT {function}({blanks})", values).fetchone()[0]

    for name in ("date", "time", "datetime", "julianday", "unixepoch", "strftime"):
        database.create_function(name, -1, partial(in_utc, name))
    return database


def _answer_batch(asked: dict[str, Any]) -> dict[str, Any]:
    """Make calls in turn, until one is stopped or the batch has taken a while."""
    replies, deadline = [], _stopwatch() + _BATCH_SECONDS
    for call in asked.pop("calls"):
        replies.append(_guest.answer(asked | call))
        if replies[-1]["event"] not in ("ok", "exception"):
            break
        if len(replies) % 4 == 0 and _stopwatch() > deadline:
            break
    return {"event": "batch", "replies": replies}
