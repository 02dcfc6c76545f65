"""Statements, values, transactions and COPY through PostgreSQL's protocol."""

import datetime as dt
import math
import struct
import uuid
from decimal import Decimal

import psycopg
import pytest
from psycopg import errors
from psycopg.pq import TransactionStatus
from server import RawClient, one, serving

VALUES = [
    ("BOOLEAN", True),
    ("SMALLINT", -(2**15)),
    ("INTEGER", 2**31 - 1),
    ("BIGINT", -(2**63)),
    ("UBIGINT", Decimal(2**64 - 1)),
    ("HUGEINT", Decimal(-(2**126))),
    ("DECIMAL(38, 10)", Decimal("-1234567890123456789012345678.0000000001")),
    ("DECIMAL(9, 4)", Decimal("0.0500")),
    ("FLOAT", 1.5),
    ("DOUBLE", 1e-300),
    ("DOUBLE", -math.inf),
    ("VARCHAR", "a\t'b' \"c\" \\N, é\r\n"),
    ("VARCHAR", ""),
    ("BLOB", b"\0\xff\\x"),
    ("DATE", dt.date(1969, 12, 31)),
    ("TIME", dt.time(23, 59, 59, 999999)),
    ("TIMETZ", dt.time(1, 2, tzinfo=dt.timezone(dt.timedelta(hours=-5, minutes=-30)))),
    ("TIMESTAMP", dt.datetime(1999, 12, 31, 23, 59, 59, 1)),
    ("TIMESTAMPTZ", dt.datetime(2024, 6, 1, 12, tzinfo=dt.UTC)),
    ("INTERVAL", dt.timedelta(days=-3, seconds=5, microseconds=7)),
    ("UUID", uuid.UUID("f47ac10b-58cc-4372-a567-0e02b2c3d479")),
    ("INTEGER[]", [1, None, 3]),
    ("VARCHAR[]", ["a b", None, "NULL", "", '{"\\,}']),
    ("DATE[]", [dt.date(2000, 1, 1)]),
    ("INTEGER", None),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving("--segments", "2", "--data", tmp_path_factory.mktemp("data")) as started:
        yield started


@pytest.fixture
def connection(server):
    with server.connect() as opened:
        opened.execute("CREATE OR REPLACE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR)")
        yield opened


@pytest.mark.parametrize("binary", [False, True])
def test_values_go_there_and_back(connection, binary):
    for sql_type, value in VALUES:
        sql = f"SELECT CAST({'%b' if binary else '%t'} AS {sql_type})"
        for prepare in (False, True):
            assert connection.execute(sql, [value], binary=binary, prepare=prepare).fetchone() == (value,), sql_type


@pytest.mark.parametrize("binary", [False, True])
def test_a_type_with_no_counterpart_is_text(connection, binary):
    sql = """SELECT {a: 1}, [[1], [2]], MAP {1: 2}, 'x'::ENUM('x'), '{"k": [1]}'::JSON"""
    assert connection.execute(sql, binary=binary).fetchone() == ("{'a': 1}", "[[1], [2]]", "{1=2}", "x", {"k": [1]})


def test_parameters_take_the_type_of_what_they_meet(connection):
    connection.execute("INSERT INTO t VALUES (%s, %s), (%s, %s)", [1, "{a}", "2", "\\x41"])
    assert one(connection, "SELECT list(name ORDER BY id) FROM t WHERE id = ANY(%s)", [[1, 2]]) == ["{a}", "\\x41"]
    assert one(connection, "SELECT id FROM t WHERE name = ANY(%s) LIMIT %s", [["{a}"], 5]) == 1
    assert one(connection, "SELECT DATE '2024-01-01' + %s", [2**15]) == dt.date(2113, 9, 19)


def test_commands_report_their_counts(connection):
    for sql, status in [
        ("INSERT INTO t SELECT range, 'a' FROM range(5)", "INSERT 0 5"),
        ("WITH u AS (SELECT 1 AS i) UPDATE t SET name = 'b' FROM u WHERE id > i", "UPDATE 3"),
        ("DELETE FROM t WHERE id = 0 RETURNING id", "DELETE 1"),
        ("CREATE OR REPLACE TABLE copied AS FROM t", "SELECT 4"),
        ("FROM t", "SELECT 4"),
        ("DROP TABLE copied", "DROP TABLE"),
        ("SET threads = 1", "SET"),
    ]:
        assert connection.execute(sql).statusmessage == status


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("SELEC 1", "42601"),
        ("FROM nowhere", "42P01"),
        ("SELECT nothing_ FROM t", "42703"),
        ("SELECT no_function(1)", "42883"),
        ("CREATE TABLE t (i INTEGER)", "42P07"),
        ("CREATE TABLE no_schema.u (i INTEGER)", "3F000"),
        ("SELECT 'x'::INTEGER", "22P02"),
        ("SELECT 2147483647 + range::INTEGER FROM range(2)", "22003"),
        ("INSERT INTO t VALUES (1, 'a'), (1, 'b')", "23505"),
        ("INSERT INTO t VALUES (NULL, 'a')", "23502"),
        ("BEGIN ISOLATION LEVEL SERIALIZABLE", "0A000"),
        ("SET client_encoding = 'LATIN1'", "0A000"),
        ("FETCH 1 FROM nothing", "34000"),
    ],
)
def test_errors_have_their_sqlstate(connection, sql, state):
    with pytest.raises(psycopg.Error) as raised:
        connection.execute(sql)
    assert raised.value.sqlstate == state
    assert one(connection, "SELECT 1") == 1


def test_an_error_fails_the_transaction(connection):
    connection.execute("BEGIN; INSERT INTO t VALUES (1, 'a')")
    assert connection.info.transaction_status == TransactionStatus.INTRANS
    with pytest.raises(errors.UndefinedTable):
        connection.execute("FROM nowhere")
    assert connection.info.transaction_status == TransactionStatus.INERROR
    with pytest.raises(errors.InFailedSqlTransaction):
        connection.execute("SELECT 1")
    assert connection.execute("COMMIT").statusmessage == "ROLLBACK"
    assert one(connection, "SELECT count(*) FROM t") == 0


def test_writes_that_are_sent_together_land_together(connection):
    with pytest.raises(errors.UniqueViolation):
        connection.execute("INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (1, 'b')")
    with pytest.raises(errors.UniqueViolation):
        connection.cursor().executemany("INSERT INTO t VALUES (%s, 'a')", [[1], [2], [1]])
    assert one(connection, "SELECT count(*) FROM t") == 0


def test_a_transaction_has_its_modes(server, connection):
    with server.connect() as other:
        connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert one(connection, "SHOW transaction_isolation") == "repeatable read"
        other.execute("INSERT INTO t VALUES (1, 'a')")
        assert one(connection, "SELECT count(*) FROM t") == 0
        connection.execute("INSERT INTO t VALUES (1, 'b')")
        with pytest.raises(errors.SerializationFailure):
            connection.execute("COMMIT")
    assert one(connection, "SHOW TRANSACTION ISOLATION LEVEL") == "read committed"
    connection.execute("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY")
    with pytest.raises(errors.ReadOnlySqlTransaction):
        connection.execute("DELETE FROM t")


def test_settings_go_back_to_the_session_s_first(server):
    with server.connect(options="-c statement_timeout=5s") as connection:
        connection.execute("SET adaptive_join = off; SET TIME ZONE 'Asia/Tokyo'; SET search_path TO public, main")
        connection.execute("SELECT set_config('statement_timeout', '1min', false)")
        assert connection.info.parameter_status("TimeZone") == "Asia/Tokyo"
        assert one(connection, "SHOW statement_timeout") == "1min"
        connection.execute("RESET ALL")
        assert (one(connection, "SHOW adaptive_join"), one(connection, "SHOW statement_timeout")) == ("on", "5s")
        connection.execute("CREATE TEMP TABLE scratch AS SELECT 1")
        connection.execute("DISCARD ALL")
        with pytest.raises(errors.UndefinedTable):
            connection.execute("FROM scratch")


def test_cursors_take_turns(connection):
    with connection.transaction(), connection.cursor("a") as first, connection.cursor("b") as second:
        first.execute("SELECT range FROM range(%s) ORDER BY 1", [300_000])
        second.execute("SELECT -range FROM range(5000) ORDER BY range")
        assert first.fetchmany(3) + second.fetchmany(2) == [(0,), (1,), (2,), (0,), (-1,)]
        connection.execute("INSERT INTO t VALUES (1, 'a')")
        assert first.fetchall() == [(i,) for i in range(3, 300_000)]
    assert one(connection, "SELECT count(*) FROM t") == 1


def test_a_portal_streams_an_endless_result(server):
    client = RawClient(server)
    two_rows = b"E\0" + struct.pack("!i", 2)
    client.send(b"P\0FROM range(1000000000000000)\0\0\0", b"B" + bytes(8), two_rows, two_rows, b"S")
    assert client.kinds() == "12DDsDDsZ"
    client.send(b"P\0SELEC\0\0\0", b"B" + bytes(8), two_rows, b"Q\0", b"S")
    assert client.kinds() == "12EZ"
    client.send(b"Q;\0")
    assert client.kinds() == "IZ"
    client.vanish()


@pytest.mark.parametrize("options", ["", "(FORMAT csv, HEADER)", "CSV DELIMITER AS ';' ESCAPE '\\'", "(FORMAT binary)"])
def test_copy_goes_there_and_back(connection, options):
    columns = ", ".join(f"CAST(%s AS {sql_type}) AS c{i}" for i, (sql_type, _) in enumerate(VALUES))
    row = tuple(value for _, value in VALUES)
    connection.execute(f"CREATE TEMP TABLE source AS SELECT {columns} FROM range(3000)", row)
    connection.execute("CREATE TEMP TABLE target AS FROM source LIMIT 0")
    cursor = connection.cursor()
    with cursor.copy(f"COPY source TO STDOUT {options}") as copy:
        data = b"".join(copy)
    with cursor.copy(f"COPY target FROM STDIN {options}") as copy:
        for start in range(0, len(data), 1001):
            copy.write(data[start : start + 1001])
    assert cursor.rowcount == 3000
    assert connection.execute("FROM target").fetchall() == [row] * 3000


def test_copy_takes_a_file_as_people_save_it(connection):
    with connection.cursor().copy("COPY t (name, id) FROM STDIN (FORMAT csv)") as copy:
        copy.write(b'\xef\xbb\xbf"",1\r\n,2\r\n"x\r\ny",3\r\n\r\n')
    assert connection.execute("FROM t ORDER BY id").fetchall() == [(1, ""), (2, None), (3, "x\r\ny")]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [(b"1,a\n2\n", "line 2"), (b'1,"a\n', "not closed"), (b"1,caf\xe9\n", "UTF-8"), (b"1,a\nx,b\n", "'x'")],
)
def test_a_bad_copy_writes_nothing(connection, data, complaint):
    with pytest.raises(psycopg.DataError, match=complaint), connection.cursor().copy("COPY t FROM STDIN CSV") as copy:
        copy.write(data)
    assert one(connection, "SELECT count(*) FROM t") == 0


def test_the_folder_s_tables_are_listed_as_tables(connection):
    connection.execute("CREATE OR REPLACE VIEW v AS FROM lake.main.t")
    kinds = "SELECT table_type FROM information_schema.tables WHERE table_name IN ('t', 'v') ORDER BY table_name"
    assert connection.execute(kinds).fetchall() == [("BASE TABLE",), ("VIEW",)]
    columns = """SELECT attname, pg_catalog.format_type(atttypid, atttypmod), attnotnull FROM pg_catalog.pg_attribute
                 WHERE attrelid = 't'::pg_catalog.regclass ORDER BY attnum"""
    assert connection.execute(columns).fetchall() == [("id", "integer", True), ("name", "text", False)]
