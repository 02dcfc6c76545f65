"""The study's tables, as Markdown, from its results."""

import math
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from devtool.study import trial, workload_tables
from devtool.study.figures import MOTIONS, grouped, join_of, measured_ratio, predicted_ratio, table
from devtool.study.results import Record, Results
from devtool.study.sweeps import linear_tie


def constants(results: Results) -> Iterator[str]:
    runs = [record["result"] for record in results.of("constants")]

    def row(name: str) -> list[object]:
        values = [run[name] for run in runs]
        return [f"`{name}`", *(f"{figure(values):.2g}" for figure in (statistics.median, min, max))]

    yield table(["Setting", "Median", "Least", "Most"], map(row, runs[0] if runs else []))


def _tie(series: list[Record], ratio: Callable[[Record], float]) -> str:
    """Where the ratio crosses 1, as a multiple of the linear model's tie, interpolated on logarithmic axes."""
    tie = linear_tie(series[0]["point"]["probe_rows"], series[0]["point"]["segments"])
    points = [(math.log(one["point"]["build_rows"] / tie), math.log(ratio(one))) for one in series]
    for (x0, y0), (x1, y1) in pairwise(points):
        if y0 <= 0 < y1:
            return f"{math.exp(x0 - y0 * (x1 - x0) / (y1 - y0)):.2f}"
    return f"under {math.exp(points[0][0]):.2f}" if points[0][1] > 0 else f"over {math.exp(points[-1][0]):.2f}"


def crossover(results: Results) -> Iterator[str]:
    ratios: list[Callable[[Record], float]] = [measured_ratio, partial(measured_ratio, clock="busiest_cpu")]
    groups = grouped(results.of("crossover"), "link", "segments", "build_width", "probe_rows")
    yield table(
        ["Link", "Segments", "Build row, bytes", "Probe rows", "Tie in wall time", "In busiest CPU", "Cost model"],
        ([*key, *(_tie(series, ratio) for ratio in (*ratios, predicted_ratio))] for key, series in groups.items()),
    )


def noise(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        walls = [timing["wall"] for timing in record["result"].values()]
        lost = sum(timing["lost_summaries"] for timing in record["result"].values())
        return [join_of(record).link, f"{statistics.median(walls):.3f}", f"{max(walls) / min(walls):.2f}", lost]

    yield table(["Link", "Seconds", "Slowest over fastest median", "Late summaries"], map(row, results.of("noise")))


def switching(results: Results) -> Iterator[str]:
    rows = []
    for record in results.of("switching"):
        for planned in MOTIONS:
            adaptive = record["result"][f"from {planned}"]
            if adaptive["actual"] != planned:
                extra = 1000 * (adaptive["wall"] - record["result"][adaptive["actual"]]["wall"])
                rows.append([join_of(record).link, planned, adaptive["actual"], f"{extra:.2f}"])
    yield table(["Link", "Planned", "Used", "ms over planning it so"], rows)


def holding(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        join, result = join_of(record), record["result"]
        extra = result["redistribute"]["busiest_cpu"] - result["broadcast"]["busiest_cpu"]
        return [join.segments, join.probe_width, f"{1e9 * extra * join.segments / join.probe_rows:.1f}"]

    yield table(["Segments", "Row, bytes", "ns a row to hold and move it"], map(row, results.of("holding")))


def in_vain(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        plan, adaptive = record["result"].values()
        steps = [name for name, taken in (("sample", adaptive["sampling"]), ("hold", adaptive["held_probe"])) if taken]
        ratio = f"{adaptive['wall'] / plan['wall']:.2f}"
        return [join_of(record).probe_width, " and ".join(steps), f"{1e3 * adaptive['sampling']:.1f}", ratio]

    yield table(["Row, bytes", "Counted by", "Sampling, ms", "Time over the plan's"], map(row, results.of("in-vain")))


def hot_keys(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        join, (hashed, split) = join_of(record), record["result"].values()
        ratios = (f"{split[clock] / hashed[clock]:.2f}" for clock in ("busiest_cpu", "wall"))
        return [join.link, join.warm_keys + 1, f"{hashed['imbalance']:.2f}", f"{split['imbalance']:.2f}", *ratios]

    header = ["Link", "Heavy keys", "Imbalance, hashed", "With the rule", "Busiest CPU, rule over hashed", "Wall time"]
    yield table(header, map(row, results.of("hot-keys")))


def markdown(results: Results) -> str:
    sections = {
        "Constants": constants,
        "Crossover": crossover,
        "Noise": noise,
        "Switching": switching,
        "Holding": holding,
        "Counting in vain": in_vain,
        "Hot keys": hot_keys,
        "Trial": trial.tables,
        "TPC-DS": workload_tables.tables,
    }
    return "\n".join(text for title, tables in sections.items() for text in (f"## {title}\n", *tables(results)))
