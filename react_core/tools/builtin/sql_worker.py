"""Run one query and exit. This is a script that needs only the standard library, to start fast."""

from __future__ import annotations

import json
import marshal
import os
import sqlite3
import sys
from collections.abc import Callable
from functools import partial
from random import Random
from threading import Timer

OUT_OF_TIME = 70
OUT_OF_MEMORY = 71
# The same moment as the sandbox's clock.
NOW = "2025-01-01 12:00:00"
# Python copies a whole row outside SQLite's heap: this times the columns bounds that copy.
VALUE_BYTES = 500_000

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list"}
_DATE_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff")
_CLOCK_WORDS = {"current_date": NOW[:10], "current_time": NOW[11:], "current_timestamp": NOW}


def main() -> None:
    contents, query, (seconds, megabytes, characters, columns) = marshal.load(sys.stdin.buffer)
    try:
        database = open_database(contents, columns, partial(_limit_memory, megabytes=megabytes))
        # SQLite releases the GIL as it works, so this fires even inside one long function.
        timer = Timer(seconds, os._exit, [OUT_OF_TIME])
        timer.daemon = True
        timer.start()
        answered = answer(database, query, characters)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    print(json.dumps(answered))


def open_database(
    contents: bytes, columns: int, limit: Callable[[sqlite3.Connection], None]
) -> sqlite3.Connection:
    """`limit` is given the database once its tables are in, and before it is locked."""
    database = sqlite3.connect(":memory:", isolation_level=None)
    # Otherwise a large sort spills to a file.
    database.execute("PRAGMA temp_store = MEMORY")
    _load(database, contents)
    limit(database)
    _freeze_chance(database)
    _freeze_clock(database)
    _lock(database, columns)
    return database


def _load(database: sqlite3.Connection, contents: bytes) -> None:
    database.execute("BEGIN")
    for create, insert, rows in marshal.loads(contents):
        database.execute(create)
        database.executemany(insert, rows)
    database.execute("COMMIT")


def _limit_memory(database: sqlite3.Connection, megabytes: int) -> None:
    limit = megabytes * 2**20
    database.execute(f"PRAGMA hard_heap_limit = {limit}")
    if sys.platform == "win32" or _enforces_heap_limit(database):
        return
    import resource

    def peak() -> int:
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    ceiling = peak() + limit
    database.set_progress_handler(lambda: os._exit(OUT_OF_MEMORY) if peak() > ceiling else 0, 50)


def _enforces_heap_limit(database: sqlite3.Connection) -> bool:
    """A build that does not count its memory, such as Apple's, ignores the limit."""
    options = database.execute("PRAGMA compile_options").fetchall()
    return sqlite3.sqlite_version_info >= (3, 31) and ("DEFAULT_MEMSTATUS=0",) not in options


def _freeze_chance(database: sqlite3.Connection) -> None:
    chance = Random(0)

    def randomblob(size: float) -> bytes:
        return chance.randbytes(min(max(int(size), 1), VALUE_BYTES + 1))

    database.create_function("random", 0, lambda: chance.getrandbits(64) - 2**63)
    database.create_function("randomblob", 1, randomblob)


def _freeze_clock(database: sqlite3.Connection) -> None:
    """Pass each date function on to an untouched connection, with a fixed time for 'now'."""
    untouched = sqlite3.connect(":memory:")
    untouched.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)

    def frozen(name: str, *given: object) -> str | float | None:
        values = [NOW if _spells(value, "now") else value for value in given]
        when = 1 if name == "strftime" else 0
        if len(values) == when or _spells(values[when], "subsec", "subsecond"):
            values.insert(when, NOW)
        blanks = ", ".join("?" * len(values))
        cursor = untouched.execute(f"SELECT {name}({blanks})", values)
        value: str | float | None = cursor.fetchone()[0]
        return value

    for name in _DATE_FUNCTIONS:
        database.create_function(name, -1, partial(frozen, name))
    for name, text in _CLOCK_WORDS.items():
        database.create_function(name, 0, partial(str, text))


def _spells(value: object, *words: str) -> bool:
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    return isinstance(text, str) and text.partition("\0")[0].lower() in words


def _lock(database: sqlite3.Connection, columns: int) -> None:
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
    database.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, columns)
    database.set_authorizer(_authorize)


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    match action:
        case sqlite3.SQLITE_FUNCTION:
            allowed = (second or "").lower() not in _UNSAFE_FUNCTIONS
        case sqlite3.SQLITE_PRAGMA:
            allowed = (first or "").lower() in _SCHEMA_PRAGMAS
        case sqlite3.SQLITE_UPDATE:
            # Asked, but never done, when a query first uses a function such as json_each.
            allowed = first == "sqlite_master"
        case _:
            allowed = action in _READING
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def answer(database: sqlite3.Connection, query: str, characters: int) -> tuple[str, str]:
    """The rows as text and "", or an error's message and its type."""
    # Left undecoded until it is shown, and still told apart from a blob.
    database.text_factory = bytearray
    try:
        return _rows(database.execute(query), characters), ""
    except (sqlite3.Error, ValueError) as error:
        message = str(error)[:1_000]
        if "not authorized" in message or "authorization denied" in message:
            message += ": the database is read-only, so send one SELECT"
        elif "too big" in message:
            message += f": the limit is {VALUE_BYTES:,} bytes"
        return message, type(error).__name__


def _rows(cursor: sqlite3.Cursor, characters: int) -> str:
    if cursor.description is None:
        raise sqlite3.ProgrammingError("that is not a query: send one SELECT")
    lines = [" | ".join(column[0] for column in cursor.description)]
    room = characters - len(lines[0])
    while room >= 0 and (row := cursor.fetchone()) is not None:
        cells = []
        for value in row:
            cells.append(_show(value))
            room -= len(cells[-1]) + (3 if len(cells) > 1 else 1)
            if room < 0:
                break
        lines.append(" | ".join(cells))
    text = "\n".join(lines)
    if room < 0:
        return f"{text[:characters]}… [cut at {characters:,} characters]"
    return text if len(lines) > 1 else f"{text}\n(no rows)"


def _show(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bytearray():
            return value.decode("utf-8", "replace")
        case bytes():
            return f"x'{value.hex()}'"
        case float():
            # As SQLite prints it, so that 0.1 + 0.2 is 0.3.
            return repr(float(f"{value:.15g}"))
        case _:
            return str(value)


if __name__ == "__main__":
    main()
