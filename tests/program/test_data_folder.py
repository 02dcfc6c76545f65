"""Files as people save them give the clean file's rows, or a message that names the file and the cause."""

import gzip
from pathlib import Path

import pytest
from program import output, run

CSV = 'id,name,amount,day\n1,Zoë,1.5,2024-01-31\n2,"Lee, Ann",20.25,2024-02-01\n3,Bo,-3.75,2024-03-15\n'
HEADER, _, BODY = CSV.partition("\n")
SEMICOLONS = CSV.replace(",", ";").replace("Lee;", "Lee,")
RECORDS = [
    '{"id": 1, "name": "Zoë", "amount": 1.5, "day": "2024-01-31"}',
    '{"id": 2, "name": "Lee, Ann", "amount": 20.25, "day": "2024-02-01"}',
    '{"id": 3, "name": "Bo", "amount": -3.75, "day": "2024-03-15"}',
]
JSON_LINES = "\n".join(RECORDS) + "\n"
# The arithmetic fails on a column that was read as text.
QUERY = "SELECT id + 0 AS id, name, amount + 0 AS amount, day + 0 AS day FROM t ORDER BY id"

Files = dict[str, str | bytes]

READABLE: dict[str, Files] = {
    "clean": {"t.csv": CSV},
    "semicolons": {"t.csv": SEMICOLONS},
    "decimal commas": {"t.csv": SEMICOLONS.replace(".", ",")},
    "tabs": {"t.tsv": SEMICOLONS.replace(";", "\t")},
    "spaces after commas": {"t.csv": SEMICOLONS.replace(";", ", ")},
    "spaces after some commas": {"t.csv": SEMICOLONS.replace(";", ", ").replace(', "', ',"')},
    "byte-order mark": {"t.csv": "\ufeff" + CSV},
    "crlf": {"t.csv": CSV.replace("\n", "\r\n")},
    "cr": {"t.csv": CSV.replace("\n", "\r")},
    "mixed line ends": {"t.csv": CSV.replace("\n", "\r\n", 2)},
    "utf-16": {"t.csv": ("\ufeff" + CSV.replace("\n", "\r\n")).encode("utf-16-le")},
    "blank lines": {"t.csv": "\n" + CSV.replace("\n2", "\n\n2") + "\n\n"},
    "blank rows": {"t.csv": CSV.replace("\n2", "\n,,,\n2") + ",,,\n"},
    "line of spaces": {"t.csv": CSV.replace("\n2", "\n   \n2")},
    "title": {"t.csv": "Sales report\n" + CSV},
    "title with crlf": {"t.csv": ("\ufeffSales, 2024\n\n" + CSV).replace("\n", "\r\n")},
    "padded title": {"t.csv": "Sales,,,\nExported:,Monday,,\n,,,\n" + CSV},
    "excel's sep line": {"t.csv": "sep=;\n" + SEMICOLONS},
    "delimiter at line ends": {"t.csv": CSV.replace("\n", ",\n")},
    "gzip in capitals": {"T.CSV.GZ": gzip.compress(CSV.encode())},
    "csv parts saved differently": {
        "t/a[1].csv": "\n".join(CSV.splitlines()[:3]),
        "t/a1.csv.gz": gzip.compress(b"day;amount;name;id\n2024-03-15;-3.75;Bo;3\n"),
        "t/header only.csv": HEADER + "\n",
        "t/empty.csv": "",
        "t/_SUCCESS": "",
        "t/.a1.csv.crc": "x",
        "t/_temporary/0.csv": CSV,
    },
    "json array": {"t.json": "[\n" + ",\n".join(RECORDS) + "\n]"},
    "json lines": {"t.JSONL": JSON_LINES},
    "json with a byte-order mark": {"t.json": "\ufeff" + JSON_LINES},
    "json parts": {
        "t/a.json": "\n".join(RECORDS[:2]),
        "t/b.ndjson.gz": gzip.compress(RECORDS[2].encode()),
        "t/c.json": "[]",
    },
}

REFUSED: dict[str, tuple[Files, str]] = {
    "empty": ({"t.csv": ""}, "is empty"),
    "blank": ({"t.csv": "\n\n"}, "is blank"),
    "ragged": ({"t.csv": CSV + "4,Cy\n"}, "Line 5"),
    "header one short": ({"t.csv": "id,name,amount\n" + BODY}, "field(s)"),
    "latin-1": ({"t.csv": CSV.encode("latin-1")}, "not UTF-8"),
    "big-endian": ({"t.csv": CSV.encode("utf-16-be")}, "UTF-16"),
    "day or month": ({"t.csv": "id,day\n1,01/02/2024\n2,03/04/2024\n"}, "day or the month"),
    "totals": ({"t.csv": CSV + "Total,,18,\n"}, "totals"),
    "units": ({"t.csv": f"{HEADER}\nno,,EUR,\n{BODY}"}, "second header"),
    "one unit": ({"t.csv": f"{HEADER}\n,,EUR,\n{BODY}"}, "second header"),
    "two files of one name": ({"t.csv": CSV, "t.json": JSON_LINES}, "Rename"),
    "two formats": ({"t/a.csv": CSV, "t/b.json": JSON_LINES}, "one format"),
    "delta table": ({"t/inner/_delta_log/0.json": "{}"}, "Delta"),
    "not parquet": ({"t.parquet": CSV}, "magic"),
    "broken json": ({"t.json": JSON_LINES + "{oops"}, "Malformed"),
}


def save(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def rows(folder: Path, sql: str, segments: int = 3) -> list[str]:
    return output("--data", folder, "--segments", str(segments), "--csv", "-c", sql).splitlines()


@pytest.mark.parametrize("segments", [1, 3])
@pytest.mark.parametrize("case", READABLE)
def test_gives_the_clean_rows(tmp_path: Path, case: str, segments: int) -> None:
    data = tmp_path / "it's [my] data*"
    save(data, READABLE[case])
    count = "SELECT count(*) AS columns FROM (DESCRIBE t)"
    assert rows(data, f"{QUERY}; {count}", segments) == [*CSV.splitlines(), "columns", "4"]


@pytest.mark.parametrize("case", REFUSED)
def test_a_doubtful_file_is_named_and_stops_nothing_else(tmp_path: Path, case: str) -> None:
    files, cause = REFUSED[case]
    save(tmp_path, {**files, "good.csv": "a\n1\n"})
    done = run("--data", tmp_path, "-c", "FROM t")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert str(tmp_path / "t") in done.stderr
    listing = "FROM good; SHOW TABLES; SELECT column_name FROM information_schema.columns"
    assert rows(tmp_path, listing) == ["a", "1", "name", "good", "t", "column_name", "a"]


def test_a_fraction_beyond_the_sample_is_not_rounded(tmp_path: Path) -> None:
    whole = "n,s\n" + "1,x\n" * 300_000 + ",x\n"
    save(tmp_path, {"whole.csv": whole, "t.csv": whole + "1.5,x\n"})
    assert rows(tmp_path, "SELECT sum(n) AS n FROM whole") == ["n", "300000"]
    done = run("--data", tmp_path, "-c", "SELECT sum(n) FROM t")
    assert done.returncode == 1
    assert "t.csv" in done.stderr
    assert "1.5" in done.stderr


def test_text_keeps_its_line_breaks_hashes_and_quotes(tmp_path: Path) -> None:
    save(tmp_path, {'a "b" c.csv': 's,n\n"x\n\ny ""z""",1\n#not a comment,2\n'})
    sql = 'SELECT length(s) AS size FROM "a ""b"" c" ORDER BY n'
    assert rows(tmp_path, sql) == ["size", "8", "14"]


def test_parquet_files_may_differ_in_order_and_width(tmp_path: Path) -> None:
    (tmp_path / "t.parquet").mkdir()
    save(tmp_path, {"t.parquet/empty.parquet": ""})
    parts = ["SELECT 1::INT a, 2::INT b", "SELECT 2.5::DOUBLE b, 5000000000 a"]
    for number, part in enumerate(parts):
        output("-c", f"COPY ({part}) TO '{tmp_path}/t.parquet/{number}.parquet'")
    assert rows(tmp_path, "FROM t ORDER BY a") == ["a,b", "1,2.0", "5000000000,2.5"]


@pytest.mark.parametrize("file_format", ["parquet", "csv"])
def test_hive_folders_become_columns(tmp_path: Path, file_format: str) -> None:
    query = "SELECT range AS n, range % 3 AS part FROM range(9)"
    output("-c", f"COPY ({query}) TO '{tmp_path}/t' (FORMAT {file_format}, PARTITION_BY part)")
    assert rows(tmp_path, "SELECT sum(n) AS n FROM t WHERE part = 1") == ["n", "12"]


def test_each_statement_sees_the_files_as_they_are(tmp_path: Path) -> None:
    script = f"""
        COPY (SELECT 1 AS a) TO '{tmp_path}/t.csv'; PREPARE p AS FROM t; EXECUTE p;
        COPY (SELECT 'one' AS b, 2 AS c) TO '{tmp_path}/t.csv'; EXECUTE p"""
    assert rows(tmp_path, script) == ["a", "1", "b,c", "one,2"]


def test_a_view_hides_a_table_until_it_is_dropped(tmp_path: Path) -> None:
    save(tmp_path, {"t.csv": "a\n1\n"})
    script = "CREATE OR REPLACE VIEW t AS SELECT 2 AS a; FROM t; DROP VIEW t; FROM main.t"
    assert rows(tmp_path, script) == ["a", "2", "a", "1"]


STORED = "CREATE TABLE s (k INT NOT NULL, v TEXT, d INTERVAL NOT NULL) DISTRIBUTED BY (v, K);"
DESCRIBED = ["k,INTEGER,NO,DISTRIBUTED,,", "v,VARCHAR,YES,DISTRIBUTED,,", "d,INTERVAL,NO,,,"]


def test_listings_show_a_stored_tables_constraints(tmp_path: Path) -> None:
    save(tmp_path, {"t.csv": "k\n1\n"})
    rows(tmp_path, STORED)
    listing = "SELECT table_name, column_name, is_nullable FROM information_schema.columns ORDER BY ALL"
    assert rows(tmp_path, listing)[1:] == ["s,d,NO", "s,k,NO", "s,v,YES", "t,k,YES"]
    assert rows(tmp_path, "FROM pragma_show('s')")[1:] == DESCRIBED
    assert rows(tmp_path, "SELECT name FROM pragma_table_info('s') WHERE \"notnull\"") == ["name", "k", "d"]


@pytest.mark.parametrize("segments", [1, 3])
def test_describe_shows_a_stored_tables_constraints(tmp_path: Path, segments: int) -> None:
    rows(tmp_path, STORED)
    for sql in ["DESCRIBE s", "SHOW main.S", "DESCRIBE FROM s", "WITH d AS (FROM (DESCRIBE s)) FROM d"]:
        assert rows(tmp_path, sql, segments) == ["column_name,column_type,null,key,default,extra", *DESCRIBED]
    for sql in ["DESCRIBE SELECT nullif(k, 0) AS k FROM s", "WITH s AS (SELECT 1 AS k) FROM (DESCRIBE s)"]:
        assert rows(tmp_path, sql, segments)[1:] == ["k,INTEGER,YES,,,"]
