import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deletes import add_deletion_vectors
from deltalake import DeltaTable, convert_to_deltalake, write_deltalake
from extensions import plain_duckdb
from lake import by_id, events, query, shared_rows
from program import ENVIRONMENT, output, run
from psycopg import errors
from server import one, serving


@pytest.mark.parametrize("cluster", [{"segments": 3}, {"ranks": 2}])
def test_partitions_new_columns_and_deletes(tmp_path, cluster):
    table = tmp_path / "it's a table"
    write_deltalake(table, events(0, 3000), partition_by=["part"])
    wider = events(3000, 4000).append_column("added", pa.array(range(1000)))
    write_deltalake(table, wider, mode="append", schema_mode="merge")
    DeltaTable(table).delete("id % 7 = 0")
    expected = by_id(DeltaTable(table).to_pyarrow_table())
    assert shared_rows('FROM "it\'s a table" ORDER BY id', "--data", tmp_path, **cluster) == expected
    filtered = "FROM \"it's a table\" WHERE part = 'p=1/' AND added IS NULL AND more.name LIKE '1%' ORDER BY id"
    rows, profile = query(filtered, "--data", tmp_path, **cluster)
    assert rows == [r for r in expected if r["part"] == "p=1/" and r["added"] is None and r["more"]["name"][0] == "1"]
    assert profile["files_skipped"] >= 3


def test_a_table_that_the_extension_would_read_as_null_is_refused(tmp_path):
    schema = pa.schema([pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})])
    pq.write_table(pa.table({"id": range(100)}, schema), tmp_path / "rows.parquet")
    convert_to_deltalake(tmp_path)
    assert "no field ids" in run("-c", f"FROM delta_scan('{tmp_path}')").stderr


def test_mapped_columns(tmp_path):
    write_deltalake(tmp_path, events(0, 100), configuration={"delta.columnMapping.mode": "name"})
    assert shared_rows(f"FROM delta_scan('{tmp_path}') WHERE id > 49 ORDER BY id") == by_id(events(50, 100))


def test_time_travel(tmp_path):
    write_deltalake(tmp_path, events(0, 100))
    write_deltalake(tmp_path, events(100, 300), mode="overwrite")
    attach = f"LOAD delta; ATTACH '{tmp_path}' AS t (TYPE delta);"
    assert shared_rows(attach + "FROM t AT (VERSION => 0) ORDER BY id") == by_id(events(0, 100))


def test_deletion_vectors(tmp_path):
    write_deltalake(tmp_path, events(0, 10_000))
    add_deletion_vectors(tmp_path, lambda count: [*range(0, count, 3), *range(2040, 4100)])
    scan = f"FROM delta_scan('{tmp_path}')"
    expected = by_id(plain_duckdb().sql(scan))
    assert (len(expected), shared_rows(scan + " ORDER BY id")) == (5293, expected)
    assert shared_rows("SELECT count(*) AS n " + scan) == [{"n": 5293}]


def test_a_query_sees_one_snapshot(tmp_path):
    write_deltalake(tmp_path / "t", pa.table({"version": [0] * 100}))
    is_done = threading.Event()

    def keep_committing():
        version = 0
        while not is_done.is_set():
            version += 1
            write_deltalake(tmp_path / "t", pa.table({"version": [version] * 100}), mode="overwrite")

    writer = threading.Thread(target=keep_committing)
    writer.start()
    try:
        rows, _ = query(
            "SELECT count(*) AS n, max(version) AS v FROM t a JOIN t b USING (version);" * 40, "--data", tmp_path
        )
    finally:
        is_done.set()
        writer.join()
    assert ({row["n"] for row in rows}, len({row["v"] for row in rows}) > 1) == ({10_000}, True)


def test_damage_is_named(tmp_path):
    write_deltalake(tmp_path / "t", events(0, 10))
    (file,) = (tmp_path / "t").glob("*.parquet")
    file.unlink()
    assert file.name in run("--segments", "2", "--data", tmp_path, "-c", "FROM t").stderr
    (tmp_path / "t" / "_delta_log" / f"{1:020}.json").write_text('{"add": {"pa')
    done = run("--segments", "2", "--data", tmp_path, "-c", "FROM t")
    assert (done.returncode, "json" in done.stderr.lower()) == (1, True), done.stderr


def test_a_missing_extension_is_named(tmp_path, monkeypatch):
    write_deltalake(tmp_path / "t", events(0, 10))
    monkeypatch.setitem(ENVIRONMENT, "HOME", str(tmp_path))
    for sql, name in (
        ("FROM t", "delta"),
        ("FROM iceberg_scan('t')", "iceberg"),
        ("FROM 's3://b/a.parquet'", "httpfs"),
    ):
        assert f"INSTALL {name}" in run("--data", tmp_path, "-c", sql).stderr


def test_a_server_s_reader_stays_in_the_folder(tmp_path):
    for name in ("data/t", "outside"):
        write_deltalake(tmp_path / name, events(0, 10))
    for role in ("reader", "admin"):
        output("--users", tmp_path / "users", "--add-user", role, "--role", role, stdin="word")
    with (
        serving("--data", tmp_path / "data", "--users", tmp_path / "users") as server,
        server.connect("admin", "word") as admin,
        server.connect("reader", "word") as reader,
    ):
        admin.execute("LOAD delta")
        assert one(reader, "SELECT count(*) FROM t") == 10
        with pytest.raises(errors.InsufficientPrivilege):
            reader.execute(f"DESCRIBE FROM delta_scan('{tmp_path}/outside')")
