"""TPC-H 9, 18 and 21 at scale 10 on four Ray actors, one of which is killed. Run it with ./dev cluster."""

import itertools
import statistics
import sys
import tempfile
import time

from kills import NEEDS_EVERY_ACTOR, killed_after
from ray_cluster import two_nodes

import merganser
from devtool import tpc
from devtool.parquet import literal

ACTORS = 4
MOMENTS = (0.2, 0.5, 0.8)
OBJECT_STORE_BYTES = 2 << 30


def timed(connection: merganser.Connection, sql: str, right_rows: object = None) -> float:
    start = time.perf_counter()
    rows = connection.sql(sql).fetchall()
    seconds = time.perf_counter() - start
    if right_rows not in (None, rows):
        sys.exit(f"The answer differs for {sql}")
    return seconds


def actors_start(connection: merganser.Connection, victim: int) -> float:
    """The time of a trivial statement, once an idle actor has been killed."""
    with killed_after(connection, victim, 0):
        pass
    return timed(connection, NEEDS_EVERY_ACTOR)


def measure(connection: merganser.Connection, number: str, exchange: str, rounds: int) -> None:
    sql = tpc.query_files("tpch")[number].read_text()
    right_rows = connection.sql(sql).fetchall()
    times: dict[str, list[float]] = {"": [], exchange: []}
    for _, directory in itertools.product(range(rounds), times):
        connection.sql(f"SET exchange_directory = {literal(directory)}")
        times[directory].append(timed(connection, sql, right_rows))
    plain, saving = map(statistics.median, times.values())
    start = statistics.median(actors_start(connection, victim) for victim in range(2))
    print(f"Query {number}: {plain:.2f} s; {saving / plain:.2f} times with the directory; a start takes {start:.2f} s")
    victims = itertools.cycle(range(ACTORS))
    for moment in MOMENTS:
        ratios = []
        for victim in itertools.islice(victims, rounds):
            with killed_after(connection, victim, moment * saving):
                ratios.append((timed(connection, sql, right_rows) - start) / saving)
        shown = " ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"  killed at {moment:.0%}, less a start: median {statistics.median(ratios):.2f} of {shown}", flush=True)


def main(rounds: int) -> None:
    with (
        two_nodes(OBJECT_STORE_BYTES),
        tempfile.TemporaryDirectory() as exchange,
        merganser.connect(adaptive=True, ray=True, segments=ACTORS, data=tpc.data("tpch", 10)) as connection,
    ):
        for number in ("09", "18", "21"):
            measure(connection, number, exchange, rounds)


if __name__ == "__main__":
    main(int(sys.argv[1]))
