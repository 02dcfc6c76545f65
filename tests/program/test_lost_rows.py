"""No write loses rows that another statement was told are stored."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from program import PATIENCE_SECONDS, command, output, run

# The default keeps CI quick. docs/testing.md has the longer run.
RACE_SECONDS = float(os.environ.get("MERGANSER_RACE_SECONDS", "3"))
SEGMENTS = pytest.mark.parametrize("segments", ["1", "3"])


def values(data, sql, segments="1"):
    return output("--data", data, "--segments", segments, "--csv", "-c", sql).splitlines()[1:]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def paused(data, sql, segments):
    """Runs `sql`, which waits at GATE until the block ends. The process's outcome is there afterwards."""
    gate = data.parent / "gate"
    os.mkfifo(gate)
    wait = f"(SELECT count(*) FROM read_csv('{gate}', columns = {{'x': 'INT'}}, auto_detect = false, header = false))"
    arguments = command("--data", data, "--segments", segments, "-c", sql.replace("GATE", wait))
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        with gate.open("w") as pipe:
            yield process
            pipe.write("1\n")
        process.complaint = process.communicate(timeout=PATIENCE_SECONDS)[1]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "d").mkdir()
    values(tmp_path / "d", "CREATE TABLE t DISTRIBUTED BY (id) AS SELECT range AS id FROM range(100)")
    return tmp_path / "d"


@SEGMENTS
def test_a_compaction_keeps_rows_that_are_inserted_while_it_runs(data, segments):
    sql = "CREATE VIEW v AS FROM t; CREATE OR REPLACE TABLE t DISTRIBUTED BY (id) AS FROM v WHERE GATE = 1"
    with paused(data, sql, segments) as compaction:
        values(data, "INSERT INTO t VALUES (1000)")
    assert compaction.returncode == 0
    assert values(data, "SELECT count(*), max(id) FROM t") == ["101,1000"]


@SEGMENTS
@pytest.mark.parametrize(
    ("replacement", "rival"),
    [
        ("AS FROM t", "INSERT INTO t VALUES (1000)"),
        ("DISTRIBUTED BY (id) AS SELECT id, 1 AS more FROM t", "INSERT INTO t VALUES (1000)"),
        ("DISTRIBUTED BY (id) AS FROM 'DATA/t/*.parquet'", "INSERT INTO t VALUES (1000)"),
        ("DISTRIBUTED BY (id) AS FROM t", "CREATE OR REPLACE TABLE t DISTRIBUTED BY (id) AS FROM t UNION SELECT 1000"),
    ],
    ids=["other key", "other columns", "by pattern", "replaced"],
)
def test_a_replacement_that_cannot_keep_them_changes_nothing(data, segments, replacement, rival):
    sql = f"CREATE OR REPLACE TABLE t {replacement.replace('DATA', str(data))} WHERE GATE = 1"
    with paused(data, sql, segments) as compaction:
        values(data, rival)
    assert (compaction.returncode, "Run the statement again" in compaction.complaint) == (1, True)
    assert values(data, "SELECT count(*), max(id) FROM t") == ["101,1000"]


def test_writers_and_compactions_race(data):
    deadline = time.monotonic() + RACE_SECONDS

    def insert(writer):
        ids = []
        while time.monotonic() < deadline:
            ids.append(writer * 10**6 + len(ids))
            values(data, f"INSERT INTO t VALUES ({ids[-1]})", str(writer))
        return ids

    def compact(segments):
        outcomes = []
        while time.monotonic() < deadline:
            sql = "CREATE OR REPLACE TABLE t DISTRIBUTED BY (id) AS FROM t"
            outcomes.append(run("--data", data, "--segments", segments, "-c", sql))
        assert all(done.returncode == 0 or "Run the statement again" in done.stderr for done in outcomes)
        return sum(done.returncode == 0 for done in outcomes)

    with ThreadPoolExecutor(5) as pool:
        writers, compactions = pool.map(insert, [1, 2, 3]), pool.map(compact, ["1", "3"])
        acknowledged = [*range(100), *(id for ids in writers for id in ids)]
        assert sum(compactions) > 0
    assert values(data, "FROM t ORDER BY id") == list(map(str, acknowledged))


@SEGMENTS
@pytest.mark.parametrize(
    "copy",
    [
        "COPY ROWS TO 'DATA/t' (FORMAT parquet, PARTITION_BY p, OVERWRITE)",
        "COPY ROWS TO 'DATA/t' (FORMAT parquet, PARTITION_BY p, APPEND)",
        "COPY ROWS TO 'DATA' (FORMAT parquet, PARTITION_BY p, OVERWRITE)",
        "COPY ROWS TO 'DATA/../link' (FORMAT parquet, FILE_SIZE_BYTES '1MB', OVERWRITE)",
        "COPY ROWS TO 'DATA/t/_manifest.json'",
        "COPY ROWS TO 'FILE' (USE_TMP_FILE false)",
        "PREPARE c AS COPY ROWS TO 'DATA/t' (FORMAT parquet, PARTITION_BY p, OVERWRITE); EXECUTE c",
    ],
)
def test_no_copy_harms_a_stored_table(data, segments, copy):
    (data.parent / "link").symlink_to(data / "t")
    before = contents(data)
    sql = copy.replace("ROWS", "(SELECT 1 AS id, 2 AS p)").replace("DATA", str(data))
    done = run("--segments", segments, "-c", sql.replace("'FILE'", f"'{next(data.glob('t/*.parquet'))}'"))
    assert (done.returncode, "a stored table" in done.stderr) == (1, True)
    assert contents(data) == before


@SEGMENTS
@pytest.mark.parametrize("option", ["APPEND", "OVERWRITE", "COMPRESSION zstd"])
def test_a_copy_to_a_dropped_table_outlives_its_last_reader(data, segments, option):
    with paused(data, "FROM t WHERE GATE = 1", segments) as reader:
        values(data, f"DROP TABLE t; COPY (SELECT 7 AS x) TO '{data}/t/' (FORMAT parquet, {option})", segments)
        assert values(data, "FROM t") == ["7"]
    assert reader.returncode == 0
    assert values(data, "FROM t") == ["7"]
    assert len(contents(data / "t")) == 1


@pytest.mark.parametrize("layout", ["PER_THREAD_OUTPUT", "PARTITION_BY writer"])
def test_of_overwrites_at_once_one_output_stays(tmp_path, layout):
    def overwrite(writer):
        rows = f"SELECT {writer} AS writer, * FROM range(90)"
        copy = f"COPY ({rows}) TO '{tmp_path}/t' (FORMAT parquet, {layout}, OVERWRITE);"
        output("--segments", "3", "-c", copy * 5)

    for _ in range(4):
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(overwrite, range(3)))
        assert values(tmp_path, "SELECT count(*), count(DISTINCT writer) FROM t") == ["90,1"]


@SEGMENTS
def test_a_partitioned_overwrite_may_read_its_folder_and_changes_nothing_if_it_fails(tmp_path, segments):
    target = f"TO '{tmp_path}/t' (FORMAT parquet, PARTITION_BY p, OVERWRITE, RETURN_FILES)"
    values(tmp_path, f"COPY (SELECT range AS id, id % 3 AS p FROM range(90)) {target}")
    (written,) = values(tmp_path, f"COPY (FROM t WHERE p = 1) {target}", segments)
    assert written == f"30,['{tmp_path}/t/p=1/data_0.parquet']"
    assert run("--data", tmp_path, "-c", f"COPY (SELECT error('planted') AS id, p FROM t) {target}").returncode == 1
    assert values(tmp_path, "SELECT count(*) FROM t") == ["30"]
    assert [path.name for path in tmp_path.rglob("*")] == ["t", "p=1", "data_0.parquet"]


def test_replacing_a_file_leaves_its_neighbours(tmp_path):
    for name in ("a.csv", "tmp_a.csv"):
        (tmp_path / name).write_text("n\n1\n")
    output("-c", f"COPY (SELECT 2 AS n) TO '{tmp_path}/a.csv'")
    assert contents(tmp_path) == {tmp_path / "a.csv": b"n\n2\n", tmp_path / "tmp_a.csv": b"n\n1\n"}
