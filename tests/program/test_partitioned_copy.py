"""COPY … PARTITION_BY is written by all segments, into the files that DuckDB alone would write."""

import json
from pathlib import Path

import duckdb
import pytest
from program import output, run

ROWS = """SELECT range AS id, nullif(range % 40, 3) AS "the day",
['a/b', 'it''s', 'NULL', NULL][1 + range % 7 % 4] AS kind
FROM range(30000)"""


def contents(folder: Path) -> dict[str, list]:
    """DuckDB keeps no order within a partition."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {
        str(path.relative_to(folder)): duckdb.execute("FROM query_table(?) ORDER BY id", [str(path)]).fetchall()
        for path in files
    }


@pytest.mark.parametrize(
    "options",
    [
        'FORMAT parquet, PARTITION_BY ("the day")',
        "FORMAT csv, PARTITION_BY (kind, 'THE DAY'), WRITE_PARTITION_COLUMNS, FILENAME_PATTERN 'rows_{i}'",
    ],
)
def test_files_and_their_rows_are_duckdbs(tmp_path: Path, options: str) -> None:
    profile = tmp_path / "profile.json"
    statement = f"COPY ({ROWS}) TO '{tmp_path}/ours' ({options})"
    output("--segments", "3", "--profile", profile, "-c", statement)
    duckdb.connect(config={"threads": 1}).execute(statement.replace("/ours", "/theirs"))
    assert contents(tmp_path / "ours") == contents(tmp_path / "theirs")
    files = json.loads(profile.read_text())["stages"][-1]
    assert (files["purpose"], all(files["rows_per_segment"])) == ("files", True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ours", "profile.json", "theirs"]


def test_a_folder_with_files_needs_an_option(tmp_path: Path) -> None:
    def copy(option: str, rows: str = ROWS) -> int:
        return run(
            "--segments", "3", "-c", f"COPY ({rows}) TO '{tmp_path}/t' (FORMAT parquet, PARTITION_BY kind{option})"
        ).returncode

    def count() -> int:
        return duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/t/*/*.parquet'").fetchone()[0]

    assert (copy(""), copy(""), count()) == (0, 1, 30000)
    assert (copy(", OVERWRITE_OR_IGNORE"), count()) == (0, 30000)
    assert (copy(", APPEND"), count()) == (0, 60000)
    assert (copy(", OVERWRITE", f"SELECT *, if(id < 29000, '1', 'x')::INTEGER FROM ({ROWS})"), count()) == (1, 60000)
    assert (copy(", OVERWRITE"), count()) == (0, 30000)
    assert (copy(", OVERWRITE", f"{ROWS} WHERE hash(range) = 1"), list((tmp_path / "t").iterdir())) == (0, [])
