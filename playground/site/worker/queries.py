"""The `sql` tool's queries, in this process."""

from __future__ import annotations

import hashlib
import sqlite3
from contextlib import closing

from playground.site.worker.guard import Guard
from react_core import limits
from react_core.run import Failure, Result
from react_core.tools import outcomes
from react_core.tools.builtin.sql_worker import answer, open_database
from react_core.tools.builtin.tables import MAX_COLUMNS


def run_query(guard: Guard, contents: bytes, query: str) -> Result:
    def stop_when_late(database: sqlite3.Connection) -> None:
        database.set_progress_handler(lambda: guard.expired, 10_000)

    def attempt() -> Result:
        try:
            text, error = answer(database, query, limits.OBSERVATION_CHARACTERS)
        except MemoryError:
            return outcomes.out_of_memory(limits.CALL_MEGABYTES)
        return Result(text, Failure("exception", error) if error else None)

    key = hashlib.sha256(contents + ascii(query).encode()).digest()
    with closing(open_database(contents, MAX_COLUMNS, stop_when_late)) as database:
        return guard.run(key, attempt)
