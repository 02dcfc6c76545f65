"""Every type, out as a value or a frame and in as a parameter or a frame, beside DuckDB's package."""

import datetime
import random
import uuid
from decimal import Decimal

import duckdb
import numpy
import pandas
import pyarrow as pa
import pytest

import merganser

UNION = "UNION(n INT, s VARCHAR, h UHUGEINT, i INTERVAL)"
EXPRESSIONS = [
    *(f"127::{kind}" for kind in ("TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "UINTEGER")),
    "true",
    "-9223372036854775808",
    "18446744073709551615::UBIGINT",
    "170141183460469231731687303715884105727",
    "(-170141183460469231731687303715884105728)::HUGEINT",
    "340282366920938463463374607431768211455::UHUGEINT",
    "0.1::FLOAT",
    "'-inf'::DOUBLE",
    "19.99::DECIMAL(4, 2)",
    "19.99::DECIMAL(9, 2)",
    "-1234567890123456.78::DECIMAL(18, 2)",
    "0.12345678901234567890123456789012345678::DECIMAL(38, 37)",
    "'ü, and too long to be inlined' || chr(0)",
    r"'\x00\xff'::BLOB",
    "'0010110011'::BIT",
    "'[1]'::JSON",
    "'POINT (1 2)'::GEOMETRY",
    "'POINT (1 2)'::GEOMETRY('OGC:CRS84')",
    "DATE '0001-01-01'",
    "TIME '01:02:03.000004'",
    "'01:02:03.000004'::TIME_NS",
    "TIMETZ '01:02:03.000004-02:30'",
    "TIMESTAMP '9999-12-31 23:59:59.999999'",
    "TIMESTAMP_S '1969-02-28 01:02:03'",
    "TIMESTAMP_MS '1969-02-28 01:02:03.004'",
    "TIMESTAMP_NS '1969-02-28 01:02:03.000004'",
    "TIMESTAMPTZ '2020-02-29 01:02:03+02'",
    "INTERVAL '1 month 2 days 3 seconds'",
    "to_hours(3000000)",
    "to_hours(-3000001)",
    "'b'::ENUM('b', 'a')",
    "(1, 'a')",
    "row(row(1), [(2, 'b')])",
    "[1, NULL]",
    "[]::INT[]",
    "{a: [INTERVAL 1 DAY], b: NULL}",
    "MAP {'k': MAP {1: 2}}",
    "MAP {[1]: 'a'}",
    "MAP {md5_number('b'): to_hours(3000000)}",
    f"union_value(s := 'x')::{UNION}",
    f"union_value(h := md5_number('b'))::{UNION}",
    f"union_value(i := to_hours(3000000))::{UNION}",
    "{a: [1, 2], b: 'x'}::VARIANT",
]
ARROW_SETTINGS = [
    {"arrow_lossless_conversion": True},
    {"arrow_large_buffer_size": True},
    {"produce_arrow_string_view": True, "arrow_lossless_conversion": True},
    {"produce_arrow_string_view": True, "arrow_output_list_view": True, "arrow_output_version": "1.5"},
]


def nested_query(expression: str) -> str:
    """The value alone and within each container, beside NULLs at every level."""
    forms = ["v", "[v, NULL]", "{f: v}", "MAP {1: v}", "(v, 1)", "union_value(m := v)"]
    columns = ", ".join(f"if(i < 2, {form}, NULL)" for form in forms)
    return f"SELECT {columns} FROM (SELECT i, if(i = 1, {expression}, NULL) AS v FROM range(3) t(i)) ORDER BY i"


def with_types(value: object) -> object:
    if isinstance(value, dict):
        return {key: with_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(with_types, value))
    # With pandas installed, nanoseconds come in its subclass.
    return value, datetime.datetime if isinstance(value, datetime.datetime) else type(value)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_values_are_those_of_duckdb_at_any_depth(shared: merganser.Connection, expression: str) -> None:
    query = nested_query(expression)
    result, expected = shared.sql(query), duckdb.sql(query).fetchall()
    assert with_types(result.fetchall()) == with_types(expected)
    assert result.df().shape == result.pl().shape == (3, 6)
    assert result.fetchone() == expected[0]
    assert result.arrow().num_rows == 2
    assert result.fetchall() == expected[1:]
    assert shared.sql(f"FROM ({query}) WHERE false").df().shape == (0, 6)


@pytest.mark.parametrize("settings", ARROW_SETTINGS, ids=str)
def test_arrow_settings_change_no_value(settings: dict[str, object]) -> None:
    with merganser.connect() as plain, merganser.connect(**settings) as changed:
        for expression in [*EXPRESSIONS, "'-256'::BIGNUM"]:
            query = nested_query(expression)
            assert changed.sql(query).fetchall() == plain.sql(query).fetchall(), expression
        assert changed.sql(f"SELECT '{uuid.UUID(int=7)}'::UUID").fetchall() == [(uuid.UUID(int=7),)]


def test_the_values_that_differ_from_duckdbs(shared: merganser.Connection) -> None:
    query = f"SELECT [1, 2]::UHUGEINT[2], ['{uuid.UUID(int=7)}'::UUID], unnest(['0', '-256', '{10**50}']::BIGNUM[])"
    assert shared.sql(query).fetchall() == [([1, 2], [str(uuid.UUID(int=7))], n) for n in (0, -256, 10**50)]


@pytest.mark.parametrize(
    "expression", ["TIME '24:00:00'", "[TIMETZ '24:00:00+01']", "'infinity'::DATE", "'-infinity'::TIMESTAMP_NS"]
)
def test_a_value_that_python_lacks_is_refused(shared: merganser.Connection, expression: str) -> None:
    with pytest.raises(merganser.DataError, match="no Python form"):
        shared.sql(f"SELECT {expression}").fetchall()


def test_many_unions_cross_from_page_to_page(shared: merganser.Connection) -> None:
    query = "SELECT i, i::INT::UNION(n INT, s VARCHAR) FROM range(200000) t(i) WHERE i % 7 <> 0"
    assert sorted(shared.sql(query).fetchall()) == [(i, i) for i in range(200000) if i % 7]


@pytest.mark.parametrize(("width", "scale"), [(9, 2), (15, 15), (18, 3), (38, 20)])
def test_a_decimal_in_pandas_is_the_nearest_float(shared: merganser.Connection, width: int, scale: int) -> None:
    chance = random.Random(width)
    texts = [
        f"{digits}e-{scale}" for digits in (1999, *(chance.randrange(1 - 10**width, 10**width) for _ in range(500)))
    ]
    frame = shared.sql(f"SELECT unnest(?)::DECIMAL({width}, {scale}) AS d", [[f"{Decimal(t):f}" for t in texts]]).df()
    assert frame["d"].tolist() == list(map(float, texts))


def test_frames_keep_large_integers_and_intervals(shared: merganser.Connection) -> None:
    big = 2**53 + 1
    result = shared.sql(f"""SELECT {big} AS a, {big}::HUGEINT AS b, {2**128 - 1}::UHUGEINT AS c, [{big}, NULL] AS d,
                                   to_hours(3000000) AS e, {2**127 - 1} AS f UNION ALL BY NAME SELECT NULL AS a""")
    expected = [big, big, 2**128 - 1, [big, None], datetime.timedelta(hours=3000000), 2**127 - 1]
    frame = result.df().dropna()
    row = [frame[name].tolist()[0] for name in frame]
    assert [*row[:3], list(row[3]), *row[4:]] == expected
    assert list(result.pl().drop_nulls().row(0)) == expected
    assert result.arrow()["c"].drop_null().to_pylist() == [2**128 - 1]


def test_pandas_columns_are_those_of_duckdb(shared: merganser.Connection) -> None:
    query = f"""SELECT 19.99::DECIMAL(9, 2) AS a, 'b'::ENUM('b', 'a') AS b, INTERVAL 1 MONTH AS c, 5::HUGEINT AS d,
                       '{uuid.UUID(int=7)}'::UUID AS e, MAP {{1: 2}} AS f"""
    pandas.testing.assert_frame_equal(shared.sql(query).df(), duckdb.sql(query).df(), check_exact=True)


NOON = datetime.datetime(2024, 1, 1, 12)
PARAMETERS = [
    True,
    2**63,
    -(2**127),
    2**128 - 1,
    0.1,
    b"\0\xff",
    *map(Decimal, ("0.175", "-12.50", "0", "9" * 38)),
    datetime.date(1, 1, 1),
    NOON,
    NOON.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=-5, minutes=-30))),
    datetime.time(1, 2, 3, 4),
    datetime.time(1, 2, 3, tzinfo=datetime.timezone(datetime.timedelta(hours=2))),
    datetime.timedelta(days=-200_000, microseconds=5),
    uuid.UUID(int=7),
    [],
    [1, None, 2**70],
    (1.5, 2),
    [Decimal("1.5"), Decimal("10.25")],
    [["a"], [], None],
    {"a": NOON.date(), "b": {"c": ["'"]}},
    {"key": ["a"], "value": [1]},
    numpy.array([1, 2]),
    pandas.Timestamp(NOON),
    pandas.NA,
]


@pytest.mark.parametrize("value", PARAMETERS, ids=repr)
def test_a_parameter_is_what_duckdb_makes_of_it(shared: merganser.Connection, value: object) -> None:
    query = "SELECT $v FROM range(1)"
    ours, theirs = shared.sql(query, {"v": value}).fetchall(), duckdb.execute(query, {"v": value}).fetchall()
    assert with_types(ours) == with_types(theirs)


@pytest.mark.parametrize(
    ("expression", "parameters", "expected"),
    [
        ("100 * ?", [Decimal("0.175")], Decimal("17.5")),
        ("? < ?", [Decimal(9), Decimal(10)], True),
        ("DATE '2024-01-01' < ?", [NOON], True),
        ("? + ?", [NOON.date(), 1], datetime.date(2024, 1, 2)),
        ("? + 1", [10**50], 10**50 + 1),
        ("? > 1e308", [Decimal("Infinity")], True),
        ("?", [Decimal.from_float(0.1)], 0.1),
        ("epoch_ns(?)", [numpy.datetime64(5, "ns")], 5),
        ("(SELECT count(*) FROM range(9) WHERE range IN ?)", [[1, 3, 20]], 2),
        ("(SELECT count(*) FROM (VALUES ('2023-12-31'), ('n/a')) t(s) WHERE s < ?)", [NOON.date()], 1),
        ("(SELECT count(*) FROM (VALUES ('2024-01-01'), ('n/a')) t(s) WHERE s = ?)", [NOON.date()], 1),
        ("?", [Decimal("1E+5")], 100_000),
        ("?", [{1: "a", 2: None}], {1: "a", 2: None}),
        ("? + 1", [numpy.int32(5)], 6),
        ("NOT ?", [numpy.bool_(False)], True),
        ("length(?)", [uuid.UUID(int=7)], 36),
    ],
)
def test_a_parameter_has_its_meaning(
    shared: merganser.Connection, expression: str, parameters: list[object], expected: object
) -> None:
    assert shared.sql(f"SELECT {expression}", parameters).fetchall() == [(expected,)]


@pytest.mark.parametrize("expression", [text for text in EXPRESSIONS if "VARIANT" not in text])
def test_a_result_can_be_registered_again(shared: merganser.Connection, expression: str) -> None:
    table = shared.sql(nested_query(expression)).arrow()
    shared.register("again", table)
    again = shared.sql("FROM again").arrow()
    assert [column.to_pylist() for column in again.columns] == [column.to_pylist() for column in table.columns]
    shared.unregister("again")


def encoded_arrays(count: int) -> dict[str, pa.Array]:
    chance = random.Random(count)
    numbers = pa.array([None if chance.random() < 0.1 else i for i in range(count)])
    texts = pa.array([None if chance.random() < 0.1 else f"a long text, number {i % 50}" for i in range(count)])
    ids = pa.array([chance.choice([5, 7]) for _ in range(count)], pa.int8())
    places = pa.array(range(count), pa.int32())
    ends = pa.array([*sorted(chance.sample(range(1, count), 499)), count], pa.int64())
    return {
        "sparse": pa.UnionArray.from_sparse(ids, [numbers, texts], ["n", "s"], [5, 7]),
        "dense": pa.UnionArray.from_dense(ids, places, [numbers, texts], ["n", "s"], [5, 7]),
        "runs": pa.RunEndEncodedArray.from_arrays(ends, texts[3:503]),
        "dictionary": texts.dictionary_encode(),
        "struct": pa.StructArray.from_arrays([numbers], ["n"], mask=texts.is_null()),
        "bool8": pa.ExtensionArray.from_storage(
            pa.bool8(), pa.array([chance.choice([0, 1, None]) for _ in ids], "int8")
        ),
    }


@pytest.mark.parametrize("kind", list(encoded_arrays(1000)))
def test_a_registered_array_keeps_its_values_at_any_offset(shared: merganser.Connection, kind: str) -> None:
    rows = 5000
    array = encoded_arrays(2 * rows + 10)[kind][3:]
    offsets = pa.array(range(1, 2 * rows + 2, 2), pa.int32())
    columns = {
        "alone": array[:rows],
        "listed": pa.ListArray.from_arrays(offsets, array),
        "viewed": pa.ListViewArray.from_arrays(offsets[:rows][::-1], pa.array([2] * rows, pa.int32()), array),
        "fixed": pa.FixedSizeListArray.from_arrays(array[: 2 * rows], 2),
        "field": pa.StructArray.from_arrays([array[1:]], ["f"])[2 : rows + 2],
    }
    table = pa.table(columns)[11:]
    shared.register("encoded", table)
    assert shared.sql("FROM encoded").fetchall() == [tuple(row.values()) for row in table.to_pylist()]
    shared.unregister("encoded")


def test_a_frame_keeps_what_arrow_has_no_type_for(shared: merganser.Connection) -> None:
    result = shared.sql(
        f"SELECT unnest([{2**128 - 1}::UHUGEINT, NULL]) AS a, {-(2**100)} AS b, TIMETZ '01:02:03+04' AS c"
    )
    for frame in (result.df(), result.pl()):
        shared.register("again", frame)
        assert shared.sql("SELECT a, b, c::TIMETZ FROM again").fetchall() == result.fetchall()
    shared.unregister("again")


def test_an_ordered_categorical_keeps_its_order(shared: merganser.Connection) -> None:
    sizes = pandas.Categorical(["high", None, "low", "mid"], categories=["low", "mid", "high", "unused"], ordered=True)
    shared.register("sizes", pandas.DataFrame({"size": sizes}))
    assert shared.sql("FROM sizes ORDER BY size").fetchall() == [("low",), ("mid",), ("high",), (None,)]
    assert shared.sql("SELECT min(size), max(size) FROM sizes").fetchall() == [("low", "high")]
    assert shared.sql("FROM sizes").df()["size"].dtype == sizes.dtype

    def chunk(*categories: str) -> pa.Array:
        return pa.DictionaryArray.from_arrays(range(len(categories)), categories, ordered=True)

    shared.register("sizes", pa.table({"size": pa.chunked_array([chunk("low", "high"), chunk("low", "mid", "high")])}))
    assert shared.sql("SELECT DISTINCT * FROM sizes ORDER BY size").fetchall() == [("low",), ("mid",), ("high",)]
    with pytest.raises(merganser.DataError, match="disagree"):
        shared.register("sizes", pa.table({"size": pa.chunked_array([chunk("a", "b"), chunk("b", "a")])}))
    assert shared.sql("SELECT count(*) FROM sizes").fetchall() == [(5,)]
    shared.unregister("sizes")
