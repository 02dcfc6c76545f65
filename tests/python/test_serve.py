"""merganser.serve, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from queries import JOIN, JOIN_ROWS, PATIENCE_SECONDS

SCRIPTS = {
    "local": "import merganser; merganser.serve(0, segments=2, adaptive=True)",
    "ray": "import ray_cluster, merganser\nwith ray_cluster.two_nodes(): merganser.serve(0, segments=2, ray=True)",
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_it_serves_until_sigterm(script):
    env = {**os.environ, "MERGANSER_PASSWORD": "word"}
    words = [sys.executable, "-c", script]
    with subprocess.Popen(words, cwd=Path(__file__).parent, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(line for line in server.stderr if line.startswith("listening on")).split(":")[1]
            with psycopg.connect(host="127.0.0.1", port=int(port), user="merganser", password="word") as connection:
                assert connection.execute(JOIN).fetchall() == JOIN_ROWS
        finally:
            server.terminate()
        assert server.wait(PATIENCE_SECONDS) == 0
