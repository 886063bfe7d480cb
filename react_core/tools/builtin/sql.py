"""The `sql` tool: SQLite over a scenario's tables.

Each query gets a process of its own. SQLite's memory limit covers a whole process, and nothing
short of ending one can interrupt a single slow function.
"""

from __future__ import annotations

import hashlib
import json
import marshal
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from threading import BoundedSemaphore
from time import perf_counter
from typing import TypeAlias

from react_core import limits
from react_core.agent import Parameter, Tool, Tools
from react_core.run import Call, Failure, Result
from react_core.tools import outcomes
from react_core.tools.builtin import sql_worker
from react_core.tools.builtin.arguments import only_argument
from react_core.tools.builtin.tables import MAX_COLUMNS, Table, quoted, read_tables
from react_core.tools.history import Cache, result_bytes
from react_core.tools.outcomes import Unavailable

# Starting Python and loading the tables, on a machine that is very busy.
_START_SECONDS = 10
_QUEUE_SECONDS = 5

_processes = BoundedSemaphore(8)
_results: Cache[Result] = Cache(16 * 2**20, result_bytes)


@dataclass(frozen=True, slots=True)
class _Database:
    description: str
    # What the worker builds the tables from, and its hash.
    contents: bytes
    digest: bytes


RunQuery: TypeAlias = Callable[[bytes, str, float], Result]
"""Takes a database's contents, a query and a time limit. Raises Unavailable."""


class Sql:
    concurrent = True

    def __init__(
        self,
        tables: Mapping[str, str],
        seconds: float = limits.CALL_SECONDS,
        run_query: RunQuery | None = None,
    ) -> None:
        self._database = _database(tuple(tables.items()))
        self._seconds, self._run_query = seconds, run_query or _in_subprocess
        self.tools: Tools = {"sql": Tool("sql", self._database.description, (Parameter("query"),))}

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        query = only_argument(self.tools["sql"], call)
        if isinstance(query, Result):
            return query, state
        key = _digest(self._database.digest, self._seconds, query)
        run = partial(self._run_query, self._database.contents, query, self._seconds)
        try:
            return _with_advice(_results.get_or_make(key, run)), state
        except Unavailable as error:
            return error.result(), state


def _in_subprocess(contents: bytes, query: str, seconds: float) -> Result:
    if not _processes.acquire(timeout=_QUEUE_SECONDS):
        raise Unavailable("too many queries are running at once", _QUEUE_SECONDS)
    started = perf_counter()
    try:
        return replace(_ask_worker(contents, query, seconds), seconds=perf_counter() - started)
    except (OSError, subprocess.SubprocessError) as error:
        message = f"SQLite's process failed with {type(error).__name__}"
        raise Unavailable(message, perf_counter() - started) from error
    finally:
        _processes.release()


def _ask_worker(contents: bytes, query: str, seconds: float) -> Result:
    bounds = (seconds, limits.CALL_MEGABYTES, limits.OBSERVATION_CHARACTERS, MAX_COLUMNS)
    worker = subprocess.run(
        [sys.executable, "-I", "-S", "-B", sql_worker.__file__],
        input=marshal.dumps((contents, query, bounds)),
        capture_output=True,
        timeout=seconds + _START_SECONDS,
        env={**os.environ, "TZ": "UTC0"},
    )
    if worker.returncode == sql_worker.OUT_OF_TIME:
        return outcomes.out_of_time(seconds)
    if worker.returncode == sql_worker.OUT_OF_MEMORY:
        return outcomes.out_of_memory(limits.CALL_MEGABYTES)
    worker.check_returncode()
    text, error = json.loads(worker.stdout)
    return Result(text, Failure("exception", error) if error else None)


def _with_advice(result: Result) -> Result:
    if (failure := result.failure) is None:
        return result
    advice = "Check the query against the tables and columns in the tool's description."
    if failure.kind == "limit":
        advice = "Narrow the query with WHERE or LIMIT, and check each join and recursion."
    return replace(result, failure=replace(failure, advice=advice))


def _digest(*values: object) -> bytes:
    return hashlib.sha256(repr(values).encode()).digest()


@lru_cache(maxsize=16)
def _database(texts: tuple[tuple[str, str], ...]) -> _Database:
    tables = read_tables(texts)
    contents = marshal.dumps([(*_statements(table), table.rows) for table in tables])
    offer = f"Tables: {'; '.join(map(_describe, tables))}." if tables else "There are no tables."
    description = f"Takes one read-only SQLite query and returns its rows. {offer}"
    return _Database(description, contents, _digest(texts))


def _statements(table: Table) -> tuple[str, str]:
    name = quoted(table.name)
    columns = ", ".join(f"{quoted(column)} {kind}" for column, kind in table.columns)
    blanks = ", ".join("?" * len(table.columns))
    return f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES ({blanks})"


def _describe(table: Table) -> str:
    columns = ", ".join(
        f"{column if column.isidentifier() else quoted(column)} {kind}"
        for column, kind in table.columns
    )
    return f"{table.name}({columns})"
