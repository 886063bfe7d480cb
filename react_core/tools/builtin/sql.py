"""The `sql` tool: SQLite over a scenario's tables, in the sandbox."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from react_core import limits
from react_core.agent import Parameter, Tool, Toolbox, Tools
from react_core.messages import Call
from react_core.run import Result
from react_core.tools.builtin.arguments import only_argument
from react_core.tools.builtin.tables import CsvTable, quoted, read_tables

_PROGRAM = Path(__file__).with_name("sql_program.py")


class Sql:
    concurrent = False

    def __init__(self, tables: Mapping[str, str], open_sandbox: Callable[[str], Toolbox]) -> None:
        description, self._load = _database(tuple(tables.items()))
        self._open_sandbox = open_sandbox
        self.tools: Tools = {"sql": Tool("sql", description, (Parameter("query"),))}

    @cached_property
    def _sandbox(self) -> Toolbox:
        return self._open_sandbox(_PROGRAM.read_text("utf-8"))

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        query = only_argument(self.tools["sql"], call)
        if isinstance(query, Result):
            return query, state
        if state is None:
            loaded, state = self._sandbox.call(None, self._load)
            if loaded.failure:
                return _with_advice(loaded, "Use smaller tables."), None
        given = {"query": query, "characters": limits.OBSERVATION_CHARACTERS}
        result, state = self._sandbox.call(state, Call("sql", given))
        advice = "Check the query against the tables and columns in the tool's description."
        if result.failure and result.failure.kind == "limit":
            advice = "Narrow the query with WHERE or LIMIT, and check each join and recursion."
        return _with_advice(result, advice), state


def _with_advice(result: Result, advice: str) -> Result:
    if (failure := result.failure) is None:
        return result
    # The line would be one of our own program.
    return replace(result, failure=replace(failure, line=None, advice=failure.advice or advice))


@lru_cache(maxsize=16)
def _database(texts: tuple[tuple[str, str], ...]) -> tuple[str, Call]:
    """The tool's description, and the call that loads the tables."""
    tables = read_tables(texts)
    offer = f"Tables: {'; '.join(map(_describe, tables))}." if tables else "There are no tables."
    load = Call("load", {"tables": [(*_statements(table), table.rows) for table in tables]})
    return f"Takes one read-only SQLite query and returns its rows. {offer}", load


def _statements(table: CsvTable) -> tuple[str, str]:
    name = quoted(table.name)
    columns = ", ".join(f"{quoted(column)} {kind}" for column, kind in table.columns)
    blanks = ", ".join("?" * len(table.columns))
    return f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES ({blanks})"


def _describe(table: CsvTable) -> str:
    columns = ", ".join(
        f"{column if column.isidentifier() else quoted(column)} {kind}"
        for column, kind in table.columns
    )
    return f"{table.name}({columns})"
