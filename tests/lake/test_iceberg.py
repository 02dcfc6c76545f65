import shutil

import pyarrow as pa
import pytest
from deletes import add_equality_deletes, add_position_deletes, iceberg_catalog
from extensions import plain_duckdb
from lake import by_id, events, query, shared_rows
from program import run
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType, StringType


@pytest.fixture
def table(tmp_path):
    created = iceberg_catalog(tmp_path).create_table("main.t", events(0, 2).schema, location=str(tmp_path / "t"))
    created.append(events(0, 3000))
    return created


def test_columns_and_partitions_that_change(tmp_path, table):
    first = table.current_snapshot().snapshot_id
    with table.update_spec() as spec:
        spec.add_identity("part")
        spec.add_field("id", BucketTransform(4))
    table.append(events(3000, 4000))
    with table.update_schema() as schema:
        schema.update_column("size", LongType())
        schema.add_column("added", StringType())
        schema.rename_column("more.name", "title")
    table.delete("size = 7")
    expected = by_id(table.scan().to_arrow())
    assert shared_rows("FROM t ORDER BY id", "--data", tmp_path) == expected
    filtered = "FROM t WHERE size < 5000000000 AND size > 90 AND part = 'p=2/' ORDER BY id"
    assert shared_rows(filtered, "--data", tmp_path) == [r for r in expected if r["size"] > 90 and r["part"] == "p=2/"]
    past = f"SELECT id, size FROM iceberg_scan('{table.metadata_location}', snapshot_from_id = {first}) ORDER BY id"
    assert shared_rows(past) == by_id(events(0, 3000).select(["id", "size"]))


def test_a_run_time_filter_follows_a_renamed_column(tmp_path, table):
    for old, new in (("id", "was_id"), ("size", "id"), ("was_id", "size")):
        with table.update_schema() as schema:
            schema.rename_column(old, new)
    rows, profile = query(
        "SELECT id, size FROM t JOIN (VALUES (2999), (150)) v(size) USING (size) ORDER BY 2", "--data", tmp_path
    )
    assert rows == [{"id": 50, "size": 150}, {"id": 99, "size": 2999}]
    assert profile["joins"][0]["filters"][0]["rows_removed"] > 0


def test_position_deletes(tmp_path, table):
    add_position_deletes(table, lambda count: range(0, count, 3))
    expected = by_id(table.scan().to_arrow())
    assert (len(expected), shared_rows("FROM t ORDER BY id", "--data", tmp_path)) == (2000, expected)


def test_each_snapshot_has_its_own_deletes(table):
    counts = []
    for step in (3, 2):
        add_position_deletes(table, lambda count, step=step: range(0, count, step))
        counts.append(f"SELECT count(id) AS n FROM iceberg_scan('{table.metadata_location}');")
    assert [row["n"] for row in shared_rows("".join(counts * 2))] == [2000, 1000] * 2


def test_equality_deletes_stay_with_the_extension(tmp_path, table):
    add_equality_deletes(table, "id", [5, 2999])
    for sql in ("SELECT sum(id) AS n FROM {}", "SELECT sum(a.size) AS n FROM {0} a JOIN {0} b USING (id)"):
        rows, profile = query(sql.format("t"), "--data", tmp_path)
        assert rows == [
            {"n": plain_duckdb().sql(sql.format(f"iceberg_scan('{table.metadata_location}')")).fetchone()[0]}
        ]
        assert "iceberg_scan, for its equality deletes" in profile["single_segment_operators"]
    assert rows == [{"n": 30 * 4950 - 5 - 99}]


def test_a_folder_is_read_where_it_lies_and_as_its_hint_says(tmp_path, table):
    table.append(events(3000, 3500))
    shutil.move(tmp_path / "t", tmp_path / "moved")
    count = "SELECT count(*) AS n FROM moved"
    assert query(count, "--data", tmp_path)[0] == [{"n": 3500}]
    (tmp_path / "moved" / "metadata" / "version-hint.text").write_text("1\n")
    assert query(count, "--data", tmp_path)[0] == [{"n": 3000}]


def test_damage_is_named(tmp_path, table):
    (manifest,) = (tmp_path / "t" / "metadata").glob("*-m0.avro")
    for length in (manifest.stat().st_size - 30, 100):
        manifest.write_bytes(manifest.read_bytes()[:length])
        for segments in ("1", "3"):
            done = run("--segments", segments, "--data", tmp_path, "-c", "SELECT count(*) FROM t")
            assert (done.returncode, manifest.name in done.stderr or "manifest" in done.stderr) == (1, True), (
                done.stderr
            )
    for file in (tmp_path / "t" / "metadata").glob("snap-*.avro"):
        file.unlink()
    assert "snap-" in run("--data", tmp_path, "-c", "FROM t").stderr
    (newest,) = (tmp_path / "t" / "metadata").glob("00001-*")
    newest.write_text("{")
    assert "JSON" in run("--data", tmp_path, "-c", "FROM t").stderr.upper()
    shutil.copy(newest, newest.with_name("00001-other.metadata.json"))
    assert "several metadata files" in run("--data", tmp_path, "-c", "FROM t").stderr


def test_an_empty_table(tmp_path):
    iceberg_catalog(tmp_path).create_table("main.t", pa.schema([("id", pa.int64())]), location=str(tmp_path / "t"))
    assert query("SELECT count(*) AS n FROM t JOIN range(9) ON id = range", "--data", tmp_path)[0] == [{"n": 0}]
