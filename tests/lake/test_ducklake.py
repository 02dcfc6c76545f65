import pytest
from extensions import plain_duckdb
from lake import by_id, query, shared_rows
from program import output

CHANGES = """
    CALL lake.set_option('data_inlining_row_limit', 0);
    CREATE TABLE t (id INTEGER, part INTEGER, name VARCHAR);
    ALTER TABLE t SET PARTITIONED BY (part);
    INSERT INTO t SELECT range, range % 3, 'n' || range FROM range(3000);
    INSERT INTO t SELECT range, range % 3, 'n' || range FROM range(3000, 5000);
    CALL ducklake_merge_adjacent_files('lake');
    DELETE FROM t WHERE id % 10 = 0;
    UPDATE t SET name = 'changed' FROM range(500) WHERE id = range * 7;
    ALTER TABLE t RENAME name TO title;
    ALTER TABLE t ALTER id TYPE BIGINT;
    ALTER TABLE t ADD COLUMN added INTEGER DEFAULT 4;"""


@pytest.fixture
def attach(tmp_path):
    return f"ATTACH 'ducklake:{tmp_path}/catalog.db' AS lake (DATA_PATH '{tmp_path}/files'); USE lake;"


@pytest.mark.parametrize("writer", ["duckdb", "merganser"])
def test_changes_and_time_travel(attach, writer):
    if writer == "merganser":
        output("--adaptive", "--segments", "2", "-c", attach + CHANGES)
    else:
        with plain_duckdb() as duckdb:
            duckdb.execute(attach + CHANGES)
    for sql, count in (
        ("FROM t", 4500),
        ("FROM t AT (VERSION => 3)", 3000),
        ("FROM t WHERE part = 1 AND id > 99", 1470),
    ):
        with plain_duckdb() as duckdb:
            expected = by_id(duckdb.execute(attach).sql(sql))
        assert (len(expected), shared_rows(f"{attach} {sql} ORDER BY id")) == (count, expected)


def test_rows_in_the_catalog_stay_with_the_extension(attach):
    rows, profile = query(
        attach
        + """CREATE TABLE t AS FROM range(1000); INSERT INTO t VALUES (5000);
                                      SELECT sum(range) AS n FROM t"""
    )
    assert rows[-1] == {"n": 504_500}
    assert "ducklake_scan, for its rows that lie in its catalog" in profile["single_segment_operators"]


def test_it_fills_a_stored_table(attach, tmp_path):
    (tmp_path / "data").mkdir()
    sql = attach + "CREATE TABLE t AS FROM range(1000); CREATE TABLE memory.main.s AS FROM t WHERE range > 9;"
    assert query(sql + "SELECT count(*) AS n FROM memory.main.s", "--data", tmp_path / "data")[0][-1] == {"n": 990}
