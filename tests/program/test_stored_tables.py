"""CREATE TABLE, INSERT, DROP and COPY in a data folder."""

import json
import random
import subprocess
import time
from pathlib import Path

import pytest
from program import PATIENCE_SECONDS, command, output, run, running

ROWS = "SELECT range AS id, 'v' || range AS s FROM range(10000)"


def rows(data: Path, sql: str, segments: int = 3) -> list[str]:
    """Without the header."""
    return output("--data", data, "--segments", str(segments), "--csv", "-c", sql).splitlines()[1:]


def refusal(data: Path, sql: str) -> str:
    done = run("--data", data, "-c", sql)
    assert done.returncode == 1
    return done.stderr


def files(data: Path) -> set[Path]:
    return {path for path in data.rglob("*") if path.is_file() and path.name != ".merganser.lock"}


def test_a_table_is_plain_parquet_through_its_life(tmp_path: Path) -> None:
    plain = f"SELECT count(*), sum(id) FROM '{tmp_path}/t/*.parquet'"
    rows(tmp_path, f"CREATE TABLE t DISTRIBUTED BY (id) AS {ROWS}; CREATE TABLE IF NOT EXISTS t AS SELECT 1")
    assert rows(tmp_path, "INSERT INTO t FROM t WHERE id < 10; " + plain, 2) == ["10010,49995045"]
    assert rows(tmp_path, "CREATE OR REPLACE TABLE t AS FROM t WHERE id < 3; " + plain, 1) == ["6,6"]
    assert rows(tmp_path, "DROP TABLE t; DROP TABLE IF EXISTS t; SHOW TABLES") == []
    assert files(tmp_path) == set()


def test_a_table_without_keys_keeps_its_order(tmp_path: Path) -> None:
    rows(tmp_path, f"CREATE TABLE t AS {ROWS} ORDER BY id DESC", 12)
    assert rows(tmp_path, "SELECT id FROM t", 1) == [str(n) for n in reversed(range(10000))]


def test_tables_written_on_three_segments_join_in_place_on_eight(tmp_path: Path) -> None:
    data, profile = tmp_path / "data", tmp_path / "profile.json"
    data.mkdir()
    rows(data, f"CREATE TABLE a DISTRIBUTED BY (id) AS {ROWS}; CREATE TABLE b (n INT) DISTRIBUTED BY (n)")
    rows(data, "INSERT INTO b FROM range(10000)", 2)
    join = "SELECT count(*) AS n FROM a JOIN b ON id = n"
    assert output("--data", data, "--segments", "8", "--profile", profile, "--csv", "-c", join) == "n\n10000\n"
    assert json.loads(profile.read_text())["bytes_moved"] < 5000


def test_insert_matches_duckdb(tmp_path: Path) -> None:
    script = """
        CREATE TABLE t (a INT NOT NULL, b VARCHAR COLLATE nocase, c DECIMAL(6, 2));
        INSERT INTO t VALUES (1, 'x', 1.005), ('2', 3, DEFAULT);
        INSERT INTO t (c, a) SELECT 4, 3.6;
        INSERT INTO t BY NAME SELECT 'X' AS B, 5 AS a;
        WITH w AS (SELECT 6) INSERT INTO t (a) FROM w;
        INSERT INTO t FROM t WHERE false;
        SELECT *, b = 'x' AS is_x FROM t ORDER BY a"""
    assert output("--data", tmp_path, "--segments", "3", "--csv", "-c", script) == output("--csv", "-c", script)


@pytest.mark.parametrize("clause", ["", "DISTRIBUTED BY (h, i, e, t)"])
def test_types_read_back_as_written(tmp_path: Path, clause: str) -> None:
    query = """SELECT 12345678901234567890123456789::HUGEINT h, -INTERVAL '1 month 3 microseconds' i,
        'b''s'::ENUM('a', 'b''s') e, TIMESTAMP_MS '2024-01-02 03:04:05.678' t, TIMETZ '01:02:03+04' z, '101'::BIT bits,
        [1, 2]::INT[2] a, {'x': [1::HUGEINT], 'y': MAP {1: INTERVAL 1 DAY}} nested, '{}'::JSON j,
        TIMESTAMP_NS '2024-01-02 03:04:05.123456789' ns, 255::UTINYINT u, uuid '00000000-0000-0000-0000-000000000001' id
    """
    rows(tmp_path, f"CREATE TABLE t {clause} AS {query}")
    show = "SELECT *, typeof(COLUMNS(*)) FROM"
    assert rows(tmp_path, f"{show} t") == rows(tmp_path, f"{show} ({query})")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("CREATE TABLE t AS SELECT 1", "already exists"),
        ("CREATE TABLE u DISTRIBUTED BY (b) AS SELECT 1 a", 'column "b"'),
        ("CREATE TEMP TABLE u DISTRIBUTED BY (a) AS SELECT 1 a", "DISTRIBUTED BY"),
        ('CREATE TABLE "../u" AS SELECT 1', "dot"),
        ("CREATE TABLE u AS SELECT union_value(k := 1) AS v", "UNION"),
        ("CREATE TABLE u (a INT REFERENCES t)", "FOREIGN KEY"),
        ("CREATE SEQUENCE s; CREATE TABLE u (a INT DEFAULT nextval('s'))", "sequence"),
        ("CREATE TABLE u (a INT, b AS (a + 1))", "generated"),
        ("CREATE TABLE u (a INT) WITH (buckets = 100) DISTRIBUTED BY (a)", "power of two"),
        ("CREATE TABLE s.u (a INT)", "Schema with name s"),
        ("CREATE OR REPLACE TABLE t AS SELECT if(range < 9999, 1, error('late')) FROM range(10000)", "late"),
        ("CREATE OR REPLACE TABLE mine AS SELECT 1", "mine.csv"),
        ("DROP TABLE mine", "mine.csv"),
        ("INSERT INTO mine VALUES (1)", "mine.csv"),
        ("UPDATE mine SET a = 2", "CREATE TABLE mine_stored AS FROM mine"),
        ("DELETE FROM mine", "mine.csv"),
        ("MERGE INTO mine USING t USING (a) WHEN MATCHED THEN DELETE", "mine.csv"),
        ("ALTER TABLE mine RENAME TO u", "mine.csv"),
        ("PREPARE p AS DELETE FROM mine", "mine.csv"),
        ("ALTER TABLE t RENAME TO mine", "already exists"),
        ('ALTER TABLE t RENAME TO "../u"', "dot"),
        ("INSERT INTO t VALUES (1, 2)", "1 columns but 2 values"),
        ("INSERT INTO t VALUES (NULL)", "NOT NULL"),
        ("BEGIN; INSERT INTO t VALUES (1); CREATE TABLE u AS FROM t; SELECT error('late')", "late"),
        ("BEGIN TRANSACTION READ ONLY; INSERT INTO t VALUES (1)", "read-only"),
        ("CREATE OR REPLACE PERSISTENT VIEW t AS SELECT 1", "of type Table"),
        ("ATTACH ':memory:' AS other; COPY FROM DATABASE memory TO other", "Copy the folder"),
        ("DROP VIEW t", "DROP VIEW"),
        ("SET enable_external_access = false; DROP TABLE t", "enable_external_access"),
    ],
)
def test_a_refused_statement_changes_nothing(tmp_path: Path, sql: str, cause: str) -> None:
    (tmp_path / "mine.csv").write_text("a\n1\n")
    rows(tmp_path, "CREATE TABLE t (a INT NOT NULL)", 1)
    before = files(tmp_path)
    assert cause in refusal(tmp_path, sql)
    assert files(tmp_path) == before


def test_explain_writes_nothing(tmp_path: Path) -> None:
    assert rows(tmp_path, f"EXPLAIN CREATE TABLE t DISTRIBUTED BY (id) AS {ROWS}")
    assert list(tmp_path.iterdir()) == []


def test_a_reader_keeps_its_version(tmp_path: Path) -> None:
    rows(tmp_path, "CREATE TABLE t DISTRIBUTED BY (id) AS SELECT range AS id, 1 AS version FROM range(1000000)")
    with running("--data", tmp_path, "--csv", "-c", "SELECT version FROM t") as reader:
        rows(tmp_path, "CREATE OR REPLACE TABLE t AS SELECT 2 AS version")
        assert reader.communicate(timeout=PATIENCE_SECONDS) == (b"version\n" + b"1\n" * 1000000, b"")
    assert len(list(tmp_path.rglob("*.parquet"))) == 1


def test_a_hundred_kills_lose_nothing(tmp_path: Path) -> None:
    def write(version: int) -> str:
        query = f"SELECT range AS id, {version} AS version FROM range(5000)"
        return f"INSERT INTO t {query}" if version % 2 else f"CREATE OR REPLACE TABLE t DISTRIBUTED BY (id) AS {query}"

    state = "SELECT version, count(*) FROM t GROUP BY ALL ORDER BY ALL"
    started = time.monotonic()
    old = rows(tmp_path, f"{write(0)}; {state}", 2)
    duration = time.monotonic() - started
    moments = random.Random(1)
    for version in range(1, 101):
        with subprocess.Popen(command("--data", tmp_path, "--segments", "2", "-c", write(version))) as writer:
            time.sleep(moments.uniform(0, duration * 1.2))
            writer.kill()
        new = [*(old if version % 2 else []), f"{version},5000"]
        seen = rows(tmp_path, state, 1)
        assert seen in (old, new)
        listed = json.loads((tmp_path / "t" / "_manifest.json").read_text())["files"]
        assert {path.name for path in tmp_path.rglob("*.parquet")} == {file["name"] for file in listed}
        old = seen


def test_copy_to_a_folder(tmp_path: Path) -> None:
    copy = f"COPY ({ROWS}) TO '{tmp_path}/out/' (FORMAT parquet, COMPRESSION zstd"
    count = "SELECT count(*) FROM out"
    assert rows(tmp_path, f"{copy}); {count}") == ["10000"]
    assert "not empty" in refusal(tmp_path, f"{copy})")
    assert rows(tmp_path, f"{copy}, APPEND); {count}") == ["20000"]
    assert rows(tmp_path, f"{copy}, OVERWRITE); {count}") == ["10000"]
    as_csv = f"COPY out (id) TO '{tmp_path}/text' (PER_THREAD_OUTPUT, DELIMITER ';', HEADER, FORCE_QUOTE (id))"
    assert rows(tmp_path, f"{as_csv}; SELECT sum(id) FROM text") == ["49995000"]


@pytest.mark.parametrize("segments", [1, 3])
def test_values_come_back_as_they_were_stored(tmp_path: Path, segments: int) -> None:
    rows(tmp_path, "CREATE TABLE w AS FROM (VALUES ('alexandria'), ('washington')) v(s)", segments)
    assert rows(tmp_path, "SELECT min(s), max(s) FROM w", segments) == ["alexandria,washington"]
    zeros = "SELECT ['0', '-0.0'][range % 2 + 1]::DOUBLE AS z, [z] AS zs FROM range(6000)"
    rows(tmp_path, f"CREATE TABLE z AS {zeros}", segments)
    assert rows(tmp_path, "SELECT count_if(signbit(z)), count_if(signbit(zs[1])) FROM z") == ["3000,3000"]


def test_a_table_may_be_named_distributed(tmp_path: Path) -> None:
    rows(tmp_path, "CREATE TABLE distributed (a INT, b INT) DISTRIBUTED BY (a)")
    rows(tmp_path, "INSERT INTO distributed BY NAME SELECT 2 AS b, 1 AS a")
    assert rows(tmp_path, "INSERT INTO main.distributed BY POSITION SELECT 3, 4; FROM distributed ORDER BY a") == [
        "1,2",
        "3,4",
    ]


@pytest.mark.parametrize("segments", ["1", "3"])
def test_a_bignum_of_millions_of_digits_is_stored_whole(tmp_path, segments):
    digits = "'-' || repeat('1234567890', 300000)"
    statements = f"CREATE TABLE big AS SELECT ({digits})::BIGNUM AS n; SELECT n::VARCHAR = {digits} AS same FROM big"
    assert output("--data", tmp_path, "--segments", segments, "--csv", "-c", statements).split()[-1] == "true"
