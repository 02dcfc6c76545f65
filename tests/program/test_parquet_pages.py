"""Parquet as other writers lay it out gives DuckDB's rows, under filters and from the middle of a row group."""

import json
import random
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from program import output, run

TABLE = """
SELECT i AS id,
       nullif(hash(i, 1) % 7, 0)::INTEGER AS few,
       CASE WHEN i // 3000 % 3 > 0 THEN (hash(i, 2) >> 1)::BIGINT END AS many,
       nullif(hash(i, 3) % 900, 5)::DOUBLE / 7 AS real,
       (i % 50)::FLOAT AS single,
       (hash(i, 4) % 100000 / 100)::DECIMAL(12, 2) AS price,
       DATE '2020-01-01' + (i // 13)::INTEGER AS day,
       TIMESTAMP '2020-01-01' + to_microseconds(i * 1000003) AS moment,
       CASE WHEN i % 11 > 0 THEN ['', 'a', 'Zoë', 'a text too long to be inlined'][1 + i % 4] END AS label,
       CASE WHEN i % 5 > 0 THEN repeat(md5(i::VARCHAR), 1 + i % 5)[:i % 150] END AS text,
       NULL::BIGINT AS nothing, (i % 100)::SMALLINT AS small, [i, NULL] AS list,
       CASE WHEN i % 9 > 0 THEN hash(i, 5) % 3 = 0 OR i // 700 % 4 = 1 END AS flag,
       (((hash(i, 6) % 2000)::BIGINT - 1000) * 10::HUGEINT ** (i % 20))::DECIMAL(30, 4) AS huge,
       ((i % 1999 - 999) / 10)::DECIMAL(4, 1) AS tiny, (hash(i, 7)::HUGEINT - 9223372036854775808)::BIGINT AS signed,
       CASE WHEN i % 13 > 0 THEN md5((i % 9000)::VARCHAR)::UUID END AS uuid
FROM range(30000) t(i)"""
CONDITIONS = [
    "true",
    "few = 3",
    "few IS NULL AND label IS NOT NULL",
    "few IN (1, 5) AND price < 400 AND small > 20",
    "label LIKE 'Z%' AND text > '8'",
    "label IS NULL OR label = 'a'",
    "many > 4000000000000000000 AND real BETWEEN 10 AND 90",
    "flag AND huge < 0 AND tiny BETWEEN -50 AND 3",
    "uuid > '7fffffff-0000-0000-0000-000000000000' AND uuid < '90000000-0000-0000-0000-000000000000'",
    "id % 7000 = 6999",
    "id BETWEEN 12345 AND 12400 AND day > '2020-01-05'",
    "id IN (3, 20999, 21000, 25001) AND moment > '2020-01-01 00:00:10'",
    "text >= 'ff' OR text = ''",
    "id IN (SELECT range * 4001 FROM range(8))",
    "few IN (SELECT range FROM range(3)) AND text IN (SELECT md5(range::VARCHAR) FROM range(9000))",
]
LAYOUTS = {
    "usual": {},
    "version 2 pages": {"data_page_version": "2.0", "compression": "zstd"},
    "tiny pages": {"data_page_size": 300, "write_batch_size": 37},
    "a dictionary that overflows": {"dictionary_pagesize_limit": 2000, "data_page_size": 5000, "write_batch_size": 90},
    "no dictionary": {
        "use_dictionary": False,
        "compression": "none",
        "data_page_version": "2.0",
        "data_page_size": 9000,
    },
    "a page index": {"write_page_index": True, "data_page_size": 700, "write_batch_size": 110},
    "another codec": {"compression": "gzip"},
    "LZ4": {"compression": "lz4"},
    "decimals as bytes": {"store_decimal_as_integer": False},
    "plain decimals as bytes": {"store_decimal_as_integer": False, "use_dictionary": False, "data_page_size": 3000},
    "deltas": {
        "use_dictionary": False,
        "data_page_size": 9000,
        "column_encoding": dict.fromkeys(["id", "few", "many", "day", "nothing", "signed"], "DELTA_BINARY_PACKED")
        | {"text": "DELTA_BYTE_ARRAY", "label": "DELTA_LENGTH_BYTE_ARRAY", "flag": "RLE"},
    },
    "split bytes": {
        "use_dictionary": False,
        "data_page_version": "2.0",
        "column_encoding": dict.fromkeys(["real", "single"], "BYTE_STREAM_SPLIT"),
    },
}


def write(path: Path, **layout) -> None:
    rows = duckdb.connect(config={"arrow_lossless_conversion": True}).sql(TABLE).to_arrow_table()
    rows = rows.set_column(rows.schema.get_field_index("flag"), "flag", rows["flag"].cast("int8").cast("bool"))
    required = rows.schema.set(0, rows.schema.field(0).with_nullable(False))
    pq.write_table(rows.cast(required), path, row_group_size=21000, **{"store_decimal_as_integer": True} | layout)


def checksum(path: Path, condition: str) -> str:
    return f"SELECT count(*) AS n, coalesce(sum(hash(t::VARCHAR)), 0) AS sum FROM '{path}' t WHERE {condition};"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_gives_duckdbs_rows(tmp_path: Path, layout: str) -> None:
    path = tmp_path / "t.parquet"
    write(path, **LAYOUTS[layout])
    queries = [checksum(path, condition) for condition in CONDITIONS]
    expected = [duckdb.sql(query).fetchone() for query in queries]
    assert all(count > 0 for count, _ in expected)
    shown = output("--segments", "3", "--csv", "-c", "".join(queries)).splitlines()[1::2]
    assert shown == [f"{count},{total}" for count, total in expected]


def test_text_that_is_not_utf8_gets_duckdbs_message(tmp_path: Path) -> None:
    path = tmp_path / "t.parquet"
    write(path, compression="none", write_statistics=False)
    path.write_bytes(path.read_bytes().replace("Zoë".encode(), b"Zo\xff\xff"))
    done = run("--segments", "2", "-c", checksum(path, "true"))
    assert done.returncode == 1
    assert "not valid UTF8" in done.stderr


@pytest.mark.parametrize(
    "layout", [{"compression": "none"}, {}, LAYOUTS["LZ4"], LAYOUTS["deltas"] | {"compression": "none"}]
)
def test_a_damaged_page_is_named_and_never_crashes(tmp_path: Path, layout: dict) -> None:
    path = tmp_path / "t.parquet"
    rows = duckdb.sql(f"SELECT few, many, label, flag, text FROM ({TABLE}) LIMIT 4000").to_arrow_table()
    pq.write_table(rows, path, **layout | {"data_page_size": 200, "write_batch_size": 50})
    sound = path.read_bytes()
    pages_end = len(sound) - 8 - pq.read_metadata(path).serialized_size
    dice = random.Random(1)
    runs = []
    for _ in range(20):
        damaged = bytearray(sound)
        for _ in range(6):
            damaged[dice.randrange(4, pages_end)] = dice.randrange(256)
        path.write_bytes(damaged)
        runs.append(run("--segments", "2", "-c", checksum(path, "true")))
    assert any('t.parquet" has a damaged page in column' in done.stderr for done in runs)
    assert {done.returncode for done in runs} <= {0, 1}


@pytest.mark.parametrize("column", ["id", "list"], ids=["our decoder", "DuckDB's"])
@pytest.mark.parametrize("query", ["SELECT sum(hash({})) FROM '{}'", "SELECT {} FROM '{}'"], ids=["staged", "plain"])
def test_a_page_that_fails_its_checksum_is_named(tmp_path: Path, column: str, query: str) -> None:
    path = tmp_path / "t.parquet"
    rows = duckdb.sql(f"SELECT {column} FROM ({TABLE})").to_arrow_table()
    pq.write_table(rows, path, compression="none", use_dictionary=False, write_page_checksum=True)
    output("--csv", "-c", query.format(column, path))
    path.write_bytes(path.read_bytes().replace((12345).to_bytes(8, "little"), (54321).to_bytes(8, "little")))
    for segments in ("1", "3"):
        done = run("--segments", segments, "--csv", "-c", query.format(column, path))
        assert (done.returncode, f'has a damaged page in column "{column}"' in done.stderr) == (1, True)


@pytest.mark.parametrize("segments", ["1", "3"])
def test_a_file_that_is_rewritten_at_once_at_the_same_size_is_read_anew(tmp_path: Path, segments: str) -> None:
    path = tmp_path / "t.parquet"
    script = "".join(
        f"COPY (SELECT {n} AS n) TO '{path}' (USE_TMP_FILE false); SELECT max(n), sum(n) FROM '{path}' WHERE n = {n};"
        for n in range(1, 30)
    )
    shown = output("--segments", segments, "--csv", "-c", script).splitlines()
    assert [line for line in shown if "," in line and "max" not in line] == [f"{n},{n}" for n in range(1, 30)]


@pytest.mark.parametrize(
    "condition",
    ["id = 29000", "starts_with(code, 'a long prefix 129000')", "id IN (SELECT 29000 + range * 5000 FROM range(2))"],
)
def test_never_unpacks_a_page_that_the_page_index_rules_out(tmp_path: Path, condition: str) -> None:
    path = tmp_path / "t.parquet"
    rows = duckdb.sql("SELECT i AS id, 'a long prefix ' || 100000 + i AS code FROM range(30000) t(i)").to_arrow_table()
    layout = {"use_dictionary": False, "compression": "none", "data_page_size": 4000, "write_page_checksum": True}
    pq.write_table(rows, path, write_page_index=True, **layout)
    damaged = path.read_bytes().replace(b"prefix 115000", b"prefix ?15000")
    path.write_bytes(damaged.replace((15000).to_bytes(8, "little"), bytes(8)))

    assert run("-c", f"SELECT max(code), sum(id) FROM '{path}'").returncode != 0
    shown = output("--csv", "-c", f"SELECT max(code), sum(id) FROM '{path}' WHERE {condition}")
    assert shown.splitlines()[1] == "a long prefix 129000,29000"


def test_keeps_the_pages_of_a_column_that_is_scanned_twice_only_for_that_statement(tmp_path: Path) -> None:
    path = tmp_path / "t.parquet"
    script = ""
    for step in (3, 5):
        script += f"COPY (SELECT {step} * i AS n FROM range(300000) t(i)) TO '{path}';"
        script += f"SELECT sum(n) AS total FROM '{path}' WHERE n > (SELECT avg(n) FROM '{path}');"
    shown = output("--csv", "--profile", str(tmp_path / "p.json"), "-c", script).splitlines()
    assert [shown[i + 1] for i, line in enumerate(shown) if line == "total"] == [
        str(step * sum(range(150000, 300000))) for step in (3, 5)
    ]
    kept = json.loads((tmp_path / "p.json").read_text().splitlines()[-1])["peak_memory_bytes"][0]
    assert kept >= 16 << 20
