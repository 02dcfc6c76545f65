"""The files of tests/cases. See docs/testing.md for their form."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pytest

import merganser

FOLDER = Path(__file__).resolve().parents[1] / "cases"
NAMES = sorted(file.stem for file in FOLDER.glob("*.sql"))
FILES_PER_TABLE = 5

# Each motion forced, and each then corrected by rules that act at any size.
STRATEGIES = [
    f"SET planned_motion = '{motion}'; SET adaptive_join = '{adaptive}'; SET switch_min_saving_ms = 0"
    for motion in ("broadcast", "redistribute")
    for adaptive in ("off", "on")
]


@dataclass
class Case:
    tables: dict[str, str]
    query: str
    kind: str  # "", "ordered" or "error"


def read(name: str) -> Case:
    head, kind, query = re.split(r"^-- query ?(\w*)\n", (FOLDER / f"{name}.sql").read_text(), flags=re.MULTILINE)
    parts = re.split(r"^-- table: (\w+)\n", head, flags=re.MULTILINE)[1:]
    return Case(dict(zip(parts[::2], parts[1::2], strict=True)), query, kind)


def _write_table(reference: duckdb.DuckDBPyConnection, select: str, folder: Path) -> None:
    folder.mkdir()
    reference.execute(f"CREATE OR REPLACE TEMP TABLE staged AS {select}")
    (count,) = reference.execute("SELECT count(*) FROM staged").fetchone()
    for part in range(FILES_PER_TABLE):
        first, end = (count * bound // FILES_PER_TABLE for bound in (part, part + 1))
        reference.sql(f"FROM staged WHERE rowid >= {first} AND rowid < {end}").to_parquet(
            str(folder / f"{part}.parquet")
        )


def _comparable(rows: list[tuple[Any, ...]], kind: str) -> object:
    """As text, since NaN differs from itself and lists cannot be hashed."""
    texts = [repr([f"{value + 0.0:.9g}" if isinstance(value, float) else str(value) for value in row]) for row in rows]
    return texts if kind == "ordered" else Counter(texts)


def check(name: str, connection: merganser.Connection, folder: Path) -> None:
    case = read(name)
    reference = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    for table, select in case.tables.items():
        _write_table(reference, select, folder / table)
        for engine in (reference, connection):
            engine.execute(f"CREATE OR REPLACE VIEW {table} AS FROM '{folder / table}/*.parquet'")
    if case.kind == "error":
        with pytest.raises(duckdb.Error) as expected_error:
            reference.execute(case.query).fetchall()
        cause = str(expected_error.value).partition(": ")[2][:30]
        with pytest.raises(merganser.DatabaseError, match=re.escape(cause)):
            connection.execute(case.query)
        return
    expected = _comparable(reference.execute(case.query).fetchall(), case.kind)
    for strategy in STRATEGIES:
        connection.execute(strategy)
        assert _comparable(connection.sql(case.query).fetchall(), case.kind) == expected, strategy
