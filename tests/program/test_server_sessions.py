"""Many clients on one server: turns, cancelling, limits and shutdown."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from program import ENDLESS, MANY_ROWS, PATIENCE_SECONDS, eventually
from psycopg import errors
from server import RawClient, one, serving

JOIN = "SELECT count(*) FROM range(100000) a JOIN range(50000) b USING (range)"


def count_of(state, connection):
    return one(connection, "SELECT count(*) FROM merganser_queries() WHERE state = %s AND sql = %s", [state, ENDLESS])


@pytest.mark.parametrize("ranks", [0, 2])
def test_sessions_are_their_own(tmp_path, ranks):
    with serving("--data", tmp_path, ranks=ranks) as server, server.connect() as a, server.connect() as b:
        a.execute("CREATE TEMP TABLE mine AS SELECT 1; SET adaptive_join = off")
        a.execute("BEGIN; CREATE TABLE ours AS FROM range(100000); CREATE VIEW seen AS FROM ours")
        for table in ("mine", "ours"):
            with pytest.raises(errors.UndefinedTable):
                b.execute(f"FROM {table}")
        a.execute("COMMIT")
        assert one(b, "SHOW adaptive_join") == "on"
        assert one(b, "SELECT count(*) FROM seen JOIN ours USING (range)") == 100_000
        latest = "SELECT profile::JSON FROM merganser_queries() WHERE state = 'finished' ORDER BY id DESC"
        assert one(b, latest)["segments"] == max(ranks, 1)


def test_statements_queue_and_can_be_cancelled():
    with serving("--set", "max_running_queries=1") as server, ThreadPoolExecutor() as pool, server.connect() as admin:
        first, second, third = server.connect(), server.connect(), server.connect()
        running = pool.submit(first.execute, ENDLESS)
        assert eventually(lambda: count_of("running", admin) == 1)
        queued = pool.submit(second.execute, ENDLESS)
        assert eventually(lambda: count_of("queued", admin) == 1)
        admin.execute("SET max_running_queries = 3")
        assert eventually(lambda: count_of("running", admin) == 2)
        assert one(third, JOIN) == 50_000
        for connection, statement in ((first, running), (second, queued)):
            connection.cancel_safe()
            with pytest.raises(errors.QueryCanceled, match="user request"):
                statement.result()
            assert one(connection, JOIN) == 50_000
            connection.close()
        third.close()


def test_a_timeout_or_a_lost_client_cancels():
    with serving("--segments", "2") as server, server.connect() as connection:
        connection.execute("SET statement_timeout = 100")
        with pytest.raises(errors.QueryCanceled, match="statement timeout"):
            connection.execute(ENDLESS)
        connection.execute("RESET statement_timeout")
        for sql in (ENDLESS, MANY_ROWS):
            client = RawClient(server)
            client.send(b"Q" + sql.encode() + b"\0")
            state = f"SELECT list(state ORDER BY id)[-1] FROM merganser_queries() WHERE sql = '{sql}'"
            assert eventually(lambda state=state: one(connection, state) == "running")
            client.vanish()
            assert eventually(lambda state=state: one(connection, state) == "cancelled")


def test_sigterm_lets_a_statement_end():
    with serving() as server, ThreadPoolExecutor() as pool, server.connect() as busy, server.connect() as idle:
        sleeping = pool.submit(one, busy, "SELECT 7, sleep_ms(700)")
        assert eventually(lambda: one(idle, "SELECT count(*) FROM merganser_queries() WHERE state = 'running'") == 2)
        server.process.terminate()
        assert sleeping.result() == 7
        assert server.process.wait(PATIENCE_SECONDS) == 0
        with pytest.raises(psycopg.OperationalError):
            idle.execute("SELECT 1")


def test_what_passes_a_limit_is_refused_at_once():
    with serving() as server:
        for opening in (
            struct.pack("!ii", 1 << 30, 3 << 16),
            b"GET / HTTP/1.1\r\n\r\n",
            struct.pack("!ii", 8, 2 << 16),
        ):
            with socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) as stranger:
                stranger.sendall(opening)
                assert stranger.recv(1) == b"E"
        client = RawClient(server)
        client.socket.sendall(b"Q" + struct.pack("!i", 1 << 30))
        ((kind, error),) = client.answers()
        assert (kind, b"C54000" in error) == ("E", True)
        client.vanish()
        silent = [socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) for _ in range(300)]
        with server.connect() as connection:
            assert one(connection, "SELECT 1") == 1
        for stranger in silent:
            with stranger:
                assert stranger.recv(1) == b""
