"""TPC-DS with distributed fact tables: how often the rules matter, and what they do with injected mistakes."""

import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

from devtool import cache
from devtool.bench import suites
from devtool.bench.measurement import Measurement
from devtool.bench.reference import Reference
from devtool.bench.sides import Merganser, Profile
from devtool.bench.suites import Suite
from devtool.bench.watched import QueryError
from devtool.paths import PROGRAM
from devtool.process import DevError
from devtool.study.joins import TIMEOUT_SECONDS, busiest_cpu_seconds
from devtool.study.results import Record, Results

SEGMENTS = "8"
PLANNERS = ("linear", "threshold")
MISTAKES = (0.001, 0.01, 0.1, 10, 1000)
# Sales lie with their returns.
DISTRIBUTION = {
    "store_sales": "ss_item_sk",
    "store_returns": "sr_item_sk",
    "catalog_sales": "cs_item_sk",
    "catalog_returns": "cr_item_sk",
    "web_sales": "ws_item_sk",
    "web_returns": "wr_item_sk",
    "inventory": "inv_item_sk",
}


def _distributed(plain: Suite) -> Suite:
    def fill(folder: Path) -> None:
        folder.mkdir()
        for name, (file,) in plain.tables().items():
            if name not in DISTRIBUTION:
                (folder / Path(file).name).symlink_to(file)
                continue
            sql = f"CREATE TABLE {name} DISTRIBUTED BY ({DISTRIBUTION[name]}) AS FROM '{Path(file).name}'"
            if subprocess.run([PROGRAM, "--data", folder, "-c", sql], cwd=plain.data, check=False).returncode != 0:
                raise DevError(f"cannot distribute {name}")

    return replace(plain, data=cache.ensure(f"data/{plain.data.name}-{cache.digest(DISTRIBUTION)}", fill))


def _joins(profile: Profile) -> list[list[object]]:
    """Planned and actual motion, build rows, the safe case and rules: as lists, which keeps the file small."""
    return [
        [join["planned"], join["actual"], join["build_rows"], join["safe_case"], join["rules"]]
        for join in profile["joins"]
        if join["safe_case"] or join["rules"] or join["planned"] != "broadcast" or join["build_rows"] > 100_000
    ]


def _run(plain: Suite, distributed: Suite, query: str, settings: dict[str, str], rounds: int) -> Record:
    """Adaptation off and on in turn. Every answer is compared with DuckDB's on the plain files."""
    reference = Reference(plain, query)
    sides = {mode: Measurement() for mode in ("off", "on")}
    for turn in range(rounds):
        for mode in reversed(sides) if (turn + int(query)) % 2 else sides:
            side = Merganser({"segments": SEGMENTS, "adaptive_join": mode, **settings})
            try:
                runs = side.run(distributed, query, 1, TIMEOUT_SECONDS)
            except QueryError as error:
                raise DevError(f"query {query} with {side.options}: {error}") from error
            if difference := reference.difference(runs.results[0], strict=True):
                raise DevError(f"query {query} with {side.options} is wrong: {difference}")
            sides[mode].seconds += runs.seconds
            sides[mode].profile = runs.profile
    result: Record = {}
    for mode, made in sides.items():
        if made.profile:
            result[mode] = round(made.median(), 3)
            result[f"{mode}_busiest_cpu"] = round(busiest_cpu_seconds(made.profile), 3)
            result["join_count"], result["joins"] = len(made.profile["joins"]), _joins(made.profile)
    return result


def _measure(results: Results, part: str, scale: float, choices: list[dict[str, str]], rounds: int) -> None:
    plain = suites.load("tpcds", scale)
    distributed = _distributed(plain)
    for settings in choices:
        for query in plain.queries:
            point = {"scale": scale, "query": query, **settings}
            results.ensure(part, point, partial(_run, plain, distributed, query, settings, rounds))


def planners(results: Results, scale: float, rounds: int) -> None:
    _measure(results, "tpcds", scale, [{"planned_motion": planner} for planner in PLANNERS], rounds)


def mistakes(results: Results, scale: float, rounds: int) -> None:
    """The whole range at a tenth of the scale, and one mistake at the scale itself."""
    _measure(results, "mistakes", scale / 10, [{"estimate_scale": f"{factor:g}"} for factor in MISTAKES], rounds)
    _measure(results, "mistakes", scale, [{"estimate_scale": "0.01"}], rounds)
