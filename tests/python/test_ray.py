import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cases
import pyarrow as pa
import pytest
from kills import ask_actors, process_ids
from queries import ENDLESS, JOIN, JOIN_ROWS, PATIENCE_SECONDS, repeatedly
from ray_cluster import two_nodes

import merganser


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", cases.NAMES[:: 1 if metafunc.config.getoption("all_cases") else 4])


@pytest.fixture(scope="module")
def connection() -> Iterator[merganser.Connection]:
    with two_nodes(), merganser.connect(adaptive=True, ray=True, segments=3) as opened:
        yield opened


def test_segments_are_processes_on_both_nodes(connection: merganser.Connection) -> None:
    import ray

    result = connection.sql(JOIN)
    assert (result.fetchall(), result.profile["segments"]) == (JOIN_ROWS, 3)
    assert result.profile["bytes_moved"] > 0
    assert len(set(process_ids(connection)) - {os.getpid()}) == 3
    assert len(set(ask_actors(connection, lambda _: ray.get_runtime_context().get_node_id()))) == 2


def test_an_error_keeps_its_class(connection: merganser.Connection) -> None:
    with pytest.raises(merganser.DataError, match="Could not convert"):
        connection.sql("SELECT sum(if(range < 90000, '1', 'x')::INTEGER) FROM range(100000)")


def test_an_interrupt_reaches_the_actors(connection: merganser.Connection) -> None:
    with repeatedly(connection.interrupt), pytest.raises(merganser.InterruptError):
        connection.sql(ENDLESS)


def test_ctrl_c_ends_the_query_and_not_the_connection(connection: merganser.Connection) -> None:
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        connection.sql(ENDLESS)
    signal.signal(signal.SIGINT, before)
    assert connection.sql(JOIN).fetchall() == JOIN_ROWS


def die_at_the_next_block(connection: merganser.Connection, victim: int) -> None:
    import ray

    class FatalLink:
        def __init__(self, link: Any) -> None:
            self.link = link

        def deliver(self, sender: int, bulk: bool, message: object) -> None:
            if bulk:
                os.kill(os.getpid(), signal.SIGKILL)
            self.link.deliver(sender, bulk, message)

    def arm(segment: Any) -> None:
        segment._links = {generation: FatalLink(link) for generation, link in segment._links.items()}

    ray.get(connection._session._engine.actors[victim].__ray_call__.remote(arm))


@pytest.mark.parametrize("victim", [0, 2])
def test_a_query_and_its_session_outlive_an_actor(connection: merganser.Connection, victim: int) -> None:
    connection.register("frame", pa.table({"k": [1, 2, 3]}))
    connection.sql("CREATE OR REPLACE MACRO twice(x) AS 2 * x; SET TimeZone = 'Asia/Tokyo'")
    before = process_ids(connection)
    die_at_the_next_block(connection, victim)
    query = "SELECT sum(twice(k)), max(hour(to_timestamp(range))) FROM range(100000) JOIN frame ON range = k"
    assert connection.sql(query).fetchall() == [(12, 9)]
    replaced = [old != new for old, new in zip(before, process_ids(connection), strict=True)]
    assert replaced == [segment == victim for segment in range(3)]


def lose_the_coordinator(connection: merganser.Connection) -> None:
    import ray

    os.kill(process_ids(connection)[0], signal.SIGKILL)
    assert ray.wait(connection._session._engine._watches, timeout=PATIENCE_SECONDS)[0]


@pytest.mark.usefixtures("connection")
def test_state_is_restored_and_not_the_text_that_made_it(tmp_path: Path) -> None:
    gone = tmp_path / "gone.csv"
    gone.write_text("n\n1\n")
    with merganser.connect(ray=True, segments=1) as alone:
        alone.register("frame", pa.table({"k": [7]}))
        alone.sql(f"""
            SET VARIABLE x = now(); CREATE VIEW dropped AS FROM '{gone}'; DROP VIEW dropped;
            BEGIN; CREATE VIEW kept AS FROM frame; COMMIT; BEGIN; CREATE VIEW undone AS SELECT 1; ROLLBACK""")
        query = (
            "SELECT getvariable('x'), (FROM kept), list_sort(list(view_name)) FROM duckdb_views() WHERE NOT internal"
        )
        before = alone.sql(query).fetchall()
        gone.unlink()
        lose_the_coordinator(alone)
        assert alone.sql(query).fetchall() == before

        alone.sql("BEGIN; DROP VIEW kept")
        lose_the_coordinator(alone)
        with pytest.raises(merganser.ClusterError, match="rollback"):
            alone.sql("SELECT 1")
        alone.rollback()
        assert alone.sql(query).fetchall() == before


def test_relative_paths_are_the_clients(
    connection: merganser.Connection, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    for count in (10, 20):
        (tmp_path / str(count)).mkdir()
        monkeypatch.chdir(tmp_path / str(count))
        connection.sql(f"COPY (FROM range({count})) TO 'numbers.parquet'")
        assert Path("numbers.parquet").exists()
        assert connection.sql("SELECT sum(range) FROM 'numbers.parquet'").fetchall() == [(sum(range(count)),)]


@pytest.mark.usefixtures("connection")
def test_an_actor_uses_what_ray_set_aside_for_it() -> None:
    with merganser.connect(ray={"num_cpus": 0.5, "memory": 250 << 20}, segments=1) as alone:
        query = "SELECT current_setting('threads'), current_setting('memory_limit')"
        assert alone.sql(query).fetchall() == [(1, "200.0 MiB")]


def test_a_write_is_not_repeated(connection: merganser.Connection, tmp_path: Path) -> None:
    die_at_the_next_block(connection, 0)
    with pytest.raises(merganser.ClusterError, match="lost"):
        connection.sql(f"COPY ({JOIN}) TO '{tmp_path}/out.csv'")
    assert connection.sql(JOIN).fetchall() == JOIN_ROWS


def test_case(connection: merganser.Connection, tmp_path: Path, case: str) -> None:
    cases.check(case, connection, tmp_path)


@pytest.mark.usefixtures("connection")
def test_a_table_in_memory_is_not_lost_in_silence() -> None:
    with merganser.connect(ray=True, segments=1) as alone:
        alone.sql("CREATE TABLE t AS SELECT 1")
        os.kill(process_ids(alone)[0], signal.SIGKILL)
        with pytest.raises(merganser.ClusterError, match="cannot restore the tables"):
            alone.sql("SELECT 1")
