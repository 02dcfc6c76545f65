"""Usage: ./dev clients --measure. The server under load. docs/performance.md has the figures."""

import itertools
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import adbc_driver_postgresql.dbapi as adbc
import duckdb
import psycopg
from server import RawClient, serving

ROUNDS = 3
SESSIONS = 64
MEMORY_MIB = 1024
SHORT = "SELECT o_orderpriority, count(*) FROM orders WHERE o_totalprice > 400000 GROUP BY ALL"
SPILLING = """SELECT count(*), max(a.l_comment || b.l_comment)
    FROM (SELECT l_orderkey * 64 + l_linenumber * 8 + range AS k, l_comment FROM lineitem, range(5)) a
    JOIN (SELECT l_orderkey * 64 + l_linenumber * 8 + range AS k, l_comment FROM lineitem, range(5)) b USING (k)"""
WIDE = """CREATE TABLE wide AS SELECT i::BIGINT AS id, (i % 1000)::INTEGER AS small, i / 7::FLOAT8 AS share,
    'name ' || i AS name, DATE '2000-01-01' + (i % 9000)::INTEGER AS day FROM generate_series(1, 10000000) t(i)"""


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians_in_turn(*sides: Callable[[], object]) -> list[float]:
    rounds = [[seconds_of(side) for side in sides] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def mebibytes(process: int, field: str) -> int:
    return int(Path(f"/proc/{process}/status").read_text().partition(f"{field}:")[2].split()[0]) >> 10


def rounded(rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return [tuple(f"{value:.9g}" if isinstance(value, float) else value for value in row) for row in rows]


def many_sessions(data: Path) -> None:
    """Each session runs five of the 22 queries. One session runs the same list alone."""
    queries = [file.read_text() for file in sorted(Path(os.environ["MERGANSER_TPC_DIR"], "tpch/queries").iterdir())]
    for file in data.glob("*.parquet"):
        duckdb.read_parquet(str(file)).create_view(file.stem)
    answers = {sql: rounded(duckdb.sql(sql).fetchall()) for sql in queries}
    work = list(itertools.islice(itertools.cycle(queries), 5 * SESSIONS))
    random.Random(1).shuffle(work)

    def run(connection: Any, share: list[str]) -> None:
        for sql in share:
            if rounded(connection.execute(sql, prepare=False).fetchall()) != answers[sql]:
                sys.exit(f"A wrong answer to: {sql}")

    with serving("--data", data) as server, ThreadPoolExecutor(SESSIONS) as pool:
        sessions = [server.connect() for _ in range(SESSIONS)]
        shares = [work[i::SESSIONS] for i in range(SESSIONS)]
        alone, together = medians_in_turn(lambda: run(sessions[0], work), lambda: list(pool.map(run, sessions, shares)))
        print(f"{SESSIONS} sessions keep {alone / together:.0%} of one's throughput ({together:.1f} s to {alone:.1f})")


def short_beside_long(data: Path) -> None:
    with serving("--data", data, "--set", f"memory_limit={MEMORY_MIB}MiB") as server:
        short, long = server.connect(), server.connect()
        alone = statistics.median(seconds_of(lambda: short.execute(SHORT)) for _ in range(30))
        join = threading.Thread(target=long.execute, args=[SPILLING])
        join.start()
        times = []
        while join.is_alive():
            times.append(seconds_of(lambda: short.execute(SHORT)))
            time.sleep(0.05)
        (profile,) = long.execute("SELECT profile::JSON FROM merganser_queries() WHERE sql = %s", [SPILLING]).fetchone()
        print(
            f"A query of {alone * 1000:.0f} ms has a 95th percentile of "
            f"{statistics.quantiles(times, n=20)[-1] * 1000:.0f} ms "
            f"in {len(times)} runs beside a join that spills {profile['spilled_bytes'] >> 20} MiB. "
            f"The peak is {mebibytes(server.process.pid, 'VmHWM')} MiB, with a limit of {MEMORY_MIB}"
        )


def many_connections(data: Path) -> None:
    def visit(number: int) -> None:
        with server.connect() as connection:
            for i in range(100):
                connection.execute("FROM nation WHERE n_nationkey = %s" if i % 10 == 0 else "SELECT %s", [i]).fetchall()
        if number % 5 == 0:
            client = RawClient(server)
            client.send(b"QFROM lineitem\0")
            client.socket.recv(1)
            client.vanish()

    with serving("--data", data) as server, ThreadPoolExecutor(4) as pool:
        for done in range(200, 1001, 200):
            list(pool.map(visit, range(200)))
            time.sleep(1)
            files = len(os.listdir(f"/proc/{server.process.pid}/fd"))
            print(f"After {done * 100:,} statements: {mebibytes(server.process.pid, 'VmRSS')} MiB, {files} open files")


@contextmanager
def postgresql() -> Iterator[str]:
    """Yields its URL. It will not run as root."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    unprivileged = ["unshare", "--user", "--map-user=1", "--map-group=1"] if os.getuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [*unprivileged, "initdb", "-U", "peer", "-A", "trust", "-E", "UTF8", folder],
            check=True,
            capture_output=True,
        )
        control = [*unprivileged, "pg_ctl", "-D", folder, "-l", f"{folder}/log", "-s"]
        subprocess.run(
            [*control, "-o", f"-h 127.0.0.1 -p {port} -k {folder} -c shared_buffers=2GB", "start"], check=True
        )
        try:
            yield f"postgresql://peer@127.0.0.1:{port}/postgres"
        finally:
            subprocess.run([*control, "-m", "immediate", "stop"], check=True)


def rows_to_arrow(_: Path) -> None:
    def fetch(url: str) -> None:
        with adbc.connect(url) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT * FROM wide")
            if cursor.fetch_arrow_table().num_rows != 10_000_000:
                sys.exit("Rows are missing")

    with tempfile.TemporaryDirectory() as folder, serving("--data", folder) as server, postgresql() as peer:
        for url in (server.url(), peer):
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(WIDE)
                connection.execute("VACUUM")
        ours, theirs = medians_in_turn(lambda: fetch(server.url()), lambda: fetch(peer))
        print(f"10 million rows reach ADBC in {ours / theirs:.2f} of PostgreSQL's time ({ours:.1f} s to {theirs:.1f})")


if __name__ == "__main__":
    for part in (many_sessions, short_beside_long, many_connections, rows_to_arrow):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
