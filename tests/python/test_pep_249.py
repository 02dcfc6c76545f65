import datetime
from pathlib import Path

import pytest

import merganser


def test_a_type_code_equals_one_type_object(shared: merganser.Connection) -> None:
    kinds = {
        "STRING": ["'a'", "'a'::ENUM('a')", "'1'::JSON"],
        "BINARY": ["'a'::BLOB"],
        "NUMBER": ["1", "1.5", "1::UHUGEINT", "1::DOUBLE"],
        "DATETIME": ["current_date", "now()", "TIME '01:02'", "'2020-01-01'::TIMESTAMP_NS"],
        "ROWID": [],
        None: ["[1]", "['a']", "{a: 1}"],
    }
    for kind, expressions in kinds.items():
        for expression in expressions:
            code = shared.execute(f"SELECT {expression}").description[0][1]
            assert [name for name in kinds if name and code == getattr(merganser, name)] == [kind] * bool(kind)


def test_the_constructors_make_parameters(shared: merganser.Connection) -> None:
    moment = datetime.datetime(2024, 2, 29, 1, 2, 3)
    made = [merganser.Date(2024, 2, 29), merganser.Time(1, 2, 3), merganser.Timestamp(2024, 2, 29, 1, 2, 3)]
    makers = (merganser.DateFromTicks, merganser.TimeFromTicks, merganser.TimestampFromTicks)
    assert [make(moment.timestamp()) for make in makers] == made
    row = shared.execute("SELECT ?, ?, ?, ?", [*made, merganser.Binary(bytearray(b"\0"))]).fetchone()
    assert row == (moment.date(), moment.time(), moment, b"\0")


@pytest.mark.parametrize(
    ("query", "parameters", "by_the_pep", "also"),
    [
        ("INSERT INTO t VALUES (NULL)", None, merganser.IntegrityError, merganser.DataError),
        (
            "CREATE TABLE u (i INTEGER, j INTEGER AS (i + 1))",
            None,
            merganser.NotSupportedError,
            merganser.ProgrammingError,
        ),
        ("SELECT ?", "a", merganser.ProgrammingError, merganser.UsageError),
        ("SELECT ?", [object()], merganser.ProgrammingError, merganser.NotSupportedError),
        (
            "SET enable_external_access = false; FROM 'a.csv'",
            None,
            merganser.OperationalError,
            merganser.ProgrammingError,
        ),
    ],
)
def test_an_error_is_of_the_peps_class(
    tmp_path: Path, query: str, parameters: object, by_the_pep: type[Exception], also: type[Exception]
) -> None:
    with merganser.connect(data=tmp_path) as connection:
        connection.execute("CREATE TABLE t (i INTEGER NOT NULL)")
        with pytest.raises(by_the_pep) as raised:
            connection.execute(query, parameters)
    assert isinstance(raised.value, also)


def test_misuse_is_of_the_peps_class(shared: merganser.Connection) -> None:
    cursor = shared.cursor()
    with pytest.raises(cursor.connection.ProgrammingError):
        cursor.fetchone()
    with pytest.raises(merganser.OperationalError):
        merganser.connect(data="no such folder")
