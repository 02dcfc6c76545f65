import datetime
import decimal
import html
import random
import uuid

import duckdb
import pandas
import polars
import pyarrow as pa
import pytest
from queries import JOIN, JOIN_ROWS, MANY_ROWS

import merganser

LONG = 200_000  # several pages


def test_a_join_runs_on_the_segments_and_has_a_profile(connection: merganser.Connection) -> None:
    result = connection.sql(JOIN)
    assert result.fetchall() == JOIN_ROWS
    assert result.profile["segments"] == 3
    assert [join["type"] for join in result.profile["joins"]] == ["inner"]
    assert connection.profile is result.profile
    assert html.escape(result.profile.html()) in result.profile._repr_html_()


@pytest.mark.parametrize(
    "expression",
    [
        "NULL",
        "true",
        "-9223372036854775808",
        "18446744073709551615::UBIGINT",
        "170141183460469231731687303715884105727",
        "1.5::DOUBLE",
        "1.50",
        "'ü' || chr(0)",
        r"'\x00\xff'::BLOB",
        "DATE '2020-02-29'",
        "TIME '01:02:03.000004'",
        "TIMESTAMP '2020-02-29 01:02:03.000004'",
        "TIMESTAMPTZ '2020-02-29 01:02:03+02'",
        "INTERVAL '1 month 2 days 3 seconds'",
        "'6ba7b810-9dad-11d1-80b4-00c04fd430c8'::UUID",
        "'b'::ENUM('a', 'b')",
        "[1, NULL]",
        "{a: [INTERVAL 1 DAY], b: NULL}",
        "MAP {'k': MAP {1: 2}}",
    ],
)
def test_values_are_those_of_duckdb(connection: merganser.Connection, expression: str) -> None:
    query = f"SELECT {expression} FROM range(1)"
    ((ours,),), ((theirs,),) = connection.sql(query).fetchall(), duckdb.sql(query).fetchall()
    assert (ours, type(ours)) == (theirs, type(theirs))


@pytest.mark.parametrize(
    ("value", "sql_type"),
    [
        (None, "INTEGER"),
        (True, "BOOLEAN"),
        (-(2**63), "BIGINT"),
        (2**100, "HUGEINT"),
        (0.1, "DOUBLE"),
        ("'; DROP TABLE t; --\0ü", "VARCHAR"),
        (b"\0\xff", "BLOB"),
        (decimal.Decimal("12.50"), "DECIMAL(5, 2)"),
        (datetime.date(2020, 2, 29), "DATE"),
        (datetime.datetime(2020, 2, 29, 1, 2, 3, 4), "TIMESTAMP"),
        (datetime.datetime(2020, 2, 29, tzinfo=datetime.UTC), "TIMESTAMPTZ"),
        (datetime.timedelta(days=-1, microseconds=5), "INTERVAL"),
        (uuid.UUID(int=7), "UUID"),
    ],
)
def test_a_parameter_comes_back_unchanged(connection: merganser.Connection, value: object, sql_type: str) -> None:
    assert connection.sql(f"SELECT ?::{sql_type}", [value]).fetchall() == [(value,)]


def test_a_date_compares_with_a_column_without_a_cast(connection: merganser.Connection) -> None:
    query = "SELECT count(*) FROM range(10) t(i) WHERE DATE '2020-01-01' + i::INTEGER < ?"
    assert connection.sql(query, [datetime.date(2020, 1, 4)]).fetchone() == (3,)


def test_one_result_gives_every_kind_of_frame(connection: merganser.Connection) -> None:
    result = connection.sql("SELECT i, i * 0.5 AS half, 'x' AS i FROM range(3) t(i) ORDER BY 1")
    assert result.arrow().column(0).to_pylist() == [0, 1, 2]
    assert result.df().to_dict("list") == {"i": [0, 1, 2], "half": [0, 0.5, 1], "i_1": ["x"] * 3}
    assert result.pl().rows() == result.fetchall()
    assert pa.table(result).equals(result.arrow())
    assert repr(result).splitlines() == ["i  half  i", "0  0.0   x", "1  0.5   x", "2  1.0   x", "(3 rows)"]


def test_an_empty_result_keeps_its_columns(connection: merganser.Connection) -> None:
    result = connection.sql("SELECT 1 AS a, 'b'::ENUM('b') AS b WHERE false")
    assert (result.columns, result.types[0], result.fetchall()) == (["a", "b"], "INTEGER", [])
    assert result.arrow().column_names == list(result.df().columns) == ["a", "b"]


@pytest.mark.parametrize("count", [65_535, 65_536, 65_537, LONG])
def test_rows_taken_in_different_ways_come_once_each(connection: merganser.Connection, count: int) -> None:
    result = connection.sql(f"FROM range({count}) ORDER BY 1")
    taken = [result.fetchone(), *result.fetchmany(60_000)]
    assert [*taken, *result.fetchall()] == [(i,) for i in range(count)]


def test_iteration_and_fetchall_share_one_position(shared: merganser.Connection) -> None:
    result = shared.sql("FROM range(5000)")
    next(iter(result))
    assert len(result.fetchall()) == 4999


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_reads_gives_each_row_once(shared: merganser.Connection, seed: int) -> None:
    chance = random.Random(seed)
    query = f"FROM range({LONG}) ORDER BY 1"
    result = shared.sql(query) if seed % 2 else shared.cursor().execute(query)
    rows, reader = iter(result), result.to_arrow_reader(3000)
    reads = [
        lambda: [next(rows)],
        lambda: [next(iter(result))],
        lambda: [result.fetchone()],
        lambda: result.fetchmany(chance.randrange(5000)),
        lambda: [(i,) for i in next(reader).column(0).to_pylist()],
        lambda: [(i,) for i in next(result.to_arrow_reader(7)).column(0).to_pylist()],
    ]
    taken = []
    while len(taken) < 140_000:
        taken += chance.choice(reads)()
    left = list(range(len(taken), LONG))
    assert taken == [(i,) for i in range(len(taken))]
    assert result.arrow().column(0).to_pylist() == result.df()["range"].tolist() == left
    assert result.pl()["range"].to_list() == [i for (i,) in result.fetchall()] == left


def test_a_value_that_cannot_be_converted_takes_no_row(shared: merganser.Connection) -> None:
    result = shared.sql("SELECT i, make_date(if(i = 3, 12000, 2000), 1, 1) FROM range(5) t(i) ORDER BY i")
    assert result.fetchone()[0] == 0
    with pytest.raises(merganser.DataError):
        result.fetchmany(3)
    assert result.arrow().column(0).to_pylist() == [1, 2, 3, 4]


def test_an_endless_result_streams() -> None:
    with merganser.connect() as connection:
        reader = connection.sql(MANY_ROWS).to_arrow_reader(50_000)
        assert all(0 < next(reader).num_rows <= 50_000 for _ in range(10))
        assert connection.sql("SELECT 1").fetchall() == [(1,)]
        with pytest.raises(merganser.UsageError, match="partly read"):
            reader.read_all()


def test_an_unread_query_outlasts_a_later_statement(connection: merganser.Connection) -> None:
    first = connection.sql(f"FROM range({LONG})")
    second = connection.sql(f"FROM range({LONG + 1})")
    assert (first.arrow().num_rows, second.arrow().num_rows) == (LONG, LONG + 1)


def test_a_write_that_returns_rows_runs_once(connection: merganser.Connection) -> None:
    written = connection.sql(
        f"CREATE TABLE t (i BIGINT); WITH r AS (FROM range({LONG})) INSERT INTO t FROM r RETURNING i"
    )
    connection.sql("SELECT 1")
    assert written.arrow().num_rows == LONG
    assert connection.sql("SELECT count(*) FROM t").fetchone() == (LONG,)


@pytest.mark.parametrize("kind", ["arrow", "reader", "pandas", "polars", "lazy"])
def test_a_registered_frame_joins_with_itself(connection: merganser.Connection, kind: str) -> None:
    columns = {"k": [1, 2, 2], "s": ["a", None, "a string too long to be inlined"]}
    frames = {
        "arrow": pa.table(columns),
        "reader": pa.table(columns).to_reader(),
        "pandas": pandas.DataFrame(columns, index=[7, 8, 9]),
        "polars": polars.DataFrame(columns),
        "lazy": polars.LazyFrame(columns),
    }
    connection.register('my "frame"', frames[kind])
    query = 'SELECT a.*, count(*) FROM "my ""frame""" a JOIN "my ""frame""" b USING (k) GROUP BY ALL ORDER BY ALL'
    assert connection.sql(query).fetchall() == [(1, "a", 1), (2, columns["s"][2], 2), (2, None, 2)]
    connection.unregister('my "frame"')
    with pytest.raises(merganser.ProgrammingError, match="does not exist"):
        connection.sql(query)


def test_replacing_a_frame_frees_the_old_one(connection: merganser.Connection) -> None:
    before = pa.total_allocated_bytes()
    connection.register("t", pa.table({"i": pa.array(range(LONG))}))
    assert connection.sql("SELECT sum(i) FROM t").fetchone() == (sum(range(LONG)),)
    connection.register("t", pa.table({"i": [5]}))
    assert connection.sql("FROM t").fetchall() == [(5,)]
    assert pa.total_allocated_bytes() - before < LONG
