import signal
import subprocess

import pytest
from program import ENDLESS, eventually
from server import one


def psql(server, *commands):
    words = ["psql", server.url(), "-XA", "-v", "ON_ERROR_STOP=1", *(f"-c{command}" for command in commands)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        (r"\dt", ["main|cities|table|merganser", "main|orders|table|merganser"]),
        (r"\dt+ archive.*", ["archive|old|table|merganser|permanent"]),
        (r"\dv", ["main|priced|view|merganser"]),
        (r"\d", ["main|priced|view|merganser"]),
        (r"\d cities", ["name|text|||", "people|bigint|||"]),
        (r"\d orders", ["id|bigint||not null|", "price|numeric(12,2)|||0", '"orders_pkey" PRIMARY KEY, btree (id)']),
        (r"\d+ orders", ["On the label", "CHECK"]),
        (r"\d+ priced", ["FROM orders WHERE"]),
        (r"\dn", ["archive|merganser", "main|merganser"]),
        (r"\di", ["orders_pkey"]),
        (r"\du", ["merganser|Superuser"]),
        (r"\l", ["lake|merganser|UTF8"]),
    ],
)
def test_it_lists_and_describes(server, command, lines):
    shown = psql(server, command)
    assert [line for line in lines if line not in shown] == [], shown


def test_copy(server, tmp_path):
    file = tmp_path / "orders.csv"
    psql(server, rf"\copy orders TO '{file}' CSV HEADER", "CREATE TABLE again AS FROM orders LIMIT 0")
    assert file.read_text().splitlines()[:2] == ["id,code,price,placed,tags", '1,a,9.99,2024-01-02 03:04:05,"{1,2}"']
    assert psql(server, rf"\copy again FROM '{file}' WITH (FORMAT csv, HEADER)") == "COPY 2\n"
    assert psql(server, "FROM again ORDER BY id") == psql(server, "FROM orders ORDER BY id")


def test_ctrl_c(server):
    words = ["psql", server.url(), "-Xc", ENDLESS]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as client, server.connect() as connection:
        assert eventually(lambda: one(connection, "SELECT count(*) FROM merganser_queries() WHERE sql = %s", [ENDLESS]))
        client.send_signal(signal.SIGINT)
        assert "canceling statement due to user request" in client.stderr.read()
