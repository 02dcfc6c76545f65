"""Files that a join does not need are never opened."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deletes import iceberg_catalog
from deltalake import convert_to_deltalake
from lake import query
from program import run

FILES = int(os.environ.get("MERGANSER_LAKE_FILES", "2100"))  # An Iceberg manifest is read 2,048 files at a time.
WANTED = [FILES * 100 * i // 10 + 77 for i in range(10)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    data = tmp_path_factory.mktemp("many")
    (data / "delta").mkdir()
    for file in range(FILES):
        ids = range(100 * file, 100 * file + 100)
        pq.write_table(pa.table({"id": ids, "code": [f"{i:07}" for i in ids]}), data / "delta" / f"f{file}.parquet")
    files = sorted(map(str, (data / "delta").iterdir()))
    convert_to_deltalake(data / "delta")
    iceberg_catalog(data).create_table("main.t", pq.read_schema(files[0]), location=str(data / "iceberg")).add_files(
        files
    )
    pq.write_table(pa.table({"id": WANTED, "code": [f"{i:07}" for i in WANTED]}), data / "wanted.parquet")
    return data


@pytest.mark.parametrize("table", ["delta", "iceberg"])
@pytest.mark.parametrize("key", ["id", "code"])
def test_a_join_opens_few_files(folder, tmp_path, table, key):
    sql = f"SELECT t.id FROM {table} t JOIN wanted USING ({key}) ORDER BY 1"
    rows, profile = query(sql, "--data", folder)
    assert rows == [{"id": i} for i in WANTED]
    assert (profile["files_read"], profile["files_skipped"]) == (11, FILES - 10)

    # A file that had been opened since would have a later time of access.
    files = list((folder / "delta").glob("*.parquet"))
    for file in files:
        os.utime(file, (0, file.stat().st_mtime))
    assert run("--adaptive", "--segments", "3", "--data", folder, "-c", sql).returncode == 0
    assert 10 <= sum(file.stat().st_atime > 0 for file in files) <= 20


@pytest.mark.parametrize("table", ["delta", "iceberg"])
def test_a_filter_on_an_expression_skips_no_file_that_it_needs(folder, table):
    for segments in (1, 3):
        assert (
            len(query(f"SELECT id FROM {table} WHERE id % 1000 = 0", "--data", folder, segments=segments)[0])
            == FILES // 10
        )


@pytest.mark.parametrize("table", ["delta", "iceberg"])
def test_no_row_is_lost_without_a_filter(folder, table):
    rows, profile = query(f"SELECT count(*) AS n FROM {table} a JOIN {table} b USING (code)", "--data", folder)
    assert (rows, profile["files_read"]) == ([{"n": 100 * FILES}], 2 * FILES)
