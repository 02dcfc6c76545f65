"""TPC-H and TPC-DS: data from tpcgen-cli, and query texts from DuckDB's source."""

from __future__ import annotations

import shutil
from pathlib import Path

from devtool import cache, toolchain
from devtool.process import run

QUERY_FOLDERS = {"tpch": "extension/tpch/dbgen/queries", "tpcds": "extension/tpcds/dsdgen/queries"}

# Small row groups give every segment a share of even these small files.
TEST_DATA_OPTIONS = ["--scale-factor=0.03", "--row-group-bytes=512KB"]


def query_files(suite: str) -> dict[str, Path]:
    """The suite's queries by two-digit number."""
    folder = toolchain.duckdb_source() / QUERY_FOLDERS[suite]
    return {file.stem.lstrip("q"): file for file in sorted(folder.glob("*.sql"))}


def generator_version() -> str:
    return toolchain.pins("python-tools")["tpcgen-cli"]


def generate(suite: str, options: list[str], folder: Path) -> None:
    run([toolchain.python_tools() / "tpcgen-cli", suite, "parquet", *options, "--output-dir", folder], quiet=True)


def data(suite: str, scale: float) -> Path:
    name = f"data/{suite}-{scale:g}-{cache.digest(generator_version())}"
    return cache.ensure(name, lambda folder: generate(suite, [f"--scale-factor={scale:g}"], folder))


def test_folder() -> Path:
    """Holds SUITE/data/TABLE.parquet and SUITE/queries/NN.sql for both suites."""

    def fill(folder: Path) -> None:
        for suite in QUERY_FOLDERS:
            queries = folder / suite / "queries"
            queries.mkdir(parents=True)
            for number, file in query_files(suite).items():
                shutil.copyfile(file, queries / f"{number}.sql")
            generate(suite, TEST_DATA_OPTIONS, folder / suite / "data")

    key = cache.digest(generator_version(), toolchain.pins("duckdb-source"), TEST_DATA_OPTIONS)
    return cache.ensure(f"data/tpc-tests-{key}", fill)
