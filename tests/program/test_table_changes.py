"""UPDATE, DELETE, MERGE, ALTER and stored definitions. tests/tables compares their results with DuckDB's at random."""

import json
import shutil
from pathlib import Path

import pytest
from program import output, run
from test_stored_tables import refusal, rows

RELEASED = Path(__file__).parent / "released"


def manifest(data, table="t"):
    return json.loads((data / table / "_manifest.json").read_text())


def file_names(data, table="t"):
    names = {file["name"] for file in manifest(data, table)["files"]}
    assert names == {path.name for path in (data / table).glob("*.parquet")}
    return names


def profile_of(data, sql, segments):
    lines = output("--data", data, "--segments", str(segments), "-c", f"EXPLAIN (ANALYZE, FORMAT json) {sql}")
    return json.loads(lines)


@pytest.mark.parametrize("segments", ["1", "3"])
def test_a_script_gives_what_it_gives_on_tables_in_memory(tmp_path, segments):
    data = tmp_path / "data"
    data.mkdir()
    (tmp_path / "in.csv").write_text("id;s\n10;x\n11;\n")
    script = f"""
        CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR COLLATE nocase DEFAULT 'none', u INT UNIQUE, e ENUM('a', 'b'),
                        pair INT[2] DEFAULT [1, 2], CHECK (s <> 'BAD'));
        INSERT INTO t (id) VALUES (3), (1), (2) RETURNING id, s;
        COPY t (id, s) FROM '{tmp_path}/in.csv' (DELIMITER ';');
        PREPARE put AS INSERT INTO t (id, e) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET e = excluded.e;
        EXECUTE put(1, 'b'); EXECUTE put('4', 'a');
        PREPARE cut AS DELETE FROM t WHERE id = $which RETURNING *;
        EXECUTE cut(which := 2);
        WITH w AS (SELECT 3 AS id UNION ALL SELECT 3) UPDATE main.t SET u = 9 FROM w WHERE w.id = main.t.id;
        INSERT OR IGNORE INTO t (id, u) VALUES (20, NULL), (21, NULL), (22, 9);
        MERGE INTO t USING (VALUES (10), (30)) n(id) USING (id)
            WHEN MATCHED THEN UPDATE SET pair = [n.id, 0] WHEN NOT MATCHED THEN INSERT (id) VALUES (n.id);
        UPDATE t SET s = 'X' WHERE s = 'NONE' AND id > 20;
        ALTER TABLE t ADD COLUMN flag BOOLEAN DEFAULT true; ALTER TABLE t ADD COLUMN day DATE DEFAULT DATE '2024-01-02';
        ALTER TABLE t ADD COLUMN chance DOUBLE DEFAULT random(); COMMENT ON COLUMN t.day IS 'it''s late';
        SELECT count(DISTINCT chance) FROM t; ALTER TABLE t DROP chance;
        FROM t ORDER BY id; DESCRIBE t; PRAGMA table_info(t);
        SELECT column_name, comment, column_default FROM duckdb_columns() WHERE table_name = 't';
        SELECT constraint_text, constraint_column_indexes FROM duckdb_constraints()
            WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE') ORDER BY ALL"""
    assert output("--data", data, "--segments", segments, "--csv", "-c", script) == output("--csv", "-c", script)
    assert "CHECK constraint failed" in refusal(data, "UPDATE t SET s = 'bad'")
    assert 'Duplicate key "u: 9" violates unique constraint' in refusal(data, "UPDATE t SET u = 9 WHERE id = 1")
    assert "Constraint Error" in refusal(data, "ALTER TABLE t ALTER u SET NOT NULL")


def test_a_key_is_added_only_if_the_rows_keep_it(tmp_path):
    rows(tmp_path, "CREATE TABLE t AS SELECT range AS id, range % 2 AS odd FROM range(5)")
    assert "primary key" in refusal(tmp_path, "ALTER TABLE t ADD PRIMARY KEY (odd)")
    rows(tmp_path, "ALTER TABLE t ADD PRIMARY KEY (id)")
    assert "primary key" in refusal(tmp_path, "INSERT INTO t VALUES (4, 0)")


@pytest.mark.parametrize("clause", ["", "DISTRIBUTED BY (id)"])
def test_a_change_rewrites_only_the_files_of_its_rows(tmp_path, clause):
    rows(tmp_path, f"CREATE TABLE t {clause} AS SELECT range AS id, 0 AS v FROM range(3000000)", 2)
    before = file_names(tmp_path)
    merge = "MERGE INTO t USING (VALUES (7), (-1)) n(id) USING (id) WHEN MATCHED THEN UPDATE SET v = 1"
    assert len(profile_of(tmp_path, merge, 3)["joins"]) == 1
    rows(tmp_path, "DELETE FROM t WHERE id < 0")
    assert len(before) > 2
    assert len(before - file_names(tmp_path)) == 1
    assert rows(tmp_path, "SELECT count(*), sum(v), sum(id) FROM t") == ["3000000,1,4499998500000"]


@pytest.mark.parametrize("buckets", [64, 256])
def test_tables_still_join_in_place_after_any_change(tmp_path, buckets):
    layout = f"WITH (buckets = {buckets}) DISTRIBUTED BY (id)"
    rows(
        tmp_path, f"CREATE TABLE t {layout} AS SELECT range AS id FROM range(20000); CREATE TABLE u {layout} AS FROM t"
    )
    rows(tmp_path, "UPDATE t SET id = id + 1 WHERE id % 2 = 0; ALTER TABLE t ADD v INT; ALTER TABLE t RENAME id TO k")
    rows(tmp_path, "INSERT INTO t SELECT range, 1 FROM range(5000); DELETE FROM u WHERE id >= 19000", 2)
    join = "SELECT count(*), count(v) FROM t JOIN u ON k = id"
    assert rows(tmp_path, join, 7) == ["24000,5000"]
    assert profile_of(tmp_path, join, 7)["bytes_moved"] < 5000
    assert manifest(tmp_path)["bucket_count"] == buckets


def test_adding_dropping_and_renaming_rewrite_no_file(tmp_path):
    rows(tmp_path, "CREATE TABLE t AS SELECT 1 AS a, 2 AS b, 3 AS c")
    before = file_names(tmp_path)
    for change in [
        "RENAME a TO z",
        "DROP b",
        "ADD b TEXT DEFAULT 'it''s'",
        "ADD a TIMESTAMP DEFAULT now()",
        "RENAME TO u",
    ]:
        rows(tmp_path, f"ALTER TABLE t {change}")
    assert file_names(tmp_path, "u") == before
    assert not (tmp_path / "t").exists()
    assert rows(tmp_path, "INSERT INTO u VALUES (4, 5, 'x', NULL); SELECT z, c, b, a IS NULL FROM u") == [
        "1,3,it's,false",
        "4,5,x,true",
    ]


@pytest.mark.parametrize("clause", ["", "DISTRIBUTED BY (id)"])
def test_small_inserts_leave_few_files(tmp_path, clause):
    inserts = "".join(f"INSERT INTO t FROM range({n}000, {n + 1}000);" for n in range(31))
    rows(tmp_path, f"CREATE TABLE t (id BIGINT) {clause}; {inserts} BEGIN; {inserts} COMMIT")
    assert len(file_names(tmp_path)) <= 10
    assert manifest(tmp_path)["version"] == 1
    rows(tmp_path, "VACUUM")
    assert len(file_names(tmp_path)) == 1
    ids = [int(line) for line in rows(tmp_path, "FROM t", 1)]
    assert (sorted(ids) == sorted(2 * list(range(31000)))) if clause else (ids == 2 * list(range(31000)))


def test_definitions_last(tmp_path):
    rows(
        tmp_path,
        """CREATE SCHEMA "Sales"; CREATE TABLE sales.t AS SELECT 1 AS a; COMMENT ON TABLE sales.t IS 'note';
        CREATE PERSISTENT MACRO twice(x) AS 2 * x; CREATE PERSISTENT MACRO few(n) AS TABLE FROM range(n);
        CREATE PERSISTENT VIEW sales.old AS SELECT twice(a) AS b, * FROM sales.t; ALTER VIEW sales.old RENAME TO v;
        COMMENT ON VIEW sales.v IS 'view note'; CREATE VIEW passing AS SELECT 1;
        SET persist_definitions = on; CREATE VIEW kept AS FROM few(2); CREATE TEMP VIEW temporary AS SELECT 1""",
    )
    listing = "SELECT schema_name, view_name, comment FROM duckdb_views() WHERE NOT internal ORDER BY 2"
    assert rows(tmp_path, listing) == ["main,kept,", "Sales,t,note", "Sales,v,view note"]
    assert rows(tmp_path, "ALTER TABLE sales.t ADD c INT DEFAULT 5; FROM sales.v, kept") == ["2,1,5,0", "2,1,5,1"]
    assert rows(tmp_path, "CREATE OR REPLACE VIEW kept AS SELECT 9; DROP VIEW kept; SELECT count(*) FROM kept") == ["2"]
    assert "already exists" in refusal(tmp_path, "CREATE SCHEMA sales")
    assert "CASCADE" in refusal(tmp_path, "DROP SCHEMA sales")
    rows(tmp_path, "BEGIN; DROP SCHEMA sales CASCADE; DROP MACRO twice; ROLLBACK; FROM sales.v")
    rows(tmp_path, "DROP SCHEMA sales CASCADE; DROP VIEW kept; DROP MACRO twice")
    assert rows(tmp_path, listing) == []
    assert "twice does not exist" in refusal(tmp_path, "SELECT twice(1)")
    assert list(tmp_path.glob("sales*")) == []


def test_a_script_that_makes_a_schema_for_its_own_views_runs_twice(tmp_path):
    for _ in range(2):
        assert rows(tmp_path, "CREATE SCHEMA s; CREATE VIEW s.v AS SELECT 1; FROM s.v") == ["1"]


def test_damaged_definitions_are_named(tmp_path):
    rows(tmp_path, "CREATE PERSISTENT VIEW v AS SELECT 1")
    path = tmp_path / "_merganser.definitions"
    assert "stored definitions" in refusal(tmp_path, f"COPY (SELECT 1) TO '{path}'")
    path.write_text(path.read_text().replace("SELECT", "select"))
    assert f'"{path}" is damaged' in refusal(tmp_path, "FROM v")
    assert "--data" in run("-c", "CREATE PERSISTENT VIEW v AS SELECT 1").stderr


def test_a_folder_of_the_first_release_opens_unchanged_and_moves_on_only_for_a_new_feature(tmp_path):
    data = shutil.copytree(RELEASED, tmp_path / "data")

    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    orders = ["0,Note 0,00:00:00", "0,,", "1,Note 1,1 day", "2,Note 2,2 days"]
    assert rows(data, "FROM orders ORDER BY ALL") == orders
    assert rows(data, "SELECT count(*), sum(filename), (SELECT count(*) FROM empty) FROM plain") == ["100,4950,0"]
    assert contents(data) == contents(RELEASED)
    rows(data, "INSERT INTO orders VALUES (9, 'x', NULL); DELETE FROM orders WHERE note = 'NOTE 1'")
    rows(data, "UPDATE plain SET filename = 0 WHERE n > 1; ALTER TABLE empty ADD b INT")
    assert [manifest(data, table)["version"] for table in ("orders", "plain", "empty")] == [1, 1, 2]
    assert rows(data, "SELECT sum(id), (SELECT sum(filename) FROM plain) FROM orders") == ["11,1"]


def test_a_replaced_row_that_has_only_its_key_is_not_returned_as_stray_bytes(tmp_path):
    script = """CREATE {} TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (2);
                INSERT OR REPLACE INTO t (id) VALUES (2) RETURNING *"""
    assert output("--data", tmp_path, "--csv", "-c", script.format("")) == "id\n2\n"
    assert "needs a column to replace" in run("-c", script.format("TEMP")).stderr
