"""Runs each file of tests/reports/wrong, which states its right rows. No DuckDB is asked, as it may be wrong too."""

import contextlib
import re
import subprocess
import sys

import duckdb
import pytest
from program import ROOT, output

CASES = sorted((ROOT / "tests" / "reports" / "wrong").glob("*.sql"))
MARKER = re.compile(r"^-- (files|python|query|expect|folders)(?::|$)", re.MULTILINE)
LAYOUTS = [("--segments", "1"), ("--adaptive", "--segments", "1"), ("--adaptive", "--segments", "3")]


def read_blocks(case):
    parts = MARKER.split(case.read_text(encoding="utf-8"))[1:]
    return {name: text.strip("\n") for name, text in zip(parts[::2], parts[1::2], strict=True)}


def make_files(blocks, folder):
    for name in blocks.get("folders", "").split():
        (folder / name).mkdir(parents=True)
    if "files" in blocks:
        with duckdb.connect() as connection:
            connection.execute(blocks["files"])
    if "python" in blocks:
        subprocess.run([sys.executable, "-c", blocks["python"]], check=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_gives_its_right_rows(case, tmp_path):
    blocks = read_blocks(case)
    with contextlib.chdir(tmp_path):
        make_files(blocks, tmp_path)
        for layout in LAYOUTS:
            rows = output(*layout, "--data", tmp_path, "--csv", "-c", blocks["query"]).splitlines()[1:]
            assert rows == blocks["expect"].splitlines(), layout
