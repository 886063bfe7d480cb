import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core.errors import InputError
from react_core.tools.builtin.sql import read_tables


def read(text):
    return read_tables([("t", text)])[0]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "-20", '""'], "INTEGER", [1, -20, None]),
        (["1", "2.50"], "REAL", [1.0, 2.5]),
        (["1 ", "\N{MINUS SIGN}4"], "INTEGER", [1, -4]),
        (["1.5E+03", "2"], "REAL", [1500.0, 2.0]),
        (["007", "8"], "TEXT", ["007", "8"]),
        (["1" * 19], "TEXT", ["1" * 19]),
        (["nan", "1_0", "٣"], "TEXT", ["nan", "1_0", "٣"]),
    ],
)
def test_a_column_is_a_number_only_if_every_value_is(cells, kind, values):
    table = read("\n".join(["a", *cells]))
    assert table.columns == (("a", kind),)
    assert table.rows == [(value,) for value in values]


def test_blank_lines_a_byte_order_mark_and_spaces_after_commas_are_tolerated():
    table = read('\ufeff\r\na, b\r\n\r\n1, "x,\ny"\r\n   ')
    assert table.columns == (("a", "INTEGER"), ("b", "TEXT"))
    assert table.rows == [(1, "x,\ny")]


@pytest.mark.parametrize(
    "text",
    [
        "name\tprice\npear, green\t0.5\nfig\t\n",
        "name;price\npear, green;0.5\nfig;\n;\n",
        "sep=;\nname;price\npear, green;0.5\nfig;\n",
        'name,price,,\n"pear, green",0.5,,\nfig,,,\n,,,\n',
    ],
)
def test_a_table_as_a_spreadsheet_copies_or_saves_it(text):
    table = read(text)
    assert table.columns == (("name", "TEXT"), ("price", "REAL"))
    assert table.rows == [("pear, green", 0.5), ("fig", None)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a;b\nx;2\ny;1,200", 3, "write 1,200 with no comma"),
        ("Prices,\n,\na,b", 1, "delete any title"),
        ("```csv\na,b\n```", 2, "code fence"),
        ("", 1, "empty"),
        ("\na,,c", 2, "column 2 has no name"),
        ("a,A", 1, "two columns are called A"),
        ("a,b\n1,2\n3", 3, "expected 2 values, as in the header, but found 1"),
        ('a,b\n"1\n1",2\n3,4,5', 4, "in quotes"),
        ('a,b\n1,"2\n3,4', 2, "check its quotes"),
        ("a\n\0", 2, "not text"),
        ("a\n\ud800", 2, "not text"),
        ("a\n" + "x" * 100_001, 2, "100,000 characters"),
        (",".join(f"c{n}" for n in range(101)), 1, "the limit is 100"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_csv_names_the_table_and_the_line(text, line, cause):
    with pytest.raises(InputError, match=f"^tables.t, line {line} .*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a", "A"], "tables.A: another table"),
        (["SQLite_x"], "tables.SQLite_x: SQLite keeps"),
        ([f"t{n}" for n in range(101)], "the limit is 100"),
    ],
)
def test_tables_that_sqlite_would_refuse(names, cause):
    with pytest.raises(InputError, match=cause):
        read_tables([(name, "a") for name in names])


@given(st.text(alphabet='a1.-,;\t" \n\r\0é'))
def test_any_text_is_a_rectangle_or_a_clear_error(text):
    try:
        table = read(text)
    except InputError as error:
        assert str(error).startswith("tables.t, line ")
    else:
        assert all(len(row) == len(table.columns) for row in table.rows)


@given(st.lists(st.tuples(st.integers(-(10**17), 10**17), st.text('ab," \n', min_size=1))))
def test_written_csv_reads_back(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("n", "words"), *rows])
    assert read(text.getvalue()).rows == rows
