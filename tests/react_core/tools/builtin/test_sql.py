from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import pytest

from react_core import limits
from react_core.messages import Call
from react_core.tools.builtin.sql import Sql
from react_core.tools.sandbox import Sandbox

TABLES = {"fruit": "name,unit price,stock\napple,0.1,3\npear,0.2,\nfig,2,10"}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
HUGE_SORT = ENDLESS + "SELECT printf('%.9000c', 'x') || i AS v FROM n ORDER BY v"


class Quick(Sandbox):
    seconds = 0.2


def ask(query, tables=TABLES, sandbox=Sandbox):
    return Sql(tables, sandbox).call(None, Call("sql", query))[0]


def test_the_description_lists_tables_and_columns():
    description = Sql({**TABLES, "t": "a"}, Sandbox).tools["sql"].description
    assert 'fruit(name TEXT, "unit price" REAL, stock INTEGER); t(a TEXT).' in description


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT name, stock FROM fruit", "name | stock\napple | 3\npear | NULL\nfig | 10"),
        ("SELECT sum(\"unit price\") s FROM fruit WHERE name != 'fig';", "s\n0.3"),
        ("SELECT name FROM fruit WHERE stock > 9", "name\nfig"),
        ("SELECT name FROM fruit WHERE 0", "name\n(no rows)"),
        ("SELECT x'00ff' b, 'é😀' t, CAST(x'ff' AS TEXT) u", "b | t | u\nx'00ff' | é😀 | \ufffd"),
        (ENDLESS + "SELECT i FROM n LIMIT 2", "i\n1\n2"),
        ("SELECT name FROM sqlite_master", "name\nfruit"),
        ("SELECT name FROM pragma_table_info('fruit') LIMIT 1", "name\nname"),
        ("SELECT value FROM json_each('[4, 5]')", "value\n4\n5"),
        ("SELECT date('2024-02-28', '+1 day') d", "d\n2024-02-29"),
        ({"query": "SELECT 1 a"}, "a\n1"),
    ],
)
def test_a_query_returns_its_rows(query, rows):
    result = ask(query)
    assert (result.text, result.failure) == (rows, None)


def test_names_in_a_table_are_never_run_as_sql():
    tables = {"order": 'select,"a"" TEXT); DROP TABLE x; --"\n1,2'}
    assert ask('SELECT * FROM "order"', tables).text == 'select | a" TEXT); DROP TABLE x; --\n1 | 2'


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT colour FROM fruit", "no such column: colour"),
        ("SELEC 1", "syntax error"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("", "not a query"),
        ("SELECT '\0'", "null character"),
        ("SELECT " + "(" * 50_000, ""),
        ("SELECT zeroblob(900000000)", "the limit is 500,000 bytes"),
        ("SELECT randomblob(900000000)", "the limit is 500,000 bytes"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_query_is_the_tools_exception(query, cause):
    result = ask(query)
    assert result.failure.kind == "exception"
    assert result.failure.type.endswith("Error") and cause in result.text
    assert "process failed" not in result.text


@pytest.mark.parametrize("arguments", [{}, {"q": "x"}, {"query": 1}, {"query": "x", "more": 1}])
def test_wrong_arguments_are_named(arguments):
    result = ask(arguments)
    assert result.failure.kind == "arguments" and "'query'" in result.text


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM fruit",
        "UPDATE fruit SET stock = 0",
        "INSERT INTO fruit VALUES ('a', 1, 1) RETURNING name",
        "DROP TABLE fruit",
        "CREATE TEMP TABLE t(a)",
        "CREATE VIRTUAL TABLE t USING fts5(a)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA temp_store = FILE",
        "PRAGMA hard_heap_limit = 0",
        "PRAGMA writable_schema = ON",
        "SELECT * FROM pragma_database_list",
    ],
)
def test_only_reading_is_allowed(statement, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = ask(statement)
    assert result.failure and "read-only" in result.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT load_extension('nothing')",
        "SELECT fts3_tokenizer('simple')",
        "UPDATE sqlite_master SET name = 'x'",
    ],
)
def test_what_some_builds_leave_out_is_refused_by_all(statement):
    text = ask(statement).text
    assert any(cause in text for cause in ("not authorized", "no such func", "not be modified"))


@pytest.mark.parametrize(
    "query",
    [
        ENDLESS + "SELECT count(*) FROM n",
        # One function call, in which SQLite never looks for an interruption.
        "SELECT printf('%.400000c', 'a') LIKE '%' || printf('%.40000c', 'a') || 'b'",
    ],
)
def test_a_slow_query_is_stopped_and_not_run_again(query):
    result = ask(query, sandbox=Quick)
    assert (result.failure.kind, result.failure.type) == ("limit", "TimeoutError")
    assert "0.2 s" in result.text and result.seconds >= 0.2
    assert ask(query, sandbox=Quick) == result


@pytest.mark.parametrize(
    "query",
    [
        HUGE_SORT,
        ENDLESS + "SELECT count(DISTINCT printf('%.9000c', 'x') || i) FROM n",
        "WITH RECURSIVE n(v) AS (SELECT hex(zeroblob(9000)) UNION ALL "
        "SELECT v FROM n, fruit) SELECT count(*) FROM n",
    ],
)
def test_a_large_query_runs_out_of_memory_instead_of_spilling_to_disk(query):
    result = ask(query)
    assert (result.failure.kind, result.failure.type) == ("limit", "MemoryError")
    assert "64 MB" in result.text


@pytest.mark.parametrize(
    "query", [ENDLESS + "SELECT i FROM n", "SELECT " + ", ".join(["zeroblob(400000)"] * 10)]
)
def test_a_long_result_is_cut_with_a_mark(query):
    result = ask(query)
    mark = result.text.split("…")[1]
    assert len(result.text) == limits.OBSERVATION_CHARACTERS
    assert mark == " [cut at 1,000,000 characters]"


def test_chance_is_the_same_every_time():
    query = "SELECT random(), hex(randomblob(4)) FROM fruit ORDER BY random()"
    rows = ask(query).text
    assert len(set(rows.splitlines())) == 4
    assert ask(query + " ").text == rows


def test_the_clock_is_the_tools_own_in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "XYZ-9")
    spellings = (
        "datetime(), datetime('NoW'), datetime(CAST('now' AS BLOB)), CURRENT_TIMESTAMP, "
        "CURRENT_DATE || ' ' || CURRENT_TIME, strftime('%Y-%m-%d %H:%M:%S'), "
        "datetime(julianday('now')), datetime('now', 'localtime')"
    )
    pinned = partial(Sandbox, now=datetime(2027, 3, 4, 5, 6, tzinfo=UTC))
    row = ask(f"SELECT {spellings}", sandbox=pinned).text.splitlines()[1]
    assert row.split(" | ") == ["2027-03-04 05:06:00"] * 8


def test_an_edited_table_is_not_answered_from_the_cache():
    answers = [ask("SELECT a FROM t", {"t": f"a\n{n}"}).text for n in (1, 2, 1)]
    assert answers == ["a\n1", "a\n2", "a\n1"]


def test_many_callers_each_get_their_own_answer():
    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(lambda n: ask(f"SELECT {n} n").text, range(12)))
    assert answers == [f"n\n{n}" for n in range(12)]
