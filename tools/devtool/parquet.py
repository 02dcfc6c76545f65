"""Writes a query's rows as a folder of Parquet files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def write_table(query: str, folder: Path, files: int) -> None:
    """Keeps the rows' order: each file holds the next stretch of them."""
    folder.mkdir(parents=True)
    with TemporaryDirectory(dir=folder) as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
        # DuckDB's default would leave too little memory for any other program.
        connection.execute("SET enable_progress_bar = false; SET memory_limit = '4GB'")
        [(rows,)] = connection.execute(f"CREATE TABLE result AS {query}").fetchall()
        for part in range(files):
            stretch = f"rowid >= {rows * part // files} AND rowid < {rows * (part + 1) // files}"
            target = literal(folder / f"part-{part:03}.parquet")
            connection.execute(f"COPY (FROM result WHERE {stretch}) TO {target} (FORMAT parquet)")
