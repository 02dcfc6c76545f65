"""Several connections to one set of segments, in this process and on Ray."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from queries import ENDLESS, JOIN, JOIN_ROWS, PATIENCE_SECONDS, repeatedly
from ray_cluster import two_nodes

import merganser


@pytest.fixture(scope="module")
def on_ray():
    with two_nodes(), merganser.connect(ray=True, segments=2) as opened:
        yield opened


@pytest.fixture(params=["local", "ray"])
def first(request):
    if request.param == "ray":
        yield request.getfixturevalue("on_ray")
        return
    with merganser.connect(segments=2) as opened:
        yield opened


def test_two_statements_run_at_once_and_an_interrupt_ends_only_one(first):
    with first.session() as second, ThreadPoolExecutor(2) as pool:
        endless = pool.submit(first.sql, ENDLESS)
        for _ in range(5):
            assert second.sql(JOIN).fetchall() == JOIN_ROWS
        assert not endless.done()
        with repeatedly(first.interrupt):
            while not endless.done():
                assert second.sql(JOIN).fetchall() == JOIN_ROWS
        with pytest.raises(merganser.InterruptError):
            endless.result(PATIENCE_SECONDS)
    assert first.sql(JOIN).fetchall() == JOIN_ROWS


def test_a_session_outlives_the_connection_that_opened_it():
    with merganser.connect(segments=2) as first:
        second = first.session()
    with second:
        assert second.sql(JOIN).fetchall() == JOIN_ROWS
    with pytest.raises(merganser.UsageError, match="closed"):
        second.session()


def test_every_session_is_restored_after_an_actor_is_lost(on_ray):
    import ray

    with on_ray.session() as second:
        on_ray.sql("CREATE MACRO who() AS 'first'; SET memory_limit = '300MiB'")
        second.sql("CREATE MACRO who() AS 'second'")
        engine = on_ray._session._engine
        os.kill(ray.get(engine.actors[0].__ray_call__.remote(lambda _: os.getpid())), signal.SIGKILL)
        assert ray.wait(engine._watches, timeout=PATIENCE_SECONDS)[0]
        query = "SELECT who(), current_setting('memory_limit')"
        assert second.sql(query).fetchall() == [("second", "300.0 MiB")]
        assert on_ray.sql(query).fetchall() == [("first", "300.0 MiB")]


def test_ray_refuses_a_session_past_its_limit(on_ray):
    sessions = [on_ray.session() for _ in range(15)]
    with pytest.raises(merganser.UsageError, match="at most 16"):
        on_ray.session()
    for session in sessions:
        session.close()
    on_ray.session().close()


def test_a_cursor_does_not_end_another_s_stream(first):
    reading, other = first.cursor(), first.cursor()
    rows = reading.sql("FROM range(300000) ORDER BY 1")
    assert rows.fetchone() == (0,)
    assert other.execute(JOIN).fetchall() == JOIN_ROWS
    assert rows.fetchall() == [(i,) for i in range(1, 300_000)]


def test_executemany_is_one_write(tmp_path):
    with merganser.connect(data=tmp_path) as connection:
        connection.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR)")
        assert (
            connection.executemany("INSERT INTO t VALUES (?, ? || '?')", [(i, str(i)) for i in range(5000)]).rowcount
            == 5000
        )
        assert len(list(tmp_path.glob("t/*.parquet"))) == 1
        for sql in ("INSERT INTO t VALUES ($id, 'new')", "UPDATE t SET id = 0 WHERE id = $id"):
            with pytest.raises(merganser.IntegrityError):
                connection.executemany(sql, [{"id": -1}, {"id": 7}])
        assert connection.execute("SELECT count(*), min(id), max(name) FROM t").fetchall() == [(5000, 0, "9?")]
