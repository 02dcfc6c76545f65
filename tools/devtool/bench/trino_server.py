"""A Trino server on loopback, for peer_worker.py. It runs in the peer's own virtual environment."""

import atexit
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"
START_SECONDS = 180


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as taken:
        return int(taken.getsockname()[1])


def _launch(prefix: Path, folder: Path, port: int, heap_bytes: int) -> subprocess.Popen[bytes]:
    installed = prefix / "opt" / "trino-server"
    # Loading the other forty plugins would take longer than most queries.
    for made in ("plugin", "etc/catalog", "metastore"):
        (folder / made).mkdir(parents=True)
    (folder / "plugin" / "hive").symlink_to(installed / "plugin" / "hive")
    (folder / "etc" / "catalog" / "lake.properties").write_text(
        f"connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir={(folder / 'metastore').as_uri()}\n"
    )
    (folder / "etc" / "config.properties").write_text(
        f"coordinator=true\nhttp-server.http.port={port}\ndiscovery.uri=http://{LOOPBACK}:{port}\n"
        f"node.environment=bench\nnode.bind-ip={LOOPBACK}\nnode.internal-address={LOOPBACK}\n"
        f"query.max-memory-per-node={heap_bytes * 2 // 3}B\n"
    )
    options = [f"-Xmx{heap_bytes >> 20}m", "-XX:+UseG1GC", "-XX:G1HeapRegionSize=32M", "-Dconfig=etc/config.properties"]
    command = [prefix / "bin" / "java", *options, "-cp", installed / "lib" / "*", "io.trino.server.TrinoServer"]
    server = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL)
    atexit.register(server.kill)
    return server


def start(tables: dict[str, list[str]], heap_bytes: int) -> Any:
    """Returns a cursor that sees the tables. The server's files are made in the working folder."""
    import duckdb
    import trino

    folder, port = Path("trino").resolve(), _free_port()
    server = _launch(Path(os.environ["TRINO_PREFIX"]), folder, port, heap_bytes)
    cursor = trino.dbapi.connect(LOOPBACK, port, user="bench", catalog="lake", schema="bench", max_attempts=1).cursor()
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            cursor.execute("CREATE SCHEMA bench").fetchall()
            break
        except (trino.exceptions.Error, trino.exceptions.HttpError):
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.5)
    for name, files in tables.items():
        # Trino's tables are folders.
        location = folder / "tables" / name
        location.mkdir(parents=True)
        for file in map(Path, files):
            (location / file.name).symlink_to(file)
        rows = duckdb.read_parquet(files)
        columns = ", ".join(f'"{column}" {kind}' for column, kind in zip(rows.columns, rows.types, strict=True))
        options = f"format = 'PARQUET', external_location = '{location.as_uri()}'"
        cursor.execute(f'CREATE TABLE "{name}" ({columns}) WITH ({options})').fetchall()
    return cursor
