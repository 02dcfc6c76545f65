"""Usage: peer_worker.py REQUEST.json RESULT.json. Times one query on another engine.

It runs in that engine's own virtual environment, so it imports nothing from the project.
"""

import atexit
import json
import mmap
import os
import re
import runpy
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Tables = dict[str, list[str]]
# Plans and runs the query, and fetches all of its rows.
Run = Callable[[], Iterable[Iterable[object]]]
HALF_OF_MEMORY = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2


def text_rows(rows: Iterable[Iterable[object]]) -> list[list[str | None]]:
    def text(value: object) -> str | None:
        return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    return [[text(value) for value in row] for row in rows]


def connect_duckdb(tables: Tables) -> Any:
    import duckdb

    connection = duckdb.connect()
    # Merganser keeps Parquet footers between statements, so its peer does too.
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    for name, files in tables.items():
        connection.read_parquet(files).create_view(name)
    return connection


def _duckdb(tables: Tables, sql: str, threads: int) -> Run:
    connection = connect_duckdb(tables)
    connection.execute(f"SET threads = {threads}")
    return lambda: connection.execute(sql).fetchall()


def _columns_read(connection: Any, tables: Tables, sql: str) -> dict[str, set[str]]:
    """Plans the query on empty copies of the tables, where each scan lists just the columns that it must read."""
    connection.execute("CREATE SCHEMA empty")
    for name in tables:
        connection.execute(f'CREATE TABLE empty."{name}" AS FROM main."{name}" LIMIT 0')
    connection.execute("USE empty")
    nodes = json.loads(connection.execute(f"EXPLAIN (FORMAT JSON) {sql}").fetchall()[0][1])
    columns: dict[str, set[str]] = {}
    while nodes:
        node = nodes.pop()
        nodes += node["children"]
        if table := node["extra_info"].get("Table"):
            read = node["extra_info"].get("Projections") or []
            columns.setdefault(table.split(".")[-1].strip('"'), set()).update([read] if isinstance(read, str) else read)
    return columns


def _scan(tables: Tables, sql: str, threads: int) -> Run:
    """DuckDB decodes each column that the query uses, once, and does nothing with it."""
    connection = connect_duckdb(tables)
    # These would hide a column in a filter, or answer from a file's statistics.
    shortcuts = "filter_pushdown,join_order,statistics_propagation,empty_result_pullup,late_materialization"
    connection.execute(f"SET threads = {threads}; SET disabled_optimizers = '{shortcuts}'")
    scans = []
    for table, columns in _columns_read(connection, tables, sql).items():
        counts = ", ".join(f'count("{column}")' for column in sorted(columns)) or "count(*)"
        scans.append(f'SELECT {counts} FROM main."{table}"')
    return lambda: [connection.execute(scan).fetchone() for scan in scans]


def _polars(tables: Tables, sql: str, threads: int) -> Run:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    # Polars sums 32-bit integers in 32 bits. Widening only the summed ones leaves its join keys narrow.
    sums = re.findall(r"\bsum\(((?:[^()]|\([^()]*\))*)\)", sql, re.IGNORECASE)
    summed = set(re.findall(r"\w+", " ".join(sums)))
    context = polars.SQLContext()
    for name, files in tables.items():
        frame = polars.scan_parquet(files, glob=False)
        narrow = [column for column, kind in frame.collect_schema().items() if kind == polars.Int32]
        context.register(name, frame.cast({column: polars.Int64 for column in narrow if column in summed}))
    return lambda: context.execute(sql).collect().rows()


def _arrow_rows(batches: Iterable[Any]) -> list[tuple[object, ...]]:
    return [row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)]


def _datafusion(tables: Tables, sql: str, threads: int) -> Run:
    import datafusion

    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(threads))
    for name, files in tables.items():
        context.register_parquet(name, files[0] if len(files) == 1 else f"{Path(files[0]).parent}/")
    return lambda: _arrow_rows(context.sql(sql).collect())


def _chdb(tables: Tables, sql: str, threads: int) -> Run:
    import chdb.session

    session = chdb.session.Session()
    # ClickHouse follows the standard on NULLs and set operations only when asked to.
    standard = (
        "join_use_nulls = 1, group_by_use_nulls = 1, aggregate_functions_null_for_empty = 1, "
        "union_default_mode = 'DISTINCT', intersect_default_mode = 'DISTINCT', except_default_mode = 'DISTINCT'"
    )
    session.query(f"SET max_threads = {threads}, output_format_decimal_trailing_zeros = 1, {standard}")
    for name, files in tables.items():
        path = files[0] if len(files) == 1 else f"{Path(files[0]).parent}/*.parquet"
        escaped = path.replace("\\", "\\\\").replace("'", "\\'")
        session.query(f"CREATE VIEW `{name}` AS SELECT * FROM file('{escaped}', Parquet)")
    return lambda: [
        json.loads(line, parse_float=str) for line in session.query(sql, "JSONCompactEachRow").bytes().splitlines()
    ]


def _spark(tables: Tables, sql: str, threads: int) -> Run:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.memory": f"{HALF_OF_MEMORY >> 20}m",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master(f"local[{threads}]").config(map=settings).getOrCreate()
    for name, files in tables.items():
        spark.read.parquet(*files).createOrReplaceTempView(name)
    return lambda: spark.sql(sql).collect()


def _sail(tables: Tables, sql: str, _threads: int) -> Run:
    from pysail.spark import SparkConnectServer
    from pyspark.sql import SparkSession

    server = SparkConnectServer(ip="127.0.0.1")
    server.start()
    spark = SparkSession.builder.remote(f"sc://127.0.0.1:{server.listening_address[1]}").getOrCreate()
    for name, files in tables.items():
        spark.read.parquet(*files).createOrReplaceTempView(name)
    # The client would wait for minutes at the exit if its server were gone by then.
    atexit.register(server.stop)
    atexit.register(spark.stop)
    return lambda: spark.sql(sql).collect()


def _without_string_views(file: str) -> str:
    """Daft refuses a file whose footer asks for Arrow's string views. A copy with the same pages hides that hint."""
    import pyarrow
    import pyarrow.parquet

    if pyarrow.string_view() not in pyarrow.parquet.read_schema(file).types:
        return file
    copy = Path(shutil.copy(file, tempfile.mkdtemp(dir=".")))
    with copy.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as content:
        hint = content.rfind(b"ARROW:schema")
        content[hint] = ord("_")
        content.flush()
    return str(copy.resolve())


def _daft(tables: Tables, sql: str, threads: int) -> Run:
    import daft

    daft.set_runner_native(num_threads=threads)
    frames = {name: daft.read_parquet(list(map(_without_string_views, files))) for name, files in tables.items()}
    return lambda: _arrow_rows(daft.sql(sql, register_globals=False, **frames).to_arrow().to_batches())


def _trino(tables: Tables, sql: str, _threads: int) -> Run:
    cursor = runpy.run_path(str(Path(__file__).with_name("trino_server.py")))["start"](tables, HALF_OF_MEMORY)
    return lambda: cursor.execute(sql).fetchall()


ENGINES: dict[str, Callable[[Tables, str, int], Run]] = {
    "duckdb": _duckdb,
    "duckdb-newest": _duckdb,
    "polars": _polars,
    "datafusion": _datafusion,
    "chdb": _chdb,
    "spark": _spark,
    "sail": _sail,
    "daft": _daft,
    "trino": _trino,
    "scan": _scan,
}


def _measure(request: dict[str, Any]) -> dict[str, Any]:
    run = ENGINES[request["engine"]](request["tables"], request["sql"], request["threads"])
    seconds, results = [], []
    for _ in range(request["runs"]):
        start = time.perf_counter()
        rows = run()
        seconds.append(time.perf_counter() - start)
        results.append(text_rows(rows))
    return {"seconds": seconds, "results": results}


def main(request: Path, result: Path) -> None:
    try:
        outcome = _measure(json.loads(request.read_text()))
    except Exception as error:  # Each engine has its own types, and any of them means that it cannot run the query.
        outcome = {"error": " ".join(f"{type(error).__name__}: {error}".split())[:400]}
    result.write_text(json.dumps(outcome))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
