"""Files on S3, against a MinIO on loopback."""

import json
from collections.abc import Iterator
from pathlib import Path

import program
import pytest
from object_store import SECRET, create_secret, minio
from program import output, run

from devtool import toolchain

JOIN = "SELECT count(*), sum(a.i) FROM 's3://tables/a/*/*.parquet' a JOIN 's3://tables/b.parquet' b USING (i)"


@pytest.fixture(scope="module")
def port(tmp_path_factory: pytest.TempPathFactory) -> Iterator[int]:
    """Of a server with the tables of JOIN. Meanwhile the program has httpfs, and no proxy or other credentials."""
    tools = toolchain.conda_environment("object-store")
    (httpfs,) = tools.glob("duckdb/extensions/*/*/httpfs.duckdb_extension")
    folder = tmp_path_factory.mktemp("minio")
    with minio(folder) as number, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in program.ENVIRONMENT if name.startswith("AWS_") or "proxy" in name.lower()]:
            patch.delitem(program.ENVIRONMENT, name)
        patch.setitem(program.ENVIRONMENT, "HOME", str(folder))
        patch.setitem(program.ENVIRONMENT, "MERGANSER_EXTENSIONS", str(httpfs))
        tables = """
            COPY (SELECT i, i % 4 AS part FROM range(100000) t(i))
                TO 's3://tables/a' (FORMAT parquet, PARTITION_BY part);
            COPY (FROM range(100) t(i)) TO 's3://tables/b.parquet'"""
        output("-c", create_secret(number) + tables)
        yield number


@pytest.mark.parametrize(("arguments", "ranks"), [(["--segments", "2"], 0), ([], 2)])
def test_every_segment_reads_and_the_profile_has_no_secret(
    port: int, tmp_path: Path, arguments: list[str], ranks: int
) -> None:
    profile = tmp_path / "profile.json"
    shown = output(
        *arguments, "--adaptive", "--csv", "--profile", profile, "-c", create_secret(port) + JOIN, ranks=ranks
    )
    assert shown.splitlines()[-1] == "100,4950"
    assert SECRET not in shown + profile.read_text()
    query = json.loads(profile.read_text().splitlines()[-1])
    assert query["single_segment_operators"] == []
    assert all(query["joins"][0]["input_rows_per_segment"])


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize(("arguments", "ranks"), [(["--segments", "1"], 0), (["--segments", "3"], 0), ([], 2)])
def test_segments_read_text_files(port: int, kind: str, arguments: list[str], ranks: int) -> None:
    copies = "".join(f"COPY (FROM range(100) t(i)) TO 's3://tables/text/{n}.{kind}';" for n in range(3))
    query = f"SELECT count(*), sum(i) FROM 's3://tables/text/*.{kind}' JOIN 's3://tables/text/0.{kind}' USING (i)"
    shown = output(*arguments, "--csv", "-c", create_secret(port) + copies + query, ranks=ranks)
    assert shown.splitlines()[-1] == "300,14850"


def test_a_refused_secret_is_not_in_the_error(port: int) -> None:
    done = run("--segments", "2", "-c", create_secret(port, "a-wrong-one") + JOIN)
    assert done.returncode == 1
    assert "403" in done.stderr
    assert "a-wrong-one" not in done.stdout + done.stderr


@pytest.mark.usefixtures("port")
def test_sql_still_cannot_allow_unsigned_extensions() -> None:
    assert output("--csv", "-c", "SELECT current_setting('allow_unsigned_extensions')").endswith("\nfalse\n")
    assert run("-c", "SET allow_unsigned_extensions = true").returncode == 1


def test_a_missing_extension_is_named(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setitem(program.ENVIRONMENT, "MERGANSER_EXTENSIONS", str(tmp_path / "gone.duckdb_extension"))
    done = run("-c", "SELECT 1")
    assert done.returncode == 1
    assert "MERGANSER_EXTENSIONS" in done.stderr
    assert "gone.duckdb_extension" in done.stderr
