"""The `sql` tool: a scenario's CSV tables, given types and queried by SQLite in the sandbox."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeAlias

from react_core import limits
from react_core.agent import Parameter, Tool, Toolbox, Tools
from react_core.errors import InputError
from react_core.limits import cut
from react_core.messages import Call
from react_core.run import Result
from react_core.tools.builtin import only_argument

_PROGRAM = Path(__file__).with_name("sql_program.py")

MAX_TABLES = 100
MAX_COLUMNS = 100
MAX_ROW_CHARACTERS = 100_000

Cell: TypeAlias = int | float | str | None
_Record: TypeAlias = tuple[int, list[str]]

# A leading zero or a 19th digit marks a code, such as 007, which a number would not preserve.
_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
_INTEGER = re.compile(_WHOLE)
_REAL = re.compile(_WHOLE + r"(?:\.[0-9]+)?(?:[eE][-+][0-9]{1,2})?")
_WITH_COMMA = re.compile(r"-?[0-9][0-9.,]*+")
# Excel's own way to name the separator.
_SEPARATOR_LINE = re.compile(r"sep=([,;\t|])")
_NO_TITLE = "delete any title or code fence above the columns' names"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Sql:
    concurrent = False

    def __init__(self, tables: Mapping[str, str], open_sandbox: Callable[[str], Toolbox]) -> None:
        description, self._load = _database(tuple(tables.items()))
        self._open = cache(lambda note: open_sandbox(_PROGRAM.read_text("utf-8") + note))
        self.tools: Tools = {"sql": Tool("sql", description, (Parameter("query"),))}

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        query = only_argument(self.tools["sql"], call)
        if isinstance(query, Result):
            return query, state
        if re.search("localtime|'utc'", query, re.IGNORECASE):
            # The sandbox gives SQLite a local time only for a source that mentions it.
            return self._query(self._open("# localtime"), None, query)[0], state
        return self._query(self._open(""), state, query)

    def _query(self, sandbox: Toolbox, state: object, query: str) -> tuple[Result, object]:
        if state is None:
            loaded, state = sandbox.call(None, self._load)
            if loaded.failure:
                return _with_advice(loaded, "Use smaller tables."), None
        given = {"query": query, "characters": limits.OBSERVATION_CHARACTERS}
        result, state = sandbox.call(state, Call("sql", given))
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


@dataclass(frozen=True, slots=True)
class CsvTable:
    name: str
    # The name and the SQL type of each.
    columns: tuple[tuple[str, str], ...]
    rows: list[tuple[Cell, ...]]


def read_tables(texts: Sequence[tuple[str, str]]) -> list[CsvTable]:
    if len(texts) > MAX_TABLES:
        raise InputError(f"tables: there are {len(texts):,}, and the limit is {MAX_TABLES}")
    if (name := _repeated(name for name, _ in texts)) is not None:
        raise InputError(f"tables.{name}: another table has this name, and SQL ignores letter case")
    return [_read_table(name, text) for name, text in texts]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _read_table(name: str, text: str) -> CsvTable:
    if name.lower().startswith("sqlite_"):
        raise InputError(f"tables.{name}: SQLite keeps names that start with sqlite_ for itself")
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="").readlines()
    separator = _take_separator(lines)
    (first, header), *records = _without_empty_edges([*_records(name, lines, separator)])
    header = [column.strip() for column in header]
    if problem := _header_problem(header):
        raise _mistake(name, first, problem)
    for line, row in records:
        if len(row) != len(header):
            raise _mistake(name, line, _width_problem(len(header), len(row)))
    columns = [[row[i] for _, row in records] for i in range(len(header))]
    if separator != ",":
        _refuse_commas_in_numbers(name, columns, [line for line, _ in records])
    types = list(map(_type_of, columns))
    typed = [[_value(kind, c) for c in cells] for kind, cells in zip(types, columns, strict=True)]
    return CsvTable(name, tuple(zip(header, types, strict=True)), list(zip(*typed, strict=True)))


def _take_separator(lines: list[str]) -> str:
    """Cells copied from a spreadsheet have tabs between them, and many countries save with ;."""
    place = next((place for place, line in enumerate(lines) if line.strip()), None)
    if place is None:
        return ","
    if named := _SEPARATOR_LINE.fullmatch(lines[place].rstrip("\r\n")):
        lines[place] = "\n"
        return named[1]
    return max(",\t;", key=re.sub(r'"[^"]*"', "", lines[place]).count)


def _without_empty_edges(records: list[_Record]) -> list[_Record]:
    """A spreadsheet saves the cells that were once used, below the table and to its right."""
    while len(records) > 1 and len(records[-1][1]) > 1 and not any(records[-1][1]):
        records.pop()
    if not records:
        return [(1, [])]
    used = max((i for _, row in records for i, cell in enumerate(row, 1) if cell), default=1)
    return [(line, row[:used]) for line, row in records]


def _width_problem(expected: int, found: int) -> str:
    problem = f"expected {expected} values, as in the header, but found {found}"
    if found < expected:
        return problem
    return f"{problem}; put a value that has a comma in quotes" + f", or {_NO_TITLE}" * (
        expected == 1
    )


def _refuse_commas_in_numbers(name: str, columns: list[list[str]], lines: list[int]) -> None:
    """1,200 is twelve hundred to some and 1.2 to others, and as text it would sort wrongly."""
    for cells in columns:
        if all(_WITH_COMMA.fullmatch(_as_number(cell)) for cell in cells if cell):
            for line, cell in zip(lines, cells, strict=True):
                if "," in cell:
                    problem = f"write {cut(cell, 60)} with no comma, and with a point for decimals"
                    raise _mistake(name, line, problem)


def _records(name: str, lines: list[str], separator: str) -> Iterator[_Record]:
    """Each record that is not a blank line, with the line on which it starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            joined = "".join(record)
            if len(joined) > MAX_ROW_CHARACTERS:
                raise _mistake(name, line, f"a row is limited to {MAX_ROW_CHARACTERS:,} characters")
            if found := _NOT_TEXT.search(joined):
                raise _mistake(name, line, f"the character {found[0]!a} is not text")
            if lines[line - 1].strip():
                yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise _mistake(name, line, f"this is not CSV ({error}); check its quotes") from error


def _header_problem(header: Sequence[str]) -> str:
    if not header:
        return "the table is empty, and its first line must name the columns"
    if len(header) > MAX_COLUMNS:
        return f"there are {len(header):,} columns, and the limit is {MAX_COLUMNS}"
    if "" in header:
        return f"column {header.index('') + 1} has no name; name it, or {_NO_TITLE}"
    if (column := _repeated(header)) is not None:
        return f"two columns are called {cut(column, 60)}"
    if sum(map(len, header)) > 10_000:
        return "the columns' names are limited to 10,000 characters in all"
    return ""


def _repeated(names: Iterable[str]) -> str | None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            return name
        seen.add(name.lower())
    return None


def _as_number(cell: str) -> str:
    return cell.strip().replace("\N{MINUS SIGN}", "-")


def _value(kind: str, cell: str) -> Cell:
    if not cell or kind == "TEXT":
        return cell or None
    return int(_as_number(cell)) if kind == "INTEGER" else float(_as_number(cell))


def _type_of(column: Sequence[str]) -> str:
    cells = [_as_number(cell) for cell in column if cell]
    if cells and all(map(_INTEGER.fullmatch, cells)):
        return "INTEGER"
    return "REAL" if cells and all(map(_REAL.fullmatch, cells)) else "TEXT"


def _mistake(name: str, line: int, problem: str) -> InputError:
    return InputError(f"tables.{name}, line {line} of the table: {problem}")
