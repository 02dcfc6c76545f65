from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from queries import ENDLESS, JOIN, JOIN_ROWS, repeatedly, run_python

import merganser


def test_options_and_settings_take_effect(tmp_path: Path) -> None:
    (tmp_path / "birds.csv").write_text("name,count\nsmew,2\n")
    with merganser.connect(adaptive=True, segments=2, data=tmp_path, skew_join=False, switch_factor=2.5) as connection:
        query = "SELECT name, value FROM merganser_settings() WHERE name IN (?, ?, ?)"
        settings = dict(connection.sql(query, ["adaptive_join", "skew_join", "switch_factor"]).fetchall())
        assert settings == {"adaptive_join": "on", "skew_join": "off", "switch_factor": "2.5"}
        assert connection.sql("CREATE TABLE kept DISTRIBUTED BY (name) AS FROM birds").rowcount == 1
    with merganser.connect(data=tmp_path) as connection:
        assert connection.sql("FROM kept").fetchall() == [("smew", 2)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"segments": 0}, "segments"),
        ({"threads": 2**40}, "threads"),
        ({"segments": "3"}, "segments"),
        ({"data": "no such folder"}, "no such folder"),
        ({"no_such_setting": 1}, "no_such_setting"),
        ({"adaptive_policy": "guess"}, "adaptive_policy"),
    ],
)
def test_a_wrong_argument_is_named(arguments: dict[str, Any], cause: str) -> None:
    with pytest.raises(merganser.UsageError, match=cause):
        merganser.connect(**arguments)


@pytest.mark.parametrize(
    ("query", "parameters", "error"),
    [
        ("SELEC 1", None, merganser.ProgrammingError),
        ("FROM nowhere", None, merganser.ProgrammingError),
        ("SELECT ?", [], merganser.ProgrammingError),
        ("SELECT ?", "a", merganser.UsageError),
        ("SELECT $a", {"b": 1}, merganser.ProgrammingError),
        ("SELECT ?", [object()], merganser.NotSupportedError),
        ("SELECT 'x'::INTEGER", None, merganser.DataError),
        ("SELECT DATE '12000-01-01'", None, merganser.DataError),
        ("SELECT if(range < 900000, '1', 'x')::INTEGER FROM range(1000000)", None, merganser.DataError),
        ("FROM 'no such file.parquet'", None, merganser.FileError),
        ("CREATE TABLE t (i INTEGER NOT NULL); INSERT INTO t VALUES (NULL)", None, merganser.IntegrityError),
    ],
)
def test_an_error_has_its_class_and_leaves_the_connection_usable(
    connection: merganser.Connection, query: str, parameters: Any, error: type[Exception]
) -> None:
    with pytest.raises(error):
        connection.sql(query, parameters).fetchall()
    assert connection.sql(JOIN).fetchall() == JOIN_ROWS


def test_cursors_follow_pep_249(connection: merganser.Connection) -> None:
    first, second = connection.cursor(), connection.cursor()
    assert first.execute("CREATE TABLE t (i INTEGER)").rowcount == -1
    assert first.executemany("INSERT INTO t VALUES (?)", [[1], [2], [3]]).rowcount == 3
    connection.commit()
    first.execute("FROM t ORDER BY i")
    assert [column[:2] for column in first.description] == [("i", "INTEGER")]
    assert first.fetchone() == (1,)
    assert second.execute("SELECT $1 + $1", (2,)).fetchall() == [(4,)]
    assert (first.fetchmany(), first.fetchall(), first.fetchall(), first.fetchone()) == ([(2,)], [(3,)], [], None)


def test_a_transaction_rolls_back(connection: merganser.Connection) -> None:
    connection.execute("CREATE TABLE t AS SELECT 1")
    connection.begin()
    connection.execute("INSERT INTO t VALUES (2)")
    connection.rollback()
    assert connection.execute("FROM t").fetchall() == [(1,)]


def test_closing_keeps_complete_results(connection: merganser.Connection) -> None:
    cursor, result = connection.cursor(), connection.sql(JOIN)
    connection.close()
    assert result.fetchall() == JOIN_ROWS
    for closed in (connection, cursor):
        with pytest.raises(merganser.UsageError, match="closed"):
            closed.execute("SELECT 1")


def test_threads_may_share_a_connection(connection: merganser.Connection) -> None:
    counts = range(100_000, 100_008)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda count: connection.sql("FROM range(?)", [count]).arrow().num_rows, counts)
    assert list(found) == list(counts)


def test_another_thread_runs_during_a_query_and_interrupts_it(connection: merganser.Connection) -> None:
    with repeatedly(connection.interrupt), pytest.raises(merganser.InterruptError):
        connection.sql(ENDLESS).fetchall()
    assert connection.sql(JOIN).fetchall() == JOIN_ROWS


def test_ctrl_c_ends_the_query_and_not_the_connection() -> None:
    script = f"""
import merganser, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
connection = merganser.connect(segments=2)
try:
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    connection.sql({ENDLESS!r}).fetchall()
except KeyboardInterrupt:
    print(connection.sql({JOIN!r}).fetchall())
"""
    assert run_python(script) == f"{JOIN_ROWS}\n"
