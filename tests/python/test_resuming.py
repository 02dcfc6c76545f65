"""With exchange_directory, a statement on Ray goes on from its finished stages when an actor is lost."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pytest
from kills import NEEDS_EVERY_ACTOR, TABLES, ask_actors, die_once_saved, killed_after, process_ids, random_query
from queries import PATIENCE_SECONDS
from ray_cluster import two_nodes

import merganser

SEGMENTS = 3
QUERY = """SELECT name, count(*), sum(a.id)::BIGINT FROM a FULL JOIN b USING (k) LEFT JOIN c ON b.id = c.id
GROUP BY 1 ORDER BY 1 NULLS LAST"""


@pytest.fixture(scope="module")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def reference(data: Path) -> duckdb.DuckDBPyConnection:
    plain = duckdb.connect()
    for name, rows in TABLES.items():
        plain.execute(f"CREATE TABLE {name} AS {rows}; COPY {name} TO '{data}/{name}.parquet' (ROW_GROUP_SIZE 20000)")
    return plain


@pytest.fixture(scope="module")
def exchange(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("The Exchange's [folder]".replace(" ", "_"), numbered=False)


@pytest.fixture(scope="module")
def connection(data: Path, exchange: Path, reference: object) -> Iterator[merganser.Connection]:
    with (
        two_nodes(),
        merganser.connect(adaptive=True, ray=True, segments=SEGMENTS, data=data, exchange_directory=exchange) as opened,
    ):
        yield opened


@pytest.mark.parametrize("victim", [0, 2])
def test_only_unsafe_stages_run_again(connection, reference, exchange: Path, victim: int) -> None:
    die_once_saved(connection, victim, exchange, stages=3)
    result = connection.sql(QUERY)
    assert result.fetchall() == reference.sql(QUERY).fetchall()
    assert result.profile["stages_resumed"] >= 3
    assert 1 <= result.profile["stages_repeated"] <= 2
    assert list(exchange.iterdir()) == []


def test_a_damaged_stage_is_made_again(connection, reference, exchange: Path) -> None:
    engine = connection._session._engine
    should_repeat, damaged = engine.should_repeat, []

    def damage_and_repeat(*arguments: object) -> bool:
        damaged.extend(part.write_bytes(part.read_bytes()[:-1] + b"?") for part in exchange.glob("*/*.hold"))
        return should_repeat(*arguments)

    die_once_saved(connection, 1, exchange, stages=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "should_repeat", damage_and_repeat)
        result = connection.sql(QUERY)
    assert result.fetchall() == reference.sql(QUERY).fetchall()
    assert damaged
    assert result.profile["stages_resumed"] == 0


def test_a_file_that_changes_meanwhile_is_read_again(connection, reference, exchange: Path, tmp_path: Path) -> None:
    path = tmp_path / "c.parquet"
    query = QUERY.replace("LEFT JOIN c", f"JOIN '{path}' c")
    reference.execute(f"COPY c TO '{path}'")
    engine = connection._session._engine
    should_repeat = engine.should_repeat

    def change_and_repeat(*arguments: object) -> bool:
        reference.execute(f"COPY (SELECT id + 500 AS id, k FROM c) TO '{path}'")
        return should_repeat(*arguments)

    die_once_saved(connection, 1, exchange, stages=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "should_repeat", change_and_repeat)
        rows = connection.sql(query).fetchall()
    assert reference.sql(f"SELECT min(id) FROM '{path}'").fetchone() == (500,)
    assert rows == reference.sql(query).fetchall()


def test_a_write_is_completed_unless_its_coordinator_dies(connection, exchange: Path, tmp_path: Path) -> None:
    die_once_saved(connection, 1, exchange, stages=2)
    assert connection.sql(f"CREATE TABLE written AS {QUERY}").rowcount == 1001
    assert connection.profile["stages_resumed"] >= 2
    assert connection.sql("SELECT count(*) FROM written").fetchall() == [(1001,)]

    die_once_saved(connection, 0, exchange, stages=2)
    with pytest.raises(merganser.ClusterError, match="lost"):
        connection.sql(f"COPY ({QUERY}) TO '{tmp_path}/out/' (FORMAT parquet)")
    assert [*tmp_path.iterdir(), *exchange.iterdir()] == []


def test_the_folder_of_a_client_that_crashed_is_removed(connection, exchange: Path) -> None:
    script = "from merganser import _native; print(_native.make_attempt_key())"
    key_of_ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    elsewhere = "0123456789abcdef-1-{:016x}".format
    names = [f"merganser-{key}" for key in (key_of_ended.strip(), elsewhere(1), elsewhere(2), "notes")]
    for name, age in zip(names, [0, 3600, 0, 3600], strict=True):
        (exchange / name).mkdir()
        (exchange / name / "lease").touch()
        os.utime(exchange / name / "lease", (time.time() - age,) * 2)
    connection.sql(QUERY).fetchall()
    assert sorted(path.name for path in exchange.iterdir()) == names[2:]
    for name in names[2:]:
        (exchange / name / "lease").unlink()
        (exchange / name).rmdir()


def test_a_directory_that_cannot_be_written_is_named(connection, exchange: Path, data: Path) -> None:
    connection.sql(f"SET exchange_directory = '{data}/a.parquet/below'")
    with pytest.raises(merganser.Error, match=r"Cannot use .*below.* as exchange_directory"):
        connection.sql(QUERY)
    connection.sql("SET exchange_directory = '{}'".format(str(exchange).replace("'", "''")))


def test_kills_at_random_moments(connection, reference, exchange: Path, data: Path) -> None:
    dice = random.Random(int(os.environ.get("MERGANSER_KILL_SEED", "1")))
    outcomes = Counter()
    for number in range(int(os.environ.get("MERGANSER_RAY_KILLS", "8"))):
        query = random_query(dice)
        expected = Counter(reference.sql(query).fetchall())
        writes = dice.random() < 0.4
        connection.sql(f"CREATE OR REPLACE TABLE target AS FROM ({query}) LIMIT 0")
        start = time.monotonic()
        connection.sql(query).fetchall()
        victim = dice.randrange(SEGMENTS)
        with killed_after(connection, victim, dice.random() * (time.monotonic() - start)):
            try:
                result = connection.sql(f"INSERT INTO target {query}" if writes else query)
                rows, failed = result.fetchall(), False
                outcomes["resumed" if result.profile["stages_resumed"] else "completed"] += 1
            except merganser.ClusterError as error:
                failed = str(error)
                outcomes["failed"] += 1
        assert not failed or (writes and victim == 0), (failed, writes, number, query)
        if writes:
            rows = connection.sql("FROM target").fetchall()
        assert Counter(rows) == expected or (failed and rows == []), (number, query)
        connection.sql(NEEDS_EVERY_ACTOR).fetchall()
        assert [*exchange.iterdir(), *data.glob(".merganser-scratch*")] == [], (number, query)
    print(outcomes)


@pytest.mark.usefixtures("connection")
def test_survivors_finish_when_no_actor_can_be_had(reference, data: Path, exchange: Path, monkeypatch) -> None:
    import ray

    from merganser import ray_actors

    @ray.remote(num_cpus=0.45)
    class Squatter:
        def is_there(self) -> bool:
            return True

    monkeypatch.setattr(ray_actors, "REPLACEMENT_SECONDS", 2)
    with merganser.connect(ray={"num_cpus": 0.45}, segments=4, data=data, exchange_directory=exchange) as full:
        # It waits for the place that the victim will leave.
        squatter = Squatter.remote()
        engine = full._session._engine
        should_repeat = engine.should_repeat
        monkeypatch.setattr(
            engine, "should_repeat", lambda *a: ray.get(squatter.is_there.remote()) and should_repeat(*a)
        )
        die_once_saved(full, 0, exchange, stages=2)
        result = full.sql(QUERY)
        assert result.fetchall() == reference.sql(QUERY).fetchall()
        assert result.profile["stages_resumed"] >= 2
        assert len(set(process_ids(full))) == 3

        ray.kill(squatter)
        assert ray.wait(list(engine._cluster._unplaced.values()), timeout=PATIENCE_SECONDS)[0]
        assert full.sql(QUERY).fetchall() == reference.sql(QUERY).fetchall()
        assert len(set(process_ids(full))) == 4


def test_an_actor_has_no_more_senders_in_a_larger_cluster(connection) -> None:
    def senders_for(peers: int):
        def count(actor: object) -> int:
            spare = type(actor)()
            limits = [spare.limits()] * peers
            spare.join(1, [0], [None] * peers, limits, merganser.ray_segment.Reservation(0, 0), 1)
            threads = len(spare._threads)
            spare.leave()
            return threads

        return ask_actors(connection, count)[0]

    assert senders_for(300) == senders_for(20)
