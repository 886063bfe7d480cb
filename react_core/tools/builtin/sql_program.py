"""The `sql` tool's own source. It runs in the sandbox, under the limits of any other tool."""

import random
import sqlite3
from typing import Any

VALUE_BYTES = 500_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list"}
_database = sqlite3.connect(":memory:", isolation_level=None)


def load(tables: list[Any]) -> None:
    """Each table is its CREATE, its INSERT and its rows. Afterwards nothing can be changed."""
    _database.execute("PRAGMA temp_store = MEMORY")
    _database.execute("BEGIN")
    for create, insert, rows in tables:
        _database.execute(create)
        _database.executemany(insert, rows)
    _database.execute("COMMIT")
    # SQLite's own are not seeded.
    _database.create_function("random", 0, lambda: random.getrandbits(64) - 2**63)
    _database.create_function("randomblob", 1, _random_blob)
    # Returning to Python now and then lets a browser interrupt the query.
    _database.set_progress_handler(lambda: 0, 200)
    _database.text_factory = lambda text: text.decode("utf-8", "replace")
    _database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
    _database.execute("PRAGMA query_only = ON")
    _database.set_authorizer(_authorize)


def sql(query: str, characters: int) -> str:
    try:
        return _rows(_database.execute(query), characters)
    except sqlite3.Error as error:
        message = str(error)[:1_000]
        if "not authorized" in message or "authorization denied" in message:
            message += ": the database is read-only, so send one SELECT"
        elif "too big" in message:
            message += f": the limit is {VALUE_BYTES:,} bytes"
        raise type(error)(message) from None


def _random_blob(size: float) -> bytes:
    return random.randbytes(min(max(int(size), 1), VALUE_BYTES + 1))


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    match action:
        case sqlite3.SQLITE_FUNCTION:
            allowed = (second or "").lower() not in ("load_extension", "fts3_tokenizer")
        case sqlite3.SQLITE_PRAGMA:
            allowed = (first or "").lower() in _SCHEMA_PRAGMAS
        case sqlite3.SQLITE_UPDATE:
            # Asked, but never done, when a query first uses a function such as json_each.
            allowed = first == "sqlite_master"
        case _:
            allowed = action in _READING
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _rows(cursor: sqlite3.Cursor, characters: int) -> str:
    if cursor.description is None:
        raise sqlite3.ProgrammingError("that is not a query: send one SELECT")
    lines = [" | ".join(column[0] for column in cursor.description)]
    length = len(lines[0])
    while length <= characters and (row := cursor.fetchone()) is not None:
        lines.append(" | ".join(map(_show, row)))
        length += len(lines[-1]) + 1
    text = "\n".join(lines)
    if length > characters:
        mark = f"… [cut at {characters:,} characters]"
        return text[: characters - len(mark)] + mark
    return text if len(lines) > 1 else f"{text}\n(no rows)"


def _show(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bytes():
            return f"x'{value.hex()}'"
        case float():
            # As SQLite prints it, so that 0.1 + 0.2 is 0.3.
            return repr(float(f"{value:.15g}"))
        case _:
            return str(value)
