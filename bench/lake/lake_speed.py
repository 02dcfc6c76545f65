"""Usage: ./dev lake [formats] [object_store]. TPC-H as lake tables and from S3. docs/performance.md has the figures."""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import extensions
import pyarrow.fs
import pyarrow.parquet as pq
from deletes import add_deletion_vectors, add_position_deletes, iceberg_catalog
from deltalake import convert_to_deltalake
from object_store import KEY, SECRET, Proxy, create_secret, minio
from program import output

from devtool import tpc

ROUNDS = int(os.environ.get("MERGANSER_ROUNDS", "3"))
DELAY_SECONDS = 0.03
QUERIES = [file.read_text().strip().rstrip(";") + ";" for file in tpc.query_files("tpch").values()]

Side = Callable[[], list[float]]


def one_in_a_hundred(rows: int) -> range:
    return range(3, rows, 100)


def make_tables(data: Path, folder: Path) -> None:
    """All forms share the same Parquet files."""
    for file in data.glob("*.parquet"):
        for form in ("delta", "delta-deletes"):
            (folder / form / file.stem).mkdir(parents=True)
            (folder / form / file.stem / file.name).symlink_to(file)
            convert_to_deltalake(folder / form / file.stem)
            # The converter copies the files' field ids, which DuckDB's extension cannot read.
            (log,) = (folder / form / file.stem).glob("_delta_log/*.json")
            log.write_text(re.sub(r'\\"parquet.field.id\\":\d+', "", log.read_text()))
        add_deletion_vectors(folder / "delta-deletes" / file.stem, one_in_a_hundred)
        for form in ("iceberg", "iceberg-deletes"):
            (folder / form).mkdir(exist_ok=True)
            place = str(folder / form / file.stem)
            table = iceberg_catalog(folder / form).create_table(f"main.{file.stem}", pq.read_schema(file), place)
            table.add_files([str(file)])
        add_position_deletes(table, one_in_a_hundred)


class Runs:
    """Each run is a new process. Sides that are given the same `answers` must agree."""

    def __init__(self) -> None:
        self._answers: dict[str, list[str]] = {}

    def merganser(self, answers: str, setup: str, *arguments: str | Path) -> Side:
        def run() -> list[float]:
            with tempfile.NamedTemporaryFile("r") as profiles:
                shown = output(
                    "--adaptive", "--json", "--profile", profiles.name, *arguments, "-c", setup + "".join(QUERIES)
                )
                seconds = [json.loads(line)["seconds"] for line in profiles][-len(QUERIES) :]
            rows = [str(json.loads(line, parse_float=lambda text: f"{float(text):.9g}")) for line in shown.splitlines()]
            rows = sorted(row for row in rows if "Success" not in row)
            if self._answers.setdefault(answers, rows) != rows:
                sys.exit(f"The answers differ for {arguments}")
            return seconds

        return run


def compare(sides: dict[str, Side]) -> None:
    """Prints each side's time as a multiple of the first's: the geometric mean over the queries of their medians."""
    rounds = [{name: side() for name, side in sides.items()} for _ in range(ROUNDS)]
    medians = {name: list(map(statistics.median, zip(*(each[name] for each in rounds), strict=True))) for name in sides}
    base = next(iter(medians.values()))
    for name, seconds in medians.items():
        ratios = [own / other for own, other in zip(seconds, base, strict=True)]
        print(
            f"{name:32} {statistics.geometric_mean(ratios):5.2f}  {sum(seconds):6.1f} s in all;"
            f" worst is query {ratios.index(max(ratios)) + 1}, {max(ratios):.2f}",
            flush=True,
        )


def formats(data: Path, folder: Path) -> None:
    make_tables(data, folder)
    runs, load = Runs(), "LOAD delta; LOAD avro; LOAD iceberg;"
    forms = {"parquet": data} | {
        name: folder / name for name in ("delta", "iceberg", "delta-deletes", "iceberg-deletes")
    }
    for segments in ("1", "4"):
        compare(
            {
                f"{name}, {segments} segment(s)": runs.merganser(
                    name.partition("-")[2], load, "--segments", segments, "--data", path
                )
                for name, path in forms.items()
            }
        )


def object_store(data: Path, folder: Path) -> None:
    """Both engines start with an empty cache, and keep what they have fetched for the later queries."""

    def duckdb() -> list[float]:
        seconds = []
        with extensions.plain_duckdb() as connection:
            connection.execute(create_secret(slow.port) + "SET parquet_metadata_cache = true")
            for file in data.glob("*.parquet"):
                connection.execute(f"CREATE VIEW {file.stem} AS FROM 's3://tables/tpch/{file.name}'")
            for sql in QUERIES:
                start = time.perf_counter()
                connection.execute(sql).fetchall()
                seconds.append(time.perf_counter() - start)
        return seconds

    with minio(folder) as port, Proxy(port) as quick, Proxy(port, DELAY_SECONDS) as slow:
        address = f"http://127.0.0.1:{port}"
        s3 = pyarrow.fs.S3FileSystem(access_key=KEY, secret_key=SECRET, region="us-east-1", endpoint_override=address)
        for file in data.glob("*.parquet"):
            pyarrow.fs.copy_files(str(file), f"tables/tpch/{file.name}", destination_filesystem=s3)
        runs = Runs()
        ours = {
            name: runs.merganser("", create_secret(proxy.port), "--data", "s3://tables/tpch")
            for name, proxy in (("S3", quick), ("S3, delayed", slow))
        }
        runs.merganser("", "", "--data", data)()
        compare({**ours, "DuckDB, delayed": duckdb})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source = tpc.data("tpch", float(os.environ.get("MERGANSER_SCALE", "10")))
        extensions.install(Path(scratch, "home"))
        for part in (formats, object_store):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(source, Path(scratch, part.__name__))
